"""Parsing an expression into one predicate."""

import re
from collections import deque
from collections.abc import Callable

from unixkit.date_input import parse_date
from unixkit.errors import CommandError
from unixkit.walk import Follow, Node

from findutils.find import actions, tests
from findutils.find.settings import Predicate, Settings

_MAX_NESTING = 100
_AND, _OR, _NOT = ("-a", "-and"), ("-o", "-or"), ("!", "-!", "-not")
_NEWER = re.compile(r"-newer([acm])([acmt])")
# Options that only matter to other implementations' speed and warnings.
_HINTS = ("-noleaf", "-warn", "-nowarn")


def parse(words: list[str], settings: Settings) -> Predicate:
    """The expression, which prints whatever it accepts unless it has an action. Options go to `settings`."""
    parser = _Parser(words, settings)
    expression = parser.sequence() if words else tests.CONSTANT["-true"]
    if parser.words:
        raise CommandError("invalid expression; you have too many ')'")
    if {"-delete", "-prune"} <= parser.seen and not parser.seen & {"-depth", "-d"}:
        raise CommandError(
            "-delete turns on -depth, under which -prune does nothing; give -depth to carry on"
        )
    return (
        expression
        if parser.seen & actions.SILENCING
        else _all([expression, actions.make("-print", [], settings)])
    )


def _all(predicates: list[Predicate]) -> Predicate:
    def evaluate(node: Node) -> bool:
        for predicate in predicates:  # noqa: SIM110  (a generator would double the cost of each file)
            if not predicate(node):
                return False
        return True

    return evaluate if len(predicates) > 1 else predicates[0]


class _Parser:
    def __init__(self, words: list[str], settings: Settings) -> None:
        self.words, self.settings = deque(words), settings
        self.previous = ""
        self.nesting = 0
        self.seen: set[str] = set()

    def sequence(self) -> Predicate:
        parts = self._separated(self._alternatives, ",")
        return parts[0] if len(parts) == 1 else lambda node: [part(node) for part in parts].pop()

    def _alternatives(self) -> Predicate:
        parts = self._separated(self._conjunction, *_OR)
        return parts[0] if len(parts) == 1 else lambda node: any(part(node) for part in parts)

    def _conjunction(self) -> Predicate:
        parts = self._separated(self._factor, *_AND)
        while self.words and self.words[0] not in (*_OR, ",", ")"):
            parts += self._separated(self._factor, *_AND)
        return _all(parts)

    def _separated(self, part: Callable[[], Predicate], *separators: str) -> list[Predicate]:
        parts = [part()]
        while self._accept(*separators):
            parts.append(part())
        return parts

    def _accept(self, *words: str) -> bool:
        if self.words and self.words[0] in words:
            self.previous = self.words.popleft()
            return True
        return False

    def _factor(self) -> Predicate:
        negated = False
        while self._accept(*_NOT):
            negated = not negated
        predicate = self._group() if self._accept("(") else self._primary()
        return (lambda node: not predicate(node)) if negated else predicate

    def _group(self) -> Predicate:
        self.nesting += 1
        if self.nesting > _MAX_NESTING:
            raise CommandError(f"invalid expression; parentheses nest more than {_MAX_NESTING} deep")
        predicate = self.sequence()
        if not self._accept(")"):
            raise CommandError("invalid expression; a ')' is missing")
        self.nesting -= 1
        return predicate

    def _primary(self) -> Predicate:
        if not self.words or self.words[0] == ")":
            raise CommandError(f"expected an expression after '{self.previous}'")
        name = self.previous = self.words.popleft()
        self.seen.add(name)
        if name in tests.CONSTANT:
            return tests.CONSTANT[name]
        if name in tests.WITH_ARGUMENT:
            return tests.WITH_ARGUMENT[name](self._argument(), self.settings)
        if match := _NEWER.fullmatch(name):
            return tests.newer(match[1], match[2], self._argument(), self.settings)
        if name in actions.ARGUMENT_COUNTS:
            return actions.make(
                name, [self._argument() for _ in range(actions.ARGUMENT_COUNTS[name])], self.settings
            )
        if name in actions.RUNNING:
            return actions.running(name, self._command(), self.settings)
        self._option(name)
        return tests.CONSTANT["-true"]

    def _argument(self) -> str:
        if not self.words:
            raise CommandError(f"missing argument to `{self.previous}'")
        return self.words.popleft()

    def _command(self) -> list[str]:
        """The words of a command, with the `;` or `+` that ends it."""
        words = [self._argument()]
        while words[-1] != ";" and not (words[-1] == "+" and len(words) > 1 and "{}" in words[-2]):
            words.append(self._argument())
        return words

    def _depth(self) -> int:
        text = self._argument()
        if not (text.isascii() and text.isdigit()):
            raise CommandError(
                f"Expected a positive decimal integer argument to {self.previous}, but got '{text}'"
            )
        return int(text)

    def _option(self, name: str) -> None:
        settings = self.settings
        match name:
            case "-maxdepth":
                settings.max_depth = self._depth()
            case "-mindepth":
                settings.min_depth = self._depth()
            case "-depth" | "-d":
                settings.depth_first = True
            case "-xdev" | "-mount":
                settings.one_device = True
            case "-follow":
                settings.follow = Follow.ALWAYS
            case "-daystart":
                settings.now = parse_date("tomorrow 00:00")
            case "-regextype":
                settings.regex_type = tests.checked_regex_type(self._argument())
            case "-files0-from":
                settings.roots_file = self._argument()
            case "-ignore_readdir_race" | "-noignore_readdir_race":
                settings.ignore_races = name == "-ignore_readdir_race"
            case _ if name in (*_AND, *_OR, ","):
                raise CommandError(f"invalid expression; there is nothing before the operator '{name}'")
            case _ if not name.startswith("-"):
                raise CommandError(f"paths must precede expression: `{name}'")
            case _ if name not in _HINTS:
                raise CommandError(f"unknown predicate `{name}'")
