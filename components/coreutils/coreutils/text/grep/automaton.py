"""Turns a regular expression into the table that `kernels.lines_matching` runs on ASCII lines.

This is Glushkov's construction. There is a state for each character or set in the pattern, and a set of
states is a number with a bit for each. A line starts in the states of `^`, and its end leads to those of `$`.
"""

import re
import struct
from functools import reduce
from typing import NamedTuple

from unixkit.regex import render
from unixkit.regex_syntax import Anchor, Backreference, Branches, Char, CharSet, Group, Node, Repeat

_MAX_STATES = 64
_ASCII = "".join(map(chr, range(128)))


class Automaton(NamedTuple):
    table: bytes
    is_exact: bool
    """If not, it also accepts some lines that don't match, since it takes no notice of words' edges."""


class _Fragment(NamedTuple):
    first: int = 0
    last: int = 0
    can_be_empty: bool = True


class _Unsuitable(Exception):
    """The pattern needs more states than there are, or a memory."""


def automaton(branches: Branches, end: bytes, *, ignore_case: bool) -> Automaton | None:
    builder = _Builder(ignore_case)
    try:
        whole = builder.either(branches)
    except _Unsuitable:
        return None
    if whole.can_be_empty or builder.has_anchors_in_one_place():
        return None
    follows = builder.follows + [0] * (_MAX_STATES - len(builder.follows))
    builder.accepting[ord(end)] = builder.ends
    words = [whole.first & builder.starts, whole.first, whole.last, *follows, *builder.accepting]
    return Automaton(struct.pack(f"<{len(words)}Q", *words), builder.is_exact)


class _Builder:
    def __init__(self, ignore_case: bool) -> None:
        self._flags = re.DOTALL | (re.IGNORECASE if ignore_case else 0)
        self.follows: list[int] = []
        self.accepting = [0] * len(_ASCII)
        self.starts = self.ends = 0
        self.is_exact = True

    def either(self, branches: Branches) -> _Fragment:
        whole = _Fragment(can_be_empty=False)
        for branch in branches:
            one = reduce(self._then, map(self._fragment, branch), _Fragment())
            whole = _Fragment(
                whole.first | one.first, whole.last | one.last, whole.can_be_empty or one.can_be_empty
            )
        return whole

    def has_anchors_in_one_place(self) -> bool:
        """As in `^^` or `$^`, where two states would have to be passed in one step."""
        return any(
            (self.starts >> state & 1 and follows & self.starts)
            or (self.ends >> state & 1 and follows & (self.starts | self.ends))
            for state, follows in enumerate(self.follows)
        )

    def _fragment(self, node: Node) -> _Fragment:
        match node:
            case Group(branches):
                return self.either(branches)
            case Repeat():
                return self._repeat(node)
            case Backreference():
                raise _Unsuitable
            case Anchor(source) if source not in ("^", r"\A", r"\Z"):
                self.is_exact = False
                return _Fragment()
        return self._state(node)

    def _state(self, leaf: Char | CharSet | Anchor) -> _Fragment:
        if len(self.follows) == _MAX_STATES:
            raise _Unsuitable
        state = 1 << len(self.follows)
        self.follows.append(0)
        if leaf == Anchor(r"\Z"):
            self.ends |= state
        elif isinstance(leaf, Anchor):
            self.starts |= state
        else:
            for char in self._members(leaf):
                self.accepting[ord(char)] |= state
        return _Fragment(state, state, False)

    def _members(self, leaf: Char | CharSet) -> list[str]:
        if isinstance(leaf, Char) and leaf.text.isascii():
            return [leaf.text, leaf.text.swapcase()] if self._flags & re.IGNORECASE else [leaf.text]
        return re.findall(render([[leaf]]), _ASCII, self._flags)

    def _repeat(self, node: Repeat) -> _Fragment:
        whole = _Fragment()
        turns = max(node.least, 1) if node.most is None else node.most
        for turn in range(1, turns + 1):
            one = self._fragment(node.item)
            if not one.first:  # It has no states, so more turns would add nothing.
                break
            if node.most is None and turn == turns:
                self._link(one.last, one.first)
            whole = self._then(whole, one._replace(can_be_empty=True) if turn > node.least else one)
        return whole

    def _then(self, before: _Fragment, after: _Fragment) -> _Fragment:
        self._link(before.last, after.first)
        return _Fragment(
            before.first | (after.first if before.can_be_empty else 0),
            after.last | (before.last if after.can_be_empty else 0),
            before.can_be_empty and after.can_be_empty,
        )

    def _link(self, sources: int, targets: int) -> None:
        for state in range(sources.bit_length()):
            if sources >> state & 1:
                self.follows[state] |= targets
