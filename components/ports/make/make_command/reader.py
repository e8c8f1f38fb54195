"""Reading makefiles into variables and rules."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from unixkit.errors import describe
from unixkit.streams import decode, read_file

from make_command import messages
from make_command.assigning import assign
from make_command.conditionals import Conditionals
from make_command.messages import BUILT_IN, Location
from make_command.rules import Recipe, Rule, Rules
from make_command.syntax import (
    Assignment,
    Pattern,
    file_names,
    join_continuations,
    logical_lines,
    mask,
    strip_comment,
    words,
)
from make_command.variables import Expander, Origin, Scope, Variable

_MAX_INCLUDE_DEPTH = 100
_DEFINE = re.compile(
    r"\s*((?:(?:export|override|private)\s+)*)define\s+(.*?)\s*(::=|[:+?!]?=)?\s*", re.DOTALL
)
_DIRECTIVE = re.compile(r"\s*((?:override\s+)?undefine|(?:un)?export|[-s]?include|vpath|-?load)(?:\s+|\Z)")
_COLON = re.compile(r"(?<!\\):")
_SEMICOLON = re.compile(r"(?:[^;#\\]|\\.)*+;", re.DOTALL)
_Lines = Iterator[tuple[int, str]]


class Makefile(NamedTuple):
    path: str
    is_optional: bool
    included_at: Location | None
    was_read: bool


@dataclass
class _OpenRule:
    """A rule whose recipe is still being read."""

    where: Location | None
    targets: list[str]
    rule: Rule
    static_pattern: Pattern | None
    recipe: Recipe | None


class Reader:
    def __init__(self, expander: Expander, rules: Rules, include_folders: list[str]) -> None:
        self._expander, self._rules, self._include_folders = expander, rules, include_folders
        self.makefiles: list[Makefile] = []
        self._origin = Origin.FILE
        self._depth = 0
        expander.evaluate = lambda text: self.read(text, expander.where, counts_lines=False)

    def read_built_in(self, text: str) -> None:
        self._origin = Origin.DEFAULT
        self.read(text, BUILT_IN, counts_lines=False)
        self._origin = Origin.FILE

    def include(self, name: str, *, is_optional: bool = False) -> None:
        """A makefile that doesn't exist is only noted, since a rule may make it."""
        if self._depth == _MAX_INCLUDE_DEPTH:
            raise self._expander.error(f"makefiles include each other more than {_MAX_INCLUDE_DEPTH} deep")
        places = [name, *(os.path.join(folder, name) for folder in self._include_folders)]
        path = name if name == "-" else next(filter(os.path.exists, places), None)
        if name != "-":
            self.makefiles.append(Makefile(path or name, is_optional, self._expander.where, path is not None))
        if path is None:
            return
        try:
            text = decode(read_file(path)).removeprefix("\ufeff")
        except OSError as error:
            raise self._expander.error(describe(error)) from None
        assign(self._expander, Assignment([], "MAKEFILE_LIST", "+=", path.replace("$", "$$")), Origin.FILE)
        self._depth += 1
        self.read(text, Location(path, 1))
        self._depth -= 1

    def read(self, text: str, start: Location | None, *, counts_lines: bool = True) -> None:
        expander, conditionals = self._expander, Conditionals(self._expander)
        lines, rule = logical_lines(text), None
        with expander.within(expander.scope, start):
            for number, raw in lines:
                if start and counts_lines:
                    expander.where = Location(start.file, start.line + number)
                if rule and raw.startswith(self._recipe_prefix):
                    if not conditionals.is_skipping:
                        self._add_command(rule, raw[1:])
                    continue
                line = strip_comment(join_continuations(raw))
                assignment = Assignment.parse(line)
                if not line.strip() or (not assignment and conditionals.take(line)):
                    continue
                if not assignment and (define := _DEFINE.fullmatch(line)):
                    assignment = Assignment(define[1].split(), define[2], define[3] or "=", self._body(lines))
                if not conditionals.is_skipping:
                    self._close(rule)
                    rule = None
                    if assignment:
                        assign(expander, assignment, self._origin)
                    elif not self._directive(line):
                        rule = self._rule(raw, line)
            self._close(rule)
            conditionals.finish()

    @property
    def _recipe_prefix(self) -> str:
        variable = self._expander.globals.variables.get(".RECIPEPREFIX")
        return (variable and variable.value[:1]) or "\t"

    def _body(self, lines: _Lines) -> str:
        """The lines up to the `endef` that matches."""
        body: list[str] = []
        depth = 1
        for _, line in lines:
            first = [] if line.startswith(self._recipe_prefix) else words(line.partition("#")[0])[:1]
            depth += (first == ["define"]) - (first == ["endef"])
            if not depth:
                return "\n".join(body)
            body.append(join_continuations(line))
        raise self._expander.error("missing 'endef', unterminated 'define'")

    def _directive(self, line: str) -> bool:
        if not (match := _DIRECTIVE.match(line)):
            return False
        directive, variables = match[1], self._expander.globals.variables
        text = self._expander.expand(line[match.end() :])
        if directive.endswith("include"):
            for name in file_names(text):
                self.include(name, is_optional=directive != "include")
        elif directive.endswith("export"):
            if match.end() == len(line):
                self._rules.exports_all = directive == "export"
            for name in words(text):
                variables.setdefault(name, Variable("", Origin.FILE)).exported = directive == "export"
        elif directive.endswith("undefine"):
            strength = Origin.FILE if directive == "undefine" else Origin.OVERRIDE
            if (old := variables.get(text.strip())) and old.origin <= strength:
                del variables[text.strip()]
        elif directive == "vpath":
            self._set_search_path(words(text.replace(":", " ")))
        else:
            raise self._expander.error("The 'load' operation is not supported on this platform")
        return True

    def _set_search_path(self, arguments: list[str]) -> None:
        paths = self._rules.search_paths
        if len(arguments) > 1:
            paths.append((Pattern.parse(arguments[0]), arguments[1:]))
        else:
            paths[:] = [path for path in paths if arguments and path[0] != Pattern.parse(arguments[0])]

    def _rule(self, raw: str, line: str) -> _OpenRule | None:
        """Read a rule's first line, or a target's variable, or a line that expands to nothing."""
        expander = self._expander
        if raw.startswith(self._recipe_prefix):
            raise expander.error("recipe commences before first target")
        command, head = None, line
        if semicolon := _SEMICOLON.match(mask(raw)):
            command, head = (
                raw[semicolon.end() :],
                strip_comment(join_continuations(raw[: semicolon.end() - 1])),
            )
        if colon := _COLON.search(mask(head)):
            before, after = expander.expand(head[: colon.start()]), head[colon.end() :]
            whole_after = line[colon.end() :]
        else:
            expanded, has_semicolon, inline = expander.expand(head).partition(";")
            if not expanded.strip() and not has_semicolon:
                return None
            if not (colon := _COLON.search(expanded)):
                hint = " (did you mean TAB instead of 8 spaces?)" * raw.startswith(" " * 8)
                raise expander.error(f"missing separator{hint}")
            before, command = expanded[: colon.start()], inline if has_semicolon else command
            after = whole_after = expanded[colon.end() :].replace("$", "$$")
        targets = file_names(before.removesuffix("&"))
        if Assignment.parse(after.removeprefix(":")) and (
            own := Assignment.parse(whole_after.removeprefix(":"))
        ):
            self._assign_for(targets, own)
            return None
        rule = Rule(is_double_colon=after.startswith(":"), siblings=tuple(targets) * before.endswith("&"))
        opened = self._open(targets, rule, expander.expand(after.removeprefix(":")))
        if command is not None:
            self._add_command(opened, command)
        return opened

    def _assign_for(self, targets: list[str], assignment: Assignment) -> None:
        rules, expander = self._rules, self._expander
        for target in targets:
            pattern = Pattern.parse(target)
            table = (
                rules.target_variables[target] if pattern.suffix is None else rules.pattern_variables[pattern]
            )
            with expander.within(Scope(table, expander.scope)):
                assign(expander, assignment, self._origin, table)

    def _open(self, targets: list[str], rule: Rule, text: str) -> _OpenRule:
        static_pattern = None
        if colon := _COLON.search(mask(text)):
            patterns, text = file_names(text[: colon.start()]), text[colon.end() :]
            if len(patterns) != 1:
                raise self._expander.error(
                    "multiple target patterns" if patterns else "missing target pattern"
                )
            if (static_pattern := Pattern.parse(patterns[0])).suffix is None:
                raise self._expander.error("target pattern contains no '%'")
        is_deferred = "$" in text and ".SECONDEXPANSION" in self._rules.explicit
        self._choose_default_goal(targets)
        rule = replace(rule, deferred=text) if is_deferred else rule.needing(text)
        return _OpenRule(self._expander.where, targets, rule, static_pattern, None)

    def _choose_default_goal(self, targets: list[str]) -> None:
        goal = self._expander.globals.variables.setdefault(".DEFAULT_GOAL", Variable("", Origin.FILE))
        for target in targets:
            if not goal.value and "%" not in target and (not target.startswith(".") or "/" in target):
                goal.value = target.replace(" ", "\\ ")

    def _add_command(self, rule: _OpenRule, command: str) -> None:
        rule.recipe = rule.recipe or Recipe(self._expander.where or BUILT_IN)
        rule.recipe.lines.append(command.replace(f"\n{self._recipe_prefix}", "\n"))

    def _close(self, opened: _OpenRule | None) -> None:
        if opened is None:
            return
        rule, pattern = replace(opened.rule, recipe=opened.recipe), opened.static_pattern
        are_patterns = {Pattern.parse(target).suffix is not None for target in opened.targets}
        if are_patterns == {True} and not pattern:
            self._rules.add_pattern(replace(rule, siblings=tuple(opened.targets)))
            return
        if True in are_patterns:
            raise messages.MakeError("mixed implicit and normal rules", opened.where)
        for target in opened.targets:
            if pattern is None:
                self._rules.add(target, rule, opened.where)
            elif (stem := pattern.stem(target)) is not None:
                self._rules.add(target, rule.for_stem(stem), opened.where)
            else:
                messages.complain(f"target '{target}' doesn't match the target pattern", opened.where)
                self._rules.add(target, Rule(recipe=rule.recipe, stem=target), opened.where)
