"""Working out which rules make a target, and with which variables."""

import os
from collections.abc import Iterator
from functools import reduce

from make_command.rules import Rule, Rules
from make_command.syntax import Pattern, words
from make_command.variables import Expander, Scope

_MAX_CHAIN = 8


class Planner:
    def __init__(self, expander: Expander, rules: Rules) -> None:
        self._expander, self._rules = expander, rules
        self._plans: dict[str, list[Rule]] = {}
        self._links: dict[str, Rule] = {}
        """The pattern rule for each file that only a chain of them mentions."""
        self._folders = words(expander.value("VPATH").replace(":", " ")) if expander.find("VPATH") else []
        self._patterns = [(Pattern.parse(name), rule) for rule in rules.patterns for name in rule.siblings]

    def scope(self, target: str, inherited: Scope) -> Scope:
        """A target's own variables, then those of the patterns that match it, shortest stem first."""
        stems = [
            (len(stem), table)
            for pattern, table in self._rules.pattern_variables.items()
            if (stem := pattern.stem(target))
        ]
        scope = Scope({}, inherited, is_a_targets=True)
        for _, table in sorted(stems, key=lambda pair: -pair[0]):
            scope = Scope(table, scope)
        return Scope(table, scope) if (table := self._rules.target_variables.get(target, {})) else scope

    def plan(self, target: str, scope: Scope) -> list[Rule]:
        """One rule that merges all of the target's, or each of its double-colon rules, or none."""
        if target not in self._plans:
            with self._expander.within(scope):
                self._plans[target] = self._plan(target)
        return self._plans[target]

    def is_intermediate(self, target: str) -> bool:
        """Whether it is made only when something that needs it is out of date."""
        listed = self._rules.listed
        is_marked = target in listed(".INTERMEDIATE") or target in listed(".SECONDARY")
        return (is_marked or target in self._links) and target not in listed(".PHONY")

    def is_precious(self, target: str) -> bool:
        precious, link = self._rules.listed(".PRECIOUS"), self._links.get(target)
        patterns = [Pattern.parse(name) for name in precious if "%" in name] if link else []
        return target in precious or any(pattern.stem(target) for pattern in patterns)

    def locate(self, name: str) -> str | None:
        """Where a file is: under its own name, or in a folder that vpath or VPATH gives."""
        folders = [
            f for pattern, fs in self._rules.search_paths if pattern.stem(name) is not None for f in fs
        ]
        places = [name, *(os.path.join(folder, name) for folder in folders + self._folders)]
        return next(filter(os.path.exists, places), None)

    def _plan(self, target: str) -> list[Rule]:
        rules: list[Rule] = []
        for rule in self._rules.explicit.get(target, ()):
            rules.append(self._expanded(rule, target, [name for old in rules for name in old.prerequisites]))
        if rules and rules[0].is_double_colon:
            return rules
        rules.sort(key=lambda rule: rule.recipe is None)  # The first prerequisite is that of the recipe.
        if not (rules and rules[0].recipe) and target not in self._rules.listed(".PHONY"):
            found = self._links.get(target) or self._search(target, ())
            last_resort = [rule for rule in self._rules.explicit.get(".DEFAULT", ()) if rule.recipe]
            rules = [found, *rules] if found else rules or last_resort
        return [reduce(Rule.followed_by, rules)] if rules else []

    def _expanded(self, rule: Rule, target: str, earlier: list[str]) -> Rule:
        if not rule.deferred:
            return rule
        values = {"@": target, "*": rule.stem or "", "<": "".join(earlier[:1]), "+": " ".join(earlier)}
        values["^"] = " ".join(dict.fromkeys(earlier))
        with self._expander.within(self._expander.with_values(values)):
            return rule.needing(self._expander.expand(rule.deferred))

    def _search(self, target: str, chain: tuple[Rule, ...]) -> Rule | None:
        """The pattern rule whose prerequisites exist, or failing that, can be made by other pattern rules."""
        candidates = sorted(self._candidates(target, chain), key=lambda pair: len(pair[1].stem or ""))
        missing: list[list[str]] = []
        for _, rule in candidates:
            missing.append(
                [
                    name
                    for name in rule.all_needed
                    if name not in self._rules.mentioned and not self.locate(name)
                ]
            )
            if not missing[-1]:
                return rule
        for (general, rule), names in zip(candidates, missing, strict=True):
            if rule.is_double_colon or len(chain) == _MAX_CHAIN:
                continue
            links = {}
            for name in names:
                if not (link := self._search(name, (*chain, general))):
                    break
                links[name] = link
            else:
                self._links |= links
                return rule
        return None

    def _candidates(self, target: str, chain: tuple[Rule, ...]) -> Iterator[tuple[Rule, Rule]]:
        """Each pattern rule that matches, and what it becomes for this target."""
        folder = target[: target.rstrip("/").rfind("/") + 1]
        matches = []
        for pattern, rule in self._patterns:
            aside = "" if "/" in pattern.fill("") else folder
            stem = pattern.stem(target[len(aside) :])
            if stem is not None and aside + stem and not any(rule is used for used in chain):
                matches.append((pattern == ("", ""), rule, stem, aside))
        # A rule for `%` alone doesn't apply to a file of a known kind, or inside a chain, unless it has `::`.
        is_specific = bool(chain) or target.endswith(tuple(self._rules.listed(".SUFFIXES")))
        is_specific |= any(
            not matches_all and (rule.recipe or not rule.prerequisites) for matches_all, rule, *_ in matches
        )
        for matches_all, rule, stem, aside in matches:
            if rule.recipe and not (matches_all and is_specific and not rule.is_double_colon):
                own = self._expanded(rule.for_stem(stem, aside), target, [])
                yield rule, own
