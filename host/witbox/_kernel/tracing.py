"""The one seam between the kernel and the journal.

Whatever a process does that a replay would have to repeat, it does through its tracer. The tracer here
just does the work. `witbox._journal` has the one that seeds, records and replays.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

from witbox._result import Call
from witbox._runtime.program import Imports
from witbox._streams.base import Status, Stopped, Stream, Waiter
from witbox_registry.wit import types as wit

T = TypeVar("T")

Ready: TypeAlias = Callable[[float], bool]
"""Waits for at most so many seconds, and says whether a step could now be taken without waiting."""

RequestTracer: TypeAlias = Callable[[str, bytes, Callable[[], Any]], Any]
"""Takes a request's method and URL, its body, and what sends it. Gives the reply, as plain data."""


class Tracer:
    """Follows one thread of one process, and keeps no trace of it."""

    allows_reuse = True
    """Whether an instance may be rewound and reused. It keeps its memory's size, which a guest can notice."""

    is_recorded = False
    """Whether the run has a journal."""

    def __init__(self, waiter: Waiter) -> None:
        self.waiter = waiter

    # The life of a process.

    def branch(self, name: str, waiter: Waiter) -> Tracer:
        """Make the tracer for a child, or for a helper thread of this process."""
        return Tracer(waiter)

    def choose_pid(self, pid: int) -> int:
        """Give a new process's id. `pid` is the next free one, which depends on races."""
        return pid

    def waited_for(self, child: Tracer) -> None:
        """Note that this process has waited until a child ended."""

    def end(self, status: int | None, leave: Callable[[int | None], None]) -> None:
        """Call `leave` with the status that the process ends with, even if its run has been stopped."""
        leave(status)

    # What a process does.

    def step(self, action: str, work: Callable[[], T], ready: Ready | None = None) -> T:
        """Do something whose order among processes matters. `work` must not wait once `ready` says yes."""
        return work()

    def host_call(self, name: str, arguments: Sequence[object], work: Callable[[], T]) -> T:
        """Take a step that is named after a function of the host and its arguments."""
        return work()

    def wait(
        self, action: str, seconds: float | None, attempt: Callable[[float | None], T], ready: Ready
    ) -> T:
        """Wait for a process. `attempt` waits as long as it is told, and gives nothing on a time-out."""
        return attempt(seconds)

    def observe(self, action: str, work: Callable[[], T]) -> T:
        """Get plain data from outside the sandbox. A replay reads it from the journal instead."""
        return work()

    def observe_status(self, name: str, arguments: Sequence[object], work: Callable[[], Status]) -> Status:
        """Observe a file's status, whose times and inode number come from the machine."""
        return work()

    def effect(self, action: str, detail: object, work: Callable[[], T]) -> T:
        """Like `observe`, for work that changes the world outside, and so must never be done twice."""
        return work()

    def changed_file(self, status: Callable[[], Status]) -> None:
        """Note that the process has changed a file, so that a seeded clock can give it a time."""

    def read(self, stream: Stream, limit: int, delimiter: int | None = None) -> bytes:
        if self.waiter.stopped:
            raise Stopped
        if delimiter is None:
            return stream.read(limit, self.waiter)
        return stream.read_until(delimiter, limit, self.waiter)

    def write(self, stream: Stream, data: bytes) -> None:
        stream.write(data, self.waiter)

    def pump(self, fd: int, stream: Stream, block: int) -> None:
        """Copy from one of the host's pipes to `stream`, until the pipe ends."""
        while data := os.read(fd, block):
            stream.write(data, self.waiter)

    def start_request(self) -> RequestTracer | None:
        """Give what one HTTP request must go through, or None if its reply may simply be streamed."""
        return None

    def suspend(self, call: Call) -> bool:
        """Stop the run at this call if it can be resumed later, and say whether it can."""
        return False

    # The run as a whole. The kernel asks these of the tracer of the run's first process.

    @property
    def is_replay(self) -> bool:
        """Whether the run is repeating recorded steps, which were audited and metered the first time."""
        return False

    def imports(self, world: wit.World) -> tuple[Imports, ...]:
        """Give the parts of WASI to take over, for a component with this world."""
        return ()

    def postpones(self, limit: str) -> bool:
        """Say whether the run goes on for now, although it has hit this limit."""
        return False

    def run_stopped(self) -> None:
        """Wake whatever waits inside the tracer."""

    def script_ended(self) -> None:
        """Note that nothing after this belongs to the run's result."""

    def embedder_writes(self, path: bytes, data: bytes, executable: bool, work: Callable[[], None]) -> None:
        """Write a file for the embedding program, while the run is going on."""
        work()
