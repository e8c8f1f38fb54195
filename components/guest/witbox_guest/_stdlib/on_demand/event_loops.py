"""asyncio's usual event loop, without the socket pair by which it wakes itself."""

import selectors
import signal
from collections.abc import Callable
from types import ModuleType
from typing import Any

from witbox_guest._stdlib import scheduler


class _Selector(selectors.SelectSelector):
    """It also returns once another thread has given the loop something to do."""

    def __init__(self, callbacks: object) -> None:
        super().__init__()
        self._callbacks = callbacks

    def select(self, timeout: float | None = None) -> list[Any]:
        if timeout != 0:
            nap = scheduler.real_sleep if self.get_map() else None
            scheduler.wait(lambda: self._callbacks or self._events(), timeout, nap)
        else:
            scheduler.take_turns()
        return self._events()

    def _events(self) -> list[Any]:
        return super().select(0) if self.get_map() else []


def _make_self_pipe(loop: Any) -> None:
    loop._selector = _Selector(loop._ready)


def _add_signal_handler(loop: Any, sig: int, callback: Callable[..., object], *args: object) -> None:
    loop._check_signal(sig)
    loop._signal_handlers[sig] = callback
    signal.signal(sig, lambda *_: loop.call_soon_threadsafe(callback, *args))


def adapt_unix_events(module: ModuleType) -> None:
    loop = module._UnixSelectorEventLoop
    loop._make_self_pipe, loop.add_signal_handler = _make_self_pipe, _add_signal_handler
    loop._close_self_pipe = loop._write_to_self = lambda loop: None

    # asyncio learns that a child has closed its input by watching our end, but that always reads as ready.
    module._UnixWritePipeTransport._read_ready = lambda pipe: pipe._loop._remove_reader(pipe._fileno)
    process_exited = module._UnixSubprocessTransport._process_exited

    def close_input_too(transport: Any, status: int) -> None:
        if (stdin := transport._pipes.get(0)) is not None:
            stdin.pipe.close()
        process_exited(transport, status)

    module._UnixSubprocessTransport._process_exited = close_input_too
