"""The expressions of `test` and `[`."""

import operator
import os
import re
import stat
from collections.abc import Callable, Sequence

INTEGER_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "-eq": operator.eq,
    "-ne": operator.ne,
    "-lt": operator.lt,
    "-le": operator.le,
    "-gt": operator.gt,
    "-ge": operator.ge,
}
_STRING_COMPARISONS: dict[str, Callable[[str, str], bool]] = {
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
}
_FILE_TESTS: dict[str, Callable[[os.stat_result], object]] = {
    "-a": lambda status: True,
    "-b": lambda status: stat.S_ISBLK(status.st_mode),
    "-c": lambda status: stat.S_ISCHR(status.st_mode),
    "-d": lambda status: stat.S_ISDIR(status.st_mode),
    "-e": lambda status: True,
    "-f": lambda status: stat.S_ISREG(status.st_mode),
    "-g": lambda status: status.st_mode & stat.S_ISGID,
    "-G": lambda status: True,
    "-k": lambda status: status.st_mode & stat.S_ISVTX,
    "-N": lambda status: status.st_mtime_ns > status.st_atime_ns,
    "-O": lambda status: True,
    "-p": lambda status: stat.S_ISFIFO(status.st_mode),
    "-r": lambda status: status.st_mode & 0o444,
    "-s": lambda status: status.st_size,
    "-S": lambda status: stat.S_ISSOCK(status.st_mode),
    "-u": lambda status: status.st_mode & stat.S_ISUID,
    "-w": lambda status: status.st_mode & 0o222,
    "-x": lambda status: status.st_mode & 0o111,
}
UNARY_OPERATORS = frozenset([*_FILE_TESTS, "-h", "-L", "-n", "-t", "-z"])
BINARY_OPERATORS = frozenset([*INTEGER_COMPARISONS, *_STRING_COMPARISONS, "-nt", "-ot", "-ef"])

_INTEGER = re.compile(r"\s*[-+]?0*[0-9]{1,19}[ \t]*")


class ConditionError(Exception):
    """A malformed expression, for which `test` exits with 2."""


class Conditions:
    """Evaluates expressions. A shell extends it with the tests that look at its own state."""

    unary_operators = UNARY_OPERATORS

    def evaluate(self, words: Sequence[str]) -> bool:
        """Up to four words are read by POSIX's rules, which go by their number."""
        count = len(words)
        if count == 3 and words[1] in BINARY_OPERATORS:
            return self.binary(words[0], words[1], words[2])
        if count < 2:
            return count == 1 and words[0] != ""
        if count == 3 and words[1] in ("-a", "-o"):
            return bool(words[0] and words[2] if words[1] == "-a" else words[0] or words[2])
        if count <= 4 and words[0] == "!":
            return not self.evaluate(words[1:])
        if count == 2:
            if words[0] not in self.unary_operators:
                raise ConditionError(f"{words[0]}: unary operator expected")
            return self.unary(words[0], words[1])
        if count <= 4 and words[0] == "(" and words[-1] == ")":
            return self.evaluate(words[1:-1])
        if count == 3:
            raise ConditionError(f"{words[1]}: binary operator expected")
        pending = list(reversed(words))
        result = self._disjunction(pending)
        if pending:
            raise ConditionError("too many arguments")
        return result

    def unary(self, test: str, operand: str) -> bool:
        if test == "-n":
            return operand != ""
        if test == "-z":
            return operand == ""
        if test == "-t":
            return False  # A sandbox has no terminals.
        if test in ("-h", "-L"):
            return os.path.islink(operand)
        status = self.file_status(operand)
        return status is not None and bool(_FILE_TESTS[test](status))

    def binary(self, left: str, test: str, right: str) -> bool:
        if test in INTEGER_COMPARISONS:
            return INTEGER_COMPARISONS[test](_integer(left), _integer(right))
        if test in _STRING_COMPARISONS:
            return _STRING_COMPARISONS[test](left, right)
        first, second = self.file_status(left), self.file_status(right)
        if test == "-ef":
            return first is not None and second is not None and os.path.samestat(first, second)
        newer, older = (first, second) if test == "-nt" else (second, first)
        return newer is not None and (older is None or newer.st_mtime_ns > older.st_mtime_ns)

    def file_status(self, path: str) -> os.stat_result | None:
        try:
            return os.stat(path)
        except (OSError, ValueError):
            return None

    def _disjunction(self, pending: list[str]) -> bool:
        result = self._conjunction(pending)
        while _take(pending, "-o"):
            result |= self._conjunction(pending)
        return result

    def _conjunction(self, pending: list[str]) -> bool:
        result = self._term(pending)
        while _take(pending, "-a"):
            result &= self._term(pending)
        return result

    def _term(self, pending: list[str]) -> bool:
        if not pending:
            raise ConditionError("argument expected")
        word = pending.pop()
        if word == "!":
            return not self._term(pending)
        if word == "(":
            result = self._disjunction(pending)
            if not _take(pending, ")"):
                raise ConditionError(f"`)' expected, found {pending[-1]}" if pending else "`)' expected")
            return result
        if len(pending) >= 2 and pending[-1] in BINARY_OPERATORS:
            return self.binary(word, pending.pop(), pending.pop())
        if pending and word in self.unary_operators:
            return self.unary(word, pending.pop())
        return word != ""


def _take(pending: list[str], word: str) -> bool:
    return bool(pending and pending[-1] == word and pending.pop())


def _integer(text: str) -> int:
    if len(text) < 19 and text.isdigit() and text.isascii():
        return int(text)
    if len(text) < 4000 and _INTEGER.fullmatch(text) and -(1 << 63) <= int(text) < 1 << 63:
        return int(text)
    raise ConditionError(f"{text}: integer expression expected")
