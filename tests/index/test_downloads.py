import gzip
import ssl
import threading
import time
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.serialization import Encoding

from support.components import make_component, publish
from support.indexes import fetch, files_in, runtime_component, served
from support.static_server import static_server
from witbox_registry.backends import transfer
from witbox_registry.errors import WitboxError
from witbox_registry.opening import open_index
from witbox_registry.signing.keys import PrivateKey
from witbox_registry.store import Store


@pytest.fixture
def server(corp, tmp_path, impatient):
    publish(make_component())
    with static_server(tmp_path / "corp") as running:
        yield running


def busy(status, **headers):
    return lambda handler, body: handler.reply(status, b"busy", **headers)


def cut_off(handler, body):
    handler.close_connection = True
    return handler.reply(200, body[:20], length=len(body))


def hung_up(handler, body):
    handler.close_connection = True
    return True


def cut_off_gzip(handler, body):
    return handler.reply(200, gzip.compress(body)[:-12], Content_Encoding="gzip")


def endless(status=200, **headers):
    def fault(handler, body):
        handler.reply(status, length=1 << 60, **headers)
        while True:
            handler.wfile.write(bytes(1 << 16))

    return fault


def bomb(handler, body):
    return handler.reply(200, gzip.compress(bytes(30 << 20), 1), Content_Encoding="gzip")


def on(part, fault, times=None):
    """The fault, for the paths that have `part` in them, so many times."""
    met = []

    def sometimes(handler, body):
        if part in handler.path and len(met) != times:
            met.append(handler.path)
            return fault(handler, body)
        return False

    return sometimes


PASSING = {
    "429": busy(429),
    "500": busy(500),
    "503": busy(503),
    "cut": cut_off,
    "gone": hung_up,
    "gzip": cut_off_gzip,
}


@pytest.mark.parametrize("fault", PASSING.values(), ids=PASSING)
def test_a_passing_fault_is_retried_and_a_lasting_one_reported(server, home, fault):
    server.fault = on("pieces/", fault)
    with pytest.raises(WitboxError, match="Cannot reach"):
        fetch(index=served(server))
    assert files_in(home / "store") == {}
    server.fault = on("pieces/", fault, times=4)
    assert fetch(index=served(server)).read() == make_component()


@pytest.mark.parametrize(
    ("part", "fault", "message"),
    [
        ("1.root", endless(), "longer than"),
        ("timestamp", endless(), "longer than"),
        ("pieces/", endless(), "longer than"),
        ("pieces/", bomb, "longer than"),
        ("pieces/", endless(404), "is missing"),
        ("2.root", busy(503), "503"),
        ("timestamp", busy(200), "tampered"),
        ("timestamp", busy(418), "418"),
        ("timestamp", busy(401), "--token-env"),
        ("timestamp", busy(429, Retry_After="3600"), "429"),
        ("timestamp", endless(302, Location="/metadata/timestamp.json"), "redirects over"),
    ],
)
def test_a_bad_reply_ends_in_a_clear_error(server, home, part, fault, message):
    server.fault = on(part, fault)
    with pytest.raises(WitboxError, match=message):
        fetch(index=served(server))
    assert files_in(home / "store") == {}


def test_the_pause_that_a_server_asks_for_is_kept(server, monkeypatch):
    pauses = []
    monkeypatch.setattr(transfer.time, "sleep", pauses.append)
    server.fault = on("timestamp", busy(429, Retry_After="7"), times=1)
    fetch(index=served(server))
    assert pauses == [7]


def test_a_trickle_is_given_up_on(server, monkeypatch):
    def trickle(handler, body):
        handler.reply(200, length=len(body))
        for byte in body:
            handler.wfile.write(bytes([byte]))
            time.sleep(0.02)
        return True

    monkeypatch.setattr(transfer, "RETRY_POLICY", transfer.RetryPolicy(attempts=1, silence=1))
    server.fault = on("1.root", trickle)
    with pytest.raises(WitboxError, match=r"too slowly|timed out"):
        fetch(index=served(server))


def test_gzip_and_403_for_a_missing_file_are_understood(server):
    def like_a_bucket(handler, body):
        assert handler.headers["Accept-Encoding"] == "gzip"
        return (
            handler.reply(200, gzip.compress(body), Content_Encoding="gzip") if body else handler.reply(403)
        )

    server.fault = like_a_bucket
    assert fetch(index=served(server)).read() == make_component()


def test_a_token_does_not_follow_a_redirect_elsewhere(server, tmp_path, monkeypatch):
    monkeypatch.setenv("CORP_TOKEN", "secret\n")
    with static_server(tmp_path / "corp") as mirror:
        server.fault = on(
            "pieces/", lambda handler, _: handler.reply(307, Location=mirror.url + handler.path)
        )
        assert fetch(index=served(server, token_env="CORP_TOKEN")).read() == make_component()
    assert {headers["Authorization"] for _, headers in server.requests} == {"Bearer secret"}
    assert [headers.get("Authorization") for _, headers in mirror.requests] == [None]


def test_a_proxy_is_used(server, tmp_path, monkeypatch):
    with static_server(tmp_path / "corp") as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        fetch(index=served(server))
    assert server.requests == []
    assert all(path.startswith(server.url) for path, _ in proxy.requests)


@pytest.fixture
def tls(tmp_path):
    key, now = PrivateKey.generate(), datetime.now(UTC)
    name, day = x509.Name.from_rfc4514_string("CN=test"), timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.secret.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False)
        .sign(key.secret, hashes.SHA256())
    )
    key.save(tmp_path / "tls.key")
    (tmp_path / "tls.pem").write_bytes(certificate.public_bytes(Encoding.PEM))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "tls.pem", tmp_path / "tls.key")
    return context


def test_a_private_authority_is_trusted_once_named(server, tls, tmp_path, monkeypatch):
    with static_server(tmp_path / "corp", tls) as secure:
        with pytest.raises(WitboxError, match="SSL_CERT_FILE"):
            fetch(index=served(secure))
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "tls.pem"))
        assert fetch(index=served(secure)).read() == make_component()

        secure.fault = lambda handler, _: handler.reply(302, Location=server.url + handler.path)
        with pytest.raises(WitboxError, match="not encrypted"):
            fetch(index=served(secure))
    assert server.requests == []


def test_pieces_come_in_parallel(server):
    for number in range(3):
        publish(make_component(f"acme:tool{number}"))
    all_waiting = threading.Barrier(4, timeout=20)
    server.fault = on("pieces/", lambda handler, body: all_waiting.wait() is None)
    with open_index(served(server)) as client:
        wanted = [client.releases(listing.name)[0] for listing in client.catalog()]
        assert len(client.fetch(wanted, Store())) == 4


def test_a_second_tool_on_the_same_runtime_is_a_small_download(server):
    for number in range(3):
        publish(runtime_component(f"acme:tool{number}", number))
    costs = []
    for number in (2, 1, 0):
        server.sent.clear()
        assert fetch(f"acme:tool{number}", index=served(server)).read() == runtime_component(
            f"acme:tool{number}", number
        )
        costs.append(sum(server.sent))
    assert costs[0] > 1_000_000
    assert max(costs[1:]) < 60_000
