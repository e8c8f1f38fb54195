"""Every name, argument, flag and WIT function of the release is still offered."""

import subprocess
import sys
from pathlib import Path

import griffe
import pytest

from witbox_registry.binary.world import read_world
from witbox_registry.build.wit_encoder import encode_package
from witbox_registry.wit.compat import breaking_changes
from witbox_registry.wit.library import Library, Source, read_wit_files

ROOT = Path(__file__).parents[2]


def is_real(breakage):
    """griffe reads only source, so it objects to a changed assignment, or one that became a `def`."""
    if breakage.kind is griffe.BreakageKind.OBJECT_CHANGED_KIND:
        return (breakage.old_value, breakage.new_value) != (griffe.Kind.ATTRIBUTE, griffe.Kind.FUNCTION)
    return breakage.kind is not griffe.BreakageKind.ATTRIBUTE_CHANGED_VALUE


@pytest.mark.parametrize("package", ["witbox", "witbox_guest"])
def test_python_api(release, package):
    def load(root):
        paths = [root / folder for folder in ("host", "registry", "components/guest")]
        loader = griffe.GriffeLoader(search_paths=paths, allow_inspection=False)
        loader.load("witbox_registry", try_relative_path=False)
        return loader.load(package, try_relative_path=False)

    breaks = griffe.find_breaking_changes(load(release.source), load(ROOT))
    assert [each.explain() for each in breaks if is_real(each)] == []


def test_command_line(release):
    script = Path(__file__).with_name("flags.py")
    released = release.run(release.venv / "bin/python", script).splitlines()
    assert "witbox index add --root" in released
    assert (
        set(released) - set(subprocess.check_output([sys.executable, script], text=True).split("\n")) == set()
    )


@pytest.mark.parametrize("package", ["process", "shell", "tools"])
def test_wit(release, package):
    def load(root):
        sources = {folder.name: Source.parse(read_wit_files(folder)) for folder in root.glob("wit/*/")}
        return read_world(encode_package(sources[package].main, Library(list(sources.values()))))

    assert breaking_changes(load(release.source), load(ROOT)) == []
