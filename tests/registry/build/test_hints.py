"""What the build makes of Python source, up to the point where componentize-py would take over."""

from textwrap import dedent

import pytest

from support.sources import write_package
from witbox_registry.build import build, python
from witbox_registry.build.python.docstrings import split_docstring
from witbox_registry.build.python.stand_ins import SUFFIX
from witbox_registry.errors import WitboxError

HEAD = """from dataclasses import dataclass
from typing import *
import datetime, enum
from witbox_guest import tool
"""


class Stopped(Exception):
    pass


@pytest.fixture
def world(tmp_path, monkeypatch):
    """The WIT that a source gets. A real build would take ten seconds to say no more."""

    def stop(files, wit, *rest):
        raise Stopped(*wit[0].files.values())

    def derive(source, **others):
        files = {"app.py": HEAD + dedent(source), **{f"{name}.py": text for name, text in others.items()}}
        with pytest.raises(Stopped) as stopped:
            build(write_package(tmp_path, "acme:x", files))
        return str(stopped.value).replace(SUFFIX, "")

    monkeypatch.setattr(python, "componentize", stop)
    return derive


@pytest.mark.parametrize(
    ("hint", "expected"),
    [
        ("bool", "bool"),
        ("int = 3", "option<s64>"),
        ("Optional[float] = None", "option<f64>"),
        ("Union[None, bytes]", "option<list<u8>>"),
        ("'list[str | None]'", "list<option<string>>"),
        ("Sequence[Tuple[int, 'str']]", "list<tuple<s64, string>>"),
        ("tuple[int, ...]", "list<s64>"),
        ("Mapping[str, list[int]]", "list<tuple<string, list<s64>>>"),
        ("Annotated[int, 'Docs']", "s64"),
        ("Literal['a', None]", "option<value>"),
        ("datetime.datetime | None", "option<string>"),
        ("AbstractSet[int]", "list<s64>"),
        ("dict[datetime.date, int]", "list<tuple<string, s64>>"),
        ("dict[str, Any]", "string"),
        ("list[int | Any]", "list<string>"),
        ("int | str | None", "option<value>"),
    ],
)
def test_hints(world, hint, expected):
    assert f"f: func(value: {expected}) -> result<_, string>;" in world(
        f"@tool\ndef f(value: {hint}) -> None: ..."
    )


def test_names_take_wits_spelling(world):
    wit = world("""
        class HTTPMethod(enum.StrEnum):
            GET = "GET"
            MULTI_PART = "multi/part"
            FETCH = "GET"
        @tool
        def list_(type: HTTPMethod, *, maxAge: Literal["USD", "two_words"]) -> None: ...
    """)
    assert "enum http-method { GET, multi-part }" in wit
    assert "enum max-age { USD, two-words }" in wit
    assert "export list: func(%type: http-method, max-age: max-age)" in wit


def test_types_and_tools_come_from_other_modules_and_through_aliases(world):
    wit = world(
        """
        import more, model as m
        from model import Point as Spot
        if TYPE_CHECKING:
            from model import Path
        @dataclass
        class Point:
            name: str
        @tool
        def f(a: Spot, b: "Path", c: m.Id, d: Point) -> m.Point: ...
        """,
        model="""
        import dataclasses as dc, typing as t
        @dc.dataclass(frozen=True)
        class Point:
            count: t.ClassVar[int] = 0
            x: int
        Path: t.TypeAlias = list[Point]
        Id = t.NewType("Id", int)
        """,
        more="import witbox_guest as guest\n@guest.tool\ndef g() -> str: ...",
        unused="import witbox_guest as guest\n@guest.tool\ndef h() -> str: ...",
    )
    assert "record point { x: s64 }" in wit and "record point-type { name: string }" in wit
    assert "f: func(a: point, b: list<point>, c: s64, d: point-type) -> result<point, string>" in wit
    assert "export g:" in wit and "export h:" not in wit


