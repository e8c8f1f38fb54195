"""`witbox init`, and what the build then makes of the project before it compiles anything."""

import tomllib
from textwrap import dedent

import pytest

from support.sources import write_files
from witbox_registry.build import python

PYPROJECT = """
    [project]
    name = "Word.Tools"
    version = "2.1rc1"
    description = 'Counts "words"'
    license = "MIT"
    [project.scripts]
    count = "words.cli : main [fast]"
"""
SOURCES = {"src/words/__init__.py": "", "src/words/cli.py": "def main(): ...", "tests/words/x.py": ""}
TOOL = "from witbox_guest import tool\n@tool\ndef f() -> None: ..."


@pytest.fixture
def init(project, cli):
    def run(files):
        write_files(project, files)
        status, _, err = cli("init", "--name", "acme:words")
        assert status == 0, err
        return tomllib.loads((project / "witbox.toml").read_text())

    return run


@pytest.fixture
def build(cli, monkeypatch):
    """The files that would be compiled, or the build's refusal."""
    seen = {}

    def stop(files, *rest):
        seen.update(files)
        raise KeyboardInterrupt

    monkeypatch.setattr(python, "componentize", stop)
    return lambda: (cli("build")[2], seen)


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_src_layout_with_one_script(init, build, saved):
    assert init({"pyproject.toml": saved(PYPROJECT), **SOURCES}) == {
        "package": {
            "name": "acme:words",
            "version": "2.1.0-rc.1",
            "description": 'Counts "words"',
            "license": "MIT",
            "commands": ["count"],
        },
        "build": {"module": "words.cli:main", "paths": ["src"]},
    }
    _, files = build()
    assert "words/cli.py" in files and b"Version: 2.1rc1" in files["word_tools-2.1.0-rc.1.dist-info/METADATA"]


def test_several_scripts_are_read_from_the_project_at_each_build(init, build):
    tables = init({"pyproject.toml": PYPROJECT + 'pretty = "json.tool:main"', **SOURCES})
    assert (tables["package"]["commands"], tables["build"]["module"]) == (["count", "pretty"], "word-tools:*")
    assert b"'pretty': 'json.tool:main'" in build()[1]["_witbox_commands.py"]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("words/__init__.py", {"module": "words"}),
        ("src/words/api.py", {"module": "words.api", "paths": ["src"]}),
    ],
)
def test_a_project_with_tools_and_no_script(init, path, expected):
    pyproject = '[project]\nname = "words"\ndynamic = ["version"]\ndependencies = ["witbox", "httpx >= 0.28"]'
    tables = init({"pyproject.toml": pyproject, path: TOOL, "tests/test_it.py": TOOL})
    assert tables["package"] == {"name": "acme:words", "version": "0.1.0"}
    assert tables["build"] == {**expected, "requires": ["httpx>=0.28"]}


def test_a_script_whose_module_is_missing_is_named_before_anything_is_compiled(init, build):
    init({"pyproject.toml": PYPROJECT.replace("words.cli", "words.gone"), **SOURCES})
    refusal, files = build()
    assert "words.gone:main is in the module words.gone, which" in refusal and not files


@pytest.mark.parametrize(
    ("files", "name", "message"),
    [
        ({}, "acme:x", "has no pyproject.toml with a [project] table"),
        ({"pyproject.toml": "[tool.poetry]"}, "acme:x", "has no pyproject.toml with a [project] table"),
        ({"pyproject.toml": "[project"}, "acme:x", "pyproject.toml"),
        ({"pyproject.toml": '[project]\nname = "x"'}, "acme:x", "nothing to run"),
        ({"pyproject.toml": PYPROJECT.replace(" : main", "")}, "acme:x", "is not an entry point"),
        (
            {"pyproject.toml": PYPROJECT.replace("2.1rc1", "new")},
            "acme:x",
            "project.version: 'new' is not a version",
        ),
        ({"pyproject.toml": PYPROJECT, "witbox.toml": "mine"}, "acme:x", "already exists"),
        ({"pyproject.toml": PYPROJECT}, "std:x", "is reserved"),
        ({"pyproject.toml": PYPROJECT}, "words", "Write NAMESPACE:NAME"),
    ],
)
def test_a_refusal_names_the_cause_and_writes_nothing(project, cli, files, name, message):
    write_files(project, files)
    status, _, err = cli("init", project, "--name", name)
    assert status == 1 and message in err
    assert {path.name: path.read_text() for path in project.iterdir()} == {
        name: dedent(text) for name, text in files.items()
    }
