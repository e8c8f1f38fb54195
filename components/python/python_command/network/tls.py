"""Stands in for `ssl`. The host makes each TLS connection and always verifies it, whatever is set here."""

from typing import Any, NoReturn

OPENSSL_VERSION = "OpenSSL on the host"
OPENSSL_VERSION_INFO = (3, 0, 0, 0, 0)
HAS_SNI = True
CERT_NONE, CERT_OPTIONAL, CERT_REQUIRED = range(3)
PROTOCOL_TLS, PROTOCOL_TLS_CLIENT = 2, 16


class SSLError(OSError):
    pass


class SSLCertVerificationError(SSLError, ValueError):
    pass


CertificateError = SSLCertVerificationError


class Purpose:
    SERVER_AUTH = "serverAuth"


class SSLSocket:
    """There are none, but `asyncio` and others ask whether a socket is one."""


class SSLContext:
    check_hostname = True
    verify_mode = CERT_REQUIRED
    post_handshake_auth = None

    def __init__(self, protocol: int = PROTOCOL_TLS_CLIENT) -> None:
        self.protocol = protocol

    def _leave_to_host(self, *_: Any, **__: Any) -> None:
        """Which authorities and protocols to accept is for the sandbox's owner to say."""

    load_default_certs = load_verify_locations = set_alpn_protocols = _leave_to_host

    def load_cert_chain(self, *_: Any, **__: Any) -> NoReturn:
        raise SSLError("this sandbox cannot present a client certificate")

    def wrap_socket(self, *_: Any, **__: Any) -> NoReturn:
        raise SSLError("this sandbox has no sockets: use urllib.request, requests or httpx")


def create_default_context(*_: Any, **__: Any) -> SSLContext:
    return SSLContext()


_create_default_https_context = _create_unverified_context = create_default_context
