"""Finding the differences in a patch: unified, context or normal, with or without git's headers."""

import io
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile

from unixkit import escapes
from unixkit.errors import CommandError

_UNIFIED = re.compile(rb"@@ -(\d{1,15})(?:,(\d{1,15}))? \+(\d{1,15})(?:,(\d{1,15}))? @@(.*)")
_CONTEXT_RANGE = re.compile(rb"(?:\*\*\*|---) (\d{1,15})(?:,(\d{1,15}))? (?:\*{4}|-{4})")
_NORMAL = re.compile(rb"(\d{1,15})(?:,(\d{1,15}))?([acd])(\d{1,15})(?:,(\d{1,15}))?\r?$")
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_GIT_NAMES = re.compile(rf"diff --git ({_QUOTED}|.+?) ({_QUOTED}|b/.*|\S+)$")
_GIT_MODE = re.compile(r"new (?:file )?mode ([0-7]{6})")
_NAME_AND_TIME = re.compile(rf"({_QUOTED}|[^\t]*(?=\t)|\S*)\s*(.*)")
_EPOCH = re.compile(r"(1970-01-01|1969-12-31) \d\d:\d\d:00(\.0+)? [-+]\d{4}|Thu Jan  1 00:00:00 1970")
_OPPOSITE = {b"+": b"-", b"-": b"+", b" ": b" "}

Line = tuple[bytes, bytes]
"""A mark (space, + or -) and the line's text."""


@dataclass(frozen=True)
class Hunk:
    old_start: int  # counted from 0
    new_start: int
    lines: list[Line]
    heading: bytes = b""

    def side(self, mark: bytes) -> list[bytes]:
        """The old lines for `-`, and the new for `+`."""
        return [text for line_mark, text in self.lines if line_mark in (mark, b" ")]

    @property
    def context(self) -> tuple[int, int]:
        """How many unchanged lines come before the changes, and how many after."""
        marks = b"".join(mark for mark, _ in self.lines)
        return len(marks) - len(marks.lstrip()), len(marks) - len(marks.rstrip())

    def reversed(self) -> "Hunk":
        return Hunk(
            self.new_start,
            self.old_start,
            [(_OPPOSITE[mark], text) for mark, text in self.lines],
            self.heading,
        )


@dataclass
class Side:
    name: str | None = None
    absent: bool = False  # the patch says that there is no file on this side


@dataclass
class FilePatch:
    old: Side = field(default_factory=Side)
    new: Side = field(default_factory=Side)
    hunks: list[Hunk] = field(default_factory=list)
    index_name: str | None = None
    from_git: bool = False
    transfer: str = ""  # renamed or copied
    mode: int | None = None
    is_binary: bool = False
    has_crlf_headers: bool = False

    def reversed(self) -> "FilePatch":
        return replace(
            self, old=self.new, new=self.old, hunks=[hunk.reversed() for hunk in self.hunks], mode=None
        )


def read_patches(data: bytes, *, keep_cr: bool = False) -> Iterator[FilePatch]:
    """The patch for each file. Text between them is skipped."""
    return _Reader(io.BytesIO(data.removeprefix(b"\xef\xbb\xbf")).readlines(), keep_cr).patches()


