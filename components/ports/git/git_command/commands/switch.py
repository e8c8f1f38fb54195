"""`git switch`, `restore`, and `checkout`, which does the work of both."""

from unixkit.errors import UsageError

from git_command import programs
from git_command.commands import branch
from git_command.commands.commit import unknown_paths
from git_command.commands.declare import command
from git_command.diffs.changes import compare
from git_command.errors import Failure, Fatal
from git_command.files import checkout as files
from git_command.files.pathspec import Pathspec
from git_command.files.worktree import Worktree
from git_command.history import revisions, tracking
from git_command.merges.committing import end_operation
from git_command.merges.rebasing import Rebase
from git_command.merges.text import merge_text
from git_command.merges.trees import make_rules
from git_command.options import Args
from git_command.storage.objects import ZERO, Entry
from git_command.storage.refs import HEADS, REMOTES
from git_command.storage.repository import Repository
from git_command.text import note, plural, quote, say

_SWITCH_OPTIONS = """
  -d, --detach
  --orphan=NAME            a branch with no history
  -t, --track
  --no-track
  -q, --quiet
"""
_CONFLICT_OPTIONS = """
  --ours                   take our version of files in conflict
  --theirs
  --conflict=STYLE         mark their conflicts again: merge, diff3 or zdiff3
"""


def move_head(repo: Repository, target: str, label: str) -> None:
    """Point HEAD at a branch's full name or a commit, in the words that `-` later looks for in the log."""
    repo.refs.point("HEAD", target, f"checkout: moving from {repo.refs.branch or repo.refs.head} to {label}")


def move_files(tree: Worktree, commit: str | None, *, force: bool = False) -> None:
    repo = tree.repo
    if force:
        files.force(tree, repo.objects.files(commit))
    elif repo.index.conflicts:
        for path in repo.index.conflicts:
            say(f"{path}: needs merge")
        raise Failure("error: you need to resolve your current index first")
    else:
        files.switch(tree, repo.objects.files(repo.refs.head), repo.objects.files(commit), "checkout")
    repo.index.save()


def guess_remote(repo: Repository, name: str) -> str | None:
    """The one remote-tracking branch of this name."""
    found = [
        f"{r}/{name}" for r in repo.config.subsections("remote") if repo.refs.read(f"{REMOTES}{r}/{name}")
    ]
    return found[0] if len(found) == 1 else None


def _switch(
    repo: Repository, args: Args, start: str | None, new: str | None, *, reset: bool, force: bool
) -> None:
    """Go to `start`, or to a `new` branch that starts there."""
    start = revisions.branch_name(repo, start or "HEAD")
    if not new and "-t" in args and "/" in start:
        new = start.removeprefix("refs/").removeprefix("remotes/").partition("/")[2]
    elif not (new or "-d" in args or revisions.lookup(repo, start)) and (remote := guess_remote(repo, start)):
        new, start = start, remote
    name = new or args.get("--orphan")
    if name:
        branch.check_new(repo, name, force=reset)
    elif "-d" not in args:
        name = repo.refs.branch if start == "HEAD" else start if repo.refs.read(HEADS + start) else None
    commit = repo.refs.read(HEADS + start) or revisions.find(repo, start)
    if not commit and not (start == "HEAD" and (new or "--orphan" in args)):
        raise Fatal(f"invalid reference: {start}")
    old, old_name, existed = repo.refs.head, repo.refs.branch, bool(new and repo.refs.read(HEADS + new))
    if name and name != old_name and (place := repo.checked_out_at(name)):
        raise Fatal(f"'{name}' is already checked out at '{place}'")

    tree, is_quiet = Worktree(repo), "-q" in args
    if force or not (new and start == "HEAD"):
        move_files(tree, commit, force=force)
        for change in (
            [] if is_quiet or force else compare(repo.objects.files(commit), tree.snapshot(Pathspec()))
        ):
            say(f"{change.status}\t{quote(change.path)}")
    news = branch.create(repo, new, start, track=branch.wants_tracking(args)) if new and commit else None
    if name or start != "HEAD" or "-d" in args:
        move_head(repo, HEADS + name if name else commit or "", name or start)
    end_operation(repo)
    if not is_quiet:
        if old and not old_name and old != commit:
            note(f"Previous HEAD position was {repo.summary(old)}")
        if not name:
            note(f"HEAD is now at {repo.summary(commit or '')}")
        elif name == old_name:
            note(f"Reset branch '{name}'" if new else f"Already on '{name}'")
        else:
            is_new = (new or "--orphan" in args) and not existed
            note(
                f"Switched to {'a new ' if is_new else ''}branch '{name}'".replace(
                    "to branch", "to and reset branch", existed
                )
            )
        if (
            news := news
            or ((not new or existed) and (drift := tracking.drift(repo, name)) and drift.report)
            or None
        ):
            say(news)
    programs.hook(repo, "post-checkout", old or ZERO, commit or ZERO, "1")


