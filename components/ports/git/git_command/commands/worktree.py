"""`git worktree`."""

import itertools
import os
import shutil

from git_command.commands import branch
from git_command.commands.declare import command, subcommands
from git_command.commands.status import Status
from git_command.commands.switch import guess_remote
from git_command.errors import Fatal
from git_command.files import checkout
from git_command.files.pathspec import Pathspec
from git_command.files.worktree import Worktree
from git_command.history import revisions
from git_command.options import Args
from git_command.storage import disk
from git_command.storage.objects import ZERO
from git_command.storage.refs import HEADS
from git_command.storage.repository import Repository
from git_command.text import note, say

subcommands("worktree")


@command()
def worktree__add(repo: Repository, args: Args) -> None:
    """usage: git worktree add [OPTION]... FOLDER [COMMIT]
    Check out another branch of this repository in another folder.

      -b NAME                  a new branch
      -d, --detach
      -f, --force              even if the branch is checked out already
      -q, --quiet
    """
    typed, *rest = args.take(1, 2)
    root, new = os.path.realpath(typed), args.get("-b")
    if os.path.lexists(root) and (not os.path.isdir(root) or os.listdir(root)):
        raise Fatal(f"'{typed}' already exists")
    start, own = rest[0] if rest else "HEAD", os.path.basename(root)
    if not (rest or new or "-d" in args):
        start, new = (own, None) if repo.refs.read(HEADS + own) else (start, own)
    elif not (new or revisions.lookup(repo, start)) and (remote := guess_remote(repo, start)):
        start, new = remote, start
    if not (commit := revisions.find(repo, start)):
        raise Fatal(f"invalid reference: {start}")
    name = new or (start if "-d" not in args and repo.refs.read(HEADS + start) else None)
    if new:
        branch.check_new(repo, new, force=False)
        branch.create(repo, new, start)
    elif name and "-f" not in args and (place := repo.checked_out_at(name)):
        raise Fatal(f"'{name}' is already checked out at '{place}'")
    candidates = (f"{repo.common_dir}/worktrees/{own}{number or ''}" for number in itertools.count())
    git_dir = next(path for path in candidates if not os.path.exists(path))
    files = {
        "commondir": "../..",
        "gitdir": f"{root}/.git",
        "HEAD": f"ref: {HEADS}{name}" if name else commit,
    }
    for file, line in files.items():
        disk.replace(f"{git_dir}/{file}", f"{line}\n")
    disk.replace(f"{root}/.git", f"gitdir: {git_dir}\n")
    added = Repository(git_dir, root)
    checkout.force(Worktree(added), repo.objects.files(commit))
    added.index.save()
    if "-q" not in args:
        what = (
            f"new branch '{new}'"
            if new
            else f"checking out '{name}'"
            if name
            else f"detached HEAD {repo.abbreviate(commit)}"
        )
        note(f"Preparing worktree ({what})")
        say(f"HEAD is now at {repo.summary(commit)}")


@command()
def worktree__list(repo: Repository, args: Args) -> None:
    """usage: git worktree list [--porcelain]
    List the working trees.

      --porcelain
    """
    args.take(0, 0)
    checkouts = repo.checkouts()
    for root, git_dir in checkouts.items():
        other = Repository(git_dir, root)
        head, name = other.refs.head or ZERO, other.refs.branch
        if "--porcelain" in args:
            state = f"HEAD {head}\n" + (f"branch {HEADS}{name}" if name else "detached")
            say(f"worktree {root}\n{state if other.top else 'bare'}\n")
        else:
            state = f"{repo.abbreviate(head)} " + (f"[{name}]" if name else "(detached HEAD)")
            say(
                f"{root:<{max(map(len, checkouts))}}  {state if other.top else '(bare)'}"
                + " prunable" * (not os.path.exists(root))
            )


@command()
def worktree__remove(repo: Repository, args: Args) -> None:
    """usage: git worktree remove [-f] FOLDER
    Delete a working tree.

      -f, --force              even if it has local changes
    """
    [typed] = args.take(1, 1)
    git_dir = repo.checkouts().get(root := os.path.realpath(typed))
    if git_dir is None or git_dir == repo.common_dir:
        raise Fatal(f"'{typed}' is {'a main' if git_dir else 'not a'} working tree")
    if os.path.exists(f"{git_dir}/locked"):
        raise Fatal("cannot remove a locked working tree")
    if os.path.exists(root):
        status = Status(Worktree(Repository(git_dir, root)), Pathspec(), "normal")
        if "-f" not in args and any(status.short(branch=False, relative=False)):
            raise Fatal(f"'{typed}' contains modified or untracked files, use --force to delete it")
        shutil.rmtree(root)
    shutil.rmtree(git_dir)


@command()
def worktree__prune(repo: Repository, args: Args) -> None:
    """usage: git worktree prune
    Forget the working trees whose folders are gone.
    """
    args.take(0, 0)
    for root, git_dir in repo.checkouts().items():
        if git_dir != repo.common_dir and not (
            os.path.exists(f"{root}/.git") or os.path.exists(f"{git_dir}/locked")
        ):
            shutil.rmtree(git_dir)
