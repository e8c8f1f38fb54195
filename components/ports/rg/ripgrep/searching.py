"""Finding the chosen lines of one file, and the context around them."""

import codecs
import errno
import sys
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator
from itertools import accumulate, chain, compress, count
from operator import not_
from typing import NamedTuple

from unixkit import gzip_format
from unixkit.errors import BadData, CommandError
from unixkit.options import Arguments
from unixkit.streams import Input, decode, encode, peek

from ripgrep.pattern import Pattern, Span

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_OTHER_COMPRESSION = (".bz2", ".tbz2", ".xz", ".txz", ".lzma", ".zst", ".zstd", ".lz4", ".br", ".Z")


class Hit(NamedTuple):
    """A line to show. With -U, it may be all the lines that a run of matches touches."""

    number: int
    offset: int
    text: str
    """Without the last line's end."""
    is_chosen: bool
    spans: list[Span] | None = None
    """If they can't be found from `text` alone."""


class Searcher:
    """The settings that all files share."""

    def __init__(self, pattern: Pattern, args: Arguments) -> None:
        self.pattern, self.args = pattern, args
        self.inverts = "-v" in args
        self.limit = args.integer("-m", sys.maxsize, "count")
        both = args.integer("-C", 0, "context")
        self.before = min(args.integer("-B", both, "context"), sys.maxsize)
        self.after = args.integer("-A", both, "context")
        self.passes_all = args.last_of("-A", "-B", "-C", "--passthru") == "--passthru"
        self.needs_offsets = "-b" in args or "--json" in args
        self.encoding = args.get("-E", "auto")
        try:
            if self.encoding not in ("auto", "none"):
                "".encode(self.encoding)
        except LookupError:
            raise CommandError(f"unknown encoding: {self.encoding}") from None


class Search:
    """The search of one file. It goes on only while `hits` is being read."""

    def __init__(self, searcher: Searcher, source: Input, label: str, is_named: bool) -> None:
        self.searcher, self._source, self.label = searcher, source, label
        args = searcher.args
        self._detects_binary = "-a" not in args and searcher.pattern.line_end != "\0"
        self.stops_at_binary = not (is_named or "--binary" in args or len(args.all("-u")) > 2)
        self.binary_offset: int | None = None
        """Where the first NUL is, once it has been read."""
        self.size = 0
        """How many bytes have been read."""
        self.unended_line = 0
        """The number of the last line, if it lacks an end."""

    def hits(self, *, with_context: bool = True) -> Iterator[Hit]:
        searcher, end = self.searcher, self.searcher.pattern.line_end
        before, after = (searcher.before, searcher.after) if with_context else (0, 0)
        owed = (
            sys.maxsize if searcher.passes_all and with_context else 0
        )  # The last line of trailing context.
        remaining, seen, offset = searcher.limit, 0, 0
        earlier: deque[Hit] = deque(maxlen=before)
        for block in self._blocks() if remaining else ():
            if not block.endswith(end):
                self.unended_line = seen + block.count(end) + 1
            may_match = (
                searcher.inverts or searcher.pattern.spans_lines or searcher.pattern.lines.may_match(block)
            )
            if not may_match and not before and owed <= seen:
                seen, offset = (
                    seen + block.count(end),
                    offset + (size_of(block) if searcher.needs_offsets else 0),
                )
                continue
            lines = block.removesuffix(end).split(end)
            offsets = [0] * (len(lines) + 1)
            if searcher.needs_offsets:
                offsets = list(accumulate((size_of(line) + 1 for line in lines), initial=offset))
            position = 0
            for first, stop, spans in chain(self._chosen(lines, block), [(len(lines), 0, None)]):
                trailing_end = max(position, min(first, owed - seen))
                for index in range(position, trailing_end):
                    yield Hit(seen + index + 1, offsets[index], lines[index], False)
                if not remaining and seen + first >= owed:
                    return
                for index in range(max(trailing_end, first - before), first):
                    earlier.append(Hit(seen + index + 1, offsets[index], lines[index], False))
                if not stop:
                    break
                yield from earlier
                earlier.clear()
                yield Hit(seen + first + 1, offsets[first], end.join(lines[first:stop]), True, spans)
                if remaining:
                    remaining, owed = remaining - 1, max(owed, seen + stop + after)
                position = stop
            seen, offset = seen + len(lines), offsets[-1]

    def _chosen(self, lines: list[str], block: str) -> Iterator[tuple[int, int, list[Span] | None]]:
        """The index of each hit's first line and of the one after its last."""
        searcher = self.searcher
        if searcher.pattern.spans_lines:
            runs = _runs(searcher.pattern, lines, block)
            if not searcher.inverts:
                return iter(runs)
            touched = {index for first, stop, _ in runs for index in range(first, stop)}
            return ((index, index + 1, []) for index in range(len(lines)) if index not in touched)
        verdicts = searcher.pattern.lines.test(lines, block)
        chosen = compress(count(), map(not_, verdicts) if searcher.inverts else verdicts)
        return ((index, index + 1, None) for index in chosen)

    def _blocks(self) -> Iterator[str]:
        """Whole lines, or with -U, the whole file."""
        pattern = self.searcher.pattern
        held: list[bytes] = []
        for data in self._utf8(self._contents()):
            if self._detects_binary and self.binary_offset is None and (nul := data.find(b"\0")) >= 0:
                self.binary_offset = self.size + nul
                if self.stops_at_binary:
                    return
            self.size += len(data)
            cut = 0 if pattern.spans_lines else data.rfind(pattern.line_end.encode()) + 1
            if cut:
                yield decode(b"".join([*held, data[:cut]]))
                held.clear()
            held.append(data[cut:])
        if rest := b"".join(held):
            yield decode(rest)

    def _contents(self) -> Iterator[bytes]:
        name, unzips = self._source.name, "-z" in self.searcher.args
        if unzips and name.endswith(_OTHER_COMPRESSION):
            raise OSError(errno.ENOTSUP, "-z reads only gzip files, so decompress this into a pipe", name)
        blocks = self._source.blocks()
        try:
            yield from gzip_format.decompress(blocks) if unzips and name.endswith((".gz", ".tgz")) else blocks
        except BadData as error:
            raise OSError(errno.EIO, str(error), name) from None

    def _utf8(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        encoding = self.searcher.encoding
        start, blocks = peek(blocks, 1)
        if encoding != "none" and (mark := next(filter(start.startswith, _MARKS), None)):
            encoding, blocks = _MARKS[mark], chain([next(blocks)[len(mark) :]], blocks)
        if encoding in ("auto", "none", "utf-8"):
            return blocks
        return map(encode, codecs.iterdecode(blocks, encoding, "replace"))


def _runs(pattern: Pattern, lines: list[str], text: str) -> list[tuple[int, int, list[Span]]]:
    """The lines that matches touch. Matches on the same or neighbouring lines share a run."""
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    runs: list[tuple[int, int, list[Span]]] = []
    for start, end, match in pattern.spans(text):
        first, stop = bisect_right(starts, start) - 1, bisect_right(starts, max(start, end - 1))
        if first == len(lines):
            break
        spans: list[Span] = []
        if runs and runs[-1][1] >= first:
            first, _, spans = runs.pop()
        spans.append(Span(start - starts[first], end - starts[first], match))
        runs.append((first, stop, spans))
    return runs


def size_of(text: str) -> int:
    """In bytes."""
    return len(text) if text.isascii() else len(encode(text))
