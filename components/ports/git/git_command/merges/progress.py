"""What `git status` says of a merge, a rebase or another operation that is under way."""

import re
from collections.abc import Iterator

from git_command.merges.rebasing import DETACHED, Rebase
from git_command.storage import refs
from git_command.storage.repository import Repository
from git_command.text import lines_of, plural


def detached_place(repo: Repository) -> str | None:
    """Such as `HEAD detached at v1.0`."""
    for entry in repo.refs.log("HEAD"):
        if move := re.match(r"checkout: moving from \S+ to (.+)", entry.message):
            ref = repo.refs.expand(move[1]) if move[1] != "HEAD" else None
            is_same = ref and repo.objects.peel(repo.refs.read(ref) or "") == entry.new
            name = re.sub("^refs/(tags|remotes)/", "", ref or "") if is_same else repo.abbreviate(entry.new)
            return f"HEAD detached {'at' if entry.new == repo.refs.head else 'from'} {name}"
    return None


def position(repo: Repository) -> str:
    if repo.refs.branch:
        return f"On branch {repo.refs.branch}"
    if onto := Rebase(repo).get("onto"):
        return f"interactive rebase in progress; onto {repo.abbreviate(onto)}"
    return detached_place(repo) or "Not currently on any branch."


def operation(repo: Repository) -> Iterator[str]:
    """A paragraph for each operation, or nothing."""
    has_conflicts = bool(repo.index.conflicts)
    if repo.read("MERGE_HEAD") and has_conflicts:
        yield 'You have unmerged paths.\n  (fix conflicts and run "git commit")'
        yield '  (use "git merge --abort" to abort the merge)\n'
    elif repo.read("MERGE_HEAD"):
        yield 'All conflicts fixed but you are still merging.\n  (use "git commit" to conclude merge)\n'
    elif Rebase(repo).is_active:
        yield from _rebase(repo, has_conflicts)
    else:
        yield from _picking(repo, has_conflicts)
    if start := repo.read("BISECT_START"):
        yield f"You are currently bisecting, started from branch '{start.strip()}'."
        yield '  (use "git bisect reset" to get back to the original branch)\n'


def _next_step(name: str, has_conflicts: bool) -> str:
    return (
        f'  ({"fix conflicts and" if has_conflicts else "all conflicts fixed:"} run "git {name} --continue")'
    )


def _picking(repo: Repository, has_conflicts: bool) -> Iterator[str]:
    todo = repo.read("sequencer/todo") or ""
    for name, ref, verb in (("cherry-pick", "CHERRY_PICK_HEAD", "pick"), ("revert", "REVERT_HEAD", "revert")):
        if todo.startswith(verb):
            yield f"{name.capitalize()} currently in progress."
            yield _next_step(name, True) if has_conflicts else f'  (run "git {name} --continue" to continue)'
        elif id := repo.refs.read(ref):
            yield (
                f"You are currently {name}ing commit {repo.abbreviate(id)}.\n"
                f"{_next_step(name, has_conflicts)}"
            )
        else:
            continue
        yield f'  (use "git {name} --skip" to skip this patch)'
        yield f'  (use "git {name} --abort" to cancel the {name} operation)\n'


def _rebase(repo: Repository, has_conflicts: bool) -> Iterator[str]:
    rebase = Rebase(repo)
    done, todo = (
        [
            re.sub(r"\b[0-9a-f]{40}\b", lambda id: repo.abbreviate(id[0]), line)
            for line in lines_of(rebase.get(name))
            if line[:1].isalpha()
        ]
        for name in ("done", "git-rebase-todo")
    )
    if done:
        yield f"Last command{'s' * (len(done) > 1)} done ({plural(len(done), 'command')} done):"
        yield from (f"   {step}" for step in done[-2:])
        yield from ["  (see more in file .git/rebase-merge/done)"] * (len(done) > 2)
    else:
        yield "No commands done."
    if todo:
        yield f"Next command{'s' * (len(todo) > 1)} to do ({plural(len(todo), 'remaining command')}):"
        yield from (f"   {step}" for step in todo[:2])
        yield '  (use "git rebase --edit-todo" to view and edit)'
    else:
        yield "No commands remaining."
    name = rebase.get("head-name")
    what = (
        "rebasing"
        if name == DETACHED
        else f"rebasing branch '{refs.short(name)}' on '{repo.abbreviate(rebase.get('onto'))}'"
    )
    if has_conflicts:
        yield f'You are currently {what}.\n  (fix conflicts and then run "git rebase --continue")'
        yield (
            '  (use "git rebase --skip" to skip this patch)\n'
            '  (use "git rebase --abort" to check out the original branch)\n'
        )
    elif repo.read("MERGE_MSG"):
        yield f"You are currently {what}.\n{_next_step('rebase', False)}\n"
    else:
        yield (
            f"You are currently editing a commit while {what}.\n"
            '  (use "git commit --amend" to amend the current commit)'
        )
        yield '  (use "git rebase --continue" once you are satisfied with your changes)\n'
