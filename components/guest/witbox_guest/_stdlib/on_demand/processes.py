"""`multiprocessing` and `ProcessPoolExecutor` on threads, since nothing here can fork."""

import copy
import threading
from collections.abc import Callable
from importlib import import_module as _module  # So named, it doesn't draw those into every build.
from types import ModuleType
from typing import Any

from witbox_guest._stdlib import scheduler, threads

_LOCKS = ("Barrier", "BoundedSemaphore", "Condition", "Event", "Lock", "RLock", "Semaphore")


class _ThreadAsProcess:
    """What `multiprocessing` calls a Popen."""

    def __init__(self, process: Any) -> None:
        self.returncode: int | None = None
        # Its caller is about to take the target and the arguments out of `process`.
        self._thread = threading.Thread(
            target=self._run, args=[copy.copy(process)], name=process.name, daemon=process.daemon
        )
        self._thread.start()
        self.pid = self.sentinel = self._thread.ident or 0

    def _run(self, process: Any) -> None:
        status = 1
        try:
            process.run()
            status = 0
        except SystemExit as exit:
            status = exit.code if isinstance(exit.code, int) else int(exit.code is not None)
        finally:
            self.returncode = status

    def poll(self) -> int | None:
        self._thread.is_alive()
        return self.returncode

    def wait(self, timeout: float | None = None) -> int | None:
        scheduler.wait(lambda: self.returncode is not None, timeout)
        return self.returncode

    def terminate(self, signal: int = 15) -> None:
        """The thread never gets another turn."""
        if self.returncode is None:
            threads.abandon(self.pid)
            self.returncode = -signal

    def kill(self) -> None:
        self.terminate(9)

    def close(self) -> None:
        del self._thread


def _from(module: str, name: str) -> Any:
    return staticmethod(lambda *arguments, **options: getattr(_module(module), name)(*arguments, **options))


def _queue(context: object, maxsize: int = 0) -> Any:
    queue = _module("queue").Queue(maxsize)
    queue.close = queue.join_thread = queue.cancel_join_thread = lambda: None  # It has no pipe or feeder.
    return queue


def _pool(
    context: object,
    processes: int | None = None,
    initializer: Callable[..., object] | None = None,
    initargs: tuple[Any, ...] = (),
    maxtasksperchild: int | None = None,
) -> Any:
    return _module("multiprocessing.pool").ThreadPool(processes, initializer, initargs)


def adapt_context(module: ModuleType) -> None:
    context = module.BaseContext
    for name in _LOCKS:
        setattr(context, name, _from("threading", name))
    context.Queue = context.JoinableQueue = context.SimpleQueue = _queue
    context.Pipe, context.Pool = _from("multiprocessing.dummy", "Pipe"), _pool
    context.Manager = lambda context: _Manager(context)
    context.Value = lambda context, kind, *value, lock=True: _locked(_c_type(kind), *value)
    context.Array = lambda context, kind, items, lock=True: _array(_c_type(kind), items)
    for process in (module.Process, module.ForkProcess, module.SpawnProcess, module.ForkServerProcess):
        process._Popen = staticmethod(_ThreadAsProcess)


def adapt_pool(module: ModuleType) -> None:
    def wait_for_updates(sentinels: object, notices: Any, timeout: float | None = None) -> None:
        notices.get(timeout=timeout)

    module.ThreadPool._wait_for_updates = staticmethod(wait_for_updates)
    module.ThreadPool._get_sentinels = lambda pool: []
    for name, member in vars(module.ThreadPool).items():
        if not name.startswith("__"):
            setattr(module.Pool, name, member)


def adapt_futures(module: ModuleType) -> None:
    class ProcessPoolExecutor(_module("concurrent.futures.thread").ThreadPoolExecutor):  # type: ignore[misc]
        def __init__(
            self,
            max_workers: int | None = None,
            mp_context: object = None,
            initializer: Callable[..., object] | None = None,
            initargs: tuple[Any, ...] = (),
            *,
            max_tasks_per_child: int | None = None,
        ) -> None:
            super().__init__(max_workers, "", initializer, initargs)

    vars(module).update(ProcessPoolExecutor=ProcessPoolExecutor)


class _Manager:
    """Threads share all objects, so plain ones serve."""

    dict, list = dict, list

    def __init__(self, context: object) -> None:
        self._context = context
        self.Namespace = _module("types").SimpleNamespace

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def __enter__(self) -> "_Manager":
        return self

    def shutdown(self, *_: object) -> None:
        """There is no server to stop."""

    __exit__ = shutdown


def _c_type(kind: Any) -> Any:
    if not isinstance(kind, str):
        return kind
    return next(each for each in vars(_module("ctypes")).values() if getattr(each, "_type_", "") == kind)


def _array(kind: Any, items: Any) -> Any:
    return _locked(kind * items) if isinstance(items, int) else _locked(kind * len(items), *items)


def _locked(kind: Any, *values: object) -> Any:
    data, lock = kind(*values), threading.RLock()
    data.get_lock, data.get_obj = lambda: lock, lambda: data
    return data
