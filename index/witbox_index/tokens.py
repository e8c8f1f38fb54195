"""The tokens that an index's server accepts. One lets its holder upload, and never sign.

Only their digests are kept, beside the index's keys, so they take effect without a restart.
"""

import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from witbox_index.repository import Repository
from witbox_index.roots import now
from witbox_registry.atomic import write_atomically
from witbox_registry.document import parse_json
from witbox_registry.errors import WitboxError
from witbox_registry.names import Digest, parse_namespace, quoted

FORMAT = 1
ID_LENGTH = 16


@dataclass(frozen=True)
class Token:
    id: str
    namespaces: tuple[str, ...]
    """Those that it may upload to. Every token may read."""
    expires: datetime | None


class Tokens:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._folder = repository.keyring.folder / "tokens"

    def issue(self, namespaces: Sequence[str], lifetime: timedelta | None = None) -> tuple[str, Token]:
        """A new token's secret, which can't be seen again, and what it allows."""
        table = {"format": FORMAT, "namespaces": sorted(set(map(parse_namespace, namespaces)))}
        if lifetime:
            table["expires"] = (now() + lifetime).isoformat()
        self._repository.check_keys()  # A token kept anywhere else would never reach the server.
        secret = f"witbox_{secrets.token_urlsafe(32)}"
        write_atomically(self._file(secret), json.dumps(table).encode(), mode=0o600)
        return secret, _read(self._file(secret))

    def check(self, secret: str) -> Token | None:
        """None for one that is unknown, revoked or expired."""
        try:
            token = _read(self._file(secret))
        except FileNotFoundError:
            return None
        return token if token.expires is None or now() < token.expires else None

    def all(self) -> list[Token]:
        return [_read(file) for file in sorted(self._folder.glob("*.json"))]

    def revoke(self, token_id: str) -> None:
        files = [file for file in self._folder.glob("*.json") if file.name[:ID_LENGTH] == token_id]
        if not files:
            raise WitboxError(f"No token has the id {quoted(token_id[:ID_LENGTH])}. See them with --list.")
        files[0].unlink()

    def _file(self, secret: str) -> Path:
        return self._folder / f"{Digest.of(secret.encode(errors='replace')).hex}.json"


def _read(file: Path) -> Token:
    document = parse_json(file.read_bytes(), str(file))
    document.check_format(FORMAT)
    fields = document.fields("format", "namespaces", "expires")
    namespaces = fields["namespaces"].each(parse_namespace)
    return Token(file.name[:ID_LENGTH], namespaces, fields.optional("expires", _parse_time))


def _parse_time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text).astimezone()
    except ValueError:
        raise WitboxError(f"{quoted(text)} is not a time.") from None
