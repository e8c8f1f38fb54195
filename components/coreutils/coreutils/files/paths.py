"""`basename`, `dirname`, `pwd`, `readlink` and `realpath`."""

import errno
import os
import stat
from functools import partial

from unixkit.errors import reason
from unixkit.main import command, warn
from unixkit.options import Arguments
from unixkit.streams import stdout
from unixkit.walk import base_name, directory_name

_MAX_LINKS = 256


def _end(args: Arguments) -> str:
    return "\0" if "-z" in args else "\n"


@command(permute=False)
def basename(args: Arguments) -> None:
    """Usage: basename NAME [SUFFIX]
       or: basename OPTION... NAME...
    Print the last part of a path, less SUFFIX.

      -a, --multiple       take every operand as a NAME
      -s, --suffix=SUFFIX  remove this from each; implies -a
      -z, --zero           end each with NUL
    """
    if "-a" in args or "-s" in args:
        paths, suffix = args.expect(1), args.get("-s", "")
    else:
        paths, suffix = args.expect(1, 2)[:1], "".join(args.operands[1:])
    for name in map(base_name, paths):
        stdout.print(name.removesuffix(suffix) or name, _end(args))


@command()
def dirname(args: Arguments) -> None:
    """Usage: dirname [OPTION] NAME...
    Print each path without its last part.

      -z, --zero  end each with NUL
    """
    for path in args.expect(1):
        stdout.print(directory_name(path), _end(args))


@command()
def pwd(args: Arguments) -> None:
    """Usage: pwd [OPTION]
    Print the working directory.

      -L, --logical   as $PWD has it
      -P, --physical  with links resolved, as is the default
    """
    actual, logical = os.getcwd(), os.environ.get("PWD", "")
    usable = logical == os.path.abspath(logical) and os.path.realpath(logical) == actual
    stdout.print(logical if usable and args.last_of("-L", "-P") == "-L" else actual)


@command()
def readlink(args: Arguments) -> int:
    """Usage: readlink [OPTION]... FILE...
    Print where symbolic links point.

      -f, --canonicalize           print the absolute path with no links; its last part may be missing
      -e, --canonicalize-existing  the same, but all of it must exist
      -m, --canonicalize-missing   the same, but none of it need exist
      -n, --no-newline             end a single name with nothing
      -z, --zero                   end each with NUL
      -q, -s, --quiet, --silent    fail without a message, as is the default
      -v, --verbose                say why
    """
    flag = args.last_of("-f", "-e", "-m")
    end = "" if "-n" in args and len(args.operands) == 1 else _end(args)
    status = 0
    for path in args.expect(1):
        try:
            answer = _canonical(path, flag) if flag else os.readlink(path)
        except OSError as error:
            status = 1
            if args.last_of("-q", "-v") == "-v":
                warn(f"{path}: {reason(error)}")
        else:
            stdout.print(answer, end)
    return status


@command()
def realpath(args: Arguments) -> int:
    """Usage: realpath [OPTION]... FILE...
    Print absolute paths with no links, . or .. in them. Only the last part of each may be missing.

      -e, --canonicalize-existing  all of it must exist
      -m, --canonicalize-missing   none of it need exist
      -L, --logical                resolve .. before links
      -P, --physical               resolve links as they come, as is the default
      -s, --strip, --no-symlinks   leave links as they are
      --relative-to=DIR            print the way there from DIR
      --relative-base=DIR          do that only for paths inside DIR
      -q, --quiet                  fail without a message
      -z, --zero                   end each with NUL
    """
    resolve = partial(_resolve, args)
    base = args.get("--relative-base")
    start = args.get("--relative-to") or base
    slash = "/" * ("-e" in args)
    start = None if start is None else resolve(start + slash)
    inside = "/" if base is None else resolve(base + slash).rstrip("/") + "/"
    status = 0
    for path in args.expect(1):
        try:
            answer = resolve(path)
        except OSError as error:
            status = 1
            if "-q" not in args:
                warn(f"{path}: {reason(error)}")
            continue
        if start and f"{start}/".startswith(inside) and f"{answer}/".startswith(inside):
            answer = os.path.relpath(answer, start)
        stdout.print(answer, _end(args))
    return status


def _resolve(args: Arguments, path: str) -> str:
    strictness, links = args.last_of("-e", "-m") or "-f", args.last_of("-L", "-P", "-s") or "-P"
    if links != "-P":
        path = _canonical(path, strictness, follow=False)
    return path if links == "-s" else _canonical(path, strictness)


def _canonical(path: str, strictness: str, *, follow: bool = True) -> str:
    """The absolute path. Its last part may be missing with `-f`, any part with `-m`, and none with `-e`."""
    if not path:
        raise OSError(errno.ENOENT, os.strerror(errno.ENOENT), path)
    resolved = "" if path.startswith("/") else os.getcwd().rstrip("/")
    pending, links = path.split("/")[::-1], 0
    while pending:
        part = pending.pop()
        if part in ("", ".", ".."):
            resolved = resolved.rpartition("/")[0] if part == ".." else resolved
            continue
        candidate = f"{resolved}/{part}"
        try:
            mode = os.stat(candidate, follow_symlinks=not follow).st_mode
            if stat.S_ISLNK(mode):
                if (links := links + 1) > _MAX_LINKS:
                    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), path)
                target = os.readlink(candidate)
                pending += target.split("/")[::-1]
                resolved = "" if target.startswith("/") else resolved
                continue
            if pending and not stat.S_ISDIR(mode):
                raise OSError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), path)
        except OSError as error:
            may_be_missing = not any(pending) or (not follow and ".." not in pending)
            if strictness == "-e" or (
                strictness == "-f" and not (error.errno == errno.ENOENT and may_be_missing)
            ):
                raise
        resolved = candidate
    return resolved or "/"
