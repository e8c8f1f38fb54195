"""A rebase in progress. Its state is in `.git/rebase-merge`, in the files that git uses."""

import re
import shutil
from collections.abc import Sequence

from git_command import programs
from git_command.errors import Failure, Fatal, Unsupported
from git_command.files import checkout
from git_command.files.worktree import Worktree
from git_command.history.revisions import resolve
from git_command.merges import committing, stashes
from git_command.merges.picking import pick
from git_command.storage.objects import Commit
from git_command.storage.repository import Repository
from git_command.text import hint, lines_of, note, say, tidy

FOLDER = "rebase-merge"
DETACHED = "detached HEAD"
_VERBS = {verb[0]: verb for verb in ("pick", "reword", "edit", "squash", "fixup", "drop", "break")} | {
    "x": "exec"
}
_ADVICE = """Resolve all conflicts manually, mark them as resolved with
"git add/rm <conflicted_files>", then run "git rebase --continue".
You can instead skip this commit: run "git rebase --skip".
To abort and get back to the state before "git rebase", run "git rebase --abort"."""


def parse_steps(repo: Repository, text: str) -> list[str]:
    """The lines of a to-do list, checked, with whole verbs and whole ids."""
    steps = []
    for line in filter(None, map(str.strip, lines_of(tidy(text, comments=False)))):
        word, _, rest = line.partition(" ")
        verb = _VERBS.get(word, word)
        if verb in ("exec", "break"):
            steps.append(f"{verb} {rest}".strip())
        elif verb in _VERBS.values() and rest:
            id = resolve(repo, rest.split()[0])
            steps.append(f"{verb} {id} {repo.objects.commit(id).subject}")
        elif verb != "noop":
            raise Unsupported(f"the rebase step '{line}'")
    return steps


