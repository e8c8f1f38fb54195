import json
import random
import re
import sqlite3
from base64 import b64decode, b64encode
from contextlib import closing
from urllib.parse import quote

import pytest

from witbox import Sandbox, WitboxError
from witbox._http.credentials import Redactor

VALUE = 's3cr3t/"v+lue'
PLACEHOLDER = "witbox-secret-TOKEN-placeholder"


@pytest.fixture
def keeper(online, server, other):
    """Both servers are granted, and the secret is bound to the first."""

    def opened(hosts=(server.host,), **options):
        options = {"secrets": {"TOKEN": VALUE}, "env": {"OTHER": other.url}, **options}
        return online(["127.0.0.1", "*.test"], {"TOKEN": list(hosts)}, **options)

    return opened


def test_it_is_filled_in_only_in_headers(keeper, server):
    result = keeper().run('echo $TOKEN; curl -H "Authorization: Bearer $TOKEN" -d $TOKEN $URL/?$TOKEN')
    assert result.stdout == f"{PLACEHOLDER}\nhello\n"
    assert "the URL or the body had $TOKEN's placeholder" in result.stderr
    (seen,) = server.seen
    assert seen.headers["authorization"] == f"Bearer {VALUE}"
    assert (seen.path, seen.body) == (f"/?{PLACEHOLDER}", PLACEHOLDER.encode())


def test_it_is_filled_in_inside_basic_authentication(keeper, server):
    def basic(password):
        return "Basic " + b64encode(f"ada:{password}".encode()).decode()

    echoed = json.loads(keeper().run("curl -u ada:$TOKEN $URL/headers").stdout)
    assert server.seen[0].headers["authorization"] == basic(VALUE)
    assert echoed["Authorization"] == basic(PLACEHOLDER)


@pytest.mark.parametrize("url", ["$OTHER", "-L $URL/redirect?to=$OTHER"])
def test_another_host_gets_the_placeholder(keeper, other, url):
    result = keeper().run(f'curl -H "X-Key: $TOKEN" {url}')
    assert other.seen[0].headers["x-key"] == PLACEHOLDER
    assert "std:curl may not send the secret TOKEN" in result.stderr
    assert len(result.denials) == 1


def test_it_can_be_bound_to_a_method_and_a_path(keeper, server):
    keeper([f"GET {server.host}/v1/*"]).run(
        'c() { curl -H "X-Key: $TOKEN" "$@"; }; c $URL/v1/a $URL/v2; c -d x $URL/v1/a'
    )
    assert [seen.headers["x-key"] for seen in server.seen] == [VALUE, PLACEHOLDER, PLACEHOLDER]


def test_every_holder_must_be_granted_it(keeper, server):
    grants = {
        "std:curl": {"http": [server.host], "secrets": {"TOKEN": {"hosts": [server.host]}}},
        "std:python": {"http": [server.host], "spawn": ["std:curl", "std:sh"]},
    }
    keeper(grants=grants).run("""python -c 'import os; os.system("curl -H X-Key:$TOKEN $URL")'""")
    assert server.seen[0].headers["x-key"] == PLACEHOLDER


@pytest.mark.parametrize("path", ["headers", "headers?coding=gzip"])
def test_an_echo_is_redacted(keeper, path):
    head, _, body = keeper().run(f'curl -i -H "X-Key: $TOKEN" $URL/{path}').stdout.partition("\r\n\r\n")
    assert f"X-Echo: {PLACEHOLDER}" in head
    assert json.loads(body)["X-Key"] == PLACEHOLDER


def test_a_later_echo_is_redacted(keeper):
    result = keeper().run('curl -o /dev/null -H "X-Key: $TOKEN" $URL; curl $URL/first')
    assert json.loads(result.stdout)["x-key"] == PLACEHOLDER


def test_a_reply_that_cannot_be_searched_is_refused(keeper):
    result = keeper().run('curl -H "X-Key: $TOKEN" $URL/headers?coding=br')
    assert (result.exit_code, result.stdout) == (61, "")


def test_another_host_cannot_confirm_a_guess(keeper):
    assert keeper().run("curl --data-binary @- $OTHER/echo", stdin=VALUE.encode()).stdout == VALUE


