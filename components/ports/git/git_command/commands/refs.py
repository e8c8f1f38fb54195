"""The plumbing for refs: `show-ref`, `for-each-ref`, `update-ref`, `symbolic-ref` and `check-ref-format`."""

from git_command.commands.declare import command, standalone
from git_command.errors import Failure, Fatal
from git_command.history import listing, revisions
from git_command.options import Args
from git_command.patterns import matches_path
from git_command.storage.objects import ZERO
from git_command.storage.refs import HEADS, TAGS, is_valid, short
from git_command.storage.repository import Repository
from git_command.text import say


@command()
def show_ref(repo: Repository, args: Args) -> int:
    """usage: git show-ref [OPTION]... [NAME]...
    List refs, or those whose names end in these.

      --heads
      --tags
      --head                   HEAD too
      --verify                 the names are whole, and must exist
      -d, --dereference        also what tags point to
      -s, --hash[=N]           only the ids
      --abbrev[=N]
      -q, --quiet
    """
    if "--verify" in args:
        found = {name: repo.refs.read(name) or "" for name in args.words}
        if missing := next((name for name in found if not found[name]), None):
            raise Failure("") if "-q" in args else Fatal(f"'{missing}' - not a valid ref")
    else:
        kinds = tuple(prefix for option, prefix in (("--heads", HEADS), ("--tags", TAGS)) if option in args)
        ends = tuple(f"/{word}" for word in args.words)
        found = {"HEAD": head} if "--head" in args and (head := repo.refs.head) else {}
        found |= {
            n: id
            for n, id in repo.refs.all().items()
            if n.startswith(kinds or "") and f"/{n}".endswith(ends or "")
        }
    digits = args.number("--abbrev", 0) if "--abbrev" in args else args.number("-s", len(ZERO))
    for name, id in {} if "-q" in args else found.items():
        say(repo.abbreviate(id, digits) + f" {name}" * ("-s" not in args))
        if "-d" in args and (peeled := repo.objects.peel(id)) != id:
            say(f"{repo.abbreviate(peeled, digits)} {name}^{{}}")
    return int(not found)


@command(listing.LISTING_OPTIONS, rewrite=listing.attach_commits)
def for_each_ref(repo: Repository, args: Args) -> None:
    """usage: git for-each-ref [OPTION]... [PATTERN]...
    List refs in a format of your own.

      --count=N
    """
    globs = [glob for word in args.words or ["refs"] for glob in (word, f"{word.rstrip('/')}/**")]
    found = {
        name: id for name, id in repo.refs.all().items() if any(matches_path(glob, name) for glob in globs)
    }
    for name, id in listing.choose(repo, args, found)[: args.number("--count", 0) or None]:
        say(listing.fill(repo, args.get("--format", "%(objectname) %(objecttype)\t%(refname)"), name, id))


@command()
def update_ref(repo: Repository, args: Args) -> None:
    """usage: git update-ref [OPTION]... REF NEW [OLD]
    Set a ref, if it has the value OLD.

      -d                       delete it instead
      -m REASON
      --no-deref               change a symbolic ref itself
    """
    name, *values = args.take(1, 2) if "-d" in args else args.take(2, 3)
    new = None if "-d" in args else revisions.resolve(repo, values.pop(0), "object")
    current = repo.refs.read(name) or ZERO
    if values and current != (revisions.lookup(repo, values[0]) if values[0] else ZERO):
        text = f"cannot lock ref '{name}': is at {current} but expected {values[0]}"
        raise Fatal(text) if new else Failure(f"error: {text}")
    if not new:
        if current != ZERO:
            repo.refs.delete(name if "--no-deref" in args else repo.refs.target(name) or name)
    elif name.startswith((HEADS, "HEAD")) and repo.objects.kind(new) != "commit":
        raise Fatal(f"cannot update ref '{name}': trying to write non-commit object {new} to a branch")
    else:
        (repo.refs.point if "--no-deref" in args and current != ZERO else repo.refs.set)(
            name, new, args.get("-m", "")
        )


@command()
def symbolic_ref(repo: Repository, args: Args) -> None:
    """usage: git symbolic-ref [OPTION]... NAME [REF]
    Print or set the ref that another points to.

      --short
      -d, --delete
      -m REASON
      -q, --quiet
    """
    name, *targets = args.take(1, 2)
    checked = targets if name == "HEAD" else args.words
    if bad := next((each for each in checked if not (each.startswith("refs/") and is_valid(each))), None):
        raise Fatal(f"'{bad}' is not a valid ref under refs/")
    if targets:
        repo.refs.point(name, targets[0], args.get("-m", ""))
    elif not (target := repo.refs.target(name)):
        raise Failure("") if "-q" in args else Fatal(f"ref {name} is not a symbolic ref")
    elif "-d" not in args:
        say(short(target) if "--short" in args else target)
    elif name == "HEAD":
        raise Fatal("deleting 'HEAD' is not allowed")
    else:
        repo.refs.delete(name)


@standalone()
def check_ref_format(args: Args) -> int:
    """usage: git check-ref-format [OPTION]... NAME
    Say by the status whether a ref may have this name.

      --branch
      --allow-onelevel
    """
    [name] = args.take(1, 1)
    is_good = is_valid(HEADS + name if args.any("--branch", "--allow-onelevel") else name)
    if "--branch" in args:
        if not is_good:
            raise Fatal(f"'{name}' is not a valid branch name")
        say(name)
    return int(not is_good)
