"""Knowing what a sandbox runs, and what an update would change: sbom, outdated, diff, info and yanks."""

import base64
import json
import tomllib
from dataclasses import replace

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator

from support.components import make_component, publish
from support.indexes import make_index, other_home
from support.sources import take_wheels_from, write_wheel
from witbox_registry.errors import Tampered
from witbox_registry.manifest import read_manifest
from witbox_registry.names import Digest
from witbox_registry.signing.bundles import Bundle
from witbox_registry.signing.statements import Statement, check_release_statement

REPOSITORY = "https://example.com/acme/issues"
SOURCE = f"sha256:{'5' * 64}"
SECRET = {"http": ["a.example"], "secrets": {"TOKEN": {"hosts": ["a.example"]}}}


def library(name="markdown", version="3.7", license="BSD-3-Clause", **more):
    return {
        "name": name,
        "version": version,
        "digest": str(Digest.of(name.encode())),
        "license": license,
        **more,
    }


@pytest.fixture(autouse=True)
def _small_index(project, tmp_path):
    make_index(tmp_path / "corp")


@pytest.fixture
def wheels(bench, tmp_path, monkeypatch):
    take_wheels_from(tmp_path / "wheels", monkeypatch)
    monkeypatch.setenv("WITBOX_CACHE", str(tmp_path / "cache"))
    return lambda version: write_wheel(tmp_path / "wheels", "tiny", {"tiny.py": ""}, version)


def install_python(bench):
    from witbox_registry.install.installer import Installer

    bench.append('[python]\nrequires = ["tiny<2"]')
    Installer(bench.toml).install()


def test_the_signed_statement_names_the_origin(bench):
    component = make_component(repository=REPOSITORY, source_digest=SOURCE, libraries=[library()])
    bundle, manifest = publish(component).bundle, read_manifest(component)
    predicate = json.loads(base64.b64decode(json.loads(bundle)["dsseEnvelope"]["payload"]))["predicate"]
    assert (predicate["repository"], predicate["source-digest"]) == (REPOSITORY, SOURCE)
    assert predicate["libraries"] == [library()]
    statement = Statement.read(Bundle.parse(bundle, "It"))
    for change, part in (
        ({"libraries": ()}, "libraries"),
        ({"repository": "https://b.example"}, "repository"),
    ):
        with pytest.raises(Tampered, match=f"differs in {part}"):
            check_release_statement(statement, replace(manifest, **change), Digest.of(component))
    assert read_manifest(make_component(source_digest=SOURCE)).to_json()["format"] == 1


@pytest.mark.parametrize("address", ["javascript:alert(1)", "https://me:token@example.com/x", "git@a:b", ""])
def test_a_repository_is_a_plain_web_address(bench, project, address):
    (project / "witbox.toml").write_text(
        f'[package]\nname = "a:b"\nversion = "1.0.0"\nrepository = "{address}"'
    )
    message = bench.refused("build")
    assert "package.repository: write a web address" in message and "token" not in message


def test_the_bill_of_materials_is_valid_and_whole(bench, catalogue, wheels, project):
    wheels("1.0")
    odd = [library(), library("odd", "1!2+x", "See the file"), library("zlib", license="", recipe=True)]
    bench.publish("acme:base", libraries=[library()])
    bench.publish(
        "acme:issues",
        dependencies={"acme:base": "^1"},
        license="mit or apache-2.0",
        repository=f"{REPOSITORY}/é|x",
        libraries=odd,
    )
    (project / "plain.wasm").write_bytes(make_component("other:plain"))
    bench.ok("install", "acme:issues", "ports:coding", "./plain.wasm", "--yes")
    install_python(bench)

    text = bench.ok("sbom")
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    assert bench.ok("sbom") == text
    bill = json.loads(text)
    by_ref = {each["bom-ref"]: each for each in bill["components"]}
    by_name = {each["name"]: each for each in bill["components"]}
    uses = {each["ref"]: {by_ref[ref]["name"] for ref in each["dependsOn"]} for each in bill["dependencies"]}
    assert len(by_name) == len(bill["components"])
    assert uses["acme:issues@1.0.0"] == {"acme:base", "markdown", "odd", "zlib"}
    assert uses["sandbox"] >= {"acme:issues", "ports:coding", "ports:vcs", "local:plain", "std:sh", "tiny"}
    pinned = tomllib.loads(bench.lock.read_text())
    assert f"sha256:{by_name['tiny']['hashes'][0]['content']}" == pinned["python"]["wheels"]["tiny==1.0"]
    issues = by_name["acme:issues"]
    assert f"sha256:{issues['hashes'][0]['content']}" == pinned["packages"]["acme:issues@1.0.0"]["digest"]
    assert issues["licenses"] == [{"expression": "MIT OR Apache-2.0"}]
    assert issues["externalReferences"] == [{"type": "vcs", "url": f"{REPOSITORY}/%C3%A9%7Cx"}]
    assert by_name["markdown"]["purl"] == "pkg:pypi/markdown@3.7"
    assert by_name["odd"]["licenses"] == [{"license": {"name": "See the file"}}]
    assert "hashes" not in by_name["zlib"]


