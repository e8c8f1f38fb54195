"""The syntax of gitrevisions(7): `HEAD~2`, `v1^{}`, `main:README.md`, `@{u}`, `a..b` and the rest."""

import os
import re
from typing import NamedTuple

from git_command import dates
from git_command.errors import Failure, Fatal
from git_command.history.ancestry import merge_bases, reachable
from git_command.history.tracking import upstream
from git_command.options import Args
from git_command.patterns import compile_regex, matches_any
from git_command.storage.refs import HEADS, REMOTES, TAGS
from git_command.storage.repository import Repository

_STEP = re.compile(r"\^\{([^}]*)\}|([~^])(\d{0,9})")
_SHAPE = re.compile(rf"((?:[^~^:{{]|\{{[^}}]*\}})*+)((?:{_STEP.pattern})*+)(?::(?P<path>.*))?", re.DOTALL)
_AT = re.compile(r"(.*)@\{([^}]+)\}")
_HEX = re.compile(r"(?:.+-g)?([0-9a-fA-F]{4,40})")
GROUPS = {"--all": "refs/", "--branches": HEADS, "--tags": TAGS, "--remotes": REMOTES}
_SEPARATE = (
    "Use '--' to separate paths from revisions, like this:\n'git <command> [<revision>...] -- [<file>...]'"
)


class MissingPath(Fatal):
    """The part before the colon was found, and the path after it was not."""


def unknown(word: str) -> Fatal:
    return Fatal(
        f"ambiguous argument '{word}': unknown revision or path not in the working tree.\n{_SEPARATE}"
    )


def previous_checkout(repo: Repository, number: int) -> str | None:
    moves = (re.match(r"checkout: moving from (\S+) to ", entry.message) for entry in repo.refs.log("HEAD"))
    return next(iter([move[1] for move in moves if move][number - 1 :]), None)


def branch_name(repo: Repository, word: str) -> str:
    """The word, with `-` or `@{-N}` replaced by what was checked out before."""
    if back := re.fullmatch(r"-|@\{-([1-9]\d{0,8})\}", word):
        return previous_checkout(repo, int(back[1] or 1)) or word
    return word


def ref_name(repo: Repository, word: str) -> str | None:
    """The full name of the ref that the word stands for, if it is one."""
    word = "HEAD" if word == "@" else branch_name(repo, word)
    if not ((at := _AT.fullmatch(word)) and at[2].lower() in ("u", "upstream", "push")):
        return repo.refs.expand(word)
    branch = repo.refs.branch if at[1] in ("", "HEAD", "@") else at[1]
    if not branch:
        raise Fatal("HEAD does not point to a branch")
    if not (found := upstream(repo, branch)):
        raise Fatal(f"no upstream configured for branch '{branch}'")
    return found


def lookup(repo: Repository, text: str) -> str | None:
    """The object that a revision names, or None."""
    if text.startswith(":/") and text[2:]:
        return _search(repo, [tip.id for tip in group(repo, "--all")], text[2:])
    if not (text and (shape := _SHAPE.fullmatch(text))):
        return None
    if text.startswith(":"):
        return _staged(repo, text[1:])
    id = _base(repo, shape[1])
    for step in _STEP.finditer(shape[2]):
        id = id and _step(repo, id, step)
    if id is None or shape["path"] is None:
        return id
    tree = peel(repo, id, "tree")
    if tree and (entry := repo.objects.find(tree, _path(repo, shape["path"]))):
        return entry.id
    problem = "exists on disk, but not in" if os.path.lexists(shape["path"]) else "does not exist in"
    raise MissingPath(f"path '{shape['path']}' {problem} '{shape[1]}{shape[2]}'")


def _path(repo: Repository, text: str) -> str:
    return repo.from_root(text) if re.match(r"\.\.?(/|$)", text) else text


def _staged(repo: Repository, text: str) -> str:
    stage, path = (int(text[0]), text[2:]) if re.match("[0-3]:", text) else (0, text)
    path, index = _path(repo, path), repo.index
    if entry := (index.entries.get(path), *index.conflicts.get(path, (None, None, None)))[stage]:
        return entry.id
    problem = f"is in the index, but not at stage {stage}" if path in index else "does not exist in the index"
    raise MissingPath(f"path '{path}' {problem}")


def _base(repo: Repository, name: str) -> str | None:
    digits = _HEX.fullmatch(name := branch_name(repo, name) if name != "-" else "")
    if digits and len(digits[1]) == 40:
        return digits[1].lower()
    if name and (ref := ref_name(repo, name)):
        return repo.refs.read(ref)
    if at := _AT.fullmatch(name):
        return _logged(repo, at[1], at[2])
    found = repo.objects.starting_with(digits[1].lower()) if digits else []
    if len(found) > 1:
        found = [id for id in found if repo.objects.kind(id) == "commit"]
        if len(found) != 1:
            raise Failure(f"error: short object ID {name} is ambiguous", 128)
    return found[0] if found else None


