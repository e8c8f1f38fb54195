import json

import pytest

from support.components import make_component, publish
from support.indexes import fetch, files_in, other_home, releases
from support.sigstore_double import (
    ISSUER,
    REPOSITORY,
    WORKFLOW,
    identity_token,
    sigstore_double,
    workflow_token,
)
from witbox_index.submission import Refused, Submission, sign_release
from witbox_registry.errors import WitboxError
from witbox_registry.indexes.settings import index_for
from witbox_registry.signing.keyless import KeylessSigner

pytestmark = pytest.mark.usefixtures("corp")


@pytest.fixture
def hello(project):
    (project / "hello.wasm").write_bytes(make_component())
    return "hello.wasm"


def test_a_ci_job_publishes_with_its_ambient_identity(sigstore, hello, cli, tmp_path, monkeypatch):
    monkeypatch.delenv("SIGSTORE_ID_TOKEN")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("ACTIONS_ID_TOKEN_REQUEST_URL", f"{sigstore.url}/token")
    monkeypatch.setenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "request")

    status, out, err = cli("publish", hello, "--keyless")

    assert (status, err) == (0, "")
    assert WORKFLOW in out
    assert json.loads(cli("key", "list", "--json")[1]) == []
    (owner,) = json.loads(cli("owner", "list", "acme", "--json")[1])
    assert (owner["identity"], owner["issuer"], owner["role"]) == (WORKFLOW, ISSUER, "owner")
    index = index_for("acme")
    with other_home(tmp_path / "laptop"):
        assert fetch(index=index).read() == make_component()


def test_only_the_exact_identity_and_issuer_may_publish(sigstore, hello, cli, monkeypatch):
    assert cli("owner", "add", "acme", "--identity", WORKFLOW, "--issuer", ISSUER)[0] == 0
    for token in (identity_token(f"{WORKFLOW}-fork"), identity_token(issuer=f"{ISSUER}/other")):
        monkeypatch.setenv("SIGSTORE_ID_TOKEN", token)
        status, _, err = cli("publish", hello, "--keyless")
        assert status == 1
        assert "may not sign for it" in err
    assert sigstore.entries == 0

    monkeypatch.setenv("SIGSTORE_ID_TOKEN", identity_token())
    assert cli("publish", hello, "--keyless")[0] == 0
    assert releases()[0].signer == f"{WORKFLOW} (from {ISSUER})"

    assert cli("owner", "revoke", "acme", WORKFLOW)[0] == 0
    with pytest.raises(WitboxError, match="revoked its signer"):
        fetch()


def test_a_workflow_that_claims_on_one_tag_publishes_on_the_next(sigstore, tmp_path, monkeypatch):
    for version in ("1.0.0", "1.0.1"):
        monkeypatch.setenv("SIGSTORE_ID_TOKEN", workflow_token(f"refs/tags/v{version}"))
        publish(make_component(version=version), key=KeylessSigner())
    assert releases()[0].signer == f".ci/release.yml of {REPOSITORY} at refs/tags/* (from {ISSUER})"
    assert fetch().manifest.key == "acme:hello@1.0.1"
    (owners,) = (tmp_path / "corp/targets/owners").iterdir()
    assert json.loads(owners.read_text())["format"] == 2

    monkeypatch.setenv("SIGSTORE_ID_TOKEN", workflow_token("refs/heads/topic"))
    with pytest.raises(WitboxError, match=r"at refs/heads/topic .* may not sign"):
        publish(make_component(version="1.0.2"), key=KeylessSigner())


def test_a_workflow_is_matched_by_its_repository_path_and_ref(sigstore, corp, cli, monkeypatch):
    named = ("--repository", f"{REPOSITORY}.git", "--workflow", ".ci/release.yml", "--issuer", ISSUER)
    assert cli("owner", "add", "acme", *named, "--ref", "refs/tags/v*")[0] == 0
    shared = "https://ci.example.test/all/shared/publish.yml@refs/heads/main"
    for token in (
        workflow_token("refs/heads/v1"),
        workflow_token("refs/tags/v1", path=".ci/test.yml"),
        workflow_token("refs/tags/v1", path=".ci/release.yml@refs/tags/v1.yml"),
        workflow_token("refs/tags/v1", repository=f"{REPOSITORY}-fork", reusable=shared),
        workflow_token(
            "refs/tags/v1", f"{REPOSITORY}2", reusable=f"{REPOSITORY}/.ci/release.yml@refs/tags/v1"
        ),
        identity_token(f"{REPOSITORY}/.ci/release.yml@refs/tags/v1"),
    ):
        monkeypatch.setenv("SIGSTORE_ID_TOKEN", token)
        with pytest.raises(Refused, match="may not sign for it"):
            corp.submit(sign_release(make_component(), KeylessSigner()))

    monkeypatch.setenv("SIGSTORE_ID_TOKEN", workflow_token("refs/tags/v1", reusable=shared))
    publish(make_component(), key=KeylessSigner())
    assert fetch().read() == make_component()
    workflow = json.loads(cli("owner", "list", "acme", "--json")[1])[0]
    assert (workflow["repository"], workflow["ref"]) == (REPOSITORY, "refs/tags/v*")
    assert cli("owner", "revoke", "acme", workflow["id"])[0] == 0
    assert cli("owner", "add", "acme", *named)[0] == 0  # This covers the same runs, and revives no release.
    with pytest.raises(WitboxError, match="revoked its signer"):
        fetch()


