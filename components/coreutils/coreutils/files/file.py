"""`file`."""

import os
import stat

from unixkit.errors import reason
from unixkit.main import command
from unixkit.options import Arguments
from unixkit.streams import Input, decode, read_file, split_lines, stdout

from coreutils.files.magic import SAMPLE_SIZE, Kind, identify

_SPECIAL_FILES = {
    stat.S_IFDIR: Kind("directory", "inode/directory"),
    stat.S_IFCHR: Kind("character special", "inode/chardevice"),
    stat.S_IFBLK: Kind("block special", "inode/blockdevice"),
    stat.S_IFIFO: Kind("fifo (named pipe)", "inode/fifo"),
    stat.S_IFSOCK: Kind("socket", "inode/socket"),
}


@command()
def file(args: Arguments) -> int:
    """Usage: file [OPTION]... FILE...
    Say what kind of data each file holds, judging by its contents.

      -b, --brief            leave out the names
      -i, --mime             print the media type and character set
      --mime-type            print the media type
      --mime-encoding        print the character set
      -L, --dereference      follow links
      -h, --no-dereference   don't, as is the default
      -s, --special-files    read pipes and devices too
      -f, --files-from=FILE  take more names from FILE, one a line
      -F, --separator=TEXT   put this after each name, not a colon
      -N, --no-pad           don't align the answers
      -0, --print0           put a NUL after each name
      -E                     fail if a file can't be read
    """
    listed = [decode(line) for name in args.all("-f") for line in split_lines(read_file(name))]
    paths = listed + args.expect(0 if "-f" in args else 1)
    width = 0 if "-N" in args else max(map(len, paths), default=0)
    status = 0
    for path in paths:
        try:
            answer = _answer(_examine(path, args), args)
        except OSError as error:
            answer = f"{'ERROR: cannot stat' if '-E' in args else 'cannot open'} `{path}' ({reason(error)})"
            status |= "-E" in args
        name = ("/dev/stdin" if path == "-" else path) + "\0" * ("-0" in args) + args.get("-F", ":")
        stdout.print(answer if "-b" in args else f"{name}{' ' * (width - len(path))} {answer}")
    return status


def _examine(path: str, args: Arguments) -> Kind:
    if path != "-":
        status = os.stat(path, follow_symlinks=args.last_of("-L", "-h") == "-L")
        if stat.S_ISLNK(status.st_mode):
            broken = "" if os.path.exists(path) else "broken "
            return Kind(f"{broken}symbolic link to {os.readlink(path)}", "inode/symlink")
        special = _SPECIAL_FILES.get(stat.S_IFMT(status.st_mode))
        if special and ("-s" not in args or stat.S_ISDIR(status.st_mode)):
            return special
    sample = b""
    with Input(path) as source:
        while len(sample) < SAMPLE_SIZE and (block := source.read(SAMPLE_SIZE - len(sample))):
            sample += block
    return identify(sample)


def _answer(kind: Kind, args: Arguments) -> str:
    wants_type, wants_charset = (
        "-i" in args or option in args for option in ("--mime-type", "--mime-encoding")
    )
    if wants_type and wants_charset:
        return f"{kind.media_type}; charset={kind.charset}"
    return kind.media_type if wants_type else kind.charset if wants_charset else kind.description
