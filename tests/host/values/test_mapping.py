"""The schema and the decoder are two views of one mapping, so they must accept the same JSON."""

import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from support.wit_types import VALUE_TYPES, exporting, function, interface, record, seeded
from witbox._values import (
    ArgumentError,
    Signature,
    binary_pointers,
    callable_exports,
    to_json,
    to_output,
    to_plain,
)
from witbox_registry.wit import types
from witbox_registry.wit.types import BOOL, BYTES, CHAR, F32, F64, S64, STRING, U8, U32, U64, List, Option

EDGES = [
    sign * 2**bits + step for sign in (1, -1) for bits in (7, 8, 15, 16, 31, 32, 63, 64) for step in (-1, 0)
]
WORDS = [
    "a",
    "b",
    "max-count",
    "some",
    "ok",
    "err",
    "",
    "NaN",
    "nan",
    "QQ==",
    "QQ=",
    "QUJD\n",
    "QUJD====",
    "é",
]
NEAR_MISSES = [
    None,
    True,
    0,
    -1,
    1.0,
    1.5,
    1e39,
    *EDGES,
    *WORDS,
    [],
    ["a", "a"],
    {},
    {"ok": None},
    {"a": None},
]


def values_of(given):
    """Canonical values, written from the documented table and not from the code under test."""
    match given:
        case None:
            return st.none()
        case types.Primitive("bool"):
            return st.booleans()
        case types.Primitive("string" | "char" as name):
            return st.text(min_size=name == "char", max_size=1 if name == "char" else 5)
        case types.Primitive("f32" | "f64" as name):
            return st.floats(width=int(name[1:]))
        case types.Primitive(name):
            least = 0 if name[0] == "u" else -(2 ** (int(name[1:]) - 1))
            return st.integers(least, least + 2 ** int(name[1:]) - 1)
        case types.List(item):
            return st.binary(max_size=5) if item == U8 else st.lists(values_of(item), max_size=2)
        case types.Tuple(items):
            return st.tuples(*map(values_of, items)).map(list)
        case types.Option(item):
            return st.none() | (tagged("some", item) if isinstance(item, Option) else values_of(item))
        case types.Result(ok, err):
            return tagged("ok", ok) | tagged("err", err)
        case types.Record(fields):
            names = [field.name for field in fields]
            return values_of(types.Tuple(types.parts(given))).map(
                lambda row: dict(zip(names, row, strict=True))
            )
        case types.Variant(cases):
            return st.one_of(tagged(case, payload) if payload else st.just(case) for case, payload in cases)
        case types.Enum(cases):
            return st.sampled_from(cases)
        case types.Flags(labels):
            return st.sets(st.sampled_from(labels)).map(lambda chosen: sorted(chosen, key=labels.index))


def tagged(case, payload):
    return values_of(payload).map(lambda value: {case: value})


def variations(value):
    """`value`, with one part of it replaced, dropped or added."""
    yield from NEAR_MISSES
    if isinstance(value, list):
        yield from (value[1:], value + value[:1])
        for place, item in enumerate(value):
            yield from ([*value[:place], other, *value[place + 1 :]] for other in variations(item))
    elif isinstance(value, dict):
        yield value | {"extra": 1}
        for key, item in value.items():
            yield {other: kept for other, kept in value.items() if other != key}
            yield from (value | {key: other} for other in variations(item))


TYPED_VALUES = VALUE_TYPES.flatmap(lambda given: st.tuples(st.just(given), values_of(given)))


def taking(**parameters):
    return Signature.from_function(function(**parameters))


@seeded(200)
@given(TYPED_VALUES)
def test_a_value_survives_python_json_and_flags(typed):
    value_type, value = typed
    signature, text = taking(x=value_type), to_json({"x": value})
    for decoded in (
        signature.decode({"x": value}),
        signature.parse_json(text),
        signature.parse_flags(["--json", text]),
    ):
        assert repr(decoded) == repr({"x": value})
    json.loads(text, parse_constant=pytest.fail)
    returning = Signature.from_function(function(result=types.Result(value_type, STRING)))
    Draft202012Validator(returning.output_schema).validate(to_plain(value))


