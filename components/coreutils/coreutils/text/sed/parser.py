"""Parses a script into a flat list of commands, in which blocks and branches are jumps."""

import re

from unixkit.errors import CommandError
from unixkit.regex import RegexError, Syntax
from unixkit.regex_syntax import read_escape
from unixkit.streams import locale_encoding

from coreutils.text.sed.script import (
    Address,
    Case,
    Command,
    Following,
    Last,
    Line,
    Matching,
    Multiple,
    Pattern,
    Step,
    Substitution,
)

_BLANKS = re.compile(r"[ \t\r]*")
_GAP = re.compile(r"[\s;]*")
_DIGITS = re.compile(r"[0-9]{0,18}")
_LABEL = re.compile(r"[^\s;}]*")
_REST_OF_LINE = re.compile(r".*")
_TEXT = re.compile(r"(?:[^\\\n]|\\.?)*", re.DOTALL)
_TEXT_BREAK = re.compile(r"[ \t\r]*\n")
_BRACKET = re.compile(r"\[\^?+]?+(?:\[:[a-z]*:]|\[\..\.]|\[=.=]|[^]\n])*+]")
_SIMPLE_COMMANDS = frozenset("=dDFgGhHnNpPxz")


def parse(source: str, syntax: Syntax, *, allow_files: bool = True) -> list[Command]:
    parser = _Parser(source, syntax, allow_files)
    try:
        commands = parser.commands()
    except RegexError as error:
        raise parser.error(str(error)) from None
    labels = {command.text: index for index, command in enumerate(commands) if command.name == ":"}
    for command in commands:
        if command.name in "btT":
            if command.text and command.text not in labels:
                raise CommandError(f"can't find label for jump to `{command.text}'", 4)
            command.target = labels.get(command.text, len(commands))
    return commands


