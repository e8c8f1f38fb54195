"""grep's automaton chooses the lines that `re` does. An input's first line is the pattern."""

import re

import kernels
from coreutils.text.grep.automaton import automaton
from unixkit.regex import render
from unixkit.regex_syntax import Dialect, RegexError, parse

SEEDS = [b"^a(b|[0-9]+)*c?$\nab1\nabx\n", rb"\<(x.{1,2}|^$)y|\w\b" + b"\nxay\n\nX1Y\n"]
# Beyond these, `re` can backtrack for minutes.
_LONGEST_LINE = 8
_MAX_REPEATS = 4
_LARGE_COUNT = re.compile(r"[{,]0*([4-9]|[1-9][0-9])")


def check(data):
    pattern, *lines = data.decode("ascii", "ignore").split("\n")
    lines = [line[:_LONGEST_LINE] for line in lines]
    try:
        tree = parse(pattern, Dialect("extended", wide=False))
    except RegexError:
        return
    ignore_case = len(data) % 2 == 1
    made = automaton(tree, b"\n", ignore_case=ignore_case)
    if made is None or sum(map(pattern.count, "*+?{")) > _MAX_REPEATS or _LARGE_COUNT.search(pattern):
        return
    wanted = list(filter(re.compile(render(tree), re.IGNORECASE if ignore_case else 0).search, lines))
    block = "".join(f"{line}\n" for line in lines).encode()
    got = kernels.lines_matching(block, b"\n", made.table, False).decode().split("\n")[:-1]
    assert got == wanted if made.is_exact else set(got) >= set(wanted), (pattern, got, wanted)