@seeded(120)
@given(TYPED_VALUES)
def test_the_schema_accepts_exactly_what_the_decoder_does(typed):
    value_type, value = typed
    signature = taking(x=value_type)
    Draft202012Validator.check_schema(signature.input_schema)
    validator = Draft202012Validator(signature.input_schema)
    for arguments in variations(to_plain({"x": value})):
        try:
            signature.decode(arguments)
        except ArgumentError:
            assert not validator.is_valid(arguments)
        else:
            validator.validate(arguments)


ORDER = record("order", line_items=List(record("line", count=U8)), note=Option(STRING))


@pytest.mark.parametrize(
    ("value_type", "value", "message"),
    [
        (U8, 300, "x: expected u8 (a whole number from 0 to 255), but got 300."),
        (U8, True, "but got true."),
        (U8, "3", 'but got "3".'),
        (U64, 1e19, "x: expected u64"),
        (F64, 10**400, "but got a huge number."),
        (F32, 1e39, "x: 1e+39 is out of range for f32."),
        (CHAR, "ab", "x: expected char (one character)"),
        (STRING, "\udcff", "x: expected string, but got text that isn't valid UTF-8."),
        (BYTES, "hello", "x: expected list<u8> (bytes, as base64 text)"),
        (List(STRING), "abc", 'x: expected list<string>, but got "abc".'),
        (types.Enum(("red", "green"), "color"), "blue", 'x: expected color (one of "red", "green")'),
        (Option(Option(U8)), 5, 'x: expected option<option<u8>> ({"some": option<u8>}), but got 5.'),
        (ORDER, {"line-items": [{"count": 1}, {"count": -1}]}, "x.line-items[1].count: expected u8"),
        (ORDER, {}, "x.line-items: missing. Expected list<line>."),
        (ORDER, {"line-items": [], "line_items": []}, "x.line-items: given twice."),
        (ORDER, {"notes": ""}, 'x: there is no field "notes". Did you mean note?'),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_wrong_argument_names_its_path_and_type(value_type, value, message):
    with pytest.raises(ArgumentError) as caught:
        taking(x=value_type).decode({"x": value})
    assert message in str(caught.value)


def test_snake_case_is_accepted_and_options_may_be_left_out():
    decoded = taking(the_order=ORDER, limit=Option(U8)).decode({"the_order": {"line_items": ()}})
    assert decoded == {"the-order": {"line-items": [], "note": None}, "limit": None}


SEARCH = taking(
    text=Option(STRING),
    max_count=Option(S64),
    exact=Option(BOOL),
    tag=Option(List(STRING)),
    rows=Option(List(List(U32))),
    ratio=Option(F64),
    mode=Option(types.Variant((("fast", None), ("depth", U8)))),
    access=Option(types.Flags(("read", "write"))),
)


@pytest.mark.parametrize(
    ("argv", "expected"),
    [
        (["--text", "42", "--max-count=-007"], {"text": "42", "max-count": -7}),
        (["--text", "null", "--max_count", "null"], {"text": "null"}),
        (["--text", "--help"], {"text": "--help"}),
        (["--text=a=b", "--exact"], {"text": "a=b", "exact": True}),
        (["--exact", "--text="], {"text": "", "exact": True}),
        (["--no-exact"], {"exact": False}),
        (["--exact", "false"], {"exact": False}),
        (["--tag", "a", "--tag", "1"], {"tag": ["a", "1"]}),
        (["--tag", '["a", "b"]'], {"tag": ["a", "b"]}),
        (["--tag", "[draft]"], {"tag": ["[draft]"]}),
        (["--rows", "[1, 2]"], {"rows": [[1, 2]]}),
        (["--rows", "[[1], [2]]"], {"rows": [[1], [2]]}),
        (["--ratio", "-Infinity"], {"ratio": -math.inf}),
        (["--ratio", ".5", "--mode", "fast"], {"ratio": 0.5, "mode": "fast"}),
        (["--mode", '{"depth": 3}'], {"mode": {"depth": 3}}),
        (["--access", "write", "--access", "read"], {"access": ["read", "write"]}),
        (["--json", '{"max_count": 9007199254740993}', "--exact"], {"max-count": 2**53 + 1, "exact": True}),
    ],
)
def test_flags(argv, expected):
    assert not SEARCH.asks_for_help(argv)
    assert {name: value for name, value in SEARCH.parse_flags(argv).items() if value is not None} == expected


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["Ada"], '"Ada" has no flag before it'),
        (["--txt", "a"], "Did you mean --text?"),
        (["--no-text"], 'there is no flag "--no-text"'),
        (["--text"], "--text needs a value"),
        (["--text", "a", "--text", "b"], "text: given 2 times"),
        (["--exact=maybe"], "exact: expected bool"),
        (["--max-count", "1_000"], "max-count: expected s64"),
        (["--max-count", "9" * 5000], "max-count: expected s64"),
        (["--tag", "[1]"], "tag[0]: expected string"),
        (["--mode", '{"depth": }'], "mode: this isn't valid JSON"),
        (["--json", "[]"], "--json: expected an object"),
        (["--json", "[" * 100_000], "nested too deeply"),
        (["--json", '{"text": "a", "text": "b"}'], "same key twice"),
        (["--json", '{"text": "a"}', "--text", "b"], "text: given twice"),
    ],
)
def test_wrong_flags(argv, message):
    with pytest.raises(ArgumentError) as caught:
        SEARCH.parse_flags(argv)
    assert message in str(caught.value)


