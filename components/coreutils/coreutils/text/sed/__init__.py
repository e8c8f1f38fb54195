"""sed: `parser` reads a script, `operations` makes a closure of each command, and `machine` runs them."""

import os
import stat
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from unixkit.errors import CommandError, UsageError, reason
from unixkit.main import command, has_failed, report
from unixkit.options import Arguments
from unixkit.regex import Syntax
from unixkit.streams import Output, locale_encoding, read_file

from coreutils.text.common import line_end
from coreutils.text.sed import bulk, operations
from coreutils.text.sed.machine import Machine, Reader, Writer
from coreutils.text.sed.parser import parse

_UNREADABLE_INPUT = 2
_IO_ERROR = 4


@command()
def sed(args: Arguments) -> int:
    """Usage: sed [OPTION]... SCRIPT [FILE]...
    Edit each line by a script, and print it.

      -n, --quiet, --silent        print only what the script asks for
      -e, --expression=SCRIPT      add these commands to the script
      -f, --file=FILE              add the commands in FILE
      -E, -r, --regexp-extended    use extended regular expressions
      -i, --in-place[=SUFFIX]      edit the files, and keep backups if there is a SUFFIX
          --follow-symlinks        with -i, edit the file that a link points to
      -s, --separate               treat each file as an input of its own
      -z, --null-data, --zero-terminated  lines end with NUL
      -l, --line-length=N          where the l command wraps lines
      -u, --unbuffered             read no further than is needed
          --posix                  N at the end of the input doesn't print
          --sandbox                refuse the commands that use files
      -b, --binary                 has no effect

    Addresses: N  $  FIRST~STEP  /REGEX/  A,B  A,+N  A,~N  0,/REGEX/  and ! after any of them.
    Commands: { } = : # a b c d D F g G h H i l n N p P q Q r R s t T v w W x y z.
    """
    encoding = locale_encoding()
    source = _script(args).decode(encoding, "surrogateescape")
    syntax: Syntax = "extended" if "-E" in args else "basic"
    commands = parse(source, syntax, allow_files="--sandbox" not in args)
    machine = Machine(
        end=line_end(args).decode(),
        quiet="-n" in args or source.partition("\n")[0] == "#n",
        posix="--posix" in args,
        line_length=args.integer("-l", 70, "line length"),
    )
    make_reader = partial(Reader, end=machine.end, encoding=encoding, unbuffered="-u" in args)
    if "-i" in args and not args.operands:
        raise UsageError("no input files")
    try:
        machine.load(
            operations.compile(commands, machine), bulk.compile(commands, machine.end, quiet=machine.quiet)
        )
        for names in [[name] for name in args.files] if "-s" in args or "-i" in args else [args.files]:
            if "-i" in args:
                _edit_in_place(names[0], partial(machine.run, make_reader(names)), machine.end, args)
            else:
                machine.run(make_reader(names), machine.standard_output)
            if machine.exit_status is not None:
                break
    finally:
        machine.close()
    return _UNREADABLE_INPUT if has_failed() else machine.exit_status or 0


def _script(args: Arguments) -> bytes:
    pieces = []
    for option, value in args.given:
        if option == "-e":
            pieces.append(os.fsencode(value))
        elif option == "-f":
            try:
                pieces.append(read_file(value).removesuffix(b"\n"))
            except OSError as error:
                raise CommandError(f"couldn't open file {value}: {reason(error)}", _IO_ERROR) from None
    if not pieces:
        if not args.operands:
            raise UsageError("a script is needed")
        pieces.append(os.fsencode(args.operands.pop(0)))
    return b"\n".join(pieces)


def _edit_in_place(name: str, edit: Callable[[Writer], None], end: str, args: Arguments) -> None:
    try:
        mode = os.stat(name).st_mode
    except OSError as error:
        return report(f"can't read {name}: {reason(error)}")
    if not stat.S_ISREG(mode):
        raise CommandError(f"couldn't edit {name}: not a regular file", _IO_ERROR)
    path = os.path.realpath(name) if "--follow-symlinks" in args else name
    folder = os.path.dirname(path)
    draft = os.path.join(folder, f"sed{os.urandom(6).hex()}")
    try:
        with Output.create(draft) as output:
            edit(Writer(output, end))
        os.chmod(draft, stat.S_IMODE(mode))
        if suffix := args.get("-i"):
            os.replace(path, suffix.replace("*", path) if "*" in suffix else path + suffix)
        os.replace(draft, path)
    except BaseException as error:
        with suppress(OSError):
            os.unlink(draft)
        if isinstance(error, OSError) and not isinstance(error, BrokenPipeError):
            raise CommandError(f"couldn't edit {name}: {reason(error)}", _IO_ERROR) from None
        raise
    return None
