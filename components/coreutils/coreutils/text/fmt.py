"""fmt. It chooses all of a paragraph's breaks at once, with GNU's weights, so that the results agree."""

import re
import string
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from unixkit.errors import CommandError
from unixkit.main import command, for_each_input
from unixkit.options import Arguments
from unixkit.streams import Input, stdout

from coreutils.text.common import CANNOT_OPEN

_WORD = re.compile(rb"([^ \t]+)([ \t]*)")
_FULL_STOP = re.compile(rb"[.?!][)\]'\"]*\Z")
_PUNCTUATION = string.punctuation.encode()
_MAX_WIDTH = 2500

# What a break costs. Being a column from the goal costs 100, and two columns 400.
_ANY_BREAK = 70**2
_AFTER_SENTENCE = -(50**2)
_AFTER_ABBREVIATION = 600**2
_BESIDE_PUNCTUATION = -(40**2)
_STRANDING_FIRST_WORD = 200**2
_STRANDING_LAST_WORD = 150**2


@dataclass
class _Word:
    text: bytes
    gap: int
    ends_sentence: bool


class _Line(NamedTuple):
    raw: bytes
    margin: int  # Where the prefix starts.
    indent: int
    text: bytes  # Empty for a line that is only copied.


@command()
def fmt(args: Arguments) -> None:
    """Usage: fmt [OPTION]... [FILE]...
    Fill paragraphs.

      -w, --width=WIDTH       how long a line may be, if not 75
      -NUM                    the same as -w NUM
      -g, --goal=WIDTH        how long a line should be, if not 93% of that
      -s, --split-only        break long lines, but don't join short ones
      -u, --uniform-spacing   put one space between words, and two between sentences
      -c, --crown-margin      keep the indents of a paragraph's first two lines
      -t, --tagged-paragraph  the same, where those two differ
      -p, --prefix=TEXT       fill only the lines that start with TEXT
    """
    for_each_input(args.files, _Filler(args).fill_file, CANNOT_OPEN)


class _Filler:
    def __init__(self, args: Arguments) -> None:
        self._args = args
        goal = args.integer("-g", 0, "width")
        self._width = args.integer(args.last_of("-w", "-NUM") or "-w", goal + 10 if goal else 75, "width")
        self._goal = goal or self._width * 187 // 200
        if self._width > _MAX_WIDTH or self._goal > self._width:
            raise CommandError(f"invalid width: '{max(self._width, goal)}'")
        self._prefix = args.get("-p", "").encode(errors="surrogateescape").lstrip(b" ")
        self._uses_tabs = False
        self._hanging = 0

    def fill_file(self, source: Input) -> None:
        for lines in self._paragraphs(map(self._examine, source.lines())):
            if lines[0].text:
                self._print(lines)
            else:
                stdout.write(lines[0].raw + b"\n")

    def _examine(self, raw: bytes) -> _Line:
        rest = raw.lstrip(b" \t")
        if not rest.startswith(self._prefix):
            return _Line(raw, 0, 0, b"")
        text = rest[len(self._prefix) :].lstrip(b" \t")
        margin, indent = (len(raw[: len(raw) - len(part)].expandtabs()) for part in (rest, text))
        return _Line(raw if text else raw.rstrip(b" \t"), margin if self._prefix else 0, indent, text)

    def _paragraphs(self, lines: Iterable[_Line]) -> Iterator[list[_Line]]:
        paragraph: list[_Line] = []
        for line in lines:
            self._uses_tabs |= b"\t" in line.raw
            if paragraph and not self._continues(paragraph, line):
                yield paragraph
                paragraph = []
            paragraph.append(line)
        if paragraph:
            yield paragraph

    def _continues(self, paragraph: list[_Line], line: _Line) -> bool:
        last = paragraph[-1]
        if "-s" in self._args or not (last.text and line.text) or last.margin != line.margin:
            return False
        if len(paragraph) == 1 and ("-c" in self._args or "-t" in self._args):
            return "-c" in self._args or line.indent != last.indent
        return line.indent == last.indent

    def _words(self, line: _Line) -> Iterator[_Word]:
        column = line.indent
        for match in _WORD.finditer(line.text):
            text, blanks = match.groups()
            column += len(text)
            gap = len((b" " * (column % 8) + blanks).expandtabs()) - column % 8
            column += gap
            is_last = match.end() == len(line.text)
            ends_sentence = (is_last or gap > 1) and bool(_FULL_STOP.search(text))
            yield _Word(text, 1 + ends_sentence if is_last or "-u" in self._args else gap, ends_sentence)

    def _print(self, lines: list[_Line]) -> None:
        first = lines[0].indent
        if len(lines) > 1 or "-t" not in self._args or "-s" in self._args or "-c" in self._args:
            self._hanging = lines[-1].indent
        elif self._hanging == first:
            self._hanging = 0 if first else 3
        words = [word for line in lines for word in self._words(line)]
        words[-1].ends_sentence = True
        breaks = self._best_breaks(words, first)
        start = 0
        while start < len(words):
            self._print_line(words[start : breaks[start]], lines[0].margin, self._hanging if start else first)
            start = breaks[start]

    def _best_breaks(self, words: list[_Word], first_indent: int) -> list[int]:
        """For a line that starts at each word, the word that should start the next."""
        count = len(words)
        costs, breaks, lengths = [0] * (count + 1), [count] * (count + 1), [0] * (count + 1)
        for start in reversed(range(count)):
            length = (self._hanging if start else first_indent) + len(words[start].text)
            options = []
            for stop in range(start + 1, count + 1):
                cost = costs[stop]
                if stop < count:
                    cost += 100 * (self._goal - length) ** 2
                    cost += 50 * (length - lengths[stop]) ** 2 if breaks[stop] < count else 0
                options.append((cost, stop, length))
                if (
                    stop == count
                    or (length := length + words[stop - 1].gap + len(words[stop].text)) >= self._width
                ):
                    break
            cost, breaks[start], lengths[start] = min(options)
            costs[start] = cost + _cost_of_break_before(words, start)
        return breaks

    def _print_line(self, words: list[_Word], margin: int, indent: int) -> None:
        prefix = self._prefix.rstrip(b" ")
        line = self._blanks(0, margin) + prefix + self._blanks(margin + len(prefix), indent)
        column = indent
        for word in words[:-1]:
            column += len(word.text) + word.gap
            line += word.text + self._blanks(column - word.gap, column)
        stdout.write(line + words[-1].text + b"\n")

    def _blanks(self, start: int, stop: int) -> bytes:
        if self._uses_tabs and start + 1 < stop // 8 * 8:
            return b"\t" * (stop // 8 - start // 8) + b" " * (stop % 8)
        return b" " * (stop - start)


def _cost_of_break_before(words: list[_Word], index: int) -> int:
    cost = _ANY_BREAK
    word, previous = words[index], words[index - 1]
    if index:
        if _FULL_STOP.search(previous.text):
            cost += _AFTER_SENTENCE if previous.ends_sentence else _AFTER_ABBREVIATION
        elif previous.text[-1] in _PUNCTUATION:
            cost += _BESIDE_PUNCTUATION
        elif index > 1 and words[index - 2].ends_sentence:
            cost += _STRANDING_FIRST_WORD // (len(previous.text) + 2)
    if word.text[0] in b"(['`\"":
        cost += _BESIDE_PUNCTUATION
    elif word.ends_sentence:
        cost += _STRANDING_LAST_WORD // (len(word.text) + 2)
    return cost
