import pytest
import wasmtime

from witbox_registry.binary.exceptions import stand_in, uses_exceptions, with_real_code
from witbox_registry.binary.reader import MalformedError
from witbox_registry.binary.sections import COMPONENT_HEADER, SectionId, encode_section

MODULE = bytes(
    wasmtime.wat2wasm("""
    (module
      (memory 1) (tag $error (param i32)) (global i32 (i32.const 0x69))
      (func $double (param i32) (result i32)
        (if (i32.eqz (local.get 0)) (then (throw $error (i32.const 0x1f))))
        (i32.mul (local.get 0) (i32.const 2)))
      (func (export "run") (param i32) (result i32) (local exnref f64)
        (local.set 2 (f64.const 0x1.f080a69p+0))
        (local.set 1 (select (result exnref) (ref.null exn) (local.get 1) (i32.const 1)))
        (block $caught (result i32 exnref)
          (try_table (catch_ref $error $caught)
            (block $cleanup (result exnref)
              (try_table (catch_all_ref $cleanup)
                (block (br_table 0 0 (local.get 0)))
                (return (call $double (local.get 0))))
              unreachable)
            throw_ref)
          unreachable)
        drop))
    """)
)


def run(module, argument, *, exceptions):
    config = wasmtime.Config()
    config.wasm_exceptions = exceptions
    store = wasmtime.Store(wasmtime.Engine(config))
    instance = wasmtime.Instance(store, wasmtime.Module(store.engine, module), [])
    return instance.exports(store)["run"](store, argument)


def component_of(*modules):
    return COMPONENT_HEADER + b"".join(encode_section(SectionId.CORE_MODULE, module) for module in modules)


def test_a_stand_in_runs_without_exception_handling_until_it_throws():
    substitute = stand_in(MODULE)
    assert (uses_exceptions(MODULE), uses_exceptions(substitute)) == (True, False)
    assert run(MODULE, 0, exceptions=True) == 0x1F
    assert run(substitute, 21, exceptions=False) == 42
    with pytest.raises(wasmtime.Trap, match="unreachable"):
        run(substitute, 0, exceptions=False)


def test_the_real_code_goes_back_in_and_other_modules_stay():
    other, pairs = bytes(wasmtime.wat2wasm("(module (func))")), [(MODULE, stand_in(MODULE))]
    assert with_real_code(component_of(other, pairs[0][1]), pairs) == component_of(other, MODULE)
    with pytest.raises(MalformedError, match="changed the code"):
        with_real_code(component_of(other), pairs)