class _Parser:
    def __init__(self, source: str, syntax: Syntax, allow_files: bool) -> None:
        self.source = source
        self.position = 0
        self.syntax = syntax
        self.allow_files = allow_files

    def error(self, message: str) -> CommandError:
        return CommandError(f"-e expression #1, char {self.position}: {message}")

    def peek(self) -> str:
        return self.source[self.position : self.position + 1]

    def next(self) -> str:
        char = self.peek()
        self.position += len(char)
        return char

    def scan(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self.source, self.position)
        if not match:
            return ""
        self.position = match.end()
        return match[0]

    def takes(self, char: str) -> bool:
        """Skip blanks, and then `char` if it is there."""
        self.scan(_BLANKS)
        return self.peek() == char and bool(self.next())

    def number(self) -> int | None:
        self.scan(_BLANKS)
        digits = self.scan(_DIGITS)
        return int(digits) if digits else None

    def commands(self) -> list[Command]:
        commands: list[Command] = []
        blocks: list[Command] = []
        while self.scan(_GAP) or self.peek():
            if not self.peek():
                break
            command = self.head()
            if command.name == "#":
                self.scan(_REST_OF_LINE)
            elif command.name == "}":
                if not blocks:
                    raise self.error("unexpected `}'")
                blocks.pop().target = len(commands)
                self.finish_command()
            else:
                commands.append(command)
                if command.name == "{":
                    blocks.append(command)
                else:
                    self.operands(command)
        if blocks:
            raise self.error("unmatched `{'")
        return commands

    def head(self) -> Command:
        """A command's addresses and name."""
        command = Command(first=self.address())
        if command.first is not None and self.takes(","):
            command.last = self.range_end()
        command.negated = self.takes("!")
        if command.negated and self.takes("!"):
            raise self.error("multiple `!'s")
        self.scan(_BLANKS)
        command.name = self.next()
        if command.name in ("", "\n", ";"):
            raise self.error("missing command")
        if command.first is not None and command.name in ":}#":
            raise self.error(f"{command.name} doesn't want any addresses")
        if command.last is not None and command.name in "qQ":
            raise self.error("command only uses one address")
        from_zero = isinstance(command.first, Line) and command.first.number == 0
        if from_zero and not (
            isinstance(command.last, Matching) or (command.name, command.last) == ("r", None)
        ):
            raise self.error("invalid usage of line address 0")
        return command

    def address(self) -> Address | None:
        if (number := self.number()) is not None:
            step = self.number() if self.takes("~") else None
            return Step(number, step) if step else Line(number)
        if self.takes("$"):
            return Last()
        if self.takes("/"):
            delimiter = "/"
        elif self.takes("\\"):
            delimiter = self.next()
        else:
            return None
        source = self.delimited(delimiter, "address regex", is_regex=True)
        flags = ""
        while self.takes("I") or self.takes("M"):
            flags += self.source[self.position - 1]
        return Matching(self.pattern(source, flags))

    def range_end(self) -> Address | Following | Multiple:
        if self.takes("+"):
            return Following(self.number() or 0)
        if self.takes("~"):
            return Multiple(self.number() or 0)
        address = self.address()
        if address is None:
            raise self.error("unexpected `,'")
        return address

    def operands(self, command: Command) -> None:
        name = command.name
        if name in "aic":
            command.text = self.added_text()
        elif name in "rRwW":
            command.text = self.file_name()
        elif name in ":btTv":
            self.scan(_BLANKS)
            command.text = self.scan(_LABEL)
            if name == ":" and not command.text:
                raise self.error('":" lacks a label')
        elif name == "s":
            self.substitution(command)
        elif name == "e":
            raise self.error("the `e' command is not supported: pipe the commands to sh")
        else:
            if name in "lqQ":
                command.number = self.number()
            elif name == "y":
                command.table = self.transliteration()
            elif name not in _SIMPLE_COMMANDS:
                raise self.error(f"unknown command: `{name}'")
            self.finish_command()

    def finish_command(self) -> None:
        self.scan(_BLANKS)
        if self.peek() not in "\n;}#":
            self.next()
            raise self.error("extra characters after command")

    def file_name(self) -> str:
        if not self.allow_files:
            raise self.error("e/r/w commands disabled in sandbox mode")
        self.scan(_BLANKS)
        name = self.scan(_REST_OF_LINE)
        if not name or "\0" in name:
            raise self.error("missing filename in r/R/w/W commands")
        return name

    def added_text(self) -> str:
        """The text of a, i or c, with its newline."""
        has_backslash = self.takes("\\")
        if not self.peek():
            if has_backslash:
                return ""
            raise self.error("expected \\ after `a', `c' or `i'")
        if has_backslash:
            self.scan(_TEXT_BREAK)
        return _unescape(self.scan(_TEXT)) + "\n"

    def delimited(self, delimiter: str, what: str, *, is_regex: bool = False) -> str:
        """The text up to the delimiter, in which an escaped delimiter has lost its backslash."""
        text = ""
        while True:
            if is_regex and delimiter != "[" and self.peek() == "[":
                bracket = self.scan(_BRACKET)
                if not bracket:
                    self.scan(_REST_OF_LINE)
                    raise self.error(f"unterminated {what}")
                text += bracket
                continue
            char = self.next()
            if char in ("", "\n"):
                raise self.error(f"unterminated {what}")
            if char == delimiter:
                return text
            if char == "\\":
                char = self.next()
                if char != delimiter or (char == "&" and not is_regex):
                    text += "\\"
            text += char

    def pattern(self, source: str, flags: str) -> Pattern | None:
        if not source and flags:
            raise self.error("cannot specify modifiers on empty regexp")
        return Pattern(source, self.syntax, flags) if source else None

    def substitution(self, command: Command) -> None:
        delimiter = self.next()
        source = self.delimited(delimiter, "`s' command", is_regex=True)
        result = command.substitution = Substitution(
            None, _replacement(self.delimited(delimiter, "`s' command"))
        )
        flags = ""
        occurrence = None
        while self.scan(_BLANKS) or self.peek() not in "\n;}#":
            if (number := self.number()) is not None:
                if number == 0 or occurrence:
                    raise self.error("the `s' command takes one number, which may not be zero")
                occurrence = result.occurrence = number
            elif self.takes("w"):
                command.text = self.file_name()
            elif self.peek() not in "\n;}#":
                flag = self.next()
                if flag == "e":
                    raise self.error("the `e' option to `s' is not supported: pipe the commands to sh")
                if flag not in "gpiImM" or (flag in "gp" and flag.upper() in flags):
                    raise self.error("unknown option to `s'")
                flags += flag.upper()
        result.everywhere, result.prints = "G" in flags, "P" in flags
        result.pattern = self.pattern(source, flags.replace("G", "").replace("P", ""))
        highest = max((part for part in result.parts if isinstance(part, int)), default=0)
        if result.pattern and highest > result.pattern.groups:
            raise self.error(f"invalid reference \\{highest} on `s' command's RHS")

    def transliteration(self) -> dict[int, int]:
        delimiter = self.next()
        old = _unescape(self.delimited(delimiter, "`y' command"))
        new = _unescape(self.delimited(delimiter, "`y' command"))
        if len(old) != len(new):
            raise self.error("strings for `y' command are different lengths")
        return str.maketrans(old[::-1], new[::-1])  # Backwards, so that the first mention wins.


def _escaped(text: str, position: int) -> tuple[str, int]:
    """What the backslash before `position` stands for, and where that ends."""
    found = read_escape(text, position, wide=locale_encoding() == "utf-8")
    return found or (text[position : position + 1], position + 1)


def _unescape(text: str) -> str:
    result, position = "", 0
    while (backslash := text.find("\\", position)) >= 0:
        char, end = _escaped(text, backslash + 1)
        result, position = result + text[position:backslash] + char, end
    return result + text[position:]


def _replacement(text: str) -> list[str | int | Case]:
    parts: list[str | int | Case] = []
    position = 0
    while position < len(text):
        char, following = text[position], text[position + 1 : position + 2]
        part: str | int | Case
        if char != "\\":
            part, position = 0 if char == "&" else char, position + 1
        elif following and following in "0123456789ULEul":
            part, position = int(following) if following.isdigit() else Case(following), position + 2
        else:
            part, position = _escaped(text, position + 1)
        if isinstance(part, str) and parts and isinstance(parts[-1], str):
            parts[-1] += part
        else:
            parts.append(part)
    return parts
