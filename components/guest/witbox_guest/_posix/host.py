"""The bindings of `witbox:process`, and what this process knows about itself."""

import errno
import os
from collections.abc import Callable
from typing import Any

from componentize_py_types import Err
from wit_world.imports import witbox_process_commands as commands
from wit_world.imports import witbox_process_files as files
from wit_world.imports import witbox_process_streams as streams

__all__ = ["absolute", "call", "commands", "failure", "files", "from_wire", "state", "streams", "to_wire"]

DEFAULT_UMASK = 0o022
UMASK_VARIABLE = "WITBOX_UMASK"
"""Carries any other mask to a child, which takes it out of its environment."""


class _State:
    connected = False
    """False during the build, when the host's functions would trap."""
    pid = 0
    directory = "/"
    umask = DEFAULT_UMASK
    uses_libc_files = False
    """Whether the import system may open files, so that libc's working directory must follow ours."""

    def __init__(self) -> None:
        self.opened: dict[int, str] = {}
        """The path behind each descriptor, for the functions that take one in place of a path."""
        self.non_blocking: set[int] = set()
        self.inheritable = {0, 1, 2}


state = _State()


def call(function: Callable[..., Any], *arguments: object, paths: tuple[Any, ...] = ()) -> Any:
    """Call the host, and turn its `errno` into an `OSError` about `paths`."""
    try:
        return function(*arguments)
    except Err as refusal:
        code = getattr(errno, refusal.value.name)
    raise failure(code, *paths)


def failure(code: int, *paths: Any) -> OSError:
    names = [os.fspath(path) if isinstance(path, os.PathLike) else path for path in paths]
    if len(names) == 2:
        return OSError(code, os.strerror(code), names[0], None, names[1])
    return OSError(code, os.strerror(code), *names)


def to_wire(text: str) -> str:
    return text if text.isascii() else text.encode("utf-8", "surrogateescape").decode("latin-1")


def all_to_wire(texts: list[str]) -> list[str]:
    return texts if all(map(str.isascii, texts)) else list(map(to_wire, texts))


def from_wire(text: str) -> str:
    return text if text.isascii() else text.encode("latin-1").decode("utf-8", "surrogateescape")


def absolute(path: Any, dir_fd: int | None = None) -> str:
    """A path, or the path behind a descriptor, as the host takes it."""
    if type(path) is not str:
        path = _opened(path) if isinstance(path, int) else os.fsdecode(path)
    if "\0" in path:
        raise ValueError("embedded null byte")
    if path and path[0] != "/":
        path = f"{state.directory if dir_fd is None else _opened(dir_fd)}/{path}"
    return to_wire(path)


def _opened(fd: int) -> str:
    if fd not in state.opened:
        raise failure(errno.EBADF)
    return state.opened[fd]
