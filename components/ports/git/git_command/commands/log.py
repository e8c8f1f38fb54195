"""`git log`, `show`, `reflog`, `shortlog` and `rev-list`."""

from collections.abc import Iterator
from itertools import islice

from unixkit.errors import UsageError
from unixkit.streams import decode, stdout

from git_command.commands.declare import command
from git_command.diffs.options import DIFF_OPTIONS, parse_diff_options
from git_command.diffs.printing import Differ
from git_command.errors import Fatal, Unsupported
from git_command.files.pathspec import Pathspec
from git_command.history import revisions
from git_command.history.ancestry import reachable, topological
from git_command.history.blame import find_version
from git_command.history.graph import Graph
from git_command.history.line_log import LineLog, parse_lines
from git_command.history.pretty import PRETTY_OPTIONS, Pretty, Visit
from git_command.history.printing import LogPrinter
from git_command.history.revisions import Tip
from git_command.history.walk import WALK_OPTIONS, Walk
from git_command.options import Args
from git_command.storage.objects import FOLDER, ZERO
from git_command.storage.repository import Repository
from git_command.text import lines_of, say

_MERGE_OPTIONS = """
  -m                       compare a merge with each parent
  -c                       with all of them at once
  --cc                     the same, less the hunks that just take one side
  --diff-merges=HOW        off, first-parent, separate, combined or dense-combined
  --follow                 go on past the renames of one file
  -g, --walk-reflogs       list a ref's past values, not its ancestors
  --root                   the first commit has a diff, as is always so
"""
LOG_OPTIONS = (WALK_OPTIONS, PRETTY_OPTIONS, _MERGE_OPTIONS, DIFF_OPTIONS)
_MERGES = {"-m": "separate", "-c": "combined", "--cc": "dense-combined"}


def _tips(repo: Repository, args: Args) -> tuple[list[Tip], Pathspec]:
    tips, words = revisions.split(repo, args)
    if not tips and len(args.operands) <= len(words) * (args.paths is None):
        if not (head := repo.refs.head):
            raise Fatal(f"your current branch '{repo.refs.branch}' does not have any commits yet")
        tips = [Tip("HEAD", head)]
    return tips, Pathspec.parse(repo, words)


def _printer(repo: Repository, args: Args, pretty: Pretty, pathspec: Pathspec, *default: str) -> LogPrinter:
    chosen = args.last_of(*_MERGES, "--diff-merges")
    merges = "first-parent" if "--first-parent" in args else "dense-combined" if default else "off"
    if chosen and not (chosen == "-m" and "--first-parent" in args):
        merges = _MERGES.get(chosen) or args.choice(chosen, ("off", "first-parent", *_MERGES.values()))
        default = default if chosen == "-m" or merges == "off" else ("patch",)
    options = parse_diff_options(args, repo.config, repo.prefix, *default)
    pretty.length = options.abbreviation
    printer = LogPrinter(pretty, Differ(repo, options), pathspec, merges)
    printer.marks_sides, printer.follows = "--left-right" in args, "--follow" in args
    if printer.follows and len(pathspec.items) != 1:
        raise Fatal("--follow requires exactly one pathspec")
    return printer


def _print_walk(
    repo: Repository, args: Args, printer: LogPrinter, tips: list[Tip], pathspec: Pathspec
) -> None:
    if "--graph" in args and args.any("--reverse", "--no-walk"):
        raise Fatal("--graph cannot be used with --reverse or --no-walk")
    printer.graph = Graph() if "--graph" in args else None
    printer.walk = walk = Walk(repo, tips, Pathspec() if printer.follows else pathspec, args)
    for commit in walk.limited(filter(printer.keeps, walk)):
        printer.print(commit)


