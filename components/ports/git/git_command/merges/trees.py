"""Merging whole sets of files, following renames, with the conflicts and messages of git's `ort` strategy."""

import os
import stat
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from unixkit.errors import UsageError

from git_command.diffs.changes import compare
from git_command.diffs.lines import WHITESPACE
from git_command.diffs.renames import find_renames
from git_command.errors import Failure, Unsupported
from git_command.files import checkout
from git_command.files.attributes import Attributes, is_binary
from git_command.files.worktree import Worktree
from git_command.history.ancestry import merge_bases
from git_command.merges.text import Rules, merge_text
from git_command.storage import disk
from git_command.storage.index import Stages
from git_command.storage.objects import EMPTY_BLOB, Entry, Snapshot
from git_command.storage.repository import Repository


def make_rules(repo: Repository, base: str, ours: str, theirs: str, options: Sequence[str] = ()) -> Rules:
    """Rules with these labels, and the settings of `-X`."""
    rules = Rules(base, ours, theirs, repo.config.get("merge.conflictStyle", "merge"))
    for option in options:
        if option in ("ours", "theirs"):
            rules = replace(rules, favoured=option)
        elif option in WHITESPACE:
            rules = replace(rules, method=replace(rules.method, whitespace=option))
        elif option in ("patience", "histogram"):
            rules = replace(rules, method=replace(rules.method, algorithm=option))
        else:
            raise UsageError(f"unknown strategy option: -X{option}")
    return rules


