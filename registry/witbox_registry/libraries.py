"""The third-party libraries that a build puts inside a component."""

from collections.abc import Iterable

from witbox_registry.document import Entry
from witbox_registry.frozen import frozen
from witbox_registry.names import Digest

MAX_LIBRARIES = 1000
MAX_LICENSE = 200


@frozen
class Library:
    name: str
    version: str
    digest: Digest
    """Of the wheel as it was published, or of all of a recipe's inputs."""
    license: str = ""
    recipe: bool = False
    """Whether it was compiled from one of witbox's recipes."""

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


def read_libraries(entry: Entry) -> tuple[Library, ...]:
    rows = entry.elements()
    if len(rows) > MAX_LIBRARIES:
        raise entry.error(f"a package may bundle at most {MAX_LIBRARIES:,} libraries.")
    return tuple(map(_read_library, rows))


def libraries_to_json(libraries: Iterable[Library]) -> list[dict[str, object]]:
    return [
        {"name": one.name, "version": one.version, "digest": str(one.digest), "license": one.license}
        | ({"recipe": True} if one.recipe else {})
        for one in libraries
    ]


def _read_library(entry: Entry) -> Library:
    fields = entry.fields("name", "version", "digest", "license", "recipe")
    return Library(
        fields["name"].text(200),
        fields["version"].text(200),
        fields["digest"].parsed(Digest.parse),
        fields["license"].text(MAX_LICENSE),
        fields.get("recipe", False).boolean(),
    )
