"""Other people's components in an OCI registry: by their address, by a keyless signer, and through wkg."""

import json
from pathlib import Path

import pytest

from support.components import bare_component, make_component, publish
from support.indexes import other_home
from support.oci import LOGIN
from support.sigstore_double import ISSUER, REPOSITORY, sigstore_double, workflow_token
from support.static_server import static_server
from witbox_registry.backends.oci import cosign
from witbox_registry.backends.oci.layout import Layout
from witbox_registry.build import build
from witbox_registry.errors import WitboxError
from witbox_registry.indexes.settings import IndexSettings
from witbox_registry.names import Digest, Name
from witbox_registry.signing.keyless import KeylessSigner

RELEASER = ("--issuer", ISSUER, "--repository", REPOSITORY, "--workflow", ".ci/release.yml")


@pytest.fixture
def push(registry, project):
    """Pushes a file as another tool would, and gives the digest of its OCI manifest."""

    def with_oras(place, data, kind="application/wasm"):
        Path("pushed").write_bytes(data)
        return json.loads(
            registry.oras("push", f"{registry.address}/{place}", f"pushed:{kind}", "--format=json")
        )["digest"]

    Path("sandbox.toml").write_text("[sandbox]\nstandard = false\n")
    return with_oras


@pytest.fixture
def wkg(registry, tmp_path, monkeypatch):
    """Writes wkg's configuration. The host `SITE` in it has a registry.json that leads to the registry."""
    metadata = {"oci": {"registry": registry.host, "namespacePrefix": f"{registry.prefix}/"}}
    (tmp_path / ".well-known/wasm-pkg").mkdir(parents=True)
    (tmp_path / ".well-known/wasm-pkg/registry.json").write_text(json.dumps(metadata))
    (tmp_path / "wasm-pkg").mkdir()
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))

    def configure(text):
        (tmp_path / "wasm-pkg/config.toml").write_text(text.replace("SITE", site.url.removeprefix("http://")))
        return site

    with static_server(tmp_path) as site:
        yield configure


def answer(cli, name):
    status, output, errors = cli("call", name, "answer", "{}")
    assert status == 0, errors
    return int(output)


def test_an_address_is_pinned_on_consent_and_fetched_again_by_digest(registry, push, cli, tmp_path):
    component, address = bare_component(answer=7), f"{registry.location}/time-server:latest"
    digest = push("time-server:latest", component)

    status, _, errors = cli("install", address)
    assert status == 1
    assert digest in errors and str(Digest.of(component)) in errors and "No signature" in errors
    assert not Path("sandbox.lock").exists()

    assert cli("install", address, "--yes", "--as", "clock")[0] == 0
    assert f"{address}@{digest}" in Path("sandbox.toml").read_text()
    push("time-server:latest", bare_component(answer=8))
    assert cli("update")[0] == cli("install", "--offline")[0] == cli("verify")[0] == 0
    with other_home(tmp_path / "laptop"):
        assert "Leave out --offline" in cli("install", "--locked", "--offline")[2]
        assert cli("install", "--locked")[0] == 0
        assert answer(cli, "local:clock") == 7

    assert cli("outdated")[0] == cli("vendor", "closed")[0] == 0
    assert digest in cli("list")[1]
    with other_home(tmp_path / "closed-machine"):
        assert cli("install", "--from", "closed")[0] == 0
        assert answer(cli, "local:clock") == 7

    assert "is now" in cli("install", address, "--as", "clock")[2]
    assert cli("install", address, "--as", "clock", "--yes")[0] == 0
    assert answer(cli, "local:clock") == 8


def test_each_bad_address_names_its_cause(registry, push, cli):
    push("x:text", b"text", "text/plain")
    push("x:junk", b"junk")
    push("private:1", bare_component())
    causes = {
        "x:nope": "Its tags include",
        "x:text": "is not a component",
        "x:junk": "isn't a WebAssembly file",
        "x@sha256:12": "digest",
        "X:1": "in lower case",
        "private:1": "does not let you pull",
    }
    for place, cause in causes.items():
        status, _, errors = cli("install", f"{registry.location}/{place}", "--yes")
        assert (status, cause in errors) == (1, True), errors
    assert "only for a component's address" in cli("install", "acme:hello", *RELEASER)[2]
    assert Path("sandbox.toml").read_text() == "[sandbox]\nstandard = false\n"

    assert cli("index", "add", "hub", registry.location, "--token-env", "TOKEN")[0] == 0
    assert cli("install", f"{registry.location}/private:1", "--yes")[0] == 0


def sign_as_cosign_2(registry, sigstore, digest, token, spoil=lambda annotations: annotations):
    claim = {
        "critical": {"image": {"docker-manifest-digest": digest}, "type": "cosign container image signature"}
    }
    Path("payload").write_text(json.dumps(claim))
    annotations = spoil(sigstore.cosign_annotations(Path("payload").read_bytes(), token))
    Path("annotations.json").write_text(json.dumps({"payload": annotations}))
    tag = f"{registry.address}/acme/hello:{digest.replace(':', '-')}.sig"
    layer = "payload:application/vnd.dev.cosign.simplesigning.v1+json"
    registry.oras("push", tag, layer, "--annotation-file", "annotations.json")


