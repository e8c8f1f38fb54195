"""`chmod`."""

import os
import re
import stat

from unixkit.attempts import failing
from unixkit.display import quote
from unixkit.errors import reason
from unixkit.main import command, warn
from unixkit.modes import Mode, current_umask
from unixkit.options import Arguments
from unixkit.streams import stdout
from unixkit.walk import Follow, Node, walk

_DASHED_MODE = re.compile(r"-[rwxXstugo0-7][-+=,rwxXstugoa0-7]*")


def chmod(argv: list[str]) -> int:
    """A mode such as `-x` looks like an option, so it is passed on as the value of one."""
    end = argv.index("--") if "--" in argv else len(argv)
    return _chmod(
        [f"--mode={word}" if _DASHED_MODE.fullmatch(word) else word for word in argv[:end]] + argv[end:]
    )


@command()
def _chmod(args: Arguments) -> int:
    """Usage: chmod [OPTION]... MODE FILE...
    Change permissions. MODE is an octal number, or clauses like u+x,go-w of the form [ugoa][-+=][rwxXst].

      -R, --recursive        change all that a directory holds, too
      --preserve-root        refuse to do that to /
      --no-preserve-root     allow it, as is the default
      --reference=FILE       use this file's mode, and take no MODE
      --mode=MODE            give the mode as an option
      -v, --verbose          describe every file
      -c, --changes          describe those that change
      -f, --silent, --quiet  fail without a message
    """
    if (reference := args.get("--reference")) is not None:
        with failing("failed to get attributes of {}", reference):
            text, paths = f"{stat.S_IMODE(os.stat(reference).st_mode):o}", args.expect(1)
    elif "--mode" in args:
        text, paths = ",".join(args.all("--mode")), args.expect(1)
    else:
        text, *paths = args.expect(2)
    mode, umask = Mode(text), current_umask()
    failures = []

    def fail(path: str, problem: OSError | str, action: str = "cannot access") -> None:
        failures.append(path)
        if "-f" not in args:
            warn(
                f"{action} {quote(path)}"
                + (f": {reason(problem)}" if isinstance(problem, OSError) else problem)
            )

    spares_root = "-R" in args and args.last_of("--preserve-root", "--no-preserve-root") == "--preserve-root"
    for path in paths:
        if spares_root and os.path.realpath(path) == "/":
            fail(path, "", "it is dangerous to operate recursively on")
            continue
        for node in walk(path, fail, follow=Follow.ROOTS):
            node.pruned = "-R" not in args
            if not stat.S_ISLNK(node.kind):
                wanted = mode.apply(node.status.st_mode, directory=node.is_directory, umask=umask)
                try:
                    os.chmod(node.path, wanted)
                except OSError as error:
                    fail(node.path, error, "changing permissions of")
                else:
                    _describe(node, wanted, args)
            elif not node.parent:
                fail(path, "", "cannot operate on dangling symlink")
    return 1 if failures else 0


def _describe(node: Node, new: int, args: Arguments) -> None:
    old = stat.S_IMODE(node.status.st_mode)
    if old != new and args.last_of("-v", "-c"):
        stdout.print(f"mode of {quote(node.path)} changed from {_spelled(old)} to {_spelled(new)}")
    elif args.last_of("-v", "-c") == "-v":
        stdout.print(f"mode of {quote(node.path)} retained as {_spelled(new)}")


def _spelled(mode: int) -> str:
    return f"{mode:04o} ({stat.filemode(mode)[1:]})"
