"""Pairing removed files with added ones that are much like them, by git's measure of likeness."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

from git_command.diffs.changes import Change
from git_command.files.attributes import is_binary
from git_command.storage.objects import Entry, Objects
from git_command.text import note

_CHUNK = re.compile(rb"[^\n]{0,63}\n|[^\n]{64}")
_MAX_PAIRS = 1000 * 1000


def find_renames(
    objects: Objects, changes: Sequence[Change], least: float = 50, *, copies: bool = False
) -> list[Change]:
    """With `copies`, a new file may also come from one that was changed, or that was already renamed."""
    sources = {c.path: c.old for c in changes if c.old and (c.status == "D" or (copies and c.status == "M"))}
    targets = {c.path: c.new for c in changes if c.new and c.status == "A"}
    if not sources or not targets:
        return list(changes)
    pairs = _Pairing(objects, sources, targets, copies).find(least)
    removed = {change.path for change in changes if change.status == "D"}
    renamed = {source: target for target, (source, _) in sorted(pairs.items()) if source in removed}
    result = []
    for change in changes:
        if change.path in pairs:
            source, score = pairs[change.path]
            mark = "R" if renamed.get(source) == change.path else "C"
            result.append(Change(change.path, sources[source], change.new, source, int(score), mark))
        elif change.path not in renamed:
            result.append(change)
    return result


class _Pairing:
    def __init__(
        self, objects: Objects, sources: dict[str, Entry], targets: dict[str, Entry], copies: bool
    ) -> None:
        self._objects, self._copies = objects, copies
        self._sources, self._targets = sources, dict(targets)
        self._unused = dict(sources)
        self._pairs: dict[str, tuple[str, float]] = {}
        self._profile = cache(self._measure)

    def find(self, least: float) -> dict[str, tuple[str, float]]:
        """Each new path's source and likeness: first equal files, then namesakes, then the most alike."""
        self._pair_equal()
        if least >= 100:
            return self._pairs
        if not self._copies:
            self._pair_namesakes((least + 100) / 2)
        sources = list(self._sources if self._copies else self._unused)
        if len(sources) * len(self._targets) > _MAX_PAIRS:
            note("warning: exhaustive rename detection was skipped due to too many files.")
            return self._pairs
        scores = [(self._likeness(s, t, least), s, t) for t in self._targets for s in sources]
        ranked = sorted(
            (row for row in scores if row[0] >= least), key=lambda r: (-r[0], not _are_namesakes(*r[1:]))
        )
        for reuse in {False, self._copies}:
            for score, source, target in ranked:
                if target in self._targets and (reuse or source in self._unused):
                    self._pair(source, target, score)
        return self._pairs

    def _pair(self, source: str, target: str, score: float) -> None:
        self._pairs[target] = (source, score)
        self._unused.pop(source, None)
        del self._targets[target]

    def _pair_equal(self) -> None:
        holders: dict[tuple[str, bool], list[str]] = {}
        for path, entry in self._sources.items():
            holders.setdefault((entry.id, entry.is_regular), []).append(path)
        for target, entry in list(self._targets.items()):
            equal = [
                s for s in holders.get((entry.id, entry.is_regular), []) if self._copies or s in self._unused
            ]
            if equal:
                self._pair(
                    max(equal, key=lambda s: (s in self._unused) + _are_namesakes(s, target)), target, 100
                )

    def _pair_namesakes(self, least: float) -> None:
        sources, targets = _by_unique_name(self._unused), _by_unique_name(self._targets)
        for name in sources.keys() & targets.keys():
            if (score := self._likeness(sources[name], targets[name], least)) >= least:
                self._pair(sources[name], targets[name], score)

    def _measure(self, entry: Entry) -> tuple[int, dict[int, int]]:
        """A file's size, and how many of its bytes are in each distinct chunk."""
        data = self._objects.content(entry)
        chunks = Counter(_CHUNK.findall(data if is_binary(data) else data.replace(b"\r\n", b"\n")))
        return len(data), {hash(chunk): count * len(chunk) for chunk, count in chunks.items()}

    def _likeness(self, source: str, target: str, least: float) -> float:
        """The percentage of the larger file that the two share."""
        old, new = self._sources[source], self._targets[target]
        if not (old.is_regular and new.is_regular):
            return 0
        (old_size, before), (new_size, after) = self._profile(old), self._profile(new)
        larger = max(old_size, new_size, 1)
        if min(old_size, new_size) * 100 < larger * least:
            return 0
        return (
            sum([min(before[chunk], after[chunk]) for chunk in before.keys() & after.keys()]) * 100 / larger
        )


def _are_namesakes(first: str, second: str) -> bool:
    return os.path.basename(first) == os.path.basename(second)


def _by_unique_name(files: dict[str, Entry]) -> dict[str, str]:
    counts = Counter(map(os.path.basename, files))
    return {name: path for path in files if counts[name := os.path.basename(path)] == 1}
