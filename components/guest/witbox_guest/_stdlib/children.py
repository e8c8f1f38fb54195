"""`subprocess` and `os.system` on the sandbox's commands."""

import contextlib
import os
import subprocess
import time
from collections.abc import Collection, Mapping
from subprocess import DEVNULL, PIPE, STDOUT, TimeoutExpired
from types import GenericAlias
from typing import IO, Any, Self

from witbox_guest import process

_BLOCK = 1 << 20
_SIGKILL, _SIGTERM = 9, 15
# These change nothing where there are no sessions, terminals or signal handlers.
_IDLE_OPTIONS = {"close_fds", "restore_signals", "start_new_session", "process_group", "pipesize"}
_UNSUPPORTED_OPTIONS = {"preexec_fn", "startupinfo", "creationflags", "user", "group", "extra_groups"}


class Popen:
    """Stands in for `subprocess.Popen`.

    With no threads or `select`, `communicate` can attend to only one pipe at a time. So the pipe to the
    child never fills, and nor does the one for its errors when its output is piped as well.
    """

    __class_getitem__: Any = classmethod(GenericAlias)

    def __init__(
        self,
        args: Any,
        bufsize: int = -1,
        executable: Any = None,
        stdin: Any = None,
        stdout: Any = None,
        stderr: Any = None,
        *,
        shell: bool = False,
        cwd: Any = None,
        env: Mapping[Any, Any] | None = None,
        pass_fds: Collection[int] = (),
        text: bool | None = None,
        universal_newlines: bool | None = None,
        encoding: str | None = None,
        errors: str | None = None,
        **options: Any,
    ) -> None:
        _check_options(options)
        self.args = args
        self.returncode: int | None = None
        self.encoding, self.errors = encoding, errors
        self.text_mode = bool(text or universal_newlines or encoding or errors)
        self._bufsize = bufsize
        self._signal = 0
        self._collected: dict[IO[Any], bytearray] = {}
        argv = list(map(os.fsdecode, [args] if isinstance(args, str | bytes | os.PathLike) else args))
        executable = executable and os.fsdecode(executable)
        fds = {fd: fd for fd in (0, 1, 2, *pass_fds)}
        with contextlib.ExitStack() as far_ends:
            self.stdin = self._connect(0, stdin, fds, far_ends, unbounded=True)
            self.stdout = self._connect(1, stdout, fds, far_ends, unbounded=False)
            self.stderr = self._connect(2, stderr, fds, far_ends, unbounded=stdout == PIPE)
            self.pid = process.spawn(
                [executable or "/bin/sh", "-c", *argv] if shell else argv,
                executable=executable,
                env=env and {os.fsdecode(name): os.fsdecode(value) for name, value in env.items()},
                cwd=cwd and os.fsdecode(cwd),
                fds=fds,
            )

    def _connect(
        self, fd: int, target: Any, fds: dict[int, int], far_ends: contextlib.ExitStack, *, unbounded: bool
    ) -> IO[Any] | None:
        """Choose what the child's `fd` is, and return our end if that is a new pipe."""
        if target == PIPE:
            reader, writer = process.pipe(unbounded=unbounded)
            ours, fds[fd] = (writer, reader) if fd == 0 else (reader, writer)
            far_ends.callback(os.close, fds[fd])
            return self._open(ours, "w" if fd == 0 else "r")
        if target == DEVNULL:
            fds[fd] = os.open(os.devnull, os.O_RDWR)
            far_ends.callback(os.close, fds[fd])
        elif target == STDOUT:
            fds[fd] = fds[1]
        elif target is not None:
            fds[fd] = target if isinstance(target, int) else target.fileno()
        return None

    def _open(self, fd: int, mode: str) -> IO[Any]:
        if self.text_mode:
            buffering = 1 if self._bufsize == 0 else self._bufsize
            return open(fd, mode, buffering, self.encoding, self.errors)
        return open(fd, mode + "b", -1 if self._bufsize == 1 else self._bufsize)

    def __repr__(self) -> str:
        return f"<Popen: returncode: {self.returncode} args: {self.args!r}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for stream in filter(None, (self.stdout, self.stderr, self.stdin)):
            with contextlib.suppress(BrokenPipeError):
                stream.close()
        self.wait()

    def poll(self) -> int | None:
        return self._reap(0)

    def wait(self, timeout: float | None = None) -> int:
        status = self._reap(timeout)
        if status is None:
            raise TimeoutExpired(self.args, timeout or 0)
        return status

    def _reap(self, timeout: float | None) -> int | None:
        if self.returncode is None and (ended := process.wait_any([self.pid], timeout)):
            status = ended[1]
            self.returncode = -self._signal if self._signal and status == 128 + self._signal else status
        return self.returncode

    def communicate(self, input: Any = None, timeout: float | None = None) -> tuple[Any, Any]:
        deadline = None if timeout is None else time.monotonic() + timeout
        if self.stdin and not self.stdin.closed:
            with contextlib.suppress(BrokenPipeError), self.stdin:
                if input:
                    self.stdin.write(input)
        streams = (self.stdout, self.stderr)
        drained = all(self._drain(stream, deadline) for stream in streams if stream)
        if not drained or self._reap(_time_left(deadline)) is None:
            partial = (bytes(self._collected.get(stream, b"")) if stream else None for stream in streams)
            raise TimeoutExpired(self.args, timeout or 0, *(data or None for data in partial))
        return self._result(self.stdout), self._result(self.stderr)

    def _drain(self, stream: IO[Any], deadline: float | None) -> bool:
        """Collect the rest of `stream`, and say whether it ended before the deadline."""
        collected = self._collected.setdefault(stream, bytearray())
        source: Any = getattr(stream, "buffer", stream)
        read = getattr(source, "read1", source.read)
        while not stream.closed:
            left = _time_left(deadline)
            if left is not None and not (left and process.readable(stream.fileno(), left)):
                return False
            if block := read(_BLOCK):
                collected += block
            else:
                stream.close()
        return True

    def _result(self, stream: IO[Any] | None) -> str | bytes | None:
        if stream is None:
            return None
        data = bytes(self._collected[stream])
        if not self.text_mode:
            return data
        text = data.decode(self.encoding or "utf-8", self.errors or "strict")
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def send_signal(self, signal: int) -> None:
        if self.poll() is None:
            self._signal = signal
            with contextlib.suppress(ProcessLookupError):
                process.kill(self.pid, signal)

    def terminate(self) -> None:
        self.send_signal(_SIGTERM)

    def kill(self) -> None:
        self.send_signal(_SIGKILL)


def _check_options(options: dict[str, Any]) -> None:
    for name, value in options.items():
        if name in _IDLE_OPTIONS or (name in _UNSUPPORTED_OPTIONS and not value):
            continue
        raise TypeError(f"Popen() does not take {name!r} in this sandbox")


def _time_left(deadline: float | None) -> float | None:
    return None if deadline is None else max(deadline - time.monotonic(), 0)


def system(command: Any) -> int:
    """Like `os.system`, which returns a wait status."""
    return process.run(["/bin/sh", "-c", os.fsdecode(command)]) << 8


def _install() -> None:
    """`subprocess.run`, its relatives and `os.popen` all go through `Popen`."""
    vars(subprocess).update(Popen=Popen)
    vars(os).update(
        system=system,
        kill=process.kill,
        waitstatus_to_exitcode=lambda status: status >> 8,
        WEXITSTATUS=lambda status: status >> 8,
        WIFEXITED=lambda status: status & 0x7F == 0,
    )


_install()
