"""The combined diff of a merge: one result against all its parents, with a column of signs for each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from unixkit.streams import encode

from git_command.diffs.changes import Change
from git_command.diffs.lines import Method, find_edits, split_lines
from git_command.diffs.printing import Differ
from git_command.files.attributes import is_binary
from git_command.text import quote


@dataclass
class _Row:
    """A line of the result, or None after the last. Sets of parents are bit masks."""

    text: bytes | None
    new_to: int = 0
    lost: list[tuple[bytes, int]] = field(default_factory=list)
    """The lines before it that are gone, and the parents that had each."""

    @property
    def is_changed(self) -> bool:
        return bool(self.new_to or self.lost)


def combined_patch(
    differ: Differ, changes: Sequence[Change], *, dense: bool, on_disk: bool = False
) -> Iterator[bytes]:
    """One file, given its change from each parent. `dense` drops the hunks that just take a side."""
    path, result, parents = changes[0].path, changes[0].new, [change.old for change in changes]
    contents = [differ.objects.content(entry) for entry in (result, *parents)]
    binary = any(map(is_binary, contents))
    rows = [] if binary else _rows(contents[0], contents[1:], differ.options.method)
    body = b"".join(_hunks(rows, len(parents), differ.options.context.lines, dense)) if result else b""
    modes = [f"{entry.mode if entry else 0:06o}" for entry in (result, *parents)]
    if not (body or binary or on_disk or len(set(modes)) > 1):
        return
    header = f"diff --{'cc' if dense else 'combined'} {quote(path)}\n"
    header += (
        f"index {','.join(map(differ.short_id, parents))}..{differ.short_id(None if on_disk else result)}\n"
    )
    if not any(parents):
        header += f"new file mode {modes[0]}\n"
    elif len(set(modes)) > 1:
        header += (
            f"mode {','.join(modes[1:])}..{modes[0]}\n"
            if result
            else f"deleted file mode {','.join(modes[1:])}\n"
        )
    old, new = (quote(prefix + path) for prefix in differ.options.prefixes)
    names = f"--- {old if any(parents) else '/dev/null'}\n+++ {new if result else '/dev/null'}\n"
    yield encode(header + ("Binary files differ\n" if binary else names)) + body


def _rows(result: bytes, parents: list[bytes], method: Method) -> list[_Row]:
    lines = split_lines(result)
    rows = [*map(_Row, lines), _Row(None)]
    for number, old in enumerate(map(split_lines, parents)):
        for edit in find_edits(old, lines, method):
            for row in rows[edit.new_start : edit.new_end]:
                row.new_to |= 1 << number
            row = rows[edit.new_start]
            row.lost = _unite(row.lost, old[edit.start : edit.end], 1 << number)
    return rows


def _unite(lost: list[tuple[bytes, int]], lines: list[bytes], parent: int) -> list[tuple[bytes, int]]:
    """Add one more parent's lost lines, showing once those that others lost too."""
    united, at = [], 0
    for edit in find_edits([line for line, _ in lost], lines, Method("minimal", by_indent=False)):
        united += [(line, owners | parent) for line, owners in lost[at : edit.start]]
        united += lost[edit.start : edit.end] + [
            (line, parent) for line in lines[edit.new_start : edit.new_end]
        ]
        at = edit.end
    return united + [(line, owners | parent) for line, owners in lost[at:]]


def _clusters(rows: list[_Row], places: list[int], reach: int) -> list[list[int]]:
    """Groups of changed rows with fewer than `reach` unchanged lines between them."""
    clusters: list[list[int]] = []
    for at in places:
        if clusters and at - _end(rows, clusters[-1][-1]) < reach:
            clusters[-1].append(at)
        else:
            clusters.append([at])
    return clusters


def _end(rows: list[_Row], last: int) -> int:
    """A row that only lost lines is itself a line of context."""
    return last + bool(rows[last].new_to)


def _is_interesting(rows: list[_Row], everyone: int) -> bool:
    masks = {row.new_to for row in rows if row.new_to} | {owners for row in rows for _, owners in row.lost}
    return len(masks) > 1 or masks == {everyone}


def _hunks(rows: list[_Row], count: int, context: int, dense: bool) -> Iterator[bytes]:
    places = [at for at, row in enumerate(rows) if row.is_changed]
    if dense:
        clusters = _clusters(rows, places, max(context, 1))
        places = [
            at for c in clusters if _is_interesting([rows[at] for at in c], (1 << count) - 1) for at in c
        ]
    shown: set[int] = set()
    for at in places:
        shown.update(range(max(at - context, 0), min(max(_end(rows, at) + context, at + 1), len(rows))))
    heading, searched = b"", 0
    for _, group in groupby(enumerate(sorted(shown)), lambda pair: pair[1] - pair[0]):
        members = [at for _, at in group]
        start, end = members[0], members[-1] + 1
        skipped = [row.text for row in rows[searched:start] if row.text and _starts_function(row.text)]
        heading, searched = skipped[-1][:40].rstrip()[:-1] if skipped else b"", end
        ranges = [b"-%d,%d" % (_size(rows[:start], n) + 1, _size(rows[start:end], n)) for n in range(count)]
        ranges.append(b"+%d,%d" % (start + 1, min(end, len(rows) - 1) - start))
        fence = b"@" * (count + 1)
        yield b" ".join([fence, *ranges, fence, *filter(None, [heading])]) + b"\n"
        for row in rows[start:end]:
            yield from (_line(text, owners, count, b"-") for text, owners in row.lost)
            if row.text is not None:
                yield _line(row.text, row.new_to, count, b"+")


def _starts_function(line: bytes) -> bool:
    return line[:1].isalpha() or line[:1] in b"_$"


def _size(rows: list[_Row], parent: int) -> int:
    """How many lines one parent has in these rows."""
    kept = sum(row.text is not None and not row.new_to >> parent & 1 for row in rows)
    return kept + sum(owners >> parent & 1 for row in rows for _, owners in row.lost)


def _line(text: bytes, mask: int, count: int, sign: bytes) -> bytes:
    signs = b"".join(sign if mask >> parent & 1 else b" " for parent in range(count))
    return signs + text.removesuffix(b"\n") + b"\n"
