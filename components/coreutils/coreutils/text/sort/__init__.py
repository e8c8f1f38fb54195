"""sort."""

import re
from collections.abc import Iterator

from unixkit.errors import CommandError, UsageError, reason
from unixkit.main import command, warn
from unixkit.options import Arguments, parse_size
from unixkit.streams import Input, Output, decode, read_file, split_lines, stdout

from coreutils.text.common import line_end
from coreutils.text.sort.order import Order
from coreutils.text.sort.runs import merge, sort_blocks

_OLD_KEY = re.compile(r"([-+])([0-9]{1,9})(?:\.([0-9]{1,9}))?([bdfghiMnRrV]*)")


def _modernize(words: list[str]) -> list[str]:
    """`+1 -3` is the old way to write `-k2,3`."""
    modern: list[str] = []
    is_open = False
    for word in words:
        old = _OLD_KEY.fullmatch(word) if "--" not in modern else None
        sign, field, byte, modifiers = old.groups("0") if old else ("", "", "", "")
        if sign == "+":
            modern.append(f"-k{int(field) + 1}.{int(byte) + 1}{modifiers}")
        elif sign == "-" and is_open:
            modern[-1] += f",{int(field) + bool(int(byte))}.{byte}{modifiers}"
        else:
            modern.append(word)
        is_open = sign == "+"
    return modern


@command(failure=2, modernize=_modernize)
def sort(args: Arguments) -> int:
    """Usage: sort [OPTION]... [FILE]...
    Print the lines of all the files in order.

      -b, --ignore-leading-blanks    skip the blanks that start a key
      -d, --dictionary-order         compare only blanks, letters and digits
      -f, --ignore-case              take lower case as upper case
      -i, --ignore-nonprinting       compare only printable characters
      -n, --numeric-sort             compare decimal numbers
      -g, --general-numeric-sort     compare floating-point numbers, such as 1e3
      -h, --human-numeric-sort       compare sizes, such as 2K and 1G
      -M, --month-sort               compare months' names
      -R, --random-sort              shuffle, but keep equal keys together
      -V, --version-sort             compare version numbers
          --sort=WORD                general-numeric, human-numeric, month, numeric, random or version
      -r, --reverse                  put the greatest first
      -k, --key=START[,END]          compare this part; a position is FIELD[.BYTE][bdfghiMnRrV]
      -t, --field-separator=CHAR     what separates fields, if not the start of blanks
      -s, --stable                   leave lines with equal keys as they came
      -u, --unique                   print only the first of the lines with equal keys
      -c                             only check the order, and name the first line that is out of it
      -C                             the same, in silence
          --check[=MODE]             diagnose-first for -c, or quiet or silent for -C
      -m, --merge                    the files are each in order already
      -o, --output=FILE              write to FILE, which may be one of the inputs
      -z, --zero-terminated          lines end with NUL
          --files0-from=FILE         read the files' names from FILE, each ended by NUL
          --random-source=FILE       take the seed for -R from FILE
      -S, --buffer-size=SIZE         has no effect
      -T, --temporary-directory=DIR  has no effect
          --parallel=N               has no effect
          --batch-size=N             has no effect
          --compress-program=NAME    has no effect
    """
    end = line_end(args)
    order = Order.from_arguments(args, end)
    names = _input_names(args)
    if "-S" in args:
        parse_size(args.get("-S", "").rstrip("%"), "-S argument")
    if "-c" in args or "-C" in args or "--check" in args:
        if len(names) > 1:
            raise UsageError(f"extra operand '{names[1]}' not allowed with -c")
        mode = args.choice("--check", ("quiet", "silent", "diagnose-first"), "diagnose-first")
        return _check(names[0], order, quiet="-C" in args or mode != "diagnose-first")
    if "-m" in args:
        blocks = merge([list(_blocks(name, end)) for name in names], order)
    else:
        blocks = sort_blocks((block for name in names for block in _blocks(name, end)), order)
    target = args.get("-o")
    output = stdout if target is None else Output.create(target)
    for block in blocks:
        output.write(block)
    output.flush()
    return 0


def _input_names(args: Arguments) -> list[str]:
    listing = args.get("--files0-from")
    if listing is None:
        return args.files
    if args.operands:
        raise UsageError("file operands cannot be combined with --files0-from")
    return list(map(decode, split_lines(read_file(listing), b"\0")))


def _blocks(name: str, end: bytes) -> Iterator[bytes]:
    try:
        source = Input(name)
    except OSError as error:
        raise CommandError(f"cannot read: {name}: {reason(error)}") from None
    with source:
        yield from source.line_blocks(end, terminate=True)


def _check(name: str, order: Order, *, quiet: bool) -> int:
    lines: list[str] = []
    passed = 0
    for block in _blocks(name, order.end):
        passed += len(lines[:-1])
        block = order.join(lines[-1:]) + block
        lines = order.split(block)
        if order.sorted(block) == block:
            continue
        for index in range(1, len(lines)):
            if order.compare(lines[index - 1], lines[index]) >= (0 if order.unique else 1):
                if not quiet:
                    warn(f"{name}:{passed + index + 1}: disorder: {decode(lines[index].encode('latin-1'))}")
                return 1
    return 0
