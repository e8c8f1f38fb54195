"""A server's one sandbox, kept in a file so that its changes can be reviewed and it outlives the server."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from witbox._awaiting import on_thread
from witbox._mcp.sandboxes import Sandboxes
from witbox._sandbox import Sandbox
from witbox._setup import Setup
from witbox._snapshots.state import check_destination, taking_turns

T = TypeVar("T")


class SavedSandbox(Sandboxes):
    """It is saved after each call, since a client may end its server without warning.

    The file is locked only during a call, so `witbox changes` and `witbox apply` work while a client is open.
    """

    def __init__(self, setup: Setup, file: Path) -> None:
        super().__init__(setup)
        check_destination(setup, file)
        self._file = file
        self._box: Sandbox | None = None
        self._saved_as: tuple[int, int] | None = None

    async def use(self, handle: str, work: Callable[[Sandbox], T]) -> T:
        return await on_thread(lambda: self._use(work))

    async def close_all(self) -> None:
        if self._box:
            await on_thread(self._box.close)

    def _use(self, work: Callable[[Sandbox], T]) -> T:
        with taking_turns(self._file):
            box = self._current()
            try:
                return work(box)
            finally:  # Even a cancelled run has spent its budgets.
                box.snapshot(self._file)
                self._saved_as = self._identity()

    def _current(self) -> Sandbox:
        """The open sandbox, unless another process has replaced or removed the file since we saved it."""
        identity = self._identity()
        if self._box and identity == self._saved_as:
            return self._box
        stale, self._box = self._box, None
        if stale:
            stale.close()
        setup = self.setup
        self._box = Sandbox._restore(self._file, lambda _: setup) if identity else Sandbox._from_setup(setup)
        return self._box

    def _identity(self) -> tuple[int, int] | None:
        with suppress(FileNotFoundError):
            status = os.stat(self._file)
            return status.st_ino, status.st_mtime_ns
        return None
