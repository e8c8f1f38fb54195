"""What the embedding program can ask of a sandbox: to run a script, or to call a function."""

from __future__ import annotations

import inspect
import io
import os
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import IO, Any, TypeVar, cast

from witbox._errors import LimitExceeded, ToolError
from witbox._kernel.cancellation import CancelScope
from witbox._kernel.guest import Crashed
from witbox._kernel.kernel import Kernel, Trace
from witbox._kernel.process import Process
from witbox._kernel.run import CALLED_FROM
from witbox._kernel.spawning import status_of
from witbox._kernel.statuses import INTERRUPTED, KILLED, SUSPENDED, TIMED_OUT
from witbox._limits import Exceeded, explain
from witbox._result import Result
from witbox._streams.base import Stopped, Stream
from witbox._streams.devices import Null
from witbox._streams.edges import BytesInput, DescriptorInput, Output
from witbox._streams.quota import Quota
from witbox_registry.errors import WitboxError

T = TypeVar("T")
Listener = Callable[[bytes], object]

MAX_SCRIPT = 64 << 20


def perform(
    kernel: Kernel, work: Callable[[Process], T], timeout: float | None = None, trace: Trace | None = None
) -> T:
    """Do `work` as a new run on a worker thread, and wait for it. It is given the run's first process."""
    scope = CancelScope.current()

    def in_new_run() -> T:
        root = kernel.start_run(timeout, trace)
        try:
            scope.adopt(root.run)
            return work(root)
        finally:
            root.close()
            root.run.leave(root)

    return scope.run_on_worker(in_new_run)


def script_work(
    kernel: Kernel, script: str | bytes, stdin: Stream, on_stdout: Listener | None, on_stderr: Listener | None
) -> Callable[[Process], Result]:
    """Check a script and its listeners, and give the work that runs it."""
    text, shell = encode(script, "A script"), kernel.shell
    if (busy := shell.process) and busy.run in CALLED_FROM.get() and busy in busy.run.processes:
        raise WitboxError("The shell is already running the script that called this. Use another sandbox.")
    if len(text) > MAX_SCRIPT:
        raise WitboxError(f"A script may be {MAX_SCRIPT >> 20} MiB at most. Put its data in a file instead.")
    for listener in (on_stdout, on_stderr):
        if listener is not None:
            _check_listener(listener)

    def work(root: Process) -> Result:
        run, exited = root.run, False
        room = Quota("output", run.limits.output)
        stdout, stderr = (Output(room, one and partial(run.call_back, one)) for one in (on_stdout, on_stderr))
        root.descriptors.update({0: stdin, 1: stdout, 2: stderr})

        def body(root: Process) -> int:
            nonlocal exited
            if run.is_watched:
                run.activity = run.begin("run", "", root, {"script": os.fsdecode(text)})
            status, exited = shell.run(root, text)
            return status

        status = status_of(root, body)
        root.tracer.script_ended()
        try:
            _settle(root)
        except WitboxError as error:
            if run.activity:
                run.activity.end(failed=True, exit_code=None, limit=run.limit, error=type(error).__name__)
            raise
        if run.limit:
            status = TIMED_OUT if run.limit == "timeout" else KILLED
        elif run.stopped:
            status = SUSPENDED if run.suspended else INTERRUPTED
        if run.activity:
            run.activity.end(failed=status != 0, exit_code=status, limit=run.limit, error=None)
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
    """Check a call, and give the work that makes it. `arguments` may be the text of a JSON object."""
    from witbox._kernel.calls import call

    target = kernel.catalog.find(name, function)
    signature = target.signature
    values = signature.parse_json(arguments) if isinstance(arguments, str) else signature.decode(arguments)
    return value_work(lambda root: call(root, target, values), on_log)


def value_work(body: Callable[[Process], T], on_log: Listener | None = None) -> Callable[[Process], T]:
    """Give the work for something that has a value and no status, so that limits and failures are raised."""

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


def input_stream(stdin: bytes | str | IO[Any] | None) -> Stream:
    """Turn what the embedder gave as `stdin` into a stream."""
    if stdin is not None and hasattr(stdin, "read"):
        file = cast("IO[Any]", stdin)
        try:
            if _reads_as_its_descriptor(file):
                return DescriptorInput(file.fileno())
            stdin = file.read()
        except (OSError, ValueError) as error:
            raise WitboxError(f"Cannot read stdin: {error}") from error
    return BytesInput(data) if (data := encode(cast(bytes, stdin or b""), "stdin")) else Null()


def encode(text: str | bytes, what: str) -> bytes:
    """Give the embedder's text as bytes. Errors call it `what`."""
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


def _reads_as_its_descriptor(file: IO[Any]) -> bool:
    """It doesn't if it is in memory, decompresses, or has read ahead."""
    binary = getattr(file, "buffer", file)
    if not isinstance(getattr(binary, "raw", binary), io.RawIOBase):
        return False
    try:
        return not file.seekable() or file.tell() == os.lseek(file.fileno(), 0, os.SEEK_CUR)
    except OSError:  # A text file won't tell while it is being iterated over.
        return False


def _check_listener(listener: object) -> None:
    if not callable(listener) or inspect.iscoroutinefunction(listener):
        raise WitboxError(
            f"A listener must be a function that takes bytes, and only AsyncSandbox awaits one: {listener!r}."
        )


def _settle(root: Process) -> None:
    """Wait until a stopped run's processes have ended, and raise if it was the host that failed."""
    run, resources = root.run, root.resources
    if resources.files.disk.is_stale and not run.stopped:
        run.check_disk()
    if run.stopped:
        with run.changed:
            run.changed.wait_for(lambda: len(run.processes) == 1)
    if isinstance(run.error, WitboxError):
        raise run.error
    if run.error:
        raise WitboxError(f"The run failed in the host: {run.error!r}") from run.error
    run.usage.seconds = time.monotonic() - run.started
    run.usage.peak_memory = max(run.usage.peak_memory, resources.memory.peak)
