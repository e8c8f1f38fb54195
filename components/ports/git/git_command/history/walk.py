"""Choosing and ordering commits, for `log`, `rev-list` and their kin."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence

from git_command import dates
from git_command.diffs.changes import compare_commits, compare_trees
from git_command.diffs.options import DiffOptions
from git_command.diffs.printing import Differ
from git_command.files.pathspec import Pathspec
from git_command.history.ancestry import hidden, reachable, topological
from git_command.history.revisions import Tip
from git_command.options import Args
from git_command.patterns import compile_regex
from git_command.storage.objects import Commit
from git_command.storage.repository import Repository
from git_command.text import lines_of

WALK_OPTIONS = """
  --all                    start from every ref
  --branches[=GLOB]
  --tags[=GLOB]
  --remotes[=GLOB]
  --not                    exclude the revisions that follow
  -n, --max-count=N        at most this many commits
  -NUM                     the same
  --skip=N
  --since, --after=DATE
  --until, --before=DATE
  --author=PATTERN
  --committer=PATTERN
  --grep=PATTERN           only commits with a matching line in the message
  --all-match
  --invert-grep
  -i, --regexp-ignore-case
  -E, --extended-regexp
  -F, --fixed-strings
  -P, --perl-regexp
  --merges
  --no-merges
  --min-parents=N
  --max-parents=N
  --first-parent
  --full-history           with paths, also follow the sides of a merge that it took nothing from
  --ancestry-path          only descendants of the excluded commits
  --simplify-by-decoration  only commits that a ref points to
  --left-right             mark each commit's side of A...B
  --left-only
  --right-only
  --cherry-pick            leave out changes that both sides of A...B have
  --no-walk[=ORDER]        only the commits named: sorted or unsorted
  --topo-order
  --date-order
  --author-date-order
  --reverse
