"""One Python component, built once and then run in every way."""

import json
import os
import random
import re
import shlex
import shutil
import subprocess
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from textwrap import dedent
from uuid import UUID

import pytest
from jsonschema import validate

from support.sources import (
    EXTENSION,
    WASI_TAG,
    extension_module,
    take_wheels_from,
    write_package,
    write_wheel,
)
from witbox import ArgumentError, Denied, LimitExceeded, Limits, Param, Rule, Sandbox, WitboxError
from witbox_guest import command, tool
from witbox_registry.binary.world import read_world
from witbox_registry.build import build, package, source_digest
from witbox_registry.manifest import read_manifest
from witbox_registry.progress import QUIET

SHOUT = {
    "shout/__init__.py": """
        from importlib import import_module

        def style(name):
            return import_module(f"shout.styles.{name}")
    """,
    "shout/styles/loud.py": """
        import html
        from marks import BANG

        def apply(text):
            parser = __import__(html.__name__ + ".parser").parser
            return parser.unescape(text).upper() + BANG
    """,
}
MARKS = {
    "marks/__init__.py": "BANG = '!'",
    f"marks/late{EXTENSION}": extension_module("late"),
    f"early{EXTENSION}": extension_module("early"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    base = tmp_path_factory.mktemp("sampler")
    write_wheel(base / "wheels", "shout", SHOUT, requires=["marks"])
    write_wheel(base / "wheels", "marks", MARKS, tag=WASI_TAG)
    folder = shutil.copytree(Path(__file__).with_name("sampler"), base / "sampler")
    (folder / "notes.txt").write_text("not for publication")
    with pytest.MonkeyPatch.context() as patch:
        take_wheels_from(base / "wheels", patch)
        build(folder)
    return folder


@pytest.fixture(scope="module")
def box(folder):
    from support.components import publish

    publish(build(folder).read_bytes())
    grants = {"built:sampler": {"files": "write"}}
    with Sandbox(packages=["built:sampler"], grants=grants, limits=Limits(memory=128 << 20)) as sandbox:
        yield sandbox


def test_decorated_functions_stay_plain_python():
    def function(argv):
        return len(argv)

    assert tool(function) is command(function) is function


def test_a_tool_may_have_the_name_of_a_c_function(box):
    assert box.call("built:sampler", "close", ticket=7) == "closed 7"


def test_an_unchanged_package_is_not_rebuilt(folder):
    output = folder / "dist" / "sampler-1.0.0.wasm"
    before = output.stat().st_mtime_ns
    os.utime(folder / "app.py")
    assert build(folder) == output
    assert output.stat().st_mtime_ns == before
    assert read_manifest(output.read_bytes()).source_digest == source_digest(folder)


def test_it_imports_only_wasi_and_carries_its_docs_and_no_stray_file(folder):
    component = build(folder).read_bytes()
    world = read_world(component)
    assert all(name.startswith("wasi:") for name in world.imports)
    greet = world.exports["greet"]
    assert [greet.docs, *(each.docs for each in greet.parameters)] == [
        "Greet someone.",
        "Who to greet.",
        "Default: 1.",
    ]
    assert world.exports["escalate"].parameters[0].type.fields[0].docs == "What it is about."
    assert b"not for publication" not in component


@pytest.mark.parametrize(
    ("function", "arguments", "expected"),
    [
        ("greet", {"name": "Ada"}, "Hello, Ada!"),
        ("greet", {"name": "Zoë", "times": 2}, "Hello, Zoë! Hello, Zoë!"),
        ("greet", {"name": "Ada", "times": 0}, ""),
        (
            "escalate",
            {"ticket": {"title": "Fire"}},
            {"title": "Fire!", "priority": "very-high", "tags": ["LOW"], "length": 5},
        ),
        (
            "summarize",
            {"span": {"from": 3, "top-10": 0.5}, "totals": {"count": 9}},
            {"span": {"from": 3, "top-10": 3.0}, "totals": {"count": 1, "note": None}},
        ),
        ("swap", {"figures": ["dot", {"circle": {"radius": 2}}]}, [{"circle": {"radius": 1.0}}, "dot"]),
        ("invert", {"access": ["read"], "prices": [["tea", 3]]}, [["write"], [[3, "tea"]]]),
        ("import-late", {}, ["2020-02-01", "bundled words", "0.3", "HI!", "1.0", "None"]),
        ("use-extensions", {}, [42, 42]),
        ("read-data", {}, ["bundled words", "['words.txt']", "14", "False", "Read-only file system"]),
    ],
)
def test_values_arrive_as_hinted_and_return(box, function, arguments, expected):
    assert json.loads(json.dumps(box.call("built:sampler", function, arguments))) == expected


INVOICE = {"id": str(UUID(int=1)), "due": "2025-01-31", "amount": "1.50", "file": "/bills/a.pdf"}
POSTPONE = {"invoice": INVOICE, "at": "2025-01-31T09:00:00Z"}
POSTPONED = [
    {"id": str(UUID(int=2)), "due": "2025-02-01", "amount": "1.60", "file": "/bills/a.late"},
    "2025-02-01T09:00:00+00:00",
    "09:00:00",
]
EVERYDAY = [
    ("postpone", POSTPONE, POSTPONED),
    ("common", {"left": [10, 9, 9, 1], "right": [9, 10]}, [9, 10]),
    ("classify", {"value": 5}, ["int", 5]),
    ("classify", {"value": 0.5}, ["float", 0.5]),
    ("classify", {"value": True}, ["bool", True]),
    ("classify", {"value": "2025-01-31"}, ["date", "2025-01-31"]),
    ("classify", {"value": []}, ["list", []]),
    ("classify", {"value": {"radius": 0.5}}, ["Circle", {"radius": 0.5}]),
    ("classify", {"value": "dot"}, ["Dot", "dot"]),
    ("classify", {}, ["NoneType", None]),
    (
        "annotate",
        {"document": {"a_b": [1, None, {"é": 2**70}]}, "note": {"x": 1.5}},
        {"a_b": [1, None, {"é": 2**70}], "note": {"x": 1.5}, "on": "2025-01-31", "kind": "dict"},
    ),
    ("annotate", {"document": {}}, {"note": "none", "on": "2025-01-31", "kind": "str"}),
    ("gather", {"words": ["a", "b"]}, ["A", "B"]),
    (
        "abstractmethod",
        {"cls": "new", "self": {"self": [1], "mro": 0, "cls": "old"}, "lambda": 2},
        {"self": [1, 2], "mro": 0, "cls": "new"},
    ),
]


@pytest.mark.parametrize(("function", "arguments", "expected"), EVERYDAY)
def test_everyday_hints_work_from_the_host_the_shell_and_a_model(box, function, arguments, expected):
    assert json.dumps(box.call("sampler", function, **arguments)) == json.dumps(expected)

    words = {
        name: value if isinstance(value, str) else json.dumps(value) for name, value in arguments.items()
    }
    flags = shlex.join(f"--{name}={word}" for name, word in words.items())
    assert json.loads(box.run(f"sampler {function} {flags}").stdout) == expected

    [schema] = (tool for tool in box.tool_schemas("anthropic") if tool["name"] == f"sampler__{function}")
    validate(arguments, schema["input_schema"])
    assert json.loads(box.call_tool(schema["name"], arguments).text) == expected


def test_everyday_hints_work_from_python_in_the_sandbox(box):
    script = f"""
        import datetime, json
        from witbox_guest import tools
        for function, arguments, _ in {EVERYDAY!r}:
            print(json.dumps(tools.sampler[function](**arguments)))
        print(json.dumps(tools.sampler.classify(datetime.date(2025, 1, 31))))
        help(tools.sampler)
    """
    results, _, shown = box.run("python -", stdin=dedent(script)).stdout.partition("Help on")
    assert [*map(json.loads, results.splitlines())] == [
        *(case[2] for case in EVERYDAY),
        ["date", "2025-01-31"],
    ]
    assert "postpone(invoice: invoice, at: datetime, days: option<s64> = 1)" in shown


def test_the_host_may_pass_pythons_own_classes(box):
    invoice = {
        "id": UUID(int=1),
        "due": date(2025, 1, 31),
        "amount": Decimal("1.50"),
        "file": Path("/bills/a.pdf"),
    }
    assert (
        box.call("sampler", "postpone", invoice=invoice, at=datetime(2025, 1, 31, 9, tzinfo=UTC)) == POSTPONED
    )


def test_a_dict_is_an_object_to_a_model_and_pairs_still_work(box):
    for prices in ({"tea": "1.50"}, [["tea", "1.50"]]):
        assert box.call("sampler", "double", prices=prices) == [["tea", "3.00"]]
        assert box.run(f"sampler double --prices '{json.dumps(prices)}'").stdout == '[["tea", "3.00"]]\n'
        assert box.call_tool("sampler__double", {"prices": prices}).text == '{"tea": "3.00"}'
    assert box.run("""sampler double --prices '["a", 1]' --prices '["b", 2]'""").stdout.count("[") == 3
    [schema] = (tool for tool in box.tool_schemas("anthropic") if tool["name"] == "sampler__double")
    assert schema["input_schema"]["properties"]["prices"]["type"] == "object"


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        ("postpone", {**POSTPONE, "at": "noon"}, 'at: expected datetime (text such as "2025-'),
        ("postpone", {**POSTPONE, "invoice": {**INVOICE, "id": 7}}, "invoice.id: expected uuid"),
        ("classify", {"value": "soon"}, "value: expected f64 | s64 | bool | date |"),
        ("annotate", {"document": [1]}, "document: expected map<string, any>, but got an array"),
        ("double", {"prices": {"tea": "cheap"}}, "prices.tea: expected decimal"),
    ],
)
def test_a_wrong_argument_is_named_before_the_tool_runs(box, function, arguments, message):
    with pytest.raises(ArgumentError, match=re.escape(message)):
        box.call("sampler", function, arguments)


