"""What a sandbox gets of the machine: mounts, secrets and limits."""

from __future__ import annotations

import os
import re
from pathlib import Path

from witbox_registry.document import Entry, read_text
from witbox_registry.errors import WitboxError
from witbox_registry.frozen import frozen
from witbox_registry.home import cache_folder, home_folder
from witbox_registry.names import quoted
from witbox_registry.needs import parse_secret_name

MAX_SECRET_SIZE = 64 << 10
MAX_TIMEOUT = 365 * 24 * 3600

_SIZE_LIMITS = ("memory", "output", "disk", "transfer")
_COUNT_LIMITS = ("processes", "files", "depth", "fuel")


@frozen
class Mount:
    path: Path
    """On the host, with links resolved."""
    write: bool = False
    copy: bool = False
    """The guest may write, but to a copy that the owner reviews."""
    exclude: tuple[str, ...] = ()
    """What a copy leaves out, in .gitignore's syntax."""
    gitignore: bool = False
    """Whether a copy also leaves out what git ignores."""

    @classmethod
    def read(cls, entry: Entry, folder: Path) -> Mount:
        if isinstance(entry.value, str):
            return cls(_host_path(entry, folder))
        fields = entry.fields("path", "write", "copy", "exclude", "gitignore")
        write, copy = fields.get("write", False).boolean(), fields.get("copy", False).boolean()
        if write and copy:
            raise entry.error("write = true changes the folder, and copy = true leaves it alone. Keep one.")
        exclude, gitignore = fields.get("exclude", []).each(str), fields.get("gitignore", False).boolean()
        if (exclude or gitignore) and not copy:
            raise entry.error("only a copy can leave files out. Add copy = true.")
        return cls(_host_path(fields["path"], folder), write, copy, exclude, gitignore)

    def check(self) -> None:
        """Refuse what is missing, would show signing keys, or would let a guest plant native code."""
        if not self.path.exists():
            raise WitboxError(f"Cannot mount {self.path}, which does not exist.")
        guarded = {"WITBOX_HOME": home_folder()}
        if self.write or self.copy:
            guarded["WITBOX_CACHE"] = cache_folder()
        mounted = self.path.resolve()
        for label, folder in guarded.items():
            folder = folder.resolve()
            if folder.is_relative_to(mounted) or mounted.is_relative_to(folder):
                raise WitboxError(
                    f"Cannot mount {self.path}: that would expose {label} ({folder}). Mount another folder."
                )


@frozen
class SecretFields:
    """Where a secret may go besides headers: the names of query parameters, and of a form's fields."""

    query: tuple[str, ...] = ()
    form: tuple[str, ...] = ()

    @classmethod
    def read(cls, entry: Entry) -> SecretFields:
        table = entry.keyed(str)
        return cls(*(table[key].each(_parse_field) if key in table else () for key in ("query", "form")))

    def describe(self) -> list[str]:
        return [
            *(f"the query parameter {name}" for name in self.query),
            *(f"the form field {name}" for name in self.form),
        ]


@frozen
class SecretSource:
    """Where a secret's value is kept: in one of an environment variable and a file."""

    env: str | None = None
    file: Path | None = None
    fields: SecretFields = SecretFields()

    @classmethod
    def read(cls, entry: Entry, folder: Path) -> SecretSource:
        # No message here may quote a value: someone may have pasted the secret itself.
        if not isinstance(entry.value, dict) or entry.value.keys() - {"query", "form"} not in (
            {"env"},
            {"file"},
        ):
            raise entry.error(
                'write { env = "VARIABLE" } or { file = "PATH" }, and never the secret itself. '
                "The only other keys are query and form."
            )
        fields, allowed = entry.fields("env", "file", "query", "form"), SecretFields.read(entry)
        if "file" in fields:
            return cls(file=_host_path(fields["file"], folder), fields=allowed)
        try:
            return cls(env=parse_secret_name(fields["env"].text()), fields=allowed)
        except WitboxError:
            raise fields["env"].error("expected the name of an environment variable.") from None

    def value(self) -> str:
        if self.file:
            return read_text(self.file, MAX_SECRET_SIZE).strip()
        if self.env is None or self.env not in os.environ:
            raise WitboxError(f"The sandbox takes a secret from {self}, which is not set. Set it.")
        return os.environ[self.env]

    def __str__(self) -> str:
        return f"the file {self.file}" if self.file else f"the environment variable {self.env}"


def read_limits(entry: Entry) -> dict[str, int | float]:
    """Seconds, bytes and counts, by the names that `witbox.Limits` has."""
    fields = entry.fields("timeout", *_SIZE_LIMITS, *_COUNT_LIMITS)
    limits: dict[str, int | float] = {key: _read_size(fields[key]) for key in _SIZE_LIMITS if key in fields}
    limits.update({key: fields[key].integer(least=1) for key in _COUNT_LIMITS if key in fields})
    if "timeout" in fields:
        seconds = fields["timeout"].value
        if type(seconds) not in (int, float) or not 0 < seconds <= MAX_TIMEOUT:
            raise fields["timeout"].expected("a number of seconds, above 0 and at most a year")
        limits["timeout"] = seconds
    return limits


def parse_size(text: str) -> int:
    found = re.fullmatch(r"(\d{1,15}(?:\.\d{1,6})?) *(?:([kmgt])(i?))?b", text.strip().lower(), re.ASCII)
    if not found:
        raise WitboxError(f"{quoted(text)} is not a size. Write one such as 512MiB, 2GB or 64KiB.")
    number, prefix, binary = found.groups()
    return int(float(number) * (1024 if binary else 1000) ** " kmgt".index(prefix or " "))


def _parse_field(text: str) -> str:
    if not re.fullmatch(r"[\w.:\[\]$-]{1,128}", text, re.ASCII):
        raise WitboxError("expected the name of a field, such as client_secret.")
    return text


def _read_size(entry: Entry) -> int:
    if isinstance(entry.value, str):
        entry = Entry(entry.parsed(parse_size), entry.source, entry.path)
    return entry.integer(least=1)


def _host_path(entry: Entry, folder: Path) -> Path:
    text = entry.text()
    if not text or "\0" in text:
        raise entry.expected("a path")
    try:
        return Path(os.path.realpath(folder / os.path.expanduser(text)))
    except UnicodeEncodeError:
        raise entry.error("this locale cannot spell that path. Use a UTF-8 locale.") from None
