"""The plumbing for the index: `ls-files`, `update-index`, `read-tree`, `check-ignore` and `check-attr`."""

import re

from unixkit.errors import UsageError
from unixkit.streams import Input, decode

from git_command.commands.commit import unknown_paths
from git_command.commands.declare import command
from git_command.commands.staging import changed_paths, set_executable
from git_command.errors import Fatal
from git_command.files.attributes import Attributes
from git_command.files.ignore import Ignores
from git_command.files.pathspec import Pathspec
from git_command.files.untracked import find_untracked
from git_command.files.worktree import Worktree
from git_command.history import revisions
from git_command.options import Args
from git_command.storage.index import ASSUME_UNCHANGED, SKIP_WORKTREE
from git_command.storage.objects import Entry
from git_command.storage.repository import Repository
from git_command.text import quote, say, say_path


@command()
def ls_files(repo: Repository, args: Args) -> None:
    """usage: git ls-files [OPTION]... [--] [PATHSPEC]...
    List the files of the index, or of the working tree.

      -c, --cached             tracked files, which is the default
      -m, --modified
      -d, --deleted
      -o, --others             untracked files
      -u, --unmerged
      -s, --stage              with modes, ids and stages
      -i, --ignored            only those that are excluded
      --exclude-standard       exclude as .gitignore and the like say
      -x, --exclude=PATTERN
      --directory              an untracked folder in place of its files
      --no-empty-directory
      --error-unmatch
      --deduplicate
      --full-name              name files from the root
      -t                       with a letter for each one's state
      -v                       the same, in lower case if it is assumed unchanged
      -z
    """
    if "-i" in args and not (args.any("-o", "-c") and args.any("-x", "--exclude-standard")):
        raise Fatal("ls-files -i needs -o or -c, and some exclude pattern")
    tree, index, pathspec = Worktree(repo), repo.index, Pathspec.parse(repo, args.words, here=True)
    rules = Ignores(repo, standard="--exclude-standard" in args, extra=args.all("-x"))
    rows: list[tuple[str, str, str]] = []  # A letter, the details and a path.
    if "-o" in args:
        empty = "--no-empty-directory" not in args
        found = find_untracked(
            tree, pathspec, rules, folders="--directory" in args, empty=empty, ignored="-i" in args
        )
        rows += [("?", "", path) for path in (found.ignored if "-i" in args else found.untracked)]
    shows_all = args.any("-c", "-s", "-u") or not args.any("-m", "-d", "-o")
    for path, stage, entry in index.rows():
        if not pathspec.matches(path) or ("-i" in args and not rules.ignores(path)):
            continue
        letters = ""
        if shows_all and (stage or "-u" not in args):
            letters = "M" if stage else "S" if index.has_flag(path, SKIP_WORKTREE) else "H"
        letters += "R" * ("-d" in args and not tree.status(path)) + "C" * (
            "-m" in args and tree.entry(path) != entry
        )
        details = f"{entry.mode:06o} {entry.id} {stage}\t" if args.any("-s", "-u") else ""
        is_assumed = "-v" in args and index.has_flag(path, ASSUME_UNCHANGED)
        rows += [(letter.lower() if is_assumed else letter, details, path) for letter in letters]
    lines = [(f"{letter} " * args.any("-t", "-v") + details, path) for letter, details, path in rows]
    for before, path in dict.fromkeys(lines) if "--deduplicate" in args else lines:
        say_path(path if "--full-name" in args else repo.relative(path), before=before, zero="-z" in args)
    if "--error-unmatch" in args:
        unknown_paths(pathspec, {path for _, path in lines})


def _join_cacheinfo(words: list[str]) -> list[str]:
    """`--cacheinfo` may also take its three parts as separate words."""
    at = words.index("--cacheinfo") + 1 if "--cacheinfo" in words[:-1] else 0
    return (
        [*words[:at], ",".join(words[at : at + 3]), *words[at + 3 :]] if at and words[at].isdigit() else words
    )


