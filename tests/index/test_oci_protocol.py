"""The parts of the distribution API that docker-registry doesn't use, against a scripted server."""

import base64
import json

import pytest

from support.static_server import static_server
from witbox_registry.backends.oci.docker_login import docker_login
from witbox_registry.backends.oci.layout import Layout
from witbox_registry.errors import WitboxError
from witbox_registry.indexes.settings import IndexSettings
from witbox_registry.names import Digest, Name
from witbox_registry.opening import add_index, open_index


@pytest.fixture
def server(home, tmp_path, monkeypatch, impatient):
    monkeypatch.setenv("TOKEN", "ada:secret")
    with static_server(tmp_path) as running:
        running.settings = IndexSettings("hub", running.url.replace("http", "oci"), token_env="TOKEN")
        layout = Layout(running.settings)
        running.repository = layout.package(Name("acme", "hello"))
        yield running
        layout.session.close()


def test_tags_come_in_pages_after_a_basic_challenge(server):
    def registry(handler, _):
        if handler.headers["Authorization"] != f"Basic {base64.b64encode(b'ada:secret').decode()}":
            return handler.reply(401, WWW_Authenticate='Basic realm="registry"')
        if "last=" in handler.path:
            return handler.reply(200, b'{"tags": ["b"]}')
        return handler.reply(200, b'{"tags": ["a"]}', Link='</v2/acme/hello/tags/list?last=a>; rel="next"')

    server.fault = registry
    assert server.repository.tags() == ["a", "b"]


def test_the_referrers_api_is_preferred_to_the_tag(server):
    subject, listed = Digest.of(b"subject"), {"artifactType": "example"}
    server.fault = lambda handler, _: handler.reply(200, json.dumps({"manifests": [listed]}).encode())
    assert [entry.value for entry in server.repository.referrers(subject)] == [listed]
    assert [path for path, _ in server.requests] == [f"/v2/acme/hello/referrers/{subject}"]


def test_credentials_do_not_go_to_an_address_that_the_registry_names(server, tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "secret")
    with static_server(tmp_path) as elsewhere:
        link = f'<{elsewhere.url}/more>; rel="next"'
        server.fault = lambda handler, _: handler.reply(200, b'{"tags": null}', Link=link)
        assert server.repository.tags() == []
    sent = [headers.get("Authorization") for _, headers in server.requests + elsewhere.requests]
    assert sent == ["Bearer secret", None]


def test_a_token_service_must_be_encrypted(server):
    challenge = f'Bearer realm="{server.url.replace("http", "ftp")}/token"'
    server.fault = lambda handler, _: handler.reply(401, WWW_Authenticate=challenge)
    with pytest.raises(WitboxError, match="not encrypted"):
        server.repository.tags()


def test_a_manifest_is_held_to_its_digest(server):
    server.fault = lambda handler, _: handler.reply(200, b"{}")
    with pytest.raises(WitboxError, match="does not match its digest"):
        server.repository.image(Digest.of(b"another"))


def test_a_web_server_is_not_added_as_a_registry(server):
    with pytest.raises(WitboxError, match="no OCI registry"):
        add_index(server.settings, confirm_root=lambda root: True)


def token_service(server, login):
    """As hosted registries do, it answers 403 to a token that its own service did not make."""

    def registry(handler, _):
        given = handler.headers.get("Authorization")
        if handler.path.startswith("/token"):
            known = given == f"Basic {base64.b64encode(login.encode()).decode()}"
            return handler.reply(200, b'{"token": "earned"}' if known else b'{"token": "anonymous"}')
        if given is None:
            return handler.reply(401, WWW_Authenticate=f'Bearer realm="{server.url}/token"')
        return handler.reply(200, b'{"tags": ["a"]}') if given == "Bearer earned" else handler.reply(403)

    server.fault = registry


def test_a_token_that_is_refused_as_a_bearer_is_tried_as_a_password(server, monkeypatch):
    monkeypatch.setenv("TOKEN", "raw")
    token_service(server, "witbox:raw")
    assert server.repository.tags() == ["a"]


@pytest.mark.parametrize("kept_in", ["auths", "credHelpers", "credsStore"])
def test_a_docker_login_is_used_for_its_own_host(server, tmp_path, monkeypatch, kept_in):
    helper = tmp_path / "docker-credential-vault"
    helper.write_text(
        '#!/bin/sh\n[ "$1 $(cat)" = "get $KNOWN" ] || { echo credentials not found in keychain; exit 1; }\n'
        """echo '{"Username": "ada", "Secret": "hunter2"}'"""
    )
    helper.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.delenv("TOKEN")
    token_service(server, "ada:hunter2")

    def tags_after_logging_in_to(host):
        auths = {f"https://{host}/v1/": {"auth": base64.b64encode(b"ada:hunter2").decode()}}
        config = {"auths": auths, "credHelpers": {host: "vault"}, "credsStore": "vault"}
        (tmp_path / "config.json").write_text(json.dumps({kept_in: config[kept_in]}))
        monkeypatch.setenv("KNOWN", host)
        return Layout(server.settings).package(Name("acme", "hello")).tags()

    assert tags_after_logging_in_to(server.url.removeprefix("http://")) == ["a"]
    with pytest.raises(WitboxError, match="does not let you pull"):
        tags_after_logging_in_to("127.0.0.2:1")


def test_the_hubs_login_is_found_under_its_old_address(tmp_path, monkeypatch):
    auths = {"https://index.hub.example/v1/": "ada:hub", "index.other.example": "ada:other"}
    config = {server: {"auth": base64.b64encode(login.encode()).decode()} for server, login in auths.items()}
    (tmp_path / "config.json").write_text(json.dumps({"auths": config}))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    for host in ("registry-1.hub.example", "index.hub.example", "hub.example"):
        assert docker_login(host) == "ada:hub"
    for host in ("cdn.hub.example", "hub.example:8443", "registry-1.other.example"):
        assert docker_login(host) is None


def test_a_registry_that_refuses_the_referrers_api_is_asked_for_the_tag(server):
    index = json.dumps({"manifests": [{"artifactType": "example"}]}).encode()
    server.fault = lambda handler, _: handler.reply(
        *((406,) if "referrers" in handler.path else (200, index))
    )
    assert len(server.repository.referrers(Digest.of(b"subject"))) == 1


def test_a_denied_list_of_owners_mentions_pins(server):
    server.fault = lambda handler, _: handler.reply(403)
    with open_index(server.settings) as client, pytest.raises(WitboxError, match="--pin or --key"):
        client.releases(Name("acme", "hello"))
