"""`witbox store clean`."""

import gc
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.components import make_component, publish
from support.indexes import fetch, make_index, runtime_component
from support.sources import take_wheels_from, write_wheel
from witbox_registry.install.installer import Installer
from witbox_registry.install.python import adopt_python
from witbox_registry.store import Store


@pytest.fixture(autouse=True)
def _small_index(project, tmp_path):
    make_index(tmp_path / "corp")


@pytest.fixture
def clean(cli):
    """Clean, and give what was deleted. What this process has finished with must not count as in use."""

    def run(*arguments):
        gc.collect()
        status, out, err = cli("store", "clean", *arguments)
        assert status == 0, err
        return [line.removeprefix("Deleted ") for line in out.splitlines()[:-1]]

    return run


def test_it_frees_only_what_no_known_lock_uses(bench, catalogue, clean, home, tmp_path):
    other = tmp_path / "other" / "sandbox.toml"
    other.parent.mkdir()
    for version in ("1.0.0", "1.1.0", "1.2.0"):
        bench.publish(f"acme:hello@{version}")
        bench.ok("install", f"acme:hello@={version}")
    bench.ok("install", "ports:vcs", "--yes")
    bench.ok("install", "acme:hello@=1.0.0", "ports:js", "--yes", "--sandbox", other)

    assert clean("--dry-run") == ["Would delete acme:hello@1.1.0"]
    assert clean() == ["acme:hello@1.1.0"] and clean() == []
    bench.ok("verify", "--offline", "--sandbox", other)
    shutil.rmtree(other.parent)
    assert clean() == ["acme:hello@1.0.0", "ports:js@1.0.0"]
    bench.ok("verify", "--offline")
    assert not list(home.glob("store/built/ports.js/*")) and len(list(home.glob("store/roots/*"))) == 1


def test_a_lock_that_cannot_be_read_stops_it(bench, home):
    bench.publish("acme:hello")
    bench.ok("install", "acme:hello")
    bench.lock.write_text("<<<<<<< HEAD")
    gc.collect()
    packages = sorted(home.glob("store/packages/*"))
    assert "Cannot tell what" in bench.refused("store", "clean")
    assert sorted(home.glob("store/packages/*")) == packages


def test_the_base_of_a_patch_stays_with_it(bench, clean, home):
    for seed, name in enumerate(("acme:first", "acme:second")):
        publish(runtime_component(name, seed))
        bench.ok("install", name)
    second = bench.plan().listed["acme:second"].package
    assert any(Store().base_of(piece.sha256) for piece in second.pieces)
    del second
    bench.ok("remove", "acme:first")
    assert clean() == ["acme:first@1.0.0"]
    assert bench.plan().listed["acme:second"].package.read() == runtime_component("acme:second", 1)
    bench.ok("remove", "acme:second")
    assert clean() == ["acme:second@1.0.0"]
    assert sum(piece.stat().st_size for piece in home.glob("store/pieces/*")) < 10_000


def test_site_packages_and_their_python_last_as_long_as_the_lock(bench, clean, home, tmp_path, monkeypatch):
    take_wheels_from(tmp_path / "wheels", monkeypatch)
    monkeypatch.setenv("WITBOX_CACHE", str(tmp_path / "cache"))
    write_wheel(tmp_path / "wheels", "tiny", {"tiny.py": ""})
    bench.append('[python]\nrequires = ["tiny"]')
    Installer(bench.toml).install()
    python = Store().add(make_component("std:python"))
    adopt_python(bench.plan().contents, python.digest, python)
    del python
    assert clean() == []

    plan = bench.plan()
    bench.toml.write_text("")
    bench.ok("install")
    assert clean() == [] and (plan.site.folder / "tiny.py").exists()
    del plan
    assert clean() == ["std:python@1.0.0", "1 set of Python packages"]
    assert list(home.glob("site-packages/*")) == []


def test_it_spares_what_another_process_has_open(project, clean):
    publish(make_component("acme:hello"))
    publish(make_component("acme:idle", answer=1))
    fetch("acme:idle")
    code = """if True:
        import witbox
        with witbox.Sandbox(["acme:hello"], standard=False) as box:
            input("open\\n")
            print(box.call("acme:hello", "answer"))"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as running:
        assert running.stdout.readline() == "open\n"
        assert clean() == ["acme:idle@1.0.0"]
        assert running.communicate("\n")[0] == "42\n"
    assert clean() == ["acme:hello@1.0.0"]


def test_a_snapshot_or_journal_keeps_its_packages(project, clean):
    publish(make_component("acme:hello"))
    code = """if True:
        import witbox
        with witbox.Sandbox(["acme:hello"]) as box:
            box.run("hello answer", record="run.journal")
            box.snapshot("box.state")"""
    subprocess.run([sys.executable, "-c", code], check=True)
    for file in ("box.state", "run.journal"):
        assert clean() == []
        Path(file).unlink()
    assert clean() == ["acme:hello@1.0.0"]
