"""Giving functions new bodies when an instance starts, so that an edit needs no new snapshot.

The snapshot has a slot of unused bytes, into which a later build may write the edited files. That is the
same as building again only for a function that never ran during the imports, so those are reported.
"""

import gc
import marshal
import opcode
import zlib
from collections.abc import Iterator
from functools import partial
from types import AsyncGeneratorType, CodeType, CoroutineType, FunctionType, GeneratorType

from witbox_guest import _runtime
from witbox_guest._archive import APP, Archive

_UNUSED = 0xFF
"""Not zero, or the snapshot would leave the slot out."""
_HAS_RUN = opcode._specialized_opmap["RESUME_CHECK"]  # type: ignore[attr-defined]
"""Invariant: CPython puts this in place of a function's first `RESUME` when it first runs it."""
_SUSPENDED = {GeneratorType: "gi_code", CoroutineType: "cr_code", AsyncGeneratorType: "ag_code"}


def prepare(archive: Archive, names: list[str], slot_size: int, report: str) -> None:
    """`names` are the author's files. The report has the slot's address, and the functions yet to run."""
    paths = {f"{APP}/{name}": name for name in names}
    objects = gc.get_objects()
    functions = [
        each for each in objects if type(each) is FunctionType and each.__code__.co_filename in paths
    ]
    codes = [function.__code__ for function in functions]
    used = [code for code in codes if _HAS_RUN in code._co_code_adaptive[::2]]  # type: ignore[attr-defined]
    used += (getattr(each, _SUSPENDED[type(each)]) for each in objects if type(each) in _SUSPENDED)
    idle = {*map(_place, codes)} - {*map(_place, used)}
    slot = bytes([_UNUSED]) * slot_size
    with open(report, "w", encoding="utf-8") as file:
        print(id(slot) + bytes.__basicsize__ - 1, file=file)
        file.writelines(f"{line} {name} {paths[path]}\n" for path, name, line in sorted(idle))
    _runtime.on_start.insert(0, partial(_apply, slot, functions, archive))


def _place(code: CodeType) -> tuple[str, str, int]:
    return code.co_filename, code.co_name, code.co_firstlineno


def _apply(slot: bytes, functions: list[FunctionType], archive: Archive) -> None:
    if slot[0] == _UNUSED:
        return
    for name, source, edited, moved in marshal.loads(zlib.decompress(slot)):
        archive.add(path := f"{APP}/{name}", source)
        fresh = {_place(code): code for code in _within(compile(source, path, "exec", dont_inherit=True))}
        for function in functions:
            file, own_name, line = _place(code := function.__code__)
            if file == path and (own_name, line) in edited:
                function.__code__ = fresh[path, own_name, edited[own_name, line]]
            elif file == path:  # So that tracebacks quote the right lines.
                function.__code__ = code.replace(co_firstlineno=moved.get(line, line))


def _within(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from _within(constant)
            yield constant
