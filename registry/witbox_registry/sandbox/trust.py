"""Guarding against a sandbox.toml that someone else left in a folder.

Trust is for one path and for what the file there asked for, so a later edit that asks for more needs it anew.
"""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from witbox_registry.atomic import write_atomically
from witbox_registry.document import parse_json
from witbox_registry.errors import WitboxError
from witbox_registry.home import home_folder
from witbox_registry.names import Digest
from witbox_registry.needs import Needs
from witbox_registry.sandbox.description import Description

FORMAT = 1


def asks(description: Description) -> list[str]:
    """Describe, a line each, what the file asks for that takes the user's trust."""
    lines = []
    for name, table in description.grants.items():
        grants = Needs.read(table)
        lines += [f"let {name} {line}" for line in Needs(http=grants.http).describe()]
        for secret, hosts in grants.secrets.items():
            lines += [f"let {name} send the secret {secret} to {host}" for host in hosts]
    for secret, source in description.secrets.items():
        lines.append(f"read the secret {secret} from {source}")
        lines += [f"put the secret {secret} in {field}" for field in source.fields.describe()]
    lines += [f"let scripts install {pattern}" for pattern in description.installs]
    folder = description.folder.resolve()
    for mount in description.mounts.values():
        if not mount.path.is_relative_to(folder):
            lines.append(f"mount {mount.path} for {'writing' if mount.write or mount.copy else 'reading'}")
    return list(dict.fromkeys(lines))


def trusted(path: Path) -> set[str]:
    record = _record(path)
    if not record.exists():
        return set()
    document = parse_json(record.read_bytes(), str(record))
    document.check_format(FORMAT)
    return set(document.fields("format", "path", "allowed")["allowed"].each(str))


def set_trusted(path: Path, allowed: Iterable[str]) -> None:
    lines = sorted(set(allowed))
    if not lines:
        _record(path).unlink(missing_ok=True)
        return
    table = {"format": FORMAT, "path": _identity(path), "allowed": lines}
    write_atomically(_record(path), json.dumps(table, indent=2).encode())


def require_trust(path: Path, wanted: list[str]) -> None:
    allowed = trusted(path) if wanted else set()
    if missing := [line for line in wanted if line not in allowed]:
        listing = "".join(f"\n  {line}" for line in missing)
        raise WitboxError(
            f"{path} is not trusted to:{listing}\nIf that is what you want, run `witbox trust`."
        )


def _identity(path: Path) -> str:
    """The file's own name isn't resolved: a link to a trusted file would give it another folder."""
    return os.path.join(os.path.realpath(path.parent), path.name)


def _record(path: Path) -> Path:
    return home_folder() / "trusted" / f"{Digest.of(os.fsencode(_identity(path))).hex}.json"
