"""The resolver against a search of every possibility."""

import itertools
import random

import pytest

from witbox_registry.errors import WitboxError
from witbox_registry.manifest import Manifest
from witbox_registry.names import Digest, Name, Version
from witbox_registry.ranges import Range
from witbox_registry.releases import Release
from witbox_registry.sandbox.resolver import Pinned, resolve

NAMES = [Name("acme", letter) for letter in "abcd"]
VERSIONS = [Version.parse(text) for text in ("2.0.0", "1.2.0", "1.1.0", "1.0.0")]
RANGES = [Range.parse(text) for text in ("*", "^1", "^1.1", "=1.0.0", "=1.1.0", "<1.2", ">=1.2", "^2")]


def random_index(chance):
    def release(name, version):
        others = chance.sample([other for other in NAMES if other != name], chance.randrange(3))
        manifest = Manifest(name, version, dependencies={other: chance.choice(RANGES) for other in others})
        return Release(Digest.of(manifest.key.encode()), manifest)

    return {name: [release(name, version) for version in VERSIONS if chance.random() < 0.7] for name in NAMES}


def is_solution(wanted, chosen):
    requirements = [*wanted.items(), *(pair for one in chosen for pair in one.manifest.dependencies.items())]
    return all(
        any(one.name == name and one.version in allowed for one in chosen) for name, allowed in requirements
    )


def has_solution(wanted, index):
    by_series = [
        [None, *group]
        for releases in index.values()
        for _, group in itertools.groupby(releases, lambda release: release.version.series)
    ]
    return any(is_solution(wanted, list(filter(None, picks))) for picks in itertools.product(*by_series))


def test_it_finds_a_solution_exactly_when_there_is_one():
    chance, solved = random.Random(1), 0
    for _ in range(300):
        index = random_index(chance)
        wanted = {name: chance.choice(RANGES) for name in chance.sample(NAMES, 2)}
        if not has_solution(wanted, index):
            with pytest.raises(WitboxError, match="No version of"):
                resolve(wanted, index.get, Pinned({}, ()), "the test")
            continue
        resolution = resolve(wanted, index.get, Pinned({}, ()), "the test")
        chosen = list(resolution.releases.values())
        assert is_solution(wanted, chosen)
        assert len({(one.name, one.version.series) for one in chosen}) == len(chosen)
        pinned = Pinned({**resolution.dependencies, "": resolution.roots.values()}, resolution.releases)
        assert resolve(wanted, index.get, pinned, "the test") == resolution
        solved += 1
    assert 50 < solved < 250
