"""`git rebase`."""

import os
import re

from git_command import programs
from git_command.commands.declare import command
from git_command.commands.switch import move_files
from git_command.diffs.changes import unstaged_changes
from git_command.errors import Failure, Fatal
from git_command.files.pathspec import Pathspec
from git_command.files.worktree import Worktree
from git_command.history import revisions, tracking
from git_command.history.ancestry import is_ancestor, merge_bases, reachable, topological
from git_command.history.walk import duplicates
from git_command.merges import stashes
from git_command.merges.rebasing import FOLDER, Rebase, parse_steps
from git_command.merges.trees import make_rules
from git_command.options import Args
from git_command.storage.objects import Commit
from git_command.storage.refs import HEADS
from git_command.storage.repository import Repository
from git_command.text import note, say


@command()
def rebase(repo: Repository, args: Args) -> None:
    """usage: git rebase [OPTION]... [UPSTREAM [BRANCH]]
    Make the commits that UPSTREAM lacks again, on top of it.

      --onto=COMMIT            on top of this instead
      --keep-base              on top of where the two parted
      --root                   all the commits, onto the first or onto --onto
      -i, --interactive        let GIT_SEQUENCE_EDITOR change the list of steps first
      --autosquash             with -i, fold fixup! and squash! commits into the ones that they name
      --no-autosquash
      -x, --exec=COMMAND       run this after each commit
      -X, --strategy-option=OPTION  as for merge
      -f, --force-rebase, --no-ff   make new commits even where the old ones would do
      -m, --merge              as is always so
      --autostash
      --no-autostash
      --no-verify
      -q, --quiet
      --continue
      --skip
      --abort
      --quit
    """
    state = Rebase(repo)
    actions = {
        "--continue": state.resume,
        "--skip": state.skip,
        "--abort": state.abort,
        "--quit": state.close,
    }
    if action := args.last_of(*actions):
        if not state.is_active:
            raise Fatal("No rebase in progress?")
        actions[action]()
        return
    if state.is_active:
        raise Fatal("A rebase is already in progress. Use git rebase --continue, --abort or --skip.")
    words = ["", *args.take(0, 1)] if "--root" in args else args.take(0, 2)
    label = (
        revisions.branch_name(repo, words[0]) if words else tracking.upstream(repo, repo.refs.branch or "")
    )
    if label is None:
        raise Failure(
            "There is no tracking information for the current branch.\n"
            "Please specify which branch you want to rebase against."
        )
    upstream = revisions.find(repo, label)
    if label and not upstream:
        raise Fatal(f"invalid upstream '{label}'")
    onto = revisions.resolve(repo, args.get("--onto", "")) if "--onto" in args else None
    branch = words[1] if words[1:] else None
    tip = revisions.resolve(repo, branch or "HEAD")
    make_rules(repo, "", "", "", args.all("-X"))
    repo.person("committer")
    if "--no-verify" not in args and not programs.hook(
        repo, "pre-rebase", *(word or "--root" for word in words or [label])
    ):
        raise Fatal("The pre-rebase hook refused to rebase.")
    stash = (
        stashes.set_aside(repo) if args.toggle("--autostash", repo.config.flag("rebase.autoStash")) else None
    )
    try:
        _require_clean(repo)
        if branch and branch != repo.refs.branch:
            move_files(Worktree(repo), tip)
            repo.refs.point("HEAD", HEADS + branch if repo.refs.read(HEADS + branch) else tip)
        _start(repo, args, args.get("--onto", label), upstream, onto, stash)
    finally:
        if not state.is_active:
            stashes.bring_back(repo, stash)
    if state.is_active:
        state.run()


def _require_clean(repo: Repository) -> None:
    if repo.index.conflicts or unstaged_changes(Worktree(repo), Pathspec()):
        problem = "You have unstaged changes."
    elif repo.index.entries != repo.objects.files(repo.refs.head):
        problem = "Your index contains uncommitted changes."
    else:
        return
    raise Failure(f"error: cannot rebase: {problem}\nerror: Please commit or stash them.")


