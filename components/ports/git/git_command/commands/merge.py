"""`git merge`, `merge-base` and `merge-file`."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from unixkit.errors import UsageError
from unixkit.streams import read_file, stdout

from git_command import programs
from git_command.commands.commit import commit as commit_command
from git_command.commands.commit import given_message
from git_command.commands.declare import command, standalone
from git_command.commands.reset import abandon
from git_command.diffs.changes import compare_commits
from git_command.diffs.lines import Method
from git_command.diffs.printing import print_stat
from git_command.errors import Failure, Fatal, Unsupported
from git_command.files import checkout
from git_command.files.attributes import is_binary
from git_command.files.worktree import Worktree
from git_command.history import revisions
from git_command.history.ancestry import is_ancestor, merge_bases, reachable
from git_command.history.pretty import Pretty
from git_command.merges import committing, stashes
from git_command.merges.text import Rules, merge_text
from git_command.merges.trees import Merge, common_files, make_rules, require_merged
from git_command.options import Args
from git_command.storage import refs
from git_command.storage.refs import HEADS, REMOTES, TAGS
from git_command.storage.repository import Repository
from git_command.text import add_trailer, note, say, tidy

MERGE_OPTIONS = """
  --ff                     only move the branch if that is enough, which is the default
  --no-ff                  always make a commit
  --ff-only
  --squash                 stage the result as an ordinary change
  --commit
  --no-commit
  -m, --message=TEXT
  -F, --file=FILE
  -e, --edit
  --no-edit
  --signoff
  -s, --strategy=NAME      ort, recursive or ours
  -X, --strategy-option=OPTION  ours, theirs, patience, or one like ignore-space-change
  --allow-unrelated-histories
  --autostash
  --stat
  -n, --no-stat
  --no-verify
  -q, --quiet
