"""util-linux's `getopt`, which puts a script's command line into a form that is easy to loop over."""

import os
import re
from collections.abc import Iterator

from unixkit.errors import UsageError
from unixkit.main import command
from unixkit.options import Arguments
from unixkit.streams import encode, stdout, write_all

_IS_ENHANCED = 4
_REQUIRED, _OPTIONAL = ":", "::"


def _modernize(words: list[str]) -> list[str]:
    """The traditional form starts with the option letters, and quotes nothing."""
    is_traditional = words and not words[0].startswith("-")
    return ["-u", "-o", words[0].lstrip("+"), "--", *words[1:]] if is_traditional else words


@command(failure=2, permute=False, modernize=_modernize)
def getopt(args: Arguments) -> int:
    """Usage: getopt [OPTION]... -o LETTERS [--] WORD...
      or:  getopt LETTERS WORD...
    Print the words again with the options first and apart, quoted for: eval set -- "$(getopt ...)".
    A colon after a letter or name means that it takes a value, and two that it may.

      -o, --options=LETTERS     the short options; with + first, they end at the first operand
      -l, --longoptions=NAMES   the long options, separated by commas
      -a, --alternative         long options may start with a single dash
      -n, --name=PROGRAM        the name to use in complaints
      -q, --quiet               don't complain
      -Q, --quiet-output        only check the words
      -s, --shell=SHELL         quote for sh or bash, which are the same
      -u, --unquoted            don't quote
      -T, --test                exit with 4, to show that this getopt knows long options
      -h, --help                print this
      -V, --version             print the version
    """
    if "-T" in args:
        return _IS_ENHANCED
    args.choice("-s", ("sh", "bash"))
    if "-o" not in args and not args.operands:
        raise UsageError("missing optstring argument")
    letters = args.get("-o", "") if "-o" in args else args.operands.pop(0)
    line = _CommandLine(args, letters)
    words = list(line.normalized())
    if "-q" not in args and not letters.lstrip("+-").startswith(":"):
        for complaint in line.complaints:
            write_all(2, encode(f"{args.get('-n', 'getopt')}: {complaint}\n"))
    if "-Q" not in args:
        stdout.print("".join(f" {word}" for word in words))
    return int(bool(line.complaints))


class _CommandLine:
    def __init__(self, args: Arguments, letters: str) -> None:
        self._args = args
        self._order = "+" if "POSIXLY_CORRECT" in os.environ else letters[:1]
        self._short = dict(re.findall(r"([^:])(:{0,2})", letters.lstrip("+-")))
        self._long = dict(re.findall(r"([^:,\s]+)(:{0,2})", ",".join(args.all("-l"))))
        self._rest = iter(args.operands)
        self.complaints: list[str] = []

    def normalized(self) -> Iterator[str]:
        operands: list[str] = []
        for word in self._rest:
            if word == "--":
                operands += self._rest
            elif word.startswith("--"):
                yield from self._long_option("--", word[2:])
            elif word.startswith("-") and word != "-":
                yield from (
                    self._long_option("-", word[1:]) if self._is_long(word[1:]) else self._cluster(word)
                )
            elif self._order == "-":
                yield self._quote(word)
            else:
                operands += [word, *self._rest] if self._order == "+" else [word]
        yield "--"
        yield from map(self._quote, operands)

    def _is_long(self, text: str) -> bool:
        """Whether what follows a single dash is a long option."""
        if "-a" not in self._args or text in self._short:
            return False
        return text[0] not in self._short or bool(self._candidates(text.partition("=")[0]))

    def _candidates(self, prefix: str) -> list[str]:
        return [prefix] if prefix in self._long else [name for name in self._long if name.startswith(prefix)]

    def _long_option(self, dashes: str, text: str) -> Iterator[str]:
        prefix, equals, value = text.partition("=")
        match self._candidates(prefix):
            case []:
                self.complaints.append(f"unrecognized option '{dashes}{text}'")
            case [name] if equals and not self._long[name]:
                self.complaints.append(f"option '{dashes}{name}' doesn't allow an argument")
            case [name] if not equals and self._long[name] == _REQUIRED:
                yield from self._with_next(f"--{name}", f"option '{dashes}{name}' requires an argument")
            case [name]:
                yield from [f"--{name}", self._quote(value)] if self._long[name] else [f"--{name}"]
            case names:
                listed = " ".join(f"'{dashes}{name}'" for name in names)
                self.complaints.append(f"option '{dashes}{text}' is ambiguous; possibilities: {listed}")

    def _cluster(self, word: str) -> Iterator[str]:
        for end, letter in enumerate(word[1:], 2):
            takes = self._short.get(letter)
            if takes is None:
                self.complaints.append(f"invalid option -- '{letter}'")
            elif not takes:
                yield f"-{letter}"
            elif word[end:] or takes == _OPTIONAL:
                yield from (f"-{letter}", self._quote(word[end:]))
                return
            else:
                yield from self._with_next(f"-{letter}", f"option requires an argument -- '{letter}'")

    def _with_next(self, option: str, complaint: str) -> Iterator[str]:
        value = next(self._rest, None)
        if value is None:
            self.complaints.append(complaint)
        else:
            yield from (option, self._quote(value))

    def _quote(self, word: str) -> str:
        return word if "-u" in self._args else "'" + word.replace("'", "'\\''") + "'"
