"""Puts `http.client`, and so `urllib`, and `requests` and `httpx` on the sandbox's HTTP."""

import os
from types import ModuleType

from witbox_guest._clients import connections, transports
from witbox_guest._stdlib.hooks import adapt


def _adapt_certifi(core: ModuleType) -> None:
    """`requests` wants a file that exists, and certifi would unpack one that nothing here reads."""
    vars(core).update(where=lambda: os.path.join(os.path.dirname(core.__file__ or ""), "cacert.pem"))


adapt("certifi.core", _adapt_certifi)
adapt("http.client", connections.adapt_http_client)
adapt("httpx._transports.default", transports.adapt_httpx)
adapt("urllib3.connection", connections.adapt_urllib3)
