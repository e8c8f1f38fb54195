"""How `ls` lays out a list of files."""

import os
import re
import stat
from collections.abc import Callable, Sequence

from unixkit import dates
from unixkit.display import (
    OWNER,
    Scale,
    c_escape,
    disk_usage,
    hide_controls,
    quote,
    quote_if_needed,
    round_up,
    screen_width,
)
from unixkit.options import Arguments, parse_choice
from unixkit.streams import stdout

_LAYOUT_FLAGS = {"-C": "vertical", "-x": "across", "-m": "commas", "--zero": "single-column"}
_LONG_FLAGS = ("-l", "-g", "-o", "-n", "--full-time")
_LAYOUT_SYNONYMS = {"verbose": "long", "horizontal": "across"}
TIME_FIELDS = {
    **dict.fromkeys(("atime", "access", "use"), "st_atime_ns"),
    **dict.fromkeys(("ctime", "status"), "st_ctime_ns"),
    **dict.fromkeys(("mtime", "modification"), "st_mtime_ns"),
}
# The formats for old files and for recent ones.
_TIME_STYLES = {
    "full-iso": dates.FULL_ISO,
    "long-iso": "%Y-%m-%d %H:%M",
    "iso": "%Y-%m-%d \n%m-%d %H:%M",
    "locale": "%b %e  %Y\n%b %e %H:%M",
}
_QUOTING: dict[str, Callable[[str], str]] = {
    "literal": str,
    "c": lambda name: '"' + c_escape(name, also='"') + '"',
    "locale": lambda name: f"\u2018{c_escape(name)}\u2019",
    "escape": lambda name: c_escape(name, also=" "),
    "shell": lambda name: quote_if_needed(name) if name.isprintable() else f"'{name}'",
    "shell-always": lambda name: quote(name) if name.isprintable() else f"'{name}'",
    "shell-escape": quote_if_needed,
    "shell-escape-always": quote,
}
_MARKS = {stat.S_IFDIR: "/", stat.S_IFLNK: "@", stat.S_IFIFO: "|", stat.S_IFSOCK: "="}
_COLORS = {"/": "01;34", "@": "01;36", "|": "33", "=": "01;35", "*": "01;32"}
_ALWAYS = ("always", "yes", "force")
_WHEN = (*_ALWAYS, "never", "no", "none", "auto", "tty", "if-tty")
_COLOR_CODE = re.compile(r"\x1b\[[\d;]*m")
_GAP = 2
_NARROWEST_COLUMN = 3


class Entry:
    """A file to list. Its status is fetched only if something needs it."""

    __slots__ = ("_status", "is_directory", "name", "path")

    def __init__(
        self, name: str, path: str, is_directory: bool, status: os.stat_result | None = None
    ) -> None:
        self.name, self.path, self.is_directory, self._status = name, path, is_directory, status

    @classmethod
    def examine(cls, name: str, path: str, *, follow: bool) -> "Entry":
        status = os.stat(path, follow_symlinks=follow)
        return cls(name, path, stat.S_ISDIR(status.st_mode), status)

    @property
    def status(self) -> os.stat_result:
        if self._status is None:
            self._status = os.lstat(self.path)
        return self._status


def type_mark(mode: int) -> str:
    """The character that `ls -F` puts after a name."""
    return "*" if stat.S_ISREG(mode) and mode & 0o111 else _MARKS.get(stat.S_IFMT(mode), "")


def chosen_scale(args: Arguments, default: int, variable: str) -> Scale:
    flag = args.last_of("-h", "--si", "--block-size")
    if flag == "--block-size":
        return Scale.parse(args.get(flag, ""))
    if flag:
        return Scale(1024 if flag == "-h" else 1000, human=True)
    inherited = os.environ.get(variable) or os.environ.get("BLOCK_SIZE")
    return Scale.parse(inherited) if inherited else Scale(default)


