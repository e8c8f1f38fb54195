"""The summaries of a diff: --stat, --numstat, --shortstat and --summary."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from unixkit.display import screen_width

from git_command.diffs.changes import Change
from git_command.diffs.options import StatLayout
from git_command.storage.objects import EXECUTABLE, FILE, LINK
from git_command.text import plural, quote, shared_length


class Count(NamedTuple):
    change: Change
    added: int
    removed: int
    is_binary: bool = False
    """If so, the numbers are the new and the old size."""


def label(change: Change) -> str:
    """The path, or for a rename something like `src/{old => new}/file`."""
    old, new = change.old_path, change.path
    if old == new:
        return quote(new)
    if quote(old) != old or quote(new) != new:
        return f"{quote(old)} => {quote(new)}"
    head = old.rfind("/", 0, shared_length(old, new)) + 1
    old_end, new_end = (path[max(head - 1, 0) :][::-1] for path in (old, new))
    tail = old_end.rfind("/", 0, shared_length(old_end, new_end)) + 1
    middle = f"{old[head : len(old) - tail]} => {new[head : len(new) - tail]}"
    return f"{old[:head]}{{{middle}}}{old[len(old) - tail :]}" if head or tail else middle


def numstat(counts: Sequence[Count], *, zero: bool) -> Iterator[str]:
    for change, added, removed, is_binary in counts:
        numbers = "-\t-\t" if is_binary else f"{added}\t{removed}\t"
        if not zero:
            yield f"{numbers}{label(change)}\n"
        else:
            yield numbers + (f"\0{change.source}\0" if change.source else "") + f"{change.path}\0"


def shortstat(counts: Sequence[Count]) -> str:
    merged = [count for count in counts if count.change.mark != "U"]
    added = sum(count.added for count in merged if not count.is_binary)
    removed = sum(count.removed for count in merged if not count.is_binary)
    text = f" {plural(len(merged), 'file')} changed"
    if merged and (added or not removed):
        text += f", {plural(added, 'insertion')}(+)"
    if merged and (removed or not added):
        text += f", {plural(removed, 'deletion')}(-)"
    return text + "\n"


def stat(counts: Sequence[Count], layout: StatLayout) -> Iterator[str]:
    shown = counts[: layout.count or None]
    names = [label(c.change) + (_remark(c.change) if layout.compact else "") for c in shown]
    most = max((c.added + c.removed for c in shown if not c.is_binary), default=0)
    sizes = [len(f"{c.removed} -> {c.added} bytes") + 1 for c in shown if c.is_binary]
    digits = max(len(str(most)), 3 if sizes else 0)
    name_width = min(max(map(screen_width, names)), layout.name_width or 1 << 20)
    bar_width = min(max([most, *sizes]), layout.graph_width or 1 << 20)
    width = max(layout.width, 22 + digits)
    room = width - digits - 6
    if name_width + bar_width > room:
        bar_width = min(bar_width, max(width * 3 // 8 - digits - 6, 6))
        name_width = min(name_width, room - bar_width)
        bar_width = min(room - name_width, layout.graph_width or 1 << 20)
    for name, (change, added, removed, is_binary) in zip(names, shown, strict=True):
        if change.mark == "U":
            detail = "Unmerged"
        elif is_binary:
            detail = f"{'Bin':>{digits}}" + (f" {removed} -> {added} bytes" if added or removed else "")
        else:
            detail = f"{added + removed:{digits}} {_bar(added, removed, bar_width, most)}".rstrip()
        yield f" {_fit(name, name_width)} | {detail}\n"
    if len(shown) < len(counts):
        yield " ...\n"
    yield shortstat(counts)


def _fit(name: str, width: int) -> str:
    if screen_width(name) > width:
        while name and screen_width(name) > width - 3:
            name = name[1:]
        name = "..." + name[max(name.find("/"), 0) :]
    return name + " " * (width - screen_width(name))


def _bar(added: int, removed: int, width: int, most: int) -> str:
    def scale(count: int) -> int:
        return count and 1 + count * (width - 1) // most

    if width <= most:
        total = max(scale(added + removed), 2 if added and removed else 0)
        added = scale(added) if added < removed else total - scale(removed)
        removed = total - added
    return "+" * added + "-" * removed


def _remark(change: Change) -> str:
    old, new = change.old and change.old.mode, change.new and change.new.mode
    if not new:
        return " (gone)"
    if not old:
        return {LINK: " (new +l)", EXECUTABLE: " (new +x)"}.get(new, " (new)")
    if (old == LINK) != (new == LINK):
        return " (mode +l)" if new == LINK else " (mode -l)"
    return {(FILE, EXECUTABLE): " (mode +x)", (EXECUTABLE, FILE): " (mode -x)"}.get((old, new), "")


def summary(changes: Sequence[Change]) -> Iterator[str]:
    for change in changes:
        old, new, path = change.old, change.new, quote(change.path)
        if change.mark in ("R", "C"):
            yield f" {'rename' if change.mark == 'R' else 'copy'} {label(change)} ({change.similarity}%)\n"
        if old and new and old.mode != new.mode:
            yield f" mode change {old.mode:06o} => {new.mode:06o}{'' if change.mark else ' ' + path}\n"
        elif change.status in "AD" and (entry := old or new):
            yield f" {'create' if new else 'delete'} mode {entry.mode:06o} {path}\n"
