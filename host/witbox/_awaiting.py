"""Awaiting a sandbox's blocking methods.

Each runs on one of the runtime's threads, which end soon after their work does. The loop's own executor would
keep its threads for good, and has too few of them for many sandboxes at once.
"""

import _thread
import asyncio
import contextvars
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from witbox._kernel.cancellation import CancelScope, out_of_threads
from witbox._kernel.operations import Listener
from witbox._runtime import threads

T = TypeVar("T")

_SECONDS_TO_STOP = 0.5
"""A run stops in milliseconds, but compiling cannot be interrupted, and is not waited for."""


async def on_thread(work: Callable[[], T]) -> T:
    """The runs that `work` starts await their functions on this loop, and stop if this task is cancelled."""
    scope = CancelScope(asyncio.get_running_loop())
    task = start(lambda: scope.run(work))
    try:
        await ended(task)
    except asyncio.CancelledError:
        scope.cancel()
        with suppress(TimeoutError):
            await asyncio.wait_for(ended(task), _SECONDS_TO_STOP)
        raise
    return task.result()


async def streaming(work: Callable[..., T], on_stdout: Listener | None, on_stderr: Listener | None) -> T:
    """`on_thread`, with the listeners called on the loop. An exception in one stops the run."""
    if on_stdout is None and on_stderr is None:
        return await on_thread(work)
    loop = asyncio.get_running_loop()
    deliveries: asyncio.Queue[Callable[[], object] | None] = asyncio.Queue()  # The output limit bounds it.

    def relay(listener: Listener, data: bytes) -> None:
        _call_soon(loop, partial(deliveries.put_nowait, partial(listener, data)))

    to_stdout, to_stderr = (listener and partial(relay, listener) for listener in (on_stdout, on_stderr))
    running = asyncio.create_task(on_thread(partial(work, on_stdout=to_stdout, on_stderr=to_stderr)))
    running.add_done_callback(lambda _: deliveries.put_nowait(None))
    try:
        while deliver := await deliveries.get():
            if inspect.isawaitable(outcome := deliver()):
                await outcome
    except BaseException:
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)
        raise
    return running.result()


def start(work: Callable[[], T]) -> threads.Task[T]:
    """`Thread.start` waits for the thread to get its turn, so a bare thread does that in the loop's place."""
    task: threads.Task[T] = threads.Task()
    context = contextvars.copy_context()

    def hand_over() -> None:
        try:
            threads.submit(lambda: task.settle(lambda: context.run(work)))
        except RuntimeError:
            task.settle(out_of_threads)

    try:
        _thread.start_new_thread(hand_over, ())
    except RuntimeError:
        task.settle(out_of_threads)
    return task


async def ended(task: threads.Task[T]) -> None:
    if not task.done:
        loop, event = asyncio.get_running_loop(), asyncio.Event()
        task.when_done(lambda: _call_soon(loop, event.set))
        await event.wait()


def _call_soon(loop: asyncio.AbstractEventLoop, callback: Callable[[], object]) -> None:
    with suppress(RuntimeError):  # The loop has closed, so nobody is waiting.
        loop.call_soon_threadsafe(callback)
