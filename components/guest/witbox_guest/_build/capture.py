"""Choosing the files that a component may import or read at run time."""

import posix
import re
import stat
import sys
from collections.abc import Iterator

from witbox_guest._archive import APP, STANDARD_LIBRARY

# Taken now, since the author's imports may point these at the sandbox's files.
_open, _read, _close, _list, _stat = posix.open, posix.read, posix.close, posix.listdir, posix.stat

_IMPORT = rb"""(?mx)
    ^[ \t]*(?:try:[ \t]*)? (?: from[ \t]+(\w+)[\w.]*[ \t]+import | import[ \t]+([\w., \t]+) )
  | (?:import_module|__import__)\(\s*["'](\w+)
"""
_IMPORTED_BY_C = ("_pylong", "_strptime", "encodings", "warnings")
_UNUSABLE = {
    *("__hello__", "__phello__", "antigravity", "ctypes", "curses", "ensurepip", "idlelib", "pydoc_data"),
    *("_pyrepl", "site-packages", "test", "tkinter", "turtle", "turtledemo", "venv"),
}
_ONLY_ON_REQUEST = {
    *("_pydatetime", "_pydecimal", "_pyio", "argparse", "asyncio", "doctest", "email", "ftplib", "getopt"),
    *("http", "multiprocessing", "optparse", "pdb", "pydoc", "ssl", "subprocess", "tarfile", "unittest"),
    *("webbrowser", "xml"),
}
"""Large modules that the library's own functions import for self-tests, debugging and fallbacks."""


def captured_files(packages: list[str], *, whole_library: bool) -> dict[str, bytes]:
    """All of `packages`, and what they and the loaded modules can import from the standard library."""
    files = {path: _content(path) for name in packages for path in _paths(APP, name)}
    if whole_library:
        names = {name.removesuffix(".py") for name in _list(STANDARD_LIBRARY)} - _UNUSABLE
        return files | {path: _content(path) for name in names for path in _sources(name)}
    loaded = {getattr(module, "__file__", None) or "" for module in list(sys.modules.values())}
    own_sources = [files[path] for path in files if path.endswith(".py")]
    own_sources += [_content(path) for path in loaded if path.startswith(f"{APP}/witbox_guest/")]
    pending = {name for source in own_sources for name, _ in _imports(source)}
    pending |= {*_IMPORTED_BY_C, *(name.partition(".")[0] for name in sys.modules)}
    if any(name.endswith(".dist-info") for name in packages):
        pending.add("email")  # For importlib.metadata.
    seen = set(_UNUSABLE)
    while pending := pending - seen:
        seen.add(name := pending.pop())
        for path in _sources(name):
            source = _content(path)
            imports = _imports(source) if not _is_optional(path, own_sources) else ()
            pending |= {found for found, is_eager in imports if is_eager or found not in _ONLY_ON_REQUEST}
            if path not in loaded:
                files[path] = source
    return files


def _is_optional(path: str, own_sources: list[bytes]) -> bool:
    """Whether this is a part of a library package that its users rarely want, and these don't name."""
    if path.endswith("/__main__.py"):
        return True
    for part in (b"metadata", b"resources"):
        if path.startswith(f"{STANDARD_LIBRARY}/importlib/{part.decode()}/"):
            return not any(b"importlib" in source and part in source for source in own_sources)
    return False


def _imports(source: bytes) -> Iterator[tuple[str, bool]]:
    """The top-level modules that a source names, and whether it imports each as soon as it is loaded."""
    for found in re.finditer(_IMPORT, source):
        for clause in (found[1] or found[2] or found[3]).decode().split(","):
            if words := clause.replace(".", " ").split():
                yield words[0], found[0].startswith((b"from", b"import "))


def _sources(name: str) -> list[str]:
    return [path for path in _paths(STANDARD_LIBRARY, name) if path.endswith(".py")]


def _paths(folder: str, name: str) -> Iterator[str]:
    """The files of the module or the package `name`."""
    pending = [f"{folder}/{name}", f"{folder}/{name}.py"]
    while pending:
        path = pending.pop()
        try:
            mode = _stat(path).st_mode
        except OSError:
            continue
        if not stat.S_ISDIR(mode):
            yield path
        elif not path.endswith("/__pycache__"):
            pending += (f"{path}/{entry}" for entry in _list(path))


def _content(path: str) -> bytes:
    fd = _open(path, posix.O_RDONLY)
    try:
        return b"".join(iter(lambda: _read(fd, 1 << 16), b""))
    finally:
        _close(fd)