def test_help_spells_the_types_as_callers_write_them(box):
    shown = box.run("sampler postpone --help; sampler classify --help").stdout
    assert "--at <datetime>" in shown and "record invoice { id: uuid, due: date, amount: decimal" in shown
    assert "variant" not in shown


@pytest.mark.parametrize(
    ("function", "condition", "allowed", "denied"),
    [
        (
            "postpone",
            Param("invoice.amount") < 10,
            POSTPONE,
            {**POSTPONE, "invoice": {**INVOICE, "amount": "1e1"}},
        ),
        (
            "postpone",
            Param("at") <= "2025-01-31T09:00Z",
            POSTPONE,
            {**POSTPONE, "at": "2025-01-31T08:30-01:00"},
        ),
        ("annotate", Param("document.n") < 5, {"document": {"n": 4}}, {"document": {"n": 5}}),
        ("classify", Param("value") < 5, {"value": 4}, {"value": 5.5}),
        ("double", Param("prices.tea") < 5, {"prices": {"tea": 4}}, {"prices": [["tea", 4], ["tea", 5]]}),
        ("double", Param("prices.*.1") < 5, {"prices": [["tea", 4]]}, {"prices": {"tea": 4, "cup": 5}}),
    ],
)
def test_rules_judge_the_values_that_the_tool_gets(box, function, condition, allowed, denied):
    with Sandbox(["built:sampler"], rules={f"built:sampler#{function}": Rule(condition)}) as ruled:
        assert ruled.call("sampler", function, allowed) == box.call("sampler", function, allowed)
        with pytest.raises(Denied):
            ruled.call("sampler", function, denied)


