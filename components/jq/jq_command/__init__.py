"""The `jq` command.

purejq gives it the parser, operations on strings and containers, and many builtins. Evaluation, numbers,
JSON text, regular expressions and dates are done here, where purejq departs from jq or is slow on big input.
"""

import gc
import inspect
import os
import sys
from collections.abc import Callable, Iterator

from purejq import JqError, JqParseError
from unixkit.errors import CommandError, UsageError
from unixkit.main import raw_command
from unixkit.options import Arguments, Parser
from unixkit.streams import stdout

import witbox_guest
from jq_command.arguments import read_text, split_command_line
from jq_command.data.encoding import DEFAULT_COLORS, Encoder
from jq_command.data.values import Value
from jq_command.engine.modules import Loader
from jq_command.inputs import Inputs
from jq_command.library.borrowed import to_events
from jq_command.session import Session

MAX_FRAMES = 400_000
_COMPILE_ERROR = 3
# JSON values have no cycles, so a collector that keeps walking a big document finds next to nothing.
_OBJECTS_BETWEEN_COLLECTIONS = 2_000_000


def jq(words: list[str]) -> int:
    """Usage: jq [OPTION]... FILTER [FILE]...
    Run FILTER on each JSON value in the files, or on standard input.

      -n, --null-input         run once on null; `input` and `inputs` read the values
      -R, --raw-input          take each line as a string
      -s, --slurp              run once on all the input together
          --stream             take [path, leaf] events in place of whole values
          --seq                put a record separator before each value, and allow them in the input
      -c, --compact-output     write each value on one line
      -r, --raw-output         write strings without quotes
      -j, --join-output        like -r, with no newline after each value
          --raw-output0        like -r, with NUL after each value
      -a, --ascii-output       escape all that isn't ASCII
      -S, --sort-keys          sort the keys of objects
      -C, --color-output       write in color
      -M, --monochrome-output  don't write in color
          --tab                indent with tabs
          --indent=N           indent with N spaces, at most 7
          --unbuffered         always so: output is written before more input is awaited
      -e, --exit-status        exit 1 if the last value was false or null, and 4 if there was none
      -f, --from-file          FILTER names a file that holds the filter
      -L, --library-path=DIR   look for modules in DIR
      -V, --version            print the version of jq that this follows
      -h, --help               print this

    Variables: --arg NAME TEXT, --argjson NAME JSON, --rawfile NAME FILE and --slurpfile NAME FILE set $NAME.
    After --args or --jsonargs, the remaining operands go to $ARGS.positional.
    """
    line = split_command_line(words)
    args = _parser.parse(line.options)
    if "-h" in args or "-V" in args:
        stdout.print(_HELP if "-h" in args else "jq-1.8 (witbox)")
        return 0
    source, *files = line.operands or ["."]
    inputs = Inputs(files or ["-"], is_sequence="--seq" in args)
    session = Session(inputs, _values(inputs, args), _renderer(args))
    loader = Loader(session.scope(line.named, line.positional), args.all("-L"))
    try:
        program = loader.compile(read_text(source).removeprefix("\ufeff") if "-f" in args else source)
    except (JqParseError, JqError, RecursionError) as error:
        raise CommandError(f"error: {error}\njq: 1 compile error", _COMPILE_ERROR) from None
    sys.setrecursionlimit(MAX_FRAMES)
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    return session.run(program, null_input="-n" in args, judge_output="-e" in args)


def _values(inputs: Inputs, args: Arguments) -> Iterator[Value]:
    if "-R" in args:
        yield from [inputs.whole_text()] if "-s" in args else inputs.lines()
        return
    values = inputs.values()
    if "--stream" in args:
        values = (event for value in values for event in to_events(value))
    yield from [list(values)] if "-s" in args else values


def _renderer(args: Arguments) -> Callable[[Value], str]:
    width = args.integer("--indent", 2, "indent")
    if width > 7:
        raise UsageError("Cannot indent more than 7 characters")
    layouts = {"-c": None, "--tab": "\t", "--indent": " " * width}
    chosen = [color for color in os.environ.get("JQ_COLORS", "").split(":") if color][: len(DEFAULT_COLORS)]
    encode = Encoder(
        layouts[args.last_of(*layouts) or "--indent"],
        sort_keys="-S" in args,
        ascii_only="-a" in args,
        colors=[*chosen, *DEFAULT_COLORS[len(chosen) :]] if "-C" in args and "-M" not in args else (),
    ).encode
    end = "\0" if "--raw-output0" in args else "" if "-j" in args else "\n"
    is_raw = ("-r" in args or end != "\n") and "-a" not in args
    start = "\x1e" if "--seq" in args else ""

    def render(value: Value) -> str:
        if not is_raw or type(value) is not str:
            return start + encode(value) + end
        if end == "\0" and end in value:
            raise JqError("Cannot dump a string containing NUL with --raw-output0 option")
        return value + end

    return render


_HELP = inspect.cleandoc(jq.__doc__ or "")
_parser = Parser(_HELP)


@witbox_guest.command
def main(argv: list[str]) -> int:
    return raw_command(failure=2)(jq)(argv)
