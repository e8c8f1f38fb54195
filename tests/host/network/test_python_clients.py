"""Each program asserts for itself, since importing a client is the costly part."""

import textwrap

import pytest

PRELUDE = """
import contextlib, json, os
URL, SECURE, UNTRUSTED, DENIED, CLOSED = map(os.environ.get, "URL SECURE UNTRUSTED DENIED CLOSED".split())

@contextlib.contextmanager
def raises(kind, text=""):
    try:
        yield
    except kind as error:
        assert text in str(error), error
    else:
        raise AssertionError(f"no {kind}")
"""


@pytest.fixture
def check(online, server, secure, other, closed_port):
    variables = {
        "SECURE": secure.url,
        "UNTRUSTED": f"https://other.example.test:{secure.port}",
        "DENIED": other.url,
        "CLOSED": f"http://127.0.0.1:{closed_port}",
    }
    grant = [server.host, f"127.0.0.1:{closed_port}", *secure.grant]
    box = online(grant, {"TOKEN": ["api.example.test"]}, secrets={"TOKEN": "hidden-value"}, env=variables)

    def run(program):
        result = box.run(
            "python -W error -", stdin=(PRELUDE + textwrap.dedent(program)).encode(), timeout=120
        )
        assert result.exit_code == 0, result.stderr
        assert result.stderr.splitlines() == [denial.reason for denial in result.denials]
        assert secure.seen[0].headers["x-key"] == "hidden-value"
        assert other.seen == []

    return run


def test_witbox_guest(check, server):
    check("""
        from witbox_guest import ToolError, http, secret

        key = {"X-Key": secret("TOKEN")}
        assert http.get(SECURE + "/headers", headers=key).json()["X-Key"] == secret("TOKEN")
        with raises(ToolError, "no secret OTHER"):
            secret("OTHER")

        reply = http.get(URL + "/é?a=1", params={"b": [2, 3]}, auth=("ada", "pw")).raise_for_status()
        assert (reply.status, reply.text, reply.headers["Content-TYPE"]) == (200, "hello\\n", "text/plain")
        assert http.post(URL + "/echo", json={"a": None}).json() == {"a": None}
        assert http.put(URL + "/echo", data={"a": "b c"}).content == b"a=b+c"
        assert http.head(URL).headers["content-length"] == "6"
        with http.get(URL + "/endless", stream=True) as endless:
            assert next(endless.stream) == b"y\\n"

        assert http.post(URL + "/redirect?to=/echo&code=307", data="kept").text == "kept"
        assert http.post(URL + "/redirect?to=/echo", data="lost").text == ""
        assert http.get(URL + "/loop", follow_redirects=False).status == 302
        assert "Authorization" not in http.get(f"{URL}/redirect?to={SECURE}/headers", auth=("a", "b")).json()

        for kind, text, url in [
            (http.Denied, "grants", DENIED),
            (http.Denied, DENIED, f"{URL}/redirect?to={DENIED}"),
            (http.Unreachable, "refused", CLOSED),
            (http.Unreachable, "certificate", UNTRUSTED),
            (http.StatusError, "404", URL + "/status?code=404"),
            (http.Error, "redirects", URL + "/loop"),
            (http.Error, "cut short", URL + "/cut"),
            (http.Error, "valid http", "no/scheme"),
            (http.Error, "too long", URL + "/" + "x" * 40000),
        ]:
            with raises(kind, text):
                http.get(url).raise_for_status()
        with raises(TimeoutError):
            http.get(URL + "/stall?after=some", timeout=0.1)
    """)
    assert server.seen[0].path == "/%C3%A9?a=1&b=2&b=3"
    assert server.seen[0].headers["authorization"] == "Basic YWRhOnB3"


def test_the_standard_library(check):
    check("""
        import http.client, ssl
        from urllib.error import HTTPError, URLError
        from urllib.request import Request, urlopen, urlretrieve

        keyed = Request(SECURE + "/headers", headers={"X-Key": os.environ["TOKEN"]})
        with urlopen(keyed, context=ssl.create_default_context()) as reply:
            assert json.load(reply)["X-Key"] == os.environ["TOKEN"]
        with urlopen(URL + "/redirect?to=/b") as reply:
            assert (reply.reason, reply.url, reply.read()) == ("OK", URL + "/b", b"hello\\n")
        chunks = [b"a\\r\\n0\\r\\n\\r\\n", b"b"]
        assert urlopen(URL + "/echo", iter(chunks)).read() == b"".join(chunks)
        assert os.path.getsize(urlretrieve(URL, "saved")[0]) == 6
        try:
            urlopen(URL + "/status?code=404")
        except HTTPError as error:
            with error:
                seen = error.code, error.read()
        assert seen == (404, b"no\\n")
        for text, url in [("grants", DENIED), ("refused", CLOSED), ("certificate", UNTRUSTED)]:
            with raises(URLError, text):
                urlopen(url)
        with raises(TimeoutError):
            urlopen(URL + "/stall", timeout=0.1)

        connection = http.client.HTTPSConnection(SECURE.removeprefix("https://"))
        for body in (b"first", b"second"):
            connection.request("POST", "/echo", body)
            assert connection.getresponse().read() == body
    """)


def test_requests(check):
    check("""
        import requests

        assert requests.get(SECURE, headers={"X-Key": os.environ["TOKEN"]}).text == "hello\\n"
        assert requests.post(URL + "/echo", json=[1]).json() == [1]
        assert b"content" in requests.post(URL + "/echo", files={"f": b"content"}).content
        assert requests.post(URL + "/echo", data=iter([b"a", b"b"])).text == "ab"
        assert requests.get(URL + "/gzip").text == "packed\\n"
        with requests.Session() as session:
            session.get(URL + "/cookie?set=a%3D1")
            assert session.get(URL + "/redirect?to=/headers").json()["Cookie"] == "a=1"
        with requests.get(URL + "/endless", stream=True) as endless:
            assert next(endless.iter_lines()) == b"y"
        for kind, text, url in [
            (requests.ConnectionError, "grants", DENIED),
            (requests.ConnectionError, "refused", CLOSED),
            (requests.exceptions.SSLError, "certificate", UNTRUSTED),
            (requests.HTTPError, "404", URL + "/status?code=404"),
        ]:
            with raises(kind, text):
                requests.get(url).raise_for_status()
        with raises(requests.Timeout):
            requests.get(URL + "/stall", timeout=0.1)
    """)


def test_httpx(check):
    check("""
        import asyncio, httpx

        client = httpx.Client(timeout=60, follow_redirects=True)
        assert client.get(SECURE, headers={"X-Key": os.environ["TOKEN"]}).text == "hello\\n"
        assert httpx.post(URL + "/echo", json=[1], timeout=60).json() == [1]
        assert client.get(URL + "/redirect?to=/gzip").text == "packed\\n"
        with client.stream("GET", URL + "/endless") as endless:
            assert next(endless.iter_lines()) == "y"
        for text, url in [("grants", DENIED), ("refused", CLOSED), ("certificate", UNTRUSTED)]:
            with raises(httpx.ConnectError, text):
                client.get(url)
        with raises(httpx.TimeoutException):
            client.get(URL + "/stall", timeout=0.1)

        async def main():
            async with httpx.AsyncClient(timeout=60) as client:
                return await asyncio.gather(*(client.post(URL + "/echo", content=text) for text in "ab"))

        assert [reply.text for reply in asyncio.run(main())] == ["a", "b"]
    """)
