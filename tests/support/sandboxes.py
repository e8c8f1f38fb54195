"""A project with a tiny standard set of its own, for tests that install and plan but run no guest."""

import tomllib
from pathlib import Path

import pytest

from support.components import make_component, publish
from witbox_registry import home
from witbox_registry.install.planning import plan_from_file


def write_bundle(folder, coreutils="0.1.0", source="0", extra=()):
    from witbox_index.bundle import write_standard_index

    def standard(name, version="0.1.0", exports=("main",), **manifest):
        digest = f"sha256:{source * 64}"
        return make_component(f"std:{name}", version, exports=exports, source_digest=digest, **manifest)

    components = [
        standard("sh", exports=["witbox:shell/session@0.1.0"], needs={"files": "write", "spawn": ["*"]}),
        standard("coreutils", coreutils, commands=["cat", "grep"], needs={"files": "write"}),
        standard("curl", needs={"files": "write", "http": ["*"]}),
        *map(standard, extra),
    ]
    write_standard_index(folder / "index", components)
    (folder / "wit").symlink_to(home.BUNDLED.resolve() / "wit")
    return folder


class Workbench:
    """Runs the command line in an empty folder, and reads what it leaves."""

    def __init__(self, cli):
        self._cli = cli
        self.toml = Path("sandbox.toml")
        self.lock = Path("sandbox.lock")

    def publish(self, release, index=None, key=None, **shape):
        name, _, version = release.partition("@")
        publish(make_component(name, version or "1.0.0", **shape), index, key)

    def status(self, *arguments):
        return self._cli(*arguments)[0]

    def ok(self, *arguments):
        """Run a command that must succeed, and return all that it prints."""
        status, out, err = self._cli(*arguments)
        assert status == 0, err
        return out + err

    def refused(self, *arguments):
        """Run a command that must be refused and change nothing, and return its message."""
        before = self.files()
        status, out, err = self._cli(*arguments)
        assert (status, out) == (1, ""), err
        assert self.files() == before
        return err

    def files(self):
        return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}

    def append(self, text):
        self.toml.write_text((self.toml.read_text() if self.toml.exists() else "") + text + "\n")

    def tables(self):
        return tomllib.loads(self.toml.read_text())

    def plan(self, **options):
        return plan_from_file(self.toml, **options)

    def pinned(self):
        """The keys of all but the standard set."""
        return sorted(key for key in self.plan().packages if not key.startswith("std:"))


@pytest.fixture(scope="session")
def tiny_bundle(tmp_path_factory):
    return write_bundle(tmp_path_factory.mktemp("bundle"))


@pytest.fixture
def bench(tiny_bundle, project, cli, monkeypatch):
    monkeypatch.setattr(home, "BUNDLED", tiny_bundle)
    return Workbench(cli)
