"""`git tag`."""

from unixkit.streams import encode

from git_command.commands.commit import given_message
from git_command.commands.declare import command
from git_command.errors import Fatal
from git_command.history import listing, revisions
from git_command.merges.committing import refuse_signing
from git_command.options import Args
from git_command.patterns import matches_any
from git_command.storage import refs
from git_command.storage.refs import TAGS
from git_command.storage.repository import Repository
from git_command.text import lines_of, note, say, tidy


@command(listing.LISTING_OPTIONS, rewrite=listing.attach_commits)
def tag(repo: Repository, args: Args) -> int:
    """usage: git tag [OPTION]... [NAME [COMMIT]]
    List, create or delete tags.

      -l, --list               those that match the patterns
      -n[LINES]                with the start of each one's message
      -a, --annotate
      -m, --message=TEXT
      -F, --file=FILE
      -f, --force
      -d, --delete
    """
    if "-d" in args:
        return max([_delete(repo, name) for name in args.words], default=0)
    if not args.words or args.any("-l", "-n", *listing.FILTERS):
        _list(repo, args)
        return 0
    name, start = [*args.take(1, 2), "HEAD"][:2]
    if not (id := revisions.find(repo, start, "object")):
        raise Fatal(f"Failed to resolve '{start}' as a valid ref.")
    if name.startswith("-") or not refs.is_valid(TAGS + name):
        raise Fatal(f"'{name}' is not a valid tag name.")
    if (old := repo.refs.read(TAGS + name)) and "-f" not in args:
        raise Fatal(f"tag '{name}' already exists")
    if (message := given_message(args)) is not None:
        refuse_signing(repo, "tag")
        header = f"object {id}\ntype {repo.objects.kind(id)}\ntag {name}\ntagger {repo.person('committer')}\n"
        id = repo.objects.write("tag", encode(f"{header}\n{tidy(message, comments=False)}"))
    elif "-a" in args:
        raise Fatal("no tag message? Give one with -m.")
    repo.refs.set(TAGS + name, id)
    if old and old != id:
        say(f"Updated tag '{name}' (was {repo.abbreviate(old)})")
    return 0


def _list(repo: Repository, args: Args) -> None:
    tags = {
        n: id
        for n, id in repo.refs.all(TAGS).items()
        if not args.words or matches_any(args.words, refs.short(n))
    }
    for name, id in listing.choose(repo, args, tags, repo.config.get("tag.sort")):
        line = listing.fill(repo, args.get("--format", "%(refname:lstrip=2)"), name, id)
        if "-n" in args and (count := args.number("-n", 1)):
            line = f"{line:<15} " + "\n    ".join(lines_of(listing.field(repo, "contents", name, id))[:count])
        say(line)


def _delete(repo: Repository, name: str) -> int:
    if not (id := repo.refs.read(TAGS + name)):
        note(f"error: tag '{name}' not found.")
        return 1
    repo.refs.delete(TAGS + name)
    say(f"Deleted tag '{name}' (was {repo.abbreviate(id)})")
    return 0
