"""`git bisect`: a binary search for the commit that broke something."""

from unixkit.errors import UsageError

from git_command import programs
from git_command.commands.declare import COMMANDS, repository_here
from git_command.commands.switch import move_files, move_head
from git_command.errors import Failure
from git_command.files.worktree import Worktree
from git_command.history import revisions
from git_command.history.ancestry import is_ancestor, reachable, topological
from git_command.storage.repository import Repository
from git_command.text import plural, say

_REFS = "refs/bisect/"
_USAGE = """usage: git bisect start [BAD [GOOD]...]
       git bisect (good | bad | skip) [COMMIT]...
       git bisect run COMMAND [ARGUMENT]...
       git bisect reset [COMMIT]"""
_SKIP, _HIGHEST_BAD = 125, 127


def bisect(words: list[str]) -> int:
    if words in (["--help"], ["-h"]):
        say(_USAGE)
        return 0
    verb, *rest = words or [""]
    if verb not in ("start", "good", "bad", "skip", "run", "reset") or (
        verb != "run" and any(w[:1] == "-" for w in rest)
    ):
        raise UsageError(_USAGE)
    repo = repository_here()
    start = (repo.read("BISECT_START") or "").strip()
    if verb == "start":
        ids = [revisions.resolve(repo, word) for word in rest]
        _forget(repo)
        repo.write("BISECT_START", f"{start or repo.refs.branch or repo.refs.head}\n")
        repo.write("BISECT_LOG", "")
        for at, id in enumerate(ids):
            _mark(repo, "good" if at else "bad", id)
    elif not start:
        say("We are not bisecting." if verb == "reset" else 'You need to start by "git bisect start"')
        return int(verb != "reset")
    elif verb == "reset":
        COMMANDS["checkout"]([*(rest or [start]), "--"])
        _forget(repo)
        return 0
    elif verb == "run":
        return _run(repo, rest)
    else:
        for word in rest or ["HEAD"]:
            _mark(repo, verb, revisions.resolve(repo, word))
    _step(repo)
    return 0


def _forget(repo: Repository) -> None:
    for name in repo.refs.all(_REFS):
        repo.refs.delete(name)
    repo.forget("BISECT_START", "BISECT_LOG")


def _mark(repo: Repository, verdict: str, id: str) -> None:
    repo.refs.set(f"{_REFS}bad" if verdict == "bad" else f"{_REFS}{verdict}-{id}", id)


def _run(repo: Repository, argv: list[str]) -> int:
    if not (argv and repo.refs.read(f"{_REFS}bad") and repo.refs.all(f"{_REFS}good")):
        raise Failure("error: bisect run needs a command, a good commit and a bad one")
    while True:
        say("running  " + " ".join(f"'{word}'" for word in argv))
        if (status := programs.shell("", *argv)) > _HIGHEST_BAD:
            raise Failure(f"error: bisect run failed: exit code {status} is >= 128")
        repo.reload_index()
        _mark(repo, "skip" if status == _SKIP else "bad" if status else "good", repo.refs.head or "")
        if _step(repo):
            say("bisect found first bad commit")
            return 0


def _step(repo: Repository) -> bool:
    """Check out the commit that halves the suspects, or name the culprit and return True."""
    objects, bad, good = (
        repo.objects,
        repo.refs.read(f"{_REFS}bad"),
        list(repo.refs.all(f"{_REFS}good").values()),
    )
    if not (bad and good):
        known = (
            "good commit(s), bad commit known"
            if bad
            else f"bad commit, {plural(len(good), 'good commit')} known"
        )
        say(f"status: waiting for {known if bad or good else 'both good and bad commits'}")
        return False
    if not all(id != bad and is_ancestor(objects, id, bad) for id in good):
        raise Failure(
            "Some good revs are not ancestors of the bad rev.\nMaybe you mistook good and bad revs?"
        )
    suspects = topological(list(reachable(objects, [bad], good)), lambda c: c.parents, lambda c: c.time)[::-1]
    if len(suspects) == 1:
        say(f"{bad} is the first bad commit")
        COMMANDS["show"](["--stat", "--summary", "--first-parent", bad, "--"])
        return True
    behind: dict[str, int] = {}  # Each suspect and its ancestors among them, as a bit mask.
    for at, commit in enumerate(suspects):
        behind[commit.id] = 1 << at
        for parent in commit.parents:
            behind[commit.id] |= behind.get(parent, 0)
    skipped, total = {bad, *repo.refs.all(f"{_REFS}skip").values()}, len(suspects)
    if not (weights := {id: mask.bit_count() for id, mask in behind.items() if id not in skipped}):
        say(
            "There are only 'skip'ped commits left to test.\nThe first bad commit could be any of:\n"
            + "\n".join(behind)
        )
        raise Failure("We cannot bisect more!", 2)
    best = max(weights, key=lambda id: (min(weights[id], total - weights[id]), weights[id] > 1))
    move_files(Worktree(repo), best)
    move_head(repo, best, best)
    power = total.bit_length() - 1
    steps = 0 if total < 3 else power - (1 << power >= 3 * (total - (1 << power)))
    left = plural(total - weights[best] - 1, "revision")
    say(f"Bisecting: {left} left to test after this (roughly {plural(steps, 'step')})")
    say(f"[{best}] {objects.commit(best).subject}")
    return False


COMMANDS["bisect"] = bisect
