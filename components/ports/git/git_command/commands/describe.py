"""`git describe`."""

from itertools import islice

from git_command.commands.declare import command
from git_command.errors import Fatal
from git_command.files.pathspec import Pathspec
from git_command.files.worktree import Worktree
from git_command.history import revisions
from git_command.history.ancestry import reachable
from git_command.options import Args
from git_command.patterns import matches_any
from git_command.storage import refs
from git_command.storage.refs import TAGS
from git_command.storage.repository import Repository
from git_command.text import say


@command()
def describe(repo: Repository, args: Args) -> None:
    """usage: git describe [OPTION]... [COMMIT]...
    Name a commit by the nearest annotated tag before it.

      --tags                   by any tag
      --all                    by any ref
      --match=GLOB
      --exclude=GLOB
      --always                 fall back on the id
      --long                   add the distance and the id even at the tag itself
      --abbrev=N               digits of the id; 0 gives only the tag
      --exact-match
      --candidates=N
      --first-parent
      --dirty[=MARK]           add -dirty if there are local changes
    """
    names, mark = _names(repo, args), ""
    if "--dirty" in args and Worktree(repo).snapshot(Pathspec()) != repo.objects.files(repo.refs.head):
        mark = args.get("--dirty") or "-dirty"
    for word in args.words or ["HEAD"]:
        say(_describe(repo, args, revisions.resolve(repo, word), names) + mark)


def _names(repo: Repository, args: Args) -> dict[str, str]:
    """The best name of each commit that has one: an annotated tag, the newest, before any other."""
    ranked = []
    for ref, id in repo.refs.all("refs/" if "--all" in args else TAGS).items():
        is_annotated, name = repo.objects.kind(id) == "tag", refs.short(ref)
        is_wanted = matches_any(args.all("--match") or ["*"], name) and not matches_any(
            args.all("--exclude"), name
        )
        if is_wanted and (is_annotated or args.any("--tags", "--all")):
            rank = (
                is_annotated,
                ref.startswith(TAGS),
                is_annotated and repo.objects.tag(id).person("tagger").time,
            )
            ranked.append(
                (rank, repo.objects.peel(id), ref.removeprefix("refs/") if "--all" in args else name)
            )
    ranked.sort(key=lambda row: row[0], reverse=True)
    return {id: name for _, id, name in reversed(ranked)}


def _describe(repo: Repository, args: Args, id: str, names: dict[str, str]) -> str:
    short, only_first = (
        repo.abbreviate(id, args.number("--abbrev", 0)),
        1 if "--first-parent" in args else None,
    )
    if id in names:
        return f"{names[id]}-0-g{short}" if "--long" in args else names[id]
    if "--exact-match" in args:
        raise Fatal(f"no tag exactly matches '{id}'")
    # What is behind a tag can't be nearer than the tag, so the walk ends at each.
    history = reachable(
        repo.objects, [id] if names else [], (), lambda c: [] if c.id in names else c.parents[:only_first]
    )
    found = list(
        islice(
            (commit.id for commit in history if commit.id in names), max(args.number("--candidates", 10), 0)
        )
    )
    if not found:
        if "--always" in args:
            return short
        raise Fatal(
            f"No tags can describe '{id}'.\nTry --tags or --always."
            if repo.refs.all(TAGS)
            else "No names found, cannot describe anything."
        )
    distances = {
        tag: sum(1 for _ in reachable(repo.objects, [id], [tag], lambda c: c.parents[:only_first]))
        for tag in found
    }
    best = min(found, key=distances.__getitem__)
    return names[best] if args.get("--abbrev") == "0" else f"{names[best]}-{distances[best]}-g{short}"
