"""Bytes go straight into and out of a tool's memory, whatever made the component."""

import random

import pytest

from support.components import make_component, publish
from witbox import LimitExceeded, Limits, Sandbox, ToolError

CODE = """
    (core module $code
        (memory (export "memory") 1)
        (global $next (mut i32) (i32.const 1025))
        (global $released (mut i32) (i32.const 0))
        (func (export "realloc") (param i32 i32 i32 i32) (result i32) (local $start i32)
            (local.set $start (i32.and (i32.add (global.get $next) (i32.sub (local.get 2) (i32.const 1)))
                (i32.sub (i32.const 0) (local.get 2))))
            (global.set $next (i32.add (local.get $start) (local.get 3)))
            (drop (memory.grow (i32.shr_u (i32.add (local.get 3) (i32.const 65535)) (i32.const 16))))
            (local.get $start))
        (func (export "list") (param i32 i32) (result i32)
            (i32.store (i32.const 8) (local.get 0)) (i32.store (i32.const 12) (local.get 1)) (i32.const 8))
        (func (export "release") (param i32)
            (memory.fill (i32.load (local.get 0)) (i32.const 0) (i32.load offset=4 (local.get 0)))
            (global.set $released (i32.add (global.get $released) (i32.const 1))))
        (func (export "released") (result i32) (global.get $released)))
    (core instance $core (instantiate $code))
"""
OPTIONS = '(memory (core memory $core "memory")) (realloc (core func $core "realloc"))'
ECHO = f"""(func (export "echo") (param "data" (list u8)) (result (list u8))
    (canon lift (core func $core "list") {OPTIONS} (post-return (core func $core "release"))))"""
FLAT = f"""(component {CODE} {ECHO}
    (func (export "released") (result u32) (canon lift (core func $core "released")))
    (func (export "peek") (param "at" u32) (param "size" u32) (result (list u8))
        (canon lift (core func $core "list") {OPTIONS}))
    (func (export "numbers") (param "at" u32) (param "size" u32) (result (list s8))
        (canon lift (core func $core "list") {OPTIONS}))
    (type $mode (enum "a" "b"))
    (type $part (variant (case "none") (case "some" (option (option (list u8))))))
    (type $file (record (field "name" string) (field "mode" $mode) (field "part" $part)
        (field "pair" (tuple u64 (result (list u8) (error (list (list u8))))))))
    (func $files (param "files" (list $file)) (result (list $file))
        (canon lift (core func $core "list") {OPTIONS}))
    (instance $store (export "mode" (type $mode)) (export "part" (type $part)) (export "file" (type $file))
        (export "files" (func $files)))
    (export "acme:blobs/store" (instance $store)))"""
NESTED = f"""(component (component $inner {CODE} {ECHO}) (instance $made (instantiate $inner))
    (export "echo" (func $made "echo")))"""


@pytest.fixture(scope="module")
def box():
    publish(make_component("acme:blobs", wat=FLAT))
    publish(make_component("acme:composed", wat=NESTED))
    limits = Limits(memory=256 << 20)
    with Sandbox(["acme:blobs", "acme:composed"], keep=["acme:blobs"], limits=limits) as sandbox:
        yield sandbox


@pytest.mark.parametrize("size", [0, 1, 64 << 20])
def test_bytes_are_copied_before_the_guest_frees_them(box, size):
    data, before = random.Random(size).randbytes(size), box.call("blobs", "released")
    is_same = box.call("blobs", "echo", data=data) == data
    assert is_same and box.call("blobs", "released") == before + 1


def test_bytes_may_be_anywhere_in_a_value(box):
    files = [
        {"name": "é", "mode": "a", "part": "none", "pair": [1, {"ok": b"\xff"}]},
        {"name": "", "mode": "b", "part": {"some": {"some": b"\0\x80"}}, "pair": [2, {"err": [b"", b"x"]}]},
        {"name": "c", "mode": "b", "part": {"some": {"some": None}}, "pair": [3, {"ok": b"y" * (3 << 20)}]},
    ]
    assert box.call("blobs", "files", files=files) == files


@pytest.mark.parametrize(("at", "size"), [(0, 2**32 - 1), (2**32 - 1, 2)])
def test_a_list_outside_the_guests_memory_is_a_crash(box, at, size):
    with pytest.raises(ToolError, match="blobs crashed: it passed a list that lies outside its memory"):
        box.call("blobs", "peek", at=at, size=size)


def test_the_hosts_copy_counts_against_the_memory_limit(box):
    with pytest.raises(LimitExceeded, match="memory"):
        box.call("blobs", "echo", data=bytes(150 << 20))


def test_a_composed_component_passes_fewer_bytes_and_says_so(box):
    assert box.call("composed", "echo", data=b"\xff\0") == b"\xff\0"
    with pytest.raises(ToolError, match=r"composed passed a value that is too large.*Pass it in pieces"):
        box.call("composed", "echo", data=bytes(4_500_000))
    with pytest.raises(LimitExceeded, match="memory"):
        box.call("composed", "echo", data=bytes(16 << 20))
