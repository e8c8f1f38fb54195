"""Ignore rules. dulwich matches each pattern, and this finds the one that decides."""

import io
import os
from contextlib import suppress
from typing import NamedTuple

from dulwich.ignore import Pattern, read_ignore_patterns
from dulwich.wildmatch import MalformedPattern
from unixkit.streams import encode

from git_command.storage import disk
from git_command.storage.config import user_file
from git_command.storage.repository import Repository


class Rule(NamedTuple):
    pattern: Pattern
    base: int
    """The length of the path of the folder that it applies to."""
    source: str
    line: int


def parse_rules(text: str, folder: str = "", source: str = "") -> list[Rule]:
    """The rules in a file, the strongest first."""
    rules = []
    for number, line in enumerate(encode(text.removeprefix("\ufeff")).split(b"\n"), 1):
        with suppress(MalformedPattern):  # Git lets such a line match nothing.
            rules += [
                Rule(Pattern(p), len(encode(folder)), source, number)
                for p in read_ignore_patterns(io.BytesIO(line))
            ]
    return rules[::-1]


class Ignores:
    """With `standard`, the rules of the repository and the user. `extra` patterns are stronger than those."""

    def __init__(self, repo: Repository, *, standard: bool = True, extra: list[str] | None = None) -> None:
        self._root, self._standard = repo.root, standard
        self._extra = parse_rules("\n".join(extra or []))
        self._rules: dict[str, list[Rule]] = {}
        self._folders: dict[str, Rule | None] = {"": None}
        self._general: list[Rule] = []
        own = os.path.expanduser(repo.config.get("core.excludesFile", user_file("ignore")))
        for file in (f"{repo.common_dir}/info/exclude", own) if standard else ():
            text = disk.read_text(os.path.join(repo.root, file)) or ""
            self._general += parse_rules(text, source=file.removeprefix(f"{repo.root}/"))

    def _rules_in(self, folder: str) -> list[Rule]:
        if folder not in self._rules:
            base = f"{folder}/" if folder else ""
            text = disk.read_text(f"{self._root}/{base}.gitignore") if self._standard else None
            inherited = self._rules_in(folder.rpartition("/")[0]) if folder else self._general
            self._rules[folder] = parse_rules(text or "", base, f"{base}.gitignore") + inherited
        return self._rules[folder]

    def decide(self, path: str, is_folder: bool) -> Rule | None:
        """The rule that ignores the path, or that says not to."""
        folder = path.rpartition("/")[0]
        if folder not in self._folders:
            self._folders[folder] = self.decide(folder, True)
        if (above := self._folders[folder]) and above.pattern.is_exclude:
            return above
        name = encode(path)
        rules = self._extra + self._rules_in(folder)
        return next((rule for rule in rules if rule.pattern.matches(name[rule.base :], is_folder)), None)

    def ignores(self, path: str, is_folder: bool = False) -> bool:
        rule = self.decide(path, is_folder)
        return rule is not None and rule.pattern.is_exclude
