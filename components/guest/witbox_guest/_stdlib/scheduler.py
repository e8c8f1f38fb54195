"""Threads that take turns, since WebAssembly gives us only one stack.

The main thread runs as usual, and lets the others run whenever it waits. Each of those is a generator,
made by `on_demand.pausable`, which yields where the thread waits. A thread that waits in a frame that can't
yield does as the main thread does, and so holds up the threads below it on the stack until its wait ends.
"""

import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextvars import Context
from math import inf
from time import monotonic
from typing import Any

Nap = Callable[[float], object]
"""Sleeps for at most so many seconds, and may return early if what is awaited happens."""

real_sleep = time.sleep
"""It stops every thread."""

_FIRST_NAP, _LONGEST_NAP = 0.0002, 0.05
_FRAMES_PER_WAIT = 40
"""Threads that can't pause pile up on one stack, and shouldn't use up each other's recursion limit."""
_DEADLOCK = "deadlock: every thread is waiting, and nothing is left to wake one"
_HELD_UP = (
    ". This thread waits inside a generator, a constructor or a callback from C, "
    "where this sandbox can't pause it to let the others finish"
)


class Wait:
    """What a thread waits for. It has a `nap` if something outside this process can end it."""

    def __init__(self, ready: Callable[[], object], timeout: float | None, nap: Nap | None) -> None:
        self.ready, self.nap = ready, nap
        self.deadline = inf if timeout is None else monotonic() + timeout

    def has_expired(self) -> bool:
        return self.deadline != inf and monotonic() >= self.deadline


class Task:
    def __init__(self, ident: int, steps: Iterator[Wait | None]) -> None:
        self.ident, self.steps = ident, steps
        self.context = Context()
        self.wait: Wait | None = None
        self.event_loop: Any = None


MAIN_IDENT: int = sys.modules["_thread"].get_ident()
current = _main = Task(MAIN_IDENT, iter(()))
paused: deque[Task] = deque()
"""All threads that aren't on the stack, in the order of their next turns."""
_next_deadline = inf


def is_alone() -> bool:
    return not paused and current is _main


def wait(ready: Callable[[], object], timeout: float | None = None, nap: Nap | None = None) -> bool:
    """Run other threads until `ready()` is true or `timeout` seconds have passed, and say which."""
    own, pause = Wait(ready, timeout, nap), _FIRST_NAP
    while not ready():
        if take_turns(own):
            pause = _FIRST_NAP
        else:
            _idle(own, pause)
            pause = min(2 * pause, _LONGEST_NAP)
        if own.has_expired():
            return bool(ready())
    return True


def wait_by_yielding(
    ready: Callable[[], object], timeout: float | None = None, nap: Nap | None = None
) -> Generator[Wait, None, bool]:
    """`wait`, as a thread that can pause calls it."""
    if ready():
        return True
    yield Wait(ready, timeout, nap)
    return bool(ready())


def give_way() -> None:
    """Called before a thread tells others of its work, so that a time-out that has passed comes first."""


def give_way_by_yielding() -> Generator[None]:
    if _next_deadline != inf and monotonic() >= _next_deadline:
        yield


def take_turns(until: Wait | None = None) -> bool:
    """Give a turn to each thread that can use one, and say whether any could."""
    global _next_deadline
    _next_deadline = min((each.deadline for each in _waits(until)), default=inf)
    has_run = False
    for _ in range(len(paused)):
        if not paused:
            break
        task = paused.popleft()
        if task.wait and not (task.wait.ready() or task.wait.has_expired()):
            paused.append(task)
            continue
        _step(task)
        has_run = True
        if until and until.ready():
            break
    return has_run


def sleep(seconds: float, /) -> None:
    if is_alone() or not seconds >= 0:
        return real_sleep(seconds)
    wait(bool, float(seconds))
    return None


def _step(task: Task) -> None:
    global current
    outer, current = current, task
    outer_loop = _swap_event_loop(task.event_loop)
    room = 0 if outer is _main else _FRAMES_PER_WAIT
    sys.setrecursionlimit(sys.getrecursionlimit() + room)
    try:
        task.wait = task.context.run(next, task.steps)
        paused.append(task)
    except StopIteration:
        pass
    finally:
        task.event_loop = _swap_event_loop(outer_loop)
        sys.setrecursionlimit(sys.getrecursionlimit() - room)
        current = outer


def _swap_event_loop(state: Any) -> Any:
    """asyncio keeps its running loop and task with the one real thread."""
    if not (asyncio := sys.modules.get("_asyncio")):
        return None
    loop = asyncio._get_running_loop()
    previous = loop and (loop, asyncio._swap_current_task(loop, None))
    asyncio._set_running_loop(state and state[0])
    if state:
        asyncio._swap_current_task(*state)
    return previous


def _waits(own: Wait | None) -> list[Wait]:
    return [each for each in (own, *(task.wait for task in paused)) if each]


def _idle(own: Wait, pause: float) -> None:
    waits = _waits(own)
    deadline = min(each.deadline for each in waits)
    nap = next((each.nap for each in waits if each.nap), None)
    if deadline == inf and not nap:
        raise RuntimeError(_DEADLOCK if current is _main else _DEADLOCK + _HELD_UP)
    left = inf if deadline == inf else max(deadline - monotonic(), 0)
    nap(min(left, pause)) if nap else real_sleep(left)
