"""Recording a commit on the current branch, and reporting it."""

from collections.abc import Sequence

from git_command import programs
from git_command.diffs.changes import compare_commits
from git_command.diffs.printing import print_stat
from git_command.errors import Failure, Unsupported
from git_command.storage.people import Person
from git_command.storage.repository import Repository
from git_command.text import say, tidy

_OPERATION_FILES = ("MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD")


def end_operation(repo: Repository) -> None:
    """Forget the merge, cherry-pick or revert that was waiting for a commit."""
    repo.forget(*_OPERATION_FILES)


def refuse_signing(repo: Repository, kind: str = "commit") -> None:
    if repo.config.flag(f"{kind}.gpgSign"):
        raise Unsupported(f"signing, which {kind}.gpgSign asks for (try git -c {kind}.gpgSign=false),")


def with_conflicts(repo: Repository, message: str) -> str:
    """The message to offer once the conflicts are resolved."""
    paths = "".join(f"#\t{path}\n" for path in sorted(repo.index.conflicts))
    return f"{message}\n# Conflicts:\n{paths}" if paths else message


def edited(repo: Repository, message: str) -> str:
    repo.write("COMMIT_EDITMSG", message)
    if not (message := tidy(programs.edit(repo, "COMMIT_EDITMSG"), comments=False)):
        raise Failure("Aborting commit due to empty commit message.")
    return message


def record(
    repo: Repository,
    tree: str,
    parents: Sequence[str],
    message: str,
    reason: str,
    author: Person | None = None,
) -> str:
    """Make the commit and move HEAD to it. In the log's `reason`, "
    "`{}` stands for the message's first line."""
    refuse_signing(repo)
    id = repo.objects.write_commit(
        tree, parents, author or repo.person("author"), repo.person("committer"), message
    )
    repo.refs.set("HEAD", id, reason.replace("{}", message.partition("\n")[0]))
    end_operation(repo)
    return id


def report(repo: Repository, id: str, *, dated: bool = False, is_first: bool = False) -> None:
    commit = repo.objects.commit(id)
    author = commit.person("author")
    place = (repo.refs.branch or "detached HEAD") + " (root-commit)" * is_first
    say(f"[{place} {repo.abbreviate(id)}] {commit.subject}")
    if author.address != commit.person("committer").address:
        say(f" Author: {author.address}")
    if dated:
        say(f" Date: {author.date('default')}")
    if len(commit.parents) < 2:
        print_stat(repo, compare_commits(repo.objects, next(iter(commit.parents), None), id), "shortstat")
