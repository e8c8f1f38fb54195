"""Dying at each write in turn, and racing as separate processes."""

import os
import shutil
import subprocess
import sys
from itertools import count

import pytest

from support.components import make_component, publish
from support.indexes import fetch, other_home, releases, runtime_component
from witbox_index.repository import Repository
from witbox_registry.indexes.settings import IndexSettings, index_for
from witbox_registry.names import Digest
from witbox_registry.opening import open_index
from witbox_registry.store import Store


class Killed(BaseException):
    pass


def each_death(work, folder):
    """Run `work` from the same state again and again, and yield after it has died at each of its writes.

    Every write ends in a rename. From the chosen one on none happens, and nothing is cleaned up either.
    """
    saved = shutil.copytree(folder, folder.with_name(f"{folder.name}-saved"), symlinks=True)
    for survived in count():
        renames = count()

        def unless_dead(action, step, survived=survived, renames=renames):
            def act(*arguments, **options):
                nonlocal dead
                dead = dead or (step and next(renames) == survived)
                if dead:
                    raise Killed
                return action(*arguments, **options)

            return act

        dead = False
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(os, "replace", unless_dead(os.replace, step=True))
            patch.setattr("pathlib.Path.unlink", unless_dead(type(folder).unlink, step=False))
            try:
                work()
            except Killed:
                assert dead
        if not dead:
            assert survived > 2
            return
        yield
        shutil.rmtree(folder)
        shutil.copytree(saved, folder, symlinks=True)


def test_a_killed_publish_leaves_the_old_index_or_the_new(corp, tmp_path):
    publish(make_component())
    new, index = make_component(version="1.1.0"), index_for("acme")
    for _ in each_death(lambda: publish(new), tmp_path):
        with other_home(tmp_path / "laptop"):
            found = fetch(index=index).read()
        assert found in (make_component(), new)
        if found != new:
            publish(new)
        assert fetch().read() == new


def test_a_killed_init_can_be_run_again(home, tmp_path):
    location = str(tmp_path / "new")
    for _ in each_death(lambda: Repository.create(location, bin_bits=1), tmp_path):
        repository = Repository.create(location, bin_bits=1)
        with open_index(IndexSettings("new", location, repository.root)) as client:
            assert client.catalog() == []


def test_a_killed_rotation_leaves_an_index_that_works(corp, tmp_path):
    publish(make_component())
    index = index_for("acme")
    for _ in each_death(corp.rotate, tmp_path):
        with other_home(tmp_path / "laptop"):
            fetch(index=index)
        publish(make_component(version="1.1.0"))
        corp.rotate()
        with other_home(tmp_path / "laptop"):
            assert fetch(index=index).manifest.key == "acme:hello@1.1.0"


def test_a_killed_fetch_leaves_the_whole_package_or_none(corp, home):
    component = runtime_component("acme:hello", 2)
    publish(runtime_component("acme:base", 1))
    publish(component)
    for _ in each_death(fetch, home):
        if package := Store().get(Digest.of(component)):
            package.verify()
        assert fetch().read() == component


def test_eight_processes_race_to_make_the_local_index_and_the_key(project):
    racers = []
    for number in range(8):
        (project / f"{number}.wasm").write_bytes(make_component(version=f"1.{number}.0"))
        command = [sys.executable, "-m", "witbox_cli", "publish", f"{number}.wasm"]
        racers.append(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE))
    assert [racer.communicate(timeout=120)[1] for racer in racers] == [b""] * 8
    for number in range(8):
        fetch(version=f"1.{number}.0").verify()
    assert len({release.signer for release in releases()}) == 1
