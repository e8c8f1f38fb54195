"""`diff`: which files to compare with which."""

import os
import stat
import sys
import time
from collections.abc import Iterator
from typing import NamedTuple

from unixkit import dates, patterns
from unixkit.attempts import reporting
from unixkit.display import c_escape, quote_if_needed
from unixkit.errors import CommandError
from unixkit.main import command, has_failed
from unixkit.modes import kind_name
from unixkit.options import Arguments
from unixkit.streams import Input, encode, read_file, split_lines, stdout
from unixkit.walk import base_name

from coreutils.diffs import formats
from coreutils.diffs.cmp import paired_blocks
from coreutils.diffs.comparing import Comparer

_BINARY_SAMPLE = 32 << 10


@command(failure=2)
def diff(args: Arguments) -> int:
    """Usage: diff [OPTION]... OLD NEW
    Compare files or directories. The status is 0 if they are the same, 1 if not, and 2 for trouble.

    Output:
      --normal                      changed lines behind < and >, as is the default
      -u                            unified, with three lines of context
      -U NUM                        unified, with NUM lines
      --unified[=NUM]               the same
      -c                            copied context, three lines of it
      -C NUM                        copied context, NUM lines of it
      --context[=NUM]               the same
      -NUM                          with -u or -c, NUM lines of context
      -y, --side-by-side            in two columns
      -W, --width=NUM               which are this wide together, not 130
      --left-column                 with common lines only on the left
      --suppress-common-lines       or without them
      -e, --ed                      a script for ed
      -n, --rcs                     a script for RCS
      -q, --brief                   only whether the files differ
      -s, --report-identical-files  say so if they don't
      -L, --label=LABEL             show this for a file's name and time; give it twice for both
      -p, --show-c-function         head each hunk with the line that starts its function
      -F, --show-function-line=RE   head it with the last line that matches
      -t, --expand-tabs             turn tabs into spaces
      -T, --initial-tab             put a tab before each line
      --tabsize=NUM                 tab stops are NUM apart, not 8
      --suppress-blank-empty        put no space before an empty line
      --color[=WHEN]                always, auto or never
      -D, --ifdef=NAME              both files merged, with #ifdef NAME
      --line-format=FORMAT          both files merged, each line through FORMAT: %L, %l, %dn
      --old-line-format=FORMAT      the same, for lines of OLD
      --new-line-format=FORMAT      for lines of NEW
      --unchanged-line-format=FORMAT  for lines of both
      --old-group-format=FORMAT     each run of lines of OLD through FORMAT: %<, %>, %=, %df, %(A=B?T:E)
      --new-group-format=FORMAT     each run of lines of NEW
      --changed-group-format=FORMAT  each pair of runs
      --unchanged-group-format=FORMAT  each run of lines of both

    What counts as a difference:
      -i, --ignore-case             not case
      -E, --ignore-tab-expansion    not tabs against spaces
      -Z, --ignore-trailing-space   not space at the end of a line
      -b, --ignore-space-change     not the amount of space
      -w, --ignore-all-space        not space at all
      -B, --ignore-blank-lines      not blank lines
      -I, --ignore-matching-lines=RE  not lines that match
      --strip-trailing-cr           not a carriage return before a newline
      -a, --text                    treat binary files as text
      -d, --minimal                 find the fewest changes, however long that takes
      -H, --speed-large-files       give up that search early, as is the default
      --binary                      compare bytes as they are, as is the default
      --horizon-lines=NUM           let changes slide NUM lines into the common start and end

    Directories:
      -r, --recursive               compare subdirectories too
      -N, --new-file                take a missing file as empty
      -P, --unidirectional-new-file  only if it is the old one
      --no-dereference              compare links themselves
      -x, --exclude=PATTERN         skip names that match
      -X, --exclude-from=FILE       skip names that match a pattern in FILE
      -S, --starting-file=NAME      skip names before this one
      --from-file=FILE              compare FILE with each operand
      --to-file=FILE                compare each operand with FILE
    """
    if (fixed := args.get("--from-file")) is not None:
        pairs = [(fixed, path) for path in args.operands]
    elif (fixed := args.get("--to-file")) is not None:
        pairs = [(path, fixed) for path in args.operands]
    else:
        pairs = [(args.expect(2, 2)[0], args.operands[1])]
    session = _Session(args)
    for old, new in pairs:
        session.compare_trees(old, new)
    return 2 if has_failed() else int(session.differ)


class _File(NamedTuple):
    path: str
    status: os.stat_result | None  # None for a missing file that is taken as empty

    @property
    def kind(self) -> int:
        return stat.S_IFMT(self.status.st_mode) if self.status else 0

    @property
    def modified(self) -> int:
        """A pipe has no time of its own, and `patch` takes 1970 to mean that a file is missing."""
        if not self.status:
            return 0
        return self.status.st_mtime_ns if self.kind == stat.S_IFREG else time.time_ns()

    def read(self) -> bytes:
        return read_file(self.path) if self.status else b""


