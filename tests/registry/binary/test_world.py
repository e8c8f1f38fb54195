import json
import random
import re
import subprocess
from pathlib import Path

import pytest
import wasmtime
from hypothesis import given
from wasmtime import component

from support.wit_types import VALUE_TYPES, assemble, function, importer_of, record, seeded
from witbox_registry.binary.sections import with_custom_section
from witbox_registry.binary.support import check_supported, unsupported
from witbox_registry.binary.world import read_world
from witbox_registry.errors import WitboxError
from witbox_registry.wit import types
from witbox_registry.wit.codec import world_from_json, world_to_json

SHOP_WIT = """
package acme:shop@1.2.0;

interface kinds {
    record item { id: u64, tags: list<string> }
    resource cart { constructor(); add: func(item: item) -> result<_, string>; }
}
interface store {
    use kinds.{item, cart as basket};
    find: func(near: borrow<basket>) -> option<item>;
}
interface log { resource sink; }

world shop {
    import now: func() -> u64;
    use log.{sink};
    export kinds;
    export store;
    export helpers: interface { twice: func(x: f32) -> f64; }
    export go: func(to: sink);
}
"""

PACKAGE = assemble("""(component
    (type (export "kinds") (component
        (export "acme:shop/kinds@1.2.0" (instance
            (export "cart" (type (sub resource)))
            (type $item (record (field "id" u64)))
            (export "item" (type (eq $item)))))))
    (type (export "store") (component
        (import "acme:shop/kinds@1.2.0" (instance $kinds
            (export "cart" (type (sub resource)))
            (type $item (record (field "id" u64)))
            (export "item" (type (eq $item)))))
        (alias export $kinds "cart" (type $cart))
        (alias export $kinds "item" (type $item))
        (export "acme:shop/store@1.2.0" (instance
            (export "cart" (type $c (eq $cart)))
            (export "item" (type $i (eq $item)))
            (export "find" (func (param "near" (borrow $c)) (result $i)))))))
    (type (export "shop") (component
        (export "acme:shop/shop@1.2.0" (component (export "go" (func)))))))""")

NESTED = assemble("""(component
    (import "acme:log/log" (instance $log (export "sink" (type (sub resource)))))
    (alias export $log "sink" (type $sink))
    (core module $code (func (export "f") (param i32)))
    (core instance $code (instantiate $code))
    (type $own (resource (rep i32)))
    (func $takes-own (param "it" (own $own)) (canon lift (core func $code "f")))
    (func $takes-sink (param "it" (own $sink)) (canon lift (core func $code "f")))
    (component $shim
        (import "r" (type $r (sub resource)))
        (import "f" (func $f (param "it" (own $r))))
        (export $thing "thing" (type $r))
        (export "take" (func $f) (func (param "it" (own $thing)))))
    (instance $first (instantiate $shim (with "r" (type $own)) (with "f" (func $takes-own))))
    (instance $second (instantiate $shim (with "r" (type $sink)) (with "f" (func $takes-sink))))
    (export "acme:x/first@1.0.0" (instance $first))
    (export "second" (instance $second)))""")

CART = types.Resource("acme:shop/kinds", "cart")


def validate(data):
    component.Component(wasmtime.Engine(), data)


@seeded(100)
@given(VALUE_TYPES)
def test_any_type_is_read_back_and_survives_json(value_type):
    data = importer_of(value_type)
    validate(data)
    world = read_world(data)
    assert world.imports["test:types/all"].functions == {"f": function(x=value_type, result=value_type)}
    assert repr(world_from_json(world_to_json(world))) == repr(world)


