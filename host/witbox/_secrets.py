"""A sandbox's secrets. Guests see only placeholders."""

from collections.abc import Mapping
from pathlib import Path

from witbox_registry.document import Entry
from witbox_registry.needs import parse_secret_name
from witbox_registry.sandbox.resources import SecretSource


class Secrets:
    def __init__(self, from_file: Mapping[str, SecretSource], given: Mapping[str, object]) -> None:
        """Each of `given` is the value itself, or a source as in sandbox.toml."""
        self._sources: dict[str, SecretSource | str] = dict(from_file)
        for name, entry in Entry(given, "secrets").keyed(parse_secret_name).items():
            self._sources[name] = (
                entry.value if isinstance(entry.value, str) else SecretSource.read(entry, Path.cwd())
            )

    @property
    def placeholders(self) -> dict[str, str]:
        """They are also environment variables, so that a script can write `$NAME`."""
        return {name: f"witbox-secret-{name}-placeholder" for name in self._sources}

    def value(self, name: str) -> str:
        source = self._sources[name]
        return source if isinstance(source, str) else source.value()