def _start(
    repo: Repository, args: Args, label: str, upstream: str | None, onto: str | None, stash: str | None
) -> None:
    objects, head = repo.objects, repo.refs.head or ""
    excluded = [*filter(None, [upstream or onto])]
    bases = merge_bases(objects, [head], excluded) if excluded else []
    onto = bases[0] if "--keep-base" in args and bases else onto or upstream
    commits = topological(list(reachable(objects, [head], excluded)), lambda commit: commit.parents, None)[
        ::-1
    ]
    is_linear = all(len(commit.parents) < 2 for commit in commits)
    if (
        onto
        and bases == [onto]
        and is_linear
        and is_ancestor(objects, onto, head)
        and not args.any("-i", "-x", "-f")
    ):
        if "-q" not in args:
            say(
                f"Current branch {repo.refs.branch} is up to date."
                if repo.refs.branch
                else "HEAD is up to date."
            )
        return
    applied = (
        duplicates(repo, commits, reachable(objects, excluded, [head]))
        if "--keep-base" not in args
        else set()
    )
    for commit in commits:
        if commit.id in applied and "-q" not in args:
            note(f"warning: skipped previously applied commit {repo.abbreviate(commit.id)}")
    steps = _plan(
        repo, args, [commit for commit in commits if len(commit.parents) < 2 and commit.id not in applied]
    )
    if not onto:  # The first commit stays, and the others go on top of it.
        if not steps[0].startswith(f"pick {commits[0].id}"):
            raise Fatal(
                "with --root and no --onto, witbox's git needs the first commit to be picked as it is"
            )
        onto = label = commits[0].id
        del steps[0]
    options = " ".join(f"--{option}" for option in args.all("-X"))
    settings = {"strategy_opts": options, "quiet": "t" * ("-q" in args), "force": "t" * ("-f" in args)}
    Rebase(repo).start(onto, label, steps, settings | {"autostash": stash or ""})


def _plan(repo: Repository, args: Args, commits: list[Commit]) -> list[str]:
    squashes = "-i" in args and args.toggle("--autosquash", repo.config.flag("rebase.autoSquash"))
    if "--autosquash" in args and "-i" not in args:
        raise Fatal("--autosquash needs -i; set GIT_SEQUENCE_EDITOR=: to take the list as it is")
    groups: dict[Commit, list[str]] = {}
    for commit in commits:
        mark = (
            re.fullmatch(r"(fixup|squash)! (?:(?:fixup|squash)! )*(.+)", commit.subject) if squashes else None
        )
        named = [c for c in groups if mark and (c.subject.startswith(mark[2]) or c.id.startswith(mark[2]))]
        target = min(named, key=lambda c: not mark or c.subject != mark[2], default=commit)
        groups.setdefault(target, []).append(
            f"{mark[1] if mark and named else 'pick'} {repo.summary(commit.id)}"
        )
    text = "".join(
        f"{step}\n" for steps in groups.values() for step in [*steps, *(f"exec {x}" for x in args.all("-x"))]
    )
    if "-i" in args:
        name = f"{FOLDER}/git-rebase-todo"
        repo.write(name, text or "noop\n")
        try:
            text = programs.edit(
                repo, name, os.environ.get("GIT_SEQUENCE_EDITOR") or repo.config.get("sequence.editor")
            )
        finally:
            repo.forget(name)
            os.rmdir(f"{repo.git_dir}/{FOLDER}")
        if not re.search(r"(?m)^\s*\w", text):
            raise Failure("error: nothing to do")
    steps = parse_steps(repo, text)
    if steps and steps[0].startswith(("squash", "fixup")):
        raise Failure(f"error: cannot '{steps[0].split()[0]}' without a previous commit")
    return steps
