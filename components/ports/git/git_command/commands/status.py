"""`git status`, in its long, short and porcelain forms."""

from collections.abc import Iterable, Iterator

from git_command.commands.declare import command
from git_command.diffs.changes import Change, staged_changes, unstaged_changes
from git_command.diffs.options import DiffOptions
from git_command.diffs.printing import Differ
from git_command.diffs.renames import find_renames
from git_command.files.pathspec import Pathspec
from git_command.files.untracked import Found, find_untracked
from git_command.files.worktree import Worktree
from git_command.history.tracking import drift
from git_command.merges import progress
from git_command.options import Args
from git_command.storage.index import Stages
from git_command.storage.objects import SUBMODULE, ZERO, Entry
from git_command.storage.refs import STASH
from git_command.storage.repository import Repository, open_at
from git_command.text import quote, say

_LABELS = {"A": "new file", "D": "deleted", "M": "modified", "R": "renamed", "T": "typechange"}
# By which of the three stages there are.
_CONFLICTS = {
    (True, False, False): ("DD", "both deleted"),
    (False, True, False): ("AU", "added by us"),
    (True, True, False): ("UD", "deleted by them"),
    (False, False, True): ("UA", "added by them"),
    (True, False, True): ("DU", "deleted by us"),
    (False, True, True): ("AA", "both added"),
    (True, True, True): ("UU", "both modified"),
}


def _conflict(stages: Stages) -> tuple[str, str]:
    return _CONFLICTS[bool(stages[0]), bool(stages[1]), bool(stages[2])]


