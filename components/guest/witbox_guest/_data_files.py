"""Lets `open`, `os` and `pathlib` read the archive, for code that finds its data through `__file__`."""

import errno
import io
import os
import stat
import sys
from collections.abc import Callable, Iterator
from typing import Any

from witbox_guest._archive import APP, STANDARD_LIBRARY, Archive, Resource
from witbox_guest._listing import Listing

_ROOTS = (APP, f"{STANDARD_LIBRARY}/")
_INTERPRETER = ("posix", "_io", "importlib._bootstrap_external", "_frozen_importlib_external")


def install(archive: Archive) -> None:
    """Put the archive in front of the file system, in every module that already holds these functions."""
    functions: list[tuple[Any, Callable[..., Any]]] = [
        (io.open, _open),
        (os.stat, _stat),
        (os.lstat, _stat),
        (os.access, lambda resource, mode, **_: not mode & os.W_OK),
        (os.listdir, lambda resource: [child.name for child in _children(resource)]),
        (os.scandir, lambda resource: Listing(map(_Entry, _children(resource)))),
    ]
    replaced = {id(real): _Overlaid(archive, real, archived) for real, archived in functions}
    for abilities in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        abilities |= {replaced[id(function)] for function in abilities if id(function) in replaced}
    for name, module in list(sys.modules.items()):
        if name not in _INTERPRETER:
            held = getattr(module, "__dict__", {})
            held.update({key: replaced[id(value)] for key, value in held.items() if id(value) in replaced})


class _Overlaid:
    """Calls `archived` for a path that the archive has, and `real` for any other."""

    def __init__(self, archive: Archive, real: Callable[..., Any], archived: Callable[..., Any]) -> None:
        self.__name__ = self.__qualname__ = real.__name__
        self._archive, self.__wrapped__, self._archived = archive, real, archived
        self.__module__ = "io" if real is io.open else "os"

    def __reduce__(self) -> str:
        return self.__name__

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        path = arguments[0] if arguments else None
        text = os.fspath(path) if hasattr(path, "__fspath__") else path  # type: ignore[arg-type]
        if isinstance(text, str) and text.startswith(_ROOTS):
            resource = Resource(self._archive, os.path.normpath(text))
            if resource.exists():
                return self._archived(resource, *arguments[1:], **keywords)
        return self.__wrapped__(*arguments, **keywords)


def _failure(code: int, resource: Resource) -> OSError:
    return OSError(code, os.strerror(code), str(resource))


def _open(
    resource: Resource,
    mode: str = "r",
    buffering: int = -1,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    **_: object,
) -> Any:
    if resource.is_dir():
        raise _failure(errno.EISDIR, resource)
    if set(mode) - set("rbt"):
        raise _failure(errno.EROFS, resource)
    return resource.open(mode, encoding or "utf-8", errors, newline)


def _stat(resource: Resource, **_: object) -> os.stat_result:
    mode, size = (stat.S_IFDIR | 0o555, 0) if resource.is_dir() else (stat.S_IFREG | 0o444, resource.size())
    times = {f"st_{kind}time{unit}": 0 for kind in "amc" for unit in ("", "_ns")}
    return os.stat_result((mode, hash(str(resource)) & 0x7FFFFFFF, 0, 1, 0, 0, size, 0, 0, 0), times)


def _children(resource: Resource) -> Iterator[Resource]:
    if not resource.is_dir():
        raise _failure(errno.ENOTDIR, resource)
    return resource.iterdir()


class _Entry:
    """As `os.DirEntry`."""

    def __init__(self, resource: Resource) -> None:
        self._resource, self.name, self.path = resource, resource.name, str(resource)

    def __fspath__(self) -> str:
        return self.path

    def is_dir(self, **_: object) -> bool:
        return self._resource.is_dir()

    def is_file(self, **_: object) -> bool:
        return self._resource.is_file()

    def is_symlink(self) -> bool:
        return False

    is_junction = is_symlink

    def stat(self, **_: object) -> os.stat_result:
        return _stat(self._resource)
