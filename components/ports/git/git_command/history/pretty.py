"""Commits as text: the built-in formats, and the placeholders of `--format`."""

import io
import re
import textwrap
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from dulwich.mailmap import read_mailmap
from unixkit.display import screen_width
from unixkit.streams import decode, encode

from git_command.errors import Fatal
from git_command.options import Args
from git_command.storage import disk, refs
from git_command.storage.objects import Commit, Snapshot
from git_command.storage.people import Person
from git_command.storage.refs import HEADS, REMOTES, STASH, TAGS, LogEntry
from git_command.storage.repository import Repository
from git_command.text import lines_of, split_message, trailers

PRETTY_OPTIONS = """
  --oneline
  --pretty[=FORMAT]        oneline, short, medium, full, fuller, raw, reference, format:TEXT or tformat:TEXT
  --format=FORMAT          the same
  --date=STYLE             default, iso, iso-strict, rfc, short, raw, unix, relative, local or format:TEXT
  --relative-date
  --abbrev-commit
  --no-abbrev-commit
  --decorate[=HOW]         show the refs that point to each commit: short, full, auto or no
  --no-decorate
  --parents
  --graph
  --no-show-signature
  --no-notes
"""
_HEADERS = {
    "oneline": (),
    "raw": (),
    "short": ("Author: %aN <%aE>",),
    "medium": ("Author: %aN <%aE>", "Date:   %ad"),
    "full": ("Author: %aN <%aE>", "Commit: %cN <%cE>"),
    "fuller": ("Author:     %aN <%aE>", "AuthorDate: %ad", "Commit:     %cN <%cE>", "CommitDate: %cd"),
}
_DATE_STYLES = {"D": "rfc", "r": "relative", "t": "unix", "i": "iso", "I": "iso-strict", "s": "short"}
_PLACEHOLDER = re.compile(
    r"%(?P<space>[-+ ]?)(?:(?P<align><|>|><)(?P<column>\|?)\((?P<width>\d{1,4})(?:, ?(?P<cut>[lm]?trunc))?\)"
    r"|w\((?P<wrap>[\d,]{0,14})\)|(?P<name>C\([^)]*\)|C(?:red|green|blue|reset)"
    r"|x[0-9a-fA-F]{2}|\(trailers[^)]*\)"
    r"|[ac][nNeElLdDrtiIs]|g[dDsnNeE]|G[?SK]|[HhTtPpsfbBdDeNmn%]))"
)


class Visit(NamedTuple):
    """A commit's place in a ref's log."""

    name: str
    number: int
    entry: LogEntry


def slug(subject: str) -> str:
    """The subject as part of a file's name."""
    return re.sub(r"\.+", ".", "-".join(re.findall(r"[A-Za-z0-9._]+", subject))).rstrip(".-")


class Mailmap:
    """The proper names of people who have committed under several."""

    def __init__(self, repo: Repository) -> None:
        text = (repo.top and disk.read_text(f"{repo.top}/.mailmap")) or ""
        self._proper: dict[tuple[str, str], tuple[str, str]] = {}
        usable = "\n".join(
            line for line in lines_of(text) if re.fullmatch(r"(?:[^<>#]*<[^<>]*>){1,2}\s*(#.*)?", line)
        )
        for proper, used in read_mailmap(io.BytesIO(encode(usable))):
            name, email = (decode(part or b"") for part in proper)
            old_name, old_email = (decode(part or b"").lower() for part in used or (b"", proper[1]))
            self._proper[old_name, old_email] = (name, email if used else "")

    def __call__(self, person: Person) -> Person:
        email = person.email.lower()
        name, email = self._proper.get((person.name.lower(), email)) or self._proper.get(
            ("", email), ("", "")
        )
        return person._replace(name=name or person.name, email=email or person.email)