"""


class Incoming(NamedTuple):
    id: str
    label: str
    """For conflict markers."""
    description: str
    """For the message, such as `branch 'fix'`."""
    reason: str
    """For the log."""


@command(MERGE_OPTIONS)
def merge(repo: Repository, args: Args) -> int:
    """usage: git merge [OPTION]... [COMMIT]
    Join another line of history to the current branch.

      --abort
      --continue
      --quit                   forget the merge, and leave the files as they are
    """
    if action := args.last_of("--abort", "--continue", "--quit"):
        if action != "--quit" and not repo.read("MERGE_HEAD"):
            which = "to abort" if action == "--abort" else "in progress"
            raise Fatal(f"There is no merge {which} (MERGE_HEAD missing).")
        if action == "--continue":
            return commit_command([])
        if action == "--abort":
            abandon(repo, repo.refs.head or "", "HEAD")
        committing.end_operation(repo)
        return 0
    if len(args.words) > 1:
        raise Unsupported("merging several branches at once")
    name = (
        revisions.branch_name(repo, args.words[0]) if args.words else revisions.ref_name(repo, "@{u}") or ""
    )
    if not (id := revisions.find(repo, name)):
        raise Failure(f"merge: {name} - not something we can merge")
    return join(repo, args, Incoming(id, name, _describe(repo, name), f"merge {name}"))


def _describe(repo: Repository, name: str) -> str:
    if name == "FETCH_HEAD":
        return (repo.read(name) or "").partition("\n")[0].rpartition("\t")[2]
    ref = revisions.ref_name(repo, name) or ""
    for prefix, kind in ((HEADS, "branch"), (TAGS, "tag"), (REMOTES, "remote-tracking branch")):
        if ref.startswith(prefix):
            return f"{kind} '{refs.short(ref) if '@{' in name else name}'"
    early = re.fullmatch(r"(.+?)(?:\^+|~\d*)", name)
    return (
        f"branch '{early[1]}' (early part)"
        if early and repo.refs.read(HEADS + early[1])
        else f"commit '{name}'"
    )


def join(repo: Repository, args: Args, incoming: Incoming) -> int:
    require_merged(repo, "Merging")
    if repo.read("MERGE_HEAD"):
        raise Fatal(
            "You have not concluded your merge (MERGE_HEAD exists).\nPlease, "
            "commit your changes before you merge."
        )
    if not (head := repo.refs.head):
        checkout.switch(Worktree(repo), {}, repo.objects.files(incoming.id), "merge")
        repo.index.save()
        repo.refs.set("HEAD", incoming.id, "initial pull")
        return 0
    bases = merge_bases(repo.objects, [head], [incoming.id])
    if not bases and "--allow-unrelated-histories" not in args:
        raise Fatal("refusing to merge unrelated histories")
    repo.refs.set("ORIG_HEAD", head)
    if incoming.id in bases:
        _tell(args, ["Already up to date." + " (nothing to squash)" * ("--squash" in args)])
        return 0
    usual = {"false": "--no-ff", "only": "--ff-only"}.get(repo.config.get("merge.ff"))
    policy = args.last_of("--ff", "--no-ff", "--ff-only") or usual
    if policy == "--ff-only" and head not in bases:
        raise Fatal("Not possible to fast-forward, aborting.")
    stash = stashes.set_aside(repo) if "--autostash" in args else None
    try:
        if head in bases and policy != "--no-ff" and args.get("-s") != "ours":
            return _fast_forward(repo, args, head, incoming)
        return _three_way(repo, args, head, incoming, bases)
    finally:
        stashes.bring_back(repo, stash)


def _tell(args: Args, lines: Iterable[str]) -> None:
    for line in [] if "-q" in args else lines:
        say(line)


def _conclude(repo: Repository, args: Args, old: str, new: str) -> int:
    if "-q" not in args and args.toggle("--stat", True):
        print_stat(repo, compare_commits(repo.objects, old, new), "stat")
    programs.hook(repo, "post-merge", str(int("--squash" in args)))
    return 0


def _squash(repo: Repository, head: str, other: str) -> None:
    log = "\n".join(
        Pretty(repo).text(commit, commit.parents) for commit in reachable(repo.objects, [other], [head])
    )
    repo.write("SQUASH_MSG", f"Squashed commit of the following:\n\n{log}")
    say("Squash commit -- not updating HEAD")


def _fast_forward(repo: Repository, args: Args, head: str, incoming: Incoming) -> int:
    _tell(args, [f"Updating {repo.abbreviate(head)}..{repo.abbreviate(incoming.id)}"])
    checkout.switch(Worktree(repo), repo.objects.files(head), repo.objects.files(incoming.id), "merge")
    repo.index.save()
    outcome = "Fast-forward" + " (no commit created; -m option ignored)" * ("-m" in args)
    _tell(args, [outcome])
    if "--squash" in args:
        _squash(repo, head, incoming.id)
    else:
        repo.refs.set("HEAD", incoming.id, f"{incoming.reason}: {outcome}")
    return _conclude(repo, args, head, incoming.id)


def _three_way(repo: Repository, args: Args, head: str, incoming: Incoming, bases: list[str]) -> int:
    strategy, ours = args.choice("-s", ("ort", "recursive", "ours"), "ort"), repo.objects.files(head)
    commits = "--squash" not in args and args.toggle("--commit", True)
    if commits:  # Fail before anything is changed.
        repo.person("committer")
        committing.refuse_signing(repo)
    base_label = (
        repo.abbreviate(bases[0]) if len(bases) == 1 else "merged common ancestors" if bases else "empty tree"
    )
    rules = make_rules(repo, base_label, "HEAD", incoming.label, args.all("-X"))
    base, theirs = (
        (ours, ours) if strategy == "ours" else (common_files(repo, bases), repo.objects.files(incoming.id))
    )
    result = Merge(repo, base, ours, theirs, rules)
    try:
        if staged := checkout.differing(ours, repo.index.entries):
            raise checkout.WouldOverwrite("merge", staged, [])
        result.apply(Worktree(repo))
    except checkout.WouldOverwrite as error:
        raise Failure(f"{error}\nMerge with strategy {strategy} failed.", 2) from None
    for line in result.messages:
        say(line)
    message = _message(repo, args, incoming)
    if "--squash" in args:
        _squash(repo, head, incoming.id)
        repo.write("MERGE_MSG", committing.with_conflicts(repo, ""))
    else:
        repo.write("MERGE_HEAD", f"{incoming.id}\n")
        repo.write("MERGE_MSG", committing.with_conflicts(repo, message))
    if result.conflicts:
        say("Automatic merge failed; fix conflicts and then commit the result.")
        return 1
    if not commits:
        note("Automatic merge went well; stopped before committing as requested")
        return 0
    hooks = (
        [] if "--no-verify" in args else [["pre-merge-commit"], ["commit-msg", f"{repo.git_dir}/MERGE_MSG"]]
    )
    if not all(programs.hook(repo, *hook) for hook in hooks):
        raise Failure("Not committing merge; use 'git commit' to complete the merge.")
    message = repo.read("MERGE_MSG") or ""
    message = committing.edited(repo, message) if args.toggle("--edit", False) else tidy(message)
    outcome = f"Merge made by the '{strategy}' strategy."
    tree = repo.objects.write_tree(result.files)
    id = committing.record(repo, tree, [head, incoming.id], message, f"{incoming.reason}: {outcome}")
    _tell(args, [outcome])
    return _conclude(repo, args, head, id)


def _message(repo: Repository, args: Args, incoming: Incoming) -> str:
    branch = repo.refs.branch or "HEAD"
    usual = f"Merge {incoming.description}" + f" into {branch}" * (branch not in ("master", "main")) + "\n"
    if (id := revisions.lookup(repo, incoming.label)) and repo.objects.kind(id) == "tag":
        usual += f"\n{repo.objects.tag(id).message}"
    message = given_message(args) or usual
    return (
        add_trailer(message, f"Signed-off-by: {repo.person('committer').address}")
        if "--signoff" in args
        else message
    )


@command()
def merge_base(repo: Repository, args: Args) -> int:
    """usage: git merge-base [OPTION]... COMMIT COMMIT...
    Print the best common ancestor of the first commit and the others.

      -a, --all                all of them, if there are several
      --is-ancestor            only say, by the status, whether the first is an ancestor of the second
    """
    words = args.take(2, 2 if "--is-ancestor" in args else len(args.words) + 2)
    first, *others = (revisions.resolve(repo, word) for word in words)
    if "--is-ancestor" in args:
        return int(not is_ancestor(repo.objects, first, others[0]))
    bases = merge_bases(repo.objects, [first], others)
    for id in bases if "-a" in args else bases[:1]:
        say(id)
    return int(not bases)


@standalone()
def merge_file(args: Args) -> int:
    """usage: git merge-file [OPTION]... CURRENT BASE OTHER
    Bring the changes from BASE to OTHER into CURRENT. The status is the number of conflicts.

      -p, --stdout
      -L LABEL                 up to three, in place of the files' names
      --diff3
      --zdiff3
      --ours
      --theirs
      --union
      -q, --quiet
    """
    names = args.take(3, 3)
    if len(labels := args.all("-L")) > 3:
        raise UsageError("too many labels on the command line")
    ours, base, theirs = texts = [read_file(name) for name in names]
    if any(map(is_binary, texts)):
        raise Failure("error: Cannot merge binary files", 255)
    labels += names[len(labels) :]
    style, favoured = (
        args.last_of("--diff3", "--zdiff3") or "",
        args.last_of("--ours", "--theirs", "--union") or "",
    )
    rules = Rules(labels[1], labels[0], labels[2], style[2:], favoured[2:], Method(by_indent=False))
    text, conflicts = merge_text(base, ours, theirs, rules)
    if "-p" in args:
        stdout.write(text)
    else:
        with open(names[0], "wb") as file:
            file.write(text)
    return min(conflicts, 127)
