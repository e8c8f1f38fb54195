"""Merging two versions of a text that have a common ancestor."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from unixkit.streams import encode

from git_command.diffs.lines import Edit, Method, find_edits, split_lines

_MARKER = 7
_CLOSE = 3
"""Conflicts with no more lines than this between them are shown as one."""


@dataclass(frozen=True)
class Rules:
    base_label: str
    our_label: str
    their_label: str
    style: str = "merge"
    favoured: str = ""
    """`ours`, `theirs` or `union` settles every conflict."""
    method: Method = Method("histogram", by_indent=False)  # noqa: RUF009
    extra_marks: int = 0


class _Part(NamedTuple):
    """A stretch of the result. `theirs` is None unless it is a conflict."""

    ours: list[bytes]
    theirs: list[bytes] | None = None
    base: tuple[bytes, ...] = ()
    is_change: bool = False


def merge_text(base: bytes, ours: bytes, theirs: bytes, rules: Rules) -> tuple[bytes, int]:
    """The merged text, and the number of conflicts that are marked in it."""
    parts = list(_parts(split_lines(base), split_lines(ours), split_lines(theirs), rules.method))
    if rules.style == "zdiff3":
        parts = [piece for part in parts for piece in _trimmed(part)]
    elif rules.style != "diff3":
        parts = _joined([piece for part in parts for piece in _refined(part, rules.method)])
    newline = (
        b"\r\n" if all(re.match(rb"[^\n]*\r\n|\Z", text) for text in (base, ours, theirs)) and base else b"\n"
    )
    text = b"".join(_text(part, rules, newline) for part in parts)
    return text, 0 if rules.favoured else sum(part.theirs is not None for part in parts)


def _parts(base: list[bytes], ours: list[bytes], theirs: list[bytes], method: Method) -> Iterator[_Part]:
    sides = (ours, theirs)
    edits = sorted((edit, side) for side in (0, 1) for edit in find_edits(base, sides[side], method))
    groups: list[tuple[int, int, list[tuple[Edit, int]]]] = []
    for edit, side in edits:  # Edits that overlap, or only touch, belong together.
        start, end, members = groups.pop() if groups and edit.start <= groups[-1][1] else (edit.start, 0, [])
        groups.append((start, max(end, edit.end), [*members, (edit, side)]))
    offsets, at = [0, 0], 0
    for start, end, members in groups:
        starts = [start + offset for offset in offsets]
        yield _Part(ours[at : starts[0]])
        for edit, side in members:
            offsets[side] = edit.new_end - edit.end
        mine, other = (sides[side][starts[side] : end + offsets[side]] for side in (0, 1))
        at = end + offsets[0]
        if len(changed := {side for _, side in members}) == 1:
            yield _Part(other if 1 in changed else mine, is_change=True)
        else:
            yield _Part(mine) if mine == other else _Part(mine, other, tuple(base[start:end]))
    yield _Part(ours[at:])


def _refined(part: _Part, method: Method) -> Iterator[_Part]:
    """A conflict without the lines that its two sides agree on."""
    if not (part.ours and part.theirs):
        yield part
        return
    at = 0
    for edit in find_edits(part.ours, part.theirs, method):
        yield _Part(part.ours[at : edit.start])
        yield _Part(part.ours[edit.start : edit.end], part.theirs[edit.new_start : edit.new_end])
        at = edit.end
    yield _Part(part.ours[at:])


def _trimmed(part: _Part) -> list[_Part]:
    ours, theirs, head, tail = list(part.ours), list(part.theirs or []), [], list[bytes]()
    if part.theirs is None:
        return [part]
    while ours and theirs and ours[0] == theirs[0]:
        head.append(ours.pop(0))
        del theirs[0]
    while ours and theirs and ours[-1] == theirs[-1]:
        tail.insert(0, ours.pop())
        del theirs[-1]
    return [_Part(head), _Part(ours, theirs, part.base), _Part(tail)]


def _joined(parts: list[_Part]) -> list[_Part]:
    result: list[_Part] = []
    between: list[bytes] = []
    for part in parts:
        if part.theirs is None and not part.is_change:
            between += part.ours
            continue
        if (
            part.theirs is not None
            and result
            and (theirs := result[-1].theirs) is not None
            and len(between) <= _CLOSE
        ):
            result[-1] = _Part(result[-1].ours + between + part.ours, theirs + between + part.theirs)
        else:
            result += [_Part(between), part]
        between = []
    return [*result, _Part(between)]


def _text(part: _Part, rules: Rules, newline: bytes) -> bytes:
    def whole(text: bytes) -> bytes:
        return text + newline if text and not text.endswith(b"\n") else text

    def marker(sign: str, label: str = "") -> bytes:
        return encode(f"{sign * (_MARKER + rules.extra_marks)} {label}".rstrip(" ")) + newline

    ours, theirs = b"".join(part.ours), b"".join(part.theirs or [])
    if part.theirs is None or rules.favoured == "ours":
        return ours
    if rules.favoured:
        return theirs if rules.favoured == "theirs" else whole(ours) + theirs
    base = marker("|", rules.base_label) + whole(b"".join(part.base)) if "diff3" in rules.style else b""
    return (
        marker("<", rules.our_label)
        + whole(ours)
        + base
        + marker("=")
        + whole(theirs)
        + marker(">", rules.their_label)
    )
