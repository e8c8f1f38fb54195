"""head and tail."""

import os
import re
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from unixkit.errors import UsageError
from unixkit.main import command, for_each_input, warn
from unixkit.options import Arguments, parse_size
from unixkit.streams import BLOCK_SIZE, Input, stdout

from coreutils.text.common import CANNOT_OPEN, line_end, regular_size

# Throughout, `end` is what ends a line, or None to count bytes.

_OLD_AMOUNT = re.compile(r"([-+])([0-9]+)([bckm]|l?)([fqv]*)")


def _modernize(words: list[str]) -> list[str]:
    """A first word such as `-5c` or `+2f`."""
    old = _OLD_AMOUNT.fullmatch(words[0]) if words else None
    if not old:
        return words
    sign, number, unit, flags = old.groups()
    option = "-n" if unit in "l" else "-c"
    return [option, sign.strip("-") + number + unit.strip("l"), *(f"-{flag}" for flag in flags), *words[1:]]


@command(modernize=_modernize)
def head(args: Arguments) -> None:
    """Usage: head [OPTION]... [FILE]...
    Print the first 10 lines of each file.

      -c, --bytes=[-]NUM       print the first NUM bytes, or with -, all but the last NUM
      -n, --lines=[-]NUM       the same in lines
      -NUM                     the same as -n NUM
      -q, --quiet, --silent    never print the files' names
      -v, --verbose            always print them
      -z, --zero-terminated    lines end with NUL

    NUM may have a unit: b (512), K (1024), KB (1000), M, MB, G, GB and so on.
    """
    sign, count, end = _amount(args, args.last_of("-c", "-n", "-NUM"))
    announce = _announcer(args)

    def copy(source: Input) -> None:
        announce(source.name)
        if sign == "-":
            _keep_last(source.line_blocks(end) if end else source.blocks(), count, end, stdout.write)
        else:
            source.give_back(len(_pass_first(source, count, end, stdout.write)))

    for_each_input(args.files, copy, CANNOT_OPEN)


@command(modernize=_modernize)
def tail(args: Arguments) -> None:
    """Usage: tail [OPTION]... [FILE]...
    Print the last 10 lines of each file.

      -c, --bytes=[+]NUM       print the last NUM bytes, or with +, all from byte NUM
      -n, --lines=[+]NUM       the same in lines
      -NUM                     the same as -n NUM
      -f, --follow[=HOW]       go on printing what is added, by descriptor or by name
      -F                       the same as --follow=name --retry
          --retry              with -f, wait for files that are missing
          --pid=PID            with -f, stop once that process has ended
      -s, --sleep-interval=N   with -f, look every N seconds
      -q, --quiet, --silent    never print the files' names
      -v, --verbose            always print them
      -z, --zero-terminated    lines end with NUL

    NUM may have a unit: b (512), K (1024), KB (1000), M, MB, G, GB and so on.
    """
    sign, count, end = _amount(args, args.last_of("-c", "-n", "-NUM"))
    announce = _announcer(args)
    following = "-f" in args or "-F" in args
    offsets = dict.fromkeys(args.operands, 0) if "-F" in args or "--retry" in args else {}

    def copy(source: Input) -> None:
        announce(source.name)
        if sign == "+":
            stdout.write(_pass_first(source, max(count - 1, 0), end, len))
            blocks: Iterable[bytes] = source.blocks()
        else:
            _seek_near_end(source, count, end)
            blocks = _keep_last(source.line_blocks(end) if end else source.blocks(), count, end, len)
        for block in blocks:
            stdout.write(block)
        if following and source.name != "-" and regular_size(source.name) is not None:
            offsets[source.name] = os.lseek(source.fd, 0, os.SEEK_CUR)

    for_each_input(args.files, copy, CANNOT_OPEN)
    if following and offsets:
        _follow(offsets, announce, args)


def _amount(args: Arguments, option: str | None) -> tuple[str, int, bytes | None]:
    text = args.get(option, "") if option else "10"
    count = parse_size(text.removeprefix("-"), "number of bytes" if option == "-c" else "number of lines")
    return text[:1], count, None if option == "-c" else line_end(args)


def _announcer(args: Arguments) -> Callable[[str], None]:
    """A function that prints a file's name above its contents, if that is wanted."""
    choice = args.last_of("-q", "-v")
    wanted = choice == "-v" or (choice is None and len(args.operands) > 1)
    gap = ""

    def announce(name: str) -> None:
        nonlocal gap
        if wanted:
            stdout.print(f"{gap}==> {'standard input' if name == '-' else name} <==")
            gap = "\n"

    return announce


def _pass_first(source: Input, count: int, end: bytes | None, take: Callable[[bytes], object]) -> bytes:
    """Give the first `count` lines or bytes to `take`, and return what was read beyond them."""
    while count and (block := source.read(BLOCK_SIZE if end else min(count, BLOCK_SIZE))):
        found = block.count(end) if end else len(block)
        if end and found >= count:
            rest = block.split(end, count)[-1]
            take(block[: len(block) - len(rest)])
            return rest
        take(block)
        count -= found
    return b""


def _keep_last(
    blocks: Iterator[bytes], count: int, end: bytes | None, take: Callable[[bytes], object]
) -> list[bytes]:
    """Return the last `count` lines or bytes, and give all before them to `take`."""
    kept: deque[tuple[bytes, int]] = deque()
    total = 0
    for block in blocks:
        size = block.count(end) or 1 if end else len(block)
        kept.append((block, size))
        total += size
        while kept and total - kept[0][1] >= count:
            block, size = kept.popleft()
            take(block)
            total -= size
    last = [block for block, _ in kept]
    if total > count:
        rest = last[0].split(end, total - count)[-1] if end else last[0][total - count :]
        take(last[0][: len(last[0]) - len(rest)])
        last[0] = rest
    return last


def _seek_near_end(source: Input, count: int, end: bytes | None) -> None:
    """Skip the part of a large file that can't be among its last `count` lines or bytes."""
    position = regular_size(source.name) or 0
    if position <= BLOCK_SIZE:
        return
    start = os.lseek(source.fd, 0, os.SEEK_CUR)
    if end is None:
        position -= count
    while end and count >= 0 and position > start:
        size = min(BLOCK_SIZE, position - start)
        position = os.lseek(source.fd, position - size, os.SEEK_SET)
        count -= source.read(size).count(end)
    os.lseek(source.fd, max(position, start), os.SEEK_SET)


def _follow(offsets: dict[str, int], announce: Callable[[str], None], args: Arguments) -> None:
    args.choice("--follow", ("descriptor", "name"))
    pid = args.integer("--pid", 0, "PID")
    try:
        interval = float(args.get("-s", "0.1"))
    except ValueError:
        raise UsageError(f"invalid number of seconds: '{args.get('-s')}'") from None
    shown = args.files[-1]
    while True:
        ended = pid and not _is_running(pid)
        for name, offset in offsets.items():
            size = regular_size(name)
            if size is None or size == offset:
                continue
            if size < offset:
                warn(f"{name}: file truncated")
            if name != shown:
                announce(shown := name)
            with suppress(FileNotFoundError), Input(name) as source:
                os.lseek(source.fd, offset if size > offset else 0, os.SEEK_SET)
                for block in source.blocks():
                    stdout.write(block)
                offsets[name] = os.lseek(source.fd, 0, os.SEEK_CUR)
        if ended:
            return
        stdout.flush()
        time.sleep(min(3600.0, max(0.001, interval)))


def _is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True