def test_outdated_tells_what_the_ranges_allow_from_what_there_is(bench, catalogue):
    bench.publish("acme:base")
    bench.publish("acme:hello", dependencies={"acme:base": "~1.0"})
    bench.ok("install", "acme:hello", "ports:coding", "--yes")
    assert bench.ok("outdated") == "The sandbox is up to date.\n"

    for release in (
        "hello@1.1.0",
        "hello@1.2.0",
        "hello@2.0.0",
        "hello@3.0.0-rc1",
        "base@1.0.1",
        "base@1.1.0",
    ):
        bench.publish(f"acme:{release}")
    bench.ok("yank", "acme:hello@1.2.0")
    bench.ok("revoke", "acme:base@1.0.0", "--reason", "It leaks")
    catalogue.add("vcs", "1.0.1")
    assert "1.1.0   revoked: It leaks" in bench.ok("outdated")
    before = bench.files()
    assert [list(row.values()) for row in json.loads(bench.ok("outdated", "--json"))] == [
        ["acme:base", "1.0.0", "1.0.1", "1.1.0", "revoked", "It leaks"],
        ["acme:hello", "1.0.0", "1.1.0", "2.0.0", "", ""],
        ["ports:vcs", "1.0.0", "1.0.1", "1.0.1", "", ""],
    ]
    assert bench.files() == before


def test_a_dry_run_says_what_update_then_does(bench, catalogue, wheels, tmp_path):
    wheels("1.0")
    bench.publish("acme:hello")
    bench.ok("install", "acme:hello", "ports:vcs", "ports:js", "--yes")
    install_python(bench)
    bench.publish("acme:hello@1.1.0", needs={"files": "read"})
    bench.publish("acme:hello@2.0.0")
    catalogue.add("vcs", "1.0.1")
    wheels("1.5")
    wheels("2.0")
    assert bench.ok("outdated").splitlines()[-1].split() == ["tiny", "1.0", "1.5", "2.0"]

    before, builds = bench.files(), list((tmp_path / "cache").glob("ports/*/*.wasm"))
    said = bench.ok("update", "--dry-run")
    assert (bench.files(), list((tmp_path / "cache").glob("ports/*/*.wasm"))) == (before, builds)
    assert [line for line in said.splitlines() if line.startswith("Would")] == [
        "Would update acme:hello from 1.0.0 to 1.1.0",
        "Would update ports:vcs from 1.0.0 to 1.0.1",
        "Would install tiny 1.5 for python",
    ]
    assert "acme:hello now also needs to:\n  read the sandbox's files" in said
    assert "acme:hello@2.0.0 is out, and ^1.0.0 does not allow it" in bench.ok("update", "hello", "--yes")
    assert "is out" not in bench.ok("install", "acme:hello@^2.0.0") + bench.ok("update", "hello")


