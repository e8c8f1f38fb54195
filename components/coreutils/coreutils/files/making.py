"""`mkdir`, `touch`, `truncate` and `mktemp`."""

import errno
import os
import re
import string
import time
from collections.abc import Callable
from contextlib import suppress

from unixkit.attempts import failing, reporting, status_of
from unixkit.date_input import parse_date, parse_stamp
from unixkit.display import BLOCK, quote, round_up
from unixkit.errors import CommandError, UsageError
from unixkit.main import command
from unixkit.modes import Mode, current_umask
from unixkit.options import Arguments, parse_size
from unixkit.streams import stdout

_PART = re.compile(r"[^/]+")
_TEMPLATE = re.compile(r"(.*?)(X*)([^X]*)", re.DOTALL)
_NAME_CHARACTERS = string.ascii_letters + string.digits
_NAME_ATTEMPTS = 1000
_RESIZES: dict[str, Callable[[int, int], int]] = {
    "+": lambda current, size: current + size,
    "-": lambda current, size: max(current - size, 0),
    "<": min,
    ">": max,
    "/": lambda current, size: current // size * size,
    "%": lambda current, size: round_up(current, size) * size,
    "": lambda current, size: size,
}


@command()
def mkdir(args: Arguments) -> None:
    """Usage: mkdir [OPTION]... DIRECTORY...
    Make directories.

      -m, --mode=MODE  set the permissions, as chmod would
      -p, --parents    make missing parents, and accept a directory that exists
      -v, --verbose    name each directory that is made
    """
    mode = (
        Mode(args.get("-m", "")).apply(0o777, directory=True, umask=current_umask()) if "-m" in args else None
    )
    for path in args.expect(1):
        with reporting():
            made = make_directories(path) if "-p" in args else [make_directory(path)]
            if "-v" in args:
                for directory in made:
                    stdout.print(f"mkdir: created directory {quote(directory)}")
            if mode is not None and path in made:
                os.chmod(path, mode)


def make_directory(path: str) -> str:
    with failing("cannot create directory {}", path):
        os.mkdir(path)
    return path


def make_directories(path: str) -> list[str]:
    """Make whichever of `path` and its parents are missing, and return those."""
    if os.path.isdir(path):
        return []
    made = []
    for directory in [*[path[: part.end()] for part in _PART.finditer(path)][:-1], path]:
        try:
            if not os.path.isdir(directory):
                made.append(make_directory(directory))
        except CommandError:
            if os.path.isdir(directory):
                continue  # another process was quicker
            if directory != path and os.path.exists(directory):
                raise CommandError(f"cannot create directory {quote(directory)}: Not a directory") from None
            raise
    return made


@command()
def touch(args: Arguments) -> None:
    """Usage: touch [OPTION]... FILE...
    Set the times of files to now, and make those that are missing. - is standard output's file.

      -a                    change only the access time
      -m                    change only the modification time
      --time=WORD           access or modify
      -c, --no-create       make no file
      -d, --date=STRING     use this time, written as for date -d
      -t STAMP              use [[CC]YY]MMDDhhmm[.ss]
      -r, --reference=FILE  use this file's times, which -d may then adjust
      -h, --no-dereference  change a link, not its target
      -f                    has no effect, as on BSD
    """
    follow = "-h" not in args
    word = args.choice("--time", ("atime", "access", "use", "mtime", "modify"))
    access, modify = "-a" in args or word in ("atime", "access", "use"), "-m" in args or word.startswith("m")
    accessed, modified = _touch_times(args, follow)
    if not args.operands:
        raise UsageError("missing file operand")
    for name in args.operands:
        path = "/dev/stdout" if name == "-" else name
        with reporting(), failing("cannot touch {}", name):
            if not (old := status_of(path, follow=follow)):
                if "-c" in args:
                    continue
                if follow:
                    os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o666))
                    if not args.given:
                        continue  # its times are right already
            times = (accessed, modified)
            if access != modify:
                old = old or os.stat(path, follow_symlinks=follow)
                times = (accessed, old.st_mtime_ns) if access else (old.st_atime_ns, modified)
            os.utime(path, ns=times, follow_symlinks=follow or name == "-")