def test_64_mib_of_bytes_pass_each_way_and_too_many_are_the_memory_limit(box):
    data = random.Random(1).randbytes(64 << 20)
    with Sandbox(["built:sampler"]) as roomy:
        is_same = roomy.call("sampler", "repeat", data=data, times=1) == data
        assert is_same
        roomy.write("/tmp/in", data)
        assert roomy.run("sampler repeat --data@=/tmp/in --times 1 > /tmp/out").stderr == ""
        is_same = roomy.read("/tmp/out") == data
        assert is_same
    with pytest.raises(LimitExceeded, match="memory"):
        box.call("sampler", "repeat", data=data * 2, times=1)


@pytest.mark.parametrize(("encoding", "expected"), [("cp1252", b"\xe9"), ("utf-16-le", b"\xe9\0")])
def test_bytes_and_encodings(box, encoding, expected):
    assert box.call("built:sampler", "recode", data="é".encode(), encoding=encoding) == expected


def test_each_instance_has_its_own_random_numbers(box):
    assert box.call("built:sampler", "roll") != box.call("built:sampler", "roll")


def test_a_tool_error_is_an_err_with_no_traceback(box):
    result = box.run("sampler greet --name ''")
    assert result.exit_code == 1
    assert "a name is needed" in result.stderr and "Traceback" not in result.stderr


