"""What witbox keeps in an AgentFS file: the files, and one key with the rest of a sandbox's state."""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from witbox._files.filesystem import Contents
from witbox._files.fingerprints import Fingerprints
from witbox._files.nodes import at_most, read_tree, without
from witbox._kernel.kernel import Kernel, State
from witbox._limits import Exceeded
from witbox._rules import Budgets
from witbox._setup import Options, Setup, plan_arguments
from witbox._snapshots.reader import OUR_KEYS, Reader
from witbox._snapshots.writer import Writer, drafting, put, require_writable
from witbox_registry.atomic import locked
from witbox_registry.document import Entry
from witbox_registry.errors import WitboxError
from witbox_registry.home import home_folder
from witbox_registry.install.planning import plan_for, plan_from_lock
from witbox_registry.names import Digest
from witbox_registry.needs import parse_guest_path
from witbox_registry.sandbox.lock import MAX_SIZE as MAX_LOCK
from witbox_registry.sandbox.plan import Plan
from witbox_registry.sandbox.roots import remember
from witbox_registry.sandbox.settings import Chosen, read_chosen

FORMAT = 2
"""Format 2 adds settings and the key-value store, and is written only if there is one of them."""
KEY = f"{OUR_KEYS}state"


def save(kernel: Kernel, path: Path, *, all_mounts: bool = False) -> None:
    check_destination(kernel.setup, path)
    with drafting(path) as database:
        write_state(Writer(database), kernel, all_mounts=all_mounts)
    remember(path, kernel.setup.plan.lock_text)


def check_destination(setup: Setup, path: Path) -> None:
    """Refuse a file that we couldn't write, or that a guest could rewrite or swap for a link."""
    way = [Path(os.path.realpath(part)) for part in (path, *Path(os.path.abspath(path)).parents)]
    for start, mount in setup.mounts.items():
        if mount.write and any(part.is_relative_to(mount.path) for part in way):
            raise WitboxError(
                f"Cannot keep {path} where a guest could rewrite it, through the mount at {start}. "
                "Put it outside that folder."
            )
    require_writable(path)


@contextmanager
def taking_turns(path: Path) -> Iterator[None]:
    """Keep out other processes that would read this file and then replace it."""
    with locked(home_folder() / "locks" / Digest.of(os.fsencode(path.resolve())).hex):
        yield


def write_state(writer: Writer, kernel: Kernel, *, all_mounts: bool = False) -> None:
    """Of the mounts, only copies are the sandbox's own, and others are saved only if asked for."""
    files, state = kernel.files, kernel.state()
    own = {b"", *files.copies}
    trees = {
        start: zone.host
        for start, zone in sorted(files.tree.zones.items())
        if zone.host and (all_mounts or start in own)
    }
    for start, folder in trees.items():
        nodes = without(read_tree(folder, ours=start in own), start, trees.keys() - {b""})
        try:
            writer.add_tree(start, nodes if start in own else at_most(nodes, kernel.setup.limits.disk))
        except OSError as error:
            raise WitboxError(
                f"Cannot save {os.fsdecode(error.filename or b'a file')!r} beneath "
                f"{os.fsdecode(start or b'/')}: {error.strerror}. Nothing was written."
            ) from error
        except Exceeded:
            raise WitboxError(
                f"A journal holds all that is mounted, and {os.fsdecode(start)} is larger than the disk "
                "limit. Mount less, or raise the limit."
            ) from None
    kernel.check_open()  # Otherwise files were being deleted while they were read.
    writer.add_foreign_rows(state.foreign_rows or {})
    has_key_values = writer.add_key_values(state.key_values())
    settings = {str(name): dict(values) for name, values in kernel.setup.settings.items() if values}
    put(
        writer.database,
        KEY,
        {
            "format": FORMAT if settings or has_key_values else 1,
            "lock": kernel.setup.plan.lock_text,
            "env": kernel.setup.env,
            "cwd": os.fsdecode(kernel.setup.directory),
            "shell": state.shell,
            # Read after the files, so that nothing that they show has gone unpaid.
            "budgets": (state.budgets or Budgets()).to_json(),
            "copies": {os.fsdecode(start): copy.original for start, copy in files.copies.items()},
            **({"settings": settings} if settings else {}),
        },
    )


