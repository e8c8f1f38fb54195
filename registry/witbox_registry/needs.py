"""Authority: what a package needs, and in the same shape, what a sandbox grants it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Mapping
from dataclasses import field, replace
from typing import Any

from witbox_registry.document import Entry
from witbox_registry.errors import WitboxError
from witbox_registry.frozen import frozen
from witbox_registry.http_scope import HttpScope
from witbox_registry.names import quoted

EVERYTHING = "*"
"""In `spawn` or `calls`: all that the script itself may do."""

_ACCESS = ("none", "read", "write")


@frozen
class Needs:
    """The empty value is false, and allows nothing."""

    files: Mapping[str, str] = field(default_factory=dict)
    """For each folder, "none", "read" or "write". The nearest folder above a path decides."""
    http: tuple[HttpScope, ...] = ()
    secrets: Mapping[str, tuple[HttpScope, ...]] = field(default_factory=dict)
    """Where each secret may be sent."""
    spawn: tuple[str, ...] = ()
    """Command names, package names or `*`."""
    calls: tuple[str, ...] = ()
    """Names of functions and tools, `TOOL#FUNCTION`, or `*`."""

    @classmethod
    def read(cls, entry: Entry) -> Needs:
        return cls() if entry.value == {} else cls().overridden_by(entry)

    @classmethod
    def from_flags(cls, flags: Iterable[str]) -> Needs:
        """Read `files=write`, `files=/data:read`, `http=HOST`, `secrets=NAME@HOST`, `spawn=X`, `calls=X`."""
        needs = cls()
        for flag in flags:
            key, _, values = flag.partition("=")
            for value in values.split(","):
                needs |= cls.read(Entry({key: _flag_value(key, value)}, "--needs"))
        return needs

    def overridden_by(self, entry: Entry) -> Needs:
        """Replace each key that the table has, and keep the others."""
        fields = entry.fields(*_READERS)
        changes: dict[str, Any] = {key: read(fields[key]) for key, read in _READERS.items() if key in fields}
        return replace(self, **changes)

    def to_json(self) -> dict[str, Any]:
        """The table that `read` takes, without its empty keys."""
        table = {
            "files": self.files["/"] if set(self.files) == {"/"} else dict(sorted(self.files.items())),
            "http": list(map(str, self.http)),
            "secrets": {
                name: {"hosts": list(map(str, hosts))} for name, hosts in sorted(self.secrets.items())
            },
            "spawn": list(self.spawn),
            "calls": list(self.calls),
        }
        return {key: value for key, value in table.items() if value}

    def access(self, path: str) -> str:
        """What may be done at an absolute, normalised path: "none", "read" or "write"."""
        while path not in self.files and path.strip("/"):
            path = posixpath.dirname(path)
        return self.files.get(path, "none")

    def covers(self, other: Needs) -> bool:
        return not other.widening(self)

    def widening(self, before: Needs) -> Needs:
        """The part of this that `before` doesn't cover."""
        secrets = {
            name: _new_scopes(hosts, before.secrets.get(name, ())) for name, hosts in self.secrets.items()
        }
        return Needs(
            files=self._new_files(before),
            http=_new_scopes(self.http, before.http),
            secrets={name: hosts for name, hosts in secrets.items() if hosts},
            spawn=_new_targets(self.spawn, before.spawn),
            calls=_new_targets(self.calls, before.calls),
        )

    def describe(self) -> list[str]:
        """One line for each thing allowed, to follow "It may"."""
        verbs = {"none": "but not use", "read": "read", "write": "read and write"}
        lines = [
            f"{verbs[access]} " + ("the sandbox's files" if folder == "/" else f"files in {folder}")
            for folder, access in sorted(self.files.items())
        ]
        lines += [
            f"send HTTP requests to {'ANY host' if str(scope) == '*' else scope}" for scope in self.http
        ]
        lines += [f"send the secret {name} to {', '.join(map(str, to))}" for name, to in self.secrets.items()]
        for verb, kind, targets in (
            ("start", "command", self.spawn),
            ("call", "tool or function", self.calls),
        ):
            if EVERYTHING in targets:
                lines.append(f"{verb} ANY {kind}, with the script's whole authority")
            elif targets:
                lines.append(f"{verb} {', '.join(targets)}")
        return lines

    def _new_files(self, before: Needs) -> dict[str, str]:
        files: dict[str, str] = {}
        for folder in sorted({*self.files, *before.files}):
            level = _ACCESS.index(self.access(folder))
            # A folder with less access than a widened one above it must keep its own.
            if level > _ACCESS.index(before.access(folder)) or level < _ACCESS.index(
                Needs(files).access(folder)
            ):
                files[folder] = self.access(folder)
        return files

    def __or__(self, other: Needs) -> Needs:
        """All that either allows."""
        secrets = dict(self.secrets)
        for name, hosts in other.secrets.items():
            held = secrets.get(name, ())
            secrets[name] = held + _new_scopes(hosts, held)
        return Needs(
            files={
                folder: max(self.access(folder), other.access(folder), key=_ACCESS.index)
                for folder in sorted({*self.files, *other.files})
            },
            http=self.http + _new_scopes(other.http, self.http),
            secrets=secrets,
            spawn=self.spawn + _new_targets(other.spawn, self.spawn),
            calls=self.calls + _new_targets(other.calls, self.calls),
        )

    def __and__(self, other: Needs) -> Needs:
        """Only what both allow."""
        files = {
            folder: min(self.access(folder), other.access(folder), key=_ACCESS.index)
            for folder in sorted({*self.files, *other.files})
        }
        secrets = {
            name: _common_scopes(hosts, other.secrets.get(name, ())) for name, hosts in self.secrets.items()
        }
        return Needs(
            files=files if set(files.values()) - {"none"} else {},
            http=_common_scopes(self.http, other.http),
            secrets={name: hosts for name, hosts in secrets.items() if hosts},
            spawn=_common_targets(self.spawn, other.spawn),
            calls=_common_targets(self.calls, other.calls),
        )

    def __bool__(self) -> bool:
        return bool(self.files or self.http or self.secrets or self.spawn or self.calls)


