"""The edits between two texts, and the hunks that show them."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from git_command.diffs import matching
from git_command.diffs.sliding import slide

ALGORITHMS: dict[str, Callable[[matching.Lines, matching.Lines], matching.Flags]] = {
    "myers": matching.myers,
    "default": matching.myers,
    "minimal": partial(matching.myers, minimal=True),
    "patience": matching.patience,
    "histogram": matching.histogram,
}
WHITESPACE: dict[str, Callable[[bytes], bytes]] = {
    "ignore-all-space": lambda line: b"".join(line.split()),
    "ignore-space-change": lambda line: re.sub(rb"\s+", b" ", line.rstrip()),
    "ignore-space-at-eol": bytes.rstrip,
    "ignore-cr-at-eol": lambda line: line.removesuffix(b"\n").removesuffix(b"\r"),
}
"""How to compare lines, for each option that overlooks some white space. The most lenient is first."""

_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_HEADING = re.compile(rb"([A-Za-z_$].*)")
HEADINGS = {
    "python": re.compile(rb"[ \t]*((?:class|(?:async[ \t]+)?def)[ \t].*)"),
    "golang": re.compile(rb"[ \t]*(func.*|type[ \t].*(?:struct|interface)[ \t]*\{?)"),
    "markdown": re.compile(rb"( {0,3}#{1,6}[ \t].*)"),
    "ruby": re.compile(rb"[ \t]*((?:class|module|def)[ \t].*)"),
    "rust": re.compile(
        rb'[ \t]*((?:pub(?:\([^)]+\))?\s+)?(?:(?:async|const|unsafe|extern\s+"[^"]+")\s+)?'
        rb"(?:struct|enum|union|mod|trait|fn|impl|macro_rules!)[< \t]+[^;]*)$"
    ),
}
"""What starts a function, for each value of the attribute `diff`."""


@dataclass(frozen=True)
class Method:
    algorithm: str = "myers"
    whitespace: str | None = None
    by_indent: bool = True


class Edit(NamedTuple):
    """The old lines from `start` to `end` give way to the new ones from `new_start` to `new_end`."""

    start: int
    end: int
    new_start: int
    new_end: int


def split_lines(data: bytes) -> list[bytes]:
    """The lines with their ends."""
    return _LINE.findall(data) if b"\r" in data else data.splitlines(True)


def find_edits(old: Sequence[bytes], new: Sequence[bytes], method: Method) -> list[Edit]:
    if not old or not new:
        return [Edit(0, len(old), 0, len(new))] if old or new else []
    numbers: dict[bytes, int] = {}
    sides = [map(WHITESPACE[method.whitespace], side) if method.whitespace else side for side in (old, new)]
    a, b = ([numbers.setdefault(line, len(numbers)) for line in side] for side in sides)
    removed, added = (flags + b"\0" for flags in ALGORITHMS[method.algorithm](a, b))
    slide(a, removed, added, old if method.by_indent else None)
    slide(b, added, removed, new if method.by_indent else None)
    edits, x, y = [], 0, 0
    while gaps := [
        found - at for flags, at in ((removed, x), (added, y)) if (found := flags.find(1, at)) >= 0
    ]:
        x, y = x + min(gaps), y + min(gaps)
        edits.append(Edit(x, x := removed.find(0, x), y, y := added.find(0, y)))
    return edits


class Hunk(NamedTuple):
    span: Edit
    heading: bytes
    lines: list[bytes]
    """Each starts with a space, a minus or a plus."""

    @property
    def header(self) -> bytes:
        def place(start: int, end: int) -> bytes:
            return b"%d" % end if end - start == 1 else b"%d,%d" % (start + (end > start), end - start)

        ranges = b"@@ -%s +%s @@" % (place(*self.span[:2]), place(*self.span[2:]))
        return (ranges + b" " + self.heading).rstrip() + b"\n"


@dataclass(frozen=True)
class Context:
    """How much unchanged text is shown."""

    lines: int = 3
    between: int = 0
    whole_functions: bool = False
    ignore_blank: bool = False
    heading: re.Pattern[bytes] = _HEADING


def hunks(old: Sequence[bytes], new: Sequence[bytes], edits: list[Edit], context: Context) -> Iterator[Hunk]:
    heading, searched = b"", 0
    for start, end, group in _groups(old, new, edits, context):
        first, last = group[0], group[-1]
        span = Edit(start, end, first.new_start - (first.start - start), last.new_end + (end - last.end))
        found = next(filter(None, map(context.heading.match, reversed(old[searched:start]))), None)
        heading = found[1][:80].decode(errors="ignore").encode().rstrip() if found else heading
        searched, lines, at = start, [], span.new_start
        for edit in group:
            lines += [b" " + line for line in new[at : edit.new_start]]
            lines += [b"-" + line for line in old[edit.start : edit.end]]
            lines += [b"+" + line for line in new[edit.new_start : edit.new_end]]
            at = edit.new_end
        yield Hunk(span, heading, lines + [b" " + line for line in new[at : span.new_end]])


def _groups(
    old: Sequence[bytes], new: Sequence[bytes], edits: list[Edit], context: Context
) -> list[tuple[int, int, list[Edit]]]:
    """The old lines that each hunk covers, and its edits."""
    if context.ignore_blank:
        real = [
            e for e in edits if any(map(bytes.strip, [*old[e.start : e.end], *new[e.new_start : e.new_end]]))
        ]
        edits = [
            e
            for e in edits
            if any(max(e.start - r.end, r.start - e.end) < context.lines or e == r for r in real)
        ]
    groups: list[tuple[int, int, list[Edit]]] = []
    for edit in edits:
        start, end = max(edit.start - context.lines, 0), min(edit.end + context.lines, len(old))
        if context.whole_functions:
            first, last = _function_around(old, new, edit, context.heading)
            start, end = min(start, first), max(end, last)
        members = [edit]
        while groups and start - groups[-1][1] <= context.between:
            before = groups.pop()
            start, end, members = min(start, before[0]), max(end, before[1]), before[2] + members
        groups.append((start, end, members))
    return groups


def _function_around(
    old: Sequence[bytes], new: Sequence[bytes], edit: Edit, heading: re.Pattern[bytes]
) -> tuple[int, int]:
    if edit.start == len(old) and any(map(heading.match, new[edit.new_start :])):
        return edit.start, edit.end
    start = next((at for at in range(min(edit.start, len(old) - 1), 0, -1) if heading.match(old[at])), 0)
    while start and old[start - 1].strip() and not heading.match(old[start - 1]):
        start -= 1  # The comment above it.
    end = next((at for at in range(edit.end, len(old)) if heading.match(old[at])), len(old))
    while 0 < end < len(old) and not old[end - 1].strip():
        end -= 1
    return start, end
