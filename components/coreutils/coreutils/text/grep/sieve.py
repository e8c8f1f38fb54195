"""Drops lines that can't be chosen from a large block, before it is decoded or split.

It first keeps the lines that hold the pattern's rarest required literal, and then runs an automaton on those.
That often settles the matter, and `re` is not needed at all.
"""

from functools import cached_property

import kernels
from unixkit.matcher import Matcher
from unixkit.regex_syntax import Branches, Char, is_stray_byte
from unixkit.regex_traits import literal_choices, required_literals
from unixkit.streams import encode

from coreutils.text.grep.automaton import Automaton, automaton

_WORTH_SIFTING = 8 << 10
_SAMPLE_SIZE = 16 << 10
_MAX_LITERALS = 8
_MAX_CHOICES = 8


class Sieve:
    def __init__(self, matcher: Matcher, end: bytes, *, invert: bool) -> None:
        self._matcher, self._end, self._invert = matcher, end, invert
        self._rarest: list[bytes] | None = None

    def sift(self, block: bytes) -> tuple[bytes, bool]:
        """The lines that may be chosen, and whether they all are."""
        if len(block) < _WORTH_SIFTING or not self._tree:
            return block, False
        if not self._matcher.ignore_case or block.isascii():  # Beyond ASCII, more letters have a case.
            if self._whole_literals:
                return self._lines_with(block, self._whole_literals), True
            if self._rarest is None:
                self._rarest = [] if self._invert else self._find_rarest(block)
            if self._rarest:
                block = self._lines_with(block, self._rarest)
        if self._automaton and (self._automaton.is_exact or not self._invert):
            block = kernels.lines_matching(block, self._end, self._automaton.table, self._invert)
            return block, self._automaton.is_exact and block.isascii()
        return block, False

    @cached_property
    def _tree(self) -> Branches:
        return self._matcher.tree()

    @cached_property
    def _automaton(self) -> Automaton | None:
        return automaton(self._tree, self._end, ignore_case=self._matcher.ignore_case)

    @cached_property
    def _whole_literals(self) -> list[bytes]:
        """The patterns, if they are plain text."""
        nodes = (node for branch in self._tree for node in branch)
        is_plain = all(isinstance(node, Char) and not is_stray_byte(node.text) for node in nodes)
        return self._searchable(required_literals(self._tree)) if is_plain else []

    def _find_rarest(self, block: bytes) -> list[bytes]:
        """Literals of which every match holds one. None if most of the sample does too."""
        sample = block[: block.rfind(self._end, 0, _SAMPLE_SIZE) + 1]
        kept = [
            (len(self._lines_with(sample, literals)), literals)
            for choice in literal_choices(self._tree)[:_MAX_CHOICES]
            if (literals := self._searchable(choice))
        ]
        size, literals = min(kept, default=(0, []))
        return literals if 2 * size <= len(sample) else []

    def _searchable(self, texts: list[str]) -> list[bytes]:
        joined = encode("".join(texts))
        if (
            len(texts) > _MAX_LITERALS
            or self._end in joined
            or (self._matcher.ignore_case and not joined.isascii())
        ):
            return []
        return list(map(encode, texts))

    def _lines_with(self, block: bytes, literals: list[bytes]) -> bytes:
        return kernels.lines_with(block, self._end, literals, self._matcher.ignore_case, self._invert)
