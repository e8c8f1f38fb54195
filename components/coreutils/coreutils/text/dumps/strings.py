"""strings."""

import re

from unixkit.main import command, for_each_input
from unixkit.options import Arguments
from unixkit.streams import Input, encode, stdout

# What comes before and after each character in each encoding.
_PADDING = {"s": (0, 0), "S": (0, 0), "l": (0, 1), "b": (1, 0), "L": (0, 3), "B": (3, 0)}


@command()
def strings(args: Arguments) -> None:
    """Usage: strings [OPTION]... [FILE]...
    Print the runs of printable characters in the files.

      -n, --bytes=NUM               how long a run must be, if not 4
      -NUM                          the same
      -t, --radix=RADIX             print each one's offset in o, d or x
      -o                            the same as -t o
      -f, --print-file-name         print the file's name before each
      -e, --encoding=KIND           s for 7 bits, S for 8, b or l for 16, and B or L for 32
      -w, --include-all-whitespace  let runs hold newlines and returns
      -s, --output-separator=TEXT   what to print after each, if not a newline
      -a, --all                     scan all of each file, as is always so
    """
    least = args.integer(args.last_of("-n", "-NUM") or "-n", 4, "minimum string length", minimum=1)
    radix = args.choice("-t", "odx", "o" if "-o" in args else "")
    encoding = args.choice("-e", _PADDING, "s")
    before, after = _PADDING[encoding]
    members = rb"\t -~" + (rb"\n-\r" if "-w" in args else b"") + (rb"\x80-\xff" if encoding == "S" else b"")
    character = b"\0" * before + b"[%b]" % members + b"\0" * after
    run = re.compile(b"(?:%b){%d,}" % (character, min(least, 1 << 30)))
    separator = encode(args.get("-s", "\n"))

    def scan(source: Input) -> None:
        name = "{standard input}" if source.name == "-" else source.name
        offset = 0
        # No run holds this byte, so none is cut in two.
        for block in source.line_blocks(b"\1" if "-w" in args or before else b"\n"):
            for match in run.finditer(block):
                label = f"{name}: " if "-f" in args else ""
                label += f"{offset + match.start():7{radix}} " if radix else ""
                stdout.write(encode(label) + match[0].replace(b"\0", b"") + separator)
            offset += len(block)

    for_each_input(args.files, scan)
