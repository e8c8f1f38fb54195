"""An author's own tests. They run in a pytest of their own, since the fakes provide `wit_world`."""

from witbox_guest.testing import NotFaked, Reply, fake

# isort: split
import asyncio
import http.client
import os
import urllib.request
from types import SimpleNamespace

import httpx
import pytest
import requests
from componentize_py_types import Err
from wit_world.exports.ranking import Rank
from wit_world.imports import atomics, query, wasi_keyvalue_store
from wit_world.imports import logging as wasi_logging
from wit_world.imports.query import find

import witbox_guest
from witbox_guest import ToolError, secret, setting, tools

URL = "https://shop.example.test/items"


def with_urllib(url, data, headers):
    with urllib.request.urlopen(urllib.request.Request(url, data, headers)) as response:
        return response.read()


async def with_async_httpx(url, data, headers):
    async with httpx.AsyncClient() as client:
        return (await client.post(url, content=data, headers=headers)).content


CLIENTS = {
    "own": lambda url, data, headers: witbox_guest.http.post(url, data=data, headers=headers).content,
    "urllib": with_urllib,
    "requests": lambda url, data, headers: requests.post(url, data, headers=headers).content,
    "httpx": lambda url, data, headers: httpx.post(url, content=data, headers=headers).content,
    "async": lambda *arguments: asyncio.run(with_async_httpx(*arguments)),
}


@pytest.mark.parametrize("post", CLIENTS.values(), ids=CLIENTS)
def test_every_client_gets_the_answers(post):
    real = http.client.HTTPSConnection.connect
    with fake(http={f"POST {URL}": {"id": 1}, URL: "any other method"}, secrets={"SHOP_TOKEN": "t"}) as fakes:
        assert post(f"{URL}?a=1", b"[2]", {"X-Key": secret("SHOP_TOKEN")}) == b'{"id": 1}'
        with pytest.raises(NotFaked, match=f"POST {URL}/2"):
            post(f"{URL}/2", b"", {})
    sent = fakes.requests[0]
    assert (sent.url, sent.headers["x-key"], sent.json()) == (f"{URL}?a=1", "t", [2])
    assert http.client.HTTPSConnection.connect is real


def test_statuses_redirects_and_failures():
    answers = {
        "https://shop.example.test": Reply(status=302, headers={"Location": "/items"}),
        URL: lambda request: Reply(f"no {request.method}", status=404),
        f"{URL}?slow": witbox_guest.http.Timeout("too slow"),
    }
    with fake(http=answers):
        response = witbox_guest.http.get(setting("URL"))
        assert (response.status, response.text) == (404, "no GET")
        with pytest.raises(requests.Timeout):
            requests.get(f"{URL}?slow")


def test_settings_and_secrets_are_the_manifests(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "the developer's own")
    with fake(settings={"TEAM": "red"}, env={"SHOP_ZONE": "eu"}):
        assert (setting("TEAM"), os.environ["SHOP_ZONE"]) == ("red", "eu")
        with pytest.raises(ToolError, match="no secret SHOP_TOKEN"):
            secret("SHOP_TOKEN")
    assert "SHOP_ZONE" not in os.environ
    with fake(), pytest.raises(ToolError, match="TEAM has no value"):
        setting("TEAM")
    with pytest.raises(ValueError, match="Did you mean TEAM"), fake(settings={"TEAMS": ""}):
        pass


def test_tools():
    def refuse():
        raise PermissionError("not today")

    with fake(tools={"files.read_all": lambda path: {"a/b": [path.encode()]}, "pay": refuse}):
        assert tools.files.read_all(path="x") == {"a/b": [b"x"]}
        with pytest.raises(PermissionError, match="not today"):
            tools.pay()
        with pytest.raises(NotFaked, match="the tool refund"):
            tools.refund()


def test_interfaces_have_their_real_types():
    def search(text):
        if not text:
            raise ToolError("empty")
        return query.Hit(text, 3)

    class Cursor(list):
        last = staticmethod(lambda: "the last")

    assert Rank(1).place == 1
    with fake(imports={"acme:search/query": SimpleNamespace(find=search, Cursor=Cursor)}):
        assert (find("x").score, query.Cursor("ab"), query.Cursor.last()) == (3, ["a", "b"], "the last")
        with pytest.raises(Err, match="empty"):
            find("")
    with pytest.raises(NotFaked, match="find of acme:search/query"):
        find("x")
    with (
        pytest.raises(ValueError, match="Did you mean acme:search/query"),
        fake(imports={"acme:serch/query": 1}),
    ):
        pass


def test_the_store_and_the_log(caplog):
    with fake() as fakes, wasi_keyvalue_store.open("main") as bucket:
        fakes.buckets["main"]["n"] = b"4"
        assert atomics.increment(bucket, "n", 1) == 5
        wasi_logging.log(wasi_logging.Level.WARN, "db", "slow")
    assert (fakes.buckets, caplog.messages) == ({"main": {"n": b"5"}}, ["probe:shop: db: slow"])
