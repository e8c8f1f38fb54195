"""Searching one file after another, and printing what was found."""

import sys
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, compress, count, islice
from operator import not_
from typing import NamedTuple, Self

import kernels
from unixkit.main import warn
from unixkit.matcher import Matcher
from unixkit.options import Arguments, parse_integer
from unixkit.streams import Input, encode, stdout

from coreutils.text.common import regular_size
from coreutils.text.grep.sieve import Sieve

_MATCH, _NAME, _NUMBER, _SEPARATOR = "01;31", "35", "32", "36"


@dataclass(frozen=True)
class Settings:
    mode: str
    """-q, -l, -L or -c, or empty to print lines."""
    invert: bool
    limit: int
    only_matching: bool
    line_numbers: bool
    offsets: bool
    before: int
    after: int
    group_separator: str | None
    binary_files: str
    color: bool
    tab: bool
    null_after_name: bool
    end: str
    encoding: str

    @classmethod
    def from_arguments(cls, args: Arguments, encoding: str) -> Self:
        what = "context length argument"
        both = args.integer(args.last_of("-C", "-NUM") or "-C", 0, what)
        has_groups = any(option in args for option in ("-A", "-B", "-C", "-NUM"))
        separated = args.last_of("--group-separator", "--no-group-separator") != "--no-group-separator"
        binary_files = {"-a": "text", "-I": "without-match"}.get(
            args.last_of("-a", "-I", "--binary-files") or ""
        ) or args.choice("--binary-files", ("binary", "text", "without-match"), "binary")
        colors = ("always", "yes", "force", "never", "no", "none", "auto", "tty", "if-tty")
        limit = parse_integer(args.get("-m", "-1"), "max count", minimum=None)
        return cls(
            mode="-q" if "-q" in args else args.last_of("-l", "-L") or ("-c" if "-c" in args else ""),
            invert="-v" in args,
            limit=limit if 0 <= limit < sys.maxsize else sys.maxsize,
            only_matching="-o" in args,
            line_numbers="-n" in args,
            offsets="-b" in args,
            before=min(args.integer("-B", both, what), sys.maxsize),
            after=args.integer("-A", both, what),
            group_separator=args.get("--group-separator", "--") if has_groups and separated else None,
            binary_files=binary_files,
            color=args.choice("--color", colors) in colors[:3],
            tab="-T" in args,
            null_after_name="-Z" in args,
            end="\0" if "-z" in args else "\n",
            encoding=encoding,
        )


class _Line(NamedTuple):
    number: int
    offset: int
    text: str


