import os
import random
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import httpx
import pytest

from support.components import make_component, publish
from support.index_server import index_server, serving
from support.indexes import fetch, files_in, make_index, other_home, releases, runtime_component
from support.static_server import static_server
from witbox_index import roots, upload
from witbox_index.publisher import add_member, give_notice
from witbox_index.server import connections
from witbox_index.server.app import create_app
from witbox_index.submission import Refused, Submission, sign_release
from witbox_index.tokens import Tokens
from witbox_registry.errors import WitboxError
from witbox_registry.indexes.settings import IndexSettings, index_for, save_index
from witbox_registry.names import Name, parse_release
from witbox_registry.signing.keys import PrivateKey, signing_key
from witbox_registry.standard import standard_packages

pytestmark = pytest.mark.usefixtures("impatient")


@pytest.fixture
def repository(project, tmp_path, monkeypatch):
    made = make_index(tmp_path / "served", "folder", ())
    monkeypatch.setenv("TOKEN", Tokens(made).issue(["acme"])[0])
    return made


def bind(url, repository):
    save_index(IndexSettings("corp", url, repository.root, ("acme",), "TOKEN"))


@pytest.fixture
def web(repository):
    """A client of the server, to which `acme` is bound."""
    with index_server(repository) as url, httpx.Client(base_url=url) as client:
        bind(url, repository)
        yield client


def post(web, body, **headers):
    usual = {"Authorization": f"Bearer {os.environ['TOKEN']}", "Content-Type": upload.MEDIA_TYPE}
    return web.post(upload.ROUTE, content=body, headers={**usual, **headers})


def test_members_come_and_go_through_the_server(web, cli, tmp_path):
    def publish_as_ci(version):
        (tmp_path / "x.wasm").write_bytes(make_component(version=version))
        return cli("publish", tmp_path / "x.wasm", "--key", "ci")

    publish(make_component())
    cli("key", "new", "ci")
    assert "may not sign" in publish_as_ci("1.1.0")[2]
    assert cli("owner", "add", "acme", "--key", "ci")[0] == 0
    assert publish_as_ci("1.1.0")[0] == 0
    assert cli("owner", "revoke", "acme", signing_key("ci").principal.id, "--keep-releases")[0] == 0
    assert "revoked" in publish_as_ci("1.2.0")[2]
    assert fetch().manifest.key == "acme:hello@1.1.0"


def test_only_what_never_changes_may_be_cached(web, repository, tmp_path):
    publish(make_component())
    for file, content in files_in(tmp_path / "served").items():
        reply = web.get(str(file.relative_to(tmp_path / "served")))
        assert reply.content == content
        expected = "no-cache" if file.name == "timestamp.json" else "max-age=31536000, immutable"
        assert reply.headers["Cache-Control"] == f"public, {expected}"
        compressed = file.suffix == ".json" and len(content) >= 500
        assert ("Content-Encoding" in reply.headers) == compressed
    absent = web.get("/metadata/2.root.json")
    assert (absent.status_code, absent.headers["Cache-Control"]) == (404, "no-store")
    assert web.head("/metadata/timestamp.json").status_code == 200


@pytest.mark.parametrize(
    "path", ["/.lock", "/metadata/%2e%2e/%2e%2e/secret.json", "/metadata/", "/pieces/%00"]
)
def test_nothing_else_is_served(web, tmp_path, path):
    (tmp_path / "secret.json").write_text("{}")
    assert web.get(path).status_code == 404


def test_an_upload_takes_a_token_for_its_namespace(web, repository, tmp_path, monkeypatch):
    tokens, before = Tokens(repository), files_in(tmp_path / "served")
    revoked, token = tokens.issue(["acme"])
    tokens.revoke(token.id)
    cases = {
        "": "Set TOKEN",
        "witbox_unknown": "Check the token in TOKEN",
        revoked: "refused the token",
        tokens.issue(["acme"], timedelta(seconds=-1))[0]: "refused the token",
        tokens.issue([])[0]: "may only read",
        tokens.issue(["other"])[0]: "may upload to other, and not to acme",
    }
    for secret, complaint in cases.items():
        monkeypatch.setenv("TOKEN", secret)
        with pytest.raises(WitboxError, match=complaint):
            publish(runtime_component("acme:large", 1))
    assert files_in(tmp_path / "served") == before


