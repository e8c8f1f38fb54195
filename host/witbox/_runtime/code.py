"""Compiling, and the cache that saves doing it twice.

A cache file is wasmtime's compiled code followed by a trailer: the names of the shared modules that it
imports and its marks, their length, and a checksum of all before it.
A file that fails the check is made again.
"""

import fcntl
import mmap
import os
import struct
import threading
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from witbox._runtime import capi
from witbox._runtime.engine import Engine
from witbox_registry.atomic import write_atomically
from witbox_registry.frozen import frozen
from witbox_registry.home import cache_folder
from witbox_registry.progress import Progress

_WORD = struct.Struct("<I")

_REWINDABLE = "witbox:rewindable"
"""A build adds a custom section of this name if all of the component's state is in its linear memory."""


@frozen
class Code:
    """A compiled component. It lives as long as the process."""

    engine: Engine
    component: int
    modules: Mapping[str, int]
    """The large core modules that were cut out of it, such as libpython, by the name it imports them as."""
    rewindable: bool


@frozen
class _Kind:
    compile: Callable[..., Any]
    serialize: Callable[..., Any]
    deserialize: Callable[..., Any]
    delete: Callable[..., Any]


_MODULE = _Kind(capi.module_new, capi.module_serialize, capi.module_deserialize_file, capi.module_delete)
_COMPONENT = _Kind(
    capi.component_new, capi.component_serialize, capi.component_deserialize_file, capi.component_delete
)
_loaded: dict[tuple[Engine, str], tuple[int, Sequence[str]]] = {}
_lock = threading.Lock()


def load(engine: Engine, key: str, read: Callable[[], bytes], title: str, progress: Progress) -> Code:
    """The code of the component that `key` names for good. `read` is called only if it must be compiled."""
    if code := _from_cache(engine, key):
        return code
    with progress.step(f"Compiling {title}"), _compiling(engine):
        return _from_cache(engine, key) or _compile(engine, key, read())


def from_text(engine: Engine, wat: str) -> Code:
    """The code of a small component of our own."""
    key = f"helper-{zlib.crc32(wat.encode()):08x}"
    return load(engine, key, lambda: capi.produced(capi.wat2wasm, *capi.named(wat)), key, Progress())


def _from_cache(engine: Engine, key: str) -> Code | None:
    if (component := _open(engine, key, _COMPONENT)) is None:
        return None
    modules = {}
    for name in component[1]:
        if name == _REWINDABLE:
            continue
        if (module := _open(engine, name, _MODULE)) is None:
            return None
        modules[name] = module[0]
    return Code(engine, component[0], modules, _REWINDABLE in component[1])


def _compile(engine: Engine, key: str, data: bytes) -> Code:
    from witbox_registry.binary.sections import custom_section
    from witbox_registry.binary.split import split

    parts = split(data)
    modules = {
        name: _open_or_make(engine, name, _MODULE, module, ()) for name, module in parts.modules.items()
    }
    marks = [] if custom_section(data, _REWINDABLE) is None else [_REWINDABLE]
    component = _open_or_make(engine, key, _COMPONENT, parts.skeleton, [*modules, *marks])
    return Code(engine, component, modules, bool(marks))


def _open_or_make(engine: Engine, key: str, kind: _Kind, wasm: bytes, words: Sequence[str]) -> int:
    opened = _open(engine, key, kind)
    if opened is None:
        fresh = capi.created(kind.compile, engine.pointer, wasm, len(wasm))
        names = "\n".join(words).encode()
        content = capi.produced(kind.serialize, fresh) + names + _WORD.pack(len(names))
        with suppress(OSError):  # Without a cache everything still works, only slower.
            write_atomically(_path(engine, key), content + _WORD.pack(zlib.crc32(content)), 0o600)
        # Code that is mapped from a file is shared with other processes, so prefer it.
        if opened := _open(engine, key, kind):
            kind.delete(fresh)
        else:
            opened = _loaded[engine, key] = (fresh, words)
    return opened[0]


def _open(engine: Engine, key: str, kind: _Kind) -> tuple[int, Sequence[str]] | None:
    with _lock:
        if (engine, key) not in _loaded:
            try:
                with open(_path(engine, key), "rb") as file:
                    words = _checked_trailer(file.fileno())
                pointer = capi.created(kind.deserialize, engine.pointer, os.fsencode(file.name))
            except (OSError, ValueError, struct.error, capi.WasmError):
                return None
            _loaded[engine, key] = (pointer, words)
        return _loaded[engine, key]


def _checked_trailer(fd: int) -> list[str]:
    with mmap.mmap(fd, 0, access=mmap.ACCESS_READ) as mapped, memoryview(mapped) as content:
        if zlib.crc32(content[:-4]) != _WORD.unpack(content[-4:])[0]:
            raise ValueError("damaged")
        (length,) = _WORD.unpack(content[-8:-4])
        return bytes(content[-8 - length : -8]).decode().split()


def _path(engine: Engine, key: str) -> Path:
    return cache_folder() / "code" / engine.fingerprint / f"{key}.cwasm"


@contextmanager
def _compiling(engine: Engine) -> Iterator[None]:
    """One compiler uses every core, so let others wait for it: they often want the same code."""
    path = _path(engine, "lock").with_suffix("")
    with ExitStack() as stack:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            fcntl.flock(stack.enter_context(open(path, "wb")), fcntl.LOCK_EX)
        yield
