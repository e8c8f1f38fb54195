"""Branches, tags and other refs, on dulwich's container, with the logs that git keeps of them."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from dulwich.refs import Ref, RefsContainer, check_ref_format
from unixkit.streams import decode, encode

from git_command.errors import Fatal
from git_command.storage import disk, people
from git_command.storage.config import Config
from git_command.storage.objects import ZERO, raw_id
from git_command.storage.people import Person
from git_command.text import lines_of

HEADS, TAGS, REMOTES, STASH = "refs/heads/", "refs/tags/", "refs/remotes/", "refs/stash"
_RULES = ("{}", "refs/{}", "refs/tags/{}", "refs/heads/{}", "refs/remotes/{}", "refs/remotes/{}/HEAD")
_PSEUDO = re.compile(r"[A-Z_]+_HEAD")


class LogEntry(NamedTuple):
    old: str
    new: str
    person: Person
    message: str

    def __str__(self) -> str:
        return f"{self.old} {self.new} {self.person}\t{self.message}".removesuffix("\t") + "\n"


def is_valid(name: str) -> bool:
    return check_ref_format(_ref(name))


def short(name: str) -> str:
    return re.sub(r"^refs/(?:heads/|tags/|remotes/)?", "", name)


def spellings(name: str) -> list[str]:
    """The full names that a short one can stand for, the likeliest first."""
    return [rule.format(name) for rule in _RULES]


def _ref(name: str) -> Ref:
    return Ref(encode(name))


class Refs:
    def __init__(self, container: RefsContainer, git_dir: str, common_dir: str, config: Config) -> None:
        self._container, self._git_dir, self._common_dir, self._config = (
            container,
            git_dir,
            common_dir,
            config,
        )

    def read(self, name: str) -> str | None:
        """The id that a full name leads to."""
        if _PSEUDO.fullmatch(name):
            return (disk.read_text(f"{self._git_dir}/{name}") or "")[: len(ZERO)] or None
        if name != "HEAD" and not (name.startswith("refs/") and is_valid(name)):
            return None
        id = self._container.follow(_ref(name))[1]
        return id.decode() if id else None

    def target(self, name: str) -> str | None:
        """The ref that a symbolic one points to."""
        content = self._container.read_ref(_ref(name)) or b""
        return decode(content[5:]) if content.startswith(b"ref: ") else None

    @property
    def head(self) -> str | None:
        """The current commit, or None before the first."""
        return self.read("HEAD")

    @property
    def branch(self) -> str | None:
        """The current branch's short name, or None if HEAD is detached."""
        target = self.target("HEAD")
        return target and target.removeprefix(HEADS)

    def all(self, prefix: str = "refs/") -> dict[str, str]:
        names = [decode(name) for name in sorted(self._container.allkeys())]
        return {name: id for name in names if name.startswith(prefix) and (id := self.read(name))}

    def expand(self, name: str) -> str | None:
        """The full name of the ref that is meant."""
        return next(filter(self.read, spellings(name)), None)

    def set(self, name: str, id: str, message: str = "") -> None:
        """Move a ref, or the one that it points to."""
        if _PSEUDO.fullmatch(name):
            disk.replace(f"{self._git_dir}/{name}", f"{id}\n")
            return
        real = self.target(name) or name
        old = self.read(real)
        if old is None:
            self.check_free(real)
        if not self._container.set_if_equals(_ref(real), raw_id(old or ZERO), raw_id(id)):
            raise Fatal(f"cannot lock ref '{name}': another process has just changed it")
        if old != id:
            self._record(real, old, id, message)
        if real == self.target("HEAD"):
            self._record("HEAD", old, id, message)

    def check_free(self, name: str) -> None:
        if name != "HEAD" and not (name.startswith("refs/") and is_valid(name)):
            raise Fatal(f"refusing to update ref with bad name '{name}'")
        beneath = (f"{name}/{decode(rest)}" for rest in self._container.subkeys(_ref(f"{name}/")))
        if other := next(filter(self.read, [*disk.parents(name), *beneath]), None):
            raise Fatal(f"cannot lock ref '{name}': '{other}' exists; cannot create '{name}'")

    def point(self, name: str, target: str, message: str = "") -> None:
        """Make `name` point to another ref, or hold an id itself, whatever it pointed to before."""
        old = self.read(name)
        symbolic = target.startswith("refs/")
        disk.replace(self._path(name), f"ref: {target}\n" if symbolic else f"{target}\n")
        if message and (new := self.read(name)):
            self._record(name, old, new, message)

    def delete(self, name: str) -> None:
        if _PSEUDO.fullmatch(name):
            disk.remove(self._path(name))
        else:
            self._container.remove_if_equals(_ref(name), None)
            self.write_log(name, [])

    def _path(self, name: str, folder: str = "") -> str:
        is_shared = name.startswith("refs/") and not name.startswith("refs/bisect/")
        return f"{self._common_dir if is_shared else self._git_dir}/{folder}{name}"

    def log(self, name: str) -> list[LogEntry]:
        """The ref's past values, the newest first."""
        lines = [line.partition("\t") for line in lines_of(disk.read_text(self._path(name, "logs/")) or "")]
        return [
            LogEntry(ids[:40], ids[41:81], Person.parse(ids[82:]), why) for ids, _, why in reversed(lines)
        ]

    def write_log(self, name: str, entries: Sequence[LogEntry]) -> None:
        if entries:
            disk.replace(self._path(name, "logs/"), "".join(map(str, reversed(entries))))
        else:
            disk.remove(self._path(name, "logs/"))
            disk.prune_folders(f"{self._common_dir}/logs", name)

    def _record(self, name: str, old: str | None, new: str, message: str) -> None:
        is_usual = name.startswith(("HEAD", HEADS, REMOTES)) and not self._config.flag("core.bare")
        if is_usual or name == STASH:
            person = people.current(self._config, "committer", required=False)
            path = self._path(name, "logs/")
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "ab") as file:
                file.write(encode(str(LogEntry(old or ZERO, new, person, " ".join(message.split())))))