class Search:
    def __init__(self, matcher: Matcher, settings: Settings) -> None:
        self._matcher = matcher
        self._settings = settings
        self._end = settings.end.encode()
        self._sieve = Sieve(matcher, self._end, invert=settings.invert)
        self._has_printed = False
        self._label = ""
        self._named = False
        self._is_binary = False  # It has a NUL.
        self._has_withheld = False
        self._number_width = 0

    def run(self, source: Input, label: str, named: bool) -> bool:
        """Search a file, and say whether any line was chosen."""
        settings = self._settings
        self._label, self._named = label, named
        self._is_binary = self._has_withheld = False
        if settings.tab:
            self._number_width = len(str(regular_size(source.name) or (1 << 63)))
        blocks = self._blocks(source) if settings.limit else iter(())
        if settings.mode:
            return self._summarize(blocks)
        has_context = settings.before or settings.after or settings.group_separator is not None
        is_decorated = settings.only_matching or settings.color or settings.tab
        if has_context or settings.offsets or settings.limit < sys.maxsize:
            found = self._print_in_place(blocks, source)
        elif settings.line_numbers:
            found = self._print_in_place(blocks, source) if is_decorated else self._print_numbered(blocks)
        else:
            found = self._print_chosen(blocks)
        if self._has_withheld and settings.binary_files == "binary":
            warn(f"{label}: binary file matches")
        return found

    def _blocks(self, source: Input) -> Iterator[bytes]:
        settings = self._settings
        for block in source.line_blocks(self._end, terminate=True):
            if settings.binary_files != "text" and settings.end != "\0" and kernels.count(block, b"\0"):
                if settings.binary_files == "without-match":
                    return
                self._is_binary = True
                block = block.replace(b"\0", b"\n")
            yield block

    def _decode(self, block: bytes) -> str:
        return block.decode(self._settings.encoding, "surrogateescape")

    def _summarize(self, blocks: Iterator[bytes]) -> bool:
        settings = self._settings
        enough = settings.limit if settings.mode == "-c" else 1
        total = 0
        for data, is_settled in map(self._sieve.sift, blocks):
            if is_settled:
                total += kernels.count(data, self._end)
            elif data:
                matching = self._matcher.count(self._decode(data))
                total += kernels.count(data, self._end) - matching if settings.invert else matching
            if total >= enough:
                break
        if settings.mode == "-c":
            stdout.write(encode(f"{self._name(':')}{min(total, enough)}\n"))
        elif settings.mode == ("-l" if total else "-L"):
            stdout.write(
                encode(self._paint(self._label, _NAME) + ("\0" if settings.null_after_name else "\n"))
            )
        return total > 0

    def _print_chosen(self, blocks: Iterator[bytes]) -> bool:
        """The quick way, for when it doesn't matter where a line is."""
        settings, matcher = self._settings, self._matcher
        name = self._prefix(0, 0, ":")
        is_bare = not (name or settings.only_matching or settings.color)
        found = False
        for data, is_settled in map(self._sieve.sift, blocks):
            if not data:
                continue
            if is_settled and is_bare and not self._is_binary and data.isascii():
                found = True
                stdout.write(data)
                continue
            block = self._decode(data)
            if is_settled:
                lines = block[:-1].split(settings.end)
            elif settings.invert:
                lines = block[:-1].split(settings.end)
                lines = list(compress(lines, map(not_, matcher.test(lines, block))))
            else:
                lines = matcher.select(block)
            if not lines:
                continue
            found = True
            if self._is_binary:
                self._has_withheld = True
                break
            if settings.only_matching:
                lines = [line[start:stop] for line in lines for start, stop in matcher.spans(line)]
            if not block.isascii():
                lines = list(filter(self._is_text, lines))
            if settings.color:
                lines = [
                    self._paint(line, _MATCH) if settings.only_matching else self._highlight(line)
                    for line in lines
                ]
            if lines:
                stdout.write(encode(name + (settings.end + name).join(lines) + settings.end))
        return found

    def _print_numbered(self, blocks: Iterator[bytes]) -> bool:
        name, end = self._name(":"), self._settings.end
        seen, found = 1, False
        for block in map(self._decode, blocks):
            if self._settings.invert or self._matcher.may_match(block):
                lines = block[:-1].split(end)
                chosen = self._choose(lines, block, sys.maxsize)
                found |= bool(chosen)
                if chosen and self._is_binary:
                    self._has_withheld = True
                    break
                shown = [f"{name}{seen + index}:{lines[index]}{end}" for index in chosen]
                stdout.print("".join(shown if block.isascii() else filter(self._is_text, shown)), end="")
            seen += block.count(end)
        return found

    def _print_in_place(self, blocks: Iterator[bytes], source: Input) -> bool:
        settings = self._settings
        remaining = settings.limit
        earlier: deque[_Line] = deque(maxlen=settings.before)
        last_printed = owed = seen = offset = 0  # `owed` is the last line of trailing context.
        for block in map(self._decode, blocks):
            texts = block[:-1].split(settings.end)
            chosen = self._choose(texts, block, remaining)
            if chosen and self._is_binary:
                self._has_withheld = True
                return True
            remaining -= len(chosen)
            offsets = self._offsets(texts, offset)
            position = 0
            for index in [*chosen, len(texts)]:
                trailing_end = max(position, min(index, owed - seen))
                for near in range(position, trailing_end):
                    self._print(_Line(last_printed := seen + near + 1, offsets[near], texts[near]), "-")
                for near in range(max(trailing_end, index - settings.before), index):
                    earlier.append(_Line(seen + near + 1, offsets[near], texts[near]))
                if index == len(texts):
                    break
                number = seen + index + 1
                self._separate_group(
                    is_adjacent=last_printed > 0 and number - len(earlier) == last_printed + 1
                )
                while earlier:
                    self._print(earlier.popleft(), "-")
                self._print(_Line(number, offsets[index], texts[index]), ":")
                last_printed, owed, position = number, number + settings.after, index + 1
            seen, offset = seen + len(texts), offsets[-1]
            if not remaining and owed <= seen:
                source.give_back(
                    sum(_size(text) + 1 for text in texts[position:]) if source.name == "-" else 0
                )
                break
        return remaining < settings.limit

    def _choose(self, lines: list[str], block: str, limit: int) -> list[int]:
        if not self._settings.invert and not self._matcher.may_match(block):
            return []
        verdicts = self._matcher.test(lines, block)
        return list(
            islice(compress(count(), map(not_, verdicts) if self._settings.invert else verdicts), limit)
        )

    def _offsets(self, lines: list[str], start: int) -> list[int]:
        if not self._settings.offsets:
            return [0] * (len(lines) + 1)
        return list(accumulate((_size(line) + 1 for line in lines), initial=start))

    def _separate_group(self, *, is_adjacent: bool) -> None:
        separator = self._settings.group_separator
        if separator is not None and self._has_printed and not is_adjacent:
            stdout.write(encode(self._paint(separator, _SEPARATOR) + "\n"))
        self._has_printed = True

    def _print(self, line: _Line, mark: str) -> None:
        settings, text = self._settings, line.text
        shows_matches = (mark == ":") != settings.invert
        if not settings.only_matching:
            if self._is_text(text):
                shown = self._highlight(text) if settings.color and shows_matches else text
                stdout.write(encode(self._prefix(line.number, line.offset, mark) + shown + settings.end))
        elif shows_matches:
            for start, stop in self._matcher.spans(text):
                if self._is_text(text[start:stop]):
                    prefix = self._prefix(line.number, line.offset + _size(text[:start]), mark)
                    stdout.write(encode(prefix + self._paint(text[start:stop], _MATCH) + settings.end))

    def _prefix(self, number: int, offset: int, mark: str) -> str:
        prefix = self._name(mark)
        for value in compress((number, offset), (self._settings.line_numbers, self._settings.offsets)):
            prefix += self._paint(str(value).rjust(self._number_width), _NUMBER)
            prefix += self._paint(mark, _SEPARATOR)
        return prefix + "\t" if prefix and self._settings.tab else prefix

    def _name(self, mark: str) -> str:
        if not self._named:
            return ""
        after = "\0" if self._settings.null_after_name else self._paint(mark, _SEPARATOR)
        return self._paint(self._label, _NAME) + after

    def _highlight(self, line: str) -> str:
        for start, stop in reversed(list(self._matcher.spans(line))):
            line = line[:start] + self._paint(line[start:stop], _MATCH) + line[stop:]
        return line

    def _paint(self, text: str, color: str) -> str:
        return f"\x1b[{color}m\x1b[K{text}\x1b[m\x1b[K" if self._settings.color else text

    def _is_text(self, line: str) -> bool:
        """Whether the line may be printed: one that isn't UTF-8 makes the file binary."""
        if line.isascii() or self._settings.binary_files == "text" or self._settings.encoding == "ascii":
            return True
        try:
            line.encode()
        except UnicodeEncodeError:
            self._has_withheld = True
            return False
        return True


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(encode(text))
