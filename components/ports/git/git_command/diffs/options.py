"""The options that every command with a diff shares."""

import os
import re
from dataclasses import dataclass, field

from unixkit.errors import UsageError

from git_command.diffs.lines import ALGORITHMS, WHITESPACE, Context, Method
from git_command.errors import Unsupported
from git_command.options import Args
from git_command.patterns import compile_regex
from git_command.storage.config import Config

COLOR_OPTIONS = """
  --color[=WHEN]           never or auto: there is no colour
  --no-color
"""
DIFF_OPTIONS = f"""
  -p, -u, --patch          show the changed lines
  -s, --no-patch           show no differences
  -U[N], --unified[=N]     with N lines of context
  -W, --function-context   with whole functions as context
  --inter-hunk-context=N   join hunks that are this close
  --stat[=WIDTH]           a graph of the changes in each file; also WIDTH,NAME-WIDTH,COUNT
  --stat-width=N
  --stat-name-width=N
  --stat-graph-width=N
  --stat-count=N
  --compact-summary        the graph, with new and removed files marked
  --patch-with-stat
  --numstat                the numbers of added and removed lines
  --shortstat              only their totals
  --summary                new, removed and renamed files, and changes of mode
  --name-only              only the paths
  --name-status            the paths, each with a letter for its change
  --raw                    the paths with modes and ids
  --check                  warn of conflict markers and faults in white space
  --word-diff[=MODE]       mark changed words: plain, porcelain or none
  --word-diff-regex=REGEX
  -z                       end paths with NUL, and don't quote them
  -M[N], --find-renames[=N]  pair files that are at least this alike; the default is 50%
  -C[N], --find-copies[=N]   also find copies of changed files
  --no-renames
  --diff-filter=LETTERS    only these kinds of change (ACDMRTU), or in lower case all but these
  -S STRING                only files in which the number of these changes
  -G REGEX                 only files with a changed line that matches
  --pickaxe-regex          the string for -S is a regular expression
  -w, --ignore-all-space
  -b, --ignore-space-change
  --ignore-space-at-eol
  --ignore-cr-at-eol
  --ignore-blank-lines
  --diff-algorithm=NAME    myers, minimal, patience or histogram
  --minimal
  --patience
  --histogram
  --indent-heuristic
  --no-indent-heuristic
  -R                       swap the two sides
  -a, --text               treat all files as text
  --binary                 make a patch that can change binary files
  --full-index             show whole ids
  --abbrev[=N]             show this many digits of an id
  --no-abbrev
  --no-prefix              leave out a/ and b/
  --src-prefix=PREFIX
  --dst-prefix=PREFIX
  --relative[=FOLDER]      only what is in this folder or the current one, named from there
  --exit-code              end with status 1 if there are differences
  --quiet                  the same, and print no differences
  --no-ext-diff            outside programs are never used
  --no-textconv{COLOR_OPTIONS}"""

_FORMATS = ("patch", "stat", "numstat", "shortstat", "summary", "raw")
_SOLE_FORMATS = ("name-only", "name-status", "check")


@dataclass
class StatLayout:
    width: int = 80
    name_width: int = 0
    graph_width: int = 0
    count: int = 0
    compact: bool = False


@dataclass
class DiffOptions:
    formats: set[str]
    method: Method = field(default_factory=Method)
    context: Context = field(default_factory=Context)
    stat: StatLayout = field(default_factory=StatLayout)
    renames: float | None = 50
    copies: bool = False
    letters: str = ""
    counted: re.Pattern[str] | None = None
    changed_line: re.Pattern[str] | None = None
    prefixes: tuple[str, str] = ("a/", "b/")
    folder: str = ""
    abbreviation: int | None = None
    words: str = ""
    word_pattern: str = ""
    full_index: bool = False
    binary: bool = False
    text: bool = False
    reverse: bool = False
    zero: bool = False


def refuse_color(args: Args) -> None:
    if args.last_of("--color", "--no-color") == "--color" and args.get("--color") not in ("never", "auto"):
        raise Unsupported("colour")