@command(rewrite=_join_cacheinfo)
def update_index(repo: Repository, args: Args) -> int:
    """usage: git update-index [OPTION]... [--] [FILE]...
    Stage files, or change how the index treats them.

      --add
      --remove
      --force-remove
      --cacheinfo=MODE,ID,PATH
      --chmod=CHANGE           +x or -x
      --assume-unchanged
      --no-assume-unchanged
      --skip-worktree
      --no-skip-worktree
      --refresh, --really-refresh
      -q
    """
    tree, index = Worktree(repo), repo.index
    for text in args.all("--cacheinfo"):
        if not (parts := re.fullmatch(r"(100644|100755|120000|160000),([0-9a-f]{40}),(.+)", text)):
            raise UsageError("option 'cacheinfo' expects <mode>,<sha1>,<path>")
        index.put(parts[3], Entry(int(parts[1], 8), parts[2]))
    marks = {"--assume-unchanged": ASSUME_UNCHANGED, "--skip-worktree": SKIP_WORKTREE}
    marks = {option: flag for option, flag in marks.items() if args.any(option, f"--no-{option[2:]}")}
    for path in map(repo.from_root, args.words):
        if marks and path not in index.entries:
            raise Fatal(f"Unable to mark file {path}")
        for option, flag in marks.items():
            index.flags[path] = index.flags.get(path, 0) & ~flag | flag * args.toggle(option, False)
        if "--force-remove" in args:
            index.put(path, None)
        elif not marks:
            if not ((path in index or "--add" in args) if tree.entry(path) else "--remove" in args):
                raise Fatal(
                    f"Unable to process path {path}: it needs {'--add' if tree.entry(path) else '--remove'}"
                )
            tree.stage(path)
        if "--chmod" in args:
            set_executable(repo, path, args.get("--chmod", ""))
    stale = changed_paths(tree, Pathspec()) if "--refresh" in args else []
    index.save()
    for path in [] if "-q" in args else stale:
        say(f"{path}: needs {'merge' if path in index.conflicts else 'update'}")
    return int(bool(stale) and "-q" not in args)


@command()
def read_tree(repo: Repository, args: Args) -> None:
    """usage: git read-tree (TREE | --empty)
    Make the index hold a tree, and leave the working tree alone.

      --empty
    """
    words = args.take(0, 0) if "--empty" in args else args.take(1, 1)
    repo.index.reset(repo.objects.flatten(revisions.resolve(repo, words[0], "tree")) if words else {})
    repo.index.save()


@command()
def check_ignore(repo: Repository, args: Args) -> int:
    """usage: git check-ignore [OPTION]... PATH...
    Print the paths that are ignored.

      -v, --verbose            with the rule that decides
      -n, --non-matching       with -v, the other paths too
      --no-index               even if they are tracked
      --stdin
      -q, --quiet
    """
    if not (args.words or "--stdin" in args):
        raise Fatal("no path specified")
    tree, status = Worktree(repo), 1
    for typed in map(decode, Input("-").lines()) if "--stdin" in args else args.words:
        path = repo.from_root(typed)
        is_tracked = path in repo.index and "--no-index" not in args
        rule = (
            None
            if is_tracked or not path
            else tree.ignores.decide(path, typed.endswith("/") or tree.is_folder(path))
        )
        if rule and (rule.pattern.is_exclude or "-v" in args):
            status = 0
            if "-q" not in args:
                say_path(typed, before=f"{rule.source}:{rule.line}:{rule.pattern}\t" * ("-v" in args))
        elif "-n" in args:
            say_path(typed, before="::\t")
    return status


@command()
def check_attr(repo: Repository, args: Args) -> None:
    """usage: git check-attr (-a | ATTRIBUTE...) [--] PATH...
    Print what .gitattributes says of each path.

      -a, --all
    """
    cut = 0 if "-a" in args else 1 if args.paths is None else len(args.operands)
    attributes = Attributes(repo)
    for typed in args.take(cut + 1, len(args.words) + 1)[cut:]:
        values = attributes.of(repo.from_root(typed))
        for name in args.words[:cut] or [name for name in values if values[name] is not None]:
            value = values.get(name)
            state = "unspecified" if value is None else "set" if value else "unset"
            say(f"{quote(typed)}: {name}: {value if isinstance(value, str) else state}")
