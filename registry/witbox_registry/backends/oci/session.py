"""Requests to an OCI registry, with whatever it takes to be let in."""

import base64
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from urllib.parse import urlencode, urljoin, urlsplit

from witbox_registry.backends.oci.docker_login import docker_login
from witbox_registry.backends.oci.wkg_config import wkg_login
from witbox_registry.backends.transfer import Reply, Transfer
from witbox_registry.backends.web import token_advice
from witbox_registry.document import parse_json
from witbox_registry.errors import Unavailable, WitboxError
from witbox_registry.indexes.settings import IndexSettings, is_loopback
from witbox_registry.indexes.storage import AccessDenied

MAX_REPLY = 4 << 20
"""Of anything but a blob. It is also the most that registries take for a manifest."""

_DENIED = (401, 403)
_NO_USER = "witbox"
"""For a token that comes without a user name. Registries that hand out such tokens ignore the name."""


class Session:
    """Safe to share among threads. The index's token is `USER:PASSWORD`, or a token alone."""

    def __init__(self, settings: IndexSettings, *, pushing: bool = False) -> None:
        address = urlsplit(settings.location)
        self._settings = settings
        self._actions = "pull,push" if pushing else "pull"
        self._is_local = is_loopback(address.hostname or "")
        self._origin = f"{'http' if self._is_local else 'https'}://{address.netloc}"
        self._transfer = Transfer()
        self._passes: dict[str, str] = {}

    def request(
        self,
        method: str,
        repository: str,
        path: str,
        limit: int = MAX_REPLY,
        headers: Mapping[str, str] | None = None,
        content: bytes | None = None,
    ) -> Reply:
        """`path` starts from the repository, unless it is an address that the registry gave."""
        url = self._checked(urljoin(f"{self._origin}/v2/{repository}/", path))

        def send(authorization: str | None) -> Reply:
            credentials = {"Authorization": authorization} if authorization else {}
            return self._transfer.request(method, url, limit, {**(headers or {}), **credentials}, content)

        if not url.startswith(f"{self._origin}/"):  # Such as a bucket that takes the uploads.
            return send(None)
        reply = send(self._passes.get(repository) or self._own_bearer())
        if reply.status not in _DENIED:
            return reply
        # Some registries answer 403 to an unknown token, and say how to log in only if given none.
        challenge = reply if reply.status == 401 else send(None)
        for login in self._logins():
            if earned := self._answer_challenge(challenge, repository, login):
                reply = send(earned)
                if reply.status not in _DENIED:
                    self._passes[repository] = earned
                    return reply
        raise self._denied(repository)

    def check_registry(self) -> None:
        reply = self._transfer.request("GET", f"{self._origin}/v2/", MAX_REPLY)
        if reply.status not in (200, 401):
            hint = " On this machine, it must serve plain HTTP." if self._is_local else ""
            raise Unavailable(
                f"There is no OCI registry at {self._origin} (status {reply.status}). "
                f"Check the location.{hint}"
            )

    def close(self) -> None:
        self._transfer.close()

    def _own_bearer(self) -> str | None:
        token = self._settings.token
        return f"Bearer {token}" if token and ":" not in token else None

    def _logins(self) -> Iterator[str | None]:
        """The index's token. Without one, try with no login, and only then with wkg's or Docker's."""
        if token := self._settings.token:
            yield token if ":" in token else f"{_NO_USER}:{token}"
            return
        yield None
        if self._stored_login:
            yield self._stored_login

    @cached_property
    def _stored_login(self) -> str | None:
        host = urlsplit(self._origin).netloc
        return wkg_login(host) or docker_login(host)

    def _answer_challenge(self, reply: Reply, repository: str, login: str | None) -> str | None:
        scheme, _, rest = reply.headers.get("WWW-Authenticate", "").partition(" ")
        asked = {key.lower(): value for key, value in re.findall(r'\b(\w{1,20})="([^"]*)"', rest)}
        basic = login and f"Basic {base64.b64encode(login.encode()).decode()}"
        if scheme.lower() == "basic":
            return basic
        if scheme.lower() != "bearer" or "realm" not in asked:
            return None
        query = {"service": asked.get("service", ""), "scope": f"repository:{repository}:{self._actions}"}
        realm = self._checked(asked["realm"])
        return self._earn_bearer(f"{realm}{'&' if '?' in realm else '?'}{urlencode(query)}", basic)

    def _earn_bearer(self, url: str, basic: str | None) -> str | None:
        reply = self._transfer.request("GET", url, MAX_REPLY, {"Authorization": basic} if basic else {})
        if reply.status != 200:
            return None
        answer = parse_json(reply.body, f"The token service of {self._settings}")
        fields = answer.open_fields()
        token = fields["token" if "token" in fields else "access_token"].text(MAX_REPLY)
        return f"Bearer {token}" if token.isascii() and token.isprintable() else None

    def _checked(self, url: str) -> str:
        """The registry names its token service and its upload addresses, but they must be encrypted."""
        try:
            address = urlsplit(url)
            stays_here = self._is_local and address.scheme == "http" and is_loopback(address.hostname or "")
        except ValueError:
            raise WitboxError(f"The registry {self._settings} gave a malformed address.") from None
        if address.scheme != "https" and not stays_here:
            raise WitboxError(
                f"The registry {self._settings} refers to {url.partition('?')[0]}, which is not encrypted."
            )
        return url

    def _denied(self, repository: str) -> AccessDenied:
        return AccessDenied(
            f"The registry {self._settings} does not let you {self._actions.replace(',', ' and ')} "
            f"{repository}. {token_advice(self._settings)} A token may be written as USER:PASSWORD. "
            "Without one, witbox uses your `docker login`."
        )