class Listing:
    def __init__(self, args: Arguments) -> None:
        self.args = args
        self.layout = _layout(args)
        self.marks = _marks(args)
        self.quoted = _quoting(args)
        self.time_field = _time_field(args)
        self.time_formats = _time_formats(args)
        self.color = (
            "--color" in args and args.choice("--color", _WHEN, "always") in _ALWAYS and _has_colors()
        )
        self.color_reset = "\x1b[0m"  # written once, before the first color
        self.size, self.space = (chosen_scale(args, unit, "LS_BLOCK_SIZE") for unit in (1, 1024))
        columns = os.environ.get("COLUMNS", "")
        self.width = args.integer("-w", int(columns) if columns.isdecimal() else 80, "line width")
        self.tab_size = args.integer("-T", 8, "tab size") if self.width and not self.color else 0
        self.end = "\0" if "--zero" in args else "\n"

    def time_of(self, entry: Entry) -> int:
        nanoseconds: int = getattr(entry.status, self.time_field)
        return nanoseconds

    def write_total(self, entries: list[Entry]) -> None:
        if self.layout == "long" or "-s" in self.args:
            stdout.print(f"total {self.space(sum(disk_usage(entry.status) for entry in entries))}", self.end)

    def write(self, entries: list[Entry], aligned_with: Sequence[Entry] = ()) -> None:
        if not entries:
            return
        fields = [self._name(entry) for entry in entries]
        for detail in reversed(self._details()):
            values = [detail(entry) for entry in (*entries, *aligned_with)]
            width = 0 if self.layout == "commas" else max(map(len, values))
            fields = [f"{value:>{width}} {rest}" for value, rest in zip(values, fields, strict=False)]
        if self.layout in ("long", "single-column"):
            lines = fields
        elif self.layout == "commas":
            lines = self._with_commas(fields)
        else:
            lines = self._in_columns(fields)
        stdout.print(self.end.join(lines), self.end)

    def _details(self) -> list[Callable[[Entry], str]]:
        """The columns that come before the name."""
        args, long = self.args, self.layout == "long"
        owner = "0" if "-n" in args else OWNER
        columns: list[tuple[bool, Callable[[Entry], str]]] = [
            ("-i" in args, lambda entry: str(entry.status.st_ino)),
            ("-s" in args, lambda entry: self.space(disk_usage(entry.status))),
            (long, lambda entry: stat.filemode(entry.status.st_mode)),
            (long, lambda entry: str(entry.status.st_nlink)),
            (long and "-g" not in args, lambda entry: owner),
            (long and "-o" not in args and "-G" not in args, lambda entry: owner),
            (long and "--author" in args, lambda entry: owner),
            (long, lambda entry: self.size(entry.status.st_size)),
        ]
        return [detail for wanted, detail in columns if wanted]

    def _name(self, entry: Entry) -> str:
        name, long = self.quoted(entry.name), self.layout == "long"
        if self.color and (color := _COLORS.get(type_mark(entry.status.st_mode))):
            name, self.color_reset = f"{self.color_reset}\x1b[{color}m{name}\x1b[0m", ""
        if long and stat.S_ISLNK(entry.status.st_mode):
            name += " -> " + self.quoted(os.readlink(entry.path))
            if self.marks in ("classify", "file-type") and os.path.exists(entry.path):
                name += self._mark(os.stat(entry.path).st_mode)
        elif self.marks != "none":
            name += self._mark(entry.status.st_mode)
        if long:
            time = self.time_of(entry)
            return f"{dates.format_time(self.time_formats[-1 if dates.is_recent(time) else 0], time)} {name}"
        return name

    def _mark(self, mode: int) -> str:
        mark = type_mark(mode)
        return mark if mark in {"slash": "/", "file-type": "/@|="}.get(self.marks, mark) else ""

    def _with_commas(self, fields: list[str]) -> list[str]:
        lines = fields[:1]
        for field in fields[1:]:
            if self.width and _visible_width(lines[-1]) + _visible_width(field) + _GAP >= self.width:
                lines[-1] += ","
                lines.append(field)
            else:
                lines[-1] += ", " + field
        return lines

    def _in_columns(self, fields: list[str]) -> list[str]:
        if not self.width:
            return [(" " * _GAP).join(fields)]
        lengths = [_visible_width(field) for field in fields]
        columns, widths = self._most_columns(lengths)
        lines = []
        for row in range(len(columns[0])):
            line, position, start = "", 0, 0
            for column, width in zip(columns, widths, strict=True):
                if row < len(column):
                    line += self._padding(position, start) + fields[column[row]]
                    position, start = start + lengths[column[row]], start + width
            lines.append(line)
        return lines

    def _most_columns(self, lengths: list[int]) -> tuple[list[range], list[int]]:
        """The indices in each column, and each column's width with its gap."""
        everything = range(len(lengths))
        for count in range(min(len(lengths), round_up(self.width, _NARROWEST_COLUMN)), 1, -1):
            rows = round_up(len(lengths), count)
            if self.layout == "across":
                columns = [everything[index::count] for index in range(count)]
            else:
                columns = [everything[index * rows : (index + 1) * rows] for index in range(count)]
            widths = [max(lengths[c.start : c.stop : c.step], default=0) + _GAP for c in columns]
            widths[-1] -= _GAP
            widths = [max(width, _NARROWEST_COLUMN) for width in widths]
            if sum(widths) < self.width or max(widths) == _NARROWEST_COLUMN:
                return columns, widths
        return [everything], [0]

    def _padding(self, start: int, end: int) -> str:
        padding = ""
        while self.tab_size and end // self.tab_size > (start + 1) // self.tab_size:
            padding, start = padding + "\t", start + self.tab_size - start % self.tab_size
        return padding + " " * (end - start)


