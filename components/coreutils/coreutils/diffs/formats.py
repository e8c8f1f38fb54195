"""The forms in which `diff` writes changes: normal, unified, context, ed and RCS."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from coreutils.diffs.edits import Change

_NO_NEWLINE = b"\n\\ No newline at end of file\n"
_HEADING_WIDTH = 40
_BOLD, _RED, _GREEN, _CYAN = b"1", b"31", b"32", b"36"


@dataclass(frozen=True)
class Comparison:
    """Two files' lines, each with its newline if it has one, and how they differ."""

    old: list[bytes]
    new: list[bytes]
    changes: list[Change]
    ignored: set[Change]  # changes that are shown only beside others
    labels: tuple[bytes, bytes]

    @property
    def significant(self) -> list[Change]:
        return [change for change in self.changes if change not in self.ignored]


@dataclass(frozen=True)
class Style:
    context: int = 3
    is_heading: Callable[[bytes], object] | None = None
    tab_size: int = 8
    expand_tabs: bool = False
    initial_tab: bool = False
    bare_empty_lines: bool = False
    color: bool = False

    def paint(self, text: bytes, color: bytes) -> bytes:
        return b"\x1b[%sm%s\x1b[0m" % (color, text) if self.color and color else text

    def lines(self, mark: bytes, lines: list[bytes], color: bytes = b"") -> Iterator[bytes]:
        """Each line behind its mark, such as `+` or `> `."""
        if self.initial_tab:
            mark = (mark[:1] if len(mark) == 2 else mark.strip()) + b"\t"
        for line in lines:
            text = line.removesuffix(b"\n")
            prefix = mark.rstrip() if self.bare_empty_lines and not text else mark
            shown = text.expandtabs(self.tab_size) if self.expand_tabs else text
            yield self.paint(prefix + shown, color) + (b"\n" if line.endswith(b"\n") else _NO_NEWLINE)


def normal(files: Comparison, style: Style) -> Iterator[bytes]:
    for change in files.significant:
        yield style.paint(_span(change.old) + _verb(change) + _span(change.new), _CYAN) + b"\n"
        yield from style.lines(b"< ", cut(files.old, change.old), _RED)
        if change.old and change.new:
            yield b"---\n"
        yield from style.lines(b"> ", cut(files.new, change.new), _GREEN)


def unified(files: Comparison, style: Style) -> Iterator[bytes]:
    yield from _file_header((b"--- ", b"+++ "), files, style)
    for whole, changes, heading in _hunks(files, style):
        ranges = b"@@ -%s +%s @@" % (start_and_length(whole.old), start_and_length(whole.new))
        yield style.paint(ranges, _CYAN) + heading + b"\n"
        position = whole.old.start
        for change in changes:
            yield from style.lines(b" ", files.old[position : change.old.start])
            yield from style.lines(b"-", cut(files.old, change.old), _RED)
            yield from style.lines(b"+", cut(files.new, change.new), _GREEN)
            position = change.old.stop
        yield from style.lines(b" ", files.old[position : whole.old.stop])


def context(files: Comparison, style: Style) -> Iterator[bytes]:
    yield from _file_header((b"*** ", b"--- "), files, style)
    for whole, changes, heading in _hunks(files, style):
        yield b"***************" + heading + b"\n"
        yield style.paint(b"*** %s ****" % _span(whole.old), _CYAN) + b"\n"
        removals = [(change.old, b"! " if change.new else b"- ") for change in changes if change.old]
        yield from _context_half(files.old, whole.old, removals, style, _RED)
        yield style.paint(b"--- %s ----" % _span(whole.new), _CYAN) + b"\n"
        additions = [(change.new, b"! " if change.old else b"+ ") for change in changes if change.new]
        yield from _context_half(files.new, whole.new, additions, style, _GREEN)


def ed_script(files: Comparison, style: Style) -> Iterator[bytes]:
    for change in reversed(files.significant):
        yield _span(change.old) + _verb(change) + b"\n"
        inserting = bool(change.new)
        for line in cut(files.new, change.new):
            if not inserting:
                yield b"a\n"
            inserting = line != b".\n"  # a lone dot would end the insertion, so it is doubled and then mended
            yield line.removesuffix(b"\n") + b"\n" if inserting else b"..\n.\ns/.//\n"
        if inserting:
            yield b".\n"


def rcs(files: Comparison, style: Style) -> Iterator[bytes]:
    for change in files.significant:
        if change.old:
            yield b"d%d %d\n" % (change.old.start + 1, len(change.old))
        if change.new:
            yield b"a%d %d\n" % (change.old.stop, len(change.new))
            yield from cut(files.new, change.new)


def cut(lines: list[bytes], span: range) -> list[bytes]:
    return lines[span.start : span.stop]


def _verb(change: Change) -> bytes:
    return b"c" if change.old and change.new else b"d" if change.old else b"a"


def _span(span: range) -> bytes:
    return b"%d,%d" % (span.start + 1, span.stop) if len(span) > 1 else b"%d" % span.stop


def start_and_length(span: range) -> bytes:
    return b"%d" % span.stop if len(span) == 1 else b"%d,%d" % (span.start + bool(span), len(span))


def _file_header(marks: tuple[bytes, bytes], files: Comparison, style: Style) -> Iterator[bytes]:
    for mark, label in zip(marks, files.labels, strict=True):
        yield style.paint(mark + label, _BOLD) + b"\n"


def _context_half(
    lines: list[bytes], whole: range, marked: list[tuple[range, bytes]], style: Style, color: bytes
) -> Iterator[bytes]:
    if not marked:
        return
    position = whole.start
    for span, mark in marked:
        yield from style.lines(b"  ", lines[position : span.start], color)
        yield from style.lines(mark, cut(lines, span), color)
        position = span.stop
    yield from style.lines(b"  ", lines[position : whole.stop], color)


def _hunks(files: Comparison, style: Style) -> Iterator[tuple[Change, list[Change], bytes]]:
    """Each group of nearby changes: the lines that it covers with context, its changes, and its heading."""
    groups: list[list[Change]] = []
    for change in files.changes:
        reach = style.context if change in files.ignored else 2 * style.context + 1
        if groups and change.old.start - groups[-1][-1].old.stop < reach:
            groups[-1].append(change)
        else:
            groups.append([change])

    heading, searched = b"", 0
    for changes in groups:
        if files.ignored.issuperset(changes):
            continue
        first, last = changes[0], changes[-1]
        old = range(
            max(first.old.start - style.context, 0), min(last.old.stop + style.context, len(files.old))
        )
        new = range(
            max(first.new.start - style.context, 0), min(last.new.stop + style.context, len(files.new))
        )
        if style.is_heading:
            if found := next(filter(style.is_heading, reversed(files.old[searched : old.start])), None):
                heading = b" " + found.lstrip()[:_HEADING_WIDTH].rstrip()
            searched = old.start
        yield Change(old, new), changes, heading