class _Session:
    def __init__(self, args: Arguments) -> None:
        self.args, self.comparer = args, Comparer(args)
        listed = [os.fsdecode(line) for name in args.all("-X") for line in split_lines(read_file(name))]
        self.excluded = args.all("-x") + listed
        self.labels = args.all("-L")
        if len(self.labels) > 2:
            raise CommandError("too many file label options")
        self.may_be_missing = ("-N" in args or "-P" in args, "-N" in args)
        self.differ = False

    def compare_trees(self, old: str, new: str) -> None:
        if os.path.isdir(old) != os.path.isdir(new) and os.path.exists(old) and os.path.exists(new):
            old, new = (
                (os.path.join(old, base_name(new)), new)
                if os.path.isdir(old)
                else (old, os.path.join(new, base_name(old)))
            )
        # For each open pair of directories: the pairs inside it that are left, and the pair itself.
        stack: list[tuple[Iterator[tuple[str, str]], list[_File]]] = [(iter([(old, new)]), [])]
        while stack:
            if (paths := next(stack[-1][0], None)) is None:
                stack.pop()
                continue
            with reporting():
                files, top = self._examine(paths), len(stack) == 1
                if {file.kind for file in files} - {0} != {stat.S_IFDIR}:
                    self._compare(*files, top=top)
                elif not top and "-r" not in self.args:
                    stdout.print(f"Common subdirectories: {paths[0]} and {paths[1]}")
                elif any(
                    _are_same(files[0], above[0]) and _are_same(files[1], above[1]) for _, above in stack[1:]
                ):
                    raise CommandError(f"{paths[0]}: recursive directory loop")
                else:
                    stack.append((self._pairs(files, self.args.get("-S", "") if top else ""), files))

    def _examine(self, paths: tuple[str, str]) -> list[_File]:
        files = []
        for path, optional, other in zip(paths, self.may_be_missing, reversed(paths), strict=True):
            if path == "-":
                files.append(_File(path, os.fstat(0)))
            elif optional and not os.path.lexists(path) and (other == "-" or os.path.lexists(other)):
                files.append(_File(path, None))
            else:
                files.append(_File(path, os.stat(path, follow_symlinks="--no-dereference" not in self.args)))
        return files

    def _pairs(self, directories: list[_File], first: str) -> Iterator[tuple[str, str]]:
        listings = [set(os.listdir(directory.path) if directory.status else ()) for directory in directories]
        old, new = (directory.path for directory in directories)

        def in_order() -> Iterator[tuple[str, str]]:
            for name in sorted(listings[0] | listings[1]):
                if name < first or any(patterns.matches(pattern, name) for pattern in self.excluded):
                    continue
                if all(
                    name in names or optional
                    for names, optional in zip(listings, self.may_be_missing, strict=True)
                ):
                    yield os.path.join(old, name), os.path.join(new, name)
                else:
                    self._differ(f"Only in {old if name in listings[0] else new}: {name}")

        return in_order()

    def _differ(self, message: str) -> None:
        self.differ = True
        stdout.print(message)

    def _compare(self, old: _File, new: _File, *, top: bool) -> None:
        names = [*self.labels, *(old.path, new.path)[len(self.labels) :]]
        kinds = {old.kind, new.kind} - {0}
        if kinds == {stat.S_IFLNK} and old.status and new.status:
            same = os.readlink(old.path) == os.readlink(new.path)
            if not same:
                self._differ(f"Symbolic links {names[0]} and {names[1]} differ")
        elif kinds & {stat.S_IFDIR, stat.S_IFLNK} or (not top and kinds != {stat.S_IFREG}):
            old_kind, new_kind = (
                kind_name(file.status) if file.status else "missing file" for file in (old, new)
            )
            self._differ(f"File {names[0]} is a {old_kind} while file {names[1]} is a {new_kind}")
            return
        elif old.path == new.path and not self.comparer.shows_everything:
            same = True
        else:
            same = self._compare_contents(old, new, names, top)
        if same and "-s" in self.args:
            stdout.print(f"Files {names[0]} and {names[1]} are identical")

    def _compare_contents(self, old: _File, new: _File, names: list[str], top: bool) -> bool:
        comparer, brief = self.comparer, "-q" in self.args
        if brief and comparer.is_exact and old.status and new.status:
            with Input(old.path) as left, Input(new.path) as right:
                same = all(first == second for first, second in paired_blocks(left, right))
        else:
            old_data, new_data = old.read(), new.read()
            same = old_data == new_data
            is_text = "-a" in self.args or b"\0" not in old_data[:_BINARY_SAMPLE] + new_data[:_BINARY_SAMPLE]
            if is_text and (not same or comparer.shows_everything):
                files = comparer.compare(old_data, new_data, (self._label(old, 0), self._label(new, 1)))
                same = not files.significant
                if not brief:
                    self._write(files, None if top else names)
                    return same
        if not same:
            self._differ(f"{'Files' if brief else 'Binary files'} {names[0]} and {names[1]} differ")
        return same

    def _write(self, files: formats.Comparison, names: list[str] | None) -> None:
        self.differ |= bool(files.significant)
        if files.significant or self.comparer.shows_everything:
            if names:
                stdout.print(" ".join(["diff", *_options_as_typed(self.args), *map(_header_name, names)]))
            for piece in self.comparer.format(files, self.comparer.style):
                stdout.write(piece)

    def _label(self, file: _File, side: int) -> bytes:
        if side < len(self.labels):
            return encode(self.labels[side])
        return encode(f"{_header_name(file.path)}\t{dates.format_time(dates.FULL_ISO, file.modified)}")


def _options_as_typed(args: Arguments) -> list[str]:
    words = sys.argv[:0:-1]
    for operand in args.operands:
        words.remove(operand)
    return [quote_if_needed(word) for word in reversed(words)]


def _are_same(one: _File, other: _File) -> bool:
    return not one.status or bool(other.status and os.path.samestat(one.status, other.status))


def _header_name(path: str) -> str:
    escaped = c_escape(path, also='"')
    return path if escaped == path and " " not in path else f'"{escaped}"'
