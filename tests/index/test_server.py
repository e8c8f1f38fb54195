import json
import os
import random
import shutil
import socket
import subprocess
import sys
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
from witbox_index import upload
from witbox_index.publisher import add_member, give_notice
from witbox_index.server.app import create_app
from witbox_index.submission import Refused, Submission, sign_release
from witbox_index.tokens import Tokens
from witbox_registry.errors import WitboxError
from witbox_registry.indexes.settings import IndexSettings, index_for, save_index
from witbox_registry.names import parse_release
from witbox_registry.signing.keys import PrivateKey, signing_key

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


def test_from_init_to_revoke_on_the_command_line(project, cli, tmp_path, monkeypatch):
    def ok(*arguments):
        status, output, errors = cli(*arguments)
        assert status == 0, errors
        return output

    def publish_file(version, *options):
        (tmp_path / "x.wasm").write_bytes(make_component(version=version))
        return cli("publish", tmp_path / "x.wasm", *options)

    folder = tmp_path / "served"
    root = next(word for word in ok("index", "init", folder).split() if word.startswith("sha256:"))
    command = [sys.executable, "-m", "witbox_cli", "index", "serve", folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            monkeypatch.setenv("TOKEN", ok("index", "token", folder, "--namespace", "acme").strip())
            with other_home(tmp_path / "author"):
                ok("index", "add", "corp", url, "--root", root, "--namespace", "acme", "--token-env", "TOKEN")
                assert publish_file("1.0.0")[0] == 0
                (project / "sandbox.toml").write_text("[sandbox]\nstandard = false\n")
                ok("install", "acme:hello")
                ok("key", "new", "ci")
                assert "may not sign" in publish_file("1.1.0", "--key", "ci")[2]
                ok("owner", "add", "acme", "--key", "ci")
                assert publish_file("1.1.0", "--key", "ci")[0] == 0
                ok("yank", "acme:hello@1.0.0")
            monkeypatch.chdir(shutil.copytree(project, tmp_path / "clone"))
            with other_home(tmp_path / "laptop"):
                ok("install", "--locked")
                assert ok("call", "acme:hello", "answer", "{}") == "42\n"
            with other_home(tmp_path / "author"):
                ok("revoke", "acme:hello@1.0.0", "--reason", "it leaks")
                ci = next(
                    row for row in json.loads(ok("owner", "list", "acme", "--json")) if row["role"] != "owner"
                )
                ok("owner", "revoke", "acme", ci["id"], "--keep-releases")
                assert "revoked" in publish_file("1.2.0", "--key", "ci")[2]
            with other_home(tmp_path / "laptop"):
                assert "it leaks" in cli("verify")[2]
                assert "it leaks" in cli("call", "acme:hello", "answer", "{}")[2]
                ok("update")
                assert "1.1.0" in ok("list")
        finally:
            server.terminate()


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


def test_a_second_tool_on_the_same_runtime_is_a_small_download(repository, tmp_path):
    app, sent = create_app(repository), []

    async def counting(scope, receive, send):
        async def count(message):
            sent.append(len(message.get("body", b"")))
            await send(message)

        await app(scope, receive, count)

    with serving(counting) as url:
        bind(url, repository)
        index, costs = index_for("acme"), []
        for seed, name in enumerate(["acme:first", "acme:second"]):
            publish(runtime_component(name, seed))
            with other_home(tmp_path / "laptop"):
                sent.clear()
                assert fetch(name, index=index).read() == runtime_component(name, seed)
                costs.append(sum(sent))
    assert costs[1] < costs[0] / 10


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
