"""What `witbox list` and `witbox tree` show. Unlike a plan, it accepts a sandbox whose links are wrong."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from witbox_registry.progress import QUIET, Progress
from witbox_registry.sandbox.commands import assign_commands
from witbox_registry.sandbox.contents import load_contents
from witbox_registry.sandbox.description import Description
from witbox_registry.sandbox.files import SandboxFiles
from witbox_registry.sandbox.grants import granted
from witbox_registry.sandbox.linker import Linker
from witbox_registry.sandbox.lock import Lock, Locked
from witbox_registry.sandbox.yanks import learn_from_folders, yanked_pins


@dataclass(frozen=True)
class Member:
    name: str
    version: str
    kind: str
    description: str
    digest: str
    source: str
    """`bundled`, `built`, a folder's path, or an index's name."""
    listed: bool
    commands: list[str]
    needs: dict[str, Any]
    grants: dict[str, Any]
    dependencies: list[str]
    links: dict[str, str | None]
    """The provider's key for each import, or None if it has none."""
    yanked: bool
    """When its index was last asked."""
    yank_reason: str

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def overview(path: Path | None, progress: Progress = QUIET) -> dict[str, Member]:
    """By key, with the bundled packages last. With no path, the standard set."""
    files = SandboxFiles.read_existing(path) if path else None
    own, pinned = (files.description(), files.lock()) if files else (Description(), Lock())
    learn_from_folders(pinned, own)
    contents = load_contents(own, pinned, progress)
    description, lock = contents.description, contents.lock
    linker = Linker(lock.packages, contents.packages, description.links)
    linker.link(reuse=contents.linked)
    for problem in linker.problems:
        progress.notice(problem)
    commands = assign_commands(lock.listed().values(), description.commands)
    yanked = yanked_pins(lock)
    return {
        locked.key: Member(
            name=str(locked.name),
            version=str(locked.version),
            kind=locked.kind,
            description=contents.packages[locked.key].manifest.description,
            digest=str(contents.packages[locked.key].digest),
            source=source_of(locked, lock),
            listed=locked.listed,
            commands=sorted(command for command, holder in commands.items() if holder is locked),
            needs=locked.needs.to_json(),
            grants=granted(locked, description).to_json(),
            dependencies=list(locked.dependencies),
            links={name: link.provider if link else None for name, link in linker.links[locked.key].items()},
            yanked=locked.key in yanked,
            yank_reason=yanked.get(locked.key, ""),
        )
        for locked in sorted(lock.packages.values(), key=lambda one: (one.bundled, one.name, one.version))
    }


def source_of(locked: Locked, lock: Lock) -> str:
    indexes = (name for name, index in lock.indexes.items() if locked.name.namespace in index.namespaces)
    if locked.digest is None:
        return "bundled" if locked.bundled else "built"
    return locked.path or next(indexes, "")
