"""`_thread` on the scheduler. `threading`, `queue` and `concurrent.futures` run on it unchanged."""

import _thread
import sys
import time
from collections.abc import Callable, Generator
from itertools import count
from types import ModuleType
from typing import Any, NoReturn, Self
from weakref import WeakKeyDictionary

from witbox_guest import _runtime
from witbox_guest._stdlib import scheduler
from witbox_guest._stdlib.hooks import adapt, load, supply

_idents = count(scheduler.MAIN_IDENT + 1)
_running: dict["Handle", bool] = {}
"""Each thread that hasn't ended, and whether it is a daemon."""
_abandoned: list[scheduler.Task] = []
"""Dropping one would run its `finally` blocks."""


class Lock:
    _held = False

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        if timeout != -1 and not (blocking and timeout >= 0):
            raise ValueError("a timeout must be a non-negative number, and only for a blocking call")
        scheduler.give_way()
        if self._held and not (blocking and scheduler.wait(self._is_free, None if timeout < 0 else timeout)):
            return False
        self._held = True
        return True

    __enter__ = acquire

    def release(self) -> None:
        if not self._held:
            raise RuntimeError("release unlocked lock")
        self._held = False

    def __exit__(self, *_: object) -> None:
        self.release()

    def locked(self) -> bool:
        return self._held

    def _at_fork_reinit(self) -> None:
        self._held = False

    def _is_free(self) -> bool:
        return not self._held

    def __reduce__(self) -> NoReturn:
        raise TypeError("cannot pickle '_thread.lock' object")

    def __repr__(self) -> str:
        return f"<{'locked' if self._held else 'unlocked'} _thread.lock object at {id(self):#x}>"


class Local:
    """Each use first gives the object the current thread's own `__dict__`."""

    __slots__ = ("__dict__", "__weakref__", "_per_thread")

    def __new__(cls, /, *arguments: object, **keywords: object) -> Self:
        local = super().__new__(cls)
        namespaces = WeakKeyDictionary({scheduler.current: object.__getattribute__(local, "__dict__")})
        object.__setattr__(local, "_per_thread", (namespaces, arguments, keywords))
        return local

    def __getattribute__(self, name: str) -> Any:
        return object.__getattribute__(_in_this_thread(self), name)

    def __setattr__(self, name: str, value: object) -> None:
        object.__setattr__(_in_this_thread(self), name, value)

    def __delattr__(self, name: str) -> None:
        object.__delattr__(_in_this_thread(self), name)

    def __reduce__(self) -> NoReturn:
        raise TypeError("cannot pickle '_thread._local' object")


def _in_this_thread(local: Local) -> Local:
    namespaces, arguments, keywords = object.__getattribute__(local, "_per_thread")
    is_new = scheduler.current not in namespaces
    object.__setattr__(local, "__dict__", namespaces.setdefault(scheduler.current, {}))
    if is_new:
        type(local).__init__(local, *arguments, **keywords)
    return local


class Handle:
    _done = False

    def __init__(self, ident: int = 0) -> None:
        self.ident = ident

    def is_done(self) -> bool:
        if not self._done:
            scheduler.take_turns()  # Or a loop that polls `is_alive` would never end.
        return self._done

    def join(self, timeout: float | None = None) -> None:
        scheduler.wait(lambda: self._done, timeout)

    def _set_done(self) -> None:
        self._done = True


def start_joinable_thread(
    function: Callable[[], object], handle: Handle | None = None, daemon: bool = True
) -> Handle:
    handle = handle or Handle()
    handle.ident = next(_idents)
    _running[handle] = daemon
    # `Thread.start` waits for its first step. With that taken first, no other thread can hold it up.
    scheduler.paused.appendleft(scheduler.Task(handle.ident, _live(load("pausable").call(function), handle)))
    return handle


def start_new_thread(function: Callable[..., object], args: Any, kwargs: Any = None, /) -> int:
    return start_joinable_thread(lambda: function(*args, **kwargs or {})).ident


def abandon(ident: int) -> None:
    """Never run this thread again."""
    for task in [task for task in scheduler.paused if task.ident == ident]:
        scheduler.paused.remove(task)
        _abandoned.append(task)
    _running.update({handle: True for handle in _running if handle.ident == ident})


def _live(steps: Generator[Any, None, object], handle: Handle) -> Generator[Any, None, None]:
    try:
        yield from steps
    except SystemExit:
        pass
    except Exception as error:
        _runtime.report(error)
    finally:
        del _running[handle]
        handle._set_done()


def _join_all() -> None:
    scheduler.wait(lambda: all(_running.values()))


def _shut_down() -> None:
    """As CPython does before `atexit`: stop the pools, and wait for all threads but the daemons."""
    if _running and (threading := sys.modules.get("threading")):
        threading._shutdown()


def _install() -> None:
    # A new module, since the import system keeps using the real one's locks.
    module = sys.modules["_thread"] = ModuleType("_thread")
    vars(module).update(vars(_thread), LockType=Lock, lock=Lock, _ThreadHandle=Handle)
    vars(module).update(_make_thread_handle=Handle, _shutdown=_join_all, _local=Local)
    supply(
        module,
        _count=lambda: len(_running),
        allocate_lock=lambda: Lock(),
        get_ident=lambda: scheduler.current.ident,
        get_native_id=lambda: scheduler.current.ident,
        start_joinable_thread=start_joinable_thread,
        start_new_thread=start_new_thread,
    )
    supply(time, sleep=scheduler.sleep)
    adapt("threading", lambda threading: vars(threading).update(_CRLock=None))
    adapt("queue", lambda queue: vars(queue).update(SimpleQueue=queue._PySimpleQueue))
    _runtime.before_exit.append(_shut_down)


_install()