@dataclass
class Pretty:
    repo: Repository
    name: str = "medium"
    """A built-in format, or `format` or `tformat` with a `template`."""
    template: str = ""
    date: str = ""
    abbreviated: bool = False
    length: int | None = None
    decorate: str = ""
    with_parents: bool = False
    with_notes: bool = False

    @classmethod
    def parse(cls, repo: Repository, args: Args, default: str = "medium") -> "Pretty":
        last = args.last_of("--oneline", "--pretty", "--format")
        text = default if last is None else "oneline" if last == "--oneline" else args.get(last, "")
        text = "medium" if last == "--pretty" and not text else text
        if re.fullmatch(r"[a-z][\w-]*", text) and text not in _HEADERS:
            text = repo.config.get(f"pretty.{text}", text)
        date = args.get("--date", "relative" if "--relative-date" in args else repo.config.get("log.date"))
        if text == "reference":
            text, date = "%h (%s, %ad)", date or "short"
        name, colon, template = text.partition(":")
        if not (colon and name in ("format", "tformat")) and text not in _HEADERS:
            if text and "%" not in text:
                raise Fatal(f"invalid --pretty format: {text}")
            name, template = "tformat", text
        decorate = args.choice("--decorate", ("short", "full", "auto", "no"), "short")
        decorate = decorate if args.toggle("--decorate", False) and decorate in ("short", "full") else ""
        with_notes = last is None and "--no-notes" not in args
        abbreviated = args.toggle("--abbrev-commit", "--oneline" in args)
        return cls(repo, name, template, date, abbreviated, None, decorate, "--parents" in args, with_notes)

    @property
    def is_terminated(self) -> bool:
        """Whether a line feed follows each commit, and doesn't just separate them."""
        return self.name in ("oneline", "tformat")

    @property
    def is_custom(self) -> bool:
        return self.name not in _HEADERS

    @property
    def is_empty(self) -> bool:
        return self.is_custom and not self.template

    @cached_property
    def mailmap(self) -> Mailmap:
        return Mailmap(self.repo)

    def _short(self, id: str) -> str:
        return self.repo.abbreviate(id, self.length)

    def id(self, id: str) -> str:
        return self._short(id) if self.abbreviated else id

    def text(
        self,
        commit: Commit,
        parents: list[str],
        mark: str = "",
        visit: Visit | None = None,
        against: str = "",
    ) -> str:
        """`mark` is the side of a range, and `against` the parent that a diff after it compares with."""
        if self.is_custom:
            return self.fill(self.template, commit, parents, mark, visit)
        title = " ".join(
            [*filter(None, [mark]), *map(self.id, [commit.id, *(parents if self.with_parents else [])])]
        )
        title += f" (from {self.id(against)})" if against else ""
        title += self.fill("%d", commit) if self.decorate else ""
        if self.name == "oneline":
            return (
                f"{title} {self._selector(visit)}: {visit.entry.message}"
                if visit
                else f"{title} {commit.subject}"
            )
        lines = [f"commit {title}"]
        if visit:
            lines += [f"Reflog: {self._selector(visit)} ({visit.entry.person.address})"]
            lines += [f"Reflog message: {visit.entry.message}"]
        if self.name == "raw":
            lines.append(commit.header)
        elif len(parents) > 1:
            lines.append(f"Merge: {' '.join(map(self._short, parents))}")
        lines += [self.fill(header, commit) for header in _HEADERS[self.name]]
        message = "\n".join(line.rstrip(" \t\r") for line in commit.message.split("\n")).strip("\n")
        message = message.partition("\n\n")[0] if self.name == "short" else message
        message = message if self.name in ("short", "raw") else message.expandtabs()
        text = "\n".join([*lines, "", *(f"    {line}" for line in lines_of(message))]).rstrip(" \n") + "\n"
        if self.with_notes and (note := self._note(commit)):
            text += "\nNotes:\n" + "".join(f"    {line}\n" for line in lines_of(note))
        return text

    def _note(self, commit: Commit) -> str:
        return decode(self.repo.objects.content(self._notes.get(commit.id)))

    @cached_property
    def _notes(self) -> Snapshot:
        files = self.repo.objects.files(self.repo.refs.read("refs/notes/commits"))
        return {path.replace("/", ""): entry for path, entry in files.items()}

    def _selector(self, visit: Visit, name: str = "") -> str:
        return f"{name or visit.name}@{{{visit.entry.person.date(self.date) if self.date else visit.number}}}"

    def fill(
        self,
        template: str,
        commit: Commit,
        parents: list[str] | None = None,
        mark: str = "",
        visit: Visit | None = None,
    ) -> str:
        done, text, at, padding, wrap = "", "", 0, None, ""
        for match in _PLACEHOLDER.finditer(template):
            text, at = text + template[at : match.start()], match.end()
            if match["wrap"] is not None:
                done, text, wrap = done + _wrap(text, wrap), "", match["wrap"]
            elif match["align"]:
                padding = match
            elif not match["name"].startswith("C"):  # There is no colour.
                value = self._value(
                    match["name"], commit, commit.parents if parents is None else parents, mark, visit
                )
                if padding and match["name"] != "%":
                    value, padding = _pad(value, padding, screen_width(text.rpartition("\n")[2])), None
                if value:
                    text += {"+": "\n", " ": " "}.get(match["space"], "") + value
                elif match["space"] == "-":
                    text = text.rstrip("\n")
        return done + _wrap(text + template[at:], wrap)

    def _value(self, name: str, commit: Commit, parents: list[str], mark: str, visit: Visit | None) -> str:
        match name[0], name[1:]:
            case (("H" | "T" | "P" | "h" | "t" | "p") as letter, _):
                ids = {"h": [commit.id], "t": [commit.tree], "p": parents}[letter.lower()]
                return " ".join(map(self._short, ids) if letter.islower() else ids)
            case (("a" | "c") as role, part):
                return self._person(commit.person("author" if role == "a" else "committer"), part)
            case "g", part if visit:
                if part in "dD":
                    return self._selector(visit, refs.short(visit.name) if part == "d" else "")
                return visit.entry.message if part == "s" else self._person(visit.entry.person, part)
            case (("s" | "b") as letter, _):
                return split_message(commit.message)["sb".index(letter)]
            case "f", _:
                return slug(commit.message.lstrip("\n").partition("\n")[0])
            case (("d" | "D") as letter, _):
                names = ", ".join(self._decorations.get(commit.id, []))
                return f" ({names})" if names and letter == "d" else names
            case "N", _:
                return self._note(commit)
            case "G", "?":
                return "E" if commit.field("gpgsig") else "N"
            case "x", digits:
                return decode(bytes.fromhex(digits))
            case "(", options:
                return _trailers(commit.message, options[:-1].partition(":")[2])
        plain = {"B": commit.message, "e": commit.field("encoding"), "m": mark or ">", "n": "\n", "%": "%"}
        return plain.get(name, "")

    def _person(self, person: Person, part: str) -> str:
        if part == "d" or part in _DATE_STYLES:
            return person.date(_DATE_STYLES.get(part) or self.date or "default")
        person = self.mailmap(person) if part.isupper() else person
        return {"n": person.name, "e": person.email, "l": person.email.partition("@")[0]}[part.lower()]

    @cached_property
    def _decorations(self) -> dict[str, list[str]]:
        repo, found = self.repo, dict[str, list[str]]()
        current = repo.refs.target("HEAD")
        spell = str if self.decorate == "full" else refs.short
        for name, id in repo.refs.all().items():
            if name != current and name.startswith((HEADS, TAGS, REMOTES, STASH)):
                label = name if name == STASH else "tag: " * name.startswith(TAGS) + spell(name)
                found.setdefault(repo.objects.peel(id) if name.startswith(TAGS) else id, []).insert(0, label)
        if head := repo.refs.head:
            found.setdefault(head, []).insert(0, f"HEAD -> {spell(current)}" if current else "HEAD")
        for id in repo.objects.shallow:
            found.setdefault(id, []).insert(0, "grafted")
        return found


