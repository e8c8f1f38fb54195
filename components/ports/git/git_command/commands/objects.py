"""The plumbing for objects: `cat-file`, `hash-object`, `ls-tree`, `write-tree` and `commit-tree`."""

import re
from collections.abc import Iterator

from dulwich.objects import ShaFile
from unixkit.errors import UsageError
from unixkit.streams import Input, decode, read_file, stdout

from git_command.commands.commit import given_message
from git_command.commands.declare import command, repository_here, settings_here, standalone
from git_command.errors import Failure, Fatal
from git_command.files.attributes import Attributes
from git_command.history import revisions
from git_command.options import Args
from git_command.storage import objects as store
from git_command.storage.objects import FOLDER, KINDS, Entry
from git_command.storage.repository import Repository
from git_command.text import say, say_path


def _describe(entry: Entry, id: str = "") -> str:
    return f"{entry.mode:06o} {entry.kind} {id or entry.id}"


@command()
def cat_file(repo: Repository, args: Args) -> int:
    """usage: git cat-file (OPTION | KIND) OBJECT
    Print an object, or a fact about it.

      -p                       its content
      -t                       its kind
      -s                       its size
      -e                       only say by the status whether it exists
      --batch[=FORMAT]         describe and print each object that standard input names
      --batch-check[=FORMAT]   only describe each
    """
    if batch := args.last_of("--batch", "--batch-check"):
        for line in Input("-").lines():
            _batch(
                repo,
                decode(line),
                args.get(batch) or "%(objectname) %(objecttype) %(objectsize)",
                batch == "--batch",
            )
        return 0
    mode = args.last_of("-p", "-t", "-s", "-e")
    wanted, name = ["object", *args.take(1, 1)] if mode else args.take(2, 2)
    if mode == "-e" and (id := revisions.lookup(repo, name)):
        return int(id not in repo.objects)
    kind, data = repo.objects.read(id := revisions.resolve(repo, name, wanted))
    if mode in ("-t", "-s"):
        say(kind if mode == "-t" else str(len(data)))
    elif mode == "-p" and kind == "tree":
        for path, entry in repo.objects.tree(id).items():
            say_path(path, before=f"{_describe(entry)}\t")
    else:
        stdout.write(data)
    return 0


def _batch(repo: Repository, line: str, template: str, with_content: bool) -> None:
    name, _, rest = line.partition(" ") if "%(rest)" in template else (line, "", "")
    try:
        id = revisions.resolve(repo, name, "object")
    except Fatal:
        say(f"{name} missing")
        return
    kind, data = repo.objects.read(id)
    fields = {"objectname": id, "objecttype": kind, "objectsize": str(len(data)), "rest": rest}
    if unknown := set(re.findall(r"%\(([^)]*)\)", template)) - fields.keys():
        raise Fatal(f"unknown format element: {min(unknown)}")
    say(re.sub(r"%\(([^)]*)\)", lambda atom: fields[atom[1]], template))
    if with_content:
        stdout.write(data + b"\n")


@standalone()
def hash_object(args: Args) -> None:
    """usage: git hash-object [OPTION]... [FILE]...
    Print the id that each file's content has.

      -w                       also store it
      -t KIND
      --stdin
      --stdin-paths
      --no-filters             don't convert line endings
    """
    repo, kind = repository_here() if "-w" in args else settings_here()[0], args.choice("-t", KINDS, "blob")
    names = list(map(decode, Input("-").lines())) if "--stdin-paths" in args else args.words
    for name in ["-"] * ("--stdin" in args) + names:
        data = read_file(name)
        if kind != "blob":
            ShaFile.from_raw_string(KINDS.index(kind) + 1, data).check()
        elif (
            repo
            and repo.top
            and name != "-"
            and not name.startswith(("/", "../"))
            and "--no-filters" not in args
        ):
            data = Attributes(repo).to_repository(repo.from_root(name), data, bytes)
        say(repo.objects.write(kind, data) if repo and "-w" in args else store.hash_object(kind, data))


@command()
def ls_tree(repo: Repository, args: Args) -> None:
    """usage: git ls-tree [OPTION]... TREE [PATH]...
    List what is in a tree.

      -r                       go into folders
      -t                       and show those too
      -d                       only folders
      -l, --long               with sizes
      --name-only, --name-status
      --object-only
      --abbrev[=N]
      --full-name              name files from the root
      --full-tree              list from the root
      -z
    """
    if not args.words:
        raise UsageError("a tree is needed")
    tree, *words = args.words
    if "--full-tree" in args:
        repo.prefix = ""
    wanted = [
        (path := repo.from_root(w)) + "/" * bool(path and re.search(r"(/|(^|/)\.\.?)$", w))
        for w in words or ["."]
    ]
    for path, entry in _entries(repo, args, revisions.resolve(repo, tree, "tree"), wanted):
        id = repo.abbreviate(entry.id, args.number("--abbrev", 0)) if "--abbrev" in args else entry.id
        size = (
            f" {len(repo.objects.content(entry)) if entry.kind == 'blob' else '-':>7}" if "-l" in args else ""
        )
        if "--object-only" in args:
            say(id, "\0" if "-z" in args else "\n")
        else:
            before = "" if "--name-only" in args else f"{_describe(entry, id)}{size}\t"
            say_path(path if "--full-name" in args else repo.relative(path), before=before, zero="-z" in args)


def _entries(repo: Repository, args: Args, tree: str, wanted: list[str]) -> Iterator[tuple[str, Entry]]:
    def is_within(path: str) -> bool:
        return any(
            not each or path == each or path.startswith(each.removesuffix("/") + "/") for each in wanted
        )

    def enters(folder: str) -> bool:
        return any(each.startswith(f"{folder}/") for each in wanted) or ("-r" in args and is_within(folder))

    for path, entry in repo.objects.walk(tree, enters):
        if entry.mode == FOLDER and enters(path):
            if "-t" in args or ("-d" in args and "-r" in args):
                yield path, entry
        elif is_within(path) and (entry.kind != "blob" or "-d" not in args):
            yield path, entry


@command()
def write_tree(repo: Repository, args: Args) -> None:
    """usage: git write-tree
    Store the index as a tree, and print its id.
    """
    args.take(0, 0)
    if repo.index.conflicts:
        raise Failure(
            f"{min(repo.index.conflicts)}: unmerged\nfatal: git-write-tree: error building trees", 128
        )
    say(repo.objects.write_tree(repo.index.staged()))


@command()
def commit_tree(repo: Repository, args: Args) -> None:
    """usage: git commit-tree [OPTION]... TREE
    Store a commit, and print its id. The message is by default standard input.

      -p PARENT
      -m TEXT
      -F FILE
    """
    tree = revisions.resolve(repo, args.take(1, 1)[0], "tree")
    parents = list(dict.fromkeys(revisions.resolve(repo, word) for word in args.all("-p")))
    message = given_message(args) or decode(read_file("-"))
    say(repo.objects.write_commit(tree, parents, repo.person("author"), repo.person("committer"), message))
