"""The command line of `find`, and its walk."""

import os
import re
from itertools import takewhile

from unixkit.display import quote
from unixkit.errors import CommandError, reason
from unixkit.main import raw_command, report
from unixkit.streams import read_file, split_lines, stdout
from unixkit.walk import Follow, walk

from findutils.find.expression import parse
from findutils.find.settings import Predicate, Quit, Settings

_LEADING_OPTION = re.compile(r"-[HLP]|-O\d+|--")


@raw_command()
def find(words: list[str]) -> int | None:
    r"""Usage: find [-H | -L | -P] [PATH]... [EXPRESSION]
    Evaluate EXPRESSION for every file beneath each PATH, in name order. The defaults are . and -print.
    -L follows all links, and -H those among the PATHs.

    Operators:  ( E )   ! E   -not E   E E   E -a E   E -and E   E -o E   E -or E   E , E
    Options:    -maxdepth N  -mindepth N  -depth  -xdev  -mount  -follow  -daystart  -files0-from FILE
                -regextype TYPE  -noleaf  -warn  -nowarn  -ignore_readdir_race  -noignore_readdir_race
    Tests, where N may be +N for more and -N for less:
      -name -iname -path -ipath -wholename -iwholename -lname -ilname PATTERN     -regex -iregex REGEX
      -type -xtype [fdlcbps],...    -size N[cwbkMG]    -empty    -perm [-/]MODE   -true  -false
      -mtime -atime -ctime -used DAYS     -mmin -amin -cmin MINUTES     -newer -anewer -cnewer FILE
      -newerXY REFERENCE    -links N    -inum N    -samefile FILE    -readable  -writable  -executable
      -user -group NAME     -uid -gid N    -nouser  -nogroup    -fstype TYPE (all files are on "witbox")
    Actions:
      -print  -print0  -printf FORMAT  -ls    -fprint -fprint0 -fls FILE    -fprintf FILE FORMAT
      -exec -execdir COMMAND {} \;    -exec -execdir COMMAND {} +    -ok -okdir COMMAND {} \;
      -delete  -prune  -quit
    """
    if words == ["-help"]:
        return find(["find", "--help"])
    if words in (["-version"], ["--version"]):
        stdout.print("find (witbox)")
        return 0
    settings = Settings()
    leading = list(takewhile(_LEADING_OPTION.fullmatch, words))
    for option in leading:
        if option in ("-H", "-L", "-P"):
            settings.follow = Follow(option[1])
    roots = list(takewhile(_is_path, words[len(leading) :]))
    expression = parse(words[len(leading) + len(roots) :], settings)
    if settings.roots_file is not None:
        if roots:
            raise CommandError("file operands cannot be combined with -files0-from")
        roots = [os.fsdecode(name) for name in split_lines(read_file(settings.roots_file), b"\0")]
    elif not roots:
        roots = ["."]
    try:
        for root in roots:
            _search(root, expression, settings)
    except Quit:
        pass
    for finish in settings.at_end:
        finish()
    return 1 if settings.command_failed else None


def _is_path(word: str) -> bool:
    return word == "-" or not (word.startswith("-") or word in ("(", "!"))


def _search(root: str, expression: Predicate, settings: Settings) -> None:
    def complain(path: str, error: OSError) -> None:
        if not (settings.ignore_races and isinstance(error, FileNotFoundError) and path != root):
            report(f"{quote(path)}: {reason(error)}")

    settings.root = root
    for node in walk(root, complain, follow=settings.follow, revisit=settings.depth_first):
        try:
            if node.is_directory and not node.leaving:
                is_mount = (
                    settings.one_device and node.parent and node.status.st_dev != node.parent.status.st_dev
                )
                node.pruned = node.depth >= settings.max_depth or bool(is_mount)
                if settings.depth_first:
                    continue
            if node.depth >= settings.min_depth:
                expression(node)
        except OSError as error:
            if error.filename != node.path:
                raise
            complain(node.path, error)