@pytest.mark.parametrize("cosign_version", [2, 3])
def test_a_keyless_signature_is_held_to_the_named_signer(
    registry, push, sigstore, cli, tmp_path, monkeypatch, cosign_version
):
    digest, token = push("acme/hello:1.0.0", bare_component(answer=7)), workflow_token("refs/heads/main")
    address = f"{registry.location}/acme/hello:1.0.0"
    assert "is not signed by" in cli("install", address, "--yes", *RELEASER)[2]
    if cosign_version == 2:
        sign_as_cosign_2(registry, sigstore, digest, token)
    else:
        monkeypatch.setenv("SIGSTORE_ID_TOKEN", token)
        layout = Layout(IndexSettings("hub", registry.location, token_env="TOKEN"), pushing=True)
        repository = layout.package(Name("acme", "hello"))
        cosign.sign_image(repository, repository.image("1.0.0"), KeylessSigner())

    status, _, errors = cli("install", address, "--yes", *RELEASER, "--ref", "refs/tags/*")
    assert status == 1
    assert f"claim to be by .ci/release.yml of {REPOSITORY} at refs/heads/main" in errors
    exact = ("--issuer", ISSUER, "--identity", f"{REPOSITORY}/.ci/release.yml@refs/heads/main")
    assert cli("install", address, "--yes", "--as", "exact", *exact)[0] == 0

    assert cli("index", "add", "hub", registry.location, "--namespace", "acme", *RELEASER)[0] == 0
    assert cli("install", "acme:hello")[0] == 0
    with other_home(tmp_path / "laptop"):
        assert cli("install", "--locked")[0] == 0
        assert answer(cli, "acme:hello") == answer(cli, "local:exact") == 7


def test_no_part_of_a_keyless_signature_can_be_swapped(registry, push, sigstore, cli):
    digest, token = push("acme/hello:1.0.0", bare_component()), workflow_token("refs/heads/main")
    other = sigstore.cosign_annotations(b"another payload", token)

    def backdated(annotations):
        receipt = json.loads(annotations["dev.sigstore.cosign/bundle"])
        receipt["Payload"]["integratedTime"] -= 1
        return {**annotations, "dev.sigstore.cosign/bundle": json.dumps(receipt)}

    swaps = [lambda own, key=key: {**own, key: other[key]} for key in other if not key.endswith("chain")]
    with sigstore_double() as impostor:
        for service, spoil in [*((sigstore, each) for each in (*swaps, backdated)), (impostor, dict)]:
            sign_as_cosign_2(registry, service, digest, token, spoil)
            status, _, errors = cli("install", f"{registry.location}/acme/hello:1.0.0", "--yes", *RELEASER)
            assert (status, "signature is not valid" in errors) == (1, True), errors


def test_a_name_resolves_through_wkg(registry, push, wkg, cli, tmp_path):
    for minor in (0, 1):
        push(f"vendor/resize:1.{minor}.0", bare_component(answer=minor))
    site = wkg('default_registry = "SITE"')
    publish(make_component())
    assert cli("install", "acme:hello")[0] == 0
    assert cli("install", "acme:missing")[0] == 1
    assert site.requests == []  # A namespace that witbox knows is never asked about.

    assert "It has 1.1.0, 1.0.0" in cli("install", "vendor:resize@2", "--yes")[2]
    assert "Installed vendor:resize@1.1.0" in cli("install", "vendor:resize", "--yes")[1]
    assert cli("remove", "acme:hello")[0] == 0
    wkg("")
    with other_home(tmp_path / "laptop"):
        assert cli("install", "--locked")[0] == 0
        assert answer(cli, "vendor:resize") == 1


def test_wkgs_overrides_metadata_and_logins_are_read(registry, push, wkg, cli):
    push("vendor/private:1.0.0", bare_component())
    user, password = LOGIN.split(":")
    metadata = f'{{ ociRegistry = "{registry.host}", ociNamespacePrefix = "{registry.prefix}/" }}'
    wkg(f"""
        namespace_registries.vendor = "elsewhere"
        package_registry_overrides."vendor:private" = {{ registry = "ours", metadata = {metadata} }}
        registry.ours.oci.auth = {{ username = "{user}", password = "{password}" }}
        registry.elsewhere.warg = {{}}
    """)
    assert cli("install", "vendor:private", "--yes")[0] == 0
    assert "a warg registry" in cli("install", "vendor:other")[2]
    wkg("namespace_registries = 3")
    assert "config.toml: namespace_registries" in cli("install", "vendor:other")[2]


def test_missing_wit_resolves_through_wkg(push, wkg):
    def interface_package(folder, name, wit):
        Path(folder, "wit").mkdir(parents=True)
        Path(folder, "wit/x.wit").write_text(wit)
        Path(folder, "witbox.toml").write_text(
            f'[package]\nname = "{name}"\nversion = "0.1.0"\nkind = "interface"\n'
        )
        return Path(folder)

    queue = """package acme:queue@0.1.0;
        interface types { use wasi:io/poll@0.2.0.{pollable};
            record job { id: u32, done: pollable } resource line; }
        interface admin { use types.{line}; drain: func(line: borrow<line>); }"""
    encoded = build(interface_package("queue", "acme:queue", queue)).read_bytes()
    # As wkg publishes WIT: a component of types, with no source inside.
    push(
        "wasi/queue:0.1.0",
        encoded.replace(b"acme:queue", b"wasi:queue").replace(b"witbox:wit", b"unread:wit"),
    )
    uses = (
        "package acme:work@0.1.0;\ninterface run { use wasi:queue/types@0.1.0.{job}; start: func(job: job); }"
    )
    folder = interface_package("work", "acme:work", uses)
    with pytest.raises(WitboxError, match="wasi:queue"):
        build(folder)
    wkg('namespace_registries.wasi = "SITE"')
    assert b"record job" in build(folder).read_bytes()
