"""Compiling, and the cache that saves doing it twice.

A component's file lists the shared modules that it imports, and its marks. A file that is damaged, or that
`code_files` doesn't trust, is made again.
"""

import os
import threading
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from witbox._runtime import capi, code_files, threads
from witbox._runtime.engine import Engine
from witbox_registry.frozen import frozen
from witbox_registry.home import cache_folder
from witbox_registry.progress import QUIET, Progress

_REVISION = 2
"""Of what is done to a component before it is compiled. Code from another revision is not reused."""
_REWINDABLE = "witbox:rewindable"
"""A build adds a custom section of this name if all of the component's state is in its linear memory."""


@frozen
class Code:
    """A compiled component. It lives as long as the process."""

    engine: Engine
    key: str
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


class _Piece(NamedTuple):
    """What is compiled into one file."""

    key: str
    kind: _Kind
    wasm: bytes
    words: Sequence[str] = ()


_MODULE = _Kind(capi.module_new, capi.module_serialize, capi.module_deserialize_file, capi.module_delete)
_COMPONENT = _Kind(
    capi.component_new, capi.component_serialize, capi.component_deserialize_file, capi.component_delete
)
_loaded: dict[tuple[Engine, str], tuple[int, Sequence[str]]] = {}
_warned: set[Path] = set()
_lock = threading.Lock()


def load(engine: Engine, key: str, read: Callable[[], bytes], title: str, progress: Progress) -> Code:
    """The code of the component that `key` names for good. `read` is called only if it must be compiled."""
    key = f"{key}-{_REVISION}"
    if code := _from_cache(engine, key, progress):
        return code
    with progress.step(f"Compiling {title}"), code_files.compilers_turn(engine):
        return _from_cache(engine, key, progress) or _compile(engine, key, read(), progress)


def from_text(engine: Engine, wat: str) -> Code:
    """The code of a small component of our own."""
    key = f"helper-{zlib.crc32(wat.encode()):08x}"
    return load(engine, key, lambda: capi.produced(capi.wat2wasm, *capi.named(wat)), key, QUIET)


def save(code: Code) -> None:
    """Make sure that the cache has this code, for every user. Unlike `load`, it raises if it can't."""
    for key, kind in ((code.key, _COMPONENT), *((name, _MODULE) for name in code.modules)):
        path, found = code_files.path_of(code.engine, key), None
        with suppress(code_files.Untrusted):
            found = code_files.read(path)
        if not found:
            pointer, words = _loaded[code.engine, key]
            code_files.write(path, capi.produced(kind.serialize, pointer), words)
        code_files.share(path)


def fill(engine: Engine, key: str, read: Callable[[], bytes]) -> None:
    """Compile what the cache lacks of a component, without loading it or making any `load` wait."""
    with code_files.compilers_turn(engine, "background-lock"):
        for name, kind, wasm, words in _pieces(f"{key}-{_REVISION}", read()):
            if not (path := code_files.path_of(engine, name)).exists():
                fresh = capi.created(kind.compile, engine.pointer, wasm, len(wasm))
                compiled = capi.produced(kind.serialize, fresh)
                kind.delete(fresh)
                code_files.write(path, compiled, words)


def _from_cache(engine: Engine, key: str, progress: Progress) -> Code | None:
    if (component := _open(engine, key, _COMPONENT, progress)) is None:
        return None
    modules = {}
    for name in component[1]:
        if name == _REWINDABLE:
            continue
        if (module := _open(engine, name, _MODULE, progress)) is None:
            return None
        modules[name] = module[0]
    return Code(engine, key, component[0], modules, _REWINDABLE in component[1])


def _pieces(key: str, data: bytes) -> list[_Piece]:
    """A component's shared modules, largest first, and then the rest of it."""
    from witbox_registry.binary.sections import custom_section
    from witbox_registry.binary.spans import span_exports
    from witbox_registry.binary.split import split

    parts = split(data)
    modules = [_Piece(name, _MODULE, module) for name, module in parts.modules.items()]
    modules.sort(key=lambda piece: len(piece.wasm), reverse=True)
    marks = [] if custom_section(data, _REWINDABLE) is None else [_REWINDABLE]
    skeleton = parts.skeleton + span_exports(data)
    return [*modules, _Piece(key, _COMPONENT, skeleton, [*parts.modules, *marks])]


def _compile(engine: Engine, key: str, data: bytes, progress: Progress) -> Code:
    *shared, rest = _pieces(key, data)
    # The rest is mostly data, so it keeps a core busy while a module is being parsed or saved.
    component = threads.submit(lambda: _open_or_make(engine, rest, progress))
    try:
        modules = {piece.key: _open_or_make(engine, piece, progress) for piece in shared}
    finally:
        component.wait()
    return Code(engine, key, component.result(), modules, _REWINDABLE in rest.words)


def _open_or_make(engine: Engine, piece: _Piece, progress: Progress) -> int:
    key, kind, wasm, words = piece
    opened = _open(engine, key, kind, progress)
    if opened is None:
        fresh = capi.created(kind.compile, engine.pointer, wasm, len(wasm))
        try:
            code_files.write(code_files.path_of(engine, key), capi.produced(kind.serialize, fresh), words)
        except code_files.Untrusted as error:
            _warn_once(str(error), progress)
        except OSError as error:
            _warn_once(
                f"Cannot write in {cache_folder()}: {os.strerror(error.errno or 0)}. Fill it beforehand with "
                "`witbox compile`, or set WITBOX_CACHE to another folder.",
                progress,
            )
        # Code that is mapped from a file is shared with other processes, so prefer it.
        if opened := _open(engine, key, kind, progress):
            kind.delete(fresh)
        else:
            opened = _loaded[engine, key] = (fresh, words)
    return opened[0]


def _open(engine: Engine, key: str, kind: _Kind, progress: Progress) -> tuple[int, Sequence[str]] | None:
    try:
        with _lock:
            if (engine, key) not in _loaded and (found := code_files.read(code_files.path_of(engine, key))):
                path, words = found
                with suppress(capi.WasmError):  # It was compiled for another processor.
                    pointer = capi.created(kind.deserialize, engine.pointer, os.fsencode(path))
                    _loaded[engine, key] = (pointer, words)
    except code_files.Untrusted as error:
        _warn_once(str(error), progress)
    return _loaded.get((engine, key))


def _warn_once(problem: str, progress: Progress) -> None:
    """Without a cache everything still works, only slower."""
    with _lock:
        is_news = cache_folder() not in _warned
        _warned.add(cache_folder())
    if is_news:
        progress.notice(f"The code cache can't be used, so this start must compile. {problem}")
