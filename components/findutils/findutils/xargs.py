"""`xargs`."""

import os
import re
from collections.abc import Iterator
from itertools import count, takewhile
from typing import NamedTuple

from unixkit import escapes
from unixkit.display import quote_if_needed
from unixkit.errors import CommandError
from unixkit.main import command
from unixkit.options import Arguments, parse_integer
from unixkit.streams import Input, decode, encode, write_all

from findutils import children
from witbox_guest import process

_BLANKS = " \t"
_SPACES = " \t\r\f\v"  # These are skipped before an item, but only blanks end one.
_PIECE = re.compile(
    rf"""([{_BLANKS}][{_SPACES}]*)|'([^']*)'|"([^"]*)"|\\(.|$)|([^{_BLANKS}'"\\]+)|(.)""", re.DOTALL
)
_QUOTING = re.compile(r"""['"\\]""")
_WORD = re.compile(rf"[^{_SPACES}][^{_BLANKS}]*")
_UNLIMITED = 1 << 62
_SOME_FAILED, _ABORTED, _KILLED = 123, 124, 125


class _Item(NamedTuple):
    text: str
    ends_line: bool


@command(permute=False)
def xargs(args: Arguments) -> int:
    """Usage: xargs [OPTION]... [COMMAND [ARG]...]
    Run COMMAND, or echo, with further arguments read from standard input. Blanks and newlines separate
    them, and quotes and backslashes protect them. The status is 123 if any run failed.

      -0, --null               items end with NUL, and are taken as they are
      -d, --delimiter=CHAR     items end with CHAR, and are taken as they are
      -a, --arg-file=FILE      read FILE, and leave standard input to the command
      -E END                   stop at the item END
      -e, --eof[=END]          the same
      -I MARK                  run once for each line, which replaces MARK in the arguments
      -i, --replace[=MARK]     the same, with {} if no MARK is given
      -n, --max-args=N         at most N items for each run
      -L N                     at most N lines for each run
      -l, --max-lines[=N]      the same, with 1 if no N is given
      -s, --max-chars=N        at most N bytes in each command line
      -x, --exit               fail if that many items don't fit
      -r, --no-run-if-empty    don't run at all if there are no items
      -P, --max-procs=N        run N at a time; 0 for as many as the sandbox allows
      --process-slot-var=NAME  give each of those its number in this variable
      --show-limits            first print the limit on a command line, on standard error
      -t, --verbose            print each command line on standard error
    """
    if "--show-limits" in args:
        size = args.get("-s", str(children.LINE_SIZE))
        write_all(2, encode(f"Size of command buffer we are actually using: {size}\n"))
    runner = _Runner(args)
    try:
        with Input(args.get("-a", "-")) as source:
            for argv in _command_lines(source, args):
                runner.start(argv)
    finally:
        runner.finish()
    return runner.status


def _command_lines(source: Input, args: Arguments) -> Iterator[list[str]]:
    initial = args.operands or ["echo"]
    room = args.integer("-s", children.LINE_SIZE, "number for -s", minimum=1) - children.line_size(initial)
    if room < 0:
        raise CommandError("cannot fit single argument within argument list size limit")
    grouping = args.last_of("-I", "-i", "-L", "-l", "-n")
    if grouping == "-n" and args.get("-n") == "1":  # Replacing already takes one item at a time.
        grouping = args.last_of("-I", "-i") or grouping
    if grouping in ("-I", "-i"):
        mark = args.get(grouping) or "{}"
        for item in _items(source, args, whole_lines=True):
            yield [initial[0], *(word.replace(mark, item.text) for word in initial[1:])]
        return
    most = (
        parse_integer(args.get(grouping) or "1", f"number for {grouping}", minimum=1)
        if grouping
        else _UNLIMITED
    )
    by_lines = grouping in ("-L", "-l")
    strict = by_lines or (grouping is not None and "-x" in args)
    has_run = False
    for batch in _batches(
        _items(source, args, whole_lines=False), most, room, by_lines=by_lines, strict=strict
    ):
        has_run = True
        yield initial + batch
    if not has_run and "-r" not in args:
        yield initial


