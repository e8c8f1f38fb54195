"""Choosing, sorting and formatting refs, for `for-each-ref`, `branch` and `tag`."""

import re
from functools import partial
from itertools import count

from unixkit.streams import decode

from git_command.errors import Fatal
from git_command.history import tracking
from git_command.history.ancestry import is_ancestor
from git_command.history.revisions import peel, resolve
from git_command.options import Args
from git_command.storage import refs
from git_command.storage.objects import Record
from git_command.storage.refs import HEADS
from git_command.storage.repository import Repository
from git_command.text import split_message

LISTING_OPTIONS = """
  --format=FORMAT          such as '%(refname:short) %(objectname:short) %(committerdate:iso) %(subject)'
  --sort=FIELD             a field of the format; -FIELD reverses, and v:FIELD sorts as versions
  --contains[=COMMIT]
  --no-contains[=COMMIT]
  --merged[=COMMIT]
  --no-merged[=COMMIT]
  --points-at=OBJECT
"""
FILTERS = ("--contains", "--no-contains", "--merged", "--no-merged", "--points-at")
_PERSON = re.compile(r"(author|committer|tagger|creator)(name|email|date|)")


def attach_commits(words: list[str]) -> list[str]:
    """Git lets `--merged` and its kin take the next word, and default to HEAD only at the end."""
    result: list[str] = []
    for word in words:
        if result and result[-1] in FILTERS and not word.startswith("-"):
            result[-1] += f"={word}"
        else:
            result.append(word)
    return result


def choose(
    repo: Repository, args: Args, candidates: dict[str, str], order: str = ""
) -> list[tuple[str, str]]:
    """The names and ids that pass the filters, sorted as asked or else by `order`."""
    chosen = list(candidates.items())
    for option in filter(args.__contains__, FILTERS):
        wanted = [
            resolve(repo, text or "HEAD", "object" if option == "--points-at" else "commit")
            for text in args.all(option)
        ]
        chosen = [(name, id) for name, id in chosen if _passes(repo, option, wanted, id)]
    for key in args.all("--sort") or filter(None, [order]):
        chosen.sort(key=partial(_sort_key, repo, key.removeprefix("-")), reverse=key.startswith("-"))
    return chosen


def _passes(repo: Repository, option: str, wanted: list[str], id: str) -> bool:
    if option == "--points-at":
        return id in wanted or repo.objects.peel(id) in wanted
    if not (commit := peel(repo, id, "commit")):
        return False
    pairs = [(other, commit) if option.endswith("contains") else (commit, other) for other in wanted]
    return any(is_ancestor(repo.objects, *pair) for pair in pairs) != option.startswith("--no-")


def _sort_key(repo: Repository, key: str, ref: tuple[str, str]) -> list[str | int]:
    name = re.sub(r"^v(?:ersion)?:", "", key)
    value = field(repo, re.sub(r"date(?::.*)?$", "date:unix", name), *ref)
    if name == key and not re.search("date|size", name):
        return [value]
    return [int(part) if at % 2 else part for at, part in zip(count(), re.split(r"([0-9]{1,18})", value))]


def fill(repo: Repository, template: str, name: str, id: str) -> str:
    def replace(match: re.Match[str]) -> str:
        if match[1] is not None:
            return field(repo, match[1], name, id)
        return decode(bytes.fromhex(match[2])) if match[2] else "%"

    return re.sub(r"%\(([^)]*)\)|%([0-9a-fA-F]{2})|%%", replace, template)


def field(repo: Repository, atom: str, name: str, id: str) -> str:
    objects = repo.objects
    if atom.startswith("*"):
        return field(repo, atom[1:], name, objects.peel(id)) if objects.kind(id) == "tag" else ""
    key, _, option = atom.partition(":")
    match key, option:
        case "refname", _:
            return _spell(name, option)
        case "symref", _:
            return _spell(repo.refs.target(name) or "", option)
        case "upstream" | "push", _:
            return _upstream(repo, name.removeprefix(HEADS), option)
        case "HEAD", "":
            return "*" if name == repo.refs.target("HEAD") else " "
        case "color", _:
            return ""
        case "objectname", _ if length := re.fullmatch(r"|short(?:=(\d+))?", option):
            return repo.abbreviate(id, int(length[1] or 0)) if option else id
        case "objecttype", "":
            return objects.kind(id)
        case "objectsize", "":
            return str(len(objects.read(id)[1]))
    kind, data = objects.read(id)
    return _from_record(Record(id, data if kind in ("commit", "tag") else b""), key, option)


def _from_record(record: Record, key: str, option: str) -> str:
    if who := _PERSON.fullmatch(key):
        role = who[1] if who[1] != "creator" else "tagger" if record.field("tagger") else "committer"
        if not record.field(role):
            return ""
        person = record.person(role)
        if who[2] == "date":
            return person.date(option or "default")
        email = {"trim": person.email, "localpart": person.email.partition("@")[0]}.get(
            option, f"<{person.email}>"
        )
        return {"name": person.name, "email": email}.get(who[2], str(person))
    if key in ("tree", "parent", "object", "type", "tag") and not option:
        return " ".join(re.findall(rf"(?m)^{key} (.*)", record.header))
    subject, body = split_message(record.message)
    parts = {"contents": record.message, "subject": subject, "body": body}
    if (part := option if key == "contents" and option else key + option) not in parts:
        raise Fatal(f"unknown field name: {key}{option and ':'}{option}")
    return parts[part]


def _spell(name: str, option: str) -> str:
    if not (strip := re.fullmatch(r"([lr]?)strip=(-?\d+)", option)):
        if option not in ("", "short"):
            raise Fatal(f"unrecognized %(refname) argument: {option}")
        return refs.short(name) if option else name
    parts, number = name.split("/"), int(strip[2])
    return "/".join(parts[: -number or None] if strip[1] == "r" else parts[number:])


def _upstream(repo: Repository, branch: str, option: str) -> str:
    if option == "remotename":
        return repo.config.get(f"branch.{branch}.remote")
    if not option.startswith("track"):
        return _spell(tracking.upstream(repo, branch) or "", option)
    if not (drift := tracking.drift(repo, branch)):
        return ""
    if option == "trackshort":
        return "" if drift.gone else "<" * bool(drift.behind) + ">" * bool(drift.ahead) or "="
    return drift.brief if "nobracket" in option or not drift.brief else f"[{drift.brief}]"
