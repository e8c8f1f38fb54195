"""`witbox install ./x.wasm`."""

import re
from pathlib import Path

import pytest

from support.components import bare_component, make_component
from witbox_registry.names import Digest

HTTP = '(component (import "wasi:http/outgoing-handler@0.2.0" (instance)) (core module))'
BAD_BODY = "(component (component (core module (func (result i32) (i64.const 1)))))"


def saved(name="tool.wasm", data=None):
    Path(name).write_bytes(data := bare_component() if data is None else data)
    return Digest.of(data)


def test_a_file_is_pinned_by_its_digest_on_consent(bench):
    digest = saved()
    assert f"local:tool is ./tool.wasm, unsigned, with the digest {digest}" in bench.refused(
        "install", "tool.wasm"
    )

    bench.ok("install", "./tool.wasm", "--yes")
    assert bench.tables()["packages"] == {"local:tool": {"path": "./tool.wasm"}}
    assert bench.plan().lock.packages["local:tool@0.0.0"].source_digest == digest
    assert "up to date" in bench.ok("install")


def test_a_changed_file_is_not_used_without_new_consent(bench):
    first = saved()
    bench.ok("install", "./tool.wasm", "--yes")
    second = saved(data=bare_component(answer=7))

    assert bench.plan().packages["local:tool@0.0.0"].package.manifest.source_digest == first
    assert "has changed" in bench.refused("install", "--locked")
    assert str(second) in bench.refused("install")
    bench.ok("install", "--yes")
    assert bench.plan().packages["local:tool@0.0.0"].package.manifest.source_digest == second


def test_the_lock_and_the_file_are_enough_on_another_machine(bench, tmp_path, monkeypatch):
    saved()
    bench.ok("install", "./tool.wasm", "--yes")
    monkeypatch.setenv("WITBOX_HOME", str(tmp_path / "other"))
    bench.ok("install", "--locked")
    Path("tool.wasm").unlink()
    assert "up to date" in bench.ok("install")
    assert bench.pinned() == ["local:tool@0.0.0"]


def test_a_manifest_gives_the_version_and_needs_but_not_the_name(bench):
    saved("My_Tool-1.2.0.wasm", make_component("std:curl", "1.2.0", needs={"files": "write"}))
    assert "read and write" in bench.ok("install", "./My_Tool-1.2.0.wasm", "--yes")
    assert bench.tables()["grants"] == {"local:my-tool": {"files": "write"}}
    assert bench.pinned() == ["local:my-tool@1.2.0"]


def test_as_names_the_package(bench):
    saved("7z.wasm")
    assert "--as" in bench.refused("install", "./7z.wasm", "--yes")
    bench.ok("install", "./7z.wasm", "--yes", "--as", "seven")
    assert bench.plan().commands["seven"].key == "local:seven@0.0.0"


def test_a_published_package_keeps_its_name(bench):
    bench.publish("local:tool")
    bench.ok("install", "local:tool")
    saved()
    assert "already has a published local:tool" in bench.refused("install", "./tool.wasm", "--yes")


def test_the_owner_is_told_what_a_component_lacks(bench):
    saved(data=bare_component(HTTP))
    said = bench.ok("install", "./tool.wasm", "--yes")
    assert "exports nothing that can be called" in said
    assert '[grants."local:tool"]' in said

    bench.append('[grants."local:tool"]\nhttp = ["example.com"]')
    assert "granted no host" not in bench.ok("install", "./tool.wasm")
    assert list(map(str, bench.plan().packages["local:tool@0.0.0"].grants.http)) == ["example.com"]


def test_a_published_component_with_nothing_to_call_is_pointed_out(bench):
    bench.publish("acme:server", exports=["wasi:http/incoming-handler@0.2.0"])
    bench.publish("acme:useful")
    said = bench.ok("install", "acme:server", "acme:useful")
    assert said.count("exports nothing") == 1
    assert "It has only wasi:http/incoming-handler@0.2.0" in said


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"<html>", "isn't a WebAssembly file"),
        (bare_component()[:-3], "cut short"),
        (bare_component(BAD_BODY), "invalid code: .*type mismatch"),
        (bare_component(imports=["wasi:nn/graph@0.2.0"]), "wasi:nn/graph"),
    ],
    ids=["empty", "text", "cut", "code", "import"],
)
def test_a_bad_file_is_refused_with_the_cause(bench, data, message):
    saved(data=data)
    assert re.search(f"(?s)tool.wasm.*{message}", bench.refused("install", "./tool.wasm", "--yes"))


def test_a_missing_file_is_named(bench):
    assert "There is no file" in bench.refused("install", "./gone.wasm", "--yes")