def _touch_times(args: Arguments, follow: bool) -> tuple[int, int]:
    if "-t" in args and ("-d" in args or "-r" in args):
        raise UsageError("cannot specify times from more than one source")
    accessed = modified = parse_stamp(args.get("-t", "")) if "-t" in args else time.time_ns()
    if (reference := args.get("-r")) is not None:
        with failing("failed to get attributes of {}", reference):
            status = os.stat(reference, follow_symlinks=follow)
        accessed, modified = status.st_atime_ns, status.st_mtime_ns
    if (text := args.get("-d")) is not None:
        return parse_date(text, accessed), parse_date(text, modified)
    return accessed, modified


@command()
def truncate(args: Arguments) -> None:
    """Usage: truncate OPTION... FILE...
    Shrink or extend files. SIZE may have a unit, such as K or MB, and start with + or - (change by),
    < or > (at most, at least), or / or % (round down or up to a multiple).

      -s, --size=SIZE       set or adjust the size
      -r, --reference=FILE  start from this file's size
      -c, --no-create       make no file
      -o, --io-blocks       count SIZE in blocks
    """
    if "-s" not in args and "-r" not in args:
        raise UsageError("you must specify either '--size' or '--reference'")
    text = args.get("-s", "+0").lstrip()
    operator = text[:1] if text[:1] in _RESIZES else ""
    size = parse_size(text.removeprefix(operator), "number") * (BLOCK if "-o" in args else 1)
    if operator in ("/", "%") and not size:
        raise CommandError("division by zero")
    base = None
    if (reference := args.get("-r")) is not None:
        if not operator:
            raise UsageError("you must specify a relative '--size' with '--reference'")
        with failing("cannot stat {}", reference):
            base = os.stat(reference).st_size
    for path in args.expect(1):
        if "-c" in args and not os.path.exists(path):
            continue
        with reporting():
            with failing("cannot open {} for writing", path):
                fd = os.open(path, os.O_WRONLY | os.O_CREAT, 0o666)
            try:
                with failing("failed to truncate {}", path):
                    os.ftruncate(fd, _RESIZES[operator](os.fstat(fd).st_size if base is None else base, size))
            finally:
                os.close(fd)


@command()
def mktemp(args: Arguments) -> int:
    """Usage: mktemp [OPTION]... [TEMPLATE]
    Make a file with an unused name, and print the name. TEMPLATE has at least three Xs in a row, and is
    tmp.XXXXXXXXXX in the temporary directory if it is left out.

      -d, --directory  make a directory
      -u, --dry-run    make nothing
      -q, --quiet      say nothing if it can't be made
      --suffix=SUFFIX  add this to the name
      -p DIR           put it in DIR
      --tmpdir[=DIR]   the same; without DIR, in $TMPDIR or /tmp
      -t               put it in $TMPDIR, or else as -p says
    """
    template = _full_template(args)
    match = _TEMPLATE.fullmatch(template)
    if not match or len(match[2]) < 3 or "/" in match[3] + args.get("--suffix", ""):
        raise CommandError(f"too few X's in template {quote(template)}")
    try:
        with failing(
            f"failed to create {'directory' if '-d' in args else 'file'} via template {{}}", template
        ):
            stdout.print(_claim_name(match[1], len(match[2]), match[3] + args.get("--suffix", ""), args))
    except CommandError:
        if "-q" in args:
            return 1
        raise
    return 0


def _full_template(args: Arguments) -> str:
    template = (args.expect(0, 1) or ["tmp.XXXXXXXXXX"])[0]
    given, inherited = args.get("-p") or args.get("--tmpdir"), os.environ.get("TMPDIR")
    if "--suffix" in args and not template.endswith("X"):
        raise CommandError(f"with --suffix, template {quote(template)} must end in X")
    if "-t" in args:
        if "/" in template:
            raise CommandError(f"invalid template, {quote(template)}, contains directory separator")
        return os.path.join(inherited or given or "/tmp", template)
    if args.operands and "-p" not in args and "--tmpdir" not in args:
        return template
    if template.startswith("/"):
        raise CommandError(f"invalid template, {quote(template)}; with --tmpdir, it may not be absolute")
    return os.path.join(given or inherited or "/tmp", template)


def _claim_name(prefix: str, length: int, suffix: str, args: Arguments) -> str:
    for _ in range(_NAME_ATTEMPTS):
        letters = "".join(_NAME_CHARACTERS[byte % len(_NAME_CHARACTERS)] for byte in os.urandom(length))
        path = prefix + letters + suffix
        with suppress(FileExistsError):
            if "-u" in args:
                if os.path.lexists(path):
                    continue
            elif "-d" in args:
                os.mkdir(path, 0o700)
            else:
                os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
            return path
    raise OSError(errno.EEXIST, os.strerror(errno.EEXIST))
