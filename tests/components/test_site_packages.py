"""Pure-Python packages in a sandbox. Native ones take a build, and so are tested in tests/ports."""

import shutil

import pytest

from support.sources import take_wheels_from, write_wheel
from witbox import Prepared, Sandbox, WitboxError

SITE = "/usr/lib/python3/site-packages"
GREETER = {
    "greeter/__init__.py": "",
    "greeter/broken.py": "print 'old'",
    "greeter/cli.py": """
        import os, sys

        class App:
            def main():
                print(os.path.basename(sys.argv[0]), sys.argv[1:], os.getcwd() in sys.path or "" in sys.path)
                return len(sys.argv)
    """,
    "greeter-1.0.dist-info/entry_points.txt": """
        [console_scripts]
        greet = greeter.cli:App.main [colour]
        sort = greeter.cli:App.main
        [gui_scripts]
        window = greeter.cli:App.main
    """,
}


@pytest.fixture(scope="module", autouse=True)
def wheels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    write_wheel(folder, "greeter", GREETER)
    with pytest.MonkeyPatch.context() as patch:
        take_wheels_from(folder, patch)
        yield folder


@pytest.fixture(scope="module")
def box(wheels):
    with Sandbox(python=["greeter"]) as sandbox:
        yield sandbox


def test_a_console_script_is_a_command(box):
    result = box.run("greet -c 'a b'; echo $?; command -v greet window")
    assert result.stdout == "greet ['-c', 'a b'] False\n3\n/usr/bin/greet\n"


def test_a_console_script_shadows_nothing(caplog):
    with Sandbox(python=["greeter"], functions={"greet": lambda: "mine"}) as box:
        assert box.run("printf 'b\\na\\n' | sort; greet").stdout == "a\nb\nmine\n"
    assert "The command sort belongs to std:coreutils, so greeter's script is left out." in caplog.text


def test_imports_use_bytecode_that_scripts_cannot_replace(box):
    spy = "import importlib.machinery as m; m.SourceFileLoader.source_to_code = None"
    result = box.run(f"python -c '{spy}; import greeter.cli as c; print(c.App.main.__code__.co_filename)'")
    assert result.stdout == f"{SITE}/greeter/cli.py\n", result.stderr
    assert "SyntaxError" in box.run("python -c 'import greeter.broken'").stderr
    assert "Read-only" in box.run(f"echo > {SITE}/greeter/__pycache__/cli.cpython-314.pyc").stderr


def test_the_built_in_libraries_offer_no_plugins(box):
    script = "from importlib.metadata import entry_points as all; print({one.dist.name for one in all()})"
    assert box.run(f"python -c '{script}'").stdout == "{'greeter'}\n"


def test_changed_bytecode_is_found_and_mended(project, home, cli):
    (project / "sandbox.toml").write_text('[python]\nrequires = ["greeter"]\n')
    assert cli("install")[0] == 0
    [compiled] = home.glob("site-packages/*/greeter/__pycache__/cli.*.pyc")
    original = compiled.read_bytes()
    compiled.write_bytes(original.replace(b"argv", b"path"))
    assert "damaged" in cli("verify")[2]
    assert cli("install", "--offline")[0] == 0
    assert compiled.read_bytes() == original


def test_pinned_packages_come_back_from_the_cache(project, home, cli, monkeypatch):
    (project / "sandbox.toml").write_text('[python]\nrequires = ["greeter"]\n')
    cli("install")
    assert "format = 1" in (project / "sandbox.lock").read_text()
    shutil.rmtree(home / "site-packages")
    monkeypatch.setenv("PIP_FIND_LINKS", str(project))
    with Sandbox.from_file() as box:
        assert box.run("greet").exit_code == 1
    shutil.rmtree(home / "site-packages")
    monkeypatch.setenv("WITBOX_CACHE", str(project / "empty"))
    with pytest.raises(WitboxError, match="not on this machine"):
        Prepared.from_file()