def test_a_component_made_by_wit_component(program, tmp_path):
    (tmp_path / "shop.wit").write_text(SHOP_WIT)
    for step in ("embed --dummy --wit shop.wit -o core.wasm", "new core.wasm -o shop.wasm"):
        subprocess.run([program("jco"), *step.split()], cwd=tmp_path, check=True, capture_output=True)
    world = read_world((tmp_path / "shop.wasm").read_bytes())

    item = record(id=types.U64, tags=types.List(types.STRING))
    store = world.exports["acme:shop/store@1.2.0"]
    assert store.types == {"item": item, "basket": CART}
    assert store.functions["find"] == function(
        "find", types.Option(item), near=types.Handle(CART, owned=False)
    )
    assert store.functions["find"].result.item.name == "item"
    assert set(world.exports["acme:shop/kinds@1.2.0"].functions) == {"[constructor]cart", "[method]cart.add"}
    assert world.exports["helpers"].functions == {"twice": function("twice", types.F64, x=types.F32)}
    assert world.exports["go"] == function(
        "go", to=types.Handle(types.Resource("acme:shop/log", "sink"), True)
    )
    assert set(world.imports) == {"acme:shop/log@1.2.0", "now"}


def test_each_instance_of_a_nested_component_has_its_own_resources():
    validate(NESTED)
    exports = read_world(NESTED).exports
    taken = {name: member.functions["take"].parameters[0].type.resource for name, member in exports.items()}
    assert taken == {
        "acme:x/first@1.0.0": types.Resource("acme:x/first", "thing"),
        "second": types.Resource("acme:log/log", "sink"),
    }


def test_a_wit_packages_interfaces_are_its_exports():
    validate(PACKAGE)
    world = read_world(PACKAGE)
    assert (world.imports, list(world.exports)) == ({}, ["acme:shop/kinds@1.2.0", "acme:shop/store@1.2.0"])
    find = world.exports["acme:shop/store@1.2.0"].functions["find"]
    assert find == function("find", record(id=types.U64), near=types.Handle(CART, owned=False))


def test_docs_come_from_both_sections_and_ours_win():
    standard = {
        "interfaces": {
            "kinds": {"types": {"item": {"items": {"id": "Its number."}}}},
            "store": {"docs": "The store.", "funcs": {"find": {"docs": "Theirs.", "stability": {}}}},
        }
    }
    ours = {"version": 1, "docs": {"store#find": "Ours.", "acme:shop/store@1.2.0#find(near)": "A cart."}}
    data = with_custom_section(PACKAGE, "package-docs", b"\1" + json.dumps(standard).encode())
    assert read_world(data).exports["acme:shop/store@1.2.0"].functions["find"].docs == "Theirs."

    world = read_world(with_custom_section(data, "witbox:docs", json.dumps(ours).encode()))
    store = world_from_json(world_to_json(world)).exports["acme:shop/store@1.2.0"]
    find = store.functions["find"]
    texts = (store.docs, find.docs, find.parameters[0].docs, find.result.fields[0].docs)
    assert texts == ("The store.", "Ours.", "A cart.", "Its number.")


@pytest.mark.parametrize(
    ("payload", "message"),
    [
        (b'{"version": 2}', "Upgrade witbox"),
        (b'{"version": 1, "docs": {"f": 1}}', "doesn't map names to text"),
        (b"[" * 100_000, "isn't JSON"),
    ],
    ids=["newer", "not text", "deep"],
)
def test_bad_docs_are_refused(payload, message):
    with pytest.raises(WitboxError, match=message):
        read_world(with_custom_section(PACKAGE, "witbox:docs", payload))


def chain(link, length):
    declared = " ".join(f"(type $t{n + 1} {link.replace('$', f'$t{n}')})" for n in range(length))
    return f'(component (type $t0 u8) {declared} (import "f" (func (param "x" $t{length}))))'


def doubling_instances(levels):
    twice = "(alias outer 1 {0} (component)) (instance (instantiate 0)) (instance (instantiate 0))"
    nested = " ".join(f"(component {twice.format(level)})" for level in range(levels))
    return f"(component (component) {nested} (instance (instantiate {levels})))"


