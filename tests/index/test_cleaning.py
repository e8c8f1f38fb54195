"""`index clean`, beside readers, writers and what killed ones left."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import pytest

from support.components import make_component, publish
from support.indexes import fetch, files_in, make_index, other_home, releases, runtime_component
from witbox_index import cleaning
from witbox_index.cleaning import clean
from witbox_index.publisher import give_notice
from witbox_index.repository import Repository
from witbox_index.submission import sign_release
from witbox_registry.errors import Tampered
from witbox_registry.indexes.settings import index_for
from witbox_registry.names import Name, parse_release
from witbox_registry.opening import open_index
from witbox_registry.signing.keys import signing_key


def publish_versions(*patches):
    for patch in patches:
        publish(make_component(version=f"1.0.{patch}", answer=patch))


def before_the_swap(repository, interruption):
    """Run something just before this writer's next commit would take effect."""

    def swap(*arguments):
        del repository.storage.swap
        interruption()
        return repository.storage.swap(*arguments)

    repository.storage.swap = swap


@pytest.mark.parametrize("kind", ["folder", "s3"])
def test_old_states_go_and_every_release_stays(kind, request, project, cli, tmp_path):
    location = request.getfixturevalue("bucket").location + "/x" if kind == "s3" else str(tmp_path / "corp")
    storage = make_index(location).storage
    publish_versions(0, 1)
    give_notice(*parse_release("acme:hello@1.0.0"), "yank", "Slow", signing_key())
    publish_versions(2, 3, 4)
    storage.create("targets/README.txt", b"Not witbox's")

    assert cli("index", "clean", location)[0] == 0

    assert len(storage.sizes("targets/packages")) == len(storage.sizes("catalog")) == cleaning.KEPT_STATES
    assert sum("snapshot" in path for path in storage.sizes("metadata")) == cleaning.KEPT_STATES
    assert storage.read("targets/README.txt", 100)
    timestamp = storage.read("metadata/timestamp.json", 10_000)
    assert "Deleted 0 " in cli("index", "clean", location)[1]
    assert storage.read("metadata/timestamp.json", 10_000) == timestamp  # So no writer lost a race to it.
    publish_versions(5)
    index = index_for("acme")
    with other_home(tmp_path / "laptop"), open_index(index) as client:
        for patch in range(6):
            assert fetch(version=f"1.0.{patch}", index=index).read() == make_component(
                version=f"1.0.{patch}", answer=patch
            )
        assert client.yank_reason(client.releases(Name.parse("acme:hello"))[-1]) == "Slow"


def test_a_reader_that_is_left_behind_catches_up(corp):
    publish_versions(0)
    with open_index(index_for("acme")) as listing, open_index(index_for("acme")) as searching:
        assert listing.snapshot == searching.snapshot
        publish_versions(1, 2, 3)
        clean(corp)
        assert len(listing.releases(Name.parse("acme:hello"))) == 4
        assert str(searching.catalog()[0].version) == "1.0.3"


def test_a_writer_whose_files_are_cleaned_writes_them_again(corp):
    publish_versions(0)
    deleted = {}
    before_the_swap(corp, lambda: deleted.update(clean(Repository(corp.location))))
    corp.submit(sign_release(make_component(version="2.0.0", answer=2), signing_key()))
    assert {"pieces", "bundles"} <= {path.partition("/")[0] for path in deleted}
    assert fetch().read() == make_component(version="2.0.0", answer=2)


def test_a_writer_waits_for_the_cleaners_turn_to_end(corp, monkeypatch):
    publish_versions(0, 1, 2, 3)
    waiting, delete, writes = Event(), corp.storage.delete, []
    wait = Repository._is_replaced_in_time
    monkeypatch.setattr(Repository, "_is_replaced_in_time", lambda *given: waiting.set() or wait(*given))
    monkeypatch.setattr(cleaning, "in_parallel", lambda work, items: list(map(work, items)))

    def delete_beside_a_writer(path):
        if not writes:
            writes.append(pool.submit(publish_versions, 4))
            assert waiting.wait(120)
        assert not writes[0].done()
        delete(path)

    corp.storage.delete = delete_beside_a_writer
    with ThreadPoolExecutor(1) as pool:
        clean(corp)
        writes[0].result()
    assert len(releases()) == 5


def test_a_dead_cleaners_turn_runs_out(corp, monkeypatch):
    corp.change(lambda draft: setattr(draft, "cleaning", True))
    monkeypatch.setattr("witbox_index.repository.CLEANING_TURN", 0)
    publish_versions(0)
    assert b"cleaning" not in Path(corp.location, "metadata/timestamp.json").read_bytes()


def test_a_killed_publishs_piece_stays_if_another_is_a_patch_on_it(corp):
    before_the_swap(corp, lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        corp.submit(sign_release(runtime_component("acme:dead", 1), signing_key()))
    publish(runtime_component("acme:alive", 2))
    publish_versions(0, 1)
    assert any(path.startswith("bundles/") for path in clean(corp))
    assert fetch("acme:alive").read() == runtime_component("acme:alive", 2)


def test_nothing_is_deleted_from_a_damaged_index(corp):
    publish_versions(0, 1, 2, 3)
    max(Path(corp.location, "targets/packages/acme").iterdir(), key=lambda file: file.stat().st_size).unlink()
    before = files_in(corp.location)
    with pytest.raises(Tampered, match="is missing"):
        clean(corp)
    assert files_in(corp.location) == before
