"""What `ssl` needs in order to load. A context holds settings, but opens no connection.

The host makes each TLS connection and always verifies it, whatever is set here.
"""

import os
from typing import Any, NoReturn, Self

OPENSSL_VERSION = "OpenSSL on the host"
OPENSSL_VERSION_INFO = _OPENSSL_API_VERSION = (3, 0, 0, 0, 0)
OPENSSL_VERSION_NUMBER = 0x30000000
_DEFAULT_CIPHERS = "DEFAULT"

HAS_SNI = HAS_ECDH = HAS_ALPN = HAS_TLSv1_2 = HAS_TLSv1_3 = True
HAS_NPN = HAS_PSK = HAS_PHA = HAS_SSLv2 = HAS_SSLv3 = HAS_TLSv1 = HAS_TLSv1_1 = False

CERT_NONE, CERT_OPTIONAL, CERT_REQUIRED = range(3)
PROTOCOL_TLS, PROTOCOL_TLSv1, PROTOCOL_TLSv1_1, PROTOCOL_TLSv1_2 = range(2, 6)
PROTOCOL_TLS_CLIENT, PROTOCOL_TLS_SERVER = 16, 17
PROTO_MINIMUM_SUPPORTED, PROTO_MAXIMUM_SUPPORTED = -2, -1
PROTO_SSLv3, PROTO_TLSv1, PROTO_TLSv1_1, PROTO_TLSv1_2, PROTO_TLSv1_3 = range(0x300, 0x305)

OP_ALL = 0x80000050
OP_NO_SSLv2 = OP_SINGLE_DH_USE = OP_SINGLE_ECDH_USE = 0
OP_LEGACY_SERVER_CONNECT, OP_ENABLE_KTLS, OP_IGNORE_UNEXPECTED_EOF = 1 << 2, 1 << 3, 1 << 7
OP_NO_TICKET, OP_NO_COMPRESSION, OP_ENABLE_MIDDLEBOX_COMPAT = 1 << 14, 1 << 17, 1 << 20
OP_CIPHER_SERVER_PREFERENCE, OP_NO_SSLv3, OP_NO_TLSv1, OP_NO_TLSv1_2 = 1 << 22, 1 << 25, 1 << 26, 1 << 27
OP_NO_TLSv1_1, OP_NO_TLSv1_3, OP_NO_RENEGOTIATION = 1 << 28, 1 << 29, 1 << 30

VERIFY_DEFAULT, VERIFY_CRL_CHECK_LEAF, VERIFY_CRL_CHECK_CHAIN, VERIFY_X509_STRICT = 0, 4, 12, 32
VERIFY_ALLOW_PROXY_CERTS, VERIFY_X509_TRUSTED_FIRST, VERIFY_X509_PARTIAL_CHAIN = 64, 1 << 15, 1 << 19
HOSTFLAG_NEVER_CHECK_SUBJECT = 32

SSL_ERROR_SSL, SSL_ERROR_WANT_READ, SSL_ERROR_WANT_WRITE, SSL_ERROR_WANT_X509_LOOKUP = range(1, 5)
SSL_ERROR_SYSCALL, SSL_ERROR_ZERO_RETURN, SSL_ERROR_WANT_CONNECT, SSL_ERROR_EOF = range(5, 9)
SSL_ERROR_INVALID_ERROR_CODE = 10
ALERT_DESCRIPTION_HANDSHAKE_FAILURE, ALERT_DESCRIPTION_INTERNAL_ERROR = 40, 80

_PURPOSES = [
    (129, "serverAuth", "TLS Web Server Authentication", "1.3.6.1.5.5.7.3.1"),
    (130, "clientAuth", "TLS Web Client Authentication", "1.3.6.1.5.5.7.3.2"),
]


class SSLError(OSError):
    __module__ = "ssl"
    library = reason = None


class SSLCertVerificationError(SSLError, ValueError):
    __module__ = "ssl"


SSLEOFError, SSLSyscallError, SSLWantReadError, SSLWantWriteError, SSLZeroReturnError = (
    type(f"SSL{kind}Error", (SSLError,), {"__module__": "ssl"})
    for kind in ("EOF", "Syscall", "WantRead", "WantWrite", "ZeroReturn")
)


def _refuse(*_: Any, **__: Any) -> NoReturn:
    raise SSLError("this sandbox has no TLS of its own: use urllib.request, requests or httpx")


class MemoryBIO:
    __init__ = _refuse


class SSLSession:
    __init__ = _refuse


class _SSLContext:
    # `ssl.SSLContext` wraps these in properties, which need descriptors to delegate to.
    __slots__ = (
        *("_host_flags", "_msg_callback", "maximum_version", "minimum_version", "options", "protocol"),
        *("verify_flags", "verify_mode", "check_hostname", "post_handshake_auth", "keylog_filename"),
    )

    def __new__(cls, protocol: int) -> Self:
        context = super().__new__(cls)
        is_client = protocol == PROTOCOL_TLS_CLIENT
        defaults = {
            "protocol": protocol,
            "check_hostname": is_client,
            "verify_mode": CERT_REQUIRED if is_client else CERT_NONE,
            "verify_flags": VERIFY_X509_TRUSTED_FIRST,
            "minimum_version": PROTO_TLSv1_2,
            "maximum_version": PROTO_MAXIMUM_SUPPORTED,
            "options": OP_ALL | OP_NO_SSLv3 | OP_NO_COMPRESSION,
            "_host_flags": 0,
        }
        for name in _SSLContext.__slots__:
            vars(_SSLContext)[name].__set__(context, defaults.get(name))
        return context

    def _leave_to_host(self, *_: Any, **__: Any) -> None:
        """Which authorities, ciphers and protocols to accept is for the sandbox's owner to say."""

    load_verify_locations = set_default_verify_paths = set_ciphers = _set_alpn_protocols = _leave_to_host
    _wrap_socket = _wrap_bio = get_ca_certs = get_ciphers = cert_store_stats = _refuse

    def load_cert_chain(self, *_: Any, **__: Any) -> NoReturn:
        raise SSLError("this sandbox cannot present a client certificate")


def txt2obj(key: str | int, name: bool = False) -> tuple[int, str, str, str]:
    for purpose in _PURPOSES:
        if key in purpose:
            return purpose
    raise ValueError(f"unknown object {key!r}")


def get_default_verify_paths() -> tuple[str, str, str, str]:
    return "SSL_CERT_FILE", "/etc/ssl/cert.pem", "SSL_CERT_DIR", "/etc/ssl/certs"


def RAND_status() -> bool:
    return True


nid2obj, RAND_add, RAND_bytes = txt2obj, _refuse, os.urandom
