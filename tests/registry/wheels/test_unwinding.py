"""Converted code must compute what it did before, and trap where it would have thrown."""

import pytest
import wasmtime

from witbox_registry.binary.reader import MalformedError
from witbox_registry.wheels.pyodide import converted

BODIES = {
    "try (result i32) local.get 0 catch $tag drop i32.const -1 end": 5,
    "try (result i32) try (result i32) local.get 0 br 1 delegate 0 catch_all i32.const -1 end": 5,
    """try local.get 0 i32.const 6 i32.add local.set 0
       catch $tag drop try block rethrow 2 end catch_all end catch_all unreachable end local.get 0""": 11,
    """block block try local.get 0 br_table 0 1 2 catch_all end end i32.const 7 return end
       f64.const 0x1.0607080918190p+0 i32.trunc_sat_f64_s
       v128.const i8x16 6 7 8 9 11 24 25 0 0 0 0 0 0 0 0 0 i8x16.extract_lane_u 6 i32.add""": 26,
    "try (result i32) local.get 0 throw $tag catch $tag end": None,
}


def library(body):
    tag = '(import "env" "__cpp_exception" (tag $tag (param i32)))'
    return bytes(wasmtime.wat2wasm(f'(module {tag} (func (export "f") (param i32) (result i32) {body}))'))


@pytest.mark.parametrize("body", BODIES)
def test_handlers_are_taken_out(body):
    store = wasmtime.Store()
    module = wasmtime.Module(store.engine, converted({"a.so": library(body)}, "a.whl")["a.so"])
    function = wasmtime.Instance(store, module, []).exports(store)["f"]
    if BODIES[body] is None:
        with pytest.raises(wasmtime.Trap, match="unreachable"):
            function(store, 5)
    else:
        assert function(store, 5) == BODIES[body]


def test_a_library_that_is_cut_short_or_scrambled_raises_nothing_but_a_refusal():
    whole = library(list(BODIES)[3])
    refused = 0
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + b"\xff" + whole[at + 1 :]):
            try:
                converted({"a.so": damaged}, "a.whl")
            except MalformedError as error:
                assert str(error).startswith("a.whl can't be read")
                refused += 1
    assert refused > len(whole) // 2
