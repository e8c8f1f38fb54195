"""`git rev-parse`. Its options take effect in order, so it reads its own words."""

import os
from collections.abc import Callable

from unixkit.errors import UsageError

from git_command.commands.declare import COMMANDS, repository_here
from git_command.errors import Failure, Fatal
from git_command.history import revisions
from git_command.history.revisions import Tip
from git_command.storage import refs
from git_command.storage.repository import Repository
from git_command.text import say


def _from_here(repo: Repository, path: str) -> str:
    """Relative at the root of an ordinary repository, as git prints it."""
    return (
        os.path.relpath(path)
        if os.getcwd() in (os.path.dirname(path), path) and repo.git_dir == repo.common_dir
        else path
    )


def _is_inside(folder: str | None) -> bool:
    return folder is not None and f"{os.getcwd()}/".startswith(folder.rstrip("/") + "/")


def _common_dir(repo: Repository) -> str:
    return os.path.relpath(repo.common_dir) if repo.git_dir == repo.common_dir else repo.common_dir


_FACTS: dict[str, Callable[[Repository], str | bool]] = {
    "--show-toplevel": lambda repo: repo.root,
    "--show-prefix": lambda repo: repo.prefix,
    "--show-cdup": lambda repo: "../" * repo.prefix.count("/"),
    "--git-dir": lambda repo: os.environ.get("GIT_DIR") or _from_here(repo, repo.git_dir),
    "--absolute-git-dir": lambda repo: repo.git_dir,
    "--git-common-dir": _common_dir,
    "--is-inside-work-tree": lambda repo: _is_inside(repo.top) and not _is_inside(repo.git_dir),
    "--is-inside-git-dir": lambda repo: _is_inside(repo.git_dir),
    "--is-bare-repository": lambda repo: repo.config.flag("core.bare"),
    "--is-shallow-repository": lambda repo: bool(repo.objects.shallow),
    "--show-object-format": lambda repo: "sha1",
}
_FORMS = ("--short", "--abbrev-ref", "--symbolic", "--symbolic-full-name")
_USAGE = f"""usage: git rev-parse [OPTION]... [REVISION]...
Print the ids that revisions name, or facts about the repository.

  --verify                 exactly one revision, which must exist
  -q, --quiet
  --short[=N]
  {", ".join(_FORMS[1:])}
  --all, --branches, --tags, --remotes
  --git-path NAME
  """ + "\n  ".join(_FACTS)


def rev_parse(words: list[str]) -> int:
    if words in (["--help"], ["-h"]):
        say(_USAGE)
        return 0
    repo, form, rest = repository_here(), "", iter(words)
    verifies = any(word == "--verify" or word.startswith("--short") for word in words)
    single: list[Tip | None] = []
    for word in rest:
        if word in _FACTS:
            fact = _FACTS[word](repo)
            say(str(fact).lower() if isinstance(fact, bool) else fact)
        elif word == "--git-path":
            say(
                os.path.join(
                    _common_dir(repo) if repo.git_dir == repo.common_dir else repo.git_dir, next(rest, "")
                )
            )
        elif word.partition("=")[0] in _FORMS:
            form = word
        elif word == "--":
            say("".join(f"{each}\n" for each in [word, *rest]) * (not verifies), "")
        elif word in ("--verify", "-q", "--quiet", "--end-of-options"):
            continue
        elif word.startswith("-") and word.partition("=")[0] not in revisions.GROUPS:
            raise UsageError(f"unrecognized option '{word}'\n{_USAGE}")
        elif verifies:
            try:
                single += revisions.parse_range(repo, word) or [None]
            except Fatal:
                single.append(None)
        else:
            _print(repo, word, form)
    if verifies:
        if len(single) != 1 or not single[0]:
            raise Failure("") if {"-q", "--quiet"} & set(words) else Fatal("Needed a single revision")
        _print_tip(repo, single[0], form)
    return 0


def _print(repo: Repository, word: str, form: str) -> None:
    try:
        tips = revisions.parse_range(repo, word)
    except revisions.MissingPath:
        say(word)
        raise
    if tips is None:
        say(word)
        if not os.path.lexists(word):
            raise revisions.unknown(word)
    elif word == "--all":
        tips = [tip for tip in tips if tip.name != "HEAD"]
    for tip in reversed(tips or []) if ".." in word or "^!" in word else tips or []:
        _print_tip(repo, tip, form)


def _print_tip(repo: Repository, tip: Tip, form: str) -> None:
    name, _, digits = form.partition("=")
    text = tip.name if name == "--symbolic" else tip.id
    if name == "--short":
        text = repo.abbreviate(tip.id, int(digits) if digits.isdecimal() else None)
    elif name in ("--abbrev-ref", "--symbolic-full-name"):
        if not (ref := revisions.ref_name(repo, tip.name)):
            return
        text = (refs.short if name == "--abbrev-ref" else str)(repo.refs.target(ref) or ref)
    say("^" * tip.excluded + text)


COMMANDS["rev-parse"] = rev_parse
