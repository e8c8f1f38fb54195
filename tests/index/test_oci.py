"""What is special to an OCI registry. test_journeys.py has what it shares with other indexes."""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

from support.components import bare_component, make_component, publish
from support.indexes import fetch, flip_byte, other_home, releases
from support.sigstore_double import WORKFLOW, identity_token, sigstore_double, workflow_token
from witbox_index.publisher import add_member, give_notice, revoke_member
from witbox_registry.backends.oci import layout
from witbox_registry.backends.oci.client import OciClient
from witbox_registry.backends.transfer import Transfer
from witbox_registry.errors import WitboxError
from witbox_registry.indexes.settings import index_for
from witbox_registry.names import Digest, Name, parse_release
from witbox_registry.signing.bundles import Bundle, key_bundle
from witbox_registry.signing.keyless import KeylessSigner
from witbox_registry.signing.keys import PrivateKey, signing_key
from witbox_registry.signing.statements import NOTICE, Notice


@pytest.fixture
def add(registry, project, cli):
    """Adds the registry again, with more options."""

    def add_registry(*options):
        status, _, errors = cli("index", "add", "hub", registry.location, "--namespace", "acme", *options)
        assert status == 0, errors

    Path("sandbox.toml").write_text("[sandbox]\nstandard = false\n")
    add_registry("--token-env", "TOKEN")
    return add_registry


@pytest.fixture
def push(registry, add):
    """Pushes a component as another tool would, and gives the digest of its OCI manifest."""

    def with_oras(tag, component):
        Path("pushed.wasm").write_bytes(component)
        reference = f"{registry.address}/acme/hello:{tag}"
        return json.loads(registry.oras("push", reference, "pushed.wasm:application/wasm", "--format=json"))[
            "digest"
        ]

    return with_oras


def answer(cli):
    status, output, errors = cli("call", "acme:hello", "answer", "{}")
    assert status == 0, errors
    return int(output)


def answer_on_a_new_machine(cli, tmp_path):
    with other_home(tmp_path / "laptop"):
        status, _, errors = cli("install", "--locked")
        assert status == 0, errors
        return answer(cli)


def test_oras_pulls_a_release_in_the_cncf_layout(registry, add):
    component, reference = make_component(imports=["acme:a/b@1.0.0"]), f"{registry.address}/acme/hello:1.0.0"
    publish(component)
    registry.oras("pull", reference)
    assert Path("hello.wasm").read_bytes() == component
    image = json.loads(registry.oras("manifest", "fetch", reference))
    assert image["config"]["mediaType"] == "application/vnd.wasm.config.v0+json"
    assert [layer["mediaType"] for layer in image["layers"]] == ["application/wasm"]
    assert json.loads(registry.oras("manifest", "fetch-config", reference)) == {
        "created": releases()[0].published,
        "architecture": "wasm",
        "os": "wasip2",
        "layerDigests": [str(Digest.of(component))],
        "component": {"exports": ["answer"], "imports": ["acme:a/b@1.0.0"]},
    }


def test_cosign_verifies_a_release_even_after_a_notice(registry, add, cli):
    publish(make_component())
    assert cli("yank", "acme:hello@1.0.0")[0] == 0
    Path("ours.pub").write_text(cli("key", "export")[1])
    Path("theirs.pub").write_text(PrivateKey.generate().principal.pem)
    verify = ("verify", "--insecure-ignore-tlog", f"{registry.address}/acme/hello:1.0.0", "--key")
    assert len(json.loads(registry.cosign(*verify, "ours.pub"))) == 1
    with pytest.raises(RuntimeError, match="no matching"):
        registry.cosign(*verify, "theirs.pub")


def test_only_a_version_tag_on_its_own_component_is_a_release(registry, push):
    publish(make_component())
    registry.oras("tag", f"{registry.address}/acme/hello:1.0.0", "latest", "v3.0.0", "1", "2.0.0")
    push("nightly", bare_component())
    registry.oras("push", f"{registry.address}/acme/hello:4.0.0", "sandbox.toml:text/plain")
    assert [str(release.version) for release in releases()] == ["1.0.0"]
    with pytest.raises(WitboxError, match="never moves"):
        publish(make_component(version="4.0.0"))


