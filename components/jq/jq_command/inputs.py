"""The values in a list of files, read as they are needed."""

import codecs
from collections.abc import Iterator

from unixkit.errors import CommandError, reason
from unixkit.main import report
from unixkit.streams import Input

from jq_command.data.decoding import Incomplete, JsonError, after_space, decode_lines, decode_value
from jq_command.data.depth import may_be_too_deep
from jq_command.data.values import Value

_BLOCK = 1 << 20
# A value that outgrows this is likely the whole input, so read far ahead before parsing it again.
_LARGE_VALUE = 1 << 15
_READ_AHEAD = 32 << 20
_PARSE_ERROR = 5


class Inputs:
    def __init__(self, names: list[str], *, is_sequence: bool) -> None:
        self.name: str | None = None
        self._names = names
        self._is_sequence = is_sequence
        self._text, self._position, self._lines_before = "", 0, 0

    @property
    def line(self) -> int:
        """How many lines jq, which reads a line at a time, would have read by now."""
        finishes_line = self._text.find("\n", self._position) >= 0
        return self._lines_before + self._text.count("\n", 0, self._position) + finishes_line

    def _files(self) -> Iterator[Iterator[str]]:
        for name in self._names:
            try:
                source = Input(name)
            except OSError as error:
                report(f"error: Could not open file {name}: {reason(error)}")
                continue
            self.name = "<stdin>" if name == "-" else name
            self._text, self._position, self._lines_before = "", 0, 0
            with source:
                yield _decoded(source)

    def whole_text(self) -> str:
        return "".join(block for blocks in self._files() for block in blocks)

    def lines(self) -> Iterator[str]:
        for blocks in self._files():
            unfinished: list[str] = []
            for block in blocks:
                *lines, rest = block.split("\n")
                if lines:
                    lines[0], unfinished = "".join([*unfinished, lines[0]]), []
                unfinished.append(rest)
                for line in lines:
                    self._lines_before += 1
                    yield line
            if last := "".join(unfinished):
                yield last

    def values(self) -> Iterator[Value]:
        for blocks in self._files():
            final = self._read_more(blocks)
            self._text = self._text.removeprefix("\ufeff")
            yield from self._buffered_values(final)
            while not final:
                final = self._read_more(blocks)
                yield from self._buffered_values(final)

    def _buffered_values(self, final: bool) -> Iterator[Value]:
        text, deep = self._text, may_be_too_deep(self._text)
        try:
            while (start := after_space(text, self._position)) < len(text):
                value, self._position = decode_value(text, start, final=final, deep=deep)
                yield value
                if not deep and text.startswith("\n", self._position):
                    for value, end in decode_lines(text, self._position + 1):
                        self._position = end
                        yield value
        except Incomplete:
            return
        except JsonError as error:
            raise CommandError(
                f"parse error: {error.describe(text, self._lines_before)}", _PARSE_ERROR
            ) from None

    def _read_more(self, blocks: Iterator[str]) -> bool:
        """Drop what has been used, add more, and say whether that was the last."""
        self._lines_before += self._text.count("\n", 0, self._position)
        pieces = [self._text[self._position :]]
        wanted = max(_READ_AHEAD, 4 * len(pieces[0])) if len(pieces[0]) > _LARGE_VALUE else 1
        while wanted > 0 and (block := next(blocks, None)) is not None:
            pieces.append(block.replace("\x1e", " ") if self._is_sequence else block)
            wanted -= len(block)
        self._text, self._position = "".join(pieces), 0
        return wanted > 0


def _decoded(source: Input) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    size = 2 * _LARGE_VALUE  # Little is lost if the first block proves too short to parse.
    while block := source.read(size):
        yield decoder.decode(block)
        size = _BLOCK
    yield decoder.decode(b"", final=True)
