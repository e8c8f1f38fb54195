"""What an ordinary Python project says about itself in its pyproject.toml."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name

from witbox_registry.document import Fields, read_toml
from witbox_registry.errors import WitboxError
from witbox_registry.names import quoted

PROJECT_FILE = "pyproject.toml"

_ENTRY_POINT = re.compile(r"\s*([\w.]+)\s*:\s*([\w.]+)\s*(\[.*\]\s*)?")


@dataclass(frozen=True)
class Project:
    """The [project] table. Its other keys belong to other tools, so none is refused."""

    name: str
    scripts: dict[str, str]
    """Each console script's entry point, such as `package.cli:main`, by its command."""
    fields: Fields


def read_project(folder: Path) -> Project | None:
    """None if the folder has no pyproject.toml with a [project] table."""
    if not (folder / PROJECT_FILE).is_file():
        return None
    if "project" not in (tables := read_toml(folder / PROJECT_FILE).open_fields()):
        return None
    fields = tables["project"].open_fields()
    scripts = {name: entry.parsed(_entry_point) for name, entry in fields.get("scripts", {}).table().items()}
    return Project(fields["name"].parsed(_project_name), scripts, fields)


def metadata_files(folder: Path, version: str) -> dict[str, bytes]:
    """So that a project finds its own version with `importlib.metadata`. `version` is for a dynamic one."""
    with suppress(WitboxError):  # A package that doesn't go by its pyproject.toml may have any.
        if project := read_project(folder):
            own = project.fields.get("version", version).text()
            metadata = f"Metadata-Version: 2.1\nName: {project.name}\nVersion: {own}\n"
            return {f"{project.name.replace('-', '_')}-{version}.dist-info/METADATA": metadata.encode()}
    return {}


def _project_name(text: str) -> str:
    try:
        return canonicalize_name(text.strip(), validate=True)
    except ValueError:
        raise WitboxError(f"{quoted(text)} is not a project's name. Use letters, digits and . _ -") from None


def _entry_point(text: str) -> str:
    if not (found := _ENTRY_POINT.fullmatch(text)):
        raise WitboxError(f"{quoted(text)} is not an entry point. Write one such as package.cli:main.")
    return f"{found[1]}:{found[2]}"
