"""Indexes to test against, and the steps that most such tests take."""

import os
import random
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from support.components import component_wat, make_component
from witbox_index.repository import Repository
from witbox_registry.backends import transfer
from witbox_registry.indexes.settings import IndexSettings, index_for, save_index
from witbox_registry.names import Name
from witbox_registry.opening import open_index
from witbox_registry.releases import NO_PINS
from witbox_registry.store import Store


def make_index(location, name="corp", namespaces=("acme",), **options):
    """An index with two bins, which is much quicker to make, bound to `namespaces` in the current home."""
    repository = Repository.create(str(location), **{"bin_bits": 1, **options})
    save_index(IndexSettings(name, str(location), repository.root, namespaces))
    return repository


def releases(name="acme:hello", index=None, pins=NO_PINS):
    with open_index(index or index_for(Name.parse(name).namespace), pins) as client:
        return client.releases(Name.parse(name))


def fetch(name="acme:hello", version=None, index=None, pins=NO_PINS):
    """Install one release into the current home's store: the newest, unless `version` is given."""
    with open_index(index or index_for(Name.parse(name).namespace), pins) as client:
        listed = [each for each in client.releases(Name.parse(name)) if version in (None, str(each.version))]
        if not listed:
            raise client.unknown(Name.parse(name))
        return client.fetch(listed[:1], Store())[0]


def served(server, **changes):
    """The settings of the index that `acme` is bound to, but at a web server."""
    return replace(index_for("acme"), location=server.url, **changes)


@contextmanager
def other_home(folder):
    """Be someone else, on another machine."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WITBOX_HOME", str(folder))
        yield


def files_in(folder):
    found = Path(folder).rglob("*")
    return {path: path.read_bytes() for path in found if path.is_file() and path.name != ".lock"}


def flip_byte(path, position=None):
    data = bytearray(path.read_bytes())
    data[len(data) // 2 if position is None else position] ^= 1
    path.write_bytes(data)


@cache
def runtime_component(name, seed, version="1.0.0"):
    """Shaped like a Python tool: a runtime that all share, and a large memory that differs only a little."""
    constants = "".join(f"v128.const i64x2 {value} 0 drop " for value in _numbers(0, 60_000))
    runtime = f"(func {constants})"
    memory = f'(memory 40) (data (i32.const 0) "{_text(2, 1_200_000)}{_text(100 + seed, 50_000)}")'
    modules = f"(core module {runtime}) (core module {memory})"
    return make_component(name, version, wat=component_wat()[:-1] + modules + ")")


def _numbers(seed, count):
    generator = random.Random(seed)
    return [generator.getrandbits(62) for _ in range(count)]


def _text(seed, length):
    return random.Random(seed).randbytes(length // 2).hex()


@pytest.fixture
def impatient(monkeypatch):
    """Retry at once, and keep requests away from any proxy that the environment names."""
    monkeypatch.setattr(transfer, "RETRY_POLICY", transfer.RetryPolicy(first_pause=0))
    for variable in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(variable)
