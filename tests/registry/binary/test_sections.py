import pytest

from support.wit_types import assemble
from witbox_registry.binary.sections import check_component, custom_section, with_custom_section
from witbox_registry.errors import WitboxError

COMPONENT = assemble('(component (core module (func)) (component (@custom "note" "nested")))')


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "x.wasm is empty"),
        (b"<!doctype html>", "x.wasm isn't a WebAssembly file"),
        (assemble("(module)"), "x.wasm is a core WebAssembly module.*component new"),
        (b"\0asm\x0e\0\x01\0", "x.wasm has an unknown version"),
        (COMPONENT[:6], "x.wasm can't be read"),
        (COMPONENT[:-1], "x.wasm can't be read: it is cut short"),
        (COMPONENT + b"\x63\0", "unknown section"),
        (COMPONENT + b"\0" + b"\xff" * 11, "number is too long"),
    ],
)
def test_what_is_not_a_component_is_refused_by_name(data, message):
    with pytest.raises(WitboxError, match=message):
        check_component(data, "x.wasm")


def test_a_custom_section_is_added_and_then_replaced():
    first = with_custom_section(with_custom_section(COMPONENT, "note", b"one"), "other", b"")
    second = with_custom_section(first, "note", b"two" * 100)

    assert first.startswith(COMPONENT)
    assert custom_section(first, "note") == b"one"
    assert custom_section(second, "note") == b"two" * 100
    assert custom_section(second, "other") == b""
    assert b"one" not in second


def test_a_nested_components_section_is_not_the_components_own():
    assert b"nested" in COMPONENT
    assert custom_section(COMPONENT, "note") is None


def test_two_sections_of_one_name_are_refused_until_replaced():
    twice = assemble('(component (@custom "note" "a") (@custom "note" "b"))')
    with pytest.raises(WitboxError, match="2 sections named note"):
        custom_section(twice, "note")
    assert custom_section(with_custom_section(twice, "note", b"c"), "note") == b"c"