@command(_SWITCH_OPTIONS)
def switch(repo: Repository, args: Args) -> None:
    """usage: git switch [OPTION]... [BRANCH | START]
    Change to another branch. `-` is the last one.

      -c, --create=NAME
      -C, --force-create=NAME
      -f, --force, --discard-changes
    """
    start, new = next(iter(args.take(0, 1)), None), args.get("-c") or args.get("-C")
    if not (start or new or args.any("-d", "--orphan")):
        raise Fatal("missing branch or commit argument")
    for doing, is_under_way in (
        ("merging", repo.read("MERGE_HEAD")),
        ("rebasing", Rebase(repo).is_active),
        ("cherry-picking", repo.read("CHERRY_PICK_HEAD")),
    ):
        if is_under_way:
            raise Fatal(f"cannot switch branch while {doing}")
    if start and not (new or args.any("-d", "-t")):
        name = revisions.branch_name(repo, start)
        if not repo.refs.read(HEADS + name) and revisions.lookup(repo, name):
            raise Fatal(
                f"a branch is expected, got '{start}'\nhint: To detach HEAD at the commit, use --detach."
            )
    if orphan := args.get("--orphan"):
        branch.check_new(repo, orphan, force=False)
        move_files(Worktree(repo), None, force="-f" in args)
        move_head(repo, HEADS + orphan, orphan)
        if "-q" not in args:
            note(f"Switched to a new branch '{orphan}'")
    else:
        _switch(repo, args, start, new, reset="-C" in args, force="-f" in args)


@command(_SWITCH_OPTIONS, _CONFLICT_OPTIONS)
def checkout(repo: Repository, args: Args) -> None:
    """usage: git checkout [OPTION]... [BRANCH | COMMIT] [--] [PATHSPEC]...
    Change to another branch or commit. With paths, take those files from the index or the commit instead.

      -b NAME                  a new branch
      -B NAME                  the same, even if there is one
      -f, --force              throw local changes away
    """
    words, new = args.operands, args.get("-b") or args.get("-B")
    first = revisions.branch_name(repo, words[0]) if words else ""
    may_guess = len(args.words) == 1 and not revisions.looks_like_path(first) and guess_remote(repo, first)
    is_revision = bool(words) and bool(
        new or args.paths is not None or may_guess or revisions.find(repo, first, "tree")
    )
    source, paths = (first if is_revision else None), args.words[is_revision:]
    if not paths:
        if source or new or args.any("-f", "-d", "--orphan"):
            _switch(repo, args, source, new, reset="-B" in args, force="-f" in args)
        return
    if new or args.any("-d", "--orphan"):
        raise Fatal("Cannot update paths and switch to a branch at the same time.")
    count = _restore(repo, args, source, paths, index=bool(source), worktree=True, overlay=True)
    if args.paths is None and "-q" not in args:
        origin = repo.abbreviate(revisions.resolve(repo, source, "tree")) if source else "the index"
        note(f"Updated {plural(count, 'path')} from {origin}")


@command(_CONFLICT_OPTIONS)
def restore(repo: Repository, args: Args) -> None:
    """usage: git restore [OPTION]... [--] PATHSPEC...
    Put files back as they are in the index or in a commit.

      -s, --source=COMMIT
      -S, --staged             restore the index, by default from HEAD
      -W, --worktree           restore the working tree, which is the default
      -q, --quiet
    """
    if not args.words:
        raise Fatal("you must specify path(s) to restore")
    source = args.get("-s", "HEAD") if args.any("-s", "-S") else None
    _restore(
        repo,
        args,
        source,
        args.words,
        index="-S" in args,
        worktree="-W" in args or "-S" not in args,
        overlay=False,
    )


def _restore(
    repo: Repository,
    args: Args,
    source: str | None,
    words: list[str],
    *,
    index: bool,
    worktree: bool,
    overlay: bool,
) -> int:
    """With `overlay`, files that the source lacks are left alone. Return how many files were written."""
    tree, pathspec = Worktree(repo), Pathspec.parse(repo, words)
    if source and not revisions.find(repo, source, "tree"):
        raise Fatal(f"invalid reference: {source}" if overlay else f"could not resolve {source}")
    versions = repo.objects.flatten(revisions.resolve(repo, source, "tree")) if source else repo.index.entries
    unknown_paths(pathspec, known := {*versions, *([] if source and overlay else repo.index.paths())})
    wanted = {path: versions.get(path) for path in sorted(pathspec.select(known))}
    unmerged = [] if source else [path for path in wanted if path in repo.index.conflicts]
    wanted |= {path: _side(repo, args, path, may_be_absent=not overlay) for path in unmerged}
    stale = [path for path, entry in wanted.items() if worktree and tree.entry(path) != entry]
    for path in sorted(stale, key=lambda path: bool(wanted[path])):
        if not (entry := wanted[path]):
            tree.delete(path)
        elif index or entry == repo.index.entries.get(path):
            tree.check_out(path, entry)
        else:
            tree.write(path, entry)
    for path, entry in wanted.items() if index else ():
        repo.index.put(path, entry)
    repo.index.save()
    return len(stale)


def _side(repo: Repository, args: Args, path: str, *, may_be_absent: bool) -> Entry | None:
    """The version of a file in conflict that the options choose."""
    base, ours, theirs = repo.index.conflicts[path]
    if style := args.get("--conflict"):
        if style not in ("merge", "diff3", "zdiff3"):
            raise UsageError(f"unknown style '{style}' given for 'merge.conflictstyle'")
        if not (ours and theirs):
            raise Failure(f"error: path '{path}' does not have necessary versions")
        repo.config.override("merge.conflictStyle", style)
        old, mine, other = map(repo.objects.content, (base, ours, theirs))
        text = merge_text(old, mine, other, make_rules(repo, "base", "ours", "theirs"))[0]
        return Entry(ours.mode, repo.objects.write("blob", text))
    if not (side := args.last_of("--ours", "--theirs")):
        raise Failure(f"error: path '{path}' is unmerged")
    entry = ours if side == "--ours" else theirs
    if not (entry or may_be_absent):
        raise Failure(f"error: path '{path}' does not have {side[2:-1]} version")
    return entry
