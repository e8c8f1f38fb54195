"""Reading patches, in git's form or plain unified, and fitting their hunks to a file."""

import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from dulwich.pack import apply_delta
from unixkit.streams import decode

from git_command.diffs import binary
from git_command.diffs.lines import split_lines
from git_command.errors import Failure
from git_command.text import unquote

_RANGES = re.compile(rb"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_FIELD = re.compile(
    r"(old mode|new mode|deleted file mode|new file mode|rename from|rename to|copy from|copy to"
    r"|(?:dis)?similarity index|index|---|\+\+\+) (.*)"
)
_SWAPPED = bytes.maketrans(b"+-", b"-+")


@dataclass
class Fragment:
    old_start: int
    new_start: int
    lines: list[bytes]
    """Each starts with a space, a minus or a plus."""
    header: bytes = b""

    @property
    def text(self) -> bytes:
        return self.header + b"".join(self.lines)

    def side(self, sign: bytes) -> list[bytes]:
        return [line[1:] for line in self.lines if line[:1] in (b" ", sign)]


@dataclass
class FilePatch:
    """A path is None on the side where the file doesn't exist."""

    old_path: str | None
    new_path: str | None
    is_git: bool = False
    old_mode: int = 0
    new_mode: int = 0
    old_id: str = ""
    new_id: str = ""
    mark: str = ""
    similarity: int = 0
    fragments: list[Fragment] = field(default_factory=list)
    is_binary: bool = False
    binary: list[tuple[bool, bytes]] = field(default_factory=list)
    """Whether it is a delta, and the data: for going forward, and then perhaps for going back."""

    @property
    def path(self) -> str:
        return self.new_path or self.old_path or ""

    def count(self, sign: bytes) -> int:
        return sum(line[:1] == sign for fragment in self.fragments for line in fragment.lines)

    def reverse(self) -> None:
        self.old_path, self.new_path = self.new_path, self.old_path
        self.old_mode, self.new_mode = self.new_mode, self.old_mode
        self.old_id, self.new_id = self.new_id, self.old_id
        self.binary = self.binary[1:]
        self.fragments = [
            Fragment(f.new_start, f.old_start, [line[:1].translate(_SWAPPED) + line[1:] for line in f.lines])
            for f in self.fragments
        ]

    def apply_binary(self, data: bytes) -> bytes:
        is_delta, payload = self.binary[0]
        return b"".join(apply_delta(data, payload)) if is_delta else payload


