"""The forms of `diff` that show every line: side by side, and merged through templates."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import zip_longest

from coreutils.diffs.edits import Change
from coreutils.diffs.formats import Comparison, Style, cut

_GUTTER = 3
_DIRECTIVE = re.compile(rb"%(?:c'(\\[0-7]{1,3}|.)'|([-0']*\d*(?:\.\d*)?[doxX])([a-zA-Z])|(.))", re.DOTALL)
# The innermost `%(A=B?THEN:ELSE)`.
_CONDITION = re.compile(rb"%\((\w+)=(\w+)\?((?:%c'.'|%[^(]|[^%:])*):((?:%c'.'|%[^(]|[^%)])*)\)", re.DOTALL)


def _regions(files: Comparison) -> Iterator[tuple[bool, Change]]:
    """Both files in stretches, each with whether it differs."""
    old_at = new_at = 0
    end = Change(range(len(files.old), len(files.old)), range(len(files.new), len(files.new)))
    for change in (*files.significant, end):
        if old_at < change.old.start or new_at < change.new.start:
            yield False, Change(range(old_at, change.old.start), range(new_at, change.new.start))
        if change is not end:
            yield True, change
        old_at, new_at = change.old.stop, change.new.stop


@dataclass(frozen=True)
class SideBySide:
    width: int
    hide_common: bool
    common_on_left: bool

    def __call__(self, files: Comparison, style: Style) -> Iterator[bytes]:
        step = 1 if style.expand_tabs else style.tab_size
        offset = (self.width + step + _GUTTER) // (2 * step) * step
        half = max(0, min(offset - _GUTTER, self.width - offset))
        columns = _Columns(half, offset if half else self.width, style)
        for differs, region in _regions(files):
            if self.hide_common and not differs:
                continue
            for left, right in zip_longest(
                cut(files.old, region.old), cut(files.new, region.new), fillvalue=b""
            ):
                if differs:
                    yield columns.row(left, "|" if left and right else "<" if left else ">", right)
                elif left and (self.common_on_left or not right):
                    yield columns.row(left, "(", b"")
                else:
                    yield columns.row(left, " " if left else ")", right)


@dataclass(frozen=True)
class _Columns:
    half: int
    offset: int
    style: Style

    def row(self, left: bytes, mark: str, right: bytes) -> bytes:
        text, column = self._fit(left)
        if mark == "|" and left.endswith(b"\n") != right.endswith(b"\n"):
            mark = "/" if left.endswith(b"\n") else "\\"
        if mark != " ":
            middle = (self.half + self.offset - 1) // 2
            text, column = text + self._padding(column, middle) + mark, middle + 1
        if right not in (b"", b"\n"):
            text += self._padding(column, self.offset) + self._fit(right)[0]
        ending = b"\n" if left.endswith(b"\n") or right.endswith(b"\n") else b""
        return text.encode(errors="surrogateescape") + ending

    def _fit(self, line: bytes) -> tuple[str, int]:
        """As much of the line as a column holds, and its width."""
        text = line.removesuffix(b"\n").decode(errors="surrogateescape")
        if self.style.expand_tabs:
            text = text.expandtabs(self.style.tab_size)
        if text.isascii() and text.isprintable():
            return text[: self.half], min(len(text), self.half)
        column = 0
        for index, character in enumerate(text):
            if character == "\t":
                width = self.style.tab_size - column % self.style.tab_size
            elif unicodedata.category(character) in ("Mn", "Cc", "Cf"):
                width = 0
            else:
                width = 2 if unicodedata.east_asian_width(character) in "WF" else 1
            if column + width + (character == "\t") > self.half:
                return text[:index], column
            column += width
        return text, column

    def _padding(self, start: int, end: int) -> str:
        tabs = 0 if self.style.expand_tabs else end // self.style.tab_size - start // self.style.tab_size
        return "\t" * tabs + " " * (end % self.style.tab_size) if tabs > 0 else " " * (end - start)


@dataclass(frozen=True)
class Merged:
    """Templates for lines and for groups of them, by kind: old, new, unchanged, and for groups, changed."""

    line_templates: Mapping[str, bytes]
    group_templates: Mapping[str, bytes]

    def __call__(self, files: Comparison, style: Style) -> Iterator[bytes]:
        given = self.group_templates
        old, new = (
            given.get("old", given.get("changed", b"%<")),
            given.get("new", given.get("changed", b"%>")),
        )
        changed, unchanged = given.get("changed", old + new), given.get("unchanged", b"%=")
        for differs, region in _regions(files):
            template = changed if region.old and region.new else old if region.old else new
            yield self._group(template if differs else unchanged, files, region)

    def _group(self, template: bytes, files: Comparison, region: Change) -> bytes:
        numbers: dict[bytes, int] = {}
        for letters, span in (("eflmn", region.old), ("EFLMN", region.new)):
            values = (span.start, span.start + 1, span.stop, span.stop + 1, len(span))
            numbers |= {letter.encode(): value for letter, value in zip(letters, values, strict=True)}

        def choose(match: re.Match[bytes]) -> bytes:
            left, right = (int(term) if term.isdigit() else numbers.get(term) for term in match.group(1, 2))
            return match[3] if left == right else match[4]

        while _CONDITION.search(template):
            template = _CONDITION.sub(choose, template)
        sources = {
            b"<": ("old", files.old, region.old),
            b">": ("new", files.new, region.new),
            b"=": ("unchanged", files.old, region.old),
        }
        texts = {key: self._lines(*source) for key, source in sources.items() if b"%" + key in template}
        return _fill(template, texts, numbers)

    def _lines(self, kind: str, lines: list[bytes], span: range) -> bytes:
        template = self.line_templates.get(kind, b"%l\n")
        return b"".join(
            _fill(template, {b"L": lines[index], b"l": lines[index].removesuffix(b"\n")}, {b"n": index + 1})
            for index in span
        )


def _fill(template: bytes, texts: Mapping[bytes, bytes], numbers: Mapping[bytes, int]) -> bytes:
    def value(match: re.Match[bytes]) -> bytes:
        character, conversion, number, key = match.groups()
        if character:
            return bytes([int(character[1:], 8) & 0xFF]) if len(character) > 1 else character
        if number in numbers:
            return (b"%" + conversion.replace(b"'", b"")) % numbers[number]
        return b"%" if key == b"%" else texts.get(key, match[0])

    return _DIRECTIVE.sub(value, template)
