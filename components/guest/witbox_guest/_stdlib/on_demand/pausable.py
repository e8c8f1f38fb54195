"""Versions of functions that yield where the originals would wait, for `scheduler`'s threads to run."""

from collections.abc import Callable, Generator
from contextvars import Context
from functools import partial
from itertools import cycle
from types import BuiltinMethodType, CodeType, FunctionType, MethodType
from typing import Any, Self

from witbox_guest._archive import APP, STANDARD_LIBRARY
from witbox_guest._stdlib import scheduler
from witbox_guest._stdlib.hooks import Builtin
from witbox_guest._stdlib.on_demand.bytecode import as_generator

Steps = Generator[Any, None, Any]

_TURN = 10_000
"""After this many calls and loop passes, a thread that hasn't waited lets the others run."""
_LAYER = f"{APP}/witbox_guest/_stdlib/"
_LIBRARY_THAT_WAITS = tuple(
    f"{STANDARD_LIBRARY}/{name}"
    for name in (
        *("asyncio/base_events.py", "asyncio/runners.py", "asyncio/unix_events.py", "concurrent/"),
        *("contextlib.py", "logging/handlers.py", "multiprocessing/", "queue.py", "sched.py", "selectors.py"),
        *("subprocess.py", "threading.py"),
    )
)
_NEVER_WAITS = (f"{STANDARD_LIBRARY}/", f"{APP}/witbox_guest/", f"{APP}/wit_world/", "<frozen ")

_WRITTEN_TWINS = (
    (scheduler.wait, scheduler.wait_by_yielding),
    (scheduler.give_way, scheduler.give_way_by_yielding),
)

_is_turn_over = cycle([False] * _TURN + [True]).__next__
_codes: dict[int, tuple[CodeType, CodeType | None]] = {
    id(plain.__code__): (plain.__code__, twin.__code__) for plain, twin in _WRITTEN_TWINS
}
"""By the original's address, since hashing code is slow. Each entry keeps its original alive."""


def call(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Steps:
    if twin := pausable(function):
        return (yield from twin(*arguments, **keywords))
    return function(*arguments, **keywords)


def pausable(function: Any) -> Callable[..., Steps] | None:
    """A generator function that does the same as `function`, or None if it is to be called as it is."""
    kind = type(function)
    if kind is FunctionType:
        original = function.__code__
        _, code = _codes.get(id(original)) or _codes.setdefault(id(original), (original, _convert(original)))
        if code is None:
            return None
        twin = FunctionType(code, function.__globals__, None, function.__defaults__, function.__closure__)
        twin.__kwdefaults__ = function.__kwdefaults__
        return twin
    if kind is BuiltinMethodType:
        if function is iter:
            return _iter
        is_run = type(function.__self__) is Context and function.__name__ == "run"
        return partial(_run_in, function.__self__) if is_run else None
    if kind is MethodType:
        inner = pausable(function.__func__)
        return inner and MethodType(inner, function.__self__)
    if kind is partial:
        inner = pausable(function.func)
        return inner and partial(inner, *function.args, **function.keywords)
    if kind is Builtin:
        return pausable(function.__func__)
    return _run_in if function is Context.run else None


def _convert(code: CodeType) -> CodeType | None:
    path = code.co_filename
    if path.startswith(_LAYER):  # Locks are built here, so nothing may come between two of its steps.
        return None if code is scheduler.take_turns.__code__ else as_generator(code, pausable)
    if path.startswith(_NEVER_WAITS) and not path.startswith(_LIBRARY_THAT_WAITS):
        return None
    return as_generator(code, pausable, _is_turn_over, _fetch if "iter" in code.co_names else None)


class _Calls:
    """`iter(queue.get, None)`. A `for` loop can't pause while it takes an item, so it fetches it first."""

    def __init__(self, function: Callable[[], object], sentinel: object) -> None:
        self.function, self._sentinel = function, sentinel
        self.fetched: list[object] = []

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> object:
        item = self.fetched.pop() if self.fetched else self.function()
        if item is self._sentinel or self._sentinel == item:
            self.function = lambda: self._sentinel
            raise StopIteration
        return item


def _iter(*arguments: Any) -> Steps:
    yield from ()
    return _Calls(*arguments) if len(arguments) == 2 else iter(*arguments)


def _fetch(iterator: object) -> None:
    if type(iterator) is _Calls:
        try:
            iterator.fetched.append(iterator.function())
        except StopIteration:
            iterator.function = iter(()).__next__


def _run_in(context: Context, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Steps:
    """`Context.run`. A context can be entered only between turns."""
    task = scheduler.current
    outer, task.context = task.context, context
    yield
    try:
        return (yield from call(function, *arguments, **keywords))
    finally:
        task.context = outer
        yield
