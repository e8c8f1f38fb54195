"""Making or undoing one commit's change on top of the index, as cherry-pick, revert and rebase do."""

from collections.abc import Sequence

from git_command.files.worktree import Worktree
from git_command.merges.trees import Merge, make_rules
from git_command.storage.objects import Commit


def pick(
    tree: Worktree, commit: Commit, parent: str | None, options: Sequence[str], *, undo: bool = False
) -> Merge:
    repo = tree.repo
    label = f"{repo.abbreviate(commit.id)} ({commit.subject})"
    ends = [(parent, f"parent of {label}" if parent else "(empty tree)"), (commit.id, label)]
    (base, base_label), (theirs, their_label) = ends[::-1] if undo else ends
    rules = make_rules(repo, base_label, "HEAD", their_label, options)
    merge = Merge(repo, repo.objects.files(base), repo.index.staged(), repo.objects.files(theirs), rules)
    merge.apply(tree)
    return merge
