"""Remembering which folders a `--state` file has copies of.

A snapshot may come from anyone, so it can't say where on this machine its changes should go. The mounts that
the user gave for a file are kept in the user's own home instead.
"""

import json
import os
from pathlib import Path
from typing import Any

from witbox_registry.atomic import write_atomically
from witbox_registry.document import parse_json, read_text
from witbox_registry.home import home_folder
from witbox_registry.names import Digest

FORMAT = 1


def recall(state: Path) -> dict[str, Any]:
    """Give the copy mounts that were last used with this file, as for `mounts=`."""
    if not (state.exists() and (record := _record(state)).exists()):
        return {}
    entry = parse_json(read_text(record), str(record))
    entry.check_format(FORMAT)
    return {guest: mount.value for guest, mount in entry.fields("format", "copies")["copies"].table().items()}


def remember(state: Path, mounts: dict[str, Any]) -> None:
    copies = {
        guest: mount | {"path": os.path.realpath(mount["path"])}
        for guest, mount in mounts.items()
        if mount.get("copy")
    }
    if copies or _record(state).exists():
        write_atomically(_record(state), json.dumps({"format": FORMAT, "copies": copies}).encode())


def _record(state: Path) -> Path:
    return home_folder() / "copies" / f"{Digest.of(os.fsencode(state.resolve())).hex}.json"
