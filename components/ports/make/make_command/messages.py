"""What make says, in GNU's words."""

import os
from typing import NamedTuple

from unixkit.streams import encode, stdout, write_all


class Location(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


BUILT_IN = Location("<builtin>", 0)


class MakeError(Exception):
    """Stops make, even under -k."""

    def __init__(self, message: str, where: Location | None = None) -> None:
        super().__init__(message)
        self.where = where


class Failed(Exception):
    """A target could not be made, and the reason has been given."""

    def __init__(self, status: int = 2) -> None:
        self.status = status


def level() -> int:
    """How many makes are above this one."""
    text = os.environ.get("MAKELEVEL", "")
    return int(text) if text.isdecimal() else 0


def say(message: str) -> None:
    stdout.print(f"{_name()}: {message}")


def complain(message: str, where: Location | None = None) -> None:
    stdout.flush()
    write_all(2, encode(f"{where or _name()}: {message}\n"))


def stop(error: MakeError) -> None:
    complain(f"*** {error}.  Stop.", error.where)


def _name() -> str:
    return f"make[{level()}]" if level() else "make"