def _print_lines(repo: Repository, args: Args, printer: LogPrinter, tips: list[Tip]) -> None:
    starts = [revisions.resolve(repo, tip.id) for tip in tips if not tip.excluded]
    if len(starts) != 1 or len(args.all("-L")) > 1 or args.paths or args.any("--graph", "--stat"):
        raise Unsupported("-L with several ranges or starting points, or with paths, --graph or --stat,")
    text, _, typed = args.get("-L", "").rpartition(":")
    if not (text and (version := find_version(repo.objects, starts[0], repo.from_root(typed)))):
        raise Fatal(f"-L needs RANGE:FILE, and a file that is in the commit: {args.get('-L')}")
    lines = lines_of(decode(repo.objects.content(version.entry)))
    followed = LineLog(repo.objects, version, parse_lines(text, lines, version.path))
    walk, excluded = Walk(repo, tips, Pathspec(), args), [tip.id for tip in tips if tip.excluded]
    history = topological(list(reachable(repo.objects, starts, excluded)), lambda c: c.parents, None)
    for commit in walk.limited(filter(walk.shows, followed.touching(history))):
        printer.print_with(commit, b"" if "-s" in args else b"\n" + followed.patches.get(commit.id, b""))


def print_reflog(repo: Repository, args: Args, pretty: Pretty, tips: list[Tip], pathspec: Pathspec) -> None:
    if args.any("--graph", "--reverse"):
        raise Fatal("--graph and --reverse cannot be used with a reflog")
    printer, walk = _printer(repo, args, pretty, pathspec), Walk(repo, [], pathspec, args)

    def visits() -> Iterator[Visit]:
        for tip in tips:
            log = repo.refs.log(revisions.ref_name(repo, tip.name) or tip.name)
            yield from (
                Visit(tip.name, number, entry) for number, entry in enumerate(log) if entry.new != ZERO
            )

    shown = (
        visit
        for visit in visits()
        if walk.shows(commit := repo.objects.commit(visit.entry.new)) and printer.keeps(commit)
    )
    for visit in islice(
        islice(shown, max(args.number("--skip", 0), 0), None), None if walk.limit < 0 else walk.limit
    ):
        printer.print(repo.objects.commit(visit.entry.new), visit)


@command(*LOG_OPTIONS)
def log(repo: Repository, args: Args) -> None:
    """usage: git log [OPTION]... [REVISION]... [--] [PATHSPEC]...
    List commits, the newest first.

      -L RANGE:FILE            those that changed these lines, with a RANGE as for blame
    """
    tips, pathspec = _tips(repo, args)
    pretty = Pretty.parse(repo, args, repo.config.get("format.pretty", "medium"))
    if "-g" in args:
        print_reflog(repo, args, pretty, tips, pathspec)
    elif "-L" in args:
        _print_lines(repo, args, _printer(repo, args, pretty, pathspec), tips)
    else:
        _print_walk(repo, args, _printer(repo, args, pretty, pathspec), tips, pathspec)


@command(*LOG_OPTIONS, rewrite=lambda words: ["-s" if word in ("-q", "--quiet") else word for word in words])
def show(repo: Repository, args: Args) -> None:
    """usage: git show [OPTION]... [OBJECT]... [--] [PATHSPEC]...
    Show commits with their changes, tags, trees, or files such as HEAD~1:README.md.
    """
    tips, pathspec = _tips(repo, args)
    objects, pretty = repo.objects, Pretty.parse(repo, args, repo.config.get("format.pretty", "medium"))
    printer = _printer(repo, args, pretty, pathspec, "patch")
    if args.any("-n", "-NUM") or any(tip.excluded for tip in tips):
        _print_walk(repo, args, printer, tips, pathspec)
        return
    walk = Walk(repo, [], pathspec, args)
    for name, id, *_ in tips:
        while objects.kind(id) == "tag":
            tag = objects.tag(id)
            say("\n" * printer.has_printed + f"tag {tag.field('tag')}")
            if tag.field("tagger") and pretty.name != "oneline":
                say(f"Tagger: {tag.person('tagger').address}")
                if pretty.name == "medium":
                    say(f"Date:   {tag.person('tagger').date(pretty.date or 'default')}")
            say(f"\n{tag.message}", "")
            id, printer.has_printed = tag.field("object"), True
        if objects.kind(id) == "blob":
            stdout.write(objects.read(id)[1])
        elif objects.kind(id) == "tree":
            names = "".join(
                f"{path}{'/' * (entry.mode == FOLDER)}\n" for path, entry in objects.tree(id).items()
            )
            say("\n" * printer.has_printed + f"tree {name}\n\n{names}", "")
            printer.has_printed = True
        elif walk.shows(commit := objects.commit(id)) and printer.keeps(commit):
            printer.print(commit)


