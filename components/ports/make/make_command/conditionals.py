"""`ifeq`, `ifneq`, `ifdef`, `ifndef`, `else` and `endif`."""

import re
from dataclasses import dataclass

from make_command import messages
from make_command.syntax import closing, words
from make_command.variables import Expander

_DIRECTIVE = re.compile(r"\s*(ifn?eq|ifn?def|else|endif)(?:\s+|\Z)(.*)", re.DOTALL)
_QUOTED = re.compile(r"""(["'])(.*?)\1\s*(["'])(.*?)\3(.*)""")
_INVALID = "invalid syntax in conditional"


@dataclass
class _Branching:
    is_reading: bool = False
    is_decided: bool = False
    has_else: bool = False


class Conditionals:
    """Those that are open in one makefile."""

    def __init__(self, expander: Expander) -> None:
        self._expander = expander
        self._open: list[_Branching] = []

    @property
    def is_skipping(self) -> bool:
        return bool(self._open) and not self._open[-1].is_reading

    def take(self, line: str) -> bool:
        """Follow the line if it is one of these directives, and say whether it is."""
        if not (match := _DIRECTIVE.match(line)):
            return False
        directive, rest = match[1], match[2].strip()
        if directive.startswith("if"):
            self._open.append(_Branching(is_decided=self.is_skipping))
        elif not self._open:
            raise self._expander.error(f"extraneous '{directive}'")
        elif directive == "endif":
            self._open.pop()
            self._refuse_more(rest, directive)
            return True
        elif self._open[-1].has_else:
            raise self._expander.error("only one 'else' per conditional")
        elif (chained := _DIRECTIVE.match(rest)) and chained[1].startswith("if"):
            directive, rest = chained.groups()
        else:
            self._open[-1].has_else = True
            self._refuse_more(rest, directive)
        branching = self._open[-1]
        branching.is_reading = not branching.is_decided and (
            directive == "else" or self._holds(directive, rest)
        )
        branching.is_decided |= branching.is_reading
        return True

    def finish(self) -> None:
        if self._open:
            raise self._expander.error("missing 'endif'")

    def _holds(self, directive: str, text: str) -> bool:
        expand = self._expander.expand
        if directive.endswith("def"):
            names = words(expand(text))
            if len(names) > 1:
                raise self._expander.error(_INVALID)
            variable = self._expander.find("".join(names))
            return bool(variable and variable.value) == (directive == "ifdef")
        left, right, rest = self._operands(text)
        self._refuse_more(rest, directive)
        return (expand(left) == expand(right)) == (directive == "ifeq")

    def _operands(self, text: str) -> tuple[str, str, str]:
        if quoted := _QUOTED.match(text):
            return quoted[2], quoted[4], quoted[5]
        end = closing(text, 0) if text.startswith("(") else -1
        for comma in range(end):
            if text[comma] == "," and text.count("(", 1, comma) == text.count(")", 1, comma):
                return text[1:comma].rstrip(), text[comma + 1 : end].lstrip(), text[end + 1 :]
        raise self._expander.error(_INVALID)

    def _refuse_more(self, rest: str, directive: str) -> None:
        if rest.strip():
            messages.complain(f"extraneous text after '{directive}' directive", self._expander.where)