def test_parameters_may_be_called_json_or_help():
    signature = taking(json=STRING, help=BOOL)
    assert signature.parse_flags(["--json", "{}", "--help"]) == {"json": "{}", "help": True}
    assert signature.asks_for_help(["-h"])


def test_help_shows_flags_docs_and_types():
    parameters = (types.Field("order", ORDER, "What to buy."), types.Field("rush", Option(BOOL)))
    signature = Signature.from_function(
        types.Function("buy", parameters, types.Result(U32, STRING), "Buy it.")
    )
    assert signature.asks_for_help(["--rush", "--help"])
    assert signature.help("shop").splitlines() == [
        "Usage: shop buy --order <order> [--[no-]rush]",
        "",
        "Buy it.",
        "",
        "  --order <order>  What to buy.",
        "  --[no-]rush",
        "  --json <object>  The arguments as one JSON object.",
        "",
        "Returns: u32",
        "Fails with: string",
        "",
        "Types:",
        "  record order { line-items: list<line>, note: option<string> }",
        "  record line { count: u8 }",
    ]


def test_how_results_print():
    printed = [to_output(value) for value in ("é", "line\n", b"\xff", None, False, {"é": [b"A", math.nan]})]
    assert printed == [
        "é\n".encode(),
        b"line\n",
        b"\xff",
        b"",
        b"false\n",
        '{"é": ["QQ==", "NaN"]}\n'.encode(),
    ]
    assert Signature.from_function(function(result=Option(U8))).to_output(None) == b"null\n"
    assert binary_pointers({"a/b": [1, b""], "~": b"", "text": "QQ=="}) == ["/a~1b/1", "/~0"]
    assert binary_pointers(b"") == [""]


def test_a_function_goes_by_every_name_that_is_its_alone():
    keeps = function("keep", it=types.Handle(types.Resource("a:b/one", "r"), owned=True))
    world = exporting(
        function("find"),
        interface("a:b/one@1.0.0", function("find"), function("only"), keeps),
        interface("a:b/two@1.0.0", function("same")),
        interface("a:b/two@2.0.0", function("same")),
        interface("wasi:cli/run@0.2.0", function("run")),
    )
    exports = callable_exports(world)
    shortest = [name for name, export in exports.items() if name == export.signature.name]
    assert shortest == ["find", "one.find", "only", "a:b/two@1.0.0.same", "a:b/two@2.0.0.same"]
    assert (exports["find"].interface, exports["one.only"].interface) == (None, "a:b/one@1.0.0")
    assert "keep" in callable_exports(world, with_resources=True).keys() - exports.keys()
