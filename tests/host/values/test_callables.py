from __future__ import annotations

import asyncio
import datetime
import enum
import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NotRequired, TypedDict

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from support.wit_types import seeded
from witbox._values import ArgumentError
from witbox._values.functions import signature_of
from witbox_registry.errors import WitboxError


class Color(enum.Enum):
    RED = "red"
    GREEN = 2


@dataclass
class Line:
    count: int
    color: Color = Color.RED
    tags: list[str] = field(default_factory=list)


class Address(TypedDict):
    city: str
    floor: NotRequired[int]


@dataclass
class Tree:
    children: list[Tree]


def identity(hint):
    def function(x):
        return x

    function.__annotations__ = {"x": hint}
    return signature_of("f", function)


CASES = [
    (int, 2**70, 2**70),
    (float, 2, 2.0),
    (bytes, "QQ==", b"A"),
    (Sequence[bool], [True], [True]),
    (set[int], [1, 1], {1}),
    (tuple[int, str], [1, "a"], (1, "a")),
    (tuple[int, ...], [1, 2], (1, 2)),
    (dict[str, Color], {"a": "GREEN"}, {"a": Color.GREEN}),
    (int | None, None, None),
    (float | int, 5, 5),
    (bytes | str, "QQ==", "QQ=="),
    (Line | Address | None, {"city": "Oslo"}, {"city": "Oslo"}),
    (list[Line], [{"count": 1}], [Line(1)]),
    (Literal["a", 1, None], 1, 1),
    (Annotated[str, "Some text."], "a", "a"),
    (Any, {"a": [1.5]}, {"a": [1.5]}),
    (dict, {"a": None}, {"a": None}),
    (list, [1, "a"], [1, "a"]),
]
WORDS = st.sampled_from(["a", "red", "GREEN", "count", "color", "tags", "city", "floor", "QQ==", "NaN"])
JSON = st.recursive(
    st.sampled_from([None, True, False, 0, 1, 1.0, 1.5]) | WORDS,
    lambda part: st.lists(part, max_size=2) | st.dictionaries(WORDS, part, max_size=2),
    max_leaves=4,
)
JUDGES = [(identity(hint), Draft202012Validator(identity(hint).input_schema)) for hint, _, _ in CASES]


@pytest.mark.parametrize(("hint", "sent", "received"), CASES, ids=str)
def test_a_function_gets_what_its_hint_names_and_returns_it_canonically(hint, sent, received):
    signature = identity(hint)
    value = signature.invoke(signature.decode({"x": sent}))
    assert repr(value) == repr(received)
    assert signature.invoke(signature.decode({"x": signature.decode_result(value)})) == received


@seeded(250)
@given(JSON)
def test_the_schema_accepts_exactly_what_the_decoder_does(value):
    for signature, validator in JUDGES:
        try:
            signature.decode({"x": value})
        except ArgumentError:
            assert not validator.is_valid({"x": value})
        else:
            validator.validate({"x": value})


@pytest.mark.parametrize(
    ("hint", "words", "value"),
    [
        (Any, ["5"], 5),
        (Any, ["five"], "five"),
        (str | int, ["5"], 5),
        (str | int, ["true"], "true"),
        (str | list[str], ["a", "b"], ["a", "b"]),
        (Literal["1", 2], ["1"], "1"),
        (Literal["1", 2], ["2"], 2),
    ],
)
def test_a_word_is_read_by_the_hint(hint, words, value):
    assert identity(hint).parse_flags([f"--x={word}" for word in words]) == {"x": value}


def test_plain_defaults_are_filled_in_and_others_are_passed_untouched():
    seen = []

    def note(text: str, /, max_count: int = 3, *, log=seen, limit: int = None):  # noqa: RUF013
        log.append((text, max_count, limit))

    signature = signature_of("note", note)
    assert signature.decode({"text": "a"}) == {"text": "a", "max_count": 3}
    signature.invoke(signature.parse_flags(["--text", "a", "--max-count", "5"]))
    assert seen == [("a", 5, None)]


def test_variable_arguments():
    def gather(first: int = 0, *rest: int, **named: str):
        return first, rest, named

    signature = signature_of("gather", gather)
    arguments = signature.parse_flags(["--rest", "1", "--rest", "2", "--any-name", "3"])
    assert signature.invoke(arguments) == (0, (1, 2), {"any_name": "3"})


def test_what_a_partial_fixed_is_out_of_reach():
    def query(text: str, tenant: str, **options):
        return tenant

    signature = signature_of("query", functools.partial(query, tenant="ours"))
    assert "ours" not in signature.help() + str(signature.input_schema)
    assert signature.invoke(signature.decode({"text": ""})) == "ours"
    with pytest.raises(ArgumentError, match="no parameter"):
        signature.decode({"text": "", "tenant": "theirs"})
    with pytest.raises(ArgumentError, match="no parameter"):
        signature.parse_flags(["--text", "", "--tenant", "theirs"])


def test_an_async_callable_object():
    class Doubler:
        async def __call__(self, line: Line) -> int:
            return line.count * 2

    signature = signature_of("double", Doubler())
    assert signature.is_async
    assert asyncio.run(signature.invoke(signature.decode({"line": Line(4)}))) == 8


def test_docstrings_describe_parameters():
    def pay(amount: int, currency: str = "USD", memo: str = "") -> str:
        """Send money.

        Args:
            amount (int): In cents,
                never negative.
            currency: A code.

        :param memo: Shown to the payee.
        """

    signature = signature_of("pay", pay)
    assert signature.docs == "Send money."
    assert signature.input_schema["properties"] == {
        "amount": {"type": "integer", "description": "In cents, never negative."},
        "currency": {"type": "string", "description": "A code.", "default": "USD"},
        "memo": {"type": "string", "description": "Shown to the payee.", "default": ""},
    }


@pytest.mark.parametrize("hint", [complex, dict[int, str], Tree, "Missing", list[complex], [int]], ids=str)
def test_an_unsupported_hint_names_the_parameter(hint):
    with pytest.raises(WitboxError, match="The parameter x of f"):
        identity(hint)


def test_results_go_by_their_value():
    signature = identity(Any)
    returned = {1: Line(2), "day": datetime.date(2020, 1, 2), "set": {10, 9}}
    line = {"count": 2, "color": "red", "tags": []}
    assert signature.decode_result(returned) == {"1": line, "day": "2020-01-02", "set": [9, 10]}
    loop = []
    loop.append(loop)
    for value, message in (object(), "a Python object"), (loop, "nested more than"):
        with pytest.raises(WitboxError, match=f"f returned a wrong value.*{message}"):
            signature.decode_result(value)
