"""Components from three sources that meet through one interface."""

import json
import re
import subprocess

import pytest

from support.components import make_component, publish
from support.sources import write_files, write_interface, write_package
from witbox import Sandbox
from witbox_registry.build import build

SEARCH = """
    interface types { record hit { title: string } }
    interface query {
        use types.{hit};
        resource cursor {
            constructor(text: string);
            next: func() -> option<hit>;
            empty: static func() -> cursor;
        }
        /// Count the words.
        count: func(text: string) -> result<u32, string>;
    }
"""

BODIES = [
    'self.words = text.split("+")',
    "return Hit(self.words.pop(0)) if self.words else None",
    "(cursor := Cursor('')).words.clear(); return cursor",
    "return len(text.split()) if text else refuse()",
]
REFUSE = """
def refuse():
    from witbox_guest import ToolError
    raise ToolError("nothing to count")
"""

CONSUMER = """
    from wit_world import answer
    from wit_world.imports import acme_legacy_api_1_0_0 as old, acme_legacy_api_2_0_0 as new, query
    from witbox_guest import tool

    class WitWorld:
        def total(self):
            return answer() + old.answer() + new.answer()

    @tool
    def titles(text: str) -> list[str]:
        assert query.count(text) and query.Cursor.empty().next() is None
        with query.Cursor(text) as cursor:
            return [hit.title for hit in iter(cursor.next, None)]
"""
CONSUMER_WORLD = """
    package acme:reader;
    world reader {
        import acme:legacy/api@1.0.0;
        import acme:legacy/api@2.0.0;
        export total: func() -> u32;
    }
"""


def test_python_implements_and_imports_interfaces(project, cli):
    publish(build(write_interface(project, "acme:search", SEARCH)).read_bytes())
    publish(make_component("acme:plain", answer=100))
    for major in (1, 2):
        version = f"{major}.0.0"
        wit = "interface api { answer: func() -> u32; }"
        publish(build(write_interface(project, "acme:legacy", wit, version=version)).read_bytes())
        publish(make_component(f"acme:legacy{major}", exports=[f"acme:legacy/api@{version}"], answer=major))

    assert cli("new", "acme:words", "--implements", "acme:search/query")[0] == 0
    source = (project / "words/app.py").read_text()
    for body in BODIES:
        source = source.replace("raise NotImplementedError", body, 1)
    (project / "words/app.py").write_text(source + REFUSE)
    tables = """
        [build]
        wit = "wit"
        [dependencies]
        "acme:search" = "^1"
        "acme:legacy" = "^2"
        "acme:plain" = "^1"
    """
    write_package(project, "acme:reader", {"app.py": CONSUMER, "wit/world.wit": CONSUMER_WORLD}, tables)
    for folder in ("words", "reader"):
        status, _, error = cli("publish", folder)
        assert status == 0, error

    with Sandbox(packages=["acme:reader", "acme:words", "acme:legacy1", "acme:legacy2"]) as box:
        assert box.call("acme:reader", "titles", text="a+b") == ["a", "b"]
        assert box.call("acme:reader", "total") == 103
        refused = box.run("reader titles --text ''")
        assert refused.exit_code == 1 and "nothing to count" in refused.stderr
        assert "Count the words." in box.run("words count --help").stdout


def test_javascript_implements_an_interface(project, program):
    wit = "interface query { count: func(text: string) -> u32; }"
    publish(build(write_interface(project, "acme:search", wit)).read_bytes())
    command = [program("jco"), "componentize", "app.js", "--wit", "wit", "-o", "out.wasm"]
    command += ["--backend", "qjs", "--backend-qjs-disable-async"]
    files = {
        "app.js": "export const query = { count: (text) => text.split(' ').length };",
        "wit/world.wit": "package acme:words; world words { export acme:search/query@1.0.0; }",
    }
    tables = (
        f'[build]\nwasm = "out.wasm"\ncommand = {json.dumps(command)}\n[dependencies]\n"acme:search" = "^1"'
    )
    publish(build(write_package(project, "acme:words", files, tables)).read_bytes())
    with Sandbox(packages=["acme:words"]) as box:
        assert box.call("acme:words", "count", text="one two three") == 3


WORLDS = """
    world uses { import query; import wide; use types.{hit}; import log: func(entry: hit); }
    world offers {
        include uses with { log as note }
        record pair { hits: tuple<list<u8>, f32> }
        export inner: interface { use query.{cursor as position}; peek: func(at: borrow<position>); }
        export query;
        export swap: func(%in: pair) -> result;
    }
    interface wide {
        type text = string;
        flags how { a, b }
        variant either { left(result<_, u8>), right }
        MANY_FUNCTIONS
    }
"""


@pytest.mark.parametrize("world", ["uses", "offers"])
def test_jco_reads_an_interface_package_as_it_reads_its_source(tmp_path, program, world):
    functions = " ".join(f"get{number}: func(a: list<option<s8>>) -> either;" for number in range(70))
    wit = re.sub("///.*", "", SEARCH) + WORLDS.replace("MANY_FUNCTIONS", functions)
    folder = write_interface(tmp_path, "acme:search", wit)
    write_files(tmp_path, {"text/main.wit": f"package acme:search@1.0.0; {wit}"})

    def declarations(wit, output):
        subprocess.run(
            [program("jco"), "types", wit, "-n", world, "--name", "x", "-q", "-o", output], check=True
        )
        return {path.name: sorted(path.read_text().splitlines()) for path in output.rglob("*.d.ts")}

    from_binary = declarations(build(folder), tmp_path / "a")
    assert len(from_binary) > 3
    assert from_binary == declarations(tmp_path / "text", tmp_path / "b")
