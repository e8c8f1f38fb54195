"""A library from a Pyodide wheel is either refused or converted, and converting it again changes nothing."""

from contextlib import suppress

from wasmtime import wat2wasm

from witbox_registry.binary.reader import MalformedError
from witbox_registry.wheels import pyodide

_LIBRARY = """(module
  (import "env" "__cpp_exception" (tag $tag (param i32)))
  (import "env" "malloc" (func $malloc (param i32) (result i32)))
  (import "env" "memory" (memory 1))
  (import "env" "__indirect_function_table" (table 1 funcref))
  (import "GOT.mem" "data" (global (mut i32)))
  (func (export "f") (param i32) (result i32) (local f64) {}))"""
_BODIES = [
    "try (result i32) local.get 0 call $malloc i32.load offset=4 catch $tag end",
    "try (result i32) try (result i32) local.get 0 br 1 delegate 0 catch_all rethrow 0 end",
    "block try local.get 0 br_table 0 1 catch_all end end v128.const i64x2 6 7 i8x16.extract_lane_u 6",
    "loop local.get 0 if f64.const 1 local.set 1 else i32.const 1 throw $tag end end global.get 0",
]
SEEDS = [bytes(wat2wasm(_LIBRARY.format(body))) for body in _BODIES]


def check(data):
    with suppress(MalformedError):
        pyodide.outside_symbols({"a.so": data})
    try:
        once = pyodide.converted({"a.so": data}, "a.whl")["a.so"]
    except MalformedError:
        return
    assert pyodide.converted({"a.so": once}, "a.whl")["a.so"] == once
