"""Finds the lines that match, looking at as few of them as it can."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import compress, groupby, repeat
from operator import contains
from typing import Any

from unixkit.regex import Regex, required_literals
from unixkit.regex_syntax import Branches, CharSet, Dialect, RegexError, parse

from coreutils.text.grep import perl

Span = tuple[int, int]

_MAX_CLUES = 6
_SAMPLE_SIZE = 4096
_SPARSE_RATIO = 5  # Finding a line by its clue costs about as much as testing this many.
_OPERATORS = {"-F": frozenset(), "-G": frozenset("\\.[*^$"), "-E": frozenset("\\.[*^$+?{()|")}
_BACKREFERENCE = re.compile(r"\\[1-9]")
_UNSCANNABLE = re.compile(r"\\[1-9`']")
_BARE_CLASS = re.compile(r"(?<![\[\\])\[:[a-z]+:](?![^[]*])")


class Matcher:
    """A block is whole lines, each with its `end`. A line has none."""

    def __init__(
        self,
        patterns: list[str],
        syntax: str,
        *,
        ignore_case: bool,
        whole_words: bool,
        whole_lines: bool,
        end: str,
    ) -> None:
        self._patterns = patterns
        self._syntax = syntax
        self._ignore_case = ignore_case
        self._whole_lines = whole_lines
        self._end = end
        self._before, self._after = (
            (r"\A", r"\Z") if whole_lines else (r"(?<!\w)", r"(?!\w)") if whole_words else ("", "")
        )
        self._literal = syntax != "-P" and all(map(_OPERATORS[syntax].isdisjoint, patterns))
        self._regexes: dict[tuple[bool, bool], list[Regex[str]]] = {}
        # Every matching line holds one of the clues.
        if syntax == "-P":
            self._perl = perl.compile(patterns, self._before, self._after, ignore_case)
            clues = perl.required_literals(patterns)
        else:
            clues = patterns if self._literal else required_literals(self._parse(patterns, wide=False))
        if ignore_case:
            clues = [clue.lower() for clue in clues] if all(map(str.isascii, clues)) else []
        self._clues = clues if len(clues) <= _MAX_CLUES and all(clues) and end not in "".join(clues) else []
        self._clues_suffice = self._literal and bool(self._clues) and not self._before
        self._may_scan = (
            end == "\n"
            and syntax != "-P"
            and not self._literal
            and not whole_lines
            and not any(map(_UNSCANNABLE.search, patterns))
        )

    def count(self, block: str) -> int:
        if self._clues_suffice and len(self._clues) == 1:
            after_each = self._fold(block).split(self._clues[0])[1:]
            return sum(map(contains, after_each, repeat(self._end)))
        return len(self.select(block))

    def select(self, block: str) -> list[str]:
        """The lines that match."""
        if self._clues:
            folded = self._fold(block)
            if len(folded) == len(block) and self._is_sparse(folded):
                lines = self._lines_with_clues(block, folded)
                return lines if self._clues_suffice or not lines else self._filter(lines, block)
        if self._may_scan and len(block) > _SAMPLE_SIZE:
            lines = self._scan(block)
            self._may_scan = 2 * len(lines) < block.count(self._end)
            return lines
        return self._filter(block[:-1].split(self._end), block)

    def may_match(self, block: str) -> bool:
        return not self._clues or any(map(self._fold(block).__contains__, self._clues))

    def test(self, lines: list[str], block: str) -> Iterable[object]:
        """For each of these lines of the block, something true if it matches."""
        if self._clues_suffice and len(self._clues) == 1:
            return map(
                contains, map(str.lower, lines) if self._ignore_case else lines, repeat(self._clues[0])
            )
        if self._literal and self._whole_lines:
            return map(self._line_set.__contains__, map(str.lower, lines) if self._ignore_case else lines)
        if not self._patterns:
            return repeat(False, len(lines))
        return map(self._searcher(wide=not block.isascii()), lines)

    def spans(self, line: str) -> Iterator[Span]:
        """Where the line's matches are, but for the empty ones."""
        if self._syntax == "-P":
            return perl.spans(self._perl, line)
        regexes = self._compiled(wide=not line.isascii())
        if len(regexes) == 1:
            return (match.span() for match in regexes[0].finditer(line) if match[0])
        return _leftmost_longest(regexes, line)

    def _filter(self, lines: list[str], block: str) -> list[str]:
        return list(compress(lines, self.test(lines, block)))

    def _fold(self, text: str) -> str:
        return text.lower() if self._ignore_case else text

    def _is_sparse(self, block: str) -> bool:
        hits = sum([block.count(clue, 0, _SAMPLE_SIZE) for clue in self._clues])
        is_cheap_to_test = self._clues_suffice and len(self._clues) == 1
        if not is_cheap_to_test and len(block) < _SAMPLE_SIZE:
            return True  # This may spare us from compiling anything.
        return hits * (_SPARSE_RATIO if is_cheap_to_test else 2) < block.count(self._end, 0, _SAMPLE_SIZE)

    def _lines_with_clues(self, block: str, folded: str) -> list[str]:
        end, find, rfind = self._end, folded.find, folded.rfind
        found: dict[int, str] = {}
        for clue in self._clues:
            stop = 0
            while (hit := find(clue, stop)) >= 0:
                stop = find(end, hit)
                found[stop] = block[rfind(end, 0, hit) + 1 : stop]
        return list(found.values() if len(self._clues) == 1 else map(found.__getitem__, sorted(found)))

    def _scan(self, block: str) -> list[str]:
        """Search the block as one text, which beats a search of each line if most don't match."""
        search = self._compiled(wide=not block.isascii(), multiline=True)[0].pattern.search
        lines, stop, last = [], -1, len(block) - 1
        while stop < last and (match := search(block, stop + 1, last)):
            hit, reach = match.span()
            start, stop = block.rfind("\n", 0, hit) + 1, block.find("\n", hit)
            if reach <= stop or search(block, start, stop):
                lines.append(block[start:stop])
        return lines

    @cached_property
    def _line_set(self) -> set[str]:
        return set(map(self._fold, self._patterns))

    def _searcher(self, *, wide: bool) -> Callable[[str], Any]:
        if self._syntax == "-P":
            return self._perl.search
        compiled = [regex.pattern for regex in self._compiled(wide=wide)]
        if len(compiled) == 1:
            return compiled[0].search
        return lambda line: any(pattern.search(line) for pattern in compiled)

    def _compiled(self, *, wide: bool, multiline: bool = False) -> list[Regex[str]]:
        """Patterns are joined into one, unless that would renumber the groups that they refer to."""
        if (wide, multiline) not in self._regexes:
            if self._literal:
                trees: list[Branches] = [[[CharSet(_prefix_tree(sorted(self._line_set)))]]]
            elif any(map(_BACKREFERENCE.search, self._patterns)):
                trees = [self._parse([pattern], wide=wide) for pattern in self._patterns]
            else:
                trees = [self._parse(self._patterns, wide=wide, multiline=multiline)]
            self._regexes[wide, multiline] = [
                Regex(
                    tree,
                    str,
                    ignore_case=self._ignore_case,
                    multiline=multiline,
                    around=(self._before, self._after),
                )
                for tree in trees
            ]
        return self._regexes[wide, multiline]

    def _parse(self, patterns: list[str], *, wide: bool, multiline: bool = False) -> Branches:
        if any(map(_BARE_CLASS.search, patterns)):
            raise RegexError("character class syntax is [[:space:]], not [:space:]")
        dialect = Dialect("extended" if self._syntax == "-E" else "basic", multiline=multiline, wide=wide)
        return [branch for pattern in patterns for branch in parse(pattern, dialect)]


def _prefix_tree(words: list[str], depth: int = 0) -> str:
    """Source that matches the longest of these sorted words, without trying each in turn."""
    if len(words) < 8 or depth == 8:
        return f"(?:{'|'.join(map(re.escape, sorted(words, key=len, reverse=True)))})"
    branches = [
        re.escape(first) + _prefix_tree([word[1:] for word in group], depth + 1) if first else ""
        for first, group in groupby(words, lambda word: word[:1])
    ]
    return f"(?:{'|'.join(reversed(branches))})"


def _leftmost_longest(regexes: list[Regex[str]], line: str) -> Iterator[Span]:
    position = 0
    while position < len(line):
        spans = [match.span() for regex in regexes if (match := regex.search(line, position))]
        if not spans:
            return
        start, stop = min(spans, key=lambda span: (span[0], -span[1]))
        if stop > start:
            yield start, stop
        position = max(stop, start + 1)