def _has_colors() -> bool:
    terminal = os.environ.get("LS_COLORS") or os.environ.get("COLORTERM") or os.environ.get("TERM")
    return terminal not in (None, "", "dumb")


def _visible_width(field: str) -> int:
    return screen_width(_COLOR_CODE.sub("", field))


def _layout(args: Arguments) -> str:
    layout = "single-column"
    for option, value in args.given:
        if option in _LONG_FLAGS:
            layout = "long"
        elif option == "--format":
            word = parse_choice(value, ("long", *_LAYOUT_FLAGS.values(), *_LAYOUT_SYNONYMS), option)
            layout = _LAYOUT_SYNONYMS.get(word, word)
        elif option in ("-1", "--zero"):
            layout = layout if layout == "long" else "single-column"
        else:
            layout = _LAYOUT_FLAGS.get(option, layout)
    return layout


def _marks(args: Arguments) -> str:
    flag = args.last_of("-F", "--classify", "--file-type", "-p", "--indicator-style")
    if flag == "--indicator-style":
        return args.choice(flag, ("none", "slash", "file-type", "classify"), "none")
    if flag == "--classify":
        return "classify" if args.choice(flag, _WHEN, "always") in _ALWAYS else "none"
    return {"-F": "classify", "--file-type": "file-type", "-p": "slash", None: "none"}[flag]


def _quoting(args: Arguments) -> Callable[[str], str]:
    flag = args.last_of("-b", "-Q", "-N", "--quoting-style")
    flags = {"-b": "escape", "-Q": "c", "-N": "literal", None: "literal"}
    quoted = _QUOTING[flags.get(flag) or args.choice("--quoting-style", _QUOTING, "literal")]
    if args.last_of("-q", "--show-control-chars") == "-q":
        return lambda name: hide_controls(quoted(name))
    return quoted


def _time_field(args: Arguments) -> str:
    flag = args.last_of("-c", "-u", "--time")
    word = {"-c": "ctime", "-u": "atime", None: "mtime"}.get(flag)
    return TIME_FIELDS[word or args.choice("--time", TIME_FIELDS, "mtime")]


def _time_formats(args: Arguments) -> list[str]:
    full = args.last_of("--full-time", "--time-style") == "--full-time"
    style = "full-iso" if full else args.get("--time-style") or os.environ.get("TIME_STYLE") or "locale"
    style = style.removeprefix("posix-") or style
    formats = (
        style[1:] if style[0] == "+" else _TIME_STYLES[parse_choice(style, _TIME_STYLES, "--time-style")]
    )
    return formats.split("\n")