def _batches(
    items: Iterator[_Item], most: int, room: int, *, by_lines: bool, strict: bool
) -> Iterator[list[str]]:
    batch: list[str] = []
    used = counted = 0
    for text, ends_line in items:
        size = (len(text) if text.isascii() else len(encode(text))) + 1
        if batch and used + size > room and not strict:
            yield batch
            batch, used, counted = [], 0, 0
        if used + size > room:
            raise CommandError("argument line too long")
        batch.append(text)
        used, counted = used + size, counted + (ends_line or not by_lines)
        if counted == most:
            yield batch
            batch, used, counted = [], 0, 0
    if batch:
        yield batch


def _items(source: Input, args: Arguments, *, whole_lines: bool) -> Iterator[_Item]:
    if flag := args.last_of("-0", "-d"):
        delimiter = b"\0" if flag == "-0" else encode(escapes.decode(args.get("-d", ""), escapes.ANSI_C)[0])
        if len(delimiter) != 1:
            raise CommandError(
                f"invalid input delimiter '{args.get('-d')}': it must be one character or an escape"
            )
        return (_Item(decode(item.partition(b"\0")[0]), True) for item in source.lines(delimiter))
    end = args.get(args.last_of("-E", "-e") or "-E") or None
    return takewhile(lambda item: item.text != end, _quoted_items(source, whole_lines))


def _quoted_items(source: Input, whole_lines: bool) -> Iterator[_Item]:
    lines = map(decode, source.lines())
    for line in lines:
        while (len(line) - len(line.rstrip("\\"))) % 2 and (following := next(lines, None)) is not None:
            line += "\n" + following
        line = line.lstrip(_SPACES)
        if whole_lines or _QUOTING.search(line):
            yield from _unquote(line, whole_lines)
        elif words := _WORD.findall(line):
            yield from (_Item(word.partition("\0")[0], False) for word in words[:-1])
            is_continued = line[-1] in _BLANKS
            yield _Item(words[-1].partition("\0")[0], not is_continued)


def _unquote(line: str, whole_line: bool) -> Iterator[_Item]:
    pieces: list[str] = []
    for match in _PIECE.finditer(line):
        if match[6]:
            kind = "single" if match[6] == "'" else "double"
            raise CommandError(f"unmatched {kind} quote; quotes are special to xargs unless you use -0 or -d")
        if match[1] and not whole_line:
            yield _Item("".join(pieces).partition("\0")[0], False)
            pieces = []
        else:
            pieces.append("".join(match.groups("")))
    if pieces:
        yield _Item("".join(pieces).partition("\0")[0], True)


class _Runner:
    def __init__(self, args: Arguments) -> None:
        self.args = args
        self.most = args.integer("-P", 1, "number for -P") or _UNLIMITED
        self.slots: dict[int, int] = {}  # by process id
        self.name = (args.operands or ["echo"])[0]
        self.status = 0

    def start(self, argv: list[str]) -> None:
        if "-t" in self.args:
            write_all(2, encode(" ".join(map(quote_if_needed, argv)) + "\n"))
        slot = next(slot for slot in count() if slot not in self.slots.values())
        variable = self.args.get("--process-slot-var")
        env = {**os.environ, variable: str(slot)} if variable else None
        while True:
            try:
                self.slots[children.start(argv, env=env, with_input=self.args.get("-a", "-") != "-")] = slot
                break
            except children.NoRoom:
                if not self.slots:
                    raise
                self._wait()
        if len(self.slots) >= self.most:
            self._wait()

    def finish(self) -> None:
        while self.slots:
            self._wait()

    def _wait(self) -> None:
        ended = process.wait_any(self.slots)
        assert ended is not None
        child, status = ended
        del self.slots[child]
        if status == 255:
            raise CommandError(f"{self.name}: exited with status 255; aborting", self.status or _ABORTED)
        if status == children.BROKEN_PIPE:
            raise CommandError(f"{self.name}: terminated by signal 13", self.status or _KILLED)
        if status:
            self.status = _SOME_FAILED
