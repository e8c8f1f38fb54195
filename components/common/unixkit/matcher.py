"""Finds the lines that match, looking at as few of them as it can."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import compress, groupby, repeat
from operator import contains
from typing import Any

from unixkit import perl
from unixkit.regex import Regex
from unixkit.regex_syntax import Anchor, Branches, Char, CharSet, Dialect, Group, RegexError, parse
from unixkit.regex_traits import required_literals

Span = tuple[int, int]

_MAX_CLUES = 6
_MAX_TREE_PATTERNS = 64
_SAMPLE_SIZE = 4096
_SPARSE_RATIO = 5  # Finding a line by its clue costs about as much as testing this many.
_OPERATORS = {"-F": frozenset(), "-G": frozenset("\\.[*^$"), "-E": frozenset("\\.[*^$+?{()|")}
_BACKREFERENCE = re.compile(r"\\[1-9]")
_UNSCANNABLE = re.compile(r"\\[1-9`']")
_BARE_CLASS = re.compile(r"(?<![\[\\])\[:[a-z]+:](?![^[]*])")


class Matcher:
    """A block is whole lines, each with its `end`. A line has none.

    `syntax` is one of grep's flags -G, -E, -F and -P. With `unicode`, Perl's classes go beyond ASCII.
    """

    def __init__(
        self,
        patterns: list[str],
        syntax: str,
        *,
        ignore_case: bool,
        whole_words: bool,
        whole_lines: bool,
        end: str,
        unicode: bool = False,
    ) -> None:
        self._patterns = patterns
        self._syntax = syntax
        self.ignore_case = ignore_case
        self._whole_lines = whole_lines
        self._end = end
        self._before, self._after = (
            (r"\A", r"\Z") if whole_lines else (r"(?<!\w)", r"(?!\w)") if whole_words else ("", "")
        )
        self._literal = syntax != "-P" and all(map(_OPERATORS[syntax].isdisjoint, patterns))
        self._regexes: dict[tuple[bool, bool], list[Regex[str]]] = {}
        if syntax == "-P":
            self._perl = perl.compile(patterns, self._before, self._after, ignore_case, unicode=unicode)
        self._clues = self._find_clues()
        self._clues_suffice = bool(self._clues) and all(self._clues.values())
        self._may_scan = (
            end == "\n"
            and syntax != "-P"
            and not self._literal
            and not whole_lines
            and not any(map(_UNSCANNABLE.search, patterns))
        )

    def count(self, block: str) -> int:
        if self._clues_suffice and len(self._clues) == 1:
            (clue,) = self._clues
            after_each = self._fold(block).split(clue)[1:]
            return sum(map(contains, after_each, repeat(self._end)))
        return len(self.select(block))

    def select(self, block: str) -> list[str]:
        """The lines that match."""
        if self._clues:
            folded = self._fold(block)
            if len(folded) == len(block) and self._is_sparse(folded):
                lines = self._lines_with_clues(block, folded)
                return lines if self._clues_suffice or not lines else self._filter(lines, block)
        elif self._may_scan and len(block) > _SAMPLE_SIZE:
            lines = self._scan(block)
            self._may_scan = 2 * len(lines) < block.count(self._end)
            return lines
        return self._filter(block[:-1].split(self._end), block)

    def may_match(self, block: str) -> bool:
        return not self._clues or any(map(self._fold(block).__contains__, self._clues))

    def test(self, lines: list[str], block: str) -> Iterable[object]:
        """For each of these lines of the block, something true if it matches."""
        if self._literal and self._whole_lines:
            return map(self._line_set.__contains__, map(str.lower, lines) if self.ignore_case else lines)
        if self._clues:
            return self._test_by_clues(lines, block)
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

    def tree(self) -> Branches:
        """The patterns as one, for another engine to run. It is empty for Perl's, and for very many."""
        if self._syntax == "-P" or len(self._patterns) > _MAX_TREE_PATTERNS:
            return []
        if self._literal:
            branches: Branches = [list(map(Char, pattern)) for pattern in self._patterns]
        else:
            branches = self._parse(self._patterns, wide=False)
        return [[Anchor(self._before), Group(branches), Anchor(self._after)]] if self._before else branches

    def _find_clues(self) -> dict[str, bool]:
        """Strings of which every matching line holds one, each with whether that is proof of a match."""
        proofs: list[str] = []
        if self._syntax == "-P":
            clues = perl.required_literals(self._patterns)
        elif self._literal:
            clues = proofs = self._patterns
        else:
            branches = self._parse(self._patterns, wide=False)
            clues = required_literals(branches)
            proofs = required_literals([each for each in branches if set(map(type, each)) == {Char}])
        joined = "".join(clues)
        if len(clues) > _MAX_CLUES or not all(clues) or self._end in joined:
            return {}
        if self.ignore_case and not joined.isascii():
            return {}
        found = dict.fromkeys(map(self._fold, proofs), not self._before) if clues else {}
        return found | {clue: False for clue in map(self._fold, clues) if clue not in found}

    def _test_by_clues(self, lines: list[str], block: str) -> Iterable[object]:
        """Looking for a string in a line costs a fraction of what a call of `re` does."""
        folded = list(map(str.lower, lines)) if self.ignore_case else lines
        verdicts: list[object] = []
        for clue, is_proof in self._clues.items():
            if is_proof and not verdicts:
                verdicts = [clue in text for text in folded]
            elif is_proof:
                verdicts = [known or clue in text for known, text in zip(verdicts, folded, strict=True)]
            else:
                search = self._searcher(wide=not block.isascii())
                rows = zip(verdicts or repeat(False), folded, lines, strict=False)
                verdicts = [known or (clue in text and search(line)) for known, text, line in rows]
            if all(verdicts):
                break
        return verdicts

    def _filter(self, lines: list[str], block: str) -> list[str]:
        return list(compress(lines, self.test(lines, block)))

    def _fold(self, text: str) -> str:
        return text.lower() if self.ignore_case else text

    def _is_sparse(self, block: str) -> bool:
        hits = sum([block.count(clue, 0, _SAMPLE_SIZE) for clue in self._clues])
        return hits * _SPARSE_RATIO < block.count(self._end, 0, _SAMPLE_SIZE)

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
                    ignore_case=self.ignore_case,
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