class Merge:
    """`files` is the result for the working tree, conflict markers included."""

    def __init__(
        self, repo: Repository, base: Snapshot, ours: Snapshot, theirs: Snapshot, rules: Rules
    ) -> None:
        self._repo, self._rules, self._ours = repo, rules, ours
        self._labels = (rules.base_label, rules.our_label, rules.their_label)
        self._attributes = Attributes(repo)
        self.files: Snapshot = {}
        self.conflicts: dict[str, Stages] = {}
        self._messages: list[tuple[str, str]] = []
        self._sides = [dict(base), dict(ours), dict(theirs)]
        self._names: dict[str, tuple[str, str, str]] = {}
        self._follow_renames()
        self._follow_folders(base, ours, theirs)
        base, ours, theirs = self._sides
        for path in sorted({*base, *ours, *theirs}):
            self._merge_path(path, (base.get(path), ours.get(path), theirs.get(path)))
        self._move_files_aside()

    @property
    def messages(self) -> list[str]:
        return [text for _, text in sorted(self._messages, key=lambda message: message[0])]

    def apply(self, tree: Worktree) -> None:
        """Put the result in the index, which must hold our side, and in the working tree."""
        if dirty := [p for p in self.conflicts if p in tree.index.entries and tree.is_dirty(p)]:
            raise checkout.WouldOverwrite("merge", dirty, [])
        checkout.switch(tree, self._ours, self.files, "merge")
        for path, stages in self.conflicts.items():
            tree.index.put_conflict(path, stages)
        tree.index.save()

    def _conflict(self, path: str, stages: Stages, message: str) -> None:
        self.conflicts[path] = stages
        self._messages.append((path, f"CONFLICT {message}"))

    def _renames(self, side: int) -> dict[str, str]:
        base, other = self._sides[0], self._sides[3 - side]
        changes = [
            c for c in compare(base, self._sides[side]) if (e := c.old or c.new) and e.id != EMPTY_BLOB
        ]
        if all(base[change.path] == other.get(change.path) for change in changes if change.status == "D"):
            return {}  # Where the other side touched none of the files that are gone, renames change nothing.
        return {c.source: c.path for c in find_renames(self._repo.objects, changes) if c.source}

    def _follow_renames(self) -> None:
        """Line the three versions of each renamed file up under its new name."""
        base, ours, theirs = self._sides
        by_us, by_them = self._renames(1), self._renames(2)
        for old in sorted({*by_us, *by_them}):
            mine, other = by_us.get(old, old), by_them.get(old, old)
            new, renamer, rest = (mine, 1, 2) if old in by_us else (other, 2, 1)
            if old not in (mine, other) and mine != other:
                self._renamed_twice(old, mine, other)
            elif mine not in ours or other not in theirs:
                told = (
                    f"{old} renamed to {new} in {self._labels[renamer]}, but deleted in {self._labels[rest]}."
                )
                self._conflict(new, (base[old], ours.get(new), theirs.get(new)), f"(rename/delete): {told}")
                if new not in self._sides[rest]:
                    base[new] = base.pop(old)
            elif mine != other and new in self._sides[rest]:  # The other side added a file of that name.
                stages = (base.pop(old), ours.pop(mine), theirs.pop(other))
                self._sides[renamer][new] = self._merge_file(old, stages, (old, mine, other), 1)[0]
            else:
                base[new], ours[new], theirs[new] = base.pop(old), ours.pop(mine), theirs.pop(other)
                self._names[new] = (old, mine, other)

    def _follow_folders(self, *originals: Snapshot) -> None:
        """A file that one side added to a folder that the other renamed goes along, but as a conflict."""
        setting = self._repo.config.get("merge.directoryRenames", "conflict")
        for adder, renamer in ((1, 2), (2, 1)) if setting != "false" else ():
            added = (originals[adder].keys() - originals[0].keys()) & self._sides[adder].keys()
            gone = _folders(added) & _folders(originals[0]) - _folders(originals[renamer]) if added else set()
            moves = _renamed_folders(self._repo, originals[0], originals[renamer], gone) if gone else {}
            for path in sorted(added - self._names.keys()):
                folder = next(filter(moves.__contains__, disk.parents(path)), None)
                new = folder and os.path.join(moves[folder], path.removeprefix(f"{folder}/"))
                if not new or any(new in side for side in self._sides):
                    continue
                entry = self._sides[adder][new] = self._sides[adder].pop(path)
                told = f"{path} added in {self._labels[adder]} inside a directory that was renamed in "
                told += self._labels[renamer]
                if setting == "true":
                    self._messages.append((new, f"Path updated: {told}; moving it to {new}."))
                else:
                    stages = (None, entry, None) if adder == 1 else (None, None, entry)
                    self._conflict(
                        new,
                        stages,
                        f"(file location): {told}, suggesting it should perhaps be moved to {new}.",
                    )

    def _renamed_twice(self, old: str, mine: str, other: str) -> None:
        base, ours, theirs = self._sides
        merged = self._merge_file(old, (base[old], ours[mine], theirs[other]), (old, mine, other), 1)[0]
        ours[mine] = theirs[other] = merged
        self.conflicts |= {mine: (None, merged, None), other: (None, None, merged)}
        told = f"{old} renamed to {mine} in {self._labels[1]} and to {other} in {self._labels[2]}."
        self._conflict(old, (base.pop(old), None, None), f"(rename/rename): {told}")

    def _merge_path(self, path: str, stages: Stages) -> None:
        base, ours, theirs = stages
        if ours == theirs or base in (ours, theirs):
            result = theirs if ours == base else ours
            result = result or (ours or theirs if path in self.conflicts else None)
        elif not (ours and theirs):
            result = ours or theirs
            deleter, keeper = self._labels[1:][:: -1 if ours else 1]
            told = (
                f"{path} deleted in {deleter} and modified in {keeper}. "
                f" Version {keeper} of {path} left in tree."
            )
            self._conflict(path, stages, f"(modify/delete): {told}")
        elif stat.S_IFMT(ours.mode) != stat.S_IFMT(theirs.mode):
            self._keep_both(path, base, ours, theirs)
            return
        else:
            result, is_clean = self._merge_file(path, (base, ours, theirs), self._names.get(path))
            if not is_clean:
                kind = "submodule" if ours.kind == "commit" else "content" if base else "add/add"
                self._conflict(path, stages, f"({kind}): Merge conflict in {path}")
        if result:
            self.files[path] = result

    def _merge_file(
        self,
        path: str,
        stages: tuple[Entry | None, Entry, Entry],
        names: tuple[str, ...] | None,
        depth: int = 0,
    ) -> tuple[Entry, bool]:
        base, ours, theirs = stages
        mode = theirs.mode if base and base.mode == ours.mode else ours.mode
        is_clean = bool(base) or ours.mode == theirs.mode
        if ours.id == theirs.id or (base and base.id in (ours.id, theirs.id)):
            return Entry(mode, theirs.id if base and base.id == ours.id else ours.id), is_clean
        rules, objects = self._rules, self._repo.objects
        favourite = Entry(mode, (theirs if rules.favoured == "theirs" else ours).id), bool(rules.favoured)
        if not (ours.is_regular and theirs.is_regular):
            return favourite
        driver = self._attributes.of(path).get("merge")
        if isinstance(driver, str) and self._repo.config.get(f"merge.{driver}.driver"):
            raise Unsupported(f"{path}: the merge driver '{driver}'")
        contents = [objects.content(entry) for entry in stages]
        is_text = driver not in (False, "binary") and not any(map(is_binary, contents))
        if not (is_text or rules.favoured):
            warning = (
                f"warning: Cannot merge binary files: {path} ({rules.our_label} vs. {rules.their_label})"
            )
            self._messages.append((path, warning))
        self._messages.append((path, f"Auto-merging {path}"))
        if not is_text:
            return favourite
        if names and len(set(names)) > 1:
            first, second, third = (
                f"{label}:{name}" for label, name in zip(self._labels, names, strict=True)
            )
            rules = replace(rules, base_label=first, our_label=second, their_label=third)
        favoured = "union" if driver == "union" else rules.favoured
        rules = replace(rules, favoured=favoured, extra_marks=rules.extra_marks + depth)
        text, conflicts = merge_text(contents[0], contents[1], contents[2], rules)
        return Entry(mode, objects.write("blob", text)), is_clean and not conflicts

    def _aside(self, path: str, side: int) -> str:
        return f"{path}~{self._labels[side].replace('/', '_')}"

    def _keep_both(self, path: str, base: Entry | None, ours: Entry, theirs: Entry) -> None:
        """A link and a file, say, can't be merged, so one of them gets another name."""
        mine, other = (path, self._aside(path, 2)) if theirs.is_regular else (self._aside(path, 1), path)
        self.files |= {mine: ours, other: theirs}
        bases = [base if base and base.is_regular == side.is_regular else None for side in (ours, theirs)]
        self.conflicts |= {mine: (bases[0], ours, None), other: (bases[1], None, theirs)}
        told = (
            f"{path} had different types on each side; renamed one of them so each can be recorded somewhere."
        )
        self._messages.append((path, f"CONFLICT (distinct types): {told}"))

    def _move_files_aside(self) -> None:
        for path in sorted(_folders(self.files).intersection(self.files)):
            side = 1 if path in self._ours else 2
            aside = self._aside(path, side)
            entry = self.files[aside] = self.files.pop(path)
            stages = self.conflicts.pop(path, (None, entry, None) if side == 1 else (None, None, entry))
            told = f"directory in the way of {path} from {self._labels[side]}; moving it to {aside} instead."
            self._conflict(aside, stages, f"(file/directory): {told}")


