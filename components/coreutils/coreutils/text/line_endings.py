"""dos2unix and unix2dos."""

import codecs
import os
import re
import stat
from collections.abc import Iterator
from itertools import chain

from unixkit.attempts import replacing, reporting
from unixkit.errors import BadData, CommandError, UsageError
from unixkit.main import Command, command, warn
from unixkit.options import Arguments
from unixkit.streams import Input, Output, peek, stdout

_MARKS = {codecs.BOM_UTF8: "UTF-8", codecs.BOM_UTF16_LE: "UTF-16LE", codecs.BOM_UTF16_BE: "UTF-16BE"}
_BINARY = re.compile(rb"[\x00-\x08\x0b\x0e-\x1f]")
_FACTS = "dumbt"
_HELP = """Usage: {name} [OPTION]... [FILE]...
      or:  {name} [OPTION]... -n OLD NEW...
    Give each file {system} line endings, or convert standard input.
    UTF-16 with a byte order mark becomes UTF-8.

      -o, --oldfile        change the files themselves, as by default
      -n, --newfile        write each OLD file's conversion to NEW
      -O, --to-stdout      write to standard output
      -k, --keepdate       keep the modification times
      -b, --keep-bom       keep a byte order mark, as unix2dos does by default
      -r, --remove-bom     remove it, as dos2unix does by default
      -m, --add-bom        add one
      -s, --safe           skip binary files, as by default
      -f, --force          convert them too
      -S, --skip-symlink   skip symbolic links, as by default
      -F, --follow-symlink  convert the files that they point to
      -i, --info[=FLAGS]   only print each file's counts of DOS (d), Unix (u) and Mac (m) endings, its byte
                           order mark (b) and whether it is text (t); with c, only the files that would change
      -q, --quiet          print no messages
      -h, --help           print this
      -V, --version        print the version
    """


class _Binary(BadData):
    pass


def converter(name: str, system: str) -> Command:
    def run(args: Arguments) -> None:
        _Conversion(args, system).run()

    run.__doc__ = _HELP.format(name=name, system=system)
    return command()(run)


class _Conversion:
    def __init__(self, args: Arguments, system: str) -> None:
        self._args, self._system = args, system
        self._to_dos = system == "DOS"
        self._mark_option = args.last_of("-b", "-r", "-m") or ("-b" if self._to_dos else "-r")

    def run(self) -> None:
        args, names = self._args, self._args.files
        makes_new = args.last_of("-o", "-n") == "-n"
        if makes_new and len(names) % 2:
            raise UsageError(f"target of file {names[-1]} not specified in new-file mode")
        for old, new in (
            zip(names[::2], names[1::2], strict=True) if makes_new else zip(names, names, strict=True)
        ):
            with reporting():
                if old != "-" and not stat.S_ISREG(os.stat(old).st_mode):
                    self._say(f"Skipping {old}, not a regular file.")
                elif "-i" in args:
                    self._describe(old)
                elif old == "-" or "-O" in args:
                    self._copy(old, stdout)
                elif os.path.islink(new) and args.last_of("-S", "-F") != "-F":
                    self._say(f"Skipping symbolic link {new}.")
                else:
                    self._convert_file(old, new)

    def _convert_file(self, old: str, new: str) -> None:
        status = os.stat(old)
        try:
            with replacing(os.path.realpath(new)) as draft:
                with Output.create(draft) as output:
                    self._copy(old, output)
                os.chmod(draft, stat.S_IMODE(status.st_mode))
                if "-k" in self._args:
                    os.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))
        except _Binary as binary:
            return self._say(str(binary))
        destination = "to" if old == new else f"to file {new} in"
        return self._say(f"converting file {old} {destination} {self._system} format...")

    def _copy(self, name: str, output: Output) -> None:
        with Input(name) as source:
            mark, blocks = _text(source)
            if self._mark_option == "-m" or (mark and self._mark_option == "-b"):
                output.write(codecs.BOM_UTF8)
            for block in blocks:
                if self._args.last_of("-s", "-f") != "-f" and _BINARY.search(block):
                    raise _Binary(f"Skipping binary file {'stdin' if name == '-' else name}")
                unix = block.replace(b"\r\n", b"\n")
                output.write(unix.replace(b"\n", b"\r\n") if self._to_dos else unix)

    def _describe(self, name: str) -> None:
        flags = self._args.get("-i", "")
        if unknown := set(flags) - set(_FACTS + "c"):
            raise UsageError(f"wrong flag '{min(unknown)}' for option -i or --info")
        dos = unix = mac = 0
        is_binary = False
        with Input(name) as source:
            mark, blocks = _text(source)
            for block in blocks:
                pairs = block.count(b"\r\n")
                dos, unix, mac = (
                    dos + pairs,
                    unix + block.count(b"\n") - pairs,
                    mac + block.count(b"\r") - pairs,
                )
                is_binary = is_binary or bool(_BINARY.search(block))
        if "c" in flags and (is_binary or not (unix if self._to_dos else dos)):
            return
        facts = [
            f"{dos:6}",
            f"{unix:6}",
            f"{mac:6}",
            f"{mark or 'no_bom':8}",
            "binary" if is_binary else "text  ",
        ]
        shown = "".join(
            f"  {fact}" for flag, fact in zip(_FACTS, facts, strict=True) if flag in (flags or _FACTS)
        )
        stdout.print(shown if name == "-" else f"{shown}  {name}" if shown else name)

    def _say(self, message: str) -> None:
        if "-q" not in self._args:
            warn(message)


def _text(source: Input) -> tuple[str | None, Iterator[bytes]]:
    """The encoding that a byte order mark names, and the rest, in blocks that part no CR from its LF."""
    start, blocks = peek(source.blocks(), len(codecs.BOM_UTF8))
    mark = next(filter(start.startswith, _MARKS), b"")
    blocks = chain([next(blocks, b"")[len(mark) :]], blocks)
    if mark in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        blocks = _as_utf8(blocks, _MARKS[mark], source.name)
    return _MARKS.get(mark), _keeping_pairs(blocks)


def _as_utf8(blocks: Iterator[bytes], encoding: str, name: str) -> Iterator[bytes]:
    try:
        yield from map(str.encode, codecs.iterdecode(blocks, encoding))
    except UnicodeError:
        raise CommandError(f"{name}: it is not valid {encoding}") from None


def _keeping_pairs(blocks: Iterator[bytes]) -> Iterator[bytes]:
    held = b""
    for block in blocks:
        block = held + block
        held = b"\r" if block.endswith(b"\r") else b""
        yield block.removesuffix(held)
    yield held