class Status:
    """`untracked` is `no`, `normal` or `all`."""

    def __init__(
        self,
        tree: Worktree,
        pathspec: Pathspec,
        untracked: str = "",
        *,
        ignored: bool = False,
        renames: bool = True,
    ) -> None:
        self._tree = tree
        self._repo = repo = tree.repo
        self._head = repo.refs.head
        self._mode = untracked or repo.config.get("status.showUntrackedFiles", "normal")
        self.conflicts = {
            path: tree.index.conflicts[path] for path in sorted(pathspec.select(tree.index.conflicts))
        }
        self.staged = [
            c for c in staged_changes(tree.index, repo.objects.files(self._head), pathspec) if not c.mark
        ]
        self.unstaged = unstaged_changes(tree, pathspec)
        if renames:
            self.staged, self.unstaged = (
                find_renames(repo.objects, each) for each in (self.staged, self.unstaged)
            )
        self._inner = dict(_changed_submodules(tree, pathspec))
        for path in self._inner.keys() - {change.path for change in self.unstaged}:
            self.unstaged.append(Change(path, tree.index.entries[path], tree.index.entries[path]))
        self.unstaged.sort(key=lambda change: change.path)
        self.others = Found([], [])
        if self._mode != "no":
            self.others = find_untracked(tree, pathspec, folders=self._mode != "all", ignored=ignored)

    def _name(self, path: str) -> str:
        return quote(self._repo.relative(path))

    def long(self, *, first: str = "No commits yet") -> Iterator[str]:
        repo = self._repo
        yield progress.position(repo)
        if self._head and (tracking := drift(repo, repo.refs.branch)):
            yield f"{tracking.report}\n"
        yield from progress.operation(repo)
        if not self._head:
            yield f"\n{first}\n"
        unstage = [
            'use "git restore --staged <file>..." to unstage'
            if self._head
            else 'use "git rm --cached <file>..." to unstage'
        ]
        unstage = [] if repo.read("MERGE_HEAD") or repo.read("CHERRY_PICK_HEAD") else unstage
        yield from self._section("Changes to be committed", unstage, map(self._change, self.staged))
        codes = {_conflict(stages)[0] for stages in self.conflicts.values()}
        how = 'add/rm <file>..." as appropriate' if codes & {"UD", "DU", "DD"} else 'add <file>..."'
        how = 'rm <file>..."' if codes == {"DD"} else how
        rows = (
            f"{_conflict(stages)[1] + ':':<17}{self._name(path)}" for path, stages in self.conflicts.items()
        )
        yield from self._section("Unmerged paths", [*unstage, f'use "git {how} to mark resolution'], rows)
        verb = "add" if all(change.new for change in self.unstaged) else "add/rm"
        advice = [
            f'use "git {verb} <file>..." to update what will be committed',
            'use "git restore <file>..." to discard changes in working directory',
        ]
        advice += ["commit or discard the untracked or modified content in submodules"] * bool(self._inner)
        rows = (self._change(change) + self._remarks(change) for change in self.unstaged)
        yield from self._section("Changes not staged for commit", advice, rows)
        for title, add, paths in zip(("Untracked", "Ignored"), ("add", "add -f"), self.others, strict=True):
            advice = [f'use "git {add} <file>..." to include in what will be committed']
            yield from self._section(f"{title} files", advice, map(self._name, paths))
        yield from self._conclusion()

    def _change(self, change: Change) -> str:
        names = " -> ".join(map(self._name, filter(None, [change.source, change.path])))
        return f"{_LABELS[change.status] + ':':<12}{names}"

    def _remarks(self, change: Change) -> str:
        has_moved = change.status == "M" and _is_submodule(change.new) and change.old != change.new
        remarks = ["new commits"] * has_moved + [
            f"{kind} content" for kind in self._inner.get(change.path, [])
        ]
        return f" ({', '.join(remarks)})" if remarks else ""

    def _section(self, title: str, advice: list[str], rows: Iterable[str]) -> Iterator[str]:
        if lines := [f"\t{row}" for row in rows]:
            advice = advice if self._repo.config.flag("advice.statusHints", True) else []
            yield from (f"{title}:", *(f"  ({text})" for text in advice), *lines, "")

    def _conclusion(self) -> Iterator[str]:
        if self.staged or (self._repo.read("MERGE_HEAD") and not self.conflicts):
            yield from ["Untracked files not listed (use -u option to show untracked files)"] * (
                self._mode == "no"
            )
        elif self.unstaged or self.conflicts:
            yield 'no changes added to commit (use "git add" and/or "git commit -a")'
        elif self.others.untracked:
            yield 'nothing added to commit but untracked files present (use "git add" to track)'
        elif not self._head:
            yield 'nothing to commit (create/copy files and use "git add" to track)'
        else:
            yield "nothing to commit" + (
                " (use -u to show untracked files)" if self._mode == "no" else ", working tree clean"
            )

    def _tracked(self) -> list[tuple[str, Change | None, Change | None]]:
        staged, unstaged = ({change.path: change for change in each} for each in (self.staged, self.unstaged))
        return [
            (path, staged.get(path), unstaged.get(path))
            for path in sorted({*staged, *unstaged, *self.conflicts})
        ]

    def short(self, *, branch: bool, relative: bool, zero: bool = False) -> Iterator[str]:
        def name(path: str) -> str:
            return path if zero else quote(self._repo.relative(path) if relative else path, spaces=True)

        if branch:
            line = self._repo.refs.branch or "HEAD (no branch)"
            if tracking := drift(self._repo, self._repo.refs.branch):
                line += f"...{tracking.upstream}" + (tracking.brief and f" [{tracking.brief}]")
            yield f"## {line}" if self._head else f"## No commits yet on {line}"
        for path, *sides in self._tracked():
            code = (
                _conflict(self.conflicts[path])[0]
                if path in self.conflicts
                else "".join(c.status if c else " " for c in sides)
            )
            if relative and path in self._inner and sides[1] and sides[1].old == sides[1].new:
                code = code[0] + ("m" if "modified" in self._inner[path] else "?")
            names = [*(name(c.source) for c in sides if c and c.source), name(path)]
            yield f"{code} " + ("\0".join(names[::-1]) if zero else " -> ".join(names))
        for code, paths in zip(("??", "!!"), self.others, strict=True):
            yield from (f"{code} {name(path)}" for path in paths)

    def version_2(self, *, branch: bool, zero: bool) -> Iterator[str]:
        name = str if zero else self._name
        if branch:
            yield f"# branch.oid {self._head or '(initial)'}"
            yield f"# branch.head {self._repo.refs.branch or '(detached)'}"
            if tracking := drift(self._repo, self._repo.refs.branch):
                yield f"# branch.upstream {tracking.upstream}"
                yield from [] if tracking.gone else [f"# branch.ab +{tracking.ahead} -{tracking.behind}"]
        for path, staged, unstaged in self._tracked():
            if path in self.conflicts:
                continue
            indexed = staged.new if staged else unstaged and unstaged.old
            fields = _fields(
                [staged.old if staged else indexed, indexed], unstaged.new if unstaged else indexed
            )
            code = "".join(change.status if change else "." for change in (staged, unstaged))
            if moved := next((change for change in (staged, unstaged) if change and change.source), None):
                names = ("\0" if zero else "\t").join(map(name, (path, moved.old_path)))
                yield f"2 {code} {fields} R{moved.similarity} {names}"
            else:
                yield f"1 {code} {fields} {name(path)}"
        for path, stages in self.conflicts.items():
            yield f"u {_conflict(stages)[0]} {_fields(list(stages), self._tree.entry(path))} {name(path)}"
        for code, paths in zip("?!", self.others, strict=True):
            yield from (f"{code} {name(path)}" for path in paths)