class Saved:
    """A snapshot's state, checked. It is good while the file is open. Another program's has only files."""

    def __init__(self, reader: Reader) -> None:
        self.lock_text: str | None = None
        self.env: dict[str, str] = {}
        self.settings: Chosen = {}
        self.cwd = "/workspace"
        self.state = State(
            Contents(reader.nodes, {}), foreign_rows=reader.foreign_rows(), key_values=reader.key_values
        )
        if entry := reader.get(KEY):
            entry.check_format(FORMAT)
            _check_text(entry)
            fields = entry.fields("format", "lock", "env", "cwd", "shell", "budgets", "copies", "settings")
            copies = fields["copies"].keyed(parse_guest_path)
            originals = {os.fsencode(start): _read_fingerprints(table) for start, table in copies.items()}
            self.lock_text = fields["lock"].text(MAX_LOCK)
            self.env = {name: value.text(sys.maxsize) for name, value in fields["env"].table().items()}
            self.settings = read_chosen(fields.get("settings", {}))
            self.cwd = fields["cwd"].parsed(parse_guest_path)
            self.state = self.state._replace(
                files=Contents(reader.nodes, originals),
                shell=None if fields["shell"].value is None else fields["shell"].text(sys.maxsize),
                budgets=Budgets.from_json(fields["budgets"].value, f"{reader.path}: budgets"),
            )

    def plan(self, options: Options, *, exact: bool = False) -> Plan:
        """The saved packages, with their saved settings."""
        arguments = plan_arguments(options)
        if self.lock_text is None:
            return plan_for(**arguments)
        return replace(plan_from_lock(self.lock_text, exact=exact, **arguments), settings=self.settings)

    def as_defaults_for(self, options: Options, plan: Plan) -> Options:
        """The options, with the saved `env` and `cwd` where neither they nor the plan say otherwise."""
        kept = {name: value for name, value in self.env.items() if name not in plan.env}
        env = {**kept, **(options.get("env") or {})}
        return {**options, "env": env, "cwd": options.get("cwd") or self.cwd}


def _read_fingerprints(table: Entry) -> Fingerprints:
    fingerprints = {path: entry.text() for path, entry in table.table().items()}
    for path, found in fingerprints.items():
        is_plain = re.fullmatch(r"(/(?!\.\.?(/|\Z))[^/\0]+)+", path)
        if not is_plain or not re.fullmatch(r"[0-7]{5,6}( [0-9a-f]{64})?", found):
            raise table.error(f"the entry for {path[:100]!r} is damaged.")
    return fingerprints


def _check_text(state: Entry) -> None:
    """JSON can spell half of a surrogate pair. In a name, those that stand for a byte are real."""
    pending = [state]
    while pending:
        entry = pending.pop()
        texts = [entry.value] if isinstance(entry.value, str) else []
        if isinstance(entry.value, dict):
            texts = list(entry.value)
            pending += entry.table().values()
        elif isinstance(entry.value, list):
            pending += entry.elements()
        if entry.path == ("shell",) and texts:  # The standard shell's state is JSON too.
            with suppress(ValueError, RecursionError):
                pending.append(entry.child("state", json.dumps(json.loads(texts[0]), ensure_ascii=False)))
        for text in texts:
            try:
                text.encode(errors="strict" if entry.path in (("lock",), ("shell",)) else "surrogateescape")
            except UnicodeEncodeError:
                raise entry.error(
                    "this is damaged: it has half of a surrogate pair. Use another copy."
                ) from None