def _folders(paths: Iterable[str]) -> set[str]:
    return {folder for path in paths for folder in disk.parents(path)}


def _renamed_folders(repo: Repository, old: Snapshot, new: Snapshot, gone: set[str]) -> dict[str, str]:
    """Where most of the files of each folder that is gone have moved to."""
    votes: dict[str, Counter[str]] = {folder: Counter() for folder in gone}
    for change in find_renames(repo.objects, compare(old, new)):
        pairs = zip(disk.parents(change.source or ""), [*disk.parents(change.path), ""], strict=False)
        for before, after in pairs:
            votes.get(before, Counter())[after] += 1
            if os.path.basename(before) != os.path.basename(after):
                break
    return {folder: places.most_common(1)[0][0] for folder, places in votes.items() if places}


def common_files(repo: Repository, bases: Sequence[str], depth: int = 1) -> Snapshot:
    """The files of the common ancestor. Several ancestors are first merged with each other."""
    objects = repo.objects
    *others, oldest = bases or [""]
    files, merged = objects.files(oldest), [oldest]
    rules = Rules(
        "merged common ancestors",
        "Temporary merge branch 1",
        "Temporary merge branch 2",
        extra_marks=2 * depth,
    )
    for other in reversed(others):
        base = common_files(repo, merge_bases(objects, merged, [other]), depth + 1)
        merge = Merge(repo, base, files, objects.files(other), rules)
        # Where one side deleted what the other changed, neither has a better claim than their ancestor.
        files = merge.files | {
            p: s[0] for p, s in merge.conflicts.items() if s[0] and bool(s[1]) != bool(s[2])
        }
        merged.append(other)
    return files


def require_merged(repo: Repository, action: str) -> None:
    if repo.index.conflicts:
        raise Failure(
            f"error: {action} is not possible because you have unmerged files.\n"
            "hint: Fix them up in the work tree, and then use 'git add/rm <file>'\n"
            "hint: as appropriate to mark resolution and make a commit.\n"
            "fatal: Exiting because of an unresolved conflict.",
            128,
        )