def test_an_exact_identity_stays_exact(sigstore, cli, monkeypatch):
    cli(
        "owner", "add", "acme", "--identity", f"{REPOSITORY}/.ci/release.yml@refs/tags/v1", "--issuer", ISSUER
    )
    monkeypatch.setenv("SIGSTORE_ID_TOKEN", workflow_token("refs/tags/v1"))
    publish(make_component(), key=KeylessSigner())
    assert fetch().read() == make_component()
    monkeypatch.setenv("SIGSTORE_ID_TOKEN", workflow_token("refs/tags/v2"))
    with pytest.raises(WitboxError, match="may not sign for it"):
        publish(make_component(version="2.0.0"), key=KeylessSigner())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((), "name one signer"),
        (("--repository", REPOSITORY, "--issuer", ISSUER), "--workflow and --issuer"),
        (("--repository", "acme/tools", "--workflow", "x.yml", "--issuer", ISSUER), "is not a URL"),
        (
            ("--repository", REPOSITORY, "--workflow", WORKFLOW, "--issuer", ISSUER),
            "a path in the repository",
        ),
        (
            ("--repository", REPOSITORY, "--workflow", "x.yml", "--issuer", ISSUER, "--ref", "v*"),
            "refs/tags/",
        ),
    ],
)
def test_a_badly_named_workflow_is_refused(corp, cli, options, cause):
    status, _, err = cli("owner", "add", "acme", *options)
    assert status != 0
    assert cause in err


def test_an_identity_can_own_a_namespace(sigstore, cli, monkeypatch):
    monkeypatch.setenv("SIGSTORE_ID_TOKEN", identity_token("dev@example.test"))
    cli("key", "new")
    assert cli("owner", "add", "acme", "--key", "default", "--keyless")[0] == 0
    publish(make_component())
    assert cli("yank", "acme:hello@1.0.0", "--keyless")[0] == 0
    assert releases()[0].yanked


def test_another_sigstores_certificate_is_refused(sigstore, corp, tmp_path):
    publish(make_component(), key=KeylessSigner())
    submission = sign_release(make_component(version="1.0.1"), KeylessSigner())
    with sigstore_double() as other:
        (tmp_path / "sigstore.json").write_text(json.dumps(other.trust_config()))
    with pytest.raises(Refused, match="is not valid"):
        corp.submit(submission)
    with pytest.raises(WitboxError, match=r"is not valid.*WITBOX_SIGSTORE_CONFIG"):
        fetch()


@pytest.mark.parametrize("part", ["statement", "log entry"])
def test_parts_of_two_bundles_do_not_make_one(sigstore, corp, tmp_path, part):
    signer, component = KeylessSigner(), make_component(version="2.0.0")
    first = json.loads(publish(make_component(), key=signer).bundle)
    second = json.loads(sign_release(component, signer).bundle)
    if part == "statement":
        first["dsseEnvelope"]["payload"] = second["dsseEnvelope"]["payload"]
    else:
        first["dsseEnvelope"] = second["dsseEnvelope"]
    before = files_in(tmp_path / "corp")
    with pytest.raises(Refused, match="is not valid"):
        corp.submit(Submission(json.dumps(first).encode(), component))
    assert files_in(tmp_path / "corp") == before


def test_each_missing_part_is_named(sigstore, hello, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("SIGSTORE_ID_TOKEN", "not a token")
    assert "token is malformed" in cli("publish", hello, "--keyless")[2]

    monkeypatch.delenv("SIGSTORE_ID_TOKEN")
    monkeypatch.setattr("sigstore.oidc.detect_credential", lambda: None)  # It may ask a cloud's own services.
    assert "SIGSTORE_ID_TOKEN" in cli("publish", hello, "--keyless")[2]

    (tmp_path / "sigstore.json").write_text("{}")
    status, _, err = cli("publish", hello, "--keyless")
    assert status == 1
    assert "not a Sigstore client trust configuration" in err