"""


def patch_id(repo: Repository, commit: Commit) -> str:
    """Equal for commits that make the same change, wherever in the files it falls."""
    differ, digest = Differ(repo, DiffOptions(set())), hashlib.sha1()
    for change in compare_commits(repo.objects, next(iter(commit.parents), None), commit.id):
        found = differ.hunks(change)
        digest.update(ascii((change.path, change.new and change.new.mode)).encode())
        text = (
            b"".join(line for hunk in found for line in hunk.lines) if found else ascii(change.new).encode()
        )
        digest.update(b"".join(text.split()))
    return digest.hexdigest()


def duplicates(repo: Repository, commits: Iterable[Commit], others: Iterable[Commit]) -> set[str]:
    """Those of `commits` whose change one of the `others` makes too."""

    def paths(commit: Commit) -> tuple[str, ...]:
        return tuple(
            c.path for c in compare_commits(repo.objects, next(iter(commit.parents), None), commit.id)
        )

    by_paths: dict[tuple[str, ...], list[Commit]] = {}
    for other in others:
        if len(other.parents) < 2:
            by_paths.setdefault(paths(other), []).append(other)
    return {
        commit.id
        for commit in commits
        if len(commit.parents) < 2
        and (touched := paths(commit))
        and any(patch_id(repo, other) == patch_id(repo, commit) for other in by_paths.get(touched, []))
    }


class Walk:
    """The commits between `tips` that touch the pathspec and pass the filters in `args`.

    For `--graph` and `--parents`, `parents` skips the commits that the paths rule out.
    """

    def __init__(self, repo: Repository, tips: Sequence[Tip], pathspec: Pathspec, args: Args) -> None:
        self._repo, self._objects, self._pathspec, self._args = repo, repo.objects, pathspec, args
        self._connected = any(name in ("--graph", "--parents") for name, _ in args.given)
        peeled = (tip._replace(id=repo.objects.peel(tip.id)) for tip in tips)
        ends = [tip for tip in peeled if repo.objects.kind(tip.id) == "commit"]
        self._include = [tip.id for tip in ends if not tip.excluded]
        self._exclude = [tip.id for tip in ends if tip.excluded]
        self._hidden = hidden(repo.objects, self._include, self._exclude)
        lefts = [tip.id for tip in ends if tip.side == "<"]
        self.left = {commit.id for commit in reachable(repo.objects, lefts, self._exclude)}
        self._named = None
        if "--simplify-by-decoration" in args:
            self._named = {repo.objects.peel(id) for id in repo.refs.all().values()}
        self._simplified: dict[str, tuple[bool, list[str]]] = {}
        self._dropped: set[str] = set()

        self._first_parent = "--first-parent" in args
        self._fewest = args.number("--min-parents", 2 if "--merges" in args else 0)
        self._most = args.number("--max-parents", 1 if "--no-merges" in args else -1)
        self._since, self._until = (
            dates.parse_limit(args.get(o, "")) if o in args else None for o in ("--since", "--until")
        )
        flavour = args.last_of("-E", "-F", "-P")
        self._patterns = {
            name: [compile_regex(text, flavour, ignore_case="-i" in args) for text in args.all(f"--{name}")]
            for name in ("author", "committer", "grep")
        }
        self.limit = args.number(args.last_of("--max-count", "-NUM") or "-NUM", -1)

    def __iter__(self) -> Iterator[Commit]:
        """Before `limit` and `--reverse`, which the caller applies after any filters of its own."""
        args = self._args
        commits: Iterable[Commit] = reachable(self._objects, self._include, self._exclude, self._followed)
        if "--no-walk" in args and not self._exclude:
            commits = [self._objects.commit(id) for id in dict.fromkeys(self._include)]
            if args.get("--no-walk") != "unsorted":
                commits = sorted(commits, key=lambda commit: -commit.time)
        if args.any("--ancestry-path", "--cherry-pick", "--left-only", "--right-only"):
            self._drop(commits := list(commits))
        order = args.last_of("--topo-order", "--date-order", "--author-date-order")
        if order or ("--graph", "") in args.given:
            role = {"--date-order": "committer", "--author-date-order": "author"}.get(order or "")
            commits = topological(
                list(commits), self._followed, (lambda c: c.person(role).time) if role else None
            )
        skip = args.number("--skip", 0)
        for number, commit in enumerate(filter(self.shows, commits)):
            if number >= skip:
                yield commit

    def limited(self, commits: Iterable[Commit]) -> Iterable[Commit]:
        chosen = commits if self.limit < 0 else (c for _, c in zip(range(self.limit), commits, strict=False))
        return reversed(list(chosen)) if "--reverse" in self._args else chosen

    def _drop(self, commits: list[Commit]) -> None:
        left, right = ([c for c in commits if (c.id in self.left) == side] for side in (True, False))
        if "--cherry-pick" in self._args:
            self._dropped |= duplicates(self._repo, left, right) | duplicates(self._repo, right, left)
        for option, other in (("--left-only", right), ("--right-only", left)):
            self._dropped.update(commit.id for commit in other if option in self._args)
        if "--ancestry-path" in self._args:
            descendants = set(self._exclude)
            for commit in reversed(topological(commits, lambda commit: commit.parents, None)):
                (self._dropped if descendants.isdisjoint(commit.parents) else descendants).add(commit.id)

    def shows(self, commit: Commit) -> bool:
        count = len(commit.parents)
        return (
            commit.id not in self._hidden
            and commit.id not in self._dropped
            and count >= self._fewest
            and not 0 <= self._most < count
            and (self._since is None or commit.time >= self._since)
            and (self._until is None or commit.time <= self._until)
            and self._matches(commit)
            and self._simplify(commit)[0]
        )

    def _matches(self, commit: Commit) -> bool:
        for role in ("author", "committer"):
            if self._patterns[role] and not any(
                p.search(commit.person(role).address) for p in self._patterns[role]
            ):
                return False
        if not self._patterns["grep"]:
            return True
        found = (any(map(pattern.search, lines_of(commit.message))) for pattern in self._patterns["grep"])
        return (all if "--all-match" in self._args else any)(found) != ("--invert-grep" in self._args)

    def _followed(self, commit: Commit) -> list[str]:
        return [] if self._since is not None and commit.time < self._since else self._simplify(commit)[1]

    def _simplify(self, commit: Commit) -> tuple[bool, list[str]]:
        """Whether the commit changes the paths, and the parents that explain how they came to be."""
        parents = commit.parents[:1] if self._first_parent else commit.parents
        if self._named is not None:
            return commit.id in self._named or not parents, parents
        if not self._pathspec:
            return True, parents
        if commit.id not in self._simplified:
            relevant = [id for id in parents if id not in self._hidden or id in self._exclude]
            same = [id for id in relevant or parents if not self._differs(id, commit)]
            if not parents:
                answer = self._differs(None, commit), parents
            elif self._args.any("--full-history", "--ancestry-path"):
                answer = len(same) < len(relevant or parents), parents
            else:
                answer = not same, same[:1] or parents
            self._simplified[commit.id] = answer
        return self._simplified[commit.id]

    def _differs(self, parent: str | None, commit: Commit) -> bool:
        return any(compare_trees(self._objects, self._objects.tree_of(parent), commit.tree, self._pathspec))

    def parents(self, commit: Commit) -> list[str]:
        if not self._connected or (not self._pathspec and self._named is None):
            return commit.parents
        return list(dict.fromkeys(filter(None, map(self._nearest_change, self._simplify(commit)[1]))))

    def _nearest_change(self, id: str) -> str | None:
        while id not in self._hidden:
            changes, parents = self._simplify(self._objects.commit(id))
            if changes:
                break
            if not parents:
                return None
            id = parents[0]
        return id

    def edges(self, commit: Commit) -> list[str]:
        """The parents that a graph draws lines to."""
        parents = self.parents(commit)[: 1 if self._first_parent else None]
        return [id for id in parents if self.shows(self._objects.commit(id))]
