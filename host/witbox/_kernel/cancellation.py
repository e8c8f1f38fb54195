"""Doing the embedder's work on another thread, so that its caller can give up at any moment.

Ctrl-C raises between any two steps of the main thread, even just after it has taken a lock or opened a
file. So that thread only hands work over, and waits.
"""

import contextvars
import threading
from collections.abc import Callable
from functools import partial, wraps
from typing import TYPE_CHECKING, NoReturn, ParamSpec, TypeVar

from witbox._kernel.run import Run
from witbox._runtime import threads
from witbox._runtime.engine import refuse_if_forked
from witbox_registry.errors import WitboxError

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

P = ParamSpec("P")
T = TypeVar("T")

_SECONDS_TO_NOTICE = 0.1
"""A signal doesn't end a wait if it comes just before it, or goes to another thread."""
_SECONDS_TO_STOP = 2
"""A run stops in milliseconds, but compiling cannot be interrupted, and is not waited for."""


class CancelScope:
    """Groups the runs that one piece of work starts, so that cancelling the work stops them all.

    Their async functions are awaited on `loop`, if there is one.
    """

    def __init__(self, loop: "AbstractEventLoop | None" = None) -> None:
        self._loop = loop
        self._runs: list[Run] = []
        self._cancelled = False

    @staticmethod
    def current() -> "CancelScope":
        """The scope that this thread is in, or else a new one."""
        return _THIS_THREAD.scope or CancelScope()

    def run(self, work: Callable[[], T]) -> T:
        """Do `work` on this thread, inside the scope."""
        _THIS_THREAD.scope = self
        try:
            return work()
        finally:
            _THIS_THREAD.scope = None

    def run_on_worker(self, work: Callable[[], T]) -> T:
        """Wait while a worker does `work`. Ctrl-C cancels the scope before it goes on to the caller."""
        refuse_if_forked()
        task = None
        try:
            task = _submit(partial(contextvars.copy_context().run, work))
            while not task.wait(_SECONDS_TO_NOTICE):
                pass
        except BaseException:
            _submit(self.cancel)  # It takes locks, and a second Ctrl-C may be on its way.
            if task:
                task.wait(_SECONDS_TO_STOP)
            raise
        return task.result()

    def adopt(self, run: Run) -> None:
        run.loop = self._loop
        self._runs.append(run)
        if self._cancelled:
            run.stop()

    def cancel(self) -> None:
        self._cancelled = True
        for run in tuple(self._runs):
            run.stop()


class _ThisThread(threading.local):
    scope: CancelScope | None = None


_THIS_THREAD = _ThisThread()


def off_main_thread(function: Callable[P, T]) -> Callable[P, T]:
    """Keep a function off the main thread, so that Ctrl-C never leaves it half done."""

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        if threading.current_thread() is not threading.main_thread():
            return function(*args, **kwargs)
        scope = CancelScope()
        return scope.run_on_worker(partial(scope.run, partial(function, *args, **kwargs)))

    return call


def out_of_threads() -> NoReturn:
    raise WitboxError("This process cannot start another thread. Run fewer sandboxes at once.") from None


def _submit(work: Callable[[], T]) -> threads.Task[T]:
    try:
        return threads.submit(work)
    except RuntimeError:
        out_of_threads()
