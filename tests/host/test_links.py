"""Calls through linked imports: to other packages, with their resources, and to the embedder's objects.

interface counters {
    resource counter { constructor(); add: func(amount: u32) -> u32; }
    dropped: func() -> u32;
}
interface audit {
    use counters.{counter};
    peek: func(lent: borrow<counter>) -> u32;
    settle: func(given: counter) -> u32;
}
"""

import asyncio
import weakref

import pytest

from support.components import make_component, publish
from witbox import Denied, Param, Rule, Sandbox, ToolError, WitboxError

COUNTERS, AUDIT = "acme:tally/counters@1.0.0", "acme:tally/audit@1.0.0"

MAKER = f"""(component
    (core module $tomb (global $count (mut i32) (i32.const 0))
        (func (export "bury") (param i32) (global.set $count (i32.add (global.get $count) (i32.const 1))))
        (func (export "count") (result i32) (global.get $count)))
    (core instance $tomb (instantiate $tomb))
    (type $counter (resource (rep i32) (dtor (core func $tomb "bury"))))
    (core func $new (canon resource.new $counter))
    (core module $code (import "" "new" (func $new (param i32) (result i32)))
        (memory 1) (global $next (mut i32) (i32.const 0))
        (func (export "make") (result i32)
            (global.set $next (i32.add (global.get $next) (i32.const 4))) (call $new (global.get $next)))
        (func (export "add") (param $at i32) (param $amount i32) (result i32)
            (if (i32.eq (local.get $amount) (i32.const 13)) (then unreachable))
            (i32.store (local.get $at) (i32.add (i32.load (local.get $at)) (local.get $amount)))
            (i32.load (local.get $at))))
    (core instance $code (instantiate $code (with "" (instance (export "new" (func $new))))))
    (func $make (result (own $counter)) (canon lift (core func $code "make")))
    (func $add (param "self" (borrow $counter)) (param "amount" u32) (result u32)
        (canon lift (core func $code "add")))
    (func $dropped (result u32) (canon lift (core func $tomb "count")))
    (component $face
        (import "in" (type $in (sub resource)))
        (import "make" (func $make (result (own $in))))
        (import "add" (func $add (param "self" (borrow $in)) (param "amount" u32) (result u32)))
        (import "dropped" (func $dropped (result u32)))
        (export $out "counter" (type $in))
        (export "[constructor]counter" (func $make) (func (result (own $out))))
        (export "[method]counter.add" (func $add)
            (func (param "self" (borrow $out)) (param "amount" u32) (result u32)))
        (export "dropped" (func $dropped)))
    (instance $face (instantiate $face (with "in" (type $counter))
        (with "make" (func $make)) (with "add" (func $add)) (with "dropped" (func $dropped))))
    (export "{COUNTERS}" (instance $face)))"""

IMPORT_COUNTERS = f"""
    (import "{COUNTERS}" (instance $counters
        (export "counter" (type $c (sub resource)))
        (export "[constructor]counter" (func (result (own $c))))
        (export "[method]counter.add" (func (param "self" (borrow $c)) (param "amount" u32) (result u32)))
        (export "dropped" (func (result u32)))))
    (alias export $counters "counter" (type $counter))
    (core func $make (canon lower (func $counters "[constructor]counter")))
    (core func $add (canon lower (func $counters "[method]counter.add")))
    (core func $dropped (canon lower (func $counters "dropped")))
    (core func $drop (canon resource.drop $counter))
    (core instance $lowered (export "make" (func $make)) (export "add" (func $add))
        (export "dropped" (func $dropped)) (export "drop" (func $drop)))"""
CORE_COUNTERS = """
    (import "counters" "make" (func $make (result i32)))
    (import "counters" "add" (func $add (param i32 i32) (result i32)))
    (import "counters" "dropped" (func $dropped (result i32)))
    (import "counters" "drop" (func $drop (param i32)))"""

AUDITOR = f"""(component {IMPORT_COUNTERS}
    (core module $code {CORE_COUNTERS}
        (func (export "read") (param $counter i32) (result i32)
            (call $add (local.get $counter) (i32.const 0)) (call $drop (local.get $counter))))
    (core instance $code (instantiate $code (with "counters" (instance $lowered))))
    (func $peek (param "lent" (borrow $counter)) (result u32) (canon lift (core func $code "read")))
    (func $settle (param "given" (own $counter)) (result u32) (canon lift (core func $code "read")))
    (instance $audit
        (export "counter" (type $counter)) (export "peek" (func $peek)) (export "settle" (func $settle)))
    (export "{AUDIT}" (instance $audit)))"""

