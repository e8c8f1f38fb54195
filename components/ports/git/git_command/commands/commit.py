"""`git commit`."""

import os

from unixkit.errors import UsageError
from unixkit.streams import decode, read_file

from git_command import programs
from git_command.commands.declare import command
from git_command.commands.staging import changed_paths
from git_command.commands.status import Status
from git_command.errors import Failure, Fatal
from git_command.files.pathspec import Pathspec
from git_command.files.worktree import Worktree
from git_command.history.revisions import resolve
from git_command.merges import committing
from git_command.merges.trees import require_merged
from git_command.options import Args
from git_command.storage import disk
from git_command.storage.index import Index
from git_command.storage.objects import Commit, Snapshot
from git_command.storage.people import Person
from git_command.storage.repository import Repository
from git_command.text import add_trailer, note, say, tidy


def given_message(args: Args) -> str | None:
    """The message from `-m` or `-F`."""
    if "-F" in args:
        return decode(read_file(args.get("-F", ""))).removeprefix("\ufeff")
    return "\n".join(text.removesuffix("\n") + "\n" for text in args.all("-m")) if "-m" in args else None


def unknown_paths(pathspec: Pathspec, known: set[str]) -> None:
    if missing := pathspec.unmatched(known):
        raise Failure(
            "\n".join(f"error: pathspec '{i.typed}' did not match any file(s) known to git" for i in missing)
        )


@command()
def commit(repo: Repository, args: Args) -> int:
    """usage: git commit [OPTION]... [--] [PATHSPEC]...
    Record what is staged, or only the given files as they are now.

      -m, --message=TEXT       each is a paragraph
      -F, --file=FILE
      -C, --reuse-message=COMMIT
      --fixup=COMMIT
      --squash=COMMIT
      -a, --all                first stage all changes to tracked files
      -i, --include            the given files as well as what is staged
      -o, --only
      --amend                  replace the last commit
      --author=PERSON          Name <email>
      --date=DATE
      --reset-author
      -s, --signoff
      --trailer=TEXT           such as 'Reviewed-by: Name'
      --cleanup=MODE           strip, whitespace or verbatim
      -e, --edit
      --no-edit
      --allow-empty
      --allow-empty-message
      -n, --no-verify          skip the hooks pre-commit and commit-msg
      --no-gpg-sign
      --dry-run
      -q, --quiet
      -v, --verbose            has no effect without an editor
    """
    tree, head = Worktree(repo), repo.refs.head
    merged = (repo.read("MERGE_HEAD") or "").split()
    picked = repo.refs.read("CHERRY_PICK_HEAD")
    if "--amend" in args and (merged or picked or not head):
        doing = "merge" if merged else "cherry-pick"
        raise Fatal(
            f"You are in the middle of a {doing} -- cannot amend." if head else "You have nothing to amend."
        )
    if "--no-gpg-sign" in args:
        repo.config.override("commit.gpgSign", "false")
    amended = repo.objects.commit(head) if head and "--amend" in args else None
    parents = amended.parents if amended else [*filter(None, [head]), *merged]
    reused = args.get("-C") or picked
    model = repo.objects.commit(resolve(repo, reused)) if reused else amended
    author = _author(repo, args, model)

    files = _gather(tree, args, is_merge=bool(merged or picked))
    if not args.any("-n", "--dry-run"):
        files = _pre_commit(repo, files)
    is_empty = len(parents) < 2 and files == repo.objects.files(next(iter(parents), None))
    if "--dry-run" in args or (is_empty and "--allow-empty" not in args):
        say("\n".join(Status(tree, Pathspec()).long(first="Initial commit")))
        if amended and is_empty:
            note(
                "You asked to amend the most recent commit, but doing so would make it empty. "
                "Use --allow-empty."
            )
        return int(is_empty)

    message = _message(repo, args, model)
    kind = (
        " (amend)"
        if amended
        else " (merge)"
        if merged
        else " (cherry-pick)"
        if picked
        else ""
        if head
        else " (initial)"
    )
    repo.index.save()
    id = committing.record(
        repo, repo.objects.write_tree(files), parents, message, f"commit{kind}: {{}}", author
    )
    programs.hook(repo, "post-commit")
    if "-q" not in args:
        committing.report(
            repo,
            id,
            dated="--date" in args or bool(model and "--reset-author" not in args),
            is_first=not head,
        )
    return 0


