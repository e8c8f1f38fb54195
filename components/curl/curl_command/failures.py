"""curl's exit statuses, and its words for them."""

from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from unixkit.errors import describe
from unixkit.main import warn
from unixkit.options import Arguments

from witbox_guest import http

UNSUPPORTED_PROTOCOL, BAD_URL, BAD_STATUS, CANNOT_WRITE, CANNOT_READ, TIMED_OUT = 1, 3, 22, 23, 26, 28
TOO_MANY_REDIRECTS, BAD_ENCODING, TOO_LARGE, DENIED = 47, 61, 63, 126
CANNOT_CONNECT = 7

_NOT_CONNECTED = (CANNOT_CONNECT, "Failed to connect to {host} port {port}: Couldn't connect to server")
_BY_CODE = {
    "HttpRequestUriInvalid": (BAD_URL, "URL using bad/illegal format or missing URL"),
    "HttpRequestUriTooLong": (BAD_URL, "The URL is too long"),
    "DnsError": (6, "Could not resolve host: {host}"),
    "ConnectionRefused": _NOT_CONNECTED,
    "DestinationUnavailable": _NOT_CONNECTED,
    "DestinationIpUnroutable": _NOT_CONNECTED,
    "HttpResponseIncomplete": (18, "transfer closed with outstanding read data remaining"),
    "TlsProtocolError": (35, "The TLS handshake with {host} failed"),
    "HttpProtocolError": (52, "Empty or invalid reply from server"),
    "ConnectionTerminated": (56, "Failure when receiving data from the peer"),
    "TlsCertificateError": (
        60,
        "SSL certificate problem: the sandbox does not trust the certificate of {host}, with or without -k",
    ),
    "HttpResponseHeaderSectionSize": (100, "The reply's headers are too large"),
    "HttpResponseContentCoding": (BAD_ENCODING, "Unrecognized content encoding type"),
}
_BAD_ARGUMENT = 43


class Failed(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status

    @classmethod
    def of(cls, error: http.Error, url: str) -> "Failed":
        if isinstance(error, http.Denied):
            return cls(DENIED, str(error))
        if isinstance(error, http.Timeout):
            return cls(TIMED_OUT, "Operation timed out")
        if error.code not in _BY_CODE:
            return cls(_BAD_ARGUMENT, str(error))
        (status, message), parts = _BY_CODE[error.code], urlsplit(url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
        return cls(status, message.format(host=parts.hostname, port=port))


@contextmanager
def file_errors_as(status: int) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Failed(status, describe(error)) from None


def complain(args: Arguments, failure: Failed) -> int:
    """The sandbox has already explained a denial, and better than we could."""
    if failure.status != DENIED and ("-s" not in args or "-S" in args):
        warn(f"({failure.status}) {failure}")
    return failure.status