def test_diff_shows_needs_functions_dependencies_libraries_and_signer(bench):
    from witbox_registry.signing.keys import signing_key

    bench.publish("acme:base")
    bench.publish("acme:hello", exports=["answer", "old"], needs={"files": "read"}, libraries=[library()])
    bench.ok("key", "new", "ci")
    bench.ok("owner", "add", "acme", "--key", "ci")
    bench.publish(
        "acme:hello@2.0.0",
        key=signing_key("ci"),
        exports=["answer", "new"],
        needs={"files": "read", "http": ["a.example"]},
        dependencies={"acme:base": "^1"},
        libraries=[library(version="3.8")],
    )
    found = json.loads(bench.ok("diff", "acme:hello@1.0.0", "acme:hello@2.0.0", "--json"))
    changes = {topic: [list(one.values()) for one in each] for topic, each in found["changes"].items()}
    assert changes.pop("signer") == [["", found["old"]["signer"], found["new"]["signer"]]]
    assert [value[:3] for value in changes.pop("libraries")[0]] == ["mar", "3.7", "3.8"]
    assert changes == {
        "needs": [["send HTTP requests to a.example", None, ""]],
        "functions": [["old", "func() -> u32", None], ["new", None, "func() -> u32"]],
        "dependencies": [["acme:base", None, "^1"]],
    }
    assert (found["widened"], found["breaking"]) == ({"http": ["a.example"]}, ["old was removed"])
    assert "functions:\n  - old: func() -> u32\n  + new: func() -> u32\n" in bench.ok(
        "diff", "hello@1", "hello"
    )
    assert "No version of acme:hello matches" in bench.refused("diff", "hello@1.0.0", "hello@9.0.0")


def test_info_and_diff_show_what_a_sandbox_grants(bench):
    bench.publish("acme:hello")
    for version, hosts in (("1.0.0", []), ("1.1.0", ["*"])):
        tables = {
            "packages": {"acme:hello": "^1"},
            "grants": {"std:curl": {"files": "read", "http": hosts}},
            "rules": {"acme:hello#answer": {"max-calls": 3}},
            "links": {"acme:search/query@1": "acme:hello"},
        }
        bench.publish(f"acme:box@{version}", kind="sandbox", exports=(), sandbox=tables)
    shown = bench.ok("info", "acme:box@1.0.0")
    assert "nothing" not in shown
    assert "grants:\n  std:curl  read the sandbox's files; no http\n" in shown
    assert 'rules:\n  acme:hello#answer  {"max-calls": 3}\n' in shown
    assert "links:\n  acme:search/query@1  acme:hello" in shown
    assert "+ std:curl: read the sandbox's files; send HTTP requests to ANY host" in bench.ok(
        "diff", "acme:box@1.0.0", "acme:box@1.1.0"
    )


def test_a_checkout_browses_its_own_indexes(bench, tmp_path):
    bench.publish("acme:hello", description="From corp")
    bench.ok("install", "acme:hello")
    assert len(json.loads(bench.ok("search", "hello", "--json"))) == 1
    with other_home(tmp_path / "colleague"):
        bench.publish("acme:hello@9.0.0", description="A local namesake")
        hits = json.loads(bench.ok("search", "hello", "--json"))
        assert [(hit["index"], hit["bound"]) for hit in hits] == [("corp", True), ("local", False)]
        assert "From corp" in bench.ok("info", "hello")
        assert "From corp" in bench.ok("search", "--index", "corp")
        assert "A local namesake" in bench.ok("info", "acme:hello", "--index", "local")


def test_a_yanked_pin_shows_with_its_reason(bench):
    bench.publish("acme:hello")
    bench.ok("install", "acme:hello")
    bench.ok("yank", "acme:hello@1.0.0", "--reason", "It rounds wrongly.")
    warning = "acme:hello@1.0.0 is yanked: It rounds wrongly. It stays"
    assert "1.0.0 (yanked)" in bench.ok("list")
    for command in (["list"], ["install"], ["install", "--locked"], ["install", "--locked", "--offline"]):
        assert bench.ok(*command).count(warning) == 1
    assert "It rounds wrongly." in bench.ok("info", "acme:hello")
    bench.ok("yank", "acme:hello@1.0.0", "--undo")
    assert "yanked" not in bench.ok("list") + bench.ok("install", "--locked")


def test_install_says_when_a_granted_secret_has_no_source(bench):
    bench.publish("acme:hello", needs=SECRET)
    warning = "acme:hello is granted the secret TOKEN, which has no source"
    assert warning in bench.ok("install", "acme:hello", "--yes") and warning in bench.ok(
        "install", "--locked"
    )
    bench.append('[secrets]\nTOKEN = { env = "TOKEN" }')
    assert warning not in bench.ok("install", "--yes")
