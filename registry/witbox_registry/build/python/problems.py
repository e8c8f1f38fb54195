"""Gathering what is wrong with the tools' signatures, so that one build reports all of it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

MAX_PROBLEMS = 100


class Unsupported(Exception):
    """Some hints have no WIT type. Each argument is one problem, and callers add whose hint it is."""


def about(subject: str, problems: Iterable[str]) -> list[str]:
    """`subject` is like "the parameter x", or "in Order"."""
    return [f"{subject}{',' if subject.startswith('in ') else ':'} {problem}" for problem in problems]


class Problems:
    """Lets reading go on after a problem, and raises them all at the end of its `with` block."""

    def __init__(self) -> None:
        self._found: list[str] = []

    def __enter__(self) -> "Problems":
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if self._found and kind is None:
            raise Unsupported(*self._found[:MAX_PROBLEMS])

    @contextmanager
    def under(self, subject: str = "") -> Iterator[None]:
        try:
            yield
        except Unsupported as error:
            self._found += about(subject, error.args) if subject else error.args
