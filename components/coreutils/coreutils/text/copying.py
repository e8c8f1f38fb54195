"""cat, tac, rev and tee: the commands that pass all of their input on."""

import os
import re
from contextlib import suppress

from unixkit import regex
from unixkit.errors import reason
from unixkit.main import command, for_each_input, report
from unixkit.options import Arguments
from unixkit.streams import Input, Output, decode, encode, output_detector, stdout, write_all

from coreutils.text.common import line_end

_BLANK_RUN = re.compile(rb"\n\n\n+")


def _caret_notation(byte: int) -> str:
    if byte >= 0x80:
        return "M-" + _caret_notation(byte - 0x80)
    return "^" + chr(byte ^ 0x40) if byte < 0x20 or byte == 0x7F else chr(byte)


_VISIBLE = [chr(byte) if byte in b"\t\n" else _caret_notation(byte) for byte in range(256)]


@command()
def cat(args: Arguments) -> None:
    """Usage: cat [OPTION]... [FILE]...
    Print the files one after another.

      -A, --show-all          the same as -vET
      -b, --number-nonblank   number the lines that aren't empty
      -e                      the same as -vE
      -E, --show-ends         put $ at the end of each line
      -n, --number            number all lines
      -s, --squeeze-blank     print one empty line for each run of them
      -t                      the same as -vT
      -T, --show-tabs         print tabs as ^I
      -u                      don't buffer, as is always so
      -v, --show-nonprinting  use ^ and M- for all but tabs and newlines
    """
    decorator = _Decorator(args) if args.given else None

    is_the_output = output_detector()

    def copy(source: Input) -> None:
        stdout.flush()
        if is_the_output(source) and os.fstat(source.fd).st_size:
            return report(f"{source.name}: input file is output file")
        for block in source.blocks():
            stdout.write(decorator.decorate(block) if decorator else block)
        return None

    for_each_input(args.files, copy)


class _Decorator:
    """Applies cat's options to blocks that may end anywhere in a line."""

    def __init__(self, args: Arguments) -> None:
        self.squeeze = "-s" in args
        self.skip_blank = "-b" in args
        self.numbered = "-n" in args or self.skip_blank
        self.ends = any(option in args for option in ("-A", "-e", "-E"))
        self.tabs = any(option in args for option in ("-A", "-t", "-T"))
        self.visible = any(option in args for option in ("-A", "-e", "-t", "-v"))
        self.newlines = b"\n"  # The one or two that came last.
        self.count = 0

    def decorate(self, block: bytes) -> bytes:
        if self.squeeze:
            block = _BLANK_RUN.sub(b"\n\n", self.newlines + block)[len(self.newlines) :]
        starts_line = bool(self.newlines)
        last = (self.newlines + block[-2:])[-2:]
        self.newlines = last[len(last.rstrip(b"\n")) :]
        if self.visible:
            block = block.decode("latin-1").translate(_VISIBLE).encode()
        if self.tabs:
            block = block.replace(b"\t", b"^I")
        if self.numbered:
            block = self._number(block.split(b"\n"), starts_line)
        return block.replace(b"\r\n", b"^M\n").replace(b"\n", b"$\n") if self.ends else block

    def _number(self, lines: list[bytes], starts_line: bool) -> bytes:
        for index in range(not starts_line, len(lines) - (not lines[-1])):
            if lines[index] or not self.skip_blank:
                self.count += 1
                lines[index] = b"%6d\t%b" % (self.count, lines[index])
        return b"\n".join(lines)


@command()
def tac(args: Arguments) -> None:
    """Usage: tac [OPTION]... [FILE]...
    Print each file with its last line first.

      -b, --before            the separator starts a line and doesn't end one
      -r, --regex             the separator is a regular expression
      -s, --separator=STRING  use STRING and not a newline
    """
    separator = encode(args.get("-s", "\n")) or b"\0"

    def reverse(source: Input) -> None:
        if "-r" in args or "-b" in args or len(separator) > 1:
            return stdout.write(b"".join(_records_backwards(source.read_all(), separator, args)))
        for block in reversed(list(source.line_blocks(separator))):
            *lines, unfinished = block.split(separator)
            stdout.write(unfinished)
            stdout.write_lines(lines[::-1], separator)
        return None

    for_each_input(args.files, reverse, "failed to open '{name}' for reading: {reason}")


def _records_backwards(data: bytes, separator: bytes, args: Arguments) -> list[bytes]:
    """Separators are sought from the end, so a pattern matches as little as it can."""
    # Here + ? are operators, and ( ) | need a backslash.
    basic = separator.replace(b"+", b"\\+").replace(b"?", b"\\?")
    pattern = regex.compile(basic, multiline=True).pattern if "-r" in args else None
    records: list[bytes] = []
    record_end = limit = len(data)
    while limit:
        if pattern:
            attempts = (pattern.match(data, start, limit) for start in reversed(range(limit)))
            start, end = next((match.span() for match in attempts if match), (-1, -1))
        else:
            start = data.rfind(separator, 0, limit)
            end = start + len(separator)
        if start < 0:
            break
        cut = start if "-b" in args else end
        records.append(data[cut:record_end])
        record_end, limit = cut, start
    return [*records, data[:record_end]]


@command()
def rev(args: Arguments) -> None:
    """Usage: rev [OPTION]... [FILE]...
    Reverse the characters of each line.

      -z, -0, --zero  lines end with NUL
    """
    end = line_end(args)

    def reverse(source: Input) -> None:
        for block in source.line_blocks(end):
            stdout.write(end.join(encode(decode(block)[::-1]).split(end)[::-1]))

    for_each_input(args.files, reverse, "cannot open {name}: {reason}")


@command()
def tee(args: Arguments) -> None:
    """Usage: tee [OPTION]... [FILE]...
    Copy standard input to each file and to standard output.

      -a, --append               add to the files' ends
      -i, --ignore-interrupts    has no effect, as there are no signal handlers
      -p                         carry on when a pipe closes
          --output-error[=MODE]  warn, warn-nopipe, exit or exit-nopipe
    """
    mode = args.choice("--output-error", ("warn", "warn-nopipe", "exit", "exit-nopipe"), "warn-nopipe")
    survives_pipes = "-p" in args or "--output-error" in args
    targets = {stdout.fd: "standard output"}
    for name in args.operands:
        try:
            targets[Output.create(name, append="-a" in args).fd] = name
        except OSError as error:
            report(error)
    for block in Input("-").blocks():
        for fd, name in list(targets.items()):
            try:
                write_all(fd, block)
            except OSError as error:
                del targets[fd]
                if isinstance(error, BrokenPipeError) and not survives_pipes:
                    raise
                if not (isinstance(error, BrokenPipeError) and mode.endswith("nopipe")):
                    report(f"{name}: {reason(error)}")
                    if mode.startswith("exit"):
                        targets.clear()
                        break
        if not targets:
            break
    for fd in targets.keys() - {stdout.fd}:
        with suppress(OSError):
            os.close(fd)
