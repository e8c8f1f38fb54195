"""The locks, journals and snapshots that this machine knows of. `witbox store clean` keeps what they use.

Each has a record, `roots/HEX.json` in the store, which counts for as long as the file that it names exists.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from witbox_registry.atomic import write_atomically
from witbox_registry.document import parse_json
from witbox_registry.errors import WitboxError
from witbox_registry.names import Digest
from witbox_registry.sandbox.lock import MAX_SIZE, Lock
from witbox_registry.store import Store

FORMAT = 1


def remember(path: Path, lock_text: str | None = None) -> None:
    """Note a sandbox.toml, or with `lock_text`, the journal or snapshot that holds that lock."""
    place = os.path.join(os.path.realpath(path.parent), path.name)
    record = _folder() / f"{Digest.of(os.fsencode(place)).hex}.json"
    content = json.dumps({"format": FORMAT, "path": place, "lock": lock_text or ""}).encode()
    with suppress(OSError):  # A read-only store still works.
        if not record.exists() or record.read_bytes() != content:
            write_atomically(record, content)


def known_locks(*, forget: bool) -> Iterator[Lock]:
    """With `forget`, the records of files that have gone are removed. An unreadable lock is an error."""
    from witbox_registry.sandbox.files import SandboxFiles

    for record in sorted(_folder().glob("*.json")):
        document = parse_json(record.read_bytes(), str(record), 2 * MAX_SIZE)
        document.check_format(FORMAT)
        fields = document.fields("format", "path", "lock")
        path, text = Path(fields["path"].text()), fields["lock"].text(MAX_SIZE)
        try:
            if path.exists():
                yield Lock.parse(text, f"The lock in {path}") if text else SandboxFiles.read(path).lock()
            elif forget:
                record.unlink()
        except (OSError, WitboxError) as error:
            raise WitboxError(
                f"Cannot tell what {path} uses, so nothing was deleted. To go on without it, delete {record}."
                f"\n{error}"
            ) from None


def _folder() -> Path:
    return Store().folder / "roots"
