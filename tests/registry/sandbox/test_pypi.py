"""Choosing what `pypi:NAME` is made from. tests/ports builds one, and runs it."""

import json

import pytest

from support.sources import take_wheels_from, write_wheel
from witbox_registry.sandbox.python_ranges import parse_package, specifier


@pytest.fixture
def wheels(bench, tmp_path, monkeypatch):
    take_wheels_from(tmp_path / "wheels", monkeypatch)
    monkeypatch.setenv("WITBOX_CACHE", str(tmp_path / "cache"))
    for version in ("0.9", "1.2.post1", "1.10.0.4", "2.0rc1"):
        scripts = {f"tidy_up-{version}.dist-info/entry_points.txt": "[console_scripts]\ntidy = tidy_up:main"}
        write_wheel(tmp_path / "wheels", "tidy_up", {"tidy_up.py": "", **scripts}, version=version)
    write_wheel(tmp_path / "wheels", "library", {"library.py": ""})


@pytest.mark.parametrize(
    ("wanted", "version"),
    [
        ("pypi:Tidy_Up", "1.10.0"),
        ("pypi:tidy-up<1.10", "1.2.0"),
        ("pypi:tidy.up==1.2.post1", "1.2.0"),
        ("pypi:tidy-up@0.9", "0.9.0"),
        ("pypi:tidy-up@^1.2", "1.10.0"),
        ("pypi:tidy-up@>=2.0rc1", "2.0.0-rc1"),
    ],
)
def test_versions_are_pythons(bench, wheels, wanted, version):
    shown = json.loads(bench.ok("info", wanted, "--json"))
    assert (shown["name"], shown["version"], shown["commands"]) == ("pypi:tidy-up", version, ["tidy"])


@pytest.mark.parametrize(
    ("text", "inside", "outside"),
    [
        ("^1.2.3", "1.9", "2.0"),
        ("^0.5.3", "0.5.3.post1", "0.6"),
        ("^1!2.0", "1!2.5", "2.5"),
        ("~1.2.3", "1.2.9", "1.3"),
        ("=1.2", "1.2.0", "1.2.1"),
        ("1.*", "1.7", "2.0"),
        ("~=1.4, !=1.5", "1.6", "1.5"),
    ],
)
def test_witboxs_ranges_and_pythons_both_work(text, inside, outside):
    allowed = specifier(parse_package(f"pypi:x@{text}")[1].text)
    assert (inside in allowed, outside in allowed) == (True, False)


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ("pypi:tidy-up", "read and write the sandbox's files"),
        ("pypi:tidy-up@latest", "not a version range"),
        ("pypi:tidy-up @ https://example.com/x.whl", "not a version range"),
        ("pypi:library", "no console scripts"),
        ("pypi:absent", "absent"),
    ],
)
def test_nothing_is_built_without_consent_or_a_script(bench, wheels, tmp_path, wanted, message):
    assert message in bench.refused("install", wanted)
    assert not list((tmp_path / "cache").glob("ports/*/*.wasm"))
