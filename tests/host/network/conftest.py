"""Whatever a guard does, no request here can get further than a server of the test's own."""

import socket
import ssl
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from support.web import web_server

NAMES = ("127.0.0.1", "127.1", "localhost", "api.example.test", "other.example.test", "xn--bcher-kva.test")


@pytest.fixture(autouse=True)
def lookups(monkeypatch):
    """The names that were looked up. The resolver answers with loopback, or not at all."""
    asked = []

    def resolve(host, port, *_, **__):
        asked.append(host)
        if host not in NAMES:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", ("127.0.0.1", port))]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    for variable in ("WITBOX_HTTP_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(variable, raising=False)
    return asked


@pytest.fixture
def server():
    with web_server() as running:
        yield running


@pytest.fixture
def other():
    with web_server() as running:
        yield running


@pytest.fixture
def closed_port():
    """It is ours, and nothing listens on it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def secure(tmp_path, monkeypatch):
    """An https server for api.example.test, whose certificate SSL_CERT_FILE names."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.now(UTC), timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("api.example.test")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, file = serialization.Encoding.PEM, tmp_path / "server.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(certificate.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    monkeypatch.setenv("SSL_CERT_FILE", str(file))
    with web_server(context) as running:
        running.url = f"https://api.example.test:{running.port}"
        running.grant = ["*.example.test", running.host]
        yield running


@pytest.fixture
def online(open_box, server):
    """`online(["host"])` is a sandbox where curl and python have that grant, and `$URL` is `server`."""

    def opened(http=None, bound=None, **options):
        grant = {"http": [server.host] if http is None else http}
        grant["secrets"] = {name: {"hosts": hosts} for name, hosts in (bound or {}).items()}
        options["env"] = {"URL": server.url, "PORT": str(server.port), **options.get("env", {})}
        return open_box(**{"grants": {"std:curl": grant, "std:python": grant}, **options})

    return opened
