"""Doing the same thing to several files of one folder, with one call to the host.

These are short cuts for walking a tree. Each takes up to 64 names, and gives an answer for each.
None or False means that the file was passed over: use `os` on that one, which works or says why not.
"""

import os

from wit_world.imports import witbox_process_batches as batches

from witbox_guest._posix.descriptors import stat_result
from witbox_guest._posix.host import absolute, all_to_wire, call, state


def lstat(folder: str, names: list[str]) -> list[os.stat_result | None]:
    statuses = call(batches.stat, absolute(folder), all_to_wire(names))
    return [status and stat_result(status) for status in statuses]


def read(folder: str, names: list[str]) -> list[bytes | None]:
    """The whole content of each small regular file."""
    texts = call(batches.read, absolute(folder), all_to_wire(names))
    return [None if text is None else text.encode("latin-1") for text in texts]


def copy(folder: str, names: list[str], target: str) -> list[bool]:
    """Copy small regular files into the folder `target`, unless their names are taken. The umask applies."""
    done: list[bool] = call(batches.copy, absolute(folder), all_to_wire(names), absolute(target), state.umask)
    return done


def unlink(folder: str, names: list[str]) -> list[bool]:
    done: list[bool] = call(batches.unlink, absolute(folder), all_to_wire(names))
    return done
