"""Work that is done for the embedder on another thread, so that its caller can give up at any moment.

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


class Errand:
    """The runs that it starts await their functions on `loop`, and stop when it is cancelled."""

    def __init__(self, loop: "AbstractEventLoop | None" = None) -> None:
        self._loop = loop
        self._runs: list[Run] = []
        self._cancelled = False

    @staticmethod
    def current() -> "Errand":
        """The one that this thread is on, or else a new one."""
        return _THIS_THREAD.errand or Errand()

    def do(self, work: Callable[[], T]) -> T:
        _THIS_THREAD.errand = self
        try:
            return work()
        finally:
            _THIS_THREAD.errand = None

    def hand_over(self, work: Callable[[], T]) -> T:
        """Wait while a worker does it. Ctrl-C cancels the errand before it goes on to the caller."""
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
    errand: Errand | None = None


_THIS_THREAD = _ThisThread()


def sheltered(function: Callable[P, T]) -> Callable[P, T]:
    """Keep a function off the main thread, so that Ctrl-C never leaves it half done."""

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        if threading.current_thread() is not threading.main_thread():
            return function(*args, **kwargs)
        errand = Errand()
        return errand.hand_over(partial(errand.do, partial(function, *args, **kwargs)))

    return call


def out_of_threads() -> NoReturn:
    raise WitboxError("This process cannot start another thread. Run fewer sandboxes at once.") from None


def _submit(work: Callable[[], T]) -> threads.Task[T]:
    try:
        return threads.submit(work)
    except RuntimeError:
        out_of_threads()
