"""The `awk` command. A program is parsed, translated to Python, and run."""

import sys

from unixkit.errors import UsageError
from unixkit.main import command
from unixkit.options import Arguments
from unixkit.streams import decode, read_file, recode

import witbox_guest
from awk_command.compiler.statements import translate
from awk_command.errors import AwkSyntaxError
from awk_command.runtime.machine import ASSIGNMENT, Machine
from awk_command.syntax.parser import parse

MAX_CALL_DEPTH = 100_000


@command(failure=2, usage=1, permute=False)
def awk(args: Arguments) -> int:
    """Usage: awk [OPTION]... 'PROGRAM' [FILE | NAME=VALUE]...
      or:  awk [OPTION]... -f PROGRAM_FILE [FILE | NAME=VALUE]...
    Run PROGRAM's rules on each record of the files, or of standard input.

      -F, --field-separator=FS  split records into fields at FS
      -v, --assign=NAME=VALUE   set a variable before the program starts
      -f, --file=FILE           read the program from FILE
      -e, --source=TEXT         add TEXT to the program
      -k, --csv                 read comma-separated values, with quoting
      -i, --include=inplace     replace each file with what is printed while it is read
    """
    if unknown := set(args.all("-i")) - {"inplace", "inplace.awk"}:
        raise UsageError(f"cannot include `{min(unknown)}': only `inplace' is built in, so use -f")
    sources, operands = _program_and_operands(args)
    presets = [_preset(option, value) for option, value in args.given if option in ("-F", "-v")]
    assigned = {name for name, _ in presets} | {
        found[1] for found in map(ASSIGNMENT.match, operands) if found
    }
    try:
        program = parse([(recode(text), label) for text, label in sources])
        translation = translate(program, assigned)
        code = compile(translation.source, "<awk>", "exec")
    except (RecursionError, SyntaxError):
        raise AwkSyntaxError("the program nests too deeply: move a part of it into a function") from None
    machine = Machine(
        translation.names,
        operands,
        csv="-k" in args,
        in_place="-i" in args,
        splits_each_record=translation.splits_each_record,
    )
    exec(code, translation.names)
    for name, value in presets:
        machine.assign_from_outside(name, value)
    sys.setrecursionlimit(MAX_CALL_DEPTH)
    return machine.run(reads_input=program.reads_input)


def _program_and_operands(args: Arguments) -> tuple[list[tuple[str, str]], list[str]]:
    sources = [
        (value, "cmd. line") if option == "-e" else (decode(read_file(value)), value)
        for option, value in args.given
        if option in ("-e", "-f")
    ]
    if sources:
        return sources, args.operands
    text, *operands = args.expect(1)
    return [(text, "cmd. line")], operands


def _preset(option: str, text: str) -> tuple[str, str]:
    if option == "-F":
        return "FS", text
    assignment = ASSIGNMENT.fullmatch(text)
    if not assignment:
        raise UsageError(f"`{text}' after -v is not of the form NAME=VALUE")
    return assignment[1], assignment[2]


@witbox_guest.command
def main(argv: list[str]) -> int:
    return awk(argv)
