"""`git branch`."""

from git_command.commands.declare import command
from git_command.diffs.options import COLOR_OPTIONS, refuse_color
from git_command.errors import Fatal
from git_command.history import listing, revisions, tracking
from git_command.history.ancestry import is_ancestor
from git_command.merges.progress import detached_place
from git_command.merges.rebasing import Rebase
from git_command.options import Args
from git_command.patterns import matches_any
from git_command.storage import disk, refs
from git_command.storage.config import rename_section
from git_command.storage.refs import HEADS, REMOTES
from git_command.storage.repository import Repository
from git_command.text import note, say


def check_new(repo: Repository, name: str, *, force: bool) -> None:
    if name.startswith("-") or name == "HEAD" or not refs.is_valid(HEADS + name):
        raise Fatal(f"'{name}' is not a valid branch name")
    if repo.refs.read(HEADS + name) and not force:
        raise Fatal(f"a branch named '{name}' already exists")
    repo.refs.check_free(HEADS + name)


def create(repo: Repository, name: str, start: str, *, track: bool | None = None) -> str | None:
    """Make or move a branch. By default it follows `start` if that is a remote's. Return any news of that."""
    if not (id := revisions.find(repo, start)):
        raise Fatal(f"not a valid object name: '{start}'")
    ref = revisions.ref_name(repo, start) or start
    ref = repo.refs.target(ref) or ref
    is_remote = ref.startswith(REMOTES) and ref.split("/")[2] in repo.config.subsections("remote")
    verb = "Reset to" if repo.refs.read(HEADS + name) else "Created from"
    repo.refs.set(HEADS + name, id, f"branch: {verb} {start}")
    return tracking.set_upstream(repo, name, ref) if track or (track is None and is_remote) else None


def wants_tracking(args: Args) -> bool | None:
    return args.toggle("--track", False) if args.any("--track", "--no-track") else None


@command(listing.LISTING_OPTIONS, COLOR_OPTIONS, rewrite=listing.attach_commits)
def branch(repo: Repository, args: Args) -> int:
    """usage: git branch [OPTION]... [NAME [START]]
    List, create, rename or delete branches.

      -l, --list               those that match the patterns
      -a, --all                remote-tracking branches too
      -r, --remotes            only those
      -v, --verbose            with the last commit; twice, with the upstream
      --show-current
      -d, --delete             if it is merged
      -D                       even if it isn't
      -m, --move               rename
      -M                       even over another
      -c, --copy
      -C
      -f, --force
      -t, --track
      --no-track
      -u, --set-upstream-to=BRANCH
      --unset-upstream
      -q, --quiet
    """
    refuse_color(args)
    words, news = [revisions.branch_name(repo, word) for word in args.words], None
    if "--show-current" in args:
        news = repo.refs.branch
    elif args.any("-d", "-D"):
        if not words:
            raise Fatal("branch name required")
        return max([_delete(repo, args, name) for name in words])
    elif args.any("-m", "-M", "-c", "-C"):
        _rename(repo, args, *[repo.refs.branch or "", *args.take(1, 2)][-2:])
    elif args.any("-u", "--unset-upstream"):
        news = _change_upstream(repo, args, (args.take(0, 1) or [repo.refs.branch or "HEAD"])[0])
    elif not words or args.any("-l", "-a", "-r", *listing.FILTERS):
        _list(repo, args)
    else:
        name, start = [*args.take(1, 2), repo.refs.branch or "HEAD"][:2]
        check_new(repo, name, force="-f" in args)
        if repo.refs.read(HEADS + name) and (place := repo.checked_out_at(name)):
            raise Fatal(f"cannot force update the branch '{name}' checked out at '{place}'")
        news = create(repo, name, start, track=wants_tracking(args))
    if news and "-q" not in args:
        say(news)
    return 0