def test_redaction_is_the_same_however_a_body_is_cut():
    rng, value = random.Random(7), VALUE.encode()
    spellings = [value, json.dumps(VALUE)[1:-1].encode(), quote(VALUE, "").encode()]
    for _ in range(300):
        pieces = rng.choices([*spellings, value[:5], b"\n", b" ", b"filler"], k=12)
        body, redactor, cleaned = b"".join(pieces), Redactor({"TOKEN": value}, []), b""
        while body:
            cut = rng.randint(1, 30)
            cleaned, body = cleaned + redactor.feed(body[:cut]), body[cut:]
        wanted = b"".join(PLACEHOLDER.encode() if piece in spellings else piece for piece in pieces)
        assert cleaned + redactor.finish() == wanted


@pytest.mark.parametrize("prefix", [b"", b"a", b"ab"])
def test_base64_is_redacted_at_any_offset(prefix):
    value = VALUE.encode()
    assert PLACEHOLDER.encode() in Redactor({"TOKEN": value}, []).clean(b64encode(prefix + value + b"tail"))


def test_it_leaves_the_network_unencrypted_only_for_a_named_port(keeper, other, monkeypatch):
    monkeypatch.setenv("WITBOX_HTTP_PROXY", other.url)
    script = 'curl -H "X-Key: $TOKEN" far.test'
    result = keeper(["far.test"]).run(script)
    assert (result.exit_code, other.seen) == (126, [])
    assert "unencrypted" in result.stderr
    keeper(["far.test:80"]).run(script)
    assert other.seen[0].headers["x-key"] == VALUE


def test_it_is_read_when_it_is_needed(keeper, server, monkeypatch):
    box, script = keeper(secrets={"TOKEN": {"env": "CI_TOKEN"}}), 'curl -H "X-Key: $TOKEN" $URL'
    monkeypatch.delenv("CI_TOKEN", raising=False)
    assert box.run("curl $URL").exit_code == 0
    with pytest.raises(WitboxError, match="CI_TOKEN, which is not set"):
        box.run(script)
    monkeypatch.setenv("CI_TOKEN", "two\nlines")
    with pytest.raises(WitboxError, match="secret TOKEN is empty, or has a line break"):
        box.run(script)
    monkeypatch.setenv("CI_TOKEN", " padded\r\n")
    box.run(script)
    assert server.seen[-1].headers["x-key"] == "padded"


def test_it_is_in_no_log_journal_or_snapshot(keeper, server, tmp_path):
    box = keeper(audit=tmp_path / "audit")
    box.run('curl -H "X-Key: $TOKEN" $URL/headers | tee echoed', record=tmp_path / "journal")
    box.snapshot(tmp_path / "snapshot")
    assert server.seen[0].headers["x-key"] == VALUE
    assert '"secrets": ["TOKEN"]' in (tmp_path / "audit").read_text()
    kept = [(tmp_path / name).read_bytes() for name in ("audit", "snapshot")]
    with closing(sqlite3.connect(tmp_path / "journal")) as journal:
        dump = "\n".join(journal.iterdump())
    pieces = re.findall(r'"((?:[A-Za-z0-9+/=]{4})+)"', dump)
    kept.append(b"".join([dump.encode(), *map(b64decode, pieces)]))
    assert [b'"X-Key": "witbox-secret' in content for content in kept] == [False, True, True]
    assert not any(b"s3cr3t" in content for content in kept)


@pytest.mark.parametrize("coding", ["gzip", "deflate"])
@pytest.mark.parametrize("missing", [1, 12])
def test_a_compressed_reply_that_is_cut_off_is_a_failure(keeper, coding, missing):
    script = "curl -H X-Key:$TOKEN " + f"'{{}}/packed?coding={coding}&missing={{}}'"
    box = keeper()
    url = box.run("printf $URL").stdout
    assert box.run(script.format(url, 0)).stdout == "packed\n" * 50
    assert box.run(script.format(url, missing)).exit_code != 0


def test_a_short_body_is_written_in_one_piece(keeper):
    box = keeper()
    for body in ("x" * 300, "{\n" + "x" * 300 + "\n}"):
        pieces = []
        box.run("curl --data-binary @- $URL/slow_echo", stdin=body, on_stdout=pieces.append)
        assert pieces == [body.encode()]


