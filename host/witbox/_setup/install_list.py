"""The owner's list of what a script may have installed, and the requests that scripts may make."""

import re
from collections.abc import Iterable, Iterator

from witbox_registry.errors import WitboxError
from witbox_registry.names import Name

PYTHON = "python"
"""In the list, this stands in the place of a namespace before the name of a Python project."""

_WORD = r"[a-z][a-z0-9-]{0,127}"
_PROJECT = r"[A-Za-z0-9](?:[\w.-]{0,126}[A-Za-z0-9])?"
_ENTRY = rf"(?:{PYTHON}:(?:\*|{_PROJECT})|{_WORD}:(?:\*|{_WORD}))"
_PACKAGE = rf"(?:({_WORD}):)?({_WORD})(@[\w.^~<>=*, +-]{{1,100}})?"
_BOUND = r"\s*(?:[<>]=?|[=!~]=)\s*[\w.*+!]{1,50}\s*"
_REQUIREMENT = rf"({_PROJECT})((?:{_BOUND}(?:,{_BOUND}){{0,4}})?)"


class InstallList:
    """Entries are such as `ports:git`, `ports:*`, `python:tabulate` and `python:*`."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._entries = tuple(dict.fromkeys(map(_read_entry, entries)))

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __bool__(self) -> bool:
        return bool(self._entries)

    def allows_package(self, name: Name) -> bool:
        return name.namespace != PYTHON and (str(name) in self or f"{name.namespace}:*" in self)

    def allows_project(self, project: str) -> bool:
        return f"{PYTHON}:{project_name(project)}" in self or f"{PYTHON}:*" in self

    @property
    def namespaces(self) -> set[str]:
        """Those that packages may come from."""
        return {entry.partition(":")[0] for entry in self} - {PYTHON}


def split_package(word: str) -> tuple[str | None, str, str] | None:
    """Give the namespace, if any, the name and the `@range` of a request. None if it is anything more."""
    found = re.fullmatch(_PACKAGE, word, re.ASCII)
    return (found[1], found[2], found[3] or "") if found else None


def split_requirement(word: str) -> tuple[str, str] | None:
    """Give the project and the versions of a request. None if it has more, such as a URL or extras."""
    found = re.fullmatch(_REQUIREMENT, word, re.ASCII)
    if found is None or found[1].endswith((".whl", ".zip", ".tar.gz")):
        return None
    return project_name(found[1]), "".join(found[2].split())


def project_name(text: str) -> str:
    """Normalise a Python project's name, as PEP 503 does."""
    return re.sub(r"[-_.]+", "-", text).lower()


def _read_entry(entry: str) -> str:
    if not re.fullmatch(_ENTRY, entry, re.ASCII):
        raise WitboxError(
            f"installs cannot hold {entry[:100]!r}. It takes only names, with no version, path or URL: "
            "NAMESPACE:NAME, NAMESPACE:*, python:PROJECT or python:*."
        )
    namespace, _, name = entry.partition(":")
    return f"{PYTHON}:{project_name(name)}" if namespace == PYTHON else entry
