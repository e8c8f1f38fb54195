"""A sandbox's secrets. Guests see only placeholders."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from witbox_registry.document import Entry
from witbox_registry.errors import WitboxError
from witbox_registry.needs import parse_secret_name
from witbox_registry.sandbox.resources import Mount, SecretFields, SecretSource

LeftOut = Callable[[Mount, Path], bool]
"""Says whether a copy mount leaves out the file at a path within it."""


def placeholder(name: str) -> str:
    return f"witbox-secret-{name}-placeholder"


class Secrets:
    """Where each secret's value comes from. Only the HTTP gateway asks for a value."""

    def __init__(self, from_file: Mapping[str, SecretSource], given: Mapping[str, object]) -> None:
        """Each of `given` is the value itself, a table with its `value`, or a source as in sandbox.toml."""
        self._sources: dict[str, SecretSource | str] = dict(from_file)
        self._fields = {name: source.fields for name, source in from_file.items()}
        for name, entry in Entry(given, "secrets").keyed(parse_secret_name).items():
            self._sources[name], self._fields[name] = _read(entry)

    def __iter__(self) -> Iterator[str]:
        return iter(self._sources)

    @property
    def placeholders(self) -> dict[str, str]:
        """They are also environment variables, so that a script can write `$NAME`."""
        return {name: placeholder(name) for name in self}

    def fields(self, name: str) -> SecretFields:
        return self._fields[name]

    def check_hidden_from(self, mounts: Mapping[str, Mount], is_left_out: LeftOut) -> None:
        """Refuse a secret whose file a guest could simply read."""
        for name, source in self._sources.items():
            if isinstance(source, SecretSource) and source.file:
                for start, mount in mounts.items():
                    if _shows(mount, source.file, is_left_out):
                        raise WitboxError(
                            f"The file of the secret {name}, {source.file}, can be read through the mount "
                            f"at {start}. Keep it outside {mount.path}, with no hard link in there."
                        )

    def value(self, name: str) -> bytes:
        """It is read anew each time, so a secret can be replaced while the sandbox is open."""
        source = self._sources[name]
        value = os.fsencode(source if isinstance(source, str) else source.value()).strip()
        if not re.fullmatch(rb"[^\x00-\x1f\x7f]+", value):
            raise WitboxError(
                f"The secret {name} is empty, or has a line break or another control character, "
                "so it cannot go in an HTTP header. Correct its value."
            )
        return value


def _read(entry: Entry) -> tuple[SecretSource | str, SecretFields]:
    if isinstance(entry.value, str):
        return entry.value, SecretFields()
    if isinstance(entry.value, dict) and isinstance(value := entry.value.get("value"), str):
        entry.fields("value", "query", "form")
        return value, SecretFields.read(entry)
    source = SecretSource.read(entry, Path.cwd())
    return source, source.fields


def _shows(mount: Mount, file: Path, is_left_out: LeftOut) -> bool:
    """Folders are compared by identity, since a bind mount or another case gives one a second path."""
    file = Path(os.path.realpath(file))
    for parent in (file, *file.parents):  # A mount may be one file.
        with suppress(OSError):
            if parent.samefile(mount.path) and not is_left_out(mount, file.relative_to(parent)):
                return True
    try:
        status = file.stat()
    except OSError:
        return False
    others = (Path(above, name) for above, _, names in os.walk(mount.path) for name in names)
    for other in others if status.st_nlink > 1 else ():
        with suppress(OSError):
            if os.path.samestat(status, other.lstat()) and not is_left_out(
                mount, other.relative_to(mount.path)
            ):
                return True
    return False
