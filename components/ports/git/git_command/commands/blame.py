"""`git blame`."""

import time
from collections.abc import Iterator

from unixkit.display import screen_width
from unixkit.errors import UsageError
from unixkit.streams import decode

from git_command import dates
from git_command.commands.declare import command
from git_command.diffs.lines import Method, split_lines
from git_command.errors import Fatal
from git_command.files.worktree import Worktree
from git_command.history import revisions
from git_command.history.ancestry import hidden
from git_command.history.blame import Blame, Origin, Version
from git_command.history.line_log import parse_lines
from git_command.history.pretty import Mailmap
from git_command.options import Args
from git_command.storage.objects import ZERO
from git_command.storage.people import Person
from git_command.storage.repository import Repository
from git_command.text import quote, say


@command()
def blame(repo: Repository, args: Args) -> None:
    """usage: git blame [OPTION]... [REVISION] [--] FILE
    Show the commit that last changed each line.

      -L RANGE                 such as 10,20 or 10,+5 or /regex/,+3 or :function
      -s                       without the author and the date
      -e, --show-email
      -l                       whole ids
      -t                       dates in seconds
      -f, --show-name
      -n, --show-number        the line's number in that commit
      -w                       overlook white space
      -p, --porcelain
      --line-porcelain
      --date=STYLE
      --abbrev=N
      --root                   don't mark the first commit with ^
      --first-parent
    """
    if not args.words:
        raise UsageError("a file is needed")
    *names, typed = args.words
    if args.paths is None and len(names) == 1 and not revisions.parse_range(repo, names[0]):
        names, typed = [typed], names[0]
    tips = []
    for name in names:
        if not (found := revisions.parse_range(repo, name)):
            raise Fatal(f"bad revision '{name}'")
        tips += found
    include, exclude = (
        [revisions.resolve(repo, t.id) for t in tips if t.excluded == side] for side in (False, True)
    )
    path, head = repo.from_root(typed), include[0] if include else revisions.resolve(repo, "HEAD")
    entry, commit, parents = repo.objects.find(repo.objects.tree_of(head), path), head, None
    if not tips and repo.top and (entry or path in repo.index):
        entry, commit, parents = (
            Worktree(repo).entry(path),
            ZERO,
            [head, *(repo.read("MERGE_HEAD") or "").split()],
        )
    if not entry or entry.kind != "blob":
        raise Fatal(f"no such path '{path}' in {names[0] if names else 'HEAD'}")
    lines = [decode(line).removesuffix("\n") for line in split_lines(repo.objects.content(entry))]
    numbers = sorted({n for text in args.all("-L") for n in parse_lines(text, lines, path)}) or range(
        len(lines)
    )
    boundary = hidden(repo.objects, [head], exclude)
    method = Method(whitespace="ignore-all-space" if "-w" in args else None)
    search = Blame(repo.objects, method, boundary, first_parent="--first-parent" in args)
    origins = search.trace(Version(commit, path, entry), numbers, parents)
    report = _Report(repo, args, path, boundary, {number: origins[number] for number in numbers})
    for number, prefix in zip(
        numbers, report.porcelain() if args.any("-p", "--line-porcelain") else report.columns(), strict=True
    ):
        say(prefix + lines[number])


class _Report:
    def __init__(
        self, repo: Repository, args: Args, path: str, boundary: set[str], origins: dict[int, Origin]
    ) -> None:
        self._repo, self._args, self._path, self._boundary, self._origins = (
            repo,
            args,
            path,
            boundary,
            origins,
        )
        self._mailmap = Mailmap(repo)

    def _person(self, id: str, role: str) -> Person:
        if id == ZERO:
            return Person(
                "Not Committed Yet", "not.committed.yet", now := int(time.time()), dates.local_zone(now)
            )
        return self._mailmap(self._repo.objects.commit(id).person(role))

    def _is_boundary(self, id: str) -> bool:
        return id in self._boundary or (
            id != ZERO and "--root" not in self._args and not self._repo.objects.commit(id).parents
        )

    def columns(self) -> Iterator[str]:
        args, origins = self._args, self._origins
        authors = {
            id: self._person(id, "author") for id in {origin.version.commit for origin in origins.values()}
        }
        names = {id: f"<{person.email}>" if "-e" in args else person.name for id, person in authors.items()}
        style = "raw" if "-t" in args else args.get("--date", "iso")
        when = {
            id: person.date(style).ljust({"relative": 22, "default": 30}.get(style, 0))
            for id, person in authors.items()
        }
        lengths = (len(self._repo.abbreviate(id, args.number("--abbrev", 0))) + 1 for id in authors)
        digits = len(ZERO) if "-l" in args else max(lengths, default=0)
        paths = {origin.version.path for origin in origins.values()}
        name_width, path_width = (
            max(map(screen_width, texts), default=0) for texts in (names.values(), paths)
        )
        old_width = len(str(max((origin.line for origin in origins.values()), default=0) + 1))
        width = len(str(max(origins, default=0) + 1))
        for number, ((id, path, _), line, _) in origins.items():
            text = ("^" * self._is_boundary(id) + id)[:digits]
            text += f" {path:<{path_width}}" if "-f" in args or paths != {self._path} else ""
            text += f" {line + 1:{old_width}}" if "-n" in args else ""
            text += (
                ""
                if "-s" in args
                else f" ({names[id]}{' ' * (name_width - screen_width(names[id]))} {when[id]:>10}"
            )
            yield f"{text} {number + 1:{width}}) "

    def porcelain(self) -> Iterator[str]:
        origins, described, left = self._origins, set(), 0
        for number, origin in origins.items():
            id = origin.version.commit
            text = f"{id} {origin.line + 1} {number + 1}"
            if not left:
                while origins.get(number + left) == origin._replace(line=origin.line + left):
                    left += 1
                text += f" {left}"
            left -= 1
            details = self._details(origin) if id not in described or "--line-porcelain" in self._args else ()
            described.add(id)
            yield "\n".join([text, *details, "\t"])

    def _details(self, origin: Origin) -> Iterator[str]:
        id, path, _ = origin.version
        for role in ("author", "committer"):
            name, email, seconds, zone = self._person(id, role)
            yield f"{role} {name}\n{role}-mail <{email}>\n{role}-time {seconds}\n{role}-tz {zone}"
        message = f"Version of {path} from {path}" if id == ZERO else self._repo.objects.commit(id).message
        yield "summary " + message.lstrip("\n").partition("\n")[0]
        if self._is_boundary(id):
            yield "boundary"
        if origin.previous:
            yield f"previous {origin.previous.commit} {quote(origin.previous.path)}"
        yield f"filename {quote(path)}"
