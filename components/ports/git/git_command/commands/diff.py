"""`git diff`, and the plumbing `diff-tree`, `diff-index` and `diff-files`."""

import os
import stat
from collections.abc import Iterator

from unixkit.errors import UsageError
from unixkit.streams import encode, read_file, stdout

from git_command.commands.declare import command, settings_here, standalone
from git_command.diffs.changes import Change, compare, compare_trees, staged_changes, unstaged_changes
from git_command.diffs.combined import combined_patch
from git_command.diffs.options import DIFF_OPTIONS, parse_diff_options
from git_command.diffs.printing import Differ
from git_command.errors import Failure, Fatal
from git_command.files.pathspec import Pathspec
from git_command.files.worktree import Worktree
from git_command.history import revisions
from git_command.history.ancestry import merge_bases
from git_command.history.revisions import Tip
from git_command.options import Args
from git_command.storage.objects import EMPTY_TREE, EXECUTABLE, FILE, LINK, Entry, Objects, hash_object
from git_command.storage.repository import Repository
from git_command.text import say


@standalone(DIFF_OPTIONS)
def diff(args: Args) -> int:
    """usage: git diff [OPTION]... [COMMIT [COMMIT]] [--] [PATHSPEC]...
    Show the changes from the index or a commit to the working tree, or between two commits.

      --cached, --staged       from HEAD or the commit to the index
      --merge-base             from where the commit and HEAD, or the two commits, parted
      --no-index               between two files or folders anywhere
      --ours                   for files in conflict, from our version
      --theirs
      --base
    """
    repo, config = settings_here()
    options = parse_diff_options(args, config, repo.prefix if repo else "", "patch")
    if repo is None or "--no-index" in args:
        if len(args.words) != 2:
            raise UsageError(("" if repo else "not a git repository; ") + "--no-index compares two paths")
        differ = Differ(None, options)
        return _finish(differ, list(_compare_paths(differ.objects, *args.words)), exit_code=True)
    differ = Differ(repo, options)
    tips, words = revisions.split(repo, args)
    pathspec = Pathspec.parse(repo, words)
    if len(tips) == 2 and all(repo.objects.kind(tip.id) == "blob" for tip in tips):
        old, new = (tip.name.rpartition(":")[2] for tip in tips)
        changes = [Change(new, Entry(FILE, tips[0].id), Entry(FILE, tips[1].id), old)] * (
            tips[0].id != tips[1].id
        )
    elif len(trees := _ends(repo, tips, "--merge-base" in args)) == 2:
        changes = list(compare_trees(repo.objects, trees[0], trees[1], pathspec))
    elif trees or "--cached" in args:
        changes = _from_tree(
            repo, trees[0] if trees else repo.objects.tree_of(repo.refs.head), pathspec, args
        )
    else:
        stage = args.last_of("--base", "--ours", "--theirs")
        changes = _from_index(differ, Worktree(repo), pathspec, stage)
    has_conflicts = not tips and bool(pathspec.select(repo.index.conflicts))
    status = _finish(differ, changes, exit_code=args.any("--exit-code", "--quiet"))
    return status or int(has_conflicts and args.any("--exit-code", "--quiet"))


def _finish(differ: Differ, changes: list[Change], *, exit_code: bool) -> int:
    chosen = differ.select(changes)
    for piece in differ.render(chosen):
        stdout.write(piece)
    return 2 * differ.found_faults + (exit_code and differ.differs(chosen))


def _ends(repo: Repository, tips: list[Tip], from_base: bool) -> list[str]:
    """The trees to compare."""
    ids = [tip.id for tip in sorted(tips, key=lambda tip: not tip.excluded)]
    if tips and tips[-1].side:
        if not tips[0].excluded:
            raise Fatal(f"{tips[-2].name}...{tips[-1].name}: no merge base")
        ids = [ids[0], ids[-1]]
    elif from_base and ids:
        first, second = (revisions.resolve(repo, id) for id in [*ids, "HEAD"][:2])
        if not (bases := merge_bases(repo.objects, [first], [second])):
            raise Fatal("no merge base found")
        ids[0] = bases[0]
    if len(ids) > 2:
        raise UsageError("at most two commits can be compared")
    return [revisions.resolve(repo, id, "tree") for id in ids]


def _from_tree(repo: Repository, tree: str, pathspec: Pathspec, args: Args) -> list[Change]:
    base = repo.objects.flatten(tree)
    if "--cached" in args:
        return staged_changes(repo.index, base, pathspec)
    worktree = Worktree(repo)
    changes = compare(base, worktree.snapshot(pathspec), pathspec)
    worktree.remember()
    return changes


