"""`wasi:http` as a guest in any language uses it, without a client's help."""

import ast

import pytest

from witbox import Sandbox

REQUEST = "http.OutgoingRequest(http.Fields())"
IMMUTABLE = "Err(value=HeaderError_Immutable())"
TRAILERS = [("x-sum", b"a: b"), ("x-sum", b"\xe5"), ("grpc-status", b"0")]


@pytest.fixture
def box(open_box, server):
    grant = {"http": [server.host], "secrets": {"KEY": {"hosts": [server.host]}}}
    return open_box("broker", grants={"probe:broker": grant}, secrets={"KEY": "a-real-secret"})


def evaluate(box, expression):
    return box.call("broker", "evaluate", {"expression": expression})


def test_a_messages_headers_are_immutable_and_their_clone_is_not(box, server):
    changes = "attempt(fields.append, 'a', b'1'), attempt(fields.clone().append, 'a', b'1')"
    assert evaluate(box, f"[fields := {REQUEST}.headers(), {changes}][1:]") == f"[{IMMUTABLE}, None]"
    assert evaluate(box, f"exchange('{server.host}', '/echo')") == f"(b'sent', None, {IMMUTABLE})"


@pytest.mark.parametrize(
    ("setter", "valid", "invalid"),
    [
        ("set_method(http.Method_Other({!r}))", ["PROPFIND", "M-1"], ["", "GET /", "GET\r\n", "É"]),
        ("set_scheme(http.Scheme_Other({!r}))", ["git+ssh"], ["", "1x", "http://"]),
        (
            "set_authority({!r})",
            [None, "a.test:80", "[::1]", "u:p@a"],
            ["", "a b", "a/b", "a:b", "[::1", "a\n"],
        ),
        ("set_path_with_query({!r})", [None, "", "/a?b=%20"], ["/a b", "/\r\nHost: x"]),
    ],
)
def test_a_setter_refuses_what_http_cannot_spell(box, setter, valid, invalid):
    attempts = ", ".join(
        f"attempt(lambda: {REQUEST}.{setter.format(one)}) is None" for one in valid + invalid
    )
    assert evaluate(box, f"[{attempts}]") == repr([True] * len(valid) + [False] * len(invalid))


def test_trailers_go_both_ways_and_into_a_journal(box, server, tmp_path):
    box.write(
        "expression", f"exchange('{server.host}', '/trailers', {TRAILERS}, [('content-length', b'4')])[:2]"
    )
    script = 'broker evaluate --expression "$(< expression)"'
    for result in (
        box.run(script),
        box.run(script, record=tmp_path / "run.db"),
        Sandbox.replay(tmp_path / "run.db"),
    ):
        assert ast.literal_eval(result.stdout) == (b"sent", TRAILERS), result
    assert [seen.headers["trailer"] for seen in server.seen] == ["X-Sum, Grpc-Status"] * 2


def test_trailers_go_over_tls(open_box, secure):
    box = open_box("broker", grants={"probe:broker": {"http": secure.grant}})
    sent = f"exchange('api.example.test:{secure.port}', '/trailers', {TRAILERS}, secure=True)[1]"
    assert evaluate(box, sent) == repr(TRAILERS)


def test_a_secret_is_taken_out_of_trailers(box, server):
    key = box.run("echo $KEY").stdout.strip().encode()
    assert evaluate(box, f"exchange('{server.host}', '/trailers', None, [('x-key', {key})])[1]") == repr(
        [("x-key", key)]
    )
    assert server.seen[0].headers["x-key"] == "a-real-secret"


@pytest.mark.parametrize(
    ("trailers", "code"),
    [
        ("[('x', b'x' * 9000)]", "HttpRequestTrailerSectionSize"),
        ("[('content-length', b'1')]", "HttpProtocolError"),
    ],
)
def test_trailers_that_cannot_be_sent_are_an_error(box, server, trailers, code):
    assert code in evaluate(box, f"exchange('{server.host}', '/trailers', {trailers})")
    assert server.seen == []


def test_the_largest_trailers_fit_and_larger_ones_from_a_server_are_an_error(box, server):
    assert (
        evaluate(box, f"len(exchange('{server.host}', '/trailers', [('x', b'x' * 8159)])[1][0][1])") == "8159"
    )
    assert "ErrorCode" in evaluate(
        box, f"exchange('{server.host}', '/trailers', None, [('x-key', b'x' * 9000)])"
    )
