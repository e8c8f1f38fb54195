"""Puts `os`, `open` and the standard streams onto `witbox:process`, as soon as it is imported."""

import errno
import io
import os
import posix
import sys
from collections.abc import Callable
from typing import Any

from witbox_guest._posix import descriptors, fileio, paths
from witbox_guest._posix.host import UMASK_VARIABLE, call, commands, from_wire, state

_ON_DESCRIPTORS = "close dup dup2 fstat fsync ftruncate isatty lseek open pipe read readinto write"
_ON_PATHS = """access chdir chmod chown getcwd getcwdb link listdir lstat mkdir readlink rename rmdir scandir
    stat symlink truncate umask unlink utime"""
_GNU_WORDING = {
    errno.EBUSY: "Device or resource busy",
    errno.ECHILD: "No child processes",
    errno.EIO: "Input/output error",
    errno.ELOOP: "Too many levels of symbolic links",
    errno.EMFILE: "Too many open files",
    errno.ENAMETOOLONG: "File name too long",
    errno.ENOTSUP: "Operation not supported",
    errno.ESPIPE: "Illegal seek",
    errno.EXDEV: "Invalid cross-device link",
}
_OS: dict[str, Callable[..., Any]] = {
    **{name: getattr(descriptors, name) for name in _ON_DESCRIPTORS.split()},
    **{name: getattr(paths, name) for name in _ON_PATHS.split()},
    **dict.fromkeys(["getuid", "geteuid", "getgid", "getegid"], lambda: 0),
    "fchmod": paths.chmod,
    "fdatasync": descriptors.fsync,
    "getpid": lambda: state.pid,
    "kill": lambda pid, signal: call(commands.kill, pid, int(signal)),
    "remove": paths.unlink,
    "replace": paths.rename,
    "strerror": lambda code: _GNU_WORDING.get(code) or posix.strerror(code),
}
_INTERPRETER = ("posix", "_io", "importlib._bootstrap_external", "_frozen_importlib_external")


class _Replacement:
    """The build's own files are WASI's, so it keeps the original. Like a builtin, it binds no `self`."""

    def __init__(self, name: str, original: Any, ours: Callable[..., Any]) -> None:
        self.__name__ = self.__qualname__ = name
        self.__module__ = "io" if original is io.open else "os"
        self.__wrapped__, self._ours = original or ours, ours

    def __reduce__(self) -> str:
        return self.__name__

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return (self._ours if state.connected else self.__wrapped__)(*arguments, **keywords)


def start() -> None:
    state.connected = True
    state.pid, invocation = commands.current()
    sys.argv[:] = map(from_wire, invocation.arguments)
    variables = os.environ._data  # type: ignore[attr-defined]
    variables.clear()
    variables.update([entry.encode("latin-1").partition(b"=")[::2] for entry in invocation.environment])
    if (mask := variables.pop(UMASK_VARIABLE.encode(), b"")).isdigit():
        state.umask = int(mask[:4]) & 0o777
    paths.enter(from_wire(invocation.directory))
    io.FileIO = fileio.FileIO  # type: ignore[misc, assignment]


def _install() -> None:
    replaced = {id(io.open): _Replacement("open", io.open, fileio.open)}
    for name, ours in _OS.items():
        original = getattr(os, name, None)
        replacement = _Replacement(name, original, ours)
        setattr(os, name, replacement)
        if original:
            replaced[id(original)] = replacement
    for abilities in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        abilities |= {replaced[id(function)] for function in abilities if id(function) in replaced}
    os.DirEntry = paths.DirEntry  # type: ignore[misc, assignment]

    # Modules that came before us may have taken the originals by name, and `builtins` is one of them.
    for module_name, module in list(sys.modules.items()):
        if module_name not in _INTERPRETER:
            namespace = getattr(module, "__dict__", {})
            namespace.update(
                {key: replaced[id(held)] for key, held in namespace.items() if id(held) in replaced}
            )

    for fd, (name, mode, errors) in enumerate(
        [
            ("stdin", "r", "surrogateescape"),
            ("stdout", "w", "surrogateescape"),
            ("stderr", "w", "backslashreplace"),
        ]
    ):
        stream = fileio.open(fd, mode, 1 if name == "stderr" else -1, "utf-8", errors, "\n", closefd=False)
        stream.buffer.raw.name = f"<{name}>"
        setattr(sys, name, stream)
        setattr(sys, f"__{name}__", stream)


_install()
