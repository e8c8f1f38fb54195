"""`git add`, `rm`, `mv` and `clean`."""

import os
import shutil

from git_command.commands.declare import command
from git_command.diffs.changes import unstaged_changes
from git_command.errors import Failure, Fatal
from git_command.files.ignore import Ignores
from git_command.files.pathspec import Pathspec
from git_command.files.untracked import find_untracked
from git_command.files.worktree import Worktree
from git_command.options import Args
from git_command.storage import disk
from git_command.storage.index import INTENT_TO_ADD, check_path
from git_command.storage.objects import EXECUTABLE, FILE, SUBMODULE
from git_command.storage.repository import Repository
from git_command.text import hint, note, quote, say


def changed_paths(tree: Worktree, pathspec: Pathspec) -> list[str]:
    """The tracked files that `add -u` would stage."""
    return sorted(
        [*(c.path for c in unstaged_changes(tree, pathspec)), *pathspec.select(tree.index.conflicts)]
    )


def set_executable(repo: Repository, path: str, change: str) -> None:
    if change not in ("+x", "-x"):
        raise Fatal(f"--chmod param '{change}' must be either -x or +x")
    if (entry := repo.index.entries.get(path)) and entry.is_regular:
        repo.index.put(path, entry._replace(mode=EXECUTABLE if change == "+x" else FILE))


@command()
def add(repo: Repository, args: Args) -> int:
    """usage: git add [OPTION]... [--] PATHSPEC...
    Stage files as they are now.

      -A, --all                new, changed and removed files; with no path, in the whole tree
      -u, --update             only tracked files
      --ignore-removal, --no-all
      -f, --force              ignored files too
      -N, --intent-to-add      only note that the new files will be added
      --renormalize            convert the line endings of tracked files again
      --chmod=CHANGE           +x or -x
      -n, --dry-run
      -v, --verbose
    """
    if not (args.words or args.any("-A", "-u")):
        note("Nothing specified, nothing added.\n" + hint("Maybe you wanted to say 'git add .'?"))
        return 0
    tree, index, pathspec = Worktree(repo), repo.index, Pathspec.parse(repo, args.words)
    new: list[str] = []
    if not args.any("-u", "--renormalize"):
        new = find_untracked(tree, pathspec, Ignores(repo, standard="-f" not in args)).untracked
    ignored = _check_unmatched(tree, pathspec, [*index.paths(), *new])
    if "--renormalize" in args:
        index.stamps.clear()
    changed = [p for p in changed_paths(tree, pathspec) if "--no-all" not in args or tree.status(p)]
    for path in [*([] if "-N" in args else changed), *(path.removesuffix("/") for path in new)]:
        if path not in index and tree.is_folder(path):
            if not tree.entry(path):
                raise Failure(
                    f"error: '{path}/' does not have a commit checked out\nfatal: adding files failed", 128
                )
            note(f"warning: adding embedded git repository: {path}")
        if args.any("-n", "-v"):
            say(f"{'add' if tree.entry(path) else 'remove'} '{path}'")
        if "-N" in args and (entry := tree.entry(path)) and "-n" not in args:
            index.put(path, entry._replace(id=repo.objects.write("blob", b"")))
            index.flags[path] = INTENT_TO_ADD
        elif "-n" not in args:
            tree.stage(path)
    for path in pathspec.select(index.entries) if "--chmod" in args else []:
        set_executable(repo, path, args.get("--chmod", ""))
    if "-n" not in args:
        index.save()
    if ignored and "-u" not in args:
        note("The following paths are ignored by one of your .gitignore files:\n" + "\n".join(ignored))
        note(hint("Use -f if you really want to add them."))
        return 1
    return 0


def _check_unmatched(tree: Worktree, pathspec: Pathspec, known: list[str]) -> list[str]:
    """Refuse a path that names nothing, and return those that name something ignored."""
    ignored = set()
    for item in pathspec.unmatched(known):
        path = item.pattern.removesuffix("/")
        if path and not tree.status(path):
            raise Fatal(f"pathspec '{item.typed}' did not match any files")
        places = [p for p in (path, *disk.parents(path)) if p and tree.ignores.ignores(p, tree.is_folder(p))]
        ignored.update(places[-1:])
    return sorted(ignored)


@command()
def rm(repo: Repository, args: Args) -> None:
    """usage: git rm [OPTION]... [--] PATHSPEC...
    Remove files from the index and the working tree.

      --cached                 only from the index
      -r                       all that is in a folder
      -f, --force              even if changes would be lost
      --ignore-unmatch
      -n, --dry-run
      -q, --quiet
    """
    if not args.words:
        raise Fatal("No pathspec was given. Which files should I remove?")
    tree, index, pathspec = Worktree(repo), repo.index, Pathspec.parse(repo, args.words)
    paths = pathspec.select(index.paths())
    if "--ignore-unmatch" not in args and (missing := pathspec.unmatched(paths)):
        raise Fatal(f"pathspec '{missing[0].typed}' did not match any files")
    for item in [] if "-r" in args else pathspec.items:
        if item.literal == item.pattern and item.pattern not in index and any(map(item.matches, paths)):
            raise Fatal(f"not removing '{item.typed}' recursively without -r")
    if "-f" not in args:
        _check_removal(tree, paths, cached="--cached" in args)
    for path in paths:
        if "-q" not in args:
            say(f"rm '{path}'")
        index.put(path, None)
    if "-n" not in args:
        index.save()
        for path in [] if "--cached" in args else paths:
            tree.delete(path)


