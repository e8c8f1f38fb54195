"""The state of a running script, its inputs and outputs, and the cycle of reading, editing and printing."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import TypeAlias

from unixkit.errors import CommandError, reason
from unixkit.main import report
from unixkit.streams import Input, Output, decode, encode, stdout

from coreutils.text.sed.script import Pattern

Operation: TypeAlias = Callable[[], int | None]
"""Returns the index of the operation to run next, or None for the one that follows, or one of these:"""
FINISH, DELETE, RESTART = -1, -2, -3

BulkEdit: TypeAlias = Callable[[bytes], bytes]
"""From whole input lines, each with its end, to their output."""


class Reader:
    """The lines of several files, as one input."""

    def __init__(self, names: list[str], *, end: str, encoding: str, unbuffered: bool) -> None:
        self.name = "-"
        self.number = 0
        self._end, self._encoding, self._unbuffered = end, encoding, unbuffered
        self._source: Input | None = None
        self._blocks = self._read(names)
        self._waiting: list[str] = []  # The last comes first.
        self._waiting_name = "-"
        self.is_terminated = True
        """Whether the waiting lines had their ends."""

    def has_more(self) -> bool:
        if not self._waiting and (block := next(self._blocks, b"")):
            self._hold(block)
        return bool(self._waiting)

    def whole_blocks(self) -> Iterator[bytes]:
        """Blocks of lines, up to a line that lacks its end, which is left waiting."""
        for block in self._blocks:
            if not block.endswith(self._end.encode()):
                self._hold(block)
                return
            yield block

    def take(self) -> str:
        self.number += 1
        self.name = self._waiting_name
        return self._waiting.pop()

    def give_back(self) -> None:
        """Leave the unread part of standard input for the next command."""
        if self._source and self._source.name == "-":
            self._source.give_back(
                len(encode(self._end.join(self._waiting))) + bool(self._waiting and self.is_terminated)
            )

    def _hold(self, block: bytes) -> None:
        self._waiting = block.decode(self._encoding, "surrogateescape").split(self._end)[::-1]
        self.is_terminated = not self._waiting[0]
        if self.is_terminated:
            del self._waiting[0]

    def _read(self, names: list[str]) -> Iterator[bytes]:
        for name in names:
            try:
                with Input(name) as self._source:
                    self._waiting_name = name
                    yield from self._source.line_blocks(
                        self._end.encode(), byte_by_byte=self._unbuffered and name == "-"
                    )
            except IsADirectoryError:
                raise CommandError(f"read error on {name}: Is a directory", 4) from None
            except OSError as error:
                if error.filename != name:
                    raise
                report(f"can't read {name}: {reason(error)}")


class Writer:
    """Leaves a line without its end if it came so, unless more is written after it."""

    def __init__(self, output: Output, end: str) -> None:
        self.output = output
        self._end = end
        self._owed = ""

    def write(self, text: str) -> None:
        self.output.write((self._owed + text).encode("utf-8", "surrogateescape"))
        self._owed = ""

    def write_line(self, text: str, is_terminated: bool = True) -> None:
        if is_terminated:
            self.write(text + self._end)
        else:
            self.write(text)
            self._owed = self._end


class Machine:
    reader: Reader

    def __init__(self, *, end: str, quiet: bool, posix: bool, line_length: int) -> None:
        self.end, self.quiet, self.posix, self.line_length = end, quiet, posix, line_length
        self.writer = self.standard_output = Writer(stdout, end)
        self.space = self.hold = ""
        self.is_terminated = self.hold_is_terminated = True
        self.has_substituted = False
        self.last_pattern: Pattern | None = None
        self.appended: list[Callable[[], None]] = []
        """What to print when the cycle ends."""
        self.resets: list[Callable[[], None]] = []
        """What to do before each separate input."""
        self.exit_status: int | None = None
        self._operations: list[Operation] = []
        self._bulk_edit: BulkEdit | None = None
        self._files = {"/dev/stdout": Writer(stdout, end)}
        self._line_sources: dict[str, Iterator[bytes]] = {}

    def load(self, operations: list[Operation], bulk_edit: BulkEdit | None) -> None:
        self._operations, self._bulk_edit = [*operations, lambda: FINISH], bulk_edit

    def run(self, reader: Reader, writer: Writer) -> None:
        self.reader, self.writer, self.hold = reader, writer, ""
        self._line_sources.clear()
        for reset in self.resets:
            reset()
        operations, quiet = self._operations, self.quiet
        has_line = partial(self._edit_in_bulk, self._bulk_edit) if self._bulk_edit else reader.has_more
        index = FINISH
        while index == RESTART or has_line():
            if index != RESTART:
                self.space, self.is_terminated, self.has_substituted = (
                    reader.take(),
                    reader.is_terminated,
                    False,
                )
            index = 0
            while index >= 0:
                jump = operations[index]()
                index = index + 1 if jump is None else jump
            if index == FINISH and not quiet:
                writer.write_line(self.space, self.is_terminated)
            if self.appended:
                self.print_appended()
            if self.exit_status is not None:
                reader.give_back()
                return

    def _edit_in_bulk(self, edit: BulkEdit) -> bool:
        """Say whether a line is left for the usual cycle."""
        for edited in filter(None, map(edit, self.reader.whole_blocks())):
            self.writer.write("")
            self.writer.output.write(edited)
        return self.reader.has_more()

    def print_appended(self) -> None:
        for print_one in self.appended:
            print_one()
        self.appended.clear()

    def file_writer(self, name: str) -> Writer:
        """The file is emptied when it is first named."""
        if name not in self._files:
            try:
                self._files[name] = Writer(
                    Output(os.dup(2)) if name == "/dev/stderr" else Output.create(name), self.end
                )
            except OSError as error:
                raise CommandError(f"couldn't open file {name}: {reason(error)}", 4) from None
        return self._files[name]

    def copy_file(self, name: str) -> None:
        self.writer.write("")
        for block in self._blocks_of(name):
            self.writer.output.write(block)

    def next_line_of(self, name: str) -> str:
        """With its end, if it has one. It is empty once the file is used up."""
        if name not in self._line_sources:
            *whole, last = b"".join(self._blocks_of(name)).split(end := self.end.encode())
            self._line_sources[name] = iter([*(line + end for line in whole), last])
        return decode(next(self._line_sources[name], b""))

    def close(self) -> None:
        for writer in self._files.values():
            if writer.output is not stdout:
                writer.output.close()

    def _blocks_of(self, name: str) -> Iterator[bytes]:
        """A file that can't be read counts as empty."""
        if name in self._files:
            self._files[name].output.flush()
        with (
            suppress(FileNotFoundError, NotADirectoryError, IsADirectoryError, PermissionError),
            Input(name) as source,
        ):
            yield from source.blocks()
