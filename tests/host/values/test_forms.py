"""The `witbox:forms` section, in components that no Python build made."""

import json

import pytest

from support.components import make_component, publish
from witbox import Denied, Param, Rule, Sandbox, ToolError, WitboxError
from witbox_registry.binary.sections import with_custom_section
from witbox_registry.binary.world import read_world

MEMORY = """(core module $heap (memory (export "memory") 1)
        (func (export "realloc") (param i32 i32 i32 i32) (result i32) (i32.const 1024)))
    (core instance $heap (instantiate $heap))"""
OPTIONS = '(memory (core memory $heap "memory")) (realloc (core func $heap "realloc"))'
ECHO = f"""(component {MEMORY}
    (core module $code (import "heap" "memory" (memory 1))
        (func (export "echo") (param i32 i32) (result i32)
            (i32.store (i32.const 8) (local.get 0)) (i32.store (i32.const 12) (local.get 1)) (i32.const 8)))
    (core instance $code (instantiate $code (with "heap" (instance $heap))))
    (func $echo (param "value" string) (result string) (canon lift (core func $code "echo") {OPTIONS}))
    (export "echo" (func $echo)) (export "parse" (func $echo)))"""
RELAY = f"""(component (import "echo" (func $echo (param "value" string) (result string))) {MEMORY}
    (core func $lowered (canon lower (func $echo) {OPTIONS}))
    (core module $code (import "" "echo" (func $echo (param i32 i32 i32)))
        (func (export "relay") (param i32 i32) (result i32)
            (call $echo (local.get 0) (local.get 1) (i32.const 8)) (i32.const 8)))
    (core instance $code (instantiate $code (with "" (instance (export "echo" (func $lowered))))))
    (func (export "relay") (param "text" string) (result string)
        (canon lift (core func $code "relay") {OPTIONS})))"""


def echo_with(section):
    return with_custom_section(
        make_component("acme:formed", wat=ECHO), "witbox:forms", json.dumps(section).encode()
    )


@pytest.fixture(scope="module")
def box():
    publish(echo_with({"version": 1, "functions": {"echo": {"value": "json"}, "parse": {"->": "json"}}}))
    publish(make_component("acme:relay", wat=RELAY, dependencies={"acme:formed": "^1"}))
    rules = {"acme:formed#echo": Rule(Param("value.force").exists(False))}
    with Sandbox(["acme:formed", "acme:relay"], rules=rules) as sandbox:
        yield sandbox


def test_a_linked_call_is_judged_by_the_same_values_as_any_other(box):
    assert (
        box.call("formed", "echo", value={"n": 1}) == box.call("relay", "relay", text='{"n":1}') == '{"n": 1}'
    )
    with pytest.raises(Denied):
        box.call("relay", "relay", text='{"force": true}')
    with pytest.raises(ToolError, match="isn't valid JSON"):
        box.call("relay", "relay", text='{"force": true')


def test_a_result_that_is_not_the_json_that_was_promised_is_a_failed_call(box):
    assert box.call("formed", "parse", value="[1]") == [1]
    with pytest.raises(ToolError, match="parse returned a wrong value: this isn't valid JSON"):
        box.call("formed", "parse", value="[1")


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ({"version": 2}, "format version 2. Upgrade witbox"),
        ({"version": 1, "functions": {"echo": {"value": "colour"}}}, "forms that witbox knows"),
        ({"version": 1, "functions": {"echo": []}}, "forms that witbox knows"),
    ],
)
def test_a_section_that_is_not_understood_is_refused(section, message):
    with pytest.raises(WitboxError, match=message):
        read_world(echo_with(section))