def _logged(repo: Repository, name: str, when: str) -> str | None:
    ref = ref_name(repo, name) if name else repo.refs.target("HEAD") or "HEAD"
    if not (ref and (log := repo.refs.log(ref))) or when.startswith("-"):
        return None
    if not (when.isdecimal() and len(when) < 9):
        time = dates.parse_limit(when)
        return next((entry for entry in log if entry.person.time <= time), log[-1]).new
    if int(when) >= len(log):
        raise Fatal(f"log for '{name or repo.refs.branch}' only has {len(log)} entries")
    return log[int(when)].new


def _step(repo: Repository, id: str, step: re.Match[str]) -> str | None:
    if step[1] is not None and not step[1].startswith("/"):
        return peel(repo, id, step[1])
    if not (start := peel(repo, id, "commit")):
        return None
    if step[1]:
        return _search(repo, [start], step[1][1:])
    number = int(step[3] or 1)
    if step[2] == "^":
        return next(iter([start, *repo.objects.commit(start).parents][number:]), None)
    for _ in range(number):
        if not (parents := repo.objects.commit(start).parents):
            return None
        start = parents[0]
    return start


def _search(repo: Repository, tips: list[str], pattern: str) -> str | None:
    wanted = compile_regex(pattern)
    starts = [id for tip in tips if (id := peel(repo, tip, "commit"))]
    return next((c.id for c in reachable(repo.objects, starts) if wanted.search(c.message)), None)


def peel(repo: Repository, id: str, kind: str) -> str | None:
    """The object of this kind that `id` leads to, as in `id^{kind}`."""
    objects = repo.objects
    if id not in objects:
        return None
    if kind in ("object", objects.kind(id)):
        return id
    id = objects.peel(id)
    if kind == "tree" and objects.kind(id) == "commit":
        return objects.commit(id).tree
    return id if kind in ("", objects.kind(id)) else None


def find(repo: Repository, text: str, kind: str = "commit") -> str | None:
    id = lookup(repo, text)
    return id and peel(repo, id, kind)


def resolve(repo: Repository, text: str, kind: str = "commit") -> str:
    if not (id := find(repo, text, kind)):
        raise Fatal(f"Not a valid object name {text}")
    return id


class Tip(NamedTuple):
    """One end of a range."""

    name: str
    id: str
    excluded: bool = False
    side: str = ""
    """`<` or `>` for the two ends of `a...b`."""


def group(repo: Repository, option: str) -> list[Tip]:
    """The refs of `--all`, `--branches=GLOB` and the like."""
    name, _, glob = option.partition("=")
    prefix = GROUPS[name]
    globs = [prefix + (glob if re.search(r"[*?[]", glob) else os.path.join(glob, "*"))]
    tips = [Tip(ref, id) for ref, id in repo.refs.all(prefix).items() if matches_any(globs, ref)]
    return [*tips, Tip("HEAD", head)] if name == "--all" and (head := repo.refs.head) else tips


def parse_range(repo: Repository, word: str) -> list[Tip] | None:
    """The ends of a range, or the one of a single revision. None if the word is neither."""
    if word.partition("=")[0] in GROUPS:
        return group(repo, word)
    if dots := re.fullmatch(r"([^:]*?)(\.\.\.?)([^:]*)", word):
        names = (dots[1] or "HEAD", dots[3] or "HEAD")
        first, second = (find(repo, name) for name in names)
        if not (first and second) or word == "..":
            return None
        if dots[2] == "..":
            return [Tip(names[0], first, True), Tip(names[1], second)]
        bases = [Tip(id, id, True) for id in merge_bases(repo.objects, [first], [second])]
        return [*bases, Tip(names[0], first, side="<"), Tip(names[1], second, side=">")]
    if (suffix := re.fullmatch(r"(.+)\^([!@]|-[1-9]?)", word)) and (id := find(repo, suffix[1])):
        parents = repo.objects.commit(id).parents
        if suffix[2] == "@":
            return [Tip(parent, parent) for parent in parents]
        parents = parents if suffix[2] == "!" else parents[int(suffix[2][1:] or 1) - 1 :][:1]
        return [*(Tip(parent, parent, True) for parent in parents), Tip(suffix[1], id)]
    id = lookup(repo, word.removeprefix("^"))
    return [Tip(word.removeprefix("^"), id, word.startswith("^"))] if id else None


def looks_like_path(word: str) -> bool:
    return os.path.lexists(word) or bool(re.search(r"[*?[]|^:[(!^/]", word))


def split(repo: Repository, args: Args) -> tuple[list[Tip], list[str]]:
    """A command's revisions and its paths. Without `--`, the paths start at the first non-revision."""
    tips: list[Tip] = []
    negated = False
    for at, word in enumerate(args.operands):
        if word == "--not":
            negated = not negated
            continue
        found = None if re.match(r":[(!^]", word) else parse_range(repo, word)
        if found is None and args.paths is not None:
            raise Fatal(f"bad revision '{word}'")
        if found is None:
            if missing := next((rest for rest in args.operands[at:] if not looks_like_path(rest)), None):
                raise unknown(missing)
            return tips, args.operands[at:]
        if (
            args.paths is None
            and repo.top
            and os.path.lexists(word)
            and not os.path.samefile(".", repo.git_dir)
        ):
            raise Fatal(f"ambiguous argument '{word}': both revision and filename\n{_SEPARATE}")
        tips += [tip._replace(excluded=tip.excluded != negated) for tip in found]
    return tips, args.paths or []