@pytest.mark.parametrize("script", ["sampler misbehave --how divide", "sampler fail"])
def test_an_exception_shows_only_the_authors_frames(box, script):
    result = box.run(script)
    assert result.exit_code != 0
    assert 'File "app.py"' in result.stderr and "return top // bottom" in result.stderr
    assert "ZeroDivisionError" in result.stderr and "witbox_guest" not in result.stderr


def test_an_exception_is_the_headline_of_the_crash(box):
    assert "sampler crashed: ZeroDivisionError" in box.run("sampler misbehave --how divide").stderr


def test_a_result_of_the_wrong_type_is_named(box):
    assert (
        "an item of the result of misbehave is of type str"
        in box.run("sampler misbehave --how mistype").stderr
    )


def test_a_memory_error_is_the_memory_limit(box):
    assert box.run("sampler misbehave --how hoard").limit == "memory"


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("sampler return 0", (0, "unflushed", "")),
        ("sampler return 42", (42, "unflushed", "")),
        ("sampler return -1", (255, "unflushed", "")),
        ("sampler exit oops", (1, "", "oops\n")),
        ("(set -o pipefail; sampler forever | { read line; echo $line; })", (141, "y\n", "")),
    ],
)
def test_exit_statuses(box, script, expected):
    result = box.run(script)
    assert (result.exit_code, result.stdout, result.stderr) == expected


def test_one_large_write_arrives_whole(box):
    data = os.urandom(3 << 20)
    assert box.run("sampler copy", stdin=data).stdout.encode(errors="surrogateescape") == data


def test_a_command_has_its_surroundings(box):
    box.write("/workspace/inner/file.txt", b"")
    assert box.run("(cd inner; COLOUR=red sampler surroundings)").stdout == "sampler red ['file.txt']\n"


@pytest.fixture
def edit(folder, tmp_path):
    """Edit a copy of the built folder. A whole build is then only announced, by raising `NeedsBuild`."""
    copy = shutil.copytree(folder, tmp_path / "sampler")

    def refuse(*_):
        raise NeedsBuild

    def replace(name, old, new):
        text = (copy / name).read_text()
        assert old in text
        (copy / name).write_text(text.replace(old, new))
        return copy

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(package, "_labelled_component", refuse)
        yield replace


class NeedsBuild(Exception):
    pass


