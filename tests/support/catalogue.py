"""A catalogue of tiny ports that take no time to build."""

import pytest

from support.components import bare_component
from witbox_registry import home
from witbox_registry.sandbox import catalogue as shipped

NEEDS = '[needs]\nfiles = "write"\nhttp = ["*"]\n'
COMMAND = """(component
    (core module $code (func (export "run") (result i32) (i32.const STATUS)))
    (core instance $core (instantiate $code))
    (func $run (result (result)) (canon lift (core func $core "run")))
    (instance $cli (export "run" (func $run)))
    (export "wasi:cli/run@0.2.0" (instance $cli)))"""


class Catalogue:
    def __init__(self, folder):
        self.folder = folder

    def add(self, name, version="1.0.0", *, status=0, tables=NEEDS, package=""):
        folder = self._port(
            name, version, f'kind = "command"\n{package}\n[build]\nwasm = "made.wasm"\n{tables}'
        )
        (folder / "made.wasm").write_bytes(bare_component(COMMAND.replace("STATUS", str(status))))

    def add_sandbox(self, name, text):
        (self._port(name, "1.0.0", 'kind = "sandbox"') / "sandbox.toml").write_text(text)

    def _port(self, name, version, rest):
        folder = self.folder / name
        folder.mkdir(parents=True, exist_ok=True)
        head = f'[package]\nname = "ports:{name}"\nversion = "{version}"\ndescription = "The {name} port"\n'
        (folder / "witbox.toml").write_text(head + rest)
        shipped._read_ports.cache_clear()
        return folder


@pytest.fixture
def catalogue(bench, tmp_path, monkeypatch):
    monkeypatch.setattr(home, "COMPONENTS", tmp_path / "components")
    monkeypatch.setenv("WITBOX_CACHE", str(tmp_path / "cache"))
    catalogue = Catalogue(tmp_path / "components" / "ports")
    catalogue.add("vcs")
    catalogue.add("js", package='commands = ["js", "node"]')
    catalogue.add_sandbox("coding", '[packages]\n"ports:vcs" = "1"')
    catalogue.add_sandbox("data", '[sandbox]\nextends = "ports:coding"\n[packages]\n"ports:js" = "1"')
    return catalogue


@pytest.fixture
def new_machine(tmp_path, monkeypatch):
    def move():
        monkeypatch.setenv("WITBOX_HOME", str(tmp_path / "other-home"))
        monkeypatch.setenv("WITBOX_CACHE", str(tmp_path / "other-cache"))

    return move
