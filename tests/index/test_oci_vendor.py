"""Vendoring what came from an OCI registry, whether its owners signed it or a pin vouches for it."""

import json
from pathlib import Path

from support.components import bare_component, make_component, publish
from support.indexes import other_home


def test_signed_and_pinned_releases_are_vendored(registry, project, cli, tmp_path):
    Path("sandbox.toml").write_text("[sandbox]\nstandard = false\n")
    Path("pushed.wasm").write_bytes(bare_component(answer=7))
    reference = f"{registry.address}/other/foreign:1.0.0"
    pushed = json.loads(registry.oras("push", reference, "pushed.wasm:application/wasm", "--format=json"))
    add = "index", "add", "hub", registry.location, "--token-env", "TOKEN", "--namespace", "acme"
    assert cli(*add, "--namespace", "other", "--pin", f"other:foreign@1.0.0={pushed['digest']}")[0] == 0
    publish(make_component("acme:hello"))
    for command in (["install", "acme:hello", "other:foreign"], ["vendor", "vendor"], ["sbom"], ["outdated"]):
        status, _, errors = cli(*command)
        assert status == 0, errors
    assert list(json.loads(Path("vendor/witbox-vendor.json").read_text())["signatures"]) == [
        "acme:hello@1.0.0"
    ]

    with other_home(tmp_path / "closed"):
        assert cli("install", "--from", "vendor") == (0, "The sandbox is up to date.\n", "")
        assert [cli("call", name, "answer")[1] for name in ("acme:hello", "other:foreign")] == ["42\n", "7\n"]