def parse_guest_path(text: str) -> str:
    """An absolute path inside the sandbox, normalised."""
    parts = [part for part in text.split("/") if part not in ("", ".")]
    if not text.startswith("/") or ".." in parts or "\0" in text:
        raise WitboxError(f"{quoted(text)} is not a path in the sandbox. Start it with /, and use no '..'.")
    return "/" + "/".join(parts)


def parse_secret_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,127}", text):
        raise WitboxError(
            f"{quoted(text)} is not a secret's name. Use letters, digits and _, as in API_TOKEN."
        )
    return text


def _new_scopes(wanted: tuple[HttpScope, ...], held: tuple[HttpScope, ...]) -> tuple[HttpScope, ...]:
    return tuple(scope for scope in wanted if not any(other.covers(scope) for other in held))


def _new_targets(wanted: tuple[str, ...], held: tuple[str, ...]) -> tuple[str, ...]:
    if EVERYTHING in held:
        return ()
    return tuple(target for target in wanted if target not in held and target.partition("#")[0] not in held)


def _common_scopes(ours: tuple[HttpScope, ...], theirs: tuple[HttpScope, ...]) -> tuple[HttpScope, ...]:
    return tuple(dict.fromkeys(both for one in ours for other in theirs if (both := one.overlap(other))))


def _common_targets(ours: tuple[str, ...], theirs: tuple[str, ...]) -> tuple[str, ...]:
    refused = {*_new_targets(ours, theirs), *_new_targets(theirs, ours)}
    return tuple(target for target in dict.fromkeys(ours + theirs) if target not in refused)


def _flag_value(key: str, value: str) -> object:
    if key == "files":
        folder, _, access = value.rpartition(":")
        return {folder: access} if folder else access
    if key == "secrets":
        name, _, host = value.partition("@")
        return {name: {"hosts": [host] if host else []}}
    return [value]


def _read_files(entry: Entry) -> dict[str, str]:
    by_folder = entry.keyed(parse_guest_path) if isinstance(entry.value, Mapping) else {"/": entry}
    files = {folder: access.choice(*_ACCESS) for folder, access in by_folder.items()}
    return files if set(files.values()) - {"none"} else {}


def _read_scopes(entry: Entry) -> tuple[HttpScope, ...]:
    return tuple(dict.fromkeys(entry.each(HttpScope.parse)))


def _read_secrets(entry: Entry) -> dict[str, tuple[HttpScope, ...]]:
    secrets = {}
    for name, secret in entry.keyed(parse_secret_name).items():
        secrets[name] = _read_scopes(secret.fields("hosts")["hosts"])
        if not secrets[name]:
            raise secret.error("name at least one host that the secret may be sent to.")
    return secrets


def _read_targets(entry: Entry) -> tuple[str, ...]:
    return tuple(dict.fromkeys(entry.each(_parse_target)))


def _parse_target(text: str) -> str:
    if text != EVERYTHING and not re.fullmatch(r"[\w\[][\w.+:#/@-]{0,255}", text, re.ASCII):
        raise WitboxError(f"{quoted(text)} is not the name of a command, a package or a function, nor '*'.")
    return text


_READERS = {
    "files": _read_files,
    "http": _read_scopes,
    "secrets": _read_secrets,
    "spawn": _read_targets,
    "calls": _read_targets,
}
