"""Awaiting work that blocks, and that may therefore outlive the loop that started it."""

import asyncio
from contextlib import suppress
from typing import Any

from witbox._runtime.threads import Task


async def first_of(*tasks: Task[Any]) -> None:
    loop, done = asyncio.get_running_loop(), asyncio.Event()

    def wake() -> None:
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(done.set)

    for task in tasks:
        task.when_done(wake)
    await done.wait()
