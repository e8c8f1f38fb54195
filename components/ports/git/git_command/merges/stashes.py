"""Local changes as a commit, whose parents are HEAD, the index, and perhaps the untracked files."""

from collections.abc import Sequence

from git_command.errors import Failure
from git_command.files import checkout
from git_command.files.pathspec import Pathspec
from git_command.files.worktree import Worktree
from git_command.merges.trees import Merge, make_rules
from git_command.storage import people
from git_command.storage.objects import Snapshot
from git_command.storage.refs import STASH
from git_command.storage.repository import Repository
from git_command.text import note, say


def create(
    tree: Worktree,
    pathspec: Pathspec,
    message: str = "",
    untracked: Sequence[str] = (),
    *,
    staged: bool = False,
) -> str | None:
    """The stash's commit, or None if there is nothing to save. With `staged`, only the index is saved."""
    repo, index, objects = tree.repo, tree.index, tree.repo.objects
    if not (head := repo.refs.head):
        raise Failure("You do not have the initial commit yet")
    if index.conflicts:
        raise Failure(
            "".join(f"{path}: needs merge\n" for path in index.conflicts) + "error: could not save the index"
        )
    base, files = objects.files(head), index.staged()
    for path in [] if staged else pathspec.select({*base, *index.entries}):
        files.pop(path, None)
        if entry := tree.entry(path, store=True):
            files[path] = entry
    changed = checkout.differing(base, index.entries) + checkout.differing(base, files)
    if not (untracked or pathspec.select(changed)):
        return None
    author, committer = (
        people.current(repo.config, role, required=False) for role in ("author", "committer")
    )

    def commit(files: Snapshot, parents: list[str], text: str) -> str:
        return objects.write_commit(objects.write_tree(files), parents, author, committer, text)

    branch = repo.refs.branch or "(no branch)"
    place = f"{branch}: {repo.summary(head)}"
    parents = [head, commit(index.staged(), [head], f"index on {place}\n")]
    if untracked:
        others = {path: entry for path in untracked if (entry := tree.entry(path, store=True))}
        parents.append(commit(others, [], f"untracked files on {place}\n"))
    return commit(files, parents, f"On {branch}: {message}" if message else f"WIP on {place}")


def apply(tree: Worktree, stash: str, *, with_index: bool = False, quiet: bool = False) -> bool:
    """Merge the stash into the working tree, and say whether that went without conflict."""
    repo, index, objects = tree.repo, tree.index, tree.repo.objects
    if index.conflicts:
        raise Failure("error: cannot apply a stash in the middle of a merge")
    base, staged, *others = map(objects.files, objects.commit(stash).parents)
    current, untracked = index.staged(), others[0] if others else {}
    if present := [path for path in untracked if tree.status(path)]:
        listed = "".join(f"{path} already exists, no checkout\n" for path in present)
        raise Failure(f"{listed}error: could not restore untracked files from stash")
    rules = make_rules(repo, "Stash base", "Updated upstream", "Stashed changes")
    restaged = Merge(repo, base, current, staged, rules) if with_index and staged != base else None
    if restaged and restaged.conflicts:
        raise Failure("error: conflicts in index. Try without --index.")
    merge = Merge(repo, base, current, objects.files(stash), rules)
    merge.apply(tree)
    for line in [] if quiet else ["Already up to date."] if base == objects.files(stash) else merge.messages:
        say(line)
    if not merge.conflicts:  # New files stay staged, and the other changes don't.
        index.reset(restaged.files if restaged else merge.files | current)
        index.save()
    for path, entry in untracked.items():
        tree.write(path, entry)
    return not merge.conflicts


def set_aside(repo: Repository) -> str | None:
    """For `--autostash`: clear the local changes away, and return the stash that has them."""
    tree = Worktree(repo)
    if stash := create(tree, Pathspec(), "autostash"):
        say(f"Created autostash: {repo.abbreviate(stash)}")
        checkout.force(tree, repo.objects.files(repo.refs.head))
        repo.index.save()
    return stash


def bring_back(repo: Repository, stash: str | None) -> None:
    if not stash:
        return
    try:
        is_applied = apply(Worktree(repo), stash, quiet=True)
    except Failure:
        is_applied = False
    if is_applied:
        note("Applied autostash.")
    else:
        repo.refs.set(STASH, stash, "autostash")
        note("Applying autostash resulted in conflicts.\nYour changes are safe in the stash.")