def test_the_server_verifies_what_a_client_did_not(web, tmp_path):
    publish(make_component())
    before, following = files_in(tmp_path / "served"), make_component(version="1.1.0")
    cases = {
        "may not sign": sign_release(following, PrivateKey.generate()),
        "differs in digest": replace(
            sign_release(following, signing_key()), component=make_component(version="1.1.0", answer=7)
        ),
        "already published": sign_release(make_component(answer=7), signing_key()),
        "would break": sign_release(make_component(version="1.1.0", exports=("other",)), signing_key()),
        "not valid JSON": Submission(b"{"),
    }
    for complaint, submission in cases.items():
        with pytest.raises(Refused, match=complaint):
            upload.Uploader(index_for("acme")).submit(submission)
    assert files_in(tmp_path / "served") == before


def test_a_garbled_upload_is_the_uploaders_fault(web):
    body, generator = upload.encode_upload(sign_release(make_component(), signing_key())), random.Random(1)
    assert post(web, body, **{"Content-Type": "text/plain"}).status_code == 415
    assert post(web, body + b"more").status_code == 400
    for _ in range(40):
        place = generator.randrange(len(body))
        assert post(web, body[:place]).status_code == 400
        assert post(web, body[:place] + b"\xff\xfe" + body[place + 2 :]).status_code in (400, 422)
    assert releases() == []


def test_an_upload_has_a_size_limit_whether_it_states_its_size_or_not(web, monkeypatch):
    monkeypatch.setattr(upload, "MAX_UPLOAD", 1 << 20)
    assert post(web, bytes(2 << 20)).status_code == 413
    assert post(web, iter([bytes(1 << 20)] * 2)).status_code == 413
    monkeypatch.setattr(upload, "MAX_COMPONENT_SIZE", 1 << 20)
    assert "over the limits" in post(web, upload.encode_upload(Submission(b"{}", bytes(2 << 20)))).text


def test_an_upload_whose_answer_is_lost_counts_once(repository):
    app, posts = create_app(repository), []

    async def losing_first_answers(scope, receive, send):
        async def lose(message):
            await send({**message, "status": 502} if "status" in message else message)

        if scope.get("method") == "POST":
            posts.append(scope)
        await app(scope, receive, lose if scope.get("method") == "POST" and len(posts) % 2 else send)

    with serving(losing_first_answers) as url:
        bind(url, repository)
        publish(make_component())
        give_notice(*parse_release("acme:hello@1.0.0"), "yank", "", signing_key())
        add_member("acme", PrivateKey.generate().principal, "publisher", signing_key())
        assert len(posts) == 6
        assert [(release.yanked, release.revision) for release in releases()] == [(True, 1)]


def test_eight_racing_uploads_lose_nothing(web):
    key = signing_key()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda minor: publish(make_component(version=f"1.{minor}.0"), key=key), range(8)))
    assert len(releases()) == 8


def test_a_private_index_is_read_with_a_token(repository, monkeypatch):
    with index_server(repository, private=True) as url, httpx.Client(base_url=url) as web:
        bind(url, repository)
        publish(make_component())
        reader = Tokens(repository).issue([])[0]
        for path in ("/", "/packages/acme:hello", "/metadata/timestamp.json"):
            assert web.get(path).status_code == 401
            assert web.get(path, headers={"Authorization": "Basic %%%"}).status_code == 401
            assert web.get(path, auth=("anyone", reader)).status_code == 200
        assert (
            web.get("/metadata/1.root.json", auth=("", reader)).headers["Cache-Control"].startswith("private")
        )
        assert web.post(upload.ROUTE, auth=("", os.environ["TOKEN"])).status_code == 401
        assert web.get("/health").json() == {"status": "ok"}
        monkeypatch.setenv("TOKEN", reader)
        assert fetch().read() == make_component()
        monkeypatch.delenv("TOKEN")
        with pytest.raises(WitboxError, match="Set TOKEN"):
            fetch()


