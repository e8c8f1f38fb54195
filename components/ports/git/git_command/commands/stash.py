"""`git stash`."""

import re

from git_command.commands.commit import unknown_paths
from git_command.commands.declare import COMMANDS, command, subcommands
from git_command.commands.log import LOG_OPTIONS, print_reflog
from git_command.commands.reset import move_branch
from git_command.commands.status import Status
from git_command.diffs.changes import compare
from git_command.diffs.options import DIFF_OPTIONS, parse_diff_options
from git_command.diffs.printing import Differ
from git_command.errors import Failure, Fatal
from git_command.files import checkout
from git_command.files.ignore import Ignores
from git_command.files.pathspec import Pathspec
from git_command.files.untracked import find_untracked
from git_command.files.worktree import Worktree
from git_command.history import revisions
from git_command.history.pretty import Pretty
from git_command.merges import stashes
from git_command.merges.trees import Merge, make_rules
from git_command.options import Args
from git_command.storage.refs import STASH
from git_command.storage.repository import Repository
from git_command.text import say

subcommands("stash", default="push")

_SAVE_OPTIONS = """
  -m, --message=TEXT
  -u, --include-untracked
  -a, --all                ignored files too
  -k, --keep-index         leave what is staged in place
  -S, --staged             only what is staged
  -q, --quiet
"""
_APPLY_OPTIONS = """
  --index                  also stage again what was staged
  -q, --quiet
"""


@command(_SAVE_OPTIONS)
def stash__push(repo: Repository, args: Args) -> None:
    """usage: git stash [push] [OPTION]... [--] [PATHSPEC]...
    Save the local changes, and take them out of the working tree.
    """
    _save(repo, args, Pathspec.parse(repo, args.words), args.get("-m", ""))


@command(_SAVE_OPTIONS)
def stash__save(repo: Repository, args: Args) -> None:
    """usage: git stash save [OPTION]... [MESSAGE]
    The older form of push.
    """
    _save(repo, args, Pathspec(), " ".join(args.words) or args.get("-m", ""))


def _save(repo: Repository, args: Args, pathspec: Pathspec, message: str) -> None:
    tree, index, objects, head = Worktree(repo), repo.index, repo.objects, repo.refs.head
    untracked: list[str] = []
    if args.any("-u", "-a"):
        found = find_untracked(tree, pathspec, Ignores(repo, standard="-a" not in args)).untracked
        untracked = [path for path in found if not path.endswith("/")]
    else:
        unknown_paths(pathspec, set(index.paths()))
    if not (stash := stashes.create(tree, pathspec, message, untracked, staged="-S" in args)):
        if "-q" not in args:
            say("No local changes to save")
        return
    base, staged = objects.files(head), index.staged()
    if "-S" in args:
        now = staged | {
            path: entry
            for path in checkout.differing(base, staged)
            if (entry := tree.entry(path, store=True))
        }
        undone = Merge(repo, staged, now, base, make_rules(repo, "", "", ""))
        if undone.conflicts:
            raise Failure("error: Cannot remove worktree changes")
    subject = objects.commit(stash).message
    repo.refs.set(STASH, stash, subject)
    if "-q" not in args:
        say(f"Saved working directory and index state {subject}")
    for path in untracked:
        tree.delete(path)
    kept = staged if "-k" in args else base
    if "-S" in args:
        checkout.apply(tree, {path: undone.files.get(path) for path in checkout.differing(base, staged)})
        index.reset(base)
    elif pathspec:
        checkout.apply(tree, {path: kept.get(path) for path in pathspec.select({*base, *index.entries})})
    else:
        checkout.force(tree, kept)
        move_branch(repo, head or "", "HEAD")
    index.save()


def _chosen(repo: Repository, words: list[str]) -> tuple[str, str, int | None]:
    """A stash's name, its commit, and its place in the list if it has one."""
    if len(words) > 1:
        raise Failure(f"Too many revisions specified: {' '.join(words)}")
    if not words and not repo.refs.read(STASH):
        raise Failure("No stash entries found.")
    name = words[0] if words else "0"
    name = f"{STASH}@{{{name}}}" if name.isdecimal() and len(name) < 4 else name
    if not (id := revisions.find(repo, name)):
        raise Failure(f"error: {name} is not a valid reference")
    if len(repo.objects.commit(id).parents) < 2:
        raise Fatal(f"'{name}' is not a stash-like commit")
    place = re.fullmatch(r"(?:refs/)?stash(?:@\{(\d+)\})?", name)
    return name, id, place and int(place[1] or 0)