class PatchReader:
    """`strip` is the number of leading folders to drop. With `recount`, hunks' stated sizes are ignored."""

    def __init__(self, data: bytes, strip: int = 1, *, recount: bool = False) -> None:
        self._lines = deque(split_lines(data.removeprefix(b"\xef\xbb\xbf")))
        self._total, self._strip, self._recount = len(self._lines), strip, recount

    def _next_is(self, *starts: bytes) -> bool:
        return bool(self._lines) and self._lines[0].startswith(starts)

    def _corrupt(self, problem: str = "corrupt patch") -> Failure:
        return Failure(f"error: {problem} at line {self._total - len(self._lines) + 1}", 128)

    def read(self) -> list[FilePatch]:
        patches = []
        while self._lines:
            if _RANGES.match(self._lines[0]):
                raise self._corrupt("patch fragment without header")
            line = decode(self._lines.popleft()).rstrip("\r\n")
            if line.startswith("diff --git "):
                patches.append(self._body(self._git_header(line.removeprefix("diff --git "))))
            elif line.startswith("--- ") and self._next_is(b"+++ "):
                old, new = self._name(line[4:]), self._name(decode(self._lines.popleft()[4:]).rstrip("\r\n"))
                name = min(old, new, key=len) if old and new and new.startswith(old) else new or old
                patches.append(self._body(FilePatch(old and name, new and name)))
        return patches

    def _name(self, text: str) -> str | None:
        name = unquote(text.partition("\t")[0])
        return None if name == "/dev/null" else name.split("/", self._strip)[-1]

    def _git_header(self, names: str) -> FilePatch:
        # Names may have spaces in them, but the two are equal unless later lines give them again.
        halves = (
            (self._name(names[:at]), self._name(names[at + 1 :]))
            for at in range(len(names))
            if names[at] == " "
        )
        name = next((old for old, new in halves if old == new), None)
        patch = FilePatch(name, name, is_git=True)
        while self._lines and (found := _FIELD.match(decode(self._lines[0]).rstrip("\r\n"))):
            key, value = found.groups()
            if key.endswith("mode") and not re.fullmatch("100644|100755|120000|160000", value):
                raise self._corrupt("invalid mode")
            self._lines.popleft()
            match key.split():
                case ["old", "mode"]:
                    patch.old_mode = int(value, 8)
                case ["new", "mode"]:
                    patch.new_mode = int(value, 8)
                case ["new", *_]:
                    patch.old_path, patch.new_mode = None, int(value, 8)
                case ["deleted", *_]:
                    patch.new_path, patch.old_mode = None, int(value, 8)
                case [verb, "from"]:
                    patch.old_path, patch.mark = unquote(value), verb[0].upper()
                case [_, "to"]:
                    patch.new_path = unquote(value)
                case ["similarity", _] if value[:-1].isdecimal():
                    patch.similarity = int(value[:-1])
                case ["index"] if ids := re.match(r"(\w+)\.\.(\w+)", value):
                    patch.old_id, patch.new_id = ids.groups()
                case ["---"] if not patch.mark:
                    patch.old_path = self._name(value)
                case ["+++"] if not patch.mark:
                    patch.new_path = self._name(value)
        if not patch.path:
            raise self._corrupt("git diff header lacks filename information")
        return patch

    def _body(self, patch: FilePatch) -> FilePatch:
        while self._next_is(b"@@ -"):
            patch.fragments.append(self._fragment())
        if self._next_is(b"GIT binary patch", b"Binary files "):
            patch.is_binary = bool(self._lines.popleft())
        while patch.is_binary and self._next_is(b"literal ", b"delta "):
            is_delta, rows = self._lines.popleft().startswith(b"delta"), []
            while self._lines and (row := self._lines.popleft()).strip():
                rows.append(row)
            try:
                patch.binary.append((is_delta, binary.decode_lines(rows)))
            except ValueError:
                raise self._corrupt("corrupt binary patch") from None
        return patch

    def _fragment(self) -> Fragment:
        if not (ranges := _RANGES.match(self._lines[0])):
            raise self._corrupt()
        fragment = Fragment(int(ranges[1]), int(ranges[3]), [], self._lines.popleft())
        old, new = int(ranges[2] or 1), int(ranges[4] or 1)
        while self._continues() if self._recount else old or new:
            if not self._next_is(b" ", b"-", b"+", b"\n") or not self._lines[0].endswith(b"\n"):
                raise self._corrupt()
            line = b" \n" if self._lines[0] == b"\n" else self._lines[0]
            old, new = old - (line[:1] != b"+"), new - (line[:1] != b"-")
            if min(old, new) < 0 and not self._recount:
                raise self._corrupt()
            self._lines.popleft()
            if self._next_is(b"\\ "):
                self._lines.popleft()
                line = line[:-1]
            fragment.lines.append(line)
        return fragment

    def _continues(self) -> bool:
        is_header = self._next_is(b"--- ") and len(self._lines) > 1 and self._lines[1].startswith(b"+++ ")
        return self._next_is(b" ", b"-", b"+", b"\n") and not is_header


def fit(
    lines: list[bytes], fragment: Fragment, key: Callable[[bytes], bytes], *, anchored: bool
) -> int | None:
    """Apply the hunk where it fits nearest to its stated place, and return that line, or None.

    If `anchored`, a hunk that starts at the first line, or ends with no context, must do so in the file too.
    """
    old = [key(line) for line in fragment.side(b"-")]
    last = len(lines) - len(old)
    places = range(last + 1)
    if fragment.old_start <= int(anchored):
        places = places[:1]
    if anchored and fragment.lines and fragment.lines[-1][:1] != b" ":
        places = places[-1:] if last in places else range(0)
    wanted = max(fragment.new_start - 1, 0) if anchored or fragment.side(b"+") else fragment.new_start
    candidates = [at for at in places if not old or key(lines[at]) == old[0]]
    for at in sorted(candidates, key=lambda at: (abs(at - wanted), at < wanted)):
        if [key(line) for line in lines[at : at + len(old)]] == old:
            present = iter(lines[at : at + len(old)])
            result = [(line[:1], line[1:] if line[:1] == b"+" else next(present)) for line in fragment.lines]
            lines[at : at + len(old)] = [line for sign, line in result if sign != b"-"]
            return at
    return None
