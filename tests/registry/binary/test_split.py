import random

import pytest
import wasmtime
from wasmtime import component

from support.wit_types import assemble
from witbox_registry.binary.split import SHARED_CODE_BYTES, pieces, split
from witbox_registry.errors import WitboxError
from witbox_registry.names import Name
from witbox_registry.progress import QUIET
from witbox_registry.standard import standard_packages

PADDING = f"(func {'nop ' * SHARED_CODE_BYTES})"
LIBRARY = f"""
    (import "env" "memory" (memory 1 4))
    (import "env" "table" (table 1 funcref))
    (import "env" "base" (global $base i32))
    (import "env" "one" (func $one (result i32)))
    (global (export "scale") i32 (i32.mul (i32.const 2) (i32.const 5)))
    (global (export "ratio") (mut f64) (f64.const 0.5))
    (func (export "never-used"))
    (export "one-again" (func $one))
    (func (export "load") (result i32) (i32.load8_u (global.get $base)))
    {PADDING}"""


def linked_like_python(snapshot="\\04", library=LIBRARY, extra=""):
    """A memory of its own, a large library that imports it, and glue that uses both."""
    return assemble(f"""(component
        (core module $main
            (memory (export "memory") 1 4) (table (export "table") 1 funcref)
            (global (export "base") i32 (i32.const 8)) (data (i32.const 8) "{snapshot}")
            (func (export "one") (result i32) (i32.const 1)))
        (core module $library {library})
        (core module $glue
            (import "library" "load" (func $load (result i32)))
            (import "library" "scale" (global $scale i32))
            (func (export "run") (result i32) (i32.mul (call $load) (global.get $scale))))
        (core instance $main (instantiate $main))
        (core instance $library (instantiate $library (with "env" (instance $main))))
        (core instance $glue (instantiate $glue (with "library" (instance $library))))
        (func (export "run") (result u32) (canon lift (core func $glue "run")))
        (func (export "one") (result u32) (canon lift (core func $library "one-again")))
        {extra})""")


def call(parts, name):
    engine = wasmtime.Engine()
    linker, store = component.Linker(engine), wasmtime.Store(engine)
    with linker.root() as root:
        for import_name, code in parts.modules.items():
            root.add_module(import_name, wasmtime.Module(engine, code))
    return linker.instantiate(store, component.Component(engine, parts.skeleton)).get_func(store, name)(store)


def test_two_builds_share_their_library_and_keep_their_own_memory():
    first, second = split(linked_like_python("\\04")), split(linked_like_python("\\07"))

    assert len(first.modules) == 1
    assert first.modules == second.modules
    assert len(first.skeleton) < SHARED_CODE_BYTES
    assert (call(first, "run"), call(second, "run"), call(first, "one")) == (40, 70, 1)


def test_the_skeleton_asks_only_for_exports_in_use():
    assert b"never-used" not in split(linked_like_python()).skeleton


def test_a_module_that_is_mostly_data_stays():
    data = linked_like_python(library=f'{LIBRARY} (data "{"x" * 2 * SHARED_CODE_BYTES}")')
    assert split(data).modules == {}
    assert pieces(data) == [data]


def test_equal_modules_and_different_ones_all_keep_their_index():
    parts = split(
        linked_like_python(
            extra=f"""(core module $library {LIBRARY})""".replace("$library", '$copy (@name "library")')
            + f"""(core module $other (func (export "two") (result i32) (i32.const 2)) {PADDING})
            (core instance $other (instantiate $other))
            (func (export "two") (result u32) (canon lift (core func $other "two")))"""
        )
    )
    assert len(parts.modules) == 2
    assert (call(parts, "run"), call(parts, "two")) == (40, 2)


@pytest.mark.parametrize(
    "change",
    [
        {"extra": "(core type (module))"},
        {"extra": '(export "library" (core module $library))'},
        {"extra": "(component (alias outer 1 1 (core module)))"},
        {"library": f"{LIBRARY} (type (struct (field i32)))"},
    ],
)
def test_what_cannot_be_split_comes_back_whole(change):
    data = linked_like_python(**change)
    assert (split(data).skeleton, split(data).modules) == (data, {})


def test_pieces_add_up_and_hold_each_shared_module_alone():
    data = linked_like_python()
    before, library, after = pieces(data)
    assert before + library + after == data
    assert list(split(data).modules.values()) == [library]


def test_damage_gives_a_result_or_a_clear_error():
    data, chance = linked_like_python(), random.Random(1)
    places = [place for place in range(len(data)) if data[place : place + 4] != b"\x01" * 4]
    refused = 0
    for _ in range(600):
        damaged = bytearray(data)
        for place in chance.sample(places, chance.randint(1, 3)):
            damaged[place] = chance.randrange(256)
        split(bytes(damaged))
        try:
            assert b"".join(pieces(bytes(damaged))) == damaged
        except WitboxError:
            refused += 1
    assert 0 < refused < 600


def test_python_components_share_their_runtime():
    first, second = (standard_packages(QUIET)[Name("std", short)] for short in ("sh", "findutils"))
    shared = split(first.read()).modules

    assert sum(map(len, shared.values())) > 5_000_000
    assert set(split(second.read()).modules) == set(shared)  # They are named by their digests.
    assert set(split(standard_packages(QUIET)[Name("std", "coreutils")].read()).modules) > set(shared)
    assert "exports" not in first.world.exports
