"""`asyncio` and `concurrent.futures` with no threads or sockets: work runs where it is handed over."""

import asyncio
import concurrent.futures
import threading
import time
from collections.abc import Callable
from typing import Any, NoReturn


class InlineExecutor(concurrent.futures.Executor):
    """Stands in for both pools, and runs each call as it is submitted."""

    def __init__(
        self,
        max_workers: int | None = None,
        thread_name_prefix: object = None,
        initializer: Callable[..., object] | None = None,
        initargs: tuple[Any, ...] = (),
        **_process_options: object,
    ) -> None:
        if initializer:
            initializer(*initargs)

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        future: concurrent.futures.Future[Any] = concurrent.futures.Future()
        try:
            future.set_result(function(*args, **kwargs))
        except Exception as error:
            future.set_exception(error)
        return future


class _Sleeper:
    """A selector with nothing to watch."""

    def select(self, timeout: float | None) -> list[object]:
        if timeout is None:
            raise RuntimeError("deadlock: every task is waiting, and nothing is left to wake one")
        if timeout:
            time.sleep(timeout)
        return []


class TimerLoop(asyncio.BaseEventLoop):
    """An event loop for tasks, timers, queues and locks."""

    _selector = _Sleeper()

    def _process_events(self, events: object) -> None:
        """There are no descriptors to have events."""

    def _write_to_self(self) -> None:
        """There is no other thread to wake the loop."""

    def _make_subprocess_transport(self, *_: object, **__: object) -> NoReturn:
        raise NotImplementedError("asyncio can't start processes in this sandbox: use subprocess.Popen")

    def run_in_executor(self, executor: Any, func: Callable[..., Any], *args: Any) -> Any:  # type: ignore[override]
        return asyncio.wrap_future((executor or InlineExecutor()).submit(func, *args), loop=self)


def _refuse_thread(_: threading.Thread) -> NoReturn:
    raise RuntimeError("this sandbox has no threads: use concurrent.futures, asyncio or subprocess")


def install() -> None:
    vars(concurrent.futures).update(ThreadPoolExecutor=InlineExecutor, ProcessPoolExecutor=InlineExecutor)
    for module in (asyncio, asyncio.events):
        vars(module).update(new_event_loop=TimerLoop)
    threading.Thread.start = _refuse_thread  # type: ignore[method-assign, assignment]
