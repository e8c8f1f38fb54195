"""Awaiting a sandbox's blocking methods.

Each runs on one of the runtime's threads, which end soon after their work does. The loop's own executor would
keep its threads for good, and has too few of them for many sandboxes at once.
"""

import asyncio
import contextvars
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from witbox_registry.errors import WitboxError

from witbox._kernel.jobs import AWAITING
from witbox._kernel.run import Run
from witbox._runtime import threads

T = TypeVar("T")

_SECONDS_TO_STOP = 0.5
"""A run stops in milliseconds, but compiling cannot be interrupted, and is not waited for."""


async def on_thread(work: Callable[[], T]) -> T:
    """The runs that `work` starts await their functions on this loop, and stop if this task is cancelled."""
    errand = _Errand(asyncio.get_running_loop())
    task = start(lambda: errand.do(work))
    try:
        await ended(task)
    except asyncio.CancelledError:
        errand.cancel()
        with suppress(TimeoutError):
            await asyncio.wait_for(ended(task), _SECONDS_TO_STOP)
        raise
    return task.result()


def start(work: Callable[[], T]) -> threads.Task[T]:
    context = contextvars.copy_context()
    try:
        return threads.submit(lambda: context.run(work))
    except RuntimeError:
        raise WitboxError("This process cannot start another thread. Run fewer sandboxes at once.") from None


async def ended(task: threads.Task[T]) -> None:
    if not task.done:
        loop, event = asyncio.get_running_loop(), asyncio.Event()
        task.when_done(lambda: call_soon(loop, event.set))
        await event.wait()


def call_soon(loop: asyncio.AbstractEventLoop, callback: Callable[[], object]) -> None:
    with suppress(RuntimeError):  # The loop has closed, so nobody is waiting.
        loop.call_soon_threadsafe(callback)


class _Errand:
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._runs: list[Run] = []
        self._cancelled = False

    def do(self, work: Callable[[], T]) -> T:
        AWAITING.adopt = self._adopt
        try:
            return work()
        finally:
            AWAITING.adopt = None

    def cancel(self) -> None:
        self._cancelled = True
        for run in tuple(self._runs):
            run.stop()

    def _adopt(self, run: Run) -> None:
        run.loop = self._loop
        self._runs.append(run)
        if self._cancelled:
            run.stop()
