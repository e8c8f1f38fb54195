"""`git cherry-pick` and `revert`. Several commits wait in `.git/sequencer`, as git keeps them."""

import shutil
from dataclasses import dataclass

from unixkit.errors import UsageError

from git_command.commands.commit import commit as commit_command
from git_command.commands.declare import command
from git_command.commands.reset import abandon
from git_command.commands.status import Status
from git_command.errors import Failure, Fatal
from git_command.files import checkout
from git_command.files.pathspec import Pathspec
from git_command.files.worktree import Worktree
from git_command.history import revisions
from git_command.history.ancestry import reachable
from git_command.merges import committing
from git_command.merges.picking import pick
from git_command.merges.trees import require_merged
from git_command.options import Args
from git_command.storage import config
from git_command.storage.objects import Commit
from git_command.storage.repository import Repository
from git_command.text import add_trailer, hint, lines_of, say

_OPTIONS = """
  -n, --no-commit          only change the index and the working tree
  -m, --mainline=N         for a merge, the parent to compare it with
  -X, --strategy-option=OPTION  as for merge
  -s, --signoff
  -e, --edit
  --no-edit
  --continue
  --skip
  --abort
  --quit
"""
# The options that outlast a stop, and their names in `sequencer/opts`.
_SAVED = {
    "-n": "no-commit",
    "-m": "mainline",
    "-X": "strategy-option",
    "-s": "signoff",
    "-e": "edit",
    "-x": "record-origin",
    "--allow-empty": "allow-empty",
    "--keep-redundant-commits": "keep-redundant-commits",
}


@command(_OPTIONS)
def cherry_pick(repo: Repository, args: Args) -> int:
    """usage: git cherry-pick [OPTION]... COMMIT...
    Make the changes of other commits on the current branch.

      -x                       say in the message where each came from
      --allow-empty            keep commits that changed nothing
      --keep-redundant-commits  also those whose change is already here
    """
    return _Sequence(repo, "cherry-pick").perform(args)


@command(_OPTIONS)
def revert(repo: Repository, args: Args) -> int:
    """usage: git revert [OPTION]... COMMIT...
    Undo the changes of commits, with new ones.
    """
    return _Sequence(repo, "revert").perform(args)


