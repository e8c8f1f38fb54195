"""Cutting a stream into records, a block at a time."""

import codecs
import os
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from unixkit.streams import locale_encoding

from awk_command.runtime.regexes import Regex

_BLOCK = 1 << 17
PARAGRAPH_BREAK = re.compile(r"\n\n+|\n\Z")
CSV_LINE_END = re.compile(r'(?:[^"\r\n]++|"[^"]*+"|\r(?!\n))*+(\r?\n)')

_Pattern = Regex | re.Pattern[str]
Terminator = str | _Pattern


class Listener(NamedTuple):
    block: Callable[[str], None]  # Is shown the text that the next records come from.
    terminator: Callable[[str], None]  # Is told what ended the record that comes next.


class Reader:
    """`batch` gives the records at hand. The main loop and `getline` take from it in turn."""

    def __init__(self, fd: int, terminator: Terminator, listener: Listener) -> None:
        self.fd = fd
        self.batch: Iterator[str] = iter(())
        self._terminator = terminator
        self._listener = listener
        self._decoder = codecs.getincrementaldecoder(locale_encoding())("surrogateescape")
        self._buffer, self._position = "", 0
        self._ended = False

    def next_record(self) -> str | None:
        while (record := next(self.batch, None)) is None and self.refill():
            pass
        return record

    def change_terminator(self, terminator: Terminator) -> None:
        """Put back the records that were cut but not yet taken."""
        if isinstance(self._terminator, str):
            self._buffer = self._terminator.join([*self.batch, self._buffer[self._position :]])
            self._position = 0
        self.batch, self._terminator = iter(()), terminator

    def refill(self) -> bool:
        """Replace a spent `batch`, and say whether there was anything left to read."""
        while not self._cut():
            if self._ended:
                return self._take_rest()
            self._read()
        return True

    def _read(self) -> None:
        rest = self._buffer[self._position :]
        pieces = [rest]
        # Joining only once a terminator has come keeps a huge record from costing quadratic time.
        while not self._ended:
            data = os.read(self.fd, max(_BLOCK, len(rest)))
            self._ended = not data
            pieces.append(self._decoder.decode(data, final=self._ended))
            if not isinstance(self._terminator, str) or self._terminator in pieces[-1]:
                break
        self._buffer, self._position = "".join(pieces), 0
        self._listener.block(self._buffer)

    def _cut(self) -> bool:
        if isinstance(self._terminator, str):
            *records, rest = self._buffer[self._position :].split(self._terminator)
            self._buffer, self._position = rest, 0
            self.batch = iter(records)
            if records:
                self._listener.terminator(self._terminator)
            return bool(records)
        self.batch = self._records_by_regex(self._terminator)
        return self._find_end(self._terminator) is not None

    def _records_by_regex(self, regex: _Pattern) -> Iterator[str]:
        while self._terminator is regex and (span := self._find_end(regex)):
            record = self._buffer[self._position : span[0]]
            self._listener.terminator(self._buffer[span[0] : span[1]])
            self._position = span[1]
            yield record

    def _find_end(self, regex: _Pattern) -> tuple[int, int] | None:
        """Where the next terminator is. One that touches the buffer's end might yet grow."""
        if regex is CSV_LINE_END:
            line = CSV_LINE_END.match(self._buffer, self._position)
            return line.span(1) if line else None
        while regex is PARAGRAPH_BREAK and self._buffer.startswith("\n", self._position):
            self._position += 1
        position = self._position
        while position < len(self._buffer) and (match := regex.search(self._buffer, position)):
            if match[0]:
                return match.span() if self._ended or match.end() < len(self._buffer) else None
            position = match.end() + 1
        return None

    def _take_rest(self) -> bool:
        rest = self._buffer[self._position :]
        self._buffer, self._position = "", 0
        if rest:
            self.batch = iter([rest])
            self._listener.terminator("")
        return bool(rest)

    def skip_rest(self) -> None:
        """Spend `batch`, which the main loop may be in the middle of."""
        self._buffer, self._position = "", 0
        for _ in self.batch:
            pass
