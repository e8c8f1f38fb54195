"""Standard streams for a guest that knows only WASI, which takes nothing but the host's own pipes."""

import os
import select
import threading
from contextlib import suppress

from witbox._kernel.process import Process
from witbox._kernel.statuses import BROKEN_PIPE
from witbox._kernel.tracing import Tracer
from witbox._limits import Exceeded
from witbox._runtime import helper, threads
from witbox._runtime.store import Store
from witbox._streams.base import Stopped, Stream, Waiter
from witbox._streams.devices import Null

_BLOCK = 1 << 16
_READ_AHEAD = 8 * _BLOCK
"""More than the pipe and WASI's buffers hold between them."""


class Stdio:
    """Connects a WASI guest's standard streams to its process's descriptors, through pipes of the host."""

    def __init__(self) -> None:
        self.ends: dict[int, int] = {}
        """The guest's ends of the pipes, until WASI has its own copies."""

    def attached(self) -> None:
        """Close our copies of the guest's ends."""
        for fd in set(self.ends.values()):
            os.close(fd)
        self.ends = {}

    def poll(self) -> None:
        """Move what can be moved without waiting."""

    def before_exit(self, store: Store) -> None:
        """The last moment at which the store can be used."""

    def close(self) -> None:
        """Called once the store is closed."""


class LogStdio(Stdio):
    """For a tool, whose output is only a log. It needs no thread, so a kept instance holds none."""

    def __init__(self, process: Process) -> None:
        super().__init__()
        self._process = process
        self._lock = threading.Lock()
        self._reader, writer = os.pipe()
        os.set_blocking(self._reader, False)
        self.ends = {1: writer, 2: writer}
        process.on_stop.append(self.close)

    def poll(self) -> None:
        with self._lock, suppress(OSError):
            while self._reader >= 0 and (data := os.read(self._reader, _BLOCK)):
                self._process.stream(2).write(data, self._process)

    def close(self) -> None:
        with self._lock:
            reader, self._reader = self._reader, -1
            if reader >= 0:
                os.close(reader)


class CommandStdio(Stdio):
    """For a command. One thread feeds its input, and one pumps each of its outputs."""

    def __init__(self, process: Process) -> None:
        super().__init__()
        self._process = process
        self._feeding = Waiter()
        self._feeder: threads.Task[bytes] | None = None
        self._unfed = 0
        self._pumps: list[threads.Task[None]] = []
        process.on_stop.append(self._feeding.stop)
        try:
            self._connect(*(process.descriptors.get(fd) for fd in range(3)))
        except BaseException:
            self.attached()
            self.close()
            raise

    def _connect(self, stdin: Stream | None, stdout: Stream | None, stderr: Stream | None) -> None:
        if stdin and type(stdin) is not Null:
            self.ends[0], writer = os.pipe()
            tracer = self._process.tracer.branch(self._process.name, self._feeding)
            self._feeder = threads.submit(lambda: self._feed(stdin, writer, tracer))
        if stdout:
            self.ends[1] = self._start_pump(stdout)
        if stderr:
            # One pipe for both keeps their order.
            self.ends[2] = self.ends[1] if stderr is stdout else self._start_pump(stderr)

    def before_exit(self, store: Store) -> None:
        """Give back the input that WASI read ahead, for the commands that come after this one."""
        if self._feeder is None:
            return
        stdin = self._process.stream(0)
        if not self._process.tracer.step("see whether its input is shared", lambda: stdin.shared):
            return
        self._feeding.stop()
        feeder, self._feeder = self._feeder, None
        unread = helper.drain_stdin(store)
        fed = feeder.result()
        if unread := unread + self._unfed:
            self._process.tracer.step("put back its input", lambda: stdin.unread(fed[-unread:]))

    def close(self) -> None:
        self._feeding.stop()
        for task in filter(None, [self._feeder, *self._pumps]):
            task.wait()

    def _start_pump(self, target: Stream) -> int:
        reader, writer = os.pipe()
        tracer = self._process.tracer.branch(self._process.name, self._process)
        self._pumps.append(threads.submit(lambda: self._pump(reader, target, tracer)))
        return writer

    def _pump(self, reader: int, target: Stream, tracer: Tracer) -> None:
        process = self._process
        try:
            tracer.pump(reader, target, _BLOCK)
        except BrokenPipeError:
            process.kill(BROKEN_PIPE)
        except Exceeded as exceeded:
            process.run.stop(limit=exceeded.limit)
        except (OSError, Stopped):
            pass  # The guest hears of it at its next write.
        except BaseException as error:
            process.run.stop(error=error)
        finally:
            os.close(reader)

    def _feed(self, source: Stream, writer: int, tracer: Tracer) -> bytes:
        """Copy `source` to the guest's pipe, and give the last of what was taken from it."""
        taken, room = b"", select.poll()
        try:
            os.set_blocking(writer, False)
            room.register(writer, select.POLLOUT)
            while data := tracer.read(source, _BLOCK):
                taken, self._unfed = taken[-_READ_AHEAD:] + data, self._unfed + len(data)
                while self._unfed and not self._feeding.stopped:
                    if room.poll(20):
                        try:
                            self._unfed -= os.write(writer, data[-self._unfed :])
                        except BrokenPipeError:
                            self._feeding.stop()
        except (OSError, Stopped):
            pass  # Either way, the guest sees the end of its input.
        finally:
            os.close(writer)
        return taken
