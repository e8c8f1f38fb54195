"""What `cp`, `mv`, `ln` and `install` have in common: where each source goes, and what is there already."""

import errno
import os
import re
import stat

from unixkit.attempts import confirm, failing
from unixkit.display import quote
from unixkit.errors import UsageError
from unixkit.options import Arguments, parse_choice
from unixkit.streams import stdout
from unixkit.walk import base_name, directory_name

_BACKUP_SYNONYMS = {"off": "none", "t": "numbered", "nil": "existing", "never": "simple"}


def pair_with_targets(
    args: Arguments, *, follow: bool = True, whole_paths: bool = False
) -> list[tuple[str, str]]:
    """Each source with its new path. Unless `follow`, a link to a directory is not a place to put things."""
    sources, directory = args.operands, args.get("-t")
    if not sources:
        raise UsageError("missing file operand")
    if directory is None:
        if len(sources) == 1:
            raise UsageError(f"missing destination file operand after {quote(sources[0])}")
        if "-T" in args:
            source, target = args.expect(2, 2)
            return [(source, target)]
        *sources, directory = sources
        is_directory = os.path.isdir(directory) and (follow or not os.path.islink(directory))
        if len(sources) == 1 and not is_directory and not whole_paths:
            return [(sources[0], directory)]
    elif "-T" in args:
        raise UsageError("cannot combine --target-directory (-t) and --no-target-directory (-T)")
    with failing("target directory {}" if "-t" in args else "target {}", directory):
        if not stat.S_ISDIR(os.stat(directory).st_mode):
            raise OSError(errno.ENOTDIR, os.strerror(errno.ENOTDIR))
    names = (source.lstrip("/") if whole_paths else base_name(source) for source in sources)
    return [
        (source, os.path.join(directory, "." if name in ("..", "/") else name))
        for source, name in zip(sources, names, strict=True)
    ]


class Backups:
    """Moves a file aside before it is replaced, if `-b`, `--backup` or `-S` asks for that."""

    def __init__(self, args: Arguments) -> None:
        self.suffix = args.get("-S") or os.environ.get("SIMPLE_BACKUP_SUFFIX") or "~"
        self.method = "none"
        if args.last_of("-b", "--backup", "-S"):
            word = args.get("--backup") or os.environ.get("VERSION_CONTROL") or "existing"
            word = parse_choice(word, (*_BACKUP_SYNONYMS.values(), *_BACKUP_SYNONYMS), "--backup")
            self.method = _BACKUP_SYNONYMS.get(word, word)

    def __bool__(self) -> bool:
        return self.method != "none"

    def make(self, path: str) -> str | None:
        if not self:
            return None
        numbered = re.compile(re.escape(base_name(path)) + r"\.~([1-9][0-9]*)~")
        matches = map(numbered.fullmatch, os.listdir(directory_name(path)))
        latest = max((int(match[1]) for match in matches if match), default=0)
        by_number = self.method == "numbered" or (self.method == "existing" and latest)
        backup = path.rstrip("/") + (f".~{latest + 1}~" if by_number else self.suffix)
        with failing("cannot backup {}", path):
            os.rename(path, backup)
        return backup


def may_replace(program: str, args: Arguments, source: os.stat_result, target: str) -> bool:
    """Whether `-n`, `-u` and the answer to `-i` allow `cp` or `mv` to replace a file."""
    rule = args.last_of("-i", "-n", "-f") if program == "mv" else args.last_of("-i", "-n")
    if rule == "-n":
        return False
    if "-u" in args and os.path.exists(target) and os.stat(target).st_mtime_ns >= source.st_mtime_ns:
        return False
    return rule != "-i" or confirm(f"{program}: overwrite {quote(target)}? ")


def announce(source: str, target: str, backup: str | None, verb: str = "") -> None:
    stdout.print(
        f"{verb}{quote(source)} -> {quote(target)}" + (f" (backup: {quote(backup)})" if backup else "")
    )
