"""Which commits lead to which."""

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import count

from git_command.storage.objects import Commit, Objects

_SLOP = 5
"""How many commits are looked at past the point where dates say to stop, since clocks can be wrong."""


class Queue:
    """Gives the newest commit first, and each commit only once. Among equals, the first to come."""

    def __init__(self, objects: Objects, ids: Iterable[str] = ()) -> None:
        self._objects, self._order = objects, count()
        self._heap: list[tuple[int, int, Commit]] = []
        self.seen: set[str] = set()
        self.add(ids)

    def add(self, ids: Iterable[str]) -> None:
        for id in ids:
            if id not in self.seen:
                self.seen.add(id)
                commit = self._objects.commit(id)
                heapq.heappush(self._heap, (-commit.time, next(self._order), commit))

    def __iter__(self) -> Iterator[Commit]:
        while self._heap:
            yield heapq.heappop(self._heap)[2]

    def waiting(self) -> list[Commit]:
        return [commit for _, _, commit in self._heap]


def hidden(objects: Objects, include: Sequence[str], exclude: Sequence[str]) -> set[str]:
    """The excluded commits and their ancestors, as far back as a walk from `include` could meet them."""
    marked = set(exclude)
    queue, done = Queue(objects, [*include, *exclude] if exclude else []), set()
    oldest, slop = 1 << 62, _SLOP
    for commit in queue:
        done.add(commit.id)
        queue.add(commit.parents)
        if commit.id not in marked:
            oldest = commit.time
            continue
        pending = list(commit.parents)
        while pending:
            if (id := pending.pop()) not in marked:
                marked.add(id)
                pending += objects.commit(id).parents if id in done else ()
        is_over = all(other.id in marked and other.time < oldest for other in queue.waiting())
        if not (slop := slop - 1 if is_over else _SLOP):
            break
    return marked


def reachable(
    objects: Objects,
    include: Sequence[str],
    exclude: Sequence[str] = (),
    parents: Callable[[Commit], Sequence[str]] = lambda commit: commit.parents,
) -> Iterator[Commit]:
    """The ancestors of `include` that are not ancestors of `exclude`, the newest first."""
    queue = Queue(objects)
    queue.seen = hidden(objects, include, exclude)
    queue.add(include)
    for commit in queue:
        yield commit
        queue.add(parents(commit))


def is_ancestor(objects: Objects, older: str, newer: str) -> bool:
    return older == newer or older in hidden(objects, [older], [newer])


def count_between(objects: Objects, base: str, tip: str) -> int:
    return sum(1 for _ in reachable(objects, [tip], [base]))


def merge_bases(objects: Objects, ours: Sequence[str], theirs: Sequence[str]) -> list[str]:
    """The best common ancestors, the newest first."""
    own = {commit.id: commit for commit in reachable(objects, ours, theirs)}
    edge = [
        id for id in dict.fromkeys([*ours, *(p for c in own.values() for p in c.parents)]) if id not in own
    ]
    best = [id for id in edge if id not in hidden(objects, [id], [other for other in edge if other != id])]
    return sorted(best, key=lambda id: -objects.commit(id).time)


def topological(
    commits: Collection[Commit],
    parents: Callable[[Commit], Sequence[str]],
    date: Callable[[Commit], int] | None,
) -> list[Commit]:
    """No parent before its children. Otherwise by `date`, or without one, a line of history at a time."""
    by_id = {commit.id: commit for commit in commits}
    children = dict.fromkeys(by_id, 0)
    for parent in (id for commit in commits for id in parents(commit) if id in by_id):
        children[parent] += 1
    ready: list[tuple[int, int, Commit]] = []
    order = count()

    def release(commit: Commit) -> None:
        heapq.heappush(ready, (-date(commit), next(order), commit) if date else (0, -next(order), commit))

    tips = [commit for commit in commits if not children[commit.id]]
    for commit in tips if date else reversed(tips):
        release(commit)
    result = []
    while ready:
        result.append(commit := heapq.heappop(ready)[2])
        for parent in filter(by_id.__contains__, parents(commit)):
            children[parent] -= 1
            if not children[parent]:
                release(by_id[parent])
    return result