@pytest.mark.parametrize("route", ["inside", "link to it", "link to the mount", "hard link", "not there yet"])
@pytest.mark.parametrize("kind", [{}, {"write": True}, {"copy": True}])
def test_its_file_cannot_be_in_a_mount(tmp_path, route, kind):
    (folder := tmp_path / "folder/deep").mkdir(parents=True)
    (file := folder / "token").write_text(VALUE)
    mounted, named = folder.parent, tmp_path / "named"
    match route:
        case "link to it":
            named.symlink_to(file)
        case "hard link":
            named.hardlink_to(file)
        case "link to the mount":
            (mounted := tmp_path / "alias").symlink_to(folder.parent)
            named = file
        case _:
            named = file if route == "inside" else folder / "later/token"
    with pytest.raises(WitboxError, match=r"secret TOKEN, .* can be read through the mount at /data"):
        Sandbox(secrets={"TOKEN": {"file": str(named)}}, mounts={"/data": {"path": mounted, **kind}})


def test_its_file_cannot_be_in_a_mount_of_a_sandbox_file(project, cli):
    (project / "token").write_text(VALUE)
    (project / "sandbox.toml").write_text('[secrets]\nTOKEN = { file = "token" }\n')
    assert cli("install", "--yes")[0] == 0
    Sandbox.from_file().close()
    with pytest.raises(WitboxError, match="can be read through the mount"):
        Sandbox.from_file(mounts={"/data": project})


def test_it_is_filled_in_the_fields_that_the_owner_named(keeper, server, other):
    box = keeper(secrets={"TOKEN": {"value": VALUE, "query": ["key", "auth[key]"], "form": ["secret"]}})
    assert "headers or the query parameter key or" in box.instructions()
    filled = quote(VALUE, "")
    result = box.run(
        'curl -d "a=1&secret=$TOKEN&b=2" "$URL/echo?key=$TOKEN"; curl $URL?auth%5Bkey%5D=$TOKEN >a'
    )
    assert (server.seen[0].path, server.seen[0].body) == (
        f"/echo?key={filled}",
        f"a=1&secret={filled}&b=2".encode(),
    )
    assert server.seen[1].path == f"/?auth%5Bkey%5D={filled}"
    assert result.stdout == f"a=1&secret={PLACEHOLDER}&b=2"

    server.seen.clear()
    near_misses = [
        '"$URL/?secret=$TOKEN&monkey=$TOKEN&key=x$TOKEN&key=${TOKEN}x&note=;key=$TOKEN"',
        '"$URL/key=$TOKEN"',
        "-d key=$TOKEN -d note=secret=$TOKEN $URL",
        "-H Content-Type:text/plain -d secret=$TOKEN $URL",
        "-d secret=$TOKEN $OTHER/?key=$TOKEN",
    ]
    result = box.run("\n".join(f"curl {arguments}" for arguments in near_misses))
    assert result.stderr.count("had $TOKEN's placeholder") == len(server.seen + other.seen) == 5
    assert "s3cr3t" not in repr(server.seen + other.seen)


def test_a_form_that_carried_it_replays_without_it(keeper, server, tmp_path):
    box = keeper(secrets={"TOKEN": {"value": VALUE, "form": ["secret"]}})
    recorded = box.run("curl -d secret=$TOKEN $URL/echo", record=tmp_path / "journal")
    assert b"s3cr3t" in server.seen[0].body and b"s3cr3t" not in (tmp_path / "journal").read_bytes()
    assert Sandbox.replay(tmp_path / "journal").stdout == recorded.stdout == f"secret={PLACEHOLDER}"


def test_a_sandbox_files_fields_need_trust(project, cli):
    (project / "sandbox.toml").write_text('[secrets]\nTOKEN = { env = "TOKEN", form = ["note"] }\n')
    assert "put the secret TOKEN in the form field note" in cli("run", "true")[2]
    for wrong in ({"env": "T", "form": "a&b"}, {"value": VALUE, "forms": []}, {"form": ["a"]}):
        with pytest.raises(WitboxError, match="form") as raised:
            Sandbox(secrets={"TOKEN": wrong})
        assert "s3cr3t" not in str(raised.value)
