"""Comparing the contents of two files, as the options of `diff` ask."""

import io
import re
from collections.abc import Callable, Iterator
from functools import partial

from unixkit import regex
from unixkit.errors import UsageError
from unixkit.options import Arguments, parse_integer
from unixkit.streams import decode, encode

from coreutils.diffs import formats
from coreutils.diffs.edits import Change, find_changes
from coreutils.diffs.formats import Comparison, Style, cut
from coreutils.diffs.whole_files import Merged, SideBySide

_Format = Callable[[Comparison, Style], Iterator[bytes]]

_FORMATS: dict[str, _Format] = {
    "--normal": formats.normal,
    **dict.fromkeys(("-u", "-U", "--unified"), formats.unified),
    **dict.fromkeys(("-c", "-C", "--context"), formats.context),
    "-e": formats.ed_script,
    "-n": formats.rcs,
}
_KINDS = ("old", "new", "unchanged")
_IF_DEFINED = {
    "old": b"#ifndef @\n%<#endif /* ! @ */\n",
    "new": b"#ifdef @\n%>#endif /* @ */\n",
    "changed": b"#ifndef @\n%<#else /* @ */\n%>#endif /* @ */\n",
}
_FUNCTION = r"^[[:alpha:]$_]"
_SPACE = b" \t\n\r\v\f"
_SPACES = re.compile(rb"\s+")


class Comparer:
    def __init__(self, args: Arguments) -> None:
        self.args = args
        self.format = _chosen_format(args)
        self.shows_everything = isinstance(self.format, SideBySide | Merged) and "-q" not in args
        self.style = Style(
            context=_context_lines(args, self.format),
            is_heading=_matcher(args.all("-F") + [_FUNCTION] * ("-p" in args)),
            tab_size=args.integer("--tabsize", 8, "tabsize", minimum=1),
            expand_tabs="-t" in args,
            initial_tab="-T" in args,
            bare_empty_lines="--suppress-blank-empty" in args,
            color=args.choice("--color", ("always", "auto", "never")) == "always",
        )
        self._is_ignorable = _matcher(args.all("-I"))
        self._simplifications = _simplifications(args, self.style.tab_size)
        self.is_exact = not (self._simplifications or args.last_of("-B", "-I", "--strip-trailing-cr"))

    def compare(self, old_data: bytes, new_data: bytes, labels: tuple[bytes, bytes]) -> Comparison:
        old, new = self._lines(old_data), self._lines(new_data)
        margin = max(self.style.context, self.args.integer("--horizon-lines", 0, "horizon length"))
        changes = find_changes(self._keys(old), self._keys(new), margin=margin, minimal="-d" in self.args)
        ignored: set[Change] = set()
        if self.args.last_of("-B", "-I"):
            ignored = {
                change
                for change in changes
                if all(map(self._ignores, cut(old, change.old) + cut(new, change.new)))
            }
        return Comparison(old, new, changes, ignored, labels)

    def _lines(self, data: bytes) -> list[bytes]:
        return io.BytesIO(
            data.replace(b"\r\n", b"\n") if "--strip-trailing-cr" in self.args else data
        ).readlines()

    def _keys(self, lines: list[bytes]) -> list[bytes]:
        for simplify in self._simplifications:
            lines = list(map(simplify, lines))
        return lines

    def _ignores(self, line: bytes) -> bool:
        is_blank = not (line.strip() if self.args.last_of("-w", "-b", "-Z") else line.removesuffix(b"\n"))
        return ("-B" in self.args and is_blank) or bool(self._is_ignorable and self._is_ignorable(line))


def _simplifications(args: Arguments, tab_size: int) -> list[Callable[[bytes], bytes]]:
    """What to do to a line before comparing it."""
    steps: dict[str, Callable[[bytes], bytes]] = {
        "-i": bytes.lower,
        "-E": lambda line: line.expandtabs(tab_size),
        "-Z": bytes.rstrip,
        "-b": lambda line: _SPACES.sub(b" ", line.rstrip()),
        "-w": lambda line: line.translate(None, _SPACE),
    }
    return [step for option, step in steps.items() if option in args]


def _matcher(patterns: list[str]) -> Callable[[bytes], bool] | None:
    compiled = [regex.compile(pattern).pattern for pattern in patterns]

    def matches(line: bytes) -> bool:
        return any(pattern.search(decode(line.removesuffix(b"\n"))) for pattern in compiled)

    return matches if compiled else None


def _chosen_format(args: Arguments) -> _Format:
    chosen = {form for option, form in _FORMATS.items() if option in args}
    if "-y" in args:
        width = args.integer("-W", 130, "width", minimum=1)
        chosen.add(SideBySide(width, "--suppress-common-lines" in args, "--left-column" in args))
    lines = _templates(args, "line", _KINDS)
    if (template := args.get("--line-format")) is not None:
        lines = dict.fromkeys(_KINDS, encode(template)) | lines
    groups = _templates(args, "group", (*_KINDS, "changed"))
    if (name := args.get("-D")) is not None:
        groups = {kind: text.replace(b"@", encode(name)) for kind, text in _IF_DEFINED.items()} | groups
    every: list[_Format] = [*chosen, Merged(lines, groups)] if lines or groups else list(chosen)
    if len(every) > 1:
        raise UsageError("conflicting output style options")
    return every[0] if every else formats.context if "-p" in args else formats.normal


def _templates(args: Arguments, unit: str, kinds: tuple[str, ...]) -> dict[str, bytes]:
    given = {kind: args.get(f"--{kind}-{unit}-format") for kind in kinds}
    return {kind: encode(text) for kind, text in given.items() if text is not None}


def _context_lines(args: Arguments, form: _Format) -> int:
    if form not in (formats.unified, formats.context):
        return 0
    given = [
        text for option in ("-U", "-C", "--unified", "--context", "-NUM") for text in args.all(option) if text
    ]
    return max(map(partial(parse_integer, what="context length"), given), default=3)