def test_a_foreign_component_installs_once_it_is_pinned(push, add, cli, tmp_path):
    digest = push("1.0.0", bare_component(answer=7))
    status, _, errors = cli("install", "acme:hello")
    assert status == 1
    assert f"--pin acme:hello@1.0.0={digest}" in errors
    add("--pin", f"acme:hello@1.0.0={digest}")
    push("1.0.0", bare_component(answer=8))
    push("1.1.0", bare_component(answer=9))
    assert cli("install", "acme:hello")[0] == 0
    assert answer(cli) == answer_on_a_new_machine(cli, tmp_path) == 7


def test_the_same_bytes_may_go_by_several_names(registry, push, add, cli):
    digest = push("1.0.0", bare_component())
    registry.oras_copy(f"{registry.address}/acme/hello:1.0.0", f"{registry.address}/acme/twin:latest")
    add("--pin", f"acme:hello@1.0.0={digest}", "--pin", f"acme:twin@2.0.0={digest}")
    assert cli("install", "acme:hello", "acme:twin")[0] == 0
    add("--pin", f"acme:hello@1.1.0={digest}")
    assert "1.1.0" in cli("update")[1]
    assert answer(cli) == int(cli("call", "acme:twin", "answer", "{}")[1]) == 42


def test_a_pin_may_be_the_components_own_digest(push, add):
    component = bare_component()
    push("1.0.0", component)
    add("--pin", f"acme:hello@1.0.0={Digest.of(component)}")
    assert fetch().read() == component
    push("1.0.0", bare_component(answer=8))
    with pytest.raises(WitboxError, match="has no such component"):
        fetch()


@pytest.mark.parametrize("style", ["bundle", "simple"])
def test_a_foreign_component_installs_by_the_key_that_signed_it(registry, push, add, cli, tmp_path, style):
    options = {
        "bundle": ["--signing-config", registry.signing_config],
        "simple": ["--new-bundle-format=false", "--use-signing-config=false", "--tlog-upload=false"],
    }
    digest = push("1.0.0", bare_component(answer=7))
    registry.cosign_key_pair("theirs")
    registry.cosign("sign", "--key", "theirs.key", *options[style], f"{registry.address}/acme/hello@{digest}")
    add("--key", PrivateKey.generate().principal.pem)
    assert "is not signed by key" in cli("install", "acme:hello")[2]
    add("--key", "theirs.pub")
    assert cli("install", "acme:hello")[0] == 0
    assert answer(cli) == answer_on_a_new_machine(cli, tmp_path) == 7

    unsigned = push("1.1.0", bare_component(answer=8))
    suffix = ".sig" if style == "simple" else ""
    signatures, copied = (each.replace(":", "-") + suffix for each in (digest, unsigned))
    registry.oras("tag", f"{registry.address}/acme/hello:{signatures}", copied)
    with other_home(tmp_path / "laptop"):
        assert "is not signed by key" in cli("update")[2]


def test_a_named_key_outranks_whoever_claims_the_namespace(add, cli):
    squatter = PrivateKey.generate()
    publish(make_component(), key=squatter)
    add("--key", signing_key().principal.pem)
    assert "is not signed by key" in cli("install", "acme:hello")[2]
    add("--key", squatter.principal.pem)
    assert cli("install", "acme:hello")[0] == 0


def test_the_sandboxs_keys_outrank_the_users(add, cli):
    publish(make_component())
    add("--key", signing_key().principal.pem)
    assert cli("install", "acme:hello")[0] == 0
    file, successor = Path("sandbox.toml"), PrivateKey.generate().principal
    file.write_text(file.read_text().replace(signing_key().principal.line, successor.line))
    assert f"is not signed by {successor}" in cli("install")[2]


def test_a_foreign_component_is_described_by_its_own_bytes(push, add, cli):
    def pinned(version, component):
        add("--pin", f"acme:hello@{version}={push(version, component)}")
        return cli("info", f"acme:hello@{version}", "--json")

    assert json.loads(pinned("1.0.0", make_component(needs={"files": "write"}))[1])["needs"]
    assert "add --yes" in cli("install", "acme:hello")[2]
    assert "says that it is acme:other@1.0.0" in pinned("1.1.0", make_component("acme:other"))[2]
    assert (
        "has requirements" in pinned("1.2.0", make_component(version="1.2.0", dependencies={"a:b": "1"}))[2]
    )
    assert "isn't a WebAssembly file" in pinned("1.3.0", b"text")[2]