class Rebase:
    def __init__(self, repo: Repository) -> None:
        self._repo = repo

    @property
    def _tree(self) -> Worktree:
        return Worktree(self._repo)

    def get(self, name: str) -> str:
        return (self._repo.read(f"{FOLDER}/{name}") or "").strip()

    def put(self, name: str, *lines: str) -> None:
        self._repo.write(f"{FOLDER}/{name}", "".join(f"{line}\n" for line in lines))

    @property
    def is_active(self) -> bool:
        return bool(self.get("head-name"))

    @property
    def _head(self) -> Commit:
        return self._repo.objects.commit(self._repo.refs.head or "")

    def start(self, onto: str, label: str, steps: Sequence[str], settings: dict[str, str]) -> None:
        repo, head = self._repo, self._head.id
        first, taken = onto, 0
        for verb, id in (step.split()[:2] if " " in step else ("", "") for step in steps):
            if verb != "pick" or settings.get("force") or repo.objects.commit(id).parents != [first]:
                break
            first, taken = id, taken + 1  # This one is already where it would go.
        self._move(first)
        state = {"head-name": repo.refs.target("HEAD") or DETACHED, "onto": onto, "orig-head": head}
        for name, value in (settings | state).items():
            if value:
                self.put(name, value)
        self.put("interactive")
        self.put("done", *steps[:taken])
        self.put("git-rebase-todo", *steps[taken:])
        repo.refs.set("ORIG_HEAD", head)
        repo.refs.point("HEAD", first, f"rebase (start): checkout {label}")

    def _move(self, commit: str) -> None:
        checkout.switch(
            self._tree, self._repo.objects.files(self._head.id), self._repo.objects.files(commit), "checkout"
        )
        self._repo.index.save()

    def run(self) -> None:
        """Take the remaining steps, until one stops for the user or fails."""
        while steps := parse_steps(self._repo, self.get("git-rebase-todo")):
            done = lines_of(self.get("done"))
            self._repo.forget("REBASE_HEAD", f"{FOLDER}/stopped-sha", f"{FOLDER}/amend")
            self.put("done", *done, steps[0])
            self.put("git-rebase-todo", *steps[1:])
            try:
                if not self._take(*steps[0].partition(" ")[::2]):
                    return
            except checkout.WouldOverwrite:  # Nothing was changed, so the step is still to be taken.
                self.put("done", *done)
                self.put("git-rebase-todo", *steps)
                raise
        self._finish()

    def _take(self, verb: str, rest: str) -> bool:
        repo = self._repo
        if verb == "exec":
            note(f"Executing: {rest}")
            if programs.shell(rest, cwd=repo.root):
                raise Failure(
                    f"warning: execution failed: {rest}\nYou can fix the problem, "
                    "and then run\n\n  git rebase --continue\n"
                )
            repo.reload_index()
        if verb in ("exec", "drop", "break"):
            return verb != "break"
        commit = repo.objects.commit(rest.split()[0])
        name = f"{repo.abbreviate(commit.id)}... {commit.subject}"
        if verb in ("pick", "edit") and commit.parents == [self._head.id] and not self.get("force"):
            self._move(commit.id)
            repo.refs.set("HEAD", commit.id, "rebase: fast-forward")
        else:
            options = re.findall(r"--([\w-]+)", self.get("strategy_opts"))
            merge = pick(self._tree, commit, next(iter(commit.parents), None), options)
            if merge.conflicts:
                say("\n".join(merge.messages))
                self._stop(commit)
                repo.write("MERGE_MSG", committing.with_conflicts(repo, commit.message))
                raise Failure(f"error: could not apply {name}\n{hint(_ADVICE)}\nCould not apply {name}")
            self._commit(verb, commit, verb)
        if verb == "edit":
            self._stop(commit)
            self.put("amend", self._head.id)
            note(f"Stopped at {name}\nAmend the commit if you like, and then run\n\n  git rebase --continue")
        return verb != "edit"

    def _stop(self, commit: Commit) -> None:
        self._repo.refs.set("REBASE_HEAD", commit.id)
        self.put("stopped-sha", commit.id)
        self.put("message", commit.message)
        author = commit.person("author")
        values = {"NAME": author.name, "EMAIL": author.email, "DATE": f"@{author.time} {author.zone}"}
        self.put(
            "author-script", *(f"GIT_AUTHOR_{k}='" + v.replace("'", "'\\''") + "'" for k, v in values.items())
        )

    def _commit(self, verb: str, commit: Commit, reason: str) -> None:
        """Record the index as the step asks. A change that has become empty is dropped."""
        repo, head = self._repo, self._head
        tree = repo.objects.write_tree(repo.index.staged())
        parents, message, author = [head.id], commit.message, commit.person("author")
        if verb in ("squash", "fixup"):
            added = re.sub(r"\A(?:squash|fixup)! .*", "", message) if verb == "squash" else ""
            parents, message, author = head.parents, tidy(f"{head.message}\n{added}"), head.person("author")
        elif tree == head.tree and commit.tree != repo.objects.tree_of(next(iter(commit.parents), None)):
            note(f"dropping {commit.id} {commit.subject} -- patch contents already upstream")
            return
        is_edited = verb in ("reword", "squash") or (reason == "continue" and verb != "fixup")
        message = committing.edited(repo, message) if is_edited else message
        id = committing.record(repo, tree, parents, message, f"rebase ({reason}): {{}}", author)
        if is_edited:
            committing.report(repo, id, dated=reason != "continue")

    def resume(self) -> None:
        repo, index = self._repo, self._repo.index
        if index.conflicts or any(map(self._tree.is_dirty, index.entries)):
            for path in index.conflicts:
                say(f"{path}: needs merge")
            say("You must edit all merge conflicts and then\nmark them as resolved using git add")
            raise Failure("")
        if index.staged() != repo.objects.files(self._head.id):
            if not (stopped := self.get("stopped-sha")):
                raise Failure("error: you have staged changes in your working tree; commit them first")
            verb = "fixup" if self.get("amend") else lines_of(self.get("done"))[-1].split()[0]
            self._commit(verb, repo.objects.commit(stopped), "continue")
        committing.end_operation(repo)
        self.run()

    def skip(self) -> None:
        self._reset(self._head.id)
        self.run()

    def abort(self) -> None:
        name, original = self.get("head-name"), self.get("orig-head")
        self._reset(original)
        target = original if name == DETACHED else name
        self._repo.refs.point("HEAD", target, f"rebase (abort): returning to {target}")
        self.close()

    def _reset(self, commit: str) -> None:
        checkout.force(self._tree, self._repo.objects.files(commit))
        self._repo.index.save()
        committing.end_operation(self._repo)

    def _finish(self) -> None:
        refs, name, is_quiet = self._repo.refs, self.get("head-name"), self.get("quiet")
        if name != DETACHED:
            refs.set(name, self._head.id, f"rebase (finish): {name} onto {self.get('onto')}")
            refs.point("HEAD", name, f"rebase (finish): returning to {name}")
        self.close()
        if not is_quiet:
            note(f"Successfully rebased and updated {name}.")

    def close(self) -> None:
        if not self.is_active:
            raise Fatal("No rebase in progress?")
        stash = self.get("autostash")
        shutil.rmtree(f"{self._repo.git_dir}/{FOLDER}")
        self._repo.forget("REBASE_HEAD")
        stashes.bring_back(self._repo, stash)