class _Reader:
    def __init__(self, lines: list[bytes], keep_cr: bool) -> None:
        self.lines, self.keep_cr = lines, keep_cr
        self.position = 0
        self.strip_cr = False

    def patches(self) -> Iterator[FilePatch]:
        patch = FilePatch()
        while self.position < len(self.lines):
            if hunk := self._hunk(patch):
                patch.hunks.append(hunk)
                continue
            line = os.fsdecode(self.lines[self.position]).rstrip("\r\n")
            starts_another = line.startswith(("diff ", "Index: ", "--- ", "*** ", "+++ "))
            if (patch.hunks and starts_another) or (patch.from_git and line.startswith("diff --git ")):
                yield patch
                patch = FilePatch()
            self._header(line, patch)
            self.position += 1
        if patch.hunks or patch.from_git:
            yield patch

    def _peek(self, ahead: int = 0) -> bytes:
        line = b"".join(self.lines[self.position + ahead : self.position + ahead + 1])
        return line.replace(b"\r\n", b"\n") if self.strip_cr else line

    def _header(self, line: str, patch: FilePatch) -> None:
        if names := _GIT_NAMES.match(line):
            patch.from_git, patch.old.name, patch.new.name = True, _unquoted(names[1]), _unquoted(names[2])
        elif line.startswith("Index: "):
            patch.index_name = line.removeprefix("Index: ").strip()
        elif line.startswith(("--- ", "*** ", "+++ ")):
            follows_stars = (
                self.position > 0
                and self._peek(-1).startswith(b"*** ")
                and not self._peek(1).startswith(b"+++ ")
            )
            _name_side(
                patch.new if line[0] == "+" or (line[0] == "-" and follows_stars) else patch.old, line[4:]
            )
            patch.has_crlf_headers = self.lines[self.position].endswith(b"\r\n") and not self.keep_cr
        elif patch.from_git and not patch.hunks:
            if mode := _GIT_MODE.match(line):
                patch.mode = int(mode[1], 8)
            patch.old.absent |= line.startswith("new file mode")
            patch.new.absent |= line.startswith("deleted file mode")
            patch.is_binary |= line.startswith(("GIT binary patch", "Binary files "))
            if line.startswith(("rename from ", "copy from ")):
                patch.transfer = "renamed" if line.startswith("rename") else "copied"

    def _hunk(self, patch: FilePatch) -> Hunk | None:
        self.strip_cr = patch.has_crlf_headers
        line = self._peek()
        if ranges := _UNIFIED.match(line):
            return self._unified(ranges)
        if line.startswith(b"********") and _CONTEXT_RANGE.match(self._peek(1)):
            return self._context(line.lstrip(b"*").rstrip(b"\n"))
        if (ranges := _NORMAL.match(line)) and self._peek(1).startswith((b"< ", b"> ")):
            return self._normal(ranges)
        if line.startswith(b"@@ -"):
            raise self._malformed()
        return None

    def _malformed(self) -> CommandError:
        if not self._peek():
            return CommandError("**** unexpected end of file in patch")
        return CommandError(
            f"**** malformed patch at line {self.position + 1}: {os.fsdecode(self._peek()).rstrip()}"
        )

    def _take(self, mark_width: int) -> Line:
        """The next line of a hunk. An editor may have dropped the space before an empty or indented one."""
        line = self._peek().removesuffix(b"\n") + b"\n"
        mark, text = (b" ", line) if line[:1] in b"\t\r\n" else (line[:1], line[mark_width:] or b"\n")
        self.position += 1
        if self._peek().startswith(b"\\"):
            self.position += 1
            text = text.removesuffix(b"\n")
        return mark, text

    def _unified(self, ranges: re.Match[bytes]) -> Hunk:
        old_start, old_left, new_start, new_left = (int(number or 1) for number in ranges.groups()[:4])
        hunk = Hunk(old_start - bool(old_left), new_start - bool(new_left), [], ranges[5])
        self.position += 1
        while old_left or new_left:
            mark = self._peek()[:1]
            old_left, new_left = old_left - (mark != b"+"), new_left - (mark != b"-")
            # A patch that stops short has lost its last few lines if they were blank.
            is_lost = not mark and not old_left == new_left < 3
            if mark not in b" +-\t\r\n" or min(old_left, new_left) < 0 or is_lost:
                raise self._malformed()
            hunk.lines.append(self._take(1))
        return hunk

    def _context(self, heading: bytes) -> Hunk:
        self.position += 1
        (old_start, old), (new_start, new) = self._context_half(b"-"), self._context_half(b"+")
        old, new = (
            old or [line for line in new if line[0] == b" "],
            new or [line for line in old if line[0] == b" "],
        )
        hunk = Hunk(old_start - bool(old), new_start - bool(new), [], heading)
        while old or new:
            removed, added = (list(takewhile(lambda line: line[0] != b" ", half)) for half in (old, new))
            hunk.lines.extend(removed + added + old[len(removed) : len(removed) + 1])
            old, new = old[len(removed) + 1 :], new[len(added) + 1 :]
        return hunk

    def _context_half(self, mark: bytes) -> tuple[int, list[Line]]:
        span = _CONTEXT_RANGE.match(self._peek())
        if not span:
            raise self._malformed()
        self.position += 1
        first, lines = int(span[1]), list[Line]()
        while len(lines) <= int(span[2] or first) - first and self._peek()[:2] in (b"  ", b"! ", mark + b" "):
            found, text = self._take(2)
            lines.append((found if found == b" " else mark, text))
        return first, lines

    def _normal(self, ranges: re.Match[bytes]) -> Hunk:
        old_first, old_last, verb, new_first, new_last = ranges.groups()
        removed = 0 if verb == b"a" else int(old_last or old_first) - int(old_first) + 1
        added = 0 if verb == b"d" else int(new_last or new_first) - int(new_first) + 1
        hunk = Hunk(int(old_first) - bool(removed), int(new_first) - bool(added), [])
        for count, prefix, mark in ((removed, b"<", b"-"), (added, b">", b"+")):
            self.position += bool(count)  # past the ranges, or the --- between the two sides
            for _ in range(count):
                if not self._peek().startswith(prefix):
                    raise self._malformed()
                hunk.lines.append((mark, self._take(2)[1]))
        return hunk


def _name_side(side: Side, text: str) -> None:
    match = _NAME_AND_TIME.match(text.lstrip())
    assert match is not None
    name = _unquoted(match[1].rstrip())
    side.name = None if name == "/dev/null" else name
    side.absent = name == "/dev/null" or bool(_EPOCH.match(match[2]))


def _unquoted(name: str) -> str:
    return escapes.decode(name[1:-1], escapes.PRINTF_FORMAT)[0] if name.startswith('"') else name