@pytest.mark.parametrize(
    ("source", "present", "absent"),
    [
        ("from witbox_guest import command", [], ["wasi:cli/run", "witbox:process", "witbox:tools"]),
        (
            "import witbox_guest\n@witbox_guest.command\ndef main(argv): ...",
            ["wasi:cli/run"],
            ["witbox:tools"],
        ),
        ("def later():\n    from witbox_guest import process", ["witbox:process/commands"], ["witbox:tools"]),
        ("from witbox_guest import tools", ["witbox:tools/calls"], ["witbox:process"]),
    ],
)
def test_a_world_has_only_what_the_source_uses(world, source, present, absent):
    wit = world(f"{source}\n@tool\ndef f() -> None: ...")
    assert [name for name in present + absent if name in wit] == present


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            "@tool\ndef f(cb: Callable[[], int]) -> None: ...",
            r"app.py:6: in the tool f, the parameter cb: Callable",
        ),
        ("@tool\ndef f(thing) -> None: ...", "parameter thing: it has no type hint"),
        ("@tool\ndef f(a: dict) -> None: ...", r"parameter a: dict doesn't say what it holds"),
        ("@tool\ndef f(a: set[list[int]]) -> None: ...", "parameter a: a set can't hold lists"),
        ("@tool\ndef f(a: int | complex) -> None: ...", "parameter a: complex has no WIT type"),
        ("@tool\ndef f(a: Literal[1, 2]) -> None: ...", "parameter a: .* must be strings"),
        ("@tool\ndef f(a: Literal['+']) -> None: ...", r"parameter a: \+ can't be spelled"),
        ("@tool\ndef f(a_b: int, aB: int) -> None: ...", "aB is a-b in WIT"),
        ("@tool\ndef f(*rest: int) -> None: ...", "parameter rest can't be passed by name"),
        ("@tool\ndef f(): ...", "the result has no type hint"),
        ("@tool\ndef f() -> object: ...", "the return value: object has no WIT type"),
        ("@tool\ndef exports() -> None: ...", "Rename the tool"),
        ("class C: ...\n@tool\ndef f(c: C) -> None: ...", "parameter c: C has no WIT type"),
        ("A = list['A']\n@tool\ndef f(a: A) -> None: ...", "A contains itself"),
        (
            "@dataclass\nclass Node:\n    next: 'Node | None'\n@tool\ndef f(n: Node) -> None: ...",
            "parameter n: in Node, the field next: Node contains itself",
        ),
        ("@tool\ndef f() -> None: ...\n@tool\ndef F() -> None: ...", "the name is taken by"),
        ("@tool()\ndef f() -> None: ...", "without parentheses"),
        (f"@tool\ndef f(a: {'list[' * 150}int{']' * 150}) -> None: ...", "parameter a: its types nest"),
        ("def f() -> None: ...", "exports nothing"),
        ("def f(:", r"app.py:5: invalid syntax"),
        ("from witbox_guest import *", "by name"),
        ("from wit_world.imports import query", r"no dependency has an interface of that name"),
    ],
)
def test_mistakes_are_named_before_anything_is_compiled(tmp_path, source, message):
    with pytest.raises(WitboxError, match=message):
        build(write_package(tmp_path, "acme:x", {"app.py": HEAD + source}))


def test_all_unsupported_hints_are_reported_at_once(tmp_path):
    source = """
        @dataclass
        class Job:
            when: complex
            then: range
        @tool
        def f(job: Job, fine: int, bare, *rest) -> object: ...
        @tool
        def g(a: bytearray, job: Job): ...
    """
    with pytest.raises(WitboxError) as raised:
        build(write_package(tmp_path, "acme:x", {"app.py": HEAD + dedent(source)}))
    *problems, advice = str(raised.value).splitlines()
    assert [problem.partition("in the tool ")[2].partition(".")[0] for problem in problems] == [
        "f, the parameter rest can't be passed by name",
        "f, the parameter job: in Job, the field when: complex has no WIT type",
        "f, the parameter job: in Job, the field then: range has no WIT type",
        "f, the parameter bare: it has no type hint",
        "f, the return value: object has no WIT type",
        "g, the result has no type hint",
        "g, the parameter a: bytearray has no WIT type",
        "g, the parameter job: in Job, the field when: complex has no WIT type",
        "g, the parameter job: in Job, the field then: range has no WIT type",
    ]
    assert advice.startswith("A hint may be")


def test_a_pydantic_model_is_a_record_and_fields_that_wit_lacks_are_json(world):
    wit = world("""
        import pydantic
        from pydantic import Field, HttpUrl
        class Base(pydantic.BaseModel):
            model_config: dict = {}
            _private: int = 0
            id: int = Field(..., gt=0)
        class Node(Base):
            home: HttpUrl
            size: Annotated[int, Field(default=3)]
            tags: list[str] = Field(default_factory=list)
            children: list["Node"] = []
        @tool
        def f(node: Node) -> None: ...
    """)
    fields = "id: s64, home: string, size: option<s64>, tags: option<list<string>>, children: option<string>"
    assert f"record node {{ {fields} }}" in wit


@pytest.mark.parametrize(
    "section",
    [
        "Args:\n    name (str): Who\n        it is.\n\n    times: How often.",
        "Parameters\n----------\nname : str\n    Who\n    it is.\ntimes\n    How often.",
        ":param str name: Who\n    it is.\n:param times: How often.\n:type times: int",
    ],
)
def test_docstring_styles(section):
    assert split_docstring(f"Greet.\n\n{section}") == (
        "Greet.",
        {"name": "Who it is.", "times": "How often."},
    )
