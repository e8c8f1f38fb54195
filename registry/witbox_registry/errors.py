"""The root of witbox's errors, the kinds that a program may want to tell apart, and help for messages."""

from collections.abc import Iterable


class WitboxError(Exception):
    """A refusal. Its message names the cause and the remedy, and is fit to show as it is."""


class Tampered(WitboxError):
    """Bytes, a signature or an index's history failed verification, through damage or on purpose."""


class Expired(WitboxError):
    """An index's signed metadata is past its date, so it may be hiding newer releases and revocations."""


class Revoked(WitboxError):
    """A release, or the key that signed it, has been revoked."""


class PackageNotFound(WitboxError):
    """The index answered, and has no such package, or no version of it in the range."""


class Unavailable(WitboxError):
    """An index or another source could not be reached. Trying again later may work."""


class CannotWrite(WitboxError, OSError):
    """A disk is full or read-only, or a folder is not the user's to write in. Its `filename` is the file."""

    def __str__(self) -> str:
        return f"Cannot write {self.filename}: {self.strerror}"


def close_matches(word: str, known: Iterable[str]) -> list[str]:
    """Up to three of the known names that `word` may be a mistake for."""
    from difflib import get_close_matches

    return get_close_matches(word, sorted(known), n=3, cutoff=0.7)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, offering the names near `word`. Empty if there is none."""
    near = close_matches(word, known)
    return f" Did you mean {' or '.join(near)}?" if near else ""
