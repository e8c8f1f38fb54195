import pytest
from hypothesis import given

from support.wit_types import VALUE_TYPES, exporting, function, interface, record, seeded
from witbox_registry.wit import render, types
from witbox_registry.wit.compat import breaking_changes, mismatches
from witbox_registry.wit.types import STRING, U32, U64

FIND = function("find", types.List(record("hit", id=U32)), text=STRING)


@seeded(150)
@given(VALUE_TYPES, VALUE_TYPES)
def test_there_is_a_mismatch_exactly_when_types_differ(first, second):
    assert mismatches(function(x=first), function(x=first)) == []
    assert bool(mismatches(function(x=first), function(x=second))) == (first != second)


def test_a_provider_may_offer_more_but_not_less():
    small, large = interface("a:b/c@1.0.0", FIND), interface("a:b/c@1.1.0", FIND, function("count"), id=U32)
    assert mismatches(small, large) == []
    assert mismatches(large, small) == ["type id is missing", "function count is missing"]


@pytest.mark.parametrize(
    ("offered", "problem"),
    [
        (
            function("find", types.List(record("hit", id=U64)), text=STRING),
            "function find: the result: the item: field id is u64 where u32 is expected",
        ),
        (
            function("find", FIND.result, text=STRING, limit=types.Option(U32)),
            "function find: the list of parameters is (text, limit) where (text) is expected",
        ),
        (function("find", text=STRING), "function find: the result is nothing where list<hit> is expected"),
        (interface("find"), "find is an interface where a function is expected"),
    ],
)
def test_a_mismatch_says_where_it_is(offered, problem):
    assert mismatches(FIND, offered) == [problem]


def test_resources_match_by_the_interface_that_declares_them():
    def using(name, owner, owned=True):
        return interface(name, function(it=types.Handle(types.Resource(owner, "r"), owned)))

    assert mismatches(using("a:b/c@1.0.0", "a:b/c"), using("x:y/z@2.0.0", "x:y/z")) == []
    assert mismatches(using("a:b/c", "a:b/d"), using("a:b/c", "a:b/e")) == [
        "function f: parameter it is resource r of a:b/e where resource r of a:b/d is expected"
    ]
    assert "borrow<r> where r" in mismatches(using("a:b/c", "a:b/c"), using("a:b/c", "a:b/c", False))[0]


@pytest.mark.parametrize(
    ("new", "changes"),
    [
        ([interface("a:b/c@1.3.0", FIND, function("more")), function("go"), function("new")], []),
        ([interface("a:b/c@2.0.0"), interface("a:b/c@1.2.1", FIND), function("go")], []),
        ([interface("a:b/c@1.3.0")], ["a:b/c: function find was removed", "go was removed"]),
        ([interface("a:b/c@2.0.0", FIND), function("go")], ["a:b/c@1.2.0 became a:b/c@2.0.0"]),
        ([interface("a:b/c@1.1.0", FIND), function("go")], ["a:b/c@1.2.0 became a:b/c@1.1.0"]),
        (
            [interface("a:b/c@1.2.0", FIND), function("go", U32)],
            ["function go: the result is u32 where it was nothing"],
        ),
    ],
)
def test_breaking_changes(new, changes):
    assert (
        breaking_changes(exporting(interface("a:b/c@1.2.0", FIND), function("go")), exporting(*new))
        == changes
    )


def test_types_are_written_as_wit():
    shape = types.Variant((("none", None), ("some", types.Tuple((U32, types.Flags(("r", "w")))))), "shape")
    written = function("draw", types.Result(None, STRING), it=types.Option(shape))
    assert render.signature(written) == "draw: func(it: option<shape>) -> result<_, string>"
    assert render.definitions([written, shape]) == [
        "variant shape { none, some(tuple<u32, flags { r, w }>) }"
    ]
