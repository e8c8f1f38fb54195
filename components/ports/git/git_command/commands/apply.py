"""`git apply`."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from unixkit.streams import read_file

from git_command.commands.declare import settings_here, standalone
from git_command.diffs.changes import Change
from git_command.diffs.patches import FilePatch, PatchReader
from git_command.diffs.printing import whitespace_faults
from git_command.diffs.stats import Count, shortstat, summary
from git_command.errors import Failure
from git_command.files.worktree import Worktree
from git_command.merges.patching import How, Patcher
from git_command.options import Args
from git_command.patterns import matches_any
from git_command.storage import repository
from git_command.storage.objects import FILE, Entry
from git_command.storage.repository import Repository
from git_command.text import note, plural, quote, say


@contextmanager
def _repository(args: Args) -> Iterator[Repository]:
    """The one here. Outside any, an empty one stands in, with the working directory as its tree."""
    if repo := settings_here()[0]:
        yield repo
        return
    if args.any("--index", "--cached", "-3"):
        raise Failure("error: '--index', '--cached' and '--3way' need a repository", 128)
    with tempfile.TemporaryDirectory() as folder:
        repository.create(folder, "main", bare=False)
        yield Repository(folder, os.getcwd())


@standalone()
def apply(args: Args) -> int:
    """usage: git apply [OPTION]... [PATCH]...
    Change files as a patch says. If any part doesn't fit, nothing is changed.

      --check                  only say whether it fits
      --index                  change the index too
      --cached                 change only the index
      -3, --3way               merge, with the versions that the patch was made from
      -R, --reverse
      --reject                 apply the hunks that fit, and put the others in .rej files
      -p N                     drop this many folders from the paths; the default is 1
      --directory=FOLDER
      --include=GLOB
      --exclude=GLOB
      --recount                don't trust the sizes in the hunks' headers
      --unidiff-zero           the patch has no context
      --ignore-whitespace, --ignore-space-change
      --whitespace=ACTION      for faults in added lines: warn, nowarn, fix or error
      --allow-empty
      --binary                 as is always allowed
      --stat
      --numstat
      --summary
      --apply                  apply as well as describe
      -v, --verbose
      -q, --quiet
    """
    with _repository(args) as repo:
        patches = _read(repo, args)
        describes = args.any("--stat", "--numstat", "--summary")
        writes = "--apply" in args or not (describes or "--check" in args)
        status = 0
        if writes:
            _check_whitespace(args, patches)
        if writes or "--check" in args:
            patcher = Patcher(Worktree(repo), _how(args))
            patcher.check(patches)
            status = int(writes and not patcher.write())
        if describes:
            say("".join(_describe(args, patches)), "")
        return status


def _how(args: Args) -> How:
    return How(
        uses_index=args.any("--index", "--cached", "-3"),
        worktree="--cached" not in args,
        three_way="-3" in args,
        reject="--reject" in args,
        loose="--ignore-whitespace" in args,
        anchored="--unidiff-zero" not in args,
        verbose=args.any("-v", "--reject"),
    )


def _read(repo: Repository, args: Args) -> list[FilePatch]:
    strip, patches = max(args.number("-p", 1), 0), list[FilePatch]()
    for name in args.words or ["-"]:
        patches += PatchReader(read_file(name), strip, recount="--recount" in args).read()
    if not patches and "--allow-empty" not in args:
        raise Failure('error: No valid patches in input (allow with "--allow-empty")', 128)
    for patch in patches:
        base = os.path.join("" if patch.is_git else repo.prefix, args.get("--directory", ""), "")
        patch.old_path, patch.new_path = (path and base + path for path in (patch.old_path, patch.new_path))
        if "-R" in args:
            patch.reverse()
    return [
        patch
        for patch in (patches[::-1] if "-R" in args else patches)
        if patch.path.startswith(repo.prefix)
        and matches_any(args.all("--include") or ["*"], patch.path)
        and not matches_any(args.all("--exclude"), patch.path)
    ]


def _check_whitespace(args: Args, patches: list[FilePatch]) -> None:
    action, count = (
        args.choice("--whitespace", ("warn", "nowarn", "fix", "strip", "error", "error-all"), "warn"),
        0,
    )
    for lines in (fragment.lines for patch in patches for fragment in patch.fragments):
        is_crlf = any(line.endswith(b"\r\n") for line in lines if line[:1] != b"+")
        for at, line in enumerate(lines):
            text, end = (
                (line[:-2], b"\r\n")
                if is_crlf and line.endswith(b"\r\n")
                else (line.removesuffix(b"\n"), b"\n")
            )
            if line[:1] == b"+" and whitespace_faults(text[1:]):
                count += 1
                if action in ("fix", "strip"):
                    lines[at] = text.rstrip() + end * line.endswith(b"\n")
    told = f"{plural(count, 'line')} add{'s' * (count == 1)} whitespace errors."
    if count and action.startswith("error"):
        raise Failure(f"error: {told}", 128)
    if count and action != "nowarn" and "-q" not in args:
        note(f"warning: {told}" + " They are fixed." * (action != "warn"))


def _describe(args: Args, patches: list[FilePatch]) -> Iterator[str]:
    counts = []
    for patch in patches:
        old = Entry(patch.old_mode or FILE, "") if patch.old_path else None
        new = Entry(patch.new_mode or FILE, "") if patch.new_path else None
        change = Change(patch.path, old, new, patch.old_path, patch.similarity, patch.mark)
        counts.append(Count(change, patch.count(b"+"), patch.count(b"-"), patch.is_binary))
    if "--stat" in args:
        width = min(max((len(quote(patch.path)) for patch in patches), default=0), 50)
        most = max([1, *(count.added + count.removed for count in counts)])
        room = min(most, 70 - width)
        for change, added, removed, is_binary in counts:
            total, plus = (int(number * room / most + 0.5) for number in (added + removed, added))
            detail = "  Bin" if is_binary else f"{added + removed:5} {'+' * plus}{'-' * (total - plus)}"
            yield f" {quote(change.path):<{width}} |{detail}\n"
        yield shortstat(counts)
    for change, added, removed, is_binary in counts if "--numstat" in args else []:
        yield ("-\t-\t" if is_binary else f"{added}\t{removed}\t") + f"{quote(change.path)}\n"
    if "--summary" in args:
        yield from summary([count.change for count in counts])
