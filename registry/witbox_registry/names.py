"""What identifies a package: its name, its version and its digest."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

import semver

from witbox_registry.errors import WitboxError

RESERVED_NAMESPACES = frozenset({"std", "wasi", "witbox"})
MAX_LENGTH = 64
"""Of a namespace, a short name, a command or a version."""
REMEMBERED = 4096
"""Parsed values are kept, since a sandbox's file, its lock and the store all repeat the same ones."""

_LABEL = re.compile(r"[a-z][a-z0-9]*(?:-[a-z0-9]+)*")
_LABEL_RULE = "lower-case letters and digits, in words joined by hyphens, starting with a letter"
_COMMAND = re.compile(r"[\w\[][\w.+-]*", re.ASCII)


def quoted(text: str) -> str:
    """Someone's text, fit to put in a message however long it is."""
    return repr(text if len(text) <= 100 else f"{text[:100]}...")


def parse_namespace(text: str) -> str:
    if _is_label(text):
        return text
    hint = f"Did you mean {_respelled(text)}?" if _is_label(_respelled(text)) else f"Use {_LABEL_RULE}."
    raise WitboxError(f"{quoted(text)} is not a namespace. {hint}")


def parse_command(text: str) -> str:
    if len(text) <= MAX_LENGTH and _COMMAND.fullmatch(text):
        return text
    raise WitboxError(
        f"{quoted(text)} is not a command name. Use up to {MAX_LENGTH} letters, digits and any of _ . + -"
    )


def _is_label(text: str) -> bool:
    return len(text) <= MAX_LENGTH and _LABEL.fullmatch(text) is not None


def _respelled(text: str) -> str:
    return re.sub(r"[_ .]", "-", text.strip().lower())


@dataclass(frozen=True, order=True)
class Name:
    """`namespace:short`."""

    namespace: str
    short: str

    @classmethod
    @lru_cache(maxsize=REMEMBERED)
    def parse(cls, text: str) -> Name:
        namespace, _, short = text.partition(":")
        if _is_label(namespace) and _is_label(short):
            return cls(namespace, short)
        namespace, _, short = _respelled(text).replace("/", ":").partition(":")
        if _is_label(namespace) and _is_label(short):
            hint = f"Names are lower case, as NAMESPACE:NAME. Did you mean {namespace}:{short}?"
        else:
            hint = (
                f"Write NAMESPACE:NAME, such as acme:hello. Each part has up to {MAX_LENGTH} {_LABEL_RULE}."
            )
        raise WitboxError(f"{quoted(text)} is not a package name. {hint}")

    def __str__(self) -> str:
        return f"{self.namespace}:{self.short}"


class Version(semver.Version):
    """A semantic version. Build metadata is refused, so that equal versions are one release."""

    __slots__ = ()

    @classmethod
    @lru_cache(maxsize=REMEMBERED)
    def parse(cls, text: str) -> Version:
        try:
            if len(text) > MAX_LENGTH or not text.isascii():
                raise ValueError
            version = super().parse(text)
        except ValueError:
            raise WitboxError(
                f"{quoted(text)} is not a version. Write MAJOR.MINOR.PATCH, such as 1.0.0 or 2.1.0-beta.1."
            ) from None
        if version.build:
            raise WitboxError(f"The version {text} has build metadata. Leave out +{version.build}.")
        return version

    @property
    def series(self) -> str:
        """What compatible versions share: `1` for 1.4.2, `0.3` for 0.3.1, and `0.0.5` for 0.0.5."""
        if self.major:
            return str(self.major)
        return f"0.{self.minor}" if self.minor else f"0.0.{self.patch}"

    def stands_in_for(self, other: Version) -> bool:
        """Whether what was made for `other` can use this version."""
        return self.series == other.series and self >= other


def parse_release(text: str) -> tuple[Name, Version]:
    """Read `namespace:name@version`."""
    name, at, version = text.partition("@")
    if not at:
        raise WitboxError(f"{quoted(text)} has no version. Write {Name.parse(name)}@VERSION.")
    return Name.parse(name), Version.parse(version)


@dataclass(frozen=True, order=True)
class Digest:
    """A SHA-256 digest, written `sha256:HEX`."""

    hex: str

    @classmethod
    def of(cls, data: bytes | bytearray | memoryview) -> Digest:
        from hashlib import sha256

        return cls(sha256(data).hexdigest())

    @classmethod
    def parse(cls, text: str) -> Digest:
        if not re.fullmatch(r"sha256:[0-9a-fA-F]{64}", text):
            raise WitboxError(f"{quoted(text)} is not a digest. Write sha256: and 64 hexadecimal digits.")
        return cls(text.removeprefix("sha256:").lower())

    def __str__(self) -> str:
        return f"sha256:{self.hex}"
