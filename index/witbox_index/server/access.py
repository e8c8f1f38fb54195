"""Who may read and upload. Tokens are looked up at each request, so a revoked one stops at once."""

import base64
from collections.abc import Callable
from typing import TypeAlias

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from witbox_index.repository import Repository
from witbox_index.tokens import Token, Tokens

Endpoint: TypeAlias = Callable[[Request], Response]


class Gate:
    def __init__(self, repository: Repository, private: bool) -> None:
        self._tokens = Tokens(repository)
        self._private = private

    def for_readers(self, endpoint: Endpoint) -> Endpoint:
        def guarded(request: Request) -> Response:
            secret = _credentials(request, "bearer") or _password(request)
            if not self._tokens.check(secret):
                raise HTTPException(
                    401,
                    "This index is private. In a browser, give any user name, and a token as the password.",
                    {"WWW-Authenticate": 'Basic realm="witbox index", charset="UTF-8"'},
                )
            return endpoint(request)

        return guarded if self._private else endpoint

    def uploader(self, request: Request) -> Token:
        """A password doesn't count here: a browser would add it to a request that another site made."""
        token = self._tokens.check(_credentials(request, "bearer"))
        if token is None:
            raise HTTPException(401, "An upload takes a valid token.", {"WWW-Authenticate": "Bearer"})
        return token


def _credentials(request: Request, wanted_scheme: str) -> str:
    scheme, _, credentials = request.headers.get("Authorization", "").partition(" ")
    return credentials.strip() if scheme.lower() == wanted_scheme else ""


def _password(request: Request) -> str:
    try:
        return base64.b64decode(_credentials(request, "basic")).decode().partition(":")[2].strip()
    except ValueError:
        return ""