def _apply(repo: Repository, stash: str, *, with_index: bool, quiet: bool) -> bool:
    tree = Worktree(repo)
    try:
        return stashes.apply(tree, stash, with_index=with_index, quiet=quiet)
    finally:
        if not quiet:
            say("\n".join(Status(tree, Pathspec()).long()))


def _drop(repo: Repository, name: str, id: str, place: int | None, *, quiet: bool) -> None:
    if place is None:
        raise Failure(f"error: '{name}' is not a stash reference")
    log = repo.refs.log(STASH)
    dropped = log.pop(place)
    if place:
        log[place - 1] = log[place - 1]._replace(old=dropped.old)
    if log:
        repo.refs.point(STASH, log[0].new)
        repo.refs.write_log(STASH, log)
    else:
        repo.refs.delete(STASH)
    if not quiet:
        say(f"Dropped {name} ({id})")


@command(_APPLY_OPTIONS)
def stash__apply(repo: Repository, args: Args) -> int:
    """usage: git stash apply [OPTION]... [STASH]
    Bring saved changes back, and keep them in the list.
    """
    return int(
        not _apply(repo, _chosen(repo, args.words)[1], with_index="--index" in args, quiet="-q" in args)
    )


@command(_APPLY_OPTIONS)
def stash__pop(repo: Repository, args: Args) -> int:
    """usage: git stash pop [OPTION]... [STASH]
    Bring saved changes back, and drop them from the list unless there is a conflict.
    """
    chosen, is_applied = _chosen(repo, args.words), False
    try:
        is_applied = _apply(repo, chosen[1], with_index="--index" in args, quiet="-q" in args)
    finally:
        if not is_applied:
            say("The stash entry is kept in case you need it again.")
    if is_applied:
        _drop(repo, *chosen, quiet="-q" in args)
    return int(not is_applied)


@command()
def stash__drop(repo: Repository, args: Args) -> None:
    """usage: git stash drop [STASH]
    Forget saved changes.

      -q, --quiet
    """
    _drop(repo, *_chosen(repo, args.words), quiet="-q" in args)


@command()
def stash__clear(repo: Repository, args: Args) -> None:
    """usage: git stash clear
    Forget all saved changes.
    """
    args.take(0, 0)
    repo.refs.delete(STASH)


@command()
def stash__create(repo: Repository, args: Args) -> None:
    """usage: git stash create [MESSAGE]
    Print the id of a commit that has the local changes, and change nothing.
    """
    if stash := stashes.create(Worktree(repo), Pathspec(), " ".join(args.words)):
        say(stash)


@command()
def stash__branch(repo: Repository, args: Args) -> int:
    """usage: git stash branch NAME [STASH]
    Bring saved changes back on a new branch, which starts where they were made.
    """
    name, *words = args.take(1, 2)
    stash, id, _ = _chosen(repo, words)
    return COMMANDS["checkout"](["-b", name, repo.objects.commit(id).parents[0]]) or stash__pop(
        ["--index", stash]
    )


@command(*LOG_OPTIONS, rewrite=lambda words: ["--first-parent", *words])
def stash__list(repo: Repository, args: Args) -> None:
    """usage: git stash list [OPTION]...
    List the saved changes, the newest first.
    """
    if id := repo.refs.read(STASH):
        print_reflog(repo, args, Pretty.parse(repo, args, "%gd: %gs"), [revisions.Tip(STASH, id)], Pathspec())


@command(DIFF_OPTIONS.replace("-p, -u,", "-p,"))
def stash__show(repo: Repository, args: Args) -> None:
    """usage: git stash show [OPTION]... [STASH]
    Show saved changes, by default as --stat does.

      -u, --include-untracked
    """
    id = _chosen(repo, args.words)[1]
    base, _, *untracked = repo.objects.commit(id).parents
    files = repo.objects.files(id) | (repo.objects.files(untracked[0]) if untracked and "-u" in args else {})
    options = parse_diff_options(args, repo.config, repo.prefix, "stat")
    Differ(repo, options).print(compare(repo.objects.files(base), files))
