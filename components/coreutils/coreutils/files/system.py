"""What a sandbox says about itself: `printenv`, `uname`, `hostname`, `whoami`, `id` and `nproc`."""

import os

from unixkit.display import OWNER, quote
from unixkit.errors import CommandError
from unixkit.main import command
from unixkit.options import Arguments
from unixkit.streams import stdout

_HOST_NAME = "witbox"
# Scripts choose between GNU's and BSD's flags by the kernel's name, and these commands take GNU's.
_SYSTEM = {
    "-s": "Linux",
    "-n": _HOST_NAME,
    "-r": "0.2",
    "-v": "WASI",
    "-m": "wasm32",
    "-p": "unknown",
    "-i": "unknown",
    "-o": "witbox",
}


@command(failure=2, permute=False)
def printenv(args: Arguments) -> int:
    """Usage: printenv [OPTION] [NAME]...
    Print the values of these environment variables, or all names and values.

      -0, --null  end each with NUL
    """
    values = [os.environ[name] for name in args.operands if name in os.environ]
    for line in values if args.operands else map("=".join, os.environ.items()):
        stdout.print(line, "\0" if "-0" in args else "\n")
    return 0 if len(values) == len(args.operands) else 1


@command()
def uname(args: Arguments) -> None:
    """Usage: uname [OPTION]...
    Describe the sandbox. It is the same on every machine.

      -a, --all                all that is known
      -s, --kernel-name        the kind of system that the commands imitate, as is the default
      -n, --nodename           the host's name
      -r, --kernel-release     the version of WASI
      -v, --kernel-version     the system interface
      -m, --machine            the instruction set
      -p, --processor          the processor
      -i, --hardware-platform  the hardware
      -o, --operating-system   the operating system
    """
    args.expect(0, 0)
    known = [value for value in _SYSTEM.values() if value != "unknown"]
    chosen = known if "-a" in args else [value for option, value in _SYSTEM.items() if option in args]
    stdout.print(" ".join(chosen or known[:1]))


@command()
def hostname(args: Arguments) -> None:
    """Usage: hostname [OPTION]
    Print the sandbox's host name.

      -s, --short         without a domain
      -f, --fqdn, --long  with its domain, of which it has none
    """
    args.expect(0, 0)
    stdout.print(_HOST_NAME)


@command()
def whoami(args: Arguments) -> None:
    """Usage: whoami
    Print the name of the sandbox's one user.
    """
    args.expect(0, 0)
    stdout.print(OWNER)


@command()
def identity(args: Arguments) -> None:
    """Usage: id [OPTION]... [USER]
    Print the ids of the sandbox's one user.

      -u, --user    only the user's
      -g, --group   only the group's
      -G, --groups  only those of all its groups
      -n, --name    names, not numbers
      -r, --real    the real ids, which are the same
    """
    for user in args.operands:
        if user not in (OWNER, "0"):
            raise CommandError(f"{quote(user)}: no such user")
    chosen = sum(option in args for option in ("-u", "-g", "-G"))
    if chosen > 1:
        raise CommandError('cannot print "only" of more than one choice')
    if chosen:
        stdout.print(OWNER if "-n" in args else "0")
    elif "-n" in args or "-r" in args:
        raise CommandError("cannot print only names or real IDs in default format")
    else:
        stdout.print(f"uid=0({OWNER}) gid=0({OWNER}) groups=0({OWNER})")


@command()
def nproc(args: Arguments) -> None:
    """Usage: nproc [OPTION]...
    Print how many processors to plan for: $OMP_NUM_THREADS, or else 1, since a sandbox can't see the machine.

      --all       ignore $OMP_NUM_THREADS
      --ignore=N  leave N out, if there are more
    """
    args.expect(0, 0)
    threads = "" if "--all" in args else os.environ.get("OMP_NUM_THREADS", "")
    stdout.print(
        str(max((int(threads) if threads.isdecimal() else 1) - args.integer("--ignore", 0, "number"), 1))
    )
