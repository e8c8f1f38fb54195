"""What every place that can hold an index must do. Add a backend to the `location` fixture."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support.components import make_component, publish
from support.indexes import fetch, make_index, other_home, releases
from witbox_registry.errors import WitboxError
from witbox_registry.indexes.settings import index_for
from witbox_registry.opening import open_storage
from witbox_registry.signing.keys import signing_key


@pytest.fixture(params=["folder", "s3"])
def location(request, home, tmp_path):
    if request.param == "s3":
        return request.getfixturevalue("bucket").location + "/team/index"
    return str(tmp_path / "stored")


@pytest.fixture
def storage(location):
    opened = open_storage(location)
    yield opened
    opened.close()


def race(work, runners=8):
    with ThreadPoolExecutor(runners) as pool:
        return list(pool.map(work, range(runners)))


def test_a_file_is_created_once(storage):
    assert storage.read("a/b.json", 10) is None
    assert storage.create("a/b.json", b"first")
    assert not storage.create("a/b.json", b"second")
    assert storage.read("a/b.json", 10) == b"first"
    assert storage.read("a", 10) is None


def test_a_swap_needs_the_current_content(storage):
    assert not storage.swap("file", b"old", b"new")
    assert storage.read("file", 10) is None
    storage.create("file", b"old")
    assert not storage.swap("file", b"odd", b"new")
    assert storage.swap("file", b"old", b"new")
    assert storage.read("file", 10) == b"new"


def test_deleting_twice_is_harmless(storage):
    storage.create("file", b"")
    assert storage.read("file", 0) == b""
    storage.delete("file")
    storage.delete("file")
    assert storage.read("file", 10) is None


def test_a_read_stops_at_its_limit(storage):
    storage.create("file", b"12345")
    assert storage.read("file", 5) == b"12345"
    with pytest.raises(WitboxError, match="longer than the 4 bytes"):
        storage.read("file", 4)


def test_one_of_many_racing_writes_wins(storage):
    created = race(lambda number: storage.create("file", b"%d" % number))
    assert created.count(True) == 1
    first = storage.read("file", 10)
    assert first == b"%d" % created.index(True)
    swapped = race(lambda number: storage.swap("file", first, b"then %d" % number))
    assert swapped.count(True) == 1
    assert storage.read("file", 10) == b"then %d" % swapped.index(True)


def test_it_holds_an_index_through_a_rotation(location, tmp_path):
    repository = make_index(location)
    publish(make_component())
    repository.rotate()
    publish(make_component(version="1.1.0"))
    index = index_for("acme")
    with other_home(tmp_path / "laptop"):
        assert fetch(version="1.0.0", index=index).read() == make_component()
        assert fetch(index=index).read() == make_component(version="1.1.0")


def test_eight_racing_publishers_lose_nothing(location):
    make_index(location)
    key = signing_key()
    race(lambda number: publish(make_component(f"acme:tool{number % 2}", f"1.{number}.0"), key=key))
    for parity in (0, 1):
        assert [release.version.minor for release in releases(f"acme:tool{parity}")] == [
            minor + parity for minor in (6, 4, 2, 0)
        ]
        assert fetch(f"acme:tool{parity}").manifest.version.minor == 6 + parity
