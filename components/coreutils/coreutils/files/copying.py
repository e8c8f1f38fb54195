"""`cp`, `mv` and `install`."""

import errno
import os
import stat
from functools import partial

from unixkit.attempts import failing, reporting, status_of
from unixkit.display import OWNER, quote
from unixkit.errors import CommandError, UsageError
from unixkit.main import command
from unixkit.modes import Mode
from unixkit.options import Arguments, parse_choice
from unixkit.streams import read_file, stdout
from unixkit.walk import Follow, directory_name, walk

from coreutils.files.copier import Copier, check_replaceable, copy_contents, is_within
from coreutils.files.making import make_directories
from coreutils.files.targets import Backups, announce, may_replace, pair_with_targets

_ATTRIBUTES = ("mode", "timestamps", "ownership", "links", "context", "xattr")
_PRESERVED_BY = {"-a": "all", "-d": "links", "-p": "mode,timestamps", "--preserve": "mode,timestamps"}
_METHODS = {"-l": "link", "-s": "symlink", "--attributes-only": "attributes", None: "copy"}


@command()
def cp(args: Arguments) -> None:
    """Usage: cp [OPTION]... SOURCE DEST
       or: cp [OPTION]... SOURCE... DIRECTORY
    Copy files.

      -r, -R, --recursive         copy directories and all that they hold
      -a, --archive               like -dR --preserve=all
      -p                          keep modes and times
      --preserve[=LIST]           keep these: mode, timestamps, links, ownership or all
      --no-preserve=LIST          don't keep these
      -d                          like -P --preserve=links
      -P, --no-dereference        copy links as links
      -H                          follow the links that are operands
      -L, --dereference           follow all links
      -l, --link                  make hard links, not copies
      -s, --symbolic-link         make symbolic links, not copies
      --attributes-only           copy no data
      -f, --force                 remove a target that is in the way of a link
      --remove-destination        remove each target first
      -i, --interactive           ask before replacing a file
      -n, --no-clobber            replace no file
      -u, --update                replace only older files
      -b                          keep each replaced file as a backup
      --backup[=METHOD]           the same: simple, numbered, existing or none
      -S, --suffix=SUFFIX         end simple backups with this, not ~
      -t, --target-directory=DIR  copy all operands into DIR
      -T, --no-target-directory   DEST is the copy, even if it is a directory
      --parents                   repeat each source's whole path under DIRECTORY
      --strip-trailing-slashes    drop the slashes at the end of each source
      -x, --one-file-system       stay out of other mounts
      --reflink[=WHEN]            auto or never: data is always copied
      --sparse=WHEN               auto, always or never: holes are always filled
      -v, --verbose               name each copy
    """
    if "--reflink" in args and args.choice("--reflink", ("auto", "never", "always"), "always") == "always":
        raise CommandError("files can't be cloned here; use --reflink=auto")
    args.choice("--sparse", ("auto", "never", "always"))
    recursive = "-r" in args or "-a" in args
    flag = args.last_of("-a", "-d", "-P", "-H", "-L") or ("-P" if recursive and "-l" not in args else "-L")
    preserved, dropped = _attributes(args)
    backups = Backups(args)
    copier = Copier(
        recursive,
        Follow(flag[1]) if flag in ("-H", "-L") else Follow.NEVER,
        preserved,
        method=_METHODS[args.last_of("-l", "-s", "--attributes-only")],
        default_modes="mode" in dropped - preserved,
        remove_first="--remove-destination" in args,
        force="-f" in args,
        one_file_system="-x" in args,
        verbose="-v" in args,
        may_replace=partial(may_replace, "cp", args),
        back_up=backups.make,
        numbered_backups=backups.method == "numbered",
    )
    for source, target in pair_with_targets(args, whole_paths="--parents" in args):
        with reporting():
            if "--parents" in args and os.path.lexists(source):
                _copy_with_parents(copier, source, target)
            else:
                copier.copy(_as_source(source, args), target)


def _as_source(path: str, args: Arguments) -> str:
    return path.rstrip("/") or path if "--strip-trailing-slashes" in args else path


def _copy_with_parents(copier: Copier, source: str, target: str) -> None:
    originals = {
        made: source[: len(source) - len(target) + len(made)]
        for made in make_directories(directory_name(target))
    }
    if copier.verbose:
        for made, original in originals.items():
            stdout.print(f"{original} -> {made}")
    copier.copy(source, target)
    for made, original in originals.items():
        copier.keep_attributes(os.stat(original), made)


def _attributes(args: Arguments) -> tuple[set[str], set[str]]:
    """Those to preserve, and those that `--no-preserve` named."""
    preserved: set[str] = set()
    dropped: set[str] = set()
    for option, value in args.given:
        if option in _PRESERVED_BY or option == "--no-preserve":
            words = (value or _PRESERVED_BY.get(option, "")).split(",")
            named = {parse_choice(word, (*_ATTRIBUTES, "all"), option) for word in words}
            named = set(_ATTRIBUTES) if "all" in named else named
            if option == "--no-preserve":
                preserved, dropped = preserved - named, dropped | named
            else:
                preserved |= named
    return preserved, dropped


