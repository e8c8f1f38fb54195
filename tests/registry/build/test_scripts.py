"""`[build] script`, the keys of `[build] c`, and `witbox new --language`."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.components import publish
from witbox import Sandbox
from witbox_registry.build import build
from witbox_registry.errors import WitboxError
from witbox_registry.manifest import read_manifest


def package(script, tables="", keys='script = "main.sh"'):
    Path("main.sh").write_bytes(script if isinstance(script, bytes) else script.encode())
    Path("witbox.toml").write_text(
        f'[package]\nname = "acme:job"\nversion = "1.0.0"\n[build]\n{keys}\n{tables}'
    )
    return Path()


def sandbox_with(folder, *others, **options):
    component = build(folder).read_bytes()
    publish(component)
    return Sandbox(
        ["acme:job", *others], grants={"acme:job": read_manifest(component).needs.to_json()}, **options
    )


def test_a_script_runs_as_it_would_from_a_file(project):
    script = """\ufeff#!/usr/bin/env -S bash -u
        [[ ${BASH_SOURCE[0]} == "$0" && $- == *u* ]] && echo "é $0 $# $1 $2 $WORD $PWD"
        read -r line; echo "$line" >&2
        cat "$3"
        exit 7
    """
    folder = package(script.replace("\n", "\r\n"), '[needs]\nspawn = ["std:coreutils"]')
    assert build(folder).stat().st_size < 4000
    with sandbox_with(folder) as box:
        result = box.run("cd /tmp; echo in | WORD=ü job -c 'a b' <(echo piped)")
    assert (result.stdout, result.stderr, result.exit_code) == ("é job 3 -c a b ü /tmp\npiped\n", "in\n", 7)


def test_a_script_has_only_its_packages_authority(project):
    folder = package(
        "cat /tmp/x; echo $?; echo no > /tmp/y; echo $?; jq -n 1; echo $?", '[needs]\nspawn = ["cat"]'
    )
    with sandbox_with(folder) as box:
        assert box.run("echo secret > /tmp/x; job; ls /tmp").stdout == "1\n1\n126\nx\n"


def test_a_long_script_is_whole(project):
    with sandbox_with(package(f"text={'x' * 200_000}\necho ${{#text}}")) as box:
        assert box.run("job").stdout == "200000\n"


@pytest.mark.parametrize(
    ("needs", "suggested"),
    [
        (
            "",
            [
                'spawn = ["curl", "cut", "grep", "jq", "lookup", "sort", "xargs"]',
                'http = ["HOST"]',
                'files = "write"',
            ],
        ),
        (
            'spawn = ["std:coreutils", "grep", "xargs", "acme:lookup"]\nfiles = "write"\nhttp = ["*"]',
            ['spawn = ["std:coreutils", "grep", "xargs", "acme:lookup", "curl", "jq"]'],
        ),
        ('spawn = ["*"]\nfiles = "write"\nhttp = ["*"]', []),
    ],
)
def test_the_build_suggests_what_the_script_uses(project, cli, needs, suggested):
    script = """
        own() { echo "$(jq . `lookup`)" 2>/dev/null; }  # awk
        if own; then /usr/bin/cut -f1 | sort > out; fi
        curl 'sed' | xargs -n1 grep word
    """
    _, _, err = cli("build", package(script, f"[needs]\n{needs}"))
    lines = [line for line in err.splitlines() if "To allow that" in line]
    assert [line.partition(", write ")[2].partition(" under ")[0] for line in lines] == suggested


@pytest.mark.parametrize(
    ("script", "keys", "message"),
    [
        ("echo\nif true; then\ndone\n", 'script = "main.sh"', "main.sh, line 3: .*done"),
        ("#!/usr/bin/env python3\n", 'script = "main.sh"', "written for python3"),
        (b"echo \xff", 'script = "main.sh"', "UTF-8"),
        ("echo \0", 'script = "main.sh"', "NUL"),
        ("", 'script = "gone.sh"', "'gone.sh' does not exist"),
        ("", 'script = "."', "is not a file"),
        ("", 'script = "main.sh"\nmodule = "app"', "no meaning for a package that has `script`"),
        ("", "c = []", "List the files"),
        ("", 'c = ["src/*.c"]', r"'src/\*.c' does not exist"),
        ("", 'c = ["main.cpp"]', "not a C file"),
    ],
)
def test_bad_input_is_refused_with_the_cause(project, script, keys, message):
    with pytest.raises(WitboxError, match=message):
        build(package(script, keys=keys))


@pytest.mark.parametrize("kind", ["tool", "command"])
def test_a_new_python_package_passes_its_own_test(project, cli, kind):
    cli("new", "acme:hello", "--kind", kind)
    plain = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload"]
    done = subprocess.run(plain, cwd="hello", capture_output=True, text=True)
    assert "1 passed" in done.stdout, done.stdout


@pytest.mark.parametrize(
    "flags", ["--language sh --kind tool", "--language c --kind sandbox", "--language js --implements a:b"]
)
def test_new_refuses_what_a_language_cannot_start(project, cli, flags):
    status, _, err = cli("new", "acme:hello", *flags.split())
    assert (status, "Leave out" in err, list(project.iterdir())) == (1, True, [])