def test_a_moved_tag_never_changes_what_is_installed(registry, push, cli, tmp_path):
    publish(make_component())
    assert cli("install", "acme:hello")[0] == 0
    reference = f"{registry.address}/acme/hello:1.0.0"
    signed = json.loads(registry.oras("manifest", "fetch", reference))
    push("1.0.0", make_component(answer=7))
    swapped = json.loads(registry.oras("manifest", "fetch", reference))
    Path("forged.json").write_text(json.dumps({**signed, "layers": swapped["layers"]}))
    registry.oras("manifest", "push", reference, "forged.json")
    with pytest.raises(WitboxError, match="differs in digest"):
        fetch()
    with other_home(tmp_path / "laptop"):
        assert "one of the two was altered" in cli("install", "--locked")[2]


def test_a_changed_blob_is_refused(registry, add):
    component = make_component(description=registry.prefix)  # All of the registry's users share its blobs.
    publish(component)
    flip_byte(registry.blob_file(Digest.of(component)))
    with pytest.raises(WitboxError, match="does not match its digest"):
        fetch()


def test_a_lock_refuses_other_owners(registry, add, cli, tmp_path):
    publish(make_component())
    assert cli("install", "acme:hello")[0] == 0
    with other_home(tmp_path / "intruder"):
        cli("index", "add", "hub", f"{registry.location}/own", "--namespace", "acme", "--token-env", "TOKEN")
        publish(make_component(version="1.1.0"))
    for path in ("acme/witbox.namespace:owners", "acme/hello:1.1.0"):
        registry.oras_copy(f"{registry.address}/own/{path}", f"{registry.address}/{path}")
    assert "taken over" in cli("update")[2]


def test_the_rules_of_an_index_apply(add):
    publish(make_component())
    with pytest.raises(WitboxError, match="already published"):
        publish(make_component(answer=7))
    with pytest.raises(WitboxError, match="would break"):
        publish(make_component(version="1.1.0", exports=["other"]))
    ci = PrivateKey.generate()
    with pytest.raises(WitboxError, match="may not sign"):
        publish(make_component(version="1.1.0"), key=ci)
    add_member("acme", ci.principal, "publisher", signing_key())
    publish(make_component(version="1.1.0"), key=ci)
    revoke_member("acme", ci.principal.id, signing_key(), keep_releases=True)
    fetch()
    revoke_member("acme", ci.principal.id, signing_key())
    with pytest.raises(WitboxError, match="revoked its signer"):
        fetch()


def test_a_revoked_key_gives_no_more_notices(add):
    ci = PrivateKey.generate()
    add_member("acme", ci.principal, "publisher", signing_key())
    for version in ("1.0.0", "1.1.0"):
        publish(make_component(version=version))
    give_notice(*parse_release("acme:hello@1.0.0"), "revoke", "It leaks", ci)
    revoke_member("acme", ci.principal.id, signing_key())

    with OciClient(index_for("acme")) as client:
        newest = client.artifacts(Name.parse("acme:hello"))[0]
    spite = ci.sign(Notice(newest.name, newest.version, newest.digest, "revoke", "Spite", 0).encode())
    repository = layout.Layout(index_for("acme"), pushing=True).package(newest.name)
    statement = Bundle.parse(spite, "The notice").statement
    in_the_owners_name = key_bundle(statement, b"forged", signing_key().principal)
    for bundle in (spite, in_the_owners_name, newest.bundle):
        layout.attach(repository, newest.image, layout.NOTICE, bundle, NOTICE)

    assert [release.revoked for release in releases()] == [None, "It leaks"]
    assert fetch().manifest.key == "acme:hello@1.1.0"
    with pytest.raises(WitboxError, match="already revoked"):
        revoke_member("acme", ci.principal.id, signing_key())


def test_listing_versions_does_not_download_each_manifest(add, push, tmp_path, monkeypatch):
    def manifests_downloaded(home):
        downloads = []
        request = Transfer.request

        def counted(self, method, url, *more):
            reply = request(self, method, url, *more)
            if (method, reply.status) == ("GET", 200) and "/manifests/" in url:
                downloads.append(url)
            return reply

        index = index_for("acme")
        with monkeypatch.context() as patch:
            patch.setattr(Transfer, "request", counted)
            patch.setenv("WITBOX_CACHE", str(tmp_path / home))
            listed = releases(index=index)
        return len(downloads), [release.yanked for release in listed]

    for patch in range(4):
        publish(make_component(version=f"1.0.{patch}"))
    give_notice(*parse_release("acme:hello@1.0.3"), "yank", "", signing_key())
    assert manifests_downloaded("new") == (2, [True, False, False, False])  # The owners, and the copies.

    push("1.0.3", bare_component())  # No copy hides a tag that has moved.
    assert manifests_downloaded("new") == (3, [False] * 4)
    assert manifests_downloaded("new") == (1, [False] * 4)


