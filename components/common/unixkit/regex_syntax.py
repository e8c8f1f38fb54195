"""Parses POSIX regular expressions, with GNU's extensions, into a tree whose leaves are `re` source."""

import re
from dataclasses import dataclass
from typing import Literal, TypeAlias

from unixkit.errors import CommandError
from unixkit.streams import decode, encode

Syntax = Literal["basic", "extended", "awk"]

MAX_REPEAT = 32767
MAX_DEPTH = 50


class RegexError(CommandError):
    """A malformed regular expression."""


@dataclass(frozen=True, slots=True)
class Char:
    text: str


@dataclass(frozen=True, slots=True)
class CharSet:
    source: str


@dataclass(frozen=True, slots=True)
class Anchor:
    source: str


@dataclass(frozen=True, slots=True)
class Backreference:
    number: int


@dataclass(frozen=True, slots=True)
class Repeat:
    item: "Node"
    least: int
    most: int | None


@dataclass(frozen=True, slots=True)
class Group:
    branches: "Branches"


Node: TypeAlias = Char | CharSet | Anchor | Backreference | Repeat | Group
Branches: TypeAlias = list[list[Node]]

ASCII_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t-\r",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}
# What each class also holds beyond ASCII. `re` can't put these inside another set.
_LETTERS = r"[^\W\d_]"
_PRINTABLE = r"[^\x00-\x9f\udc80-\udcff]"
_CASED = "".join(map(chr, [*range(0xB5, 0x530), *range(0x1E00, 0x1F00)]))
_WIDE_CLASSES = {
    "alnum": r"[^\W_]",
    "alpha": _LETTERS,
    "graph": _PRINTABLE,
    "print": _PRINTABLE,
    "lower": f"[{''.join(filter(str.islower, _CASED))}]",
    "upper": f"[{''.join(filter(str.isupper, _CASED))}]",
    "punct": r"[^\w\s\x00-\xa0\udc80-\udcff]",
}
_WORD_ANCHORS = {"b": r"\b", "B": r"(?!\b)", "<": r"\b(?=\w)", ">": r"\b(?<=\w)"}
_CONTROLS = {"a": "\a", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_SED_CODE = re.compile(
    r"x(?P<hex>[0-9A-Fa-f]{1,2})|o(?P<octal>[0-7]{1,3})|d(?P<decimal>[0-9]{1,3})|c(?P<key>[ -~])"
)
_AWK_CODE = re.compile(r"x(?P<hex>[0-9A-Fa-f]{1,2})|(?P<octal>[0-7]{1,3})")
_BOUNDS = re.compile(r"([0-9]{0,9})(?:(,)([0-9]{0,9}))?")
_QUANTIFIERS = {"*": (0, None), "+": (1, None), "?": (0, 1)}


@dataclass(frozen=True)
class Dialect:
    syntax: Syntax = "basic"
    escapes: bool = False
    r"""`\n`, `\t`, `\x41` and the like stand for characters, as in sed. They always do in awk."""
    multiline: bool = False
    """`^` and `$` also match at newlines, and no set matches one."""
    wide: bool = True
    """The text may hold characters beyond ASCII. If not, each byte past ASCII is a lone surrogate."""


def parse(pattern: str, dialect: Dialect) -> Branches:
    return _Parser(pattern, dialect).branches(0)


def is_stray_byte(char: str) -> bool:
    """Whether it stands for a byte that isn't a character by itself."""
    return "\udc80" <= char <= "\udcff"


def read_escape(text: str, position: int, *, wide: bool, awk: bool = False) -> tuple[str, int] | None:
    """The character that an escape stands for, and where it ends. `position` follows the backslash.

    If `wide`, a run of escapes that spell the bytes of one UTF-8 character stands for that character.
    """
    first = found = _read_one_escape(text, position, awk)
    spelled = ""
    while wide and found and is_stray_byte(found[0]) and len(spelled) < 4:
        spelled, end = spelled + found[0], found[1]
        if len(spelled) > 1 and len(char := decode(encode(spelled))) == 1:
            return char, end
        found = _read_one_escape(text, end + 1, awk) if text.startswith("\\", end) else None
    return first


def _read_one_escape(text: str, position: int, awk: bool) -> tuple[str, int] | None:
    if control := _CONTROLS.get(text[position : position + 1]):
        return control, position + 1
    match = (_AWK_CODE if awk else _SED_CODE).match(text, position)
    if not match or not match.lastgroup:
        return None
    if match.lastgroup == "key":
        return chr(ord(match["key"].upper()) ^ 64), match.end()
    code = int(match[match.lastgroup], {"hex": 16, "octal": 8, "decimal": 10}[match.lastgroup]) & 0xFF
    return chr(code if code < 0x80 else 0xDC00 + code), match.end()


class _Parser:
    def __init__(self, pattern: str, dialect: Dialect) -> None:
        self.pattern = pattern
        self.position = 0
        self.dialect = dialect
        self.basic = dialect.syntax == "basic"
        self.awk = dialect.syntax == "awk"
        self.mark = "\\" if self.basic else ""  # What comes before ( ) { } | + ? to make them operators.
        self.opened = 0
        self.closed: set[int] = set()

    def sees(self, text: str) -> bool:
        return self.pattern.startswith(text, self.position)

    def takes(self, text: str) -> bool:
        found = self.pattern.startswith(text, self.position)
        if found:
            self.position += len(text)
        return found

    def branches(self, depth: int) -> Branches:
        if depth > MAX_DEPTH:
            raise RegexError(f"Regular expression nests more than {MAX_DEPTH} deep")
        branches = [self.branch(depth)]
        while self.takes(self.mark + "|"):
            branches.append(self.branch(depth))
        return branches

    def branch(self, depth: int) -> list[Node]:
        nodes: list[Node] = []
        stacked = 0
        while self.position < len(self.pattern):
            char = self.pattern[self.position]
            if char not in "\\.[*+?{}()|^$":
                nodes.append(Char(char))
                self.position += 1
                stacked = 0
                continue
            if self.sees(self.mark + "|") or (depth and self.sees(self.mark + ")")):
                break
            has_operand = bool(nodes) and not (isinstance(nodes[-1], Anchor) and (self.basic or self.awk))
            bounds = self.quantifier() if has_operand or self.dialect.syntax == "extended" else None
            stacked = stacked + 1 if bounds else 0
            if stacked > 5:
                raise RegexError("Invalid preceding regular expression")
            if bounds is None:
                nodes.append(self.atom(depth, first=not nodes))
            elif nodes:
                nodes[-1] = Repeat(nodes[-1], *bounds)
        return nodes

    def quantifier(self) -> tuple[int, int | None] | None:
        for symbol, bounds in _QUANTIFIERS.items():
            if self.takes(symbol if symbol == "*" else self.mark + symbol):
                return bounds
        start = self.position
        if not self.takes(self.mark + "{"):
            return None
        match = _BOUNDS.match(self.pattern, self.position)
        assert match
        self.position = match.end()
        if not (match[0] and self.takes(self.mark + "}")):
            if self.basic:
                closes = "\\}" in self.pattern[start:]
                raise RegexError("Invalid content of \\{\\}" if closes else "Unmatched \\{")
            self.position = start
            return None
        least = int(match[1] or 0)
        most = int(match[3]) if match[3] else None if match[2] else least
        if most is not None and most < least:
            raise RegexError("Invalid content of \\{\\}")
        if (most or least) > MAX_REPEAT:
            raise RegexError("Regular expression too big")
        return least, most

    def atom(self, depth: int, *, first: bool) -> Node:
        if self.takes(self.mark + "("):
            return self.group(depth)
        char = self.pattern[self.position]
        self.position += 1
        if char == "\\":
            return self.escape()
        if char == "[":
            return self.bracket()
        if char == ".":
            return CharSet(".")
        if char == "^" and (first or not self.basic):
            return Anchor("^")
        last = self.position == len(self.pattern) or self.sees("\\)") or self.sees("\\|")
        if char == "$" and (last or not self.basic):
            return Anchor("$" if self.dialect.multiline else r"\Z")
        return Char(char)

    def group(self, depth: int) -> Group:
        self.opened += 1
        number = self.opened
        branches = self.branches(depth + 1)
        if not self.takes(self.mark + ")"):
            raise RegexError("Unmatched ( or \\(")
        self.closed.add(number)
        return Group(branches)

    def escape(self) -> Node:
        if self.position == len(self.pattern):
            raise RegexError("Trailing backslash")
        if coded := self.coded_char():
            return Char(coded)
        char = self.pattern[self.position]
        self.position += 1
        if self.awk and char in "by":
            return Char("\b") if char == "b" else Anchor(r"\b")
        if char in _WORD_ANCHORS:
            return Anchor(_WORD_ANCHORS[char])
        if char in "`'":
            return Anchor(r"\A" if char == "`" else r"\Z")
        if char in "wWsS":
            return self.char_set(r"\w" if char in "wW" else ASCII_CLASSES["space"], [], char.isupper())
        if char in "123456789" and not self.awk:
            if int(char) not in self.closed:
                raise RegexError("Invalid back reference")
            return Backreference(int(char))
        if char == ")" and self.basic:
            raise RegexError("Unmatched ) or \\)")
        return Char(char)

    def coded_char(self) -> str | None:
        if not (self.dialect.escapes or self.awk):
            return None
        found = read_escape(self.pattern, self.position, wide=self.dialect.wide, awk=self.awk)
        if not found:
            return None
        char, self.position = found
        return char

    def bracket(self) -> CharSet:
        negated = self.takes("^")
        members, wide = "", []
        while not (members and self.takes("]")):
            if self.takes("[:"):
                name = self.bracketed_name(":]")
                if name not in ASCII_CLASSES:
                    raise RegexError("Invalid character class name")
                members += ASCII_CLASSES[name]
                if self.dialect.wide and name in _WIDE_CLASSES:
                    wide.append(_WIDE_CLASSES[name])
                continue
            low = self.bracket_char()
            is_range = not self.sees("-]") and self.takes("-")
            members += self.range(low, self.bracket_char()) if is_range else re.escape(low)
        return self.char_set(members, wide, negated)

    def range(self, low: str, high: str) -> str:
        if self.dialect.wide and (is_stray_byte(low) or is_stray_byte(high)):
            # As in GNU's tools: awk refuses a range of bytes, and sed reads their numbers as characters'.
            if self.awk:
                raise RegexError("Invalid collation character (a range of bytes needs LC_ALL=C)")
            if self.dialect.escapes:
                low, high = (chr(ord(end) & 0xFF) if is_stray_byte(end) else end for end in (low, high))
        if high < low:
            raise RegexError("Invalid range end")
        return f"{re.escape(low)}-{re.escape(high)}"

    def bracket_char(self) -> str:
        for mark in ".=":
            if self.takes("[" + mark):
                name = self.bracketed_name(mark + "]")
                if len(name) != 1:
                    raise RegexError("Invalid collation character")
                return name
        if self.position == len(self.pattern):
            raise RegexError("Unmatched [, [^, [:, [., or [=")
        char = self.pattern[self.position]
        self.position += 1
        if char != "\\":
            return char
        if coded := self.coded_char():
            return coded
        if self.awk and self.position < len(self.pattern):
            self.position += 1
            return self.pattern[self.position - 1].replace("b", "\b")
        if self.dialect.escapes:
            self.takes("\\")  # So that `[\\n]` is a backslash or an n.
        return char

    def bracketed_name(self, closer: str) -> str:
        end = self.pattern.find(closer, self.position + 1)
        if end < 0:
            raise RegexError("Unmatched [, [^, [:, [., or [=")
        name, self.position = self.pattern[self.position : end], end + 2
        return name

    def char_set(self, members: str, wide: list[str], negated: bool) -> CharSet:
        multiline = self.dialect.multiline
        if negated:
            source = f"[^{members}\\n]" if multiline else f"[^{members}]"
            return CharSet(f"(?:(?!{'|'.join(wide)}){source})" if wide else source)
        if multiline:
            members = members.replace(r"\t-\r", r"\t\v-\r").replace(r"\x00-\x1f", r"\x00-\t\v-\x1f")
        return CharSet(f"(?:[{members}]|{'|'.join(wide)})" if wide else f"[{members}]")
