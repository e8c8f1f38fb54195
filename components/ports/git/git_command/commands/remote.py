"""`git remote`."""

from git_command.commands.declare import command, subcommands
from git_command.commands.syncing import fetch, open_fetch
from git_command.errors import Failure, Fatal
from git_command.options import Args
from git_command.remotes.peers import address
from git_command.storage import refs
from git_command.storage.config import rename_section
from git_command.storage.refs import HEADS, REMOTES
from git_command.storage.repository import Repository
from git_command.text import say

subcommands("remote", default="list")


def _existing(repo: Repository, name: str) -> str:
    if name not in repo.config.subsections("remote"):
        raise Failure(f"error: No such remote: '{name}'", 2)
    return name


def _check_new(repo: Repository, name: str) -> None:
    if name in repo.config.subsections("remote"):
        raise Failure(f"error: remote {name} already exists.", 3)
    if not refs.is_valid(f"{REMOTES}{name}/HEAD"):
        raise Fatal(f"'{name}' is not a valid remote name")


def _followers(repo: Repository, name: str) -> list[str]:
    return [b for b in repo.config.subsections("branch") if repo.config.get(f"branch.{b}.remote") == name]


@command()
def remote__list(repo: Repository, args: Args) -> None:
    """usage: git remote [-v]
    List the remotes.

      -v, --verbose            with their URLs
    """
    args.take(0, 0)
    for name in repo.config.subsections("remote"):
        urls = (
            f"{name}\t{address(repo.config, name)} (fetch)\n"
            f"{name}\t{address(repo.config, name, push=True)} (push)"
        )
        say(urls if "-v" in args else name)


@command()
def remote__add(repo: Repository, args: Args) -> int:
    """usage: git remote add [OPTION]... NAME URL
    Name another repository.

      -f, --fetch
      -t, --track=BRANCH       only this branch
    """
    name, url = args.take(2, 2)
    _check_new(repo, name)
    repo.config.set(f"remote.{name}.url", url)
    for branch in args.all("-t") or ["*"]:
        repo.config.set(f"remote.{name}.fetch", f"+{HEADS}{branch}:{REMOTES}{name}/{branch}", add=True)
    if "-f" in args:
        say(f"Updating {name}")
    return fetch([name]) if "-f" in args else 0


@command()
def remote__remove(repo: Repository, args: Args) -> None:
    """usage: git remote remove NAME"""
    name = _existing(repo, args.take(1, 1)[0])
    for branch in _followers(repo, name):
        repo.config.set(f"branch.{branch}.remote", None)
        repo.config.set(f"branch.{branch}.merge", None)
    for ref in repo.refs.all(f"{REMOTES}{name}/"):
        repo.refs.delete(ref)
    rename_section(repo.config.file, f"remote.{name}", None)


@command()
def remote__rm(repo: Repository, args: Args) -> int:
    """usage: git remote rm NAME"""
    return remote__remove(args.words)


@command()
def remote__rename(repo: Repository, args: Args) -> None:
    """usage: git remote rename OLD NEW"""
    old, new = args.take(2, 2)
    before, after = f"{REMOTES}{_existing(repo, old)}/", f"{REMOTES}{new}/"
    _check_new(repo, new)
    specs = repo.config.all(f"remote.{old}.fetch")
    repo.config.set(f"remote.{old}.fetch", None)
    for spec in specs:
        repo.config.set(f"remote.{old}.fetch", spec.replace(before, after), add=True)
    rename_section(repo.config.file, f"remote.{old}", f"remote.{new}")
    for branch in _followers(repo, old):
        repo.config.set(f"branch.{branch}.remote", new)
    for ref, id in repo.refs.all(before).items():
        repo.refs.point(ref.replace(before, after), (repo.refs.target(ref) or id).replace(before, after))
        repo.refs.delete(ref)


@command()
def remote__get_url(repo: Repository, args: Args) -> None:
    """usage: git remote get-url [--push] NAME
    Print a remote's URL.

      --push
    """
    say(address(repo.config, _existing(repo, args.take(1, 1)[0]), push="--push" in args))


@command()
def remote__set_url(repo: Repository, args: Args) -> None:
    """usage: git remote set-url [--push] NAME URL
    Change a remote's URL.

      --push
    """
    name, url = args.take(2, 2)
    repo.config.set(f"remote.{_existing(repo, name)}.{'pushurl' if '--push' in args else 'url'}", url)


@command()
def remote__prune(repo: Repository, args: Args) -> None:
    """usage: git remote prune [-n] NAME
    Delete our copies of the branches that the remote no longer has.

      -n, --dry-run
    """
    job = open_fetch(repo, args.take(1, 1)[0])
    job.quiet, job.dry_run = True, "-n" in args
    if stale := job.prune():
        say(f"Pruning {job.remote}\nURL: {job.url}")
    for name in stale:
        say(f" * [{'would prune' if job.dry_run else 'pruned'}] {refs.short(name)}")


@command()
def remote__update(repo: Repository, args: Args) -> int:
    """usage: git remote update [-p]
    Fetch from every remote.

      -p, --prune
    """
    args.take(0, 0)
    return fetch(["--all", *["-p"] * ("-p" in args)])
