"""Tilde expansion."""

import re
from dataclasses import dataclass

from shell.state.shell import Shell
from shell.syntax.nodes import Literal, Part

DEFAULT_HOME = "/workspace"

_AT_START = re.compile(r"^~([^/:]*)")
_IN_ASSIGNMENT = re.compile(r"(?:^|(?<=:))~([^/:]*)")
_STACK_POSITION = re.compile(r"([-+]?)([0-9]{1,9})")


@dataclass(slots=True)
class Tilde:
    user: str

    def expand(self, sh: Shell) -> str:
        return self._folder(sh) or ("" if not self.user else "~" + self.user)

    def _folder(self, sh: Shell) -> str | None:
        if not self.user:
            home = sh.text_of("HOME")
            return DEFAULT_HOME if home is None else home
        if self.user in ("+", "-"):
            return sh.text_of("PWD" if self.user == "+" else "OLDPWD")
        if position := _STACK_POSITION.fullmatch(self.user):
            stack, index = [sh.directory, *sh.directory_stack], int(position[2])
            return stack[~index if position[1] == "-" else index] if index < len(stack) else None
        return "/root" if self.user == "root" else None


def mark_tildes(parts: list[Part], in_assignment: bool) -> list[Part | Tilde]:
    """Find the tilde prefixes: at the start, and in an assignment after each colon too."""
    marked: list[Part | Tilde] = []
    for index, part in enumerate(parts):
        if not isinstance(part, Literal) or "~" not in part.text:
            marked.append(part)
            continue
        position = 0
        for found in (_IN_ASSIGNMENT if in_assignment else _AT_START).finditer(part.text):
            runs_on = found.end() == len(part.text) and index + 1 < len(parts)
            if not runs_on and (found.start() or not index):
                marked += [Literal(part.text[position : found.start()]), Tilde(found[1])]
                position = found.end()
        marked.append(Literal(part.text[position:]))
    return marked