def _from_index(differ: Differ, tree: Worktree, pathspec: Pathspec, stage: str | None = None) -> list[Change]:
    """Files in conflict are printed at once if they take the combined form."""
    changes = unstaged_changes(tree, pathspec)
    for path in sorted(pathspec.select(tree.index.conflicts)):
        (base, ours, theirs), now = tree.index.conflicts[path], tree.entry(path)
        if ours and theirs and not stage and "patch" in differ.options.formats:
            sides = [Change(path, ours, now), Change(path, theirs, now)]
            stdout.write(b"".join(combined_patch(differ, sides, dense=True, on_disk=True)))
            continue
        changes.append(Change(path, None, now, mark="U"))
        old = {"--base": base, "--theirs": theirs}.get(stage or "", ours)
        if old and old != now and (stage or "patch" not in differ.options.formats):
            changes.append(Change(path, old, now))
    tree.remember()
    return sorted(changes, key=lambda change: change.path)


def _compare_paths(objects: Objects, old: str, new: str) -> Iterator[Change]:
    if os.path.isdir(old) != os.path.isdir(new):
        old, new = (
            os.path.join(a, os.path.basename(b)) if os.path.isdir(a) else a
            for a, b in ((old, new), (new, old))
        )
    if missing := next((path for path in (old, new) if path != "-" and not os.path.lexists(path)), None):
        raise Failure(f"error: Could not access '{missing}'")
    before, after = _read_all(objects, old), _read_all(objects, new)
    for name in sorted(before.keys() | after.keys(), key=lambda name: encode(name).split(b"/")):
        (source, a), (path, b) = before.get(name, (None, None)), after.get(name, (None, None))
        if a != b:
            yield Change(path or source or "", a, b, source if path else None)


def _read_all(objects: Objects, top: str) -> dict[str, tuple[str, Entry]]:
    """Each file's path and entry, by its name beneath `top`."""
    paths = [os.path.join(folder, name) for folder, _, names in os.walk(top) for name in names]
    found = {}
    for path in paths if os.path.isdir(top) or top == os.devnull else [top]:
        mode = FILE if path == "-" else os.lstat(path).st_mode
        is_link = stat.S_ISLNK(mode) and not path.startswith("/dev/")
        data = os.fsencode(os.readlink(path)) if is_link else read_file(path)
        entry = Entry(
            LINK if is_link else EXECUTABLE if stat.S_ISREG(mode) and mode & 0o100 else FILE,
            hash_object("blob", data),
        )
        objects.unsaved[entry.id] = data.__bytes__
        found[path.removeprefix(top).lstrip("/")] = (path, entry)
    return found


def _plumbing(repo: Repository, args: Args) -> Differ:
    return Differ(repo, parse_diff_options(args, repo.config, repo.prefix, "raw", plumbing=True))


@command(DIFF_OPTIONS)
def diff_tree(repo: Repository, args: Args) -> int:
    """usage: git diff-tree [OPTION]... TREE [TREE] [--] [PATHSPEC]...
    Compare two trees, or a commit with its parent.

      -r                       go into folders
      --root                   compare a first commit with nothing
      --no-commit-id
    """
    differ, (tips, words) = _plumbing(repo, args), revisions.split(repo, args)
    trees = _ends(repo, tips, from_base=False)
    commit = repo.objects.commit(revisions.resolve(repo, tips[0].id)) if len(tips) == 1 else None
    if commit and len(commit.parents) != 1 and (commit.parents or "--root" not in args):
        return 0
    if commit:
        trees.insert(0, repo.objects.tree_of(commit.parents[0]) if commit.parents else EMPTY_TREE)
    if not trees:
        raise UsageError("a tree is needed")
    recursive = "-r" in args or bool(differ.options.formats - {"raw", "name-only", "name-status"})
    changes = list(
        compare_trees(repo.objects, trees[0], trees[1], Pathspec.parse(repo, words), recursive=recursive)
    )
    if commit and changes and not args.any("--no-commit-id", "--quiet"):
        say(commit.id, "\0" if "-z" in args else "\n")
    return _finish(differ, changes, exit_code=args.any("--exit-code", "--quiet"))


@command(DIFF_OPTIONS)
def diff_index(repo: Repository, args: Args) -> int:
    """usage: git diff-index [OPTION]... TREE [--] [PATHSPEC]...
    Compare a tree with the working tree.

      --cached                 with the index instead
    """
    tips, words = revisions.split(repo, args)
    if len(tips) != 1:
        raise UsageError("one tree is needed")
    changes = _from_tree(repo, revisions.resolve(repo, tips[0].id, "tree"), Pathspec.parse(repo, words), args)
    return _finish(_plumbing(repo, args), changes, exit_code=args.any("--exit-code", "--quiet"))


@command(DIFF_OPTIONS)
def diff_files(repo: Repository, args: Args) -> int:
    """usage: git diff-files [OPTION]... [--] [PATHSPEC]...
    Compare the index with the working tree.
    """
    differ = _plumbing(repo, args)
    changes = _from_index(differ, Worktree(repo), Pathspec.parse(repo, args.words), "--ours")
    return _finish(differ, changes, exit_code=args.any("--exit-code", "--quiet"))
