"""Whatever the release stored opens whole today."""

import json
import shutil
from pathlib import Path

import pytest

from release import program
from support.components import make_component, publish
from witbox import Diverged, Sandbox

pytestmark = pytest.mark.usefixtures("stored")

CALL = "echo x y x > f; shout commonest --path /workspace/f"


def output_of(script):
    with Sandbox.from_file() as box:
        return box.run(script).stdout


def test_its_sandbox_files_and_python_tools_run_unchanged(cli):
    before = Path("sandbox.toml").read_bytes(), Path("sandbox.lock").read_bytes()
    assert output_of(CALL) == "X\n"
    assert cli("verify")[0] == 0
    assert cli("install", "--locked")[0] == 0
    assert (Path("sandbox.toml").read_bytes(), Path("sandbox.lock").read_bytes()) == before


def test_its_index_serves_a_new_machine(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("WITBOX_HOME", str(tmp_path / "home"))
    assert cli("install", "--locked", "--yes")[0] == 0
    assert output_of(CALL) == "X\n"


def test_its_keys_still_publish_to_its_index(cli):
    publish(make_component("acme:hello"))
    assert cli("install", "acme:hello")[0] == 0
    assert output_of(f"hello answer; {CALL}") == "42\nX\n"
    assert all(f"acme:{name}" in cli("search", "acme")[1] for name in ("hello", "shout", "words"))


def test_its_snapshot_is_restored():
    with Sandbox.restore("state.db", sandbox="sandbox.toml", **program.options([], lambda call: True)) as box:
        result = box.run("pwd; f ${n[1]}; cat link; louder commonest --path $PWD/link; pay --amount 196")
        assert result.stdout == "/workspace/in\nf2\nb a b\nB\n"
        assert "195 is left" in result.stderr
        box.apply(box.changes())
    assert Path("src/file").read_text() == "new\n"


def test_its_journal_replays_on_the_packages_that_it_recorded():
    assert Sandbox.replay("run.db").stdout == json.loads(Path("recorded.json").read_text())


def test_without_those_packages_a_divergence_blames_the_upgrade(stored):
    shutil.rmtree(stored / "home/store")
    try:
        assert Sandbox.replay("run.db").stdout == json.loads(Path("recorded.json").read_text())
    except Diverged as divergence:
        assert "upgraded" in str(divergence)


def test_its_suspended_journal_resumes_and_extends_its_audit_log():
    receipts, log = [], Path("audit.jsonl").read_text()
    options = program.options(receipts, lambda call: True)
    box, result = Sandbox.resume("suspended.db", sandbox="sandbox.toml", **options)
    box.close()
    assert (result.stdout, receipts) == ("paid 10\npaid 90\n", [90])
    assert Sandbox.replay("suspended.db").stdout == result.stdout
    earlier, _, added = Path("audit.jsonl").read_text().partition(log)
    assert earlier == ""
    assert any(json.loads(line).get("target") == "pay" for line in added.splitlines())