@dataclass
class _Sequence:
    repo: Repository
    name: str

    @property
    def _undoes(self) -> bool:
        return self.name == "revert"

    @property
    def _marker(self) -> str:
        return "REVERT_HEAD" if self._undoes else "CHERRY_PICK_HEAD"

    def _failure(self, text: str) -> Failure:
        return Failure(f"{text}\nfatal: {self.name} failed", 128)

    def perform(self, args: Args) -> int:
        repo = self.repo
        waiting = [
            revisions.resolve(repo, line.split()[1]) for line in lines_of(repo.read("sequencer/todo") or "")
        ]
        if action := args.last_of("--continue", "--skip", "--abort", "--quit"):
            return self._resume(action, waiting)
        if waiting:
            raise self._failure(
                f"error: {self.name} is already in progress; use --continue, --abort or --quit"
            )
        require_merged(repo, f"{self.name.capitalize()}ing")
        commits = self._commits(args.words)
        settings = [(_SAVED[name], value or "true") for name, value in args.given if name in _SAVED]
        if len(commits) > 1:
            repo.write("sequencer/head", f"{repo.refs.head}\n")
            for key, value in settings:
                config.edit(f"{repo.git_dir}/sequencer/opts", f"options.{key}", value, lambda _: False)
        return self._run(commits, settings, is_sequence=len(commits) > 1)

    def _commits(self, words: list[str]) -> list[str]:
        if not words:
            raise UsageError("a commit is needed")
        tips = []
        for word in words:
            if not (found := revisions.parse_range(self.repo, revisions.branch_name(self.repo, word))):
                raise Fatal(f"bad revision '{word}'")
            tips += found
        include, exclude = (
            [revisions.resolve(self.repo, t.id) for t in tips if t.excluded == side] for side in (False, True)
        )
        if not exclude:
            return include
        if not (ids := [commit.id for commit in reachable(self.repo.objects, include, exclude)]):
            raise self._failure("error: empty commit set passed")
        return ids if self._undoes else ids[::-1]

    def _close(self) -> None:
        shutil.rmtree(f"{self.repo.git_dir}/sequencer", ignore_errors=True)

    def _resume(self, action: str, waiting: list[str]) -> int:
        repo, head = self.repo, self.repo.refs.head or ""
        is_stopped = bool(repo.read(self._marker))
        if not (waiting or is_stopped or action == "--quit"):
            raise self._failure("error: no cherry-pick or revert in progress")
        if action in ("--abort", "--quit"):
            if action == "--abort":
                abandon(repo, (repo.read("sequencer/head") or head).strip())
            committing.end_operation(repo)
            self._close()
            return 0
        if action == "--skip":
            abandon(repo, head)
        elif is_stopped:
            if status := commit_command(["--no-edit", "--cleanup=strip"]):
                return status
            repo.reload_index()
        saved = config.read_settings(f"{repo.git_dir}/sequencer/opts", "")
        return self._run(
            waiting[1:], [(each.key.partition(".")[2], each.value) for each in saved], is_sequence=True
        )

    def _run(self, commits: list[str], settings: list[tuple[str, str]], *, is_sequence: bool) -> int:
        repo, verb = self.repo, "revert" if self._undoes else "pick"
        for at, id in enumerate(commits):
            if is_sequence:
                repo.write(
                    "sequencer/todo", "".join(f"{verb} {repo.summary(each)}\n" for each in commits[at:])
                )
            try:
                self._take(repo.objects.commit(id), settings)
            except checkout.WouldOverwrite as error:
                if at == 0:
                    self._close()
                raise self._failure(str(error)) from None
        self._close()
        return 0

    def _parent(self, commit: Commit, mainline: str) -> str | None:
        if len(commit.parents) > 1 and not mainline:
            raise self._failure(f"error: commit {commit.id} is a merge but no -m option was given.")
        if mainline and not (mainline.isdecimal() and 1 <= int(mainline) <= len(commit.parents)):
            raise self._failure(f"error: commit {commit.id} does not have parent {mainline}")
        return commit.parents[int(mainline or 1) - 1] if commit.parents else None

    def _message(self, commit: Commit, parent: str | None, settings: dict[str, str]) -> str:
        message = commit.message
        if self._undoes:
            side = f", reversing\nchanges made to {parent}" if len(commit.parents) > 1 else ""
            subject = message.lstrip("\n").partition("\n")[0]
            message = f'Revert "{subject}"\n\nThis reverts commit {commit.id}{side}.\n'
        if "record-origin" in settings:
            message = add_trailer(message, f"(cherry picked from commit {commit.id})")
        if "signoff" in settings:
            message = add_trailer(message, f"Signed-off-by: {self.repo.person('committer').address}")
        return message

    def _take(self, commit: Commit, given: list[tuple[str, str]]) -> None:
        repo, settings, head = self.repo, dict(given), self.repo.refs.head
        tree, commits = Worktree(repo), "no-commit" not in settings
        parent = self._parent(commit, settings.get("mainline", ""))
        if commits:
            repo.person("committer")
            if staged := checkout.differing(repo.objects.files(head), repo.index.entries):
                raise checkout.WouldOverwrite(self.name, staged, [])
        merge = pick(
            tree,
            commit,
            parent,
            [value for key, value in given if key == "strategy-option"],
            undo=self._undoes,
        )
        for line in merge.messages:
            say(line)
        message, result = self._message(commit, parent, settings), repo.objects.write_tree(merge.files)
        repo.write("MERGE_MSG", committing.with_conflicts(repo, message))
        was_empty = commit.tree == repo.objects.tree_of(parent)
        may_be_empty = "keep-redundant-commits" in settings or (was_empty and "allow-empty" in settings)
        is_empty = result == repo.objects.tree_of(head) and not may_be_empty
        if (merge.conflicts or not commits) if self._undoes else commits:
            repo.refs.set(self._marker, commit.id)
        if merge.conflicts:
            advice = (
                'After resolving the conflicts, mark them with\n"git add/rm <pathspec>", then run\n'
                f'"git {self.name} --continue".\n'
            )
            advice += f'You can instead skip this commit with "git {self.name} --skip".\n'
            advice += (
                f'To abort and get back to the state before "git {self.name}",\n'
                f'run "git {self.name} --abort".'
            )
            what = f"{'revert' if self._undoes else 'apply'} {repo.abbreviate(commit.id)}... {commit.subject}"
            raise Failure(f"error: could not {what}\n{hint(advice)}")
        if commits and is_empty:
            say("\n".join(Status(tree, Pathspec()).long()))
            advice = (
                "The previous cherry-pick is now empty. "
                "Use 'git commit --allow-empty' or 'git cherry-pick --skip'."
            )
            raise Failure("" if self._undoes else advice)
        if commits:
            message = committing.edited(repo, message) if "edit" in settings else message
            author = None if self._undoes else commit.person("author")
            id = committing.record(
                repo, result, [*filter(None, [head])], message, f"{self.name}: {{}}", author
            )
            committing.report(repo, id, dated=True)
