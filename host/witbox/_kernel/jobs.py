"""What the embedding program asks of a sandbox, started on a worker so that it can wait, await or cancel."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from witbox._errors import LimitExceeded, ToolError
from witbox._kernel.guest import Crashed
from witbox._kernel.kernel import Kernel
from witbox._kernel.process import KILLED, Process
from witbox._kernel.run import CALLED_FROM, Run
from witbox._kernel.spawning import status_of
from witbox._limits import Exceeded, explain
from witbox._result import Result
from witbox._runtime import threads
from witbox._streams.base import Stopped, Stream
from witbox._streams.devices import Null
from witbox._streams.edges import Output
from witbox._streams.quota import Quota
from witbox_registry.errors import WitboxError

if TYPE_CHECKING:
    from witbox._journal.director import Director

T = TypeVar("T")
Listener = Callable[[bytes], object]

MAX_SCRIPT = 64 << 20
SUSPENDED, TIMED_OUT, INTERRUPTED = 75, 124, 130


class _Awaiting(threading.local):
    adopt: Callable[[Run], None] | None = None
    """On a thread that works for a coroutine, this gives each new run its loop, and a way to be cancelled."""


AWAITING = _Awaiting()


class Job(Generic[T]):
    def __init__(
        self,
        kernel: Kernel,
        work: Callable[[Process], T],
        timeout: float | None = None,
        director: Director | None = None,
    ) -> None:
        self.root = root = kernel.start_run(timeout, director)
        if AWAITING.adopt:
            AWAITING.adopt(root.run)

        def attend() -> T:
            try:
                return work(root)
            finally:
                root.close()
                root.run.leave(root)

        try:
            self.task = threads.submit(attend)
        except RuntimeError:
            root.run.leave(root)
            raise WitboxError(
                "This process cannot start another thread. Run fewer sandboxes at once."
            ) from None

    def cancel(self) -> None:
        self.root.run.stop()

    def result(self) -> T:
        """Wait for it. Ctrl-C stops the run before it goes on to the caller."""
        try:
            self.task.wait()
        except BaseException:
            self.cancel()
            self.task.wait(2)
            raise
        return self.task.result()


def script_work(
    kernel: Kernel, script: str | bytes, stdin: Stream, on_stdout: Listener | None, on_stderr: Listener | None
) -> Callable[[Process], Result]:
    text, shell = encode(script, "A script"), kernel.shell
    if (busy := shell.process) and busy.run in CALLED_FROM.get() and busy in busy.run.processes:
        raise WitboxError("The shell is already running the script that called this. Use another sandbox.")
    if len(text) > MAX_SCRIPT:
        raise WitboxError(f"A script may be {MAX_SCRIPT >> 20} MiB at most. Put its data in a file instead.")

    def work(root: Process) -> Result:
        run, exited = root.run, False
        room = Quota("output", run.limits.output)
        stdout, stderr = Output(room, on_stdout), Output(room, on_stderr)
        root.descriptors.update({0: stdin, 1: stdout, 2: stderr})

        def body(root: Process) -> int:
            nonlocal exited
            run.record("run", root, script=os.fsdecode(text))
            status, exited = shell.run(root, text)
            return status

        status = status_of(root, body)
        if root.track:
            root.track.director.conclude(root.track)
        _settle(root)
        if run.limit:
            status = TIMED_OUT if run.limit == "timeout" else KILLED
        elif run.stopped:
            status = SUSPENDED if run.suspended else INTERRUPTED
        note = f"witbox: {explain(run.limit, run.limits)}" if run.limit else ""
        return Result(
            stdout.finish(),
            stderr.finish(note),
            status,
            run.limit,
            run.denials,
            run.usage,
            exited,
            run.suspended,
        )

    return work


def call_work(
    kernel: Kernel,
    name: str,
    function: str | None,
    arguments: Mapping[str, Any] | str,
    on_log: Listener | None = None,
) -> Callable[[Process], Any]:
    """`arguments` may be the text of a JSON object."""
    from witbox._kernel.calls import call

    target = kernel.catalog.find(name, function)
    signature = target.signature
    values = signature.parse_json(arguments) if isinstance(arguments, str) else signature.decode(arguments)
    return quiet_work(lambda root: call(root, target, values), on_log)


def quiet_work(body: Callable[[Process], T], on_log: Listener | None = None) -> Callable[[Process], T]:
    """For what has a value and no status, so that limits and failures are raised."""

    def work(root: Process) -> T:
        run = root.run
        log = Output(Quota("output", run.limits.output), on_log)
        root.descriptors.update({0: Null(), 1: log, 2: log.share()})
        try:
            value = body(root)
        except Exceeded as exceeded:
            run.stop(limit=exceeded.limit)
        except Stopped:
            run.stop()
        except (ToolError, Crashed) as error:
            if not run.stopped:
                printed = "" if on_log or getattr(error, "value", None) else log.finish()[-4000:].rstrip()
                message = "\n".join(filter(None, [str(error), printed]))
                raise ToolError(message, getattr(error, "value", None)) from error.__cause__
        _settle(root)
        if run.limit:
            raise LimitExceeded(f"The call {explain(run.limit, run.limits)}.", run.limit)
        if run.stopped:
            raise WitboxError("The call was cancelled.")
        return value

    return work


def encode(text: str | bytes, what: str) -> bytes:
    if isinstance(text, bytes | bytearray | memoryview):
        return bytes(text)
    if not isinstance(text, str):
        raise WitboxError(f"{what} must be str or bytes, not {type(text).__name__}.")
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError as error:
        raise WitboxError(
            f"{what} has half of a surrogate pair at character {error.start}. Remove it."
        ) from None


def _settle(root: Process) -> None:
    run, kernel = root.run, root.kernel
    if kernel.files.disk.in_doubt and not run.stopped:
        run.audit_disk()
    if run.stopped:
        with run.changed:
            run.changed.wait_for(lambda: len(run.processes) == 1)
    if isinstance(run.error, WitboxError):
        raise run.error
    if run.error:
        raise WitboxError(f"The run failed in the host: {run.error!r}") from run.error
    run.usage.seconds = time.monotonic() - run.started
    run.usage.peak_memory = kernel.memory.peak
