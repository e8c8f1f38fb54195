"""`--word-diff`: a hunk with the changed words marked, in place of the changed lines."""

import re
from collections.abc import Iterator
from itertools import groupby

from unixkit.streams import decode, encode

from git_command.diffs.lines import Method, find_edits
from git_command.patterns import compile_regex

# What goes around text that is kept, removed or added, and what stands for the end of a line.
_STYLES = {
    "plain": ({" ": ("", ""), "-": ("[-", "-]"), "+": ("{+", "+}")}, "\n"),
    "porcelain": ({sign: (sign, "\n") for sign in " -+"}, "~\n"),
}


def mark_words(lines: list[bytes], style: str, pattern: str) -> bytes:
    marks, newline = _STYLES[style]
    word = compile_regex(pattern) if pattern else re.compile(r"[^ \t\r\n]+")
    output = []
    for is_kept, group in groupby(
        (decode(line).removesuffix("\n") + "\n" for line in lines), lambda x: x[0] == " "
    ):
        run = list(group)
        if is_kept:
            output += [line[1:] if style == "plain" else line + newline for line in run]
            continue
        old, new = ("".join(line[1:] for line in run if line[0] == sign) for sign in "-+")
        for sign, text in _pieces(old, new, word):
            before, after = marks[sign]
            output.append(newline.join(part and before + part + after for part in text.split("\n")))
    return encode("".join(output))


def _pieces(old: str, new: str, word: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    if not new:
        yield "-", old
        return
    before, after = ([m for m in word.finditer(text) if m[0].strip("\n")] for text in (old, new))
    at = 0
    for edit in find_edits(
        [encode(m[0]) for m in before], [encode(m[0]) for m in after], Method(by_indent=False)
    ):
        end = after[edit.new_end - 1].end() if edit.new_end else 0
        start = after[edit.new_start].start() if edit.new_start < edit.new_end else end
        yield " ", new[at:start]
        if edit.start < edit.end:
            yield "-", old[before[edit.start].start() : before[edit.end - 1].end()]
        yield "+", new[start:end]
        at = end
    yield " ", new[at:]
