"""The commands about witbox itself, and the reference page."""

import argparse
import json
import os
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from support.components import make_component, publish
from witbox_cli import build_parser

REFERENCE = Path(__file__).parents[2] / "docs" / "cli.md"


def test_version(cli):
    assert cli("--version") == (0, f"witbox {version('witbox')}\n", "")


@pytest.mark.usefixtures("box")  # The first sandbox in a home installs the standard set, which imports more.
def test_a_command_imports_no_other():
    code = "import sys, witbox_cli; witbox_cli.main(['run', 'true']); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert [name for name in modules if name.startswith("witbox_cli.commands.")] == [
        "witbox_cli.commands.run"
    ]
    assert not {"argcomplete", "asyncio", "mcp", "importlib.metadata"} & set(modules)


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("witbox in", ["init", "install", "info", "inspect", "index"]),
        ("witbox index ro", ["rotate"]),
        ("witbox mcp --expose t", ["tools"]),
        ("witbox run --sandbox mi", ["mine.toml"]),
    ],
)
def test_bash_completes(project, program, line, offered):
    (project / "mine.toml").touch()
    script = """eval "$(witbox completion bash)"
        [[ $(complete -p witbox) =~ -F\\ ([^ ]+) ]]
        COMP_LINE=$1 COMP_POINT=${#1}; "${BASH_REMATCH[1]}" witbox; echo "${COMPREPLY[@]}" """
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [program("bash"), "-c", script, "bash", line],
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == offered, done.stderr


def test_cleaning_the_cache_leaves_other_files(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("WITBOX_CACHE", str(tmp_path))
    (tmp_path / "code" / "engine").mkdir(parents=True)
    (tmp_path / "code" / "engine" / "a.cwasm").write_bytes(bytes(1_500_000))
    (tmp_path / "notes.txt").write_text("mine")
    assert cli("cache", "clean") == (0, f"Freed 1.5 MB in {tmp_path}\n", "")
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
    assert cli("cache", "clean")[0] == 0


def test_the_doctor_finds_each_problem_and_goes_on(cli, project, home):
    status, output, _ = cli("doctor")
    assert status == 0 and re.search(r"ok +runtime +ran a script", output)

    cli("key", "new", "mine")
    Path(json.loads(cli("key", "list", "--json")[1])[0]["file"]).chmod(0o644)
    (project / "sandbox.toml").write_text("[limit]\n")
    cli("index", "init", "shared")
    cli("index", "add", "shared", "shared")
    (project / "shared").rename(project / "moved")
    status, output, _ = cli("doctor", "--json")
    problems = {finding["subject"]: finding["detail"] for finding in json.loads(output) if not finding["ok"]}
    assert status == 1 and problems.keys() == {"keys", "sandbox", "index shared"}
    assert "chmod 600" in problems["keys"] and "Did you mean limits" in problems["sandbox"]


def commands(parser):
    """Each command that can be run, with its flags."""
    groups = [action for action in parser._actions if isinstance(action, argparse._SubParsersAction)]
    flags = {flag for action in parser._actions for flag in action.option_strings} - {"-h", "--help"}
    if flags or not groups:
        yield parser.prog, flags
    for group in groups:
        for command in group.choices.values():
            yield from commands(command)


def test_the_reference_has_every_command_with_exactly_its_flags():
    text = REFERENCE.read_text()
    groups = dict(re.findall(r"^\| `([A-Z]+)` \| (`-.*?) \|", text, re.MULTILINE))
    documented = {}
    for name, synopsis in re.findall(r"^\| `(witbox(?: [a-z]+\b(?!\\))*)(.*?)` \|", text, re.MULTILINE):
        synopsis += "".join(flags for group, flags in groups.items() if f"[{group}]" in synopsis)
        documented.setdefault(name, set()).update(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", synopsis))
    assert documented == dict(commands(build_parser()))


def test_a_warm_home_works_read_only(cli, project, home, mounted):
    publish(make_component("acme:hello"))
    assert cli("install", "acme:hello")[0] == 0
    python = f"--bind -o ro {home} {home}", sys.executable
    for command in ("verify", "doctor"):
        done = mounted(*python, "-m", "witbox_cli", command)
        assert done.returncode == 0, done.stdout + done.stderr
    done = mounted(
        *python, "-c", "import witbox; print(witbox.Sandbox(['acme:hello']).run('hello answer').stdout)"
    )
    assert done.stdout.strip() == "42", done.stderr