def _pad(value: str, padding: re.Match[str], column: int) -> str:
    width = int(padding["width"]) - (column if padding["column"] else 0)
    spare, kept = width - screen_width(value), max(width - 2, 0)
    if spare < 0 and padding["cut"]:
        head = {"trunc": kept, "ltrunc": 0, "mtrunc": kept // 2}[padding["cut"]]
        return f"{value[:head]}..{value[len(value) - kept + head :]}"
    left = {"<": 0, ">": spare, "><": spare // 2}[padding["align"]]
    return " " * left + value + " " * (spare - left)


def _wrap(text: str, settings: str) -> str:
    if not settings:
        return text
    width, first, rest = (min(int(number or 0), 1000) for number in [*settings.split(","), "", ""][:3])
    wrapper = textwrap.TextWrapper(
        width, " " * first, " " * rest, break_long_words=False, break_on_hyphens=False
    )
    lines = []
    # A line that starts with a letter or a digit goes on from the one before.
    for line in (re.sub(r"(?<=[^\n])\n(?=[^\W_])", " ", text) if width else text).split("\n"):
        lines += (width and wrapper.wrap(line)) or [line and wrapper.initial_indent + line]
        wrapper.initial_indent = wrapper.subsequent_indent
    return "\n".join(lines)


def _trailers(message: str, options: str) -> str:
    given = [option.partition("=") for option in options.split(",") if option]
    if unknown := {name for name, _, _ in given} - {"key", "valueonly", "only", "unfold", "separator"}:
        raise Fatal(f"unknown %(trailers) argument: {min(unknown)}")
    keys = {value.lower().rstrip(":") for name, _, value in given if name == "key"}
    lines = [line for line in trailers(message) if not keys or line.partition(":")[0].lower() in keys]
    settings = {name: value for name, _, value in given}
    if "valueonly" in settings:
        lines = [line.partition(":")[2].strip() for line in lines]
    if "separator" in settings:
        return re.sub(r"%x(\w\w)", lambda code: chr(int(code[1], 16)), settings["separator"]).join(lines)
    return "".join(f"{line}\n" for line in lines)
