"""What to say when an optional dependency is missing."""

from collections.abc import Iterator
from contextlib import contextmanager

from witbox_registry.errors import WitboxError


class MissingExtra(WitboxError, ImportError):
    """An adapter was imported without the library that it adapts."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise MissingExtra(
            f"This needs witbox's `{extra}` extra ({error}). In a clone, run: pip install '.[{extra}]'"
        ) from None
