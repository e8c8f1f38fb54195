"""The command line, and MAKEFLAGS, which carries it to other makes."""

import os
import re

from unixkit.options import Arguments, Parser

from make_command import messages
from make_command.syntax import Assignment

HELP = """Usage: make [OPTION]... [NAME=VALUE]... [TARGET]...
    Bring the targets up to date, or else the makefile's first.

      -f, --file, --makefile=FILE    read FILE, and not GNUmakefile, makefile or Makefile
      -C, --directory=DIR            work in DIR
      -I, --include-dir=DIR          also look there for included makefiles
      -E, --eval=TEXT                read TEXT before the makefiles
      -n, --just-print, --dry-run, --recon  print the recipes, and don't run them
      -q, --question                 run nothing; the status is 1 if something is out of date
      -t, --touch                    touch the targets instead
      -B, --always-make              take every target as out of date
      -W, --what-if, --new-file, --assume-new=FILE  take FILE as just changed
      -o, --old-file, --assume-old=FILE             take FILE as very old, and don't remake it
      -k, --keep-going               after a failure, make what doesn't depend on it
      -S, --no-keep-going, --stop    don't
      -i, --ignore-errors            take every command as a success
      -s, --silent, --quiet          don't print the commands
      -w, --print-directory          say which directory make works in
          --no-print-directory       don't, even with -C or under another make
      -e, --environment-overrides    the environment's variables beat the makefile's
      -r, --no-builtin-rules         start with no rules
      -R, --no-builtin-variables     and with no variables such as CC
          --warn-undefined-variables  say when one is used
      -h, --help                     print this
      -v, --version                  print the version

    Accepted, though recipes run one at a time:
      -j, --jobs[=N]
      -l, --load-average, --max-load[=N]
      -O, --output-sync[=TYPE]

    The status is 2 after an error.
    """
_PARSER = Parser(HELP)
_PASSED_LETTERS = "BeiknqrRstw"
_PASSED_WORDS = ("--no-print-directory", "--warn-undefined-variables")
_NUMBER = re.compile(r"[0-9.]+")


class Options:
    """The options of the command line and of MAKEFLAGS together. Ask with `"-n" in options`."""

    def __init__(self, args: Arguments) -> None:
        self.args = args
        self._given: set[str] = set()
        self.assignments: list[str] = []
        self.include_folders: list[str] = []
        self.take_flags(os.environ.get("MAKEFLAGS", ""))
        self._take(args)
        self.goals = [word for word in args.operands if not Assignment.parse(word)]
        if ("-C" in args or messages.level()) and "-s" not in self:
            self._given.add("-w")
        if "--no-print-directory" in self:
            self._given.discard("-w")
        self.prints_directory = "-w" in self

    def __contains__(self, option: str) -> bool:
        return option in self._given

    def take_flags(self, flags: str) -> None:
        """Add the options in a value of MAKEFLAGS, whose first word may lack its dash."""
        words = [
            re.sub(r"\\(.)", r"\1", word) for word in re.findall(r"(?:\\.|\S)+", flags.replace("$$", "$"))
        ]
        if words and not words[0].startswith("-") and "=" not in words[0]:
            words[0] = f"-{words[0]}"
        # A makefile may add options after the variables, and an outer make may offer its job server.
        words = [word for word in words if word != "--" and not word.startswith("--jobserver")]
        self._take(_PARSER.parse(attach_numbers(words)))

    def flags(self) -> str:
        """The options that other makes inherit, as MAKEFLAGS has them."""
        letters = "".join(letter for letter in _PASSED_LETTERS if f"-{letter}" in self)
        words = [f"-I{escaped(folder)}" for folder in self.include_folders]
        return " ".join([letters, *words, *(word for word in _PASSED_WORDS if word in self)])

    def _take(self, args: Arguments) -> None:
        self._given.update(option for option, _ in args.given)
        if "-R" in args:
            self._given.add("-r")
        if args.last_of("-k", "-S") == "-S":
            self._given.discard("-k")
        self.include_folders += [folder for folder in args.all("-I") if folder not in self.include_folders]
        self.assignments += [word for word in args.operands if Assignment.parse(word)]


def attach_numbers(words: list[str]) -> list[str]:
    """-j and -l need no value, but take the next word if it is a number."""
    attached: list[str] = []
    for word in words:
        if attached and _NUMBER.fullmatch(word) and re.fullmatch(r"-[Beiknrsw]*[jl]|--jobs", attached[-1]):
            attached[-1] += f"={word}" if attached[-1] == "--jobs" else word
        else:
            attached.append(word)
    return attached


def escaped(word: str) -> str:
    """As a word of MAKEFLAGS."""
    return re.sub(r"[\\\s]", r"\\\g<0>", word).replace("$", "$$")