def _list(repo: Repository, args: Args) -> None:
    kinds = (HEADS, REMOTES) if "-a" in args else (REMOTES,) if "-r" in args else (HEADS,)
    found = {"HEAD": head} if HEADS in kinds and not repo.refs.branch and (head := repo.refs.head) else {}
    found |= {name: id for name, id in repo.refs.all().items() if name.startswith(kinds)}
    found = {
        name: id for name, id in found.items() if not args.words or matches_any(args.words, refs.short(name))
    }
    chosen = listing.choose(repo, args, found, repo.config.get("branch.sort"))
    if "--format" in args:
        for name, id in chosen:
            say(listing.fill(repo, args.get("--format", ""), name, id))
        return
    labels = [_label(repo, name, "-a" in args) for name, _ in chosen]
    for label, (name, id) in zip(labels, chosen, strict=True):
        own = name.removeprefix(HEADS)
        mark = "*" if name == "HEAD" or own == repo.refs.branch else "+" if repo.checked_out_at(own) else " "
        label = label.ljust(max(map(len, labels))) if "-v" in args else label
        if name != "HEAD" and (target := repo.refs.target(name)):
            label += f" -> {refs.short(target)}"
        elif "-v" in args:
            drift = tracking.drift(repo, own)
            parts = [drift.upstream * (len(args.all("-v")) > 1), drift.brief] if drift else []
            remark = f" [{': '.join(filter(None, parts))}]" if any(parts) else ""
            label += f" {repo.abbreviate(id)}{remark} {repo.objects.commit(id).subject}"
        say(f"{mark} {label}")


def _label(repo: Repository, name: str, is_mixed: bool) -> str:
    if name != "HEAD":
        return "remotes/" * (is_mixed and name.startswith(REMOTES)) + refs.short(name)
    rebased = Rebase(repo).get("head-name")
    return (
        f"(no branch, rebasing {refs.short(rebased)})"
        if rebased
        else f"({detached_place(repo) or 'no branch'})"
    )


def _delete(repo: Repository, args: Args, name: str) -> int:
    kind, ref = ("remote-tracking branch", REMOTES + name) if "-r" in args else ("branch", HEADS + name)
    merged_into = repo.refs.read(tracking.upstream(repo, name) or "HEAD") or repo.refs.head
    if not (id := repo.refs.read(ref)):
        note(f"error: {kind} '{name}' not found.")
    elif "-r" not in args and (place := repo.checked_out_at(name)):
        note(f"error: Cannot delete branch '{name}' checked out at '{place}'")
    elif not (args.any("-D", "-f", "-r") or (merged_into and is_ancestor(repo.objects, id, merged_into))):
        note(f"error: The branch '{name}' is not fully merged.")
        note(f"If you are sure you want to delete it, run 'git branch -D {name}'.")
    else:
        repo.refs.delete(ref)
        if "-r" not in args:
            rename_section(repo.config.file, f"branch.{name}", None)
        if "-q" not in args:
            say(f"Deleted {kind} {name} (was {repo.abbreviate(id)}).")
        return 0
    return 1


def _rename(repo: Repository, args: Args, old: str, new: str) -> None:
    id, log, moves = repo.refs.read(HEADS + old), repo.refs.log(HEADS + old), args.any("-m", "-M")
    if not id and old != repo.refs.branch:
        raise Fatal(
            f"No branch named '{old}'." if old else "cannot rename the current branch while not on any."
        )
    if old == new:
        return
    if not (
        moves and (new.startswith(f"{old}/") or old.startswith(f"{new}/")) and refs.is_valid(HEADS + new)
    ):
        check_new(repo, new, force=args.any("-M", "-C", "-f"))
    if repo.refs.read(HEADS + new) and (place := repo.checked_out_at(new)):
        raise Fatal(f"cannot force update the branch '{new}' checked out at '{place}'")
    if moves:
        repo.refs.delete(HEADS + old)
        rename_section(repo.config.file, f"branch.{old}", f"branch.{new}")
    reason = f"Branch: {'renamed' if moves else 'copied'} {HEADS}{old} to {HEADS}{new}"
    if id:
        repo.refs.write_log(HEADS + new, log)
        repo.refs.set(HEADS + new, id, reason)
    if moves and old == repo.refs.branch:
        repo.refs.point("HEAD", HEADS + new, reason)
    elif moves and (place := repo.checked_out_at(old)):
        disk.replace(f"{repo.checkouts()[place]}/HEAD", f"ref: {HEADS}{new}\n")


def _change_upstream(repo: Repository, args: Args, name: str) -> str | None:
    if not repo.refs.read(HEADS + name):
        raise Fatal(f"branch '{name}' does not exist")
    if "-u" in args:
        if not (ref := revisions.ref_name(repo, args.get("-u", ""))):
            raise Fatal(f"the requested upstream branch '{args.get('-u')}' does not exist")
        return tracking.set_upstream(repo, name, ref)
    if not repo.config.get(f"branch.{name}.merge"):
        raise Fatal(f"Branch '{name}' has no upstream information")
    for key in ("remote", "merge"):
        repo.config.set(f"branch.{name}.{key}", None)
    return None
