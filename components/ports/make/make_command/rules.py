"""All that the makefiles say about targets."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from make_command import messages
from make_command.messages import BUILT_IN, Location, MakeError
from make_command.syntax import Pattern, file_names
from make_command.variables import Variable


@dataclass
class Recipe:
    where: Location
    lines: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Rule:
    prerequisites: tuple[str, ...] = ()
    order_only: tuple[str, ...] = ()
    recipe: Recipe | None = None
    is_double_colon: bool = False
    stem: str | None = None
    deferred: str = ""
    """Prerequisites that await their second expansion."""
    siblings: tuple[str, ...] = ()
    """The targets that one run of the recipe makes together."""
    merged_order: tuple[str, ...] = ()

    @property
    def all_needed(self) -> tuple[str, ...]:
        """Both kinds of prerequisite, in the order in which they are made."""
        return self.merged_order or self.prerequisites + self.order_only

    def needing(self, text: str) -> "Rule":
        """With the prerequisites that a rule's line lists."""
        normal, _, order_only = text.partition("|")
        names, later = tuple(file_names(normal)), tuple(file_names(order_only))
        return replace(self, prerequisites=names, order_only=later, deferred="")

    def for_stem(self, stem: str, folder: str = "") -> "Rule":
        """With the stem in place of each %. `folder` was set aside to match the target."""

        def fill(names: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(folder + Pattern.parse(name).fill(stem) if "%" in name else name for name in names)

        return replace(
            self,
            prerequisites=fill(self.prerequisites),
            order_only=fill(self.order_only),
            siblings=fill(self.siblings),
            deferred=self.deferred.replace("%", "$*"),
            stem=folder + stem,
        )

    def followed_by(self, other: "Rule") -> "Rule":
        """With another rule's prerequisites after its own."""
        return replace(
            self,
            prerequisites=self.prerequisites + other.prerequisites,
            order_only=self.order_only + other.order_only,
            merged_order=self.all_needed + other.all_needed,
        )


class Rules:
    def __init__(self) -> None:
        self.explicit: dict[str, list[Rule]] = {}
        self.patterns: list[Rule] = []
        """Their targets are their `siblings`."""
        self.mentioned: set[str] = set()
        self.target_variables: defaultdict[str, dict[str, Variable]] = defaultdict(dict)
        self.pattern_variables: defaultdict[Pattern, dict[str, Variable]] = defaultdict(dict)
        self.search_paths: list[tuple[Pattern, list[str]]] = []
        self.exports_all = False
        self._listed: defaultdict[str, dict[str, None]] = defaultdict(dict)

    def add(self, target: str, rule: Rule, where: Location | None) -> None:
        rules = self.explicit.setdefault(target, [])
        if rules and rules[0].is_double_colon != rule.is_double_colon:
            raise MakeError(f"target file '{target}' has both : and :: entries", where)
        for index, old in enumerate(rules) if rule.recipe and not rule.is_double_colon else ():
            if rule.recipe and old.recipe:
                if old.recipe.where != BUILT_IN and old.recipe is not rule.recipe:
                    messages.complain(f"warning: overriding recipe for target '{target}'", rule.recipe.where)
                    messages.complain(f"warning: ignoring old recipe for target '{target}'", old.recipe.where)
                rules[index] = replace(old, recipe=None)
        rules.append(rule)
        self.mentioned.update([target], rule.prerequisites, rule.order_only)
        if target == ".SUFFIXES" and not rule.prerequisites:
            self._listed[target].clear()
        elif target.startswith("."):
            self._listed[target].update(dict.fromkeys(rule.prerequisites))

    def add_pattern(self, rule: Rule) -> None:
        """It replaces one with the same targets and prerequisites. With no recipe, it only cancels that."""
        self.patterns = [old for old in self.patterns if not _is_same(old, rule)]
        self.patterns.append(rule)

    def listed(self, special: str) -> dict[str, None]:
        """The prerequisites of a special target such as .PHONY, in order."""
        return self._listed[special]

    def applies(self, special: str, target: str) -> bool:
        """Whether a special target such as .SILENT lists this one, or is given with no list."""
        return special in self.explicit and (target in self.listed(special) or not self.listed(special))

    def forget_built_in(self) -> None:
        for rules in self.explicit.values():
            rules[:] = [rule for rule in rules if not (rule.recipe and rule.recipe.where == BUILT_IN)]

    def convert_suffix_rules(self) -> None:
        """Add `%.o: %.c` for `.c.o:`, after the pattern rules."""
        suffixes = self.listed(".SUFFIXES")
        for source in suffixes:
            for made in ("", *suffixes):
                for old in self.explicit.get(source + made, ()):
                    new = Rule((f"%{source}",), recipe=old.recipe, siblings=(f"%{made}",))
                    if old.recipe and not any(_is_same(new, known) for known in self.patterns):
                        self.patterns.append(new)


def _is_same(one: Rule, other: Rule) -> bool:
    return (one.siblings, one.prerequisites, one.deferred) == (
        other.siblings,
        other.prerequisites,
        other.deferred,
    )