def _gather(tree: Worktree, args: Args, *, is_merge: bool) -> Snapshot:
    """Stage what the command line asks for, without saving the index, and return the files to commit."""
    repo, index = tree.repo, tree.index
    pathspec = Pathspec.parse(repo, args.words)
    if "-a" in args and args.words:
        raise Fatal(f"paths '{args.words[0]} ...' with -a does not make sense")
    if (args.words or "-o" in args) and "-i" not in args:
        if is_merge:
            raise Fatal("cannot do a partial commit during a merge.")
        files = repo.objects.files(repo.refs.head)
        unknown_paths(pathspec, known := {*files, *index.paths()})
        for path in pathspec.select(known) if args.words else []:
            tree.stage(path)
            files.pop(path, None)
            files |= {path: index.entries[path]} if path in index.entries else {}
        return files
    for path in changed_paths(tree, pathspec) if args.any("-a", "-i") else []:
        tree.stage(path)
    for path in index.conflicts:
        say(f"U\t{path}")
    require_merged(repo, "Committing")
    return index.staged()


def _pre_commit(repo: Repository, files: Snapshot) -> Snapshot:
    """Show the hook an index of just these files, and return them as it leaves them."""
    if not programs.find_hook(repo, "pre-commit"):
        return files
    draft = Index(f"{repo.git_dir}/next-index-{os.getpid()}")
    draft.reset(files)
    draft.save()
    try:
        if not programs.hook(repo, "pre-commit", env={"GIT_INDEX_FILE": draft.file}):
            raise Failure("")
        after = Index(draft.file).staged()
    finally:
        disk.remove(draft.file)
    for path in {path for path, _ in files.items() ^ after.items()}:
        repo.index.put(path, after.get(path))
    return after


def _author(repo: Repository, args: Args, model: Commit | None) -> Person:
    author = model.person("author") if model and "--reset-author" not in args else repo.person("author")
    if "--author" in args:
        named = Person.parse(args.get("--author", "").strip())
        if not named.name:
            raise Fatal(f"--author '{args.get('--author')}' is not 'Name <email>'")
        author = author._replace(name=named.name, email=named.email)
    return author.dated(args.get("--date", "")) if "--date" in args else author


def _message(repo: Repository, args: Args, model: Commit | None) -> str:
    message = given_message(args)
    if mark := args.last_of("--fixup", "--squash"):
        message = (
            f"{mark[2:]}! {repo.objects.commit(resolve(repo, args.get(mark, ''))).subject}\n\n{message or ''}"
        )
    edits = args.toggle("--edit", message is None and "-C" not in args)
    source = ["message"]
    if message is None:
        offered = (repo.read("SQUASH_MSG") or "") + (repo.read("MERGE_MSG") or "")
        message = model.message if model and args.any("-C", "--amend") else offered
        source = ["commit", "HEAD"] if model else ["merge"] if offered else []
    added = [f"Signed-off-by: {repo.person('committer').address}"] * ("-s" in args)
    for text in args.all("--trailer"):
        key, separator, value = text.partition("=" if "=" in text.partition(":")[0] else ":")
        if not separator:
            raise UsageError(f"--trailer '{text}' is not 'Key: value'")
        added.append(f"{key.strip()}: {value.strip()}")
    for line in added:
        message = add_trailer(message, line)

    repo.write("COMMIT_EDITMSG", message)
    file = f"{repo.git_dir}/COMMIT_EDITMSG"
    if not programs.hook(repo, "prepare-commit-msg", file, *source):
        raise Failure("")
    if edits:
        programs.edit(repo, "COMMIT_EDITMSG")
    if "-n" not in args and not programs.hook(repo, "commit-msg", file):
        raise Failure("")
    message = repo.read("COMMIT_EDITMSG") or ""
    cleanup = args.choice(
        "--cleanup", ("strip", "whitespace", "verbatim"), "strip" if edits else "whitespace"
    )
    message = message if cleanup == "verbatim" else tidy(message, comments=cleanup != "strip")
    if not message.strip() and "--allow-empty-message" not in args:
        raise Failure("Aborting commit due to empty commit message." + " Give one with -m." * edits)
    return message