@command()
def mv(args: Arguments) -> None:
    """Usage: mv [OPTION]... SOURCE DEST
       or: mv [OPTION]... SOURCE... DIRECTORY
    Rename files, or move them into a directory.

      -f, --force                 replace files without asking
      -i, --interactive           ask before replacing a file
      -n, --no-clobber            replace no file
      -u, --update                replace only older files
      -b                          keep each replaced file as a backup
      --backup[=METHOD]           the same: simple, numbered, existing or none
      -S, --suffix=SUFFIX         end simple backups with this, not ~
      -t, --target-directory=DIR  move all operands into DIR
      -T, --no-target-directory   DEST is the new name, even if it is a directory
      --strip-trailing-slashes    drop the slashes at the end of each source
      -v, --verbose               name each move
    """
    backups = Backups(args)
    would_lose_files = backups.method != "numbered" and "-n" not in args
    moved: set[str] = set()
    for source, target in pair_with_targets(args):
        with reporting():
            if would_lose_files and target in moved and os.path.lexists(source):
                raise CommandError(f"will not overwrite just-created {quote(target)} with {quote(source)}")
            _move(_as_source(source, args), target, args, backups)
            moved.add(target)


def _move(source: str, target: str, args: Arguments, backups: Backups) -> None:
    with failing("cannot stat {}", source):
        status = os.lstat(source)
    backup = None
    if existing := status_of(target):
        if not may_replace("mv", args, status, target):
            return
        if os.path.samestat(status, existing) or os.path.samestat(_followed(source, status), existing):
            raise CommandError(f"{quote(source)} and {quote(target)} are the same file")
        if not (backup := backups.make(target)):
            check_replaceable(source, status, target, existing)
    if stat.S_ISDIR(status.st_mode) and is_within(directory_name(target), source):
        raise CommandError(f"cannot move {quote(source)} to a subdirectory of itself, {quote(target)}")
    with failing("cannot move {} to {}", source, target):
        try:
            os.rename(source, target)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            _move_between_mounts(source, target)
    if "-v" in args:
        announce(source, target, backup, "renamed ")


def _followed(path: str, status: os.stat_result) -> os.stat_result:
    return os.stat(path) if stat.S_ISLNK(status.st_mode) and os.path.exists(path) else status


def _move_between_mounts(source: str, target: str) -> None:
    """Copy, and remove the source only if all of it arrived."""

    def stop(path: str, error: OSError) -> None:
        raise error

    if os.path.isdir(target) and not os.path.islink(target):
        os.rmdir(target)
    if Copier(True, Follow.NEVER, _ATTRIBUTES, remove_first=True).copy(source, target):
        with failing("cannot remove {}", source):
            for node in walk(source, stop, revisit=True):
                if node.leaving or not node.is_directory:
                    (os.rmdir if node.leaving else os.unlink)(node.path)


@command()
def install(args: Arguments) -> None:
    """Usage: install [OPTION]... SOURCE DEST
       or: install [OPTION]... SOURCE... DIRECTORY
       or: install -d [OPTION]... DIRECTORY...
    Copy files and set their modes, or make directories.

      -m, --mode=MODE             use this mode, not 755
      -d, --directory             make each operand a directory
      -D                          make the directories that lead to DEST
      -p, --preserve-timestamps   keep the times
      -C, --compare               leave a target that has the same contents and mode
      -c                          has no effect, as on BSD
      -o, --owner=OWNER           root, the only user
      -g, --group=GROUP           root, the only group
      -b                          keep each replaced file as a backup
      --backup[=METHOD]           the same: simple, numbered, existing or none
      -S, --suffix=SUFFIX         end simple backups with this, not ~
      -t, --target-directory=DIR  copy all operands into DIR
      -T, --no-target-directory   DEST is the copy, even if it is a directory
      -v, --verbose               name each file and directory
    """
    for option, kind in (("-o", "user"), ("-g", "group")):
        if args.get(option, OWNER) not in (OWNER, "0"):
            raise CommandError(f"invalid {kind} {quote(args.get(option, ''))}")
    mode = Mode(args.get("-m", "755")).apply(0, directory="-d" in args)
    if "-d" in args:
        if "-t" in args:
            raise UsageError("target directory not allowed when installing a directory")
        for directory in args.expect(1):
            with reporting():
                _install_directory(directory, args)
                os.chmod(directory, mode)
        return
    if "-D" in args and ("-t" in args or len(args.operands) == 2):
        _install_directory(args.get("-t") or directory_name(args.operands[1]), args)
    backups = Backups(args)
    for source, target in pair_with_targets(args):
        with reporting():
            _install_file(source, target, mode, args, backups)


def _install_directory(path: str, args: Arguments) -> None:
    for made in make_directories(path):
        if "-v" in args:
            stdout.print(f"install: creating directory {quote(made)}")


def _install_file(source: str, target: str, mode: int, args: Arguments, backups: Backups) -> None:
    with failing("cannot stat {}", source):
        status = os.stat(source)
    if stat.S_ISDIR(status.st_mode):
        raise CommandError(f"omitting directory {quote(source)}")
    backup = None
    if existing := status_of(target):
        if os.path.samestat(status, existing):
            raise CommandError(f"{quote(source)} and {quote(target)} are the same file")
        check_replaceable(source, status, target, existing)
        if (
            "-C" in args
            and existing.st_mode == stat.S_IFREG | mode
            and read_file(source) == read_file(target)
        ):
            return
        if not (backup := backups.make(target)):
            os.unlink(target)
            if "-v" in args:
                stdout.print(f"removed {quote(target)}")
    if "-v" in args:
        announce(source, target, backup)
    copy_contents(source, target, 0o600)
    os.chmod(target, mode)
    if "-p" in args:
        os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
