"""The sandboxes of a server's clients, each under a handle."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from witbox._async import AsyncSandbox
from witbox._awaiting import on_thread
from witbox._kernel.kernel import State
from witbox._rules import Budgets
from witbox._sandbox import Sandbox
from witbox._setup import Setup
from witbox_registry.errors import WitboxError

T = TypeVar("T")

MAX_SANDBOXES = 1000
IDLE_SECONDS = 30 * 60


@dataclass
class _Entry:
    box: AsyncSandbox
    users: int = 0
    last_used: float = 0


class Sandboxes:
    """A server's sandboxes. Each opens at its first call, and closes when told to or idle for too long."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self._entries: dict[str, _Entry] = {}
        self._shared_budgets = Budgets()

    def __contains__(self, handle: str) -> bool:
        return handle in self._entries

    def add(self, handle: str, *, shares_budgets: bool = False) -> None:
        """Sandboxes that a model can ask for share their budgets, or it could start again with full ones."""
        if handle in self._entries:
            return
        if len(self._entries) >= MAX_SANDBOXES:
            raise WitboxError(f"The server already has {MAX_SANDBOXES:,} sandboxes. Try again later.")
        state = State(budgets=self._shared_budgets if shares_budgets else None)
        box = AsyncSandbox._opened_by(lambda: Sandbox._from_setup(self.setup, state))
        self._entries[handle] = _Entry(box, last_used=time.monotonic())

    async def use(self, handle: str, work: Callable[[Sandbox], T]) -> T:
        """Do `work` with a sandbox, on a thread."""
        with self.using(handle) as opening:
            box = await opening._sandbox()
            return await on_thread(lambda: work(box))

    @contextmanager
    def using(self, handle: str) -> Iterator[AsyncSandbox]:
        """It doesn't count as idle meanwhile."""
        entry = self._entries[handle]
        entry.users += 1
        try:
            yield entry.box
        finally:
            entry.users -= 1
            entry.last_used = time.monotonic()

    async def close(self, handle: str) -> None:
        if entry := self._entries.pop(handle, None):
            await entry.box.close()

    async def close_all(self) -> None:
        await asyncio.gather(*map(self.close, list(self._entries)))

    async def close_idle_ones(self) -> None:
        """It goes on until it is cancelled. It waits a little longer than the SDK does for a session."""
        while True:
            await asyncio.sleep(30)
            for handle, entry in list(self._entries.items()):
                if not entry.users and time.monotonic() - entry.last_used > IDLE_SECONDS + 5:
                    await self.close(handle)
