"""Deciding what is out of date, and remaking it after its prerequisites."""

import math
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from unixkit.streams import stdout

from make_command import messages
from make_command.messages import Failed, MakeError
from make_command.options import Options
from make_command.planning import Planner
from make_command.recipes import Runner
from make_command.rules import Rule, Rules
from make_command.variables import Expander, Scope

MISSING, _OLDEST, _NEWEST = -math.inf, -1e30, math.inf


class NoRule(MakeError):
    """A file doesn't exist, and nothing says how to make it."""


class _File(NamedTuple):
    """A target that has been brought up to date."""

    path: str
    modified: float


class Updater:
    def __init__(self, expander: Expander, rules: Rules, options: Options) -> None:
        self._expander, self._rules, self._options = expander, rules, options
        self._planner = Planner(expander, rules)
        self.runner = Runner(expander, rules, options)
        self.remakes_all = "-B" in options
        self.keeps_going = "-k" in options
        self._done = {name: _File(name, _NEWEST) for name in options.args.all("-W")}
        self._done |= {name: _File(name, _OLDEST) for name in options.args.all("-o")}
        self._failures: dict[str, Failed] = {}
        self._underway: dict[str, None] = {}  # From the goal down.
        self._intermediates: list[str] = []

    def update_goal(self, goal: str) -> None:
        self._update(goal, self._expander.globals)

    def has_recipe(self, goal: str) -> bool:
        plan = self._planner.plan(goal, self._expander.globals)
        return goal not in self._rules.listed(".PHONY") and any(rule.recipe for rule in plan)

    def remove_intermediates(self) -> None:
        doomed = [
            name
            for name in self._intermediates
            if not (self._planner.is_precious(name) or self._rules.applies(".SECONDARY", name))
            and (self.runner.pretence == "-n" or os.path.exists(name))
        ]
        if doomed and self.runner.pretence in (None, "-n") and not self.runner.is_silent():
            stdout.print(f"rm {' '.join(doomed)}")
        for name in () if self.runner.pretence else doomed:
            os.unlink(name)

    def _update(self, target: str, inherited: Scope) -> _File:
        if target in self._failures:
            raise self._failures[target]
        if target not in self._done:
            dependent = next(reversed(self._underway), None)
            self._underway[target] = None
            try:
                self._done[target] = self._make(target, self._planner.scope(target, inherited), dependent)
            except Failed as failure:
                self._failures[target] = failure
                raise
            finally:
                del self._underway[target]
        return self._done[target]

    def _make(self, target: str, scope: Scope, dependent: str | None) -> _File:
        is_phony, plan = target in self._rules.listed(".PHONY"), self._planner.plan(target, scope)
        before = self._examine(target)
        if not plan and before.modified == MISSING and not is_phony:
            needed = f", needed by '{dependent}'" if dependent else ""
            if not self.keeps_going:
                raise NoRule(f"No rule to make target '{target}'{needed}")
            messages.complain(f"*** No rule to make target '{target}'{needed}.")
            raise Failed
        remade = [self._follow(target, rule, before, scope) for rule in plan]
        if any(remade) and not (is_phony or self.runner.pretence):
            return _just_made(target)
        return _File(target, _NEWEST) if any(remade) or before.modified == MISSING else before

    def _examine(self, target: str) -> _File:
        path = None if target in self._rules.listed(".PHONY") else self._planner.locate(target)
        return _File(path, modified_time(path)) if path else _File(target, MISSING)

    def _follow(self, target: str, rule: Rule, file: _File, scope: Scope) -> bool:
        """Update a rule's prerequisites, and then the target if need be. Say whether a recipe ran."""
        names = [name for name in rule.all_needed if not self._is_circular(target, name)]
        files = self._each(target, names, scope, lazily=True)
        needed = [name for name in rule.prerequisites if name in files]
        is_stale = file.modified == MISSING or any(files[name].modified > file.modified for name in needed)
        is_stale |= self.remakes_all or (rule.is_double_colon and rule.stem is None and not needed)
        if not is_stale:
            return False
        files = self._each(target, names, scope, lazily=False)
        if rule.recipe:
            values = self._automatic_variables(target, rule, file, files)
            with self._expander.within(scope), self._expander.within(self._expander.with_values(values)):
                self._run(target, rule, file)
        return bool(rule.recipe)

    def _automatic_variables(
        self, target: str, rule: Rule, file: _File, files: dict[str, _File]
    ) -> dict[str, str]:
        needed = [files[name] for name in rule.prerequisites if name in files]
        lists = {
            "^": needed,
            "?": [one for one in needed if self.remakes_all or one.modified > file.modified],
            "|": [
                files[name] for name in rule.order_only if name in files and name not in rule.prerequisites
            ],
            "<": [file] if rule in self._rules.explicit.get(".DEFAULT", ()) else needed[:1],
        }
        values = {name: " ".join(dict.fromkeys(one.path for one in listed)) for name, listed in lists.items()}
        values["+"] = " ".join(one.path for one in needed)
        return values | {"@": target, "*": rule.stem or self._bare(target), "%": ""}

    def _each(self, target: str, names: list[str], scope: Scope, *, lazily: bool) -> dict[str, _File]:
        """Update prerequisites. If `lazily`, an intermediate file only takes the time of its sources."""
        files, failure = {}, None
        for name in names:
            try:
                is_put_off = lazily and name not in self._done and self._planner.is_intermediate(name)
                files[name] = self._foresee(name, scope) if is_put_off else self._update(name, scope)
            except Failed as failed:
                if not self.keeps_going:
                    raise
                failure = failed
        if failure:
            if len(self._underway) == 1 and self.runner.pretence not in ("-n", "-q"):
                messages.complain(f"Target '{target}' not remade because of errors.")
            raise failure
        return files

    def _foresee(self, name: str, inherited: Scope) -> _File:
        scope = self._planner.scope(name, inherited)
        sources = [source for rule in self._planner.plan(name, scope) for source in rule.prerequisites]
        self._underway[name] = None
        try:
            sources = [source for source in sources if source not in self._underway]
            files = [self._examine(name), *self._each(name, sources, scope, lazily=True).values()]
        finally:
            del self._underway[name]
        return _File(name, max(file.modified for file in files))

    def _is_circular(self, target: str, prerequisite: str) -> bool:
        if prerequisite in self._underway:
            messages.complain(f"Circular {target} <- {prerequisite} dependency dropped.")
        return prerequisite in self._underway

    def _bare(self, target: str) -> str:
        """What `$*` is in an explicit rule."""
        suffix = next(filter(target.endswith, self._rules.listed(".SUFFIXES")), None)
        return target.removesuffix(suffix) if suffix else ""

    def _run(self, target: str, rule: Rule, before: _File) -> None:
        assert rule.recipe
        runner, is_phony = self.runner, target in self._rules.listed(".PHONY")
        if self._planner.is_intermediate(target) and before.modified == MISSING and len(self._underway) > 1:
            self._intermediates.append(target)
        try:
            runner.run(target, rule.recipe)
        except Failed:
            is_unwanted = ".DELETE_ON_ERROR" in self._rules.explicit and not self._planner.is_precious(target)
            if (
                is_unwanted
                and not is_phony
                and os.path.isfile(target)
                and modified_time(target) != before.modified
            ):
                messages.complain(f"*** Deleting file '{target}'")
                os.unlink(target)
            raise
        if runner.pretence == "-t" and not is_phony:
            runner.commands_started += 1
            if not runner.is_silent():
                stdout.print(f"touch {target}")
            if "-n" not in self._options:
                Path(target).touch()
        for sibling in set(rule.siblings) - {target}:
            self._done[sibling] = _File(sibling, _NEWEST) if runner.pretence else _just_made(sibling)


def _just_made(path: str) -> _File:
    """A recipe that leaves no file makes all that depends on it out of date."""
    modified = modified_time(path)
    return _File(path, _NEWEST if modified == MISSING else modified)


def modified_time(path: str) -> float:
    with suppress(OSError):
        return os.stat(path).st_mtime_ns
    return MISSING
