"""`git reset`."""

from git_command.commands.declare import command
from git_command.diffs.changes import unstaged_changes
from git_command.errors import Failure, Fatal
from git_command.files import checkout
from git_command.files.pathspec import Pathspec
from git_command.files.worktree import Worktree
from git_command.history import revisions
from git_command.merges.committing import end_operation
from git_command.options import Args
from git_command.storage.objects import Snapshot
from git_command.storage.repository import Repository
from git_command.text import quote, say


def move_branch(repo: Repository, commit: str, label: str) -> None:
    if head := repo.refs.head:
        repo.refs.set("ORIG_HEAD", head)
    repo.refs.set("HEAD", commit, f"reset: moving to {label}")


def abandon(repo: Repository, commit: str, label: str = "") -> None:
    """Give up an operation and go back to `commit`, keeping the local changes from before it."""
    checkout.abandon(Worktree(repo), repo.objects.files(commit))
    repo.index.save()
    move_branch(repo, commit, label or commit)
    end_operation(repo)


@command()
def reset(repo: Repository, args: Args) -> None:
    """usage: git reset [OPTION]... [COMMIT] [--] [PATHSPEC]...
    Move the branch to a commit. With paths, only make the index have those files as the commit does.

      --soft                   leave the index and the working tree
      --mixed                  reset the index, which is the default
      --hard                   reset both
      --keep                   reset both, but keep local changes, or fail
      --merge                  reset both, but keep unstaged changes, or fail
      -q, --quiet
    """
    tips, words = revisions.split(repo, args)
    if len(tips) > 1:
        raise revisions.unknown(tips[1].name)
    mode = args.last_of("--soft", "--mixed", "--hard", "--keep", "--merge") or "--mixed"
    label, id = tips[0][:2] if tips else ("HEAD", repo.refs.head)
    if words and mode != "--mixed":
        raise Fatal(f"Cannot do {mode[2:]} reset with paths.")
    commit = revisions.resolve(repo, id) if id and not words else None
    files = repo.objects.flatten(revisions.resolve(repo, id, "tree")) if id else {}
    if mode != "--soft":
        _reset_files(Worktree(repo), mode, files, Pathspec.parse(repo, words), quiet="-q" in args)
    elif repo.read("MERGE_HEAD") or repo.index.conflicts:
        raise Fatal("Cannot do a soft reset in the middle of a merge.")
    if commit:
        move_branch(repo, commit, label)
        if mode == "--hard" and "-q" not in args:
            say(f"HEAD is now at {repo.summary(commit)}")
    if not words:
        end_operation(repo)


def _reset_files(tree: Worktree, mode: str, files: Snapshot, pathspec: Pathspec, *, quiet: bool) -> None:
    repo, index = tree.repo, tree.index
    if mode == "--hard":
        checkout.force(tree, files)
    elif mode == "--merge":
        checkout.abandon(tree, files)
    else:
        if mode == "--keep":
            try:
                checkout.switch(tree, repo.objects.files(repo.refs.head), files, "reset")
            except checkout.WouldOverwrite as error:
                raise Failure(str(error), 128) from None
        for path in pathspec.select({*index.paths(), *files}):
            index.put(path, files.get(path))
    changes = unstaged_changes(tree, Pathspec()) if mode == "--mixed" and not quiet else []
    index.save()
    if changes:
        say("Unstaged changes after reset:\n" + "\n".join(f"{c.status}\t{quote(c.path)}" for c in changes))
