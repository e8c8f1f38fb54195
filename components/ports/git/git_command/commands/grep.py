"""`git grep`."""

import os
import re
from collections.abc import Iterator
from itertools import compress, count

from unixkit.streams import decode, read_file

from git_command.commands.declare import command
from git_command.diffs.options import COLOR_OPTIONS, refuse_color
from git_command.errors import Fatal
from git_command.files.attributes import is_binary
from git_command.files.pathspec import Pathspec
from git_command.files.untracked import find_untracked
from git_command.files.worktree import Worktree
from git_command.history import revisions
from git_command.options import Args
from git_command.patterns import regex_source
from git_command.storage import disk
from git_command.storage.repository import Repository
from git_command.text import lines_of, quote, say

_FUNCTION = re.compile("[A-Za-z_$]")


@command(COLOR_OPTIONS)
def grep(repo: Repository, args: Args) -> int:
    """usage: git grep [OPTION]... PATTERN [COMMIT]... [--] [PATHSPEC]...
    Search the tracked files, or those of commits.

      -e PATTERN
      -f FILE                  take patterns from this file
      --and                    a line must match all the patterns
      --all-match              a file must match all the patterns
      -E, --extended-regexp
      -F, --fixed-strings
      -P, --perl-regexp
      -G, --basic-regexp
      -i, --ignore-case
      -w, --word-regexp
      -v, --invert-match
      -n, --line-number
      --column
      -o, --only-matching
      -c, --count
      -l, --files-with-matches, --name-only
      -L, --files-without-match
      -m, --max-count=N
      -A, --after-context=N
      -B, --before-context=N
      -C, --context=N
      -NUM                     the same
      -p, --show-function      also the line that starts each match's function
      -W, --function-context
      -h                       without the files' names
      -H
      --full-name              name files from the root
      --heading
      --break
      -z, --null
      -a, --text
      -I                       skip binary files
      -r, --recursive          as is always so
      --cached                 search the index
      --untracked              untracked files too
      -q, --quiet
    """
    refuse_color(args)
    patterns = args.all("-e") + [
        line for name in args.all("-f") for line in lines_of(decode(read_file(name)))
    ]
    if not args.any("-e", "-f"):
        if not args.words:
            raise Fatal("no pattern given")
        patterns = [(args.operands or args.paths or []).pop(0)]
    search = _Search(args, [line for pattern in patterns for line in pattern.split("\n")])
    tips, words = revisions.split(repo, args)
    for label, path, data in _files(repo, args, tips, Pathspec.parse(repo, words, here=True)):
        name = path if "--full-name" in args else repo.relative(path)
        search.file(label + (name if "-z" in args else quote(name)), data)
        if search.has_found and "-q" in args:
            break
    return int(not search.has_found)


def _files(
    repo: Repository, args: Args, tips: list[revisions.Tip], pathspec: Pathspec
) -> Iterator[tuple[str, str, bytes]]:
    objects = repo.objects
    sources = [
        (f"{t.name}:", objects.walk(revisions.resolve(repo, t.id, "tree"), pathspec.reaches)) for t in tips
    ]
    for label, entries in sources or (
        [("", iter(sorted(repo.index.entries.items())))] if "--cached" in args else []
    ):
        yield from (
            (label, p, objects.content(entry))
            for p, entry in entries
            if entry.is_regular and pathspec.matches(p)
        )
    if tips or "--cached" in args:
        return
    index = repo.index
    others = find_untracked(Worktree(repo), pathspec).untracked if "--untracked" in args else []
    for path in sorted(pathspec.select(index.paths()) + others):
        whole = f"{repo.root}/{path}"
        if index.entries[path].is_regular if path in index.entries else not os.path.islink(whole):
            try:
                yield "", path, disk.read_bytes(whole)
            except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
                continue


class _Search:
    def __init__(self, args: Args, patterns: list[str]) -> None:
        self._args = args
        sources = [regex_source(pattern, args.last_of("-E", "-F", "-P", "-G")) for pattern in patterns]
        sources = [rf"(?<!\w)(?:{source})(?!\w)" if "-w" in args else source for source in sources]
        self._patterns = [re.compile(source, re.IGNORECASE if "-i" in args else 0) for source in sources]
        around = args.number(args.last_of("-C", "-NUM") or "-C", 0)
        self._before, self._after = args.number("-B", around), args.number("-A", around)
        self.has_found = False

    def file(self, name: str, data: bytes) -> None:
        args, binary = self._args, is_binary(data) and "-a" not in self._args
        if binary and "-I" in args:
            return
        lines = lines_of(decode(data))
        found = [set(compress(count(), map(pattern.search, lines))) for pattern in self._patterns] or [set()]
        matched = set.intersection(*found) if "--and" in args else set.union(*found)
        if "--all-match" in args and not all(found):
            matched = set()
        hits = sorted(set(range(len(lines))) - matched if "-v" in args else matched)
        hits = hits[: limit if (limit := args.number("-m", -1)) >= 0 else None]
        if bool(hits) == ("-L" in args):
            return
        if "-q" in args:
            pass
        elif args.any("-l", "-L"):
            say(name, "\0" if "-z" in args else "\n")
        elif "-c" in args:
            say(self._fields(":", name if "-h" not in args else None) + str(len(hits)))
        elif binary:
            say(f"Binary file {name} matches")
        else:
            self._print(name, lines, hits)
        self.has_found = True

    def _fields(self, sign: str, *fields: object) -> str:
        return "".join(
            f"{field}{chr(0) if '-z' in self._args else sign}" for field in fields if field is not None
        )

    def _signs(self, lines: list[str], hits: list[int]) -> dict[int, str]:
        """The lines to show: `:` for a match, `-` for context, and `=` for the start of a function."""
        signs: dict[int, str] = {}
        for at in hits:
            start, end = max(at - self._before, 0), min(at + self._after + 1, len(lines))
            if self._args.any("-p", "-W"):
                head = next((n for n in range(at, -1, -1) if _FUNCTION.match(lines[n])), None)
                if head == at and "-W" not in self._args:
                    head = next((n for n in range(at - 1, -1, -1) if _FUNCTION.match(lines[n])), None)
                signs |= {} if head is None else {head: "="}
                if "-W" in self._args:
                    stop = next(
                        (n for n in range(at + 1, len(lines)) if _FUNCTION.match(lines[n])), len(lines)
                    )
                    while not lines[stop - 1].strip() and stop > at + 1:
                        stop -= 1
                    start, end = min(start, head or 0), max(end, stop)
            signs |= {n: "-" for n in range(start, end) if n not in signs}
        return signs | dict.fromkeys(hits, ":")

    def _print(self, name: str, lines: list[str], hits: list[int]) -> None:
        args, has_context = self._args, self._before or self._after or "-W" in self._args
        if self.has_found and ("--break" in args or has_context):
            say("" if "--break" in args else "--")
        if "--heading" in args:
            say(name)
        label, last = None if "--heading" in args or args.last_of("-h", "-H") == "-h" else name, None
        for at, sign in sorted(self._signs(lines, hits).items()):
            if has_context and last is not None and at > last + 1:
                say("--")
            last = at
            found = (
                sorted(m.span() for p in self._patterns for m in p.finditer(lines[at]) if m[0])
                if args.any("-o", "--column")
                else []
            )
            for start, end in found if "-o" in args else [(found[0][0] if found else 0, None)]:
                column = start + 1 if "--column" in args and sign == ":" else None
                say(
                    self._fields(sign, label, at + 1 if "-n" in args else None, column)
                    + (lines[at][start:end] if end else lines[at])
                )