# Its answer has a digit for each step: peek, dropped, settle, dropped, and dropped after its own drop.
USER = f"""(component {IMPORT_COUNTERS}
    (import "{AUDIT}" (instance $audit
        (alias outer 1 $counter (type $outer)) (export "counter" (type $c (eq $outer)))
        (export "peek" (func (param "lent" (borrow $c)) (result u32)))
        (export "settle" (func (param "given" (own $c)) (result u32)))))
    (core func $peek (canon lower (func $audit "peek")))
    (core func $settle (canon lower (func $audit "settle")))
    (core module $code {CORE_COUNTERS}
        (import "audit" "peek" (func $peek (param i32) (result i32)))
        (import "audit" "settle" (func $settle (param i32) (result i32)))
        (func $digit (param i32 i32) (result i32)
            (i32.add (i32.mul (local.get 0) (i32.const 10)) (local.get 1)))
        (func (export "story") (param $amount i32) (result i32) (local $counter i32)
            (drop (call $add (local.tee $counter (call $make)) (local.get $amount)))
            (call $digit (call $peek (local.get $counter)) (call $dropped))
            (drop (call $add (local.get $counter) (i32.const 1)))
            (call $digit (call $settle (local.get $counter)))
            (call $digit (call $dropped))
            (call $drop (call $make))
            (call $digit (call $dropped))))
    (core instance $code (instantiate $code (with "counters" (instance $lowered))
        (with "audit" (instance (export "peek" (func $peek)) (export "settle" (func $settle))))))
    (func (export "story") (param "amount" u32) (result u32) (canon lift (core func $code "story"))))"""

STORY = 70812
"""What `story` answers for an amount of 7."""


@pytest.fixture
def tally(home):
    for name, wat in (("maker", MAKER), ("auditor", AUDITOR), ("user", USER)):
        publish(make_component(f"acme:{name}", wat=wat))
    return ["acme:user", "acme:auditor", "acme:maker"]


@pytest.fixture
def chain(home):
    """`top` answers 1 more than `middle`, which answers 10 more than whatever provides `acme:low/api`."""
    low, middle = "acme:low/api@1.0.0", "acme:middle/api@1.0.0"
    publish(make_component("acme:low", exports=[low], answer=100))
    publish(make_component("acme:middle", exports=[middle], imports=[low], answer=10))
    publish(make_component("acme:top", imports=[middle], answer=1, dependencies={"acme:middle": "^1"}))


def test_a_resource_is_lent_given_and_dropped_among_three_packages(tally):
    with Sandbox(tally) as box:
        assert box.call("user", "story", amount=7) == STORY
        assert box.run("user story --amount 7").stdout == f"{STORY}\n"


def test_a_trap_in_a_provider_names_it_and_the_next_call_starts_afresh(tally):
    with Sandbox(tally, keep=["acme:user"]) as box:
        with pytest.raises(ToolError, match="maker crashed"):
            box.call("user", "story", amount=13)
        assert box.call("user", "story", amount=7) == STORY


def test_rules_hold_on_a_method(tally):
    with Sandbox(tally, rules={"acme:maker#[method]counter.add": Rule(Param("amount") < 8)}) as box:
        assert box.call("user", "story", amount=7) == STORY
        with pytest.raises(Denied, match="amount < 8"):
            box.call("user", "story", amount=8)


def test_an_object_provides_a_resource(tally):
    class Counters:
        gone = 0

        class Counter:
            def __init__(self):
                self.total = 0
                weakref.finalize(self, lambda: setattr(Counters, "gone", Counters.gone + 1))

            def add(self, amount):
                self.total += amount
                return self.total

        def dropped(self):
            return self.gone

    with Sandbox(tally[:2], links={"acme:tally/counters": Counters()}) as box:
        assert box.call("user", "story", amount=7) == STORY


def test_links_are_transitive_and_a_script_cannot_reach_a_dependency(chain):
    with Sandbox(["acme:top", "acme:low"]) as box:
        assert box.call("top", "answer") == 111
        assert box.run("middle answer").exit_code == box.run("acme:middle answer").exit_code == 127
        with pytest.raises(WitboxError, match="no tool or function acme:middle"):
            box.call("acme:middle", "answer")


async def _later():
    await asyncio.sleep(0)
    return 500


@pytest.mark.parametrize("answer", [lambda: 500, _later])
def test_a_dict_of_functions_provides_an_interface(chain, answer):
    with Sandbox(["acme:top"], links={"acme:low/api@1": {"answer": answer}}) as box:
        assert box.call("top", "answer") == 511


@pytest.mark.parametrize(
    ("answer", "message"), [(lambda: 1 // 0, "ZeroDivisionError"), (lambda: -1, "u32"), (lambda: "x", "u32")]
)
def test_an_object_that_fails_is_an_error_in_the_call(chain, answer, message):
    with Sandbox(["acme:top"], links={"acme:low/api": {"answer": answer}}) as box:
        result = box.run("top answer")
    assert result.exit_code == 1 and message in result.stderr and "Traceback" not in result.stderr


def test_an_object_that_lacks_a_function_is_refused_at_load(chain):
    with pytest.raises(WitboxError, match=r"acme:low/api.* has no answer"):
        Sandbox(["acme:top"], links={"acme:low/api": object()})