def _changed_submodules(tree: Worktree, pathspec: Pathspec) -> Iterator[tuple[str, list[str]]]:
    """Those with files that are `modified` or `untracked`."""
    for path in pathspec.select(
        path for path, entry in tree.index.entries.items() if entry.mode == SUBMODULE
    ):
        if tree.is_folder(path) and (inner := open_at(f"{tree.root}/{path}")) and inner.top:
            found = Status(Worktree(inner), Pathspec())
            kinds = ["modified"] * bool(found.staged or found.unstaged) + ["untracked"] * bool(
                found.others.untracked
            )
            yield from [(path, kinds)] if kinds else []


def _is_submodule(entry: Entry | None) -> bool:
    return entry is not None and entry.mode == SUBMODULE


def _fields(stored: list[Entry | None], on_disk: Entry | None) -> str:
    kind = f"S{'.' if on_disk == stored[-1] else 'C'}.." if _is_submodule(on_disk) else "N..."
    modes = (f"{entry.mode if entry else 0:06o}" for entry in (*stored, on_disk))
    return " ".join([kind, *modes, *(entry.id if entry else ZERO for entry in stored)])


@command()
def status(repo: Repository, args: Args) -> None:
    """usage: git status [OPTION]... [--] [PATHSPEC]...
    Show what is staged, what is changed and what is untracked.

      -s, --short
      --long
      --porcelain[=VERSION]    the short form with paths from the root (v1), or with modes and ids (v2)
      -b, --branch             in those forms, also the branch and its upstream
      -u[MODE], --untracked-files[=MODE]  no, normal or all
      --ignored[=MODE]         also ignored files: traditional or no
      --renames
      --no-renames
      --show-stash
      -v, --verbose            also the staged diff
      -z                       end entries with NUL, and don't quote paths
    """
    untracked = args.choice("-u", ("no", "normal", "all"), "all") if "-u" in args else ""
    ignored = "--ignored" in args and args.choice("--ignored", ("traditional", "no")) != "no"
    tree, zero = Worktree(repo), "-z" in args
    renames = args.toggle("--renames", repo.config.flag("status.renames", True))
    found = Status(tree, Pathspec.parse(repo, args.words), untracked, ignored=ignored, renames=renames)
    tree.remember()
    form = args.last_of("-s", "--long", "--porcelain") or ("--porcelain" if zero else "--long")
    if form == "--long":
        lines = found.long()
    elif args.choice("--porcelain", ("v1", "v2", "1", "2")).endswith("2"):
        lines = found.version_2(branch="-b" in args, zero=zero)
    else:
        lines = found.short(branch="-b" in args, relative=form == "-s", zero=zero)
    for line in lines:
        say(line, "\0" if zero else "\n")
    if form == "--long" and "-v" in args:
        Differ(repo, DiffOptions({"patch"})).print(found.staged)
    if form == "--long" and "--show-stash" in args and (count := len(repo.refs.log(STASH))):
        say(f"Your stash currently has {count} {'entry' if count == 1 else 'entries'}")