def test_a_sandbox_runs_edited_functions_on_the_last_build_but_publishing_builds_whole(edit, project, cli):
    def run(script):
        assert cli("install", folder, "--yes")[0] == 0
        with Sandbox.from_file("sandbox.toml") as box:
            return box.run(script)

    folder = edit("app.py", 'f"Hello, {name}!"', '"Hi, " + os.path.basename(name)')
    assert run("sampler greet --name a/Ada").stdout == "Hi, Ada\n"

    edit("app.py", "import os\n", "# Every line moves.\n\nimport os\n")
    edit("shapes/model.py", "= len(self.title)", "= sum(len(part) * 2 for part in [self.title])")
    result = run("""sampler escalate --ticket '{"title": "a"}'; sampler greet --name Bo; sampler fail""")
    assert '"length": 4' in result.stdout and "Hi, Bo" in result.stdout
    assert "return top // bottom" in result.stderr
    for whole in ("build", "publish"):
        with pytest.raises(NeedsBuild):
            cli(whole, folder)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("app.py", "times: int = 1", "times: int = 2"),
        ("app.py", "Who to greet.", "Whom to greet."),
        ("app.py", '" * 300)', '" * 30)'),
        ("app.py", "return random.random()", "import csv"),
        ("app.py", "return random.random()", "yield 1"),
        ("app.py", "return random.random()", "return await 1"),
        ("app.py", "return random.random()", "return ("),
        ("everyday.py", 'Decimal("0.10")', 'Decimal("0.20")'),
        ("shapes/model.py", "= len(self.title)", "= len(super().__repr__())"),
        ("shapes/words.txt", "bundled", "other"),
        ("witbox.toml", '"write"', '"read"'),
    ],
)
def test_an_edit_that_could_change_the_snapshot_or_the_wit_needs_a_whole_build(edit, name, old, new):
    with pytest.raises(NeedsBuild):
        package.build_for_use(edit(name, old, new), QUIET)


def test_it_runs_under_jco(folder, program, tmp_path):
    jco = Path(program("jco")).resolve()
    modules = next(parent for parent in jco.parents if parent.name == "node_modules")
    (tmp_path / "node_modules").symlink_to(modules)
    (tmp_path / "package.json").write_text('{"type": "module"}')
    subprocess.run([jco, "transpile", build(folder), "--name", "sampler", "-o", tmp_path, "-q"], check=True)
    script = """
        const { greet, postpone, annotate, classify, gather } = await import("./sampler.js");
        console.log(greet("Ada", 2n));
        try { greet("") } catch (error) { console.log(error.payload) }
        const invoice = { id: "0".repeat(32), due: "2025-01-31", amount: "1.50" };
        const [{ due, amount }, at] = postpone(invoice, "2025-01-31T09:00:00Z");
        console.log(due, amount, at, classify({ tag: "date", val: due })[0]);
        console.log(JSON.parse(annotate("{}", "[1]")).kind, ...gather(["a", "b"]));
        try { postpone({ ...invoice, due: "soon" }, at) } catch (error) { console.log(error.payload) }
        try { annotate("[]") } catch (error) { console.log(error.payload) }
    """
    (tmp_path / "main.js").write_text(script)
    node = [program("node")]
    if int(subprocess.check_output([*node, "-p", "parseInt(process.versions.node)"])) < 22:
        node.append("--experimental-wasm-extended-const")
    said = subprocess.run([*node, tmp_path / "main.js"], capture_output=True, text=True, timeout=120)
    assert said.stdout.splitlines() == [
        "Hello, Ada! Hello, Ada!",
        "a name is needed",
        "2025-02-01 1.60 2025-02-01T09:00:00+00:00 date",
        "list A B",
        "invoice.due: 'soon' is not a valid date.",
        "document: '[]' is not a JSON object.",
    ], said.stderr


def test_a_failed_import_shows_the_line_and_cannot_reach_the_host(tmp_path):
    source = f"""
        from contextlib import suppress
        from witbox_guest import tool

        with suppress(OSError):
            open({str(tmp_path / "escaped")!r}, "w")
        import pytest

        @tool
        def nothing() -> None: ...
    """
    with pytest.raises(WitboxError, match=r'(?s)"app.py", line 7.*import pytest.*\[build\] requires'):
        build(write_package(tmp_path, "built:broken", {"app.py": source}))
    assert not (tmp_path / "escaped").exists() and not (tmp_path / "broken" / "dist").exists()
