"""Preview 1 programs at each door. tests/ports/c runs a real one through the rest of the adapter."""

import re
from pathlib import Path

import pytest

from support.components import bare_component as assemble
from witbox import Sandbox

WASI = '(import "wasi_snapshot_preview1"'
START = '(memory (export "memory") 1 1) (func (export "_start"))'
HELLO = f"""(module
    {WASI} "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
    {WASI} "fd_write" (func $again_as_go_does (param i32 i32 i32 i32) (result i32)))
    {WASI} "proc_exit" (func $exit (param i32)))
    (memory (export "memory") 1 1)
    (data (i32.const 0) "\\08\\00\\00\\00\\06\\00\\00\\00hello\\n")
    (func (export "_start")
        (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 16)))
        (call $exit (i32.const 42))))"""


def test_a_program_keeps_its_exit_status_at_each_door(project, cli):
    Path("a.wasm").write_bytes(assemble(HELLO))
    Path("quiet.wasm").write_bytes(assemble(f"(module {START})"))
    Path("witbox.toml").write_text('[package]\nname = "acme:c"\nversion = "1.0.0"\n[build]\nwasm = "a.wasm"')
    assert cli("publish", "a.wasm", "--name", "acme:b", "--version", "1.0.0")[0] == 0
    assert cli("install", "./a.wasm", "./quiet.wasm", "acme:b", ".", "--yes")[0] == 0

    with Sandbox.from_file("sandbox.toml") as box:
        assert box.run("for one in a b c quiet; do $one; echo $?; done").stdout == "hello\n42\n" * 3 + "0\n"
    assert "wasi:cli/run" in cli("inspect", "a.wasm")[1]


@pytest.mark.parametrize(
    ("wat", "message"),
    [
        (f'(module (import "env" "emscripten_memcpy" (func)) {START})', "'emscripten_memcpy' from 'env'"),
        (f'(module {WASI} "sock_open" (func)) {START})', "'sock_open' .* not part of WASI preview 1"),
        (f'(module {WASI} "fd_close" (func)) {START})', "fd_close with another type"),
        (f'(module {WASI} "fd_close" (global i32)) {START})', "fd_close with another type"),
        ('(module (memory (export "memory") 1) (func (export "_initialize")))', "no `_start`"),
        ('(module (func (export "_start")))', "doesn't export its `memory`"),
        (f"(module {START} (func (result i32)))", "invalid code: .*type mismatch"),
        ("(component (core module (func (result i32))))", "invalid code: .*type mismatch"),
    ],
)
def test_what_cannot_run_is_refused_at_each_door(project, cli, wat, message):
    Path("x.wasm").write_bytes(assemble(wat))
    Path("witbox.toml").write_text('[package]\nname = "acme:x"\nversion = "1.0.0"\n[build]\nwasm = "x.wasm"')
    for command in ("build", "install ./x.wasm --yes", "publish x.wasm --name acme:x --version 1.0.0"):
        status, _, err = cli(*command.split())
        assert status == 1 and re.search(message, " ".join(err.split())), err