def test_it_keeps_the_index_fresh_and_says_when_it_cannot(project, tmp_path):
    repository = make_index(tmp_path / "served", lifetime=timedelta(seconds=3))

    def await_health(status):
        deadline = time.monotonic() + 30
        while (reply := web.get("/health")).json()["status"] != status:
            assert time.monotonic() < deadline
            time.sleep(0.1)
        return reply.status_code

    with index_server(repository) as url, httpx.Client(base_url=url) as web:
        keys = repository.keyring.folder
        keys.rename(tmp_path / "away")
        assert await_health("expired") == 503
        failed = web.get("/")
        assert failed.status_code == 500
        assert str(tmp_path) not in failed.text
        (tmp_path / "away").rename(keys)
        assert await_health("ok") == 200
        assert web.get("/").status_code == 200


def test_a_second_python_tool_downloads_at_most_3_mb(repository, tmp_path):
    """Standard packages under new names stand in for anyone's tools in pure Python."""
    standard = standard_packages()
    app, sent = create_app(repository), []

    async def counting(scope, receive, send):
        async def count(message):
            sent.append(len(message.get("body", b"")))
            await send(message)

        await app(scope, receive, count)

    with serving(counting) as url:
        bind(url, repository)
        index, costs = index_for("acme"), []
        for short in ("findutils", "curl"):
            package = standard[Name("std", short)]
            component = replace(package.manifest, name=Name("acme", short)).embed(package.read())
            publish(component)
            with other_home(tmp_path / "laptop"):
                sent.clear()
                assert fetch(f"acme:{short}", index=index).read() == component
                costs.append(sum(sent))
    assert costs[1] <= 3_000_000 < costs[0]


def test_a_static_server_is_not_mistaken_for_one_that_takes_uploads(repository, tmp_path):
    with static_server(tmp_path / "served") as server:
        bind(server.url, repository)
        with pytest.raises(WitboxError, match="takes no uploads"):
            publish(make_component())


def test_it_does_not_start_without_its_port_or_its_keys(repository, cli, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, errors = cli("index", "serve", repository.location, "--port", taken.getsockname()[1])
    assert (status, "Choose another --port" in errors) == (1, True)
    with other_home(tmp_path / "laptop"):
        status, output, errors = cli("index", "serve", repository.location, "--port", 0)
    assert (status, output, "key is not on this machine" in errors) == (1, "", True)


def test_a_root_that_is_about_to_expire_or_has_expired_is_reported(project, tmp_path, monkeypatch, cli):
    monkeypatch.setattr(roots, "ROOT_LIFETIME", timedelta(days=30))
    repository = make_index(tmp_path / "served")
    assert "Run `witbox index rotate` before then" in cli("index", "refresh", repository.location)[2]
    with index_server(repository) as url:
        assert httpx.get(f"{url}/health").json() == {"status": "expiring"}
        monkeypatch.setattr(roots, "ROOT_LIFETIME", timedelta(days=-1))
        repository.rotate()
        assert httpx.get(f"{url}/health").status_code == 503
    assert "has expired" in cli("index", "refresh", repository.location)[2]


@pytest.mark.parametrize("sent", [b"", b"GET / HTTP/1.1\r\nHo", b"GET /health HTTP/1.1\r\nHost: x\r\n\r\nGE"])
def test_a_connection_that_asks_for_nothing_is_dropped(web, monkeypatch, sent):
    monkeypatch.setattr(connections, "SECONDS_TO_ASK", 0.2)
    with socket.create_connection(("127.0.0.1", web.base_url.port), timeout=20) as connection:
        connection.sendall(sent)
        received = b"".join(iter(lambda: connection.recv(4096), b""))
    assert received.count(b"HTTP/1.1 200") <= sent.count(b"\r\n\r\n")


def test_a_redirect_stays_under_the_public_path(repository):
    with index_server(repository, url="https://example.com/tools") as url:
        assert httpx.get(f"{url}/packages/a:b/?x=1").headers["Location"] == "/tools/packages/a:b?x=1"


def test_a_key_that_a_ci_job_made_does_not_claim_a_namespace_silently(web, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("CI", "true")
    (tmp_path / "x.wasm").write_bytes(make_component())
    assert "the namespace's only owner" in cli("publish", tmp_path / "x.wasm")[2]