@pytest.mark.parametrize(
    ("wat", "message"),
    [
        (chain("(list $)", 5000), "more than 64 deep"),
        (chain("(tuple $ $)", 60), "parts in its types"),
        (doubling_instances(30), "definitions"),
        ("(component " * 40 + ")" * 40, "nests more than 32"),
        ('(component (import "m" (core module)))', "needs a whole core module for its import m"),
        ('(component (import "f" (func (type 7))))', "type 7, which it hasn't defined"),
        ('(component (import "f" (func)) (import "f" (func)))', "declares f twice"),
        ('(component (import "f" (func (param "\\1b[2J" u8))))', "isn't a valid name"),
        ('(component (import "f" (func (param "a" u8) (param "A" u8))))', "one name twice"),
    ],
    ids=lambda value: value[:30],
)
def test_excess_and_nonsense_are_refused(wat, message):
    with pytest.raises(WitboxError, match=f"^x.wasm .*{message}"):
        read_world(assemble(wat), "x.wasm")


@pytest.mark.parametrize("data", [PACKAGE, NESTED], ids=["package", "nested"])
def test_damage_gives_a_usable_world_or_a_clear_error(data):
    chance, refused = random.Random(2), 0
    for _ in range(2000):
        damaged = bytearray(data)
        for _ in range(chance.randint(1, 2)):
            place = chance.randrange(8, len(damaged))
            damaged[place] = chance.choice([chance.randrange(256), chance.randrange(6), damaged[place] ^ 1])
        try:
            world = read_world(bytes(damaged))
        except WitboxError:
            refused += 1
        else:
            assert world_from_json(world_to_json(world)) == world
    assert 0 < refused < 2000


@pytest.mark.parametrize("text", ["", "[]", '{"version": 2}', '{"version": 1, "types": [["list", 5]]}'])
def test_a_damaged_or_newer_stored_world_is_refused(text):
    with pytest.raises(WitboxError, match="stored world"):
        world_from_json(text)


@pytest.mark.parametrize(
    ("declaration", "reason"),
    [
        ('"wasi:cli/stdout@0.3.0" (instance)', "wasi:cli/stdout@0.3.0 is from WASI 0.3"),
        ('"wasi:io/poll@0.2.0-rc-2023-11-10" (instance)', "isn't from a release of WASI 0.2"),
        ('"wasi:keyvalue/store@0.2.0" (instance)', "wasi:keyvalue/store@0.2.0 isn't among the WASI"),
        ('"witbox:magic/all@0.1.0" (instance)', "witbox:magic/all@0.1.0 isn't among"),
        ('"witbox:tools/calls@0.1.99" (instance)', "only at version 0.1"),
        ('"a:b/c" (instance (export "f" (func async)))', "a:b/c has the async function f"),
        ('"f" (func (result (list (stream u8))))', "f uses the type stream"),
    ],
)
def test_what_cannot_run_here_is_refused_by_name(declaration, reason):
    world = read_world(assemble(f"(component (import {declaration}))"))
    with pytest.raises(WitboxError, match=f"(?s)^acme:x needs.*{reason}"):
        check_supported(world, "acme:x")


def test_any_wasi_0_2_and_other_packages_interfaces_are_supported():
    names = [
        "wasi:io/poll@0.2.0",
        "wasi:http/types@0.2.12",
        "witbox:tools/calls@0.1.0",
        "a:b/c@0.3.0",
        "plain",
    ]
    imports = " ".join(f'(import "{name}" (instance))' for name in names)
    assert unsupported(read_world(assemble(f"(component {imports})"))) == []


def test_every_interface_that_the_host_offers_in_wit_is_supported():
    names = []
    for package in ("process", "tools"):
        text = "".join(
            path.read_text() for path in (Path(__file__).parents[3] / "wit" / package).glob("*.wit")
        )
        name, version = re.search(r"^package (.+)@(.+);", text, re.MULTILINE).groups()
        names += [
            f"{name}/{short}@{version}" for short in re.findall(r"^interface (\S+)", text, re.MULTILINE)
        ]
    assert names
    assert unsupported(types.World({name: types.Interface(name, {}, {}) for name in names}, {})) == []