def parse_diff_options(
    args: Args, config: Config, prefix: str, *default: str, plumbing: bool = False
) -> DiffOptions:
    """`default` is the format if none is asked for. For `plumbing`, renames are found only on request."""
    refuse_color(args)
    options = DiffOptions(_formats(args, default), _method(args, config), stat=_layout(args))
    lines = args.number("-U", config.number("diff.context", 3))
    between = args.number("--inter-hunk-context", 0)
    options.context = Context(max(lines, 0), between, "-W" in args, "--ignore-blank-lines" in args)

    wanted = "false" if plumbing else config.get("diff.renames", "true").lower()
    last = args.last_of("-M", "-C", "--no-renames")
    options.copies = last == "-C" or (last is None and wanted.startswith("cop"))
    if last == "--no-renames" or (last is None and wanted in ("false", "no", "off", "0")):
        options.renames = None
    elif last and args.get(last):
        options.renames = _percentage(args.get(last, ""))

    options.letters = args.get("--diff-filter", "")
    if unknown := re.search("[^ACDMRTUXB]", options.letters.upper()):
        raise UsageError(f"unknown change class '{unknown[0]}' in --diff-filter={options.letters}")
    if "-S" in args:
        options.counted = compile_regex(args.get("-S", ""), "-E" if "--pickaxe-regex" in args else "-F")
    if "-G" in args:
        options.changed_line = compile_regex(args.get("-G", ""))

    bare = "--no-prefix" in args or (not plumbing and config.flag("diff.noPrefix"))
    options.prefixes = (
        args.get("--src-prefix", "" if bare else "a/"),
        args.get("--dst-prefix", "" if bare else "b/"),
    )
    if "--relative" in args:
        options.folder = os.path.join(args.get("--relative") or prefix, "")
    whole = "--no-abbrev" in args or (plumbing and "--abbrev" not in args and "raw" in options.formats)
    options.abbreviation = 40 if whole else args.number("--abbrev", 0) or None
    if args.any("--word-diff", "--word-diff-regex"):
        options.words = args.choice("--word-diff", ("plain", "porcelain", "none"), "plain").replace(
            "none", ""
        )
        options.word_pattern = args.get("--word-diff-regex", "")
    options.full_index, options.binary = "--full-index" in args, "--binary" in args
    options.text, options.reverse, options.zero = "-a" in args, "-R" in args, "-z" in args
    return options


def _formats(args: Args, default: tuple[str, ...]) -> set[str]:
    if "--quiet" in args or args.last_of("--no-patch", "--patch") == "--no-patch":
        return set()
    if sole := {name for name in _SOLE_FORMATS if f"--{name}" in args}:
        return sole
    formats = {name for name in _FORMATS if f"--{name}" in args}
    if args.any("-U", "--binary", "--patch-with-stat"):
        formats.add("patch")
    if args.any(
        "--compact-summary", "--patch-with-stat", "--stat-width", "--stat-name-width", "--stat-count"
    ):
        formats.add("stat")
    return formats or set(default)


def _method(args: Args, config: Config) -> Method:
    last = args.last_of("--diff-algorithm", "--minimal", "--patience", "--histogram")
    algorithm = (args.get(last) or last[2:]) if last else config.get("diff.algorithm", "myers")
    if algorithm not in ALGORITHMS:
        raise UsageError('option diff-algorithm accepts "myers", "minimal", "patience" and "histogram"')
    whitespace = next((name for name in WHITESPACE if f"--{name}" in args), None)
    return Method(algorithm, whitespace, args.toggle("--indent-heuristic", True))


def _layout(args: Args) -> StatLayout:
    if not (given := re.fullmatch(r"(\d*)(?:,(\d*))?(?:,(\d*))?", args.get("--stat", ""))):
        raise UsageError(f"invalid --stat value: {args.get('--stat')}")
    width, name_width, count = (int(part or 0) for part in given.groups())
    columns = os.environ.get("COLUMNS", "")
    return StatLayout(
        args.number("--stat-width", width) or (int(columns) if columns.isdecimal() else 80),
        args.number("--stat-name-width", name_width),
        args.number("--stat-graph-width", 0),
        args.number("--stat-count", count),
        "--compact-summary" in args,
    )


def _percentage(text: str) -> float:
    """Both `90%` and `9` mean nine tenths."""
    if not re.fullmatch(r"\d+%?", text):
        raise UsageError(f"invalid similarity: {text}")
    return min(int(text[:-1]), 100) if text.endswith("%") else int(text) * 100 / 10 ** len(text)
