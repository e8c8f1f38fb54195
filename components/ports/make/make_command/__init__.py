"""`make`: `reader` turns makefiles into variables and rules, and `updater` brings the goals up to date."""

import os
import sys
from contextlib import suppress

from unixkit.errors import describe
from unixkit.main import command
from unixkit.options import Arguments

import witbox_guest
from make_command import messages
from make_command.messages import MakeError
from make_command.options import HELP, Options, attach_numbers
from make_command.session import Session

_FAILURE = 2
_MAX_READINGS = 50
_MAX_FRAMES = 20_000


def _make(args: Arguments) -> int:
    sys.setrecursionlimit(_MAX_FRAMES)
    options = Options(args)
    try:
        for folder in args.all("-C"):
            os.chdir(folder)
    except OSError as error:
        messages.stop(MakeError(describe(error)))
        return _FAILURE
    announces = options.prints_directory and "-q" not in options
    if announces:
        messages.say(f"Entering directory '{os.getcwd()}'")
    status = _run(options)
    if announces:
        messages.say(f"Leaving directory '{os.getcwd()}'")
    return status


def _run(options: Options) -> int:
    """Read the makefiles until remaking them changes none, and then make the goals."""
    session = None
    try:
        for restarts in range(_MAX_READINGS):
            session = Session(options, restarts)
            if not session.remake_makefiles():
                return session.make_goals()
        raise MakeError(f"the makefiles were still changing after being read {_MAX_READINGS} times")
    except MakeError as error:
        messages.stop(error)
    except RecursionError:
        messages.stop(MakeError("variables, includes or prerequisites nest too deeply"))
    except messages.Failed as failure:
        return failure.status
    finally:
        if session:
            with suppress(BrokenPipeError):
                session.remove_intermediates()
    return _FAILURE


_make.__doc__ = HELP
make = command(failure=_FAILURE, modernize=attach_numbers)(_make)


@witbox_guest.command
def main(argv: list[str]) -> int:
    return make(argv)