@command(*LOG_OPTIONS, rewrite=lambda words: words[words[:1] == ["show"] :])
def reflog(repo: Repository, args: Args) -> None:
    """usage: git reflog [show] [OPTION]... [REF]
    List the past values of HEAD, or of another ref.
    """
    if args.operands[:1] in (["expire"], ["delete"], ["exists"]):
        raise Unsupported(f"git reflog {args.operands[0]}")
    pretty = Pretty.parse(repo, args, "oneline")
    pretty.abbreviated = args.toggle("--abbrev-commit", True)
    print_reflog(repo, args, pretty, *_tips(repo, args))


@command(WALK_OPTIONS.replace("-n, --max-count", "--max-count"))
def shortlog(repo: Repository, args: Args) -> None:
    """usage: git shortlog [OPTION]... [REVISION]... [--] [PATHSPEC]...
    List the subjects of commits by author. With no revision, it starts from HEAD.

      -s, --summary            only their number
      -n, --numbered           those with the most first
      -e, --email
      -c                       by committer
      --format=FORMAT          in place of the subject
    """
    walk, pretty = Walk(repo, *_tips(repo, args), args), Pretty(repo)
    who = "%aN <%aE>" if "-e" in args else "%aN"
    groups: dict[str, list[str]] = {}
    for commit in walk.limited(walk):
        name = pretty.fill(who.replace("%a", "%c") if "-c" in args else who, commit)
        groups.setdefault(name, []).append(pretty.fill(args.get("--format", "%s"), commit))
    for name, subjects in sorted(
        groups.items(), key=lambda group: (-len(group[1]) * ("-n" in args), group[0])
    ):
        if "-s" in args:
            say(f"{len(subjects):6}\t{name}")
        else:
            say(
                f"{name} ({len(subjects)}):\n"
                + "".join(f"      {subject}\n" for subject in reversed(subjects))
            )


@command(WALK_OPTIONS, PRETTY_OPTIONS)
def rev_list(repo: Repository, args: Args) -> None:
    """usage: git rev-list [OPTION]... REVISION... [--] [PATHSPEC]...
    List the ids of commits.

      --count                  only how many there are
      --objects                also their trees and files
      --no-commit-header
      --abbrev[=N]
    """
    if not args.operands:
        raise UsageError("a revision is needed")
    if "--graph" in args:
        raise Unsupported("rev-list --graph")
    tips, pathspec = _tips(repo, args)
    walk, pretty = Walk(repo, tips, pathspec, args), Pretty.parse(repo, args, "")
    commits, pretty.length = list(walk.limited(walk)), args.number("--abbrev", 0)
    if "--count" in args:
        left = sum(commit.id in walk.left for commit in commits)
        say(f"{left}\t{len(commits) - left}" if "--left-right" in args else str(len(commits)))
        return
    for commit in commits:
        parents, mark = walk.parents(commit), "><"[commit.id in walk.left] * ("--left-right" in args)
        if pretty.is_empty:
            say(mark + " ".join([pretty.id(commit.id), *(parents if "--parents" in args else [])]))
        else:
            header = f"commit {pretty.id(commit.id)}\n" * (
                pretty.is_custom and "--no-commit-header" not in args
            )
            say(header + pretty.text(commit, parents, mark))
    if "--objects" in args:
        _list_objects(repo, tips, [commit.tree for commit in commits])


def _list_objects(repo: Repository, tips: list[Tip], trees: list[str]) -> None:
    objects = repo.objects
    old = [revisions.resolve(repo, tip.id, "tree") for tip in tips if tip.excluded]
    seen = {*old, *(entry.id for tree in old for _, entry in objects.walk(tree))}

    def visit(id: str, path: str, is_tree: bool) -> None:
        if id not in seen:
            seen.add(id)
            say(f"{id} {path}")
            for name, entry in objects.tree(id).items() if is_tree else ():
                if entry.kind != "commit":
                    visit(entry.id, f"{path}/{name}".lstrip("/"), entry.mode == FOLDER)

    for tip in tips:
        if not tip.excluded and objects.kind(tip.id) == "tag":
            visit(tip.id, objects.tag(tip.id).field("tag"), False)
    for tree in trees:
        visit(tree, "", True)