def _check_removal(tree: Worktree, paths: list[str], *, cached: bool) -> None:
    committed, problems = tree.repo.objects.files(tree.repo.refs.head), dict[str, list[str]]()
    keep = "(use --cached to keep the file, or -f to force removal)"
    for path in (path for path in paths if path in tree.index.entries and tree.entry(path)):
        is_dirty, is_staged = tree.is_dirty(path), tree.index.entries[path] != committed.get(path)
        if is_dirty and is_staged and not (cached and tree.index.has_flag(path, INTENT_TO_ADD)):
            problem = "staged content different from both the\nfile and the HEAD:{}(use -f to force removal)"
        elif (is_dirty or is_staged) and not cached:
            problem = f"{'changes staged in the index' if is_staged else 'local modifications'}:{{}}{keep}"
        else:
            continue
        problems.setdefault(problem, []).append(f"\n    {path}")
    if problems:
        raise Failure(
            "\n".join(
                f"error: the following {'files have' if rows[1:] else 'file has'} "
                + problem.format("".join(rows) + "\n")
                for problem, rows in problems.items()
            )
        )


@command()
def mv(repo: Repository, args: Args) -> None:
    """usage: git mv [OPTION]... SOURCE... DESTINATION
    Move or rename tracked files and folders.

      -f, --force              replace a file that is there
      -k                       skip what can't be moved
      -n, --dry-run
      -v, --verbose
    """
    *typed, last = args.take(2, len(args.words) + 2)
    tree, index, target = Worktree(repo), repo.index, repo.from_root(last)
    if len(typed) > 1 and not tree.is_folder(target):
        raise Fatal(f"destination '{target}' is not a directory")
    moves: dict[str, str] = {}
    for source in map(repo.from_root, typed):
        new = os.path.join(target, os.path.basename(source)) if tree.is_folder(target) else target
        if "-n" in args:
            say(f"Checking rename of '{source}' to '{new}'")
        problem = (
            "multiple sources for the same target"
            if new in moves
            else _obstacle(tree, source, new, "-f" in args)
        )
        if last.endswith("/") and not (tree.is_folder(target) or tree.is_folder(source)):
            problem = "destination directory does not exist"
        if problem and "-k" not in args:
            raise Fatal(f"{problem}, source={source}, destination={new}")
        if not problem:
            check_path(new)
            moves[new] = source
    for new, source in moves.items():
        if args.any("-n", "-v"):
            say(f"Renaming {source} to {new}")
        if "-n" not in args:
            os.rename(f"{repo.root}/{source}", f"{repo.root}/{new}")
            for path in Pathspec.exactly(source).select(index.entries):
                index.put(new + path.removeprefix(source), index.entries[path])
                index.put(path, None)
            index.save()


def _obstacle(tree: Worktree, source: str, target: str, force: bool) -> str | None:
    inside = Pathspec.exactly(source).select(tree.index.paths())
    if not tree.status(source):
        return "bad source"
    if f"{target}/".startswith(f"{source}/") or not source:
        return "can not move directory into itself"
    if not inside:
        return "source directory is empty" if tree.is_folder(source) else "not under version control"
    if any(path in tree.index.conflicts for path in inside):
        return "conflicted"
    if any(tree.index.entries[path].mode == SUBMODULE for path in inside):
        return "moving a submodule is not supported"
    if tree.status(target) and (not force or tree.is_folder(target) or tree.is_folder(source)):
        return "destination exists"
    return None if tree.is_folder(os.path.dirname(target)) else "destination directory does not exist"


@command()
def clean(repo: Repository, args: Args) -> None:
    """usage: git clean [OPTION]... [--] [PATHSPEC]...
    Delete untracked files.

      -f, --force              needed to delete anything; twice, for other repositories too
      -n, --dry-run
      -d                       folders too
      -x                       ignored files too
      -X                       only ignored files
      -e, --exclude=PATTERN    also ignore these
      -q, --quiet
    """
    if not args.any("-f", "-n") and repo.config.flag("clean.requireForce", True):
        raise Fatal("clean.requireForce defaults to true and neither -i, -n, nor -f given; refusing to clean")
    tree, pathspec = Worktree(repo), Pathspec.parse(repo, args.words, here=True)
    rules = Ignores(repo, standard="-x" not in args, extra=args.all("-e"))
    files = find_untracked(tree, pathspec, rules, ignored=True)
    whole = find_untracked(tree, pathspec, rules, folders=True, empty="-X" not in args, ignored=True)
    doomed = whole.ignored if "-X" in args else whole.untracked
    takes_folders = "-d" in args or bool(args.words)
    if "-X" not in args and takes_folders:
        doomed += find_untracked(tree, pathspec, rules, folders=True, empty=True).untracked
    spared = [] if "-X" in args else files.ignored
    spared += [
        path for path in files.untracked + files.ignored if path.endswith("/") and len(args.all("-f")) < 2
    ]

    def remove(path: str) -> None:
        if path in spared or (path.endswith("/") and rules.ignores(path[:-1], True) and "-X" not in args):
            return
        if path == repo.prefix or any(other.startswith(path) for other in spared if path.endswith("/")):
            for inner, is_folder in sorted(tree.listing(path[:-1])):
                if takes_folders or not is_folder:
                    remove(inner + "/" * is_folder)
            return
        if "-q" not in args:
            say(f"{'Would remove' if '-n' in args else 'Removing'} {quote(repo.relative(path))}")
        if "-n" not in args:
            (shutil.rmtree if path.endswith("/") else os.unlink)(f"{repo.root}/{path}")

    for path in sorted(set(doomed)):
        if takes_folders or not path.endswith("/") or path == repo.prefix:
            remove(path)