def test_a_workflow_publishes_on_one_tag_after_another(add, sigstore, monkeypatch):
    for version in ("1.0.0", "1.0.1"):
        monkeypatch.setenv("SIGSTORE_ID_TOKEN", workflow_token(f"refs/tags/v{version}"))
        publish(make_component(version=version), key=KeylessSigner())
    assert fetch().manifest.key == "acme:hello@1.0.1"


def test_a_keyless_release_installs(add, cli, tmp_path, monkeypatch):
    Path("hello.wasm").write_bytes(make_component())
    with sigstore_double() as double:
        (tmp_path / "sigstore.json").write_text(json.dumps(double.trust_config()))
        monkeypatch.setenv("SIGSTORE_ID_TOKEN", identity_token())
        assert cli("publish", "hello.wasm", "--keyless")[::2] == (0, "")
    assert fetch().read() == make_component()
    assert WORKFLOW in releases()[0].signer


def test_pushing_and_private_pulling_take_a_token(registry, add, monkeypatch):
    publish(make_component("acme:private"))
    grants = [(f"{registry.prefix}/acme/{name}", ["pull"]) for name in ("private", "witbox.namespace")]
    monkeypatch.setenv("TOKEN", registry.tokens.token(*grants))
    fetch("acme:private")
    for token, advice in (("", "Set TOKEN"), ("ada:wrong", "Check the token in TOKEN")):
        monkeypatch.setenv("TOKEN", token)
        for work in (lambda: fetch("acme:private"), lambda: publish(make_component())):
            with pytest.raises(WitboxError, match=advice):
                work()


def test_a_publish_that_dies_at_any_write_can_be_run_again(add, monkeypatch):
    class Killed(BaseException):
        pass

    def dying(transfer, method, url, *arguments):
        if method == "PUT" and next(writes) == survived:
            raise Killed
        return request(transfer, method, url, *arguments)

    request = Transfer.request
    monkeypatch.setattr(Transfer, "request", dying)
    for survived in count():
        name, writes = f"new{survived}:hello", count()
        add("--namespace", f"new{survived}")
        try:
            publish(make_component(name))
            break
        except Killed:
            assert releases(name) == []
        publish(make_component(name))
        assert fetch(name).read() == make_component(name)
    assert survived > 5


def test_eight_racing_publishers_lose_nothing(add):
    publish(make_component())
    versions = [f"1.{number}.0" for number in range(1, 9)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(publish, [make_component(version=version) for version in versions]))
    assert [str(fetch(version=version).manifest.version) for version in versions] == versions


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--root", f"sha256:{'0' * 64}"], "has no root"),
        (["--pin", f"other:x@1.0.0=sha256:{'0' * 64}"], "Add --namespace other"),
        (["--pin", "acme:x@1.0.0"], "write --pin"),
        (["--pin", "acme:x@1.0.0=abc"], "is not a digest"),
        (["--key", "./missing.pub"], "needs the --namespace"),
    ],
)
def test_a_mistake_in_adding_it_changes_nothing(registry, add, cli, options, message):
    before = index_for("acme")
    status, _, errors = cli("index", "add", "hub", registry.location, *options)
    assert status
    assert message in errors
    assert index_for("acme") == before


def test_a_malformed_attachment_blocks_nothing(registry, add):
    publish(make_component())
    Path("junk").write_text("{")
    kind = "application/vnd.witbox.notice.v1+json"
    registry.oras("attach", "--artifact-type", kind, f"{registry.address}/acme/hello:1.0.0", f"junk:{kind}")
    assert fetch().read() == make_component()


def test_a_malformed_version_blocks_only_itself(registry, add):
    publish(make_component())
    Path("x.wasm").write_bytes(make_component(version="1.1.0"))
    annotations = ["--annotation", "witbox.manifest={", "--annotation", "witbox.signature={"]
    registry.oras("push", f"{registry.address}/acme/hello:1.1.0", "x.wasm:application/wasm", *annotations)
    assert fetch(version="1.0.0").read() == make_component()
    with pytest.raises(WitboxError, match="not valid JSON"):
        fetch(version="1.1.0")
