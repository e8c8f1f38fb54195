"""What the two files remember of an index, seen from a machine that has never met it."""

import re
import shutil
import tomllib

import pytest

from witbox_registry.errors import WitboxError
from witbox_registry.install.planning import plan_from_lock
from witbox_registry.signing.keys import signing_key


def add_index(bench, folder, name="corp"):
    root = re.search(r"sha256:[0-9a-f]{64}", bench.ok("index", "init", folder))[0]
    bench.ok("index", "add", name, folder, "--root", root, "--namespace", "acme")
    return root


@pytest.fixture
def corp(bench, tmp_path):
    add_index(bench, tmp_path / "corp")
    bench.publish("acme:a")
    bench.ok("install", "acme:a")
    return tmp_path / "corp"


def test_the_two_files_are_enough_on_a_new_machine(bench, corp, new_machine):
    assert bench.tables()["indexes"]["corp"]["namespaces"] == ["acme"]
    bench.publish("acme:a@1.1.0")
    files, lock_text = bench.files(), bench.plan().lock_text
    new_machine()
    with pytest.raises(WitboxError, match="Run `witbox install`"):
        bench.plan()
    with pytest.raises(WitboxError, match="an index that you have not added"):
        plan_from_lock(lock_text)
    assert "--offline" in bench.refused("install", "--locked", "--offline")
    bench.ok("install", "--locked")
    assert (bench.pinned(), bench.files()) == (["acme:a@1.0.0"], files)

    shutil.rmtree(corp)
    bench.ok("install", "--offline")
    bench.ok("remove", "acme:a")


def test_an_index_that_was_rolled_back_is_refused(bench, corp, tmp_path, new_machine):
    shutil.copytree(corp, tmp_path / "past")
    bench.publish("acme:b")
    bench.ok("update")
    shutil.rmtree(corp)
    (tmp_path / "past").rename(corp)
    new_machine()
    assert re.search("older|rolled back", bench.refused("install", "--locked"))


def test_another_index_in_the_same_place_is_refused(bench, home):
    bench.publish("acme:a")
    bench.ok("install", "acme:a")
    assert "indexes" not in bench.tables()
    shutil.rmtree(home)
    bench.publish("acme:a")
    assert "root" in bench.refused("install")
    assert "root" in bench.refused("update")


def test_a_namespace_moves_to_another_index_only_by_update(bench, tmp_path):
    bench.publish("acme:a")
    bench.ok("install", "acme:a")
    root = add_index(bench, tmp_path / "corp")
    bench.publish("acme:a", answer=1)
    assert "witbox update" in bench.refused("install")
    bench.ok("update")
    assert bench.tables()["indexes"]["corp"]["root"] == root


def test_the_lock_follows_a_signed_rotation(bench, corp, tmp_path):
    def pinned_owners():
        return tomllib.loads(bench.lock.read_text())["indexes"]["corp"]["owners"]["acme"]

    first = pinned_owners()
    bench.ok("key", "new", "next")
    (tmp_path / "next.pub").write_text(bench.ok("key", "export", "next"))
    bench.ok("owner", "add", "acme", "--key", tmp_path / "next.pub", "--role", "owner")
    bench.ok("index", "rotate", corp)
    bench.publish("acme:a@1.1.0", key=signing_key("next"))
    bench.ok("update")
    assert (bench.pinned(), pinned_owners()["version"]) == (["acme:a@1.1.0"], 2)

    bench.lock.write_text(bench.lock.read_text().replace(pinned_owners()["digest"], first["digest"]))
    assert "owners" in bench.refused("install")
