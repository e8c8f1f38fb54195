"""`[build] c`, and through it the preview 1 adapter."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.components import publish
from witbox import Sandbox
from witbox_registry.build import build
from witbox_registry.errors import WitboxError

PROBE = Path(__file__).with_name("probe.c")
PACKAGE = '[package]\nname = "acme:probe"\nversion = "1.0.0"\n[needs]\nfiles = "write"\n[build]\n'


@pytest.fixture(scope="module")
def component(tmp_path_factory):
    folder = tmp_path_factory.mktemp("probe")
    shutil.copy(PROBE, folder)
    (folder / "witbox.toml").write_text(PACKAGE + 'c = ["*.c"]')
    return build(folder)


@pytest.fixture
def box(component, project):
    publish(component.read_bytes())
    (project / "note").write_text("mounted\n")
    grants = {"acme:probe": {"files": "write"}}
    with Sandbox(["acme:probe"], grants=grants, mounts={"/data": project}) as sandbox:
        yield sandbox


def test_the_probe_is_right_about_this_machine(program, tmp_path):
    subprocess.run([program("cc"), PROBE, "-o", tmp_path / "probe"], check=True)
    subprocess.run(["./probe", "check"], cwd=tmp_path, env={"WORD": "é"}, check=True)


def test_files_folders_and_clocks_work_as_on_this_machine(box):
    result = box.run("mkdir -p /tmp/a; cd /tmp/a; WORD=é probe check && cat log")
    assert (result.stdout, result.stderr) == ("é /tmp/a\n", "")


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("echo up > x; mkdir a; cd a; probe ../x", "up\n"),
        ("echo root > /x; echo near > x; probe /x; probe ../x", "root\nroot\n"),
        ("mkdir tmp; echo near > tmp/x; echo far > /tmp/x; probe tmp/x; probe /tmp/x", "near\nfar\n"),
        (
            "echo out > /tmp/x; cd /data; probe note; probe ../tmp/x; probe /tmp/../data/./note",
            "mounted\nout\nmounted\n",
        ),
        (
            "probe - 42 < /dev/null; echo $?; probe none 2>&1; echo $?",
            "42\nnone: No such file or directory\n66\n",
        ),
        ("seq 100000 | probe - | tail -1", "100000\n"),
    ],
)
def test_it_has_a_working_directory_streams_and_a_status(box, script, said):
    assert box.run(script).stdout == said


def test_it_runs_under_jco(component, program, tmp_path):
    (tmp_path / "x").write_text("up\n")
    (tmp_path / "a").mkdir()
    script = f"cd a && exec {program('jco')} run {component} ../x 42"
    done = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.returncode) == ("up\n", 42), done.stderr


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("int main(void) { return nope; }", r"main\.c:1:.*nope"),
        ("int absent(void);\nint main(void) { return absent(); }", "undefined symbol: absent"),
        ("int helper(void) { return 0; }", "undefined symbol: main"),
    ],
)
def test_a_mistake_is_shown_in_the_compilers_words(tmp_path, source, message):
    (tmp_path / "main.c").write_text(source)
    (tmp_path / "witbox.toml").write_text(PACKAGE + 'c = ["main.c"]')
    with pytest.raises(WitboxError, match=message):
        build(tmp_path)


def test_edited_c_is_not_compiled_unasked(project, cli):
    cli("new", "acme:hi", "--language", "c")
    assert cli("install", "./hi")[0] == 0
    Path("hi/main.c").write_text("int main(void) { return 3; }")
    done = subprocess.run(
        [sys.executable, "-m", "witbox_cli", "run", "hi"], input="", capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (0, "Hello, world!\n")
    assert "Run `witbox install` to build it" in done.stderr
