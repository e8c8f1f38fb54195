"""grep, egrep and fgrep, and zgrep, which looks inside gzip files."""

import errno
import os
from collections.abc import Callable, Iterator
from contextlib import suppress

from unixkit import gzip_format
from unixkit.errors import BadData, UsageError
from unixkit.main import command
from unixkit.matcher import Matcher
from unixkit.options import Arguments
from unixkit.streams import Input, locale_encoding, output_detector, peek, read_file

from coreutils.text.grep.files import Files, Loaded
from coreutils.text.grep.search import Search, Settings

_SYNTAXES = ("-G", "-E", "-F", "-P")


def _grep(args: Arguments, open_input: Callable[[str], Input] = Input) -> int:
    """Usage: grep [OPTION]... PATTERNS [FILE]...
    Print the lines that match any of the patterns.

      -G, --basic-regexp           the patterns are basic regular expressions, as by default
      -E, --extended-regexp        they are extended ones
      -F, --fixed-strings          they are plain strings
      -P, --perl-regexp            they are Perl's regular expressions
      -e, --regexp=PATTERNS        look for these
      -f, --file=FILE              look for the patterns in FILE
      -i, -y, --ignore-case        take upper and lower case as equal
          --no-ignore-case         don't
      -w, --word-regexp            match only whole words
      -x, --line-regexp            match only whole lines
      -v, --invert-match           choose the lines that don't match
      -m, --max-count=NUM          stop after NUM lines of each file
      -z, --null-data              lines end with NUL

      -c, --count                  print only how many lines match in each file
      -l, --files-with-matches     print only the names of the files that match
      -L, --files-without-match    print only the names of the others
      -o, --only-matching          print only the matches, one to a line
      -q, --quiet, --silent        print nothing, and stop at the first match
      -s, --no-messages            say nothing of files that can't be read
      -n, --line-number            print line numbers
      -b, --byte-offset            print offsets
      -H, --with-filename          print the file's name before each line
      -h, --no-filename            don't
          --label=NAME             what to call standard input
      -T, --initial-tab            line the text up with a tab
      -Z, --null                   print NUL after a file's name
          --color, --colour[=WHEN]  color the output: always, never or auto
          --line-buffered          pass lines on at once, as is always so

      -A, --after-context=NUM      also print NUM lines after each match
      -B, --before-context=NUM     also print NUM lines before it
      -C, --context=NUM            both
      -NUM                         the same as -C NUM
          --group-separator=TEXT   what to print between groups, if not --
          --no-group-separator     print nothing there

      -r, --recursive              search in directories
      -R, --dereference-recursive  the same, following all symbolic links
      -d, --directories=ACTION     read, recurse or skip
      -D, --devices=ACTION         read or skip
          --include=GLOB           search only files with such names
          --exclude=GLOB           skip files with such names
          --exclude-from=FILE      skip files that match a glob in FILE
          --exclude-dir=GLOB       skip directories with such names
      -a, --text                   treat binary files as text
      -I                           treat binary files as having no match
          --binary-files=TYPE      binary, text or without-match
      -U, --binary                 has no effect
      -V, --version                print the version

    The status is 0 if a line was chosen, 1 if none was, and 2 after an error.
    """
    syntaxes = [option for option in _SYNTAXES if option in args] or ["-G"]
    if len(syntaxes) > 1:
        raise UsageError("conflicting matchers specified")
    encoding = locale_encoding()
    matcher = Matcher(
        [line.decode(encoding, "surrogateescape") for line in _patterns(args)],
        syntaxes[0],
        ignore_case=args.last_of("-i", "--no-ignore-case") == "-i",
        whole_words="-w" in args,
        whole_lines="-x" in args,
        end="\0" if "-z" in args else "\n",
    )
    settings = Settings.from_arguments(args, encoding)
    files, search = Files(args, read_ahead=open_input is Input), Search(matcher, settings)
    naming = args.last_of("-H", "-h")
    is_the_output = None if settings.mode else output_detector()
    matched = False
    for path, is_nested, content in files:
        label = args.get("--label", "(standard input)") if path == "-" and not is_nested else path
        named = naming == "-H" or (naming is None and (is_nested or len(args.operands) > 1))
        name = "./-" if path == "-" and is_nested else path
        try:
            with open_input(name) if content is None else Loaded(name, content) as source:
                if content is None and is_the_output and is_the_output(source):
                    raise OSError(errno.EINVAL, "input file is also the output", path)
                matched |= search.run(source, label, named)
        except OSError as error:
            if error.filename is None:
                raise
            files.complain(label, error)
        if matched and settings.mode == "-q":
            return 0
    return 2 if files.failed else 0 if matched else 1


def _zgrep(args: Arguments) -> int:
    return _grep(args, _Decompressed)


_zgrep.__doc__ = (_grep.__doc__ or "").replace("grep", "zgrep", 1).replace("lines", "lines of gzip files", 1)
grep, zgrep = command(failure=2)(_grep), command(failure=2)(_zgrep)


def egrep(argv: list[str]) -> int:
    return grep(["grep", "-E", *argv[1:]])


def fgrep(argv: list[str]) -> int:
    return grep(["grep", "-F", *argv[1:]])


def zegrep(argv: list[str]) -> int:
    return zgrep(["zgrep", "-E", *argv[1:]])


def zfgrep(argv: list[str]) -> int:
    return zgrep(["zgrep", "-F", *argv[1:]])


def _patterns(args: Arguments) -> list[bytes]:
    texts = [os.fsencode(text) for text in args.all("-e")]
    texts += [data.removesuffix(b"\n") for name in args.all("-f") if (data := read_file(name))]
    if "-e" not in args and "-f" not in args:
        if not args.operands:
            raise UsageError("a pattern is needed")
        texts.append(os.fsencode(args.operands.pop(0)))
    return [line for text in texts for line in text.split(b"\n")]


class _Decompressed(Input):
    """Reads a gzip file's data, and any other file as it is."""

    def __init__(self, name: str) -> None:
        super().__init__(name + ".gz" if not os.path.lexists(name) and os.path.exists(name + ".gz") else name)
        self._data = self._decompress()

    def read(self, size: int = 0) -> bytes:
        return next(self._data, b"")

    def give_back(self, count: int) -> None:
        """There is no place in the file that matches one in its data."""

    def _decompress(self) -> Iterator[bytes]:
        start, blocks = peek(iter(super().read, b""), len(gzip_format.MAGIC))
        try:
            with suppress(gzip_format.TrailingGarbage):
                yield from gzip_format.decompress(blocks) if start.startswith(gzip_format.MAGIC) else blocks
        except BadData as error:
            raise OSError(errno.EIO, str(error), self.name) from None
