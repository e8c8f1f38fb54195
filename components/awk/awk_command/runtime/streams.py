"""Standard output, and the files and commands that a program opens by name."""

import contextlib
import os
import sys
from collections.abc import Callable
from typing import NamedTuple, TextIO

from awk_command.errors import AwkError
from awk_command.runtime.reader import Reader
from witbox_guest import process

_BUFFER = 1 << 16
STANDARD_INPUT = ("-", "/dev/stdin")
_STANDARD_OUTPUT = ("-", "/dev/stdout", "/dev/fd/1")
_STANDARD_ERROR = ("/dev/stderr", "/dev/fd/2")


class _Output(NamedTuple):
    file: TextIO
    pid: int | None


class _Input(NamedTuple):
    reader: Reader
    pid: int | None


def open_text(file: str | int, mode: str) -> TextIO:
    return open(file, "a" if mode == ">>" else "w", _BUFFER, "utf-8", "surrogateescape", "\n", file != 1)


class Streams:
    def __init__(self, new_reader: Callable[[int], Reader]) -> None:
        self.held: list[str] = []  # For `standard_output`, since appending is faster than writing.
        self.standard_output = open_text(1, ">")
        self.standard_input = new_reader(0)
        self._new_reader = new_reader
        self._outputs: dict[str, _Output] = {}
        self._inputs: dict[str, _Input] = {}
        self._written = 0

    def readers(self) -> list[Reader]:
        return [self.standard_input, *(source.reader for source in self._inputs.values())]

    def write(self, text: str) -> None:
        self.held.append(text)
        self._written += len(text) + 1
        if self._written > _BUFFER:
            self.flush_standard_output()

    def flush_standard_output(self) -> None:
        text, self._written = "".join(self.held), 0
        self.held.clear()
        self.standard_output.write(text)
        self.standard_output.flush()

    def redirect(self, text: str, mode: str, name: str) -> None:
        if name in self._outputs:
            output = self._outputs[name]
        elif mode != "|" and name in _STANDARD_OUTPUT:
            return self.write(text)
        elif mode != "|" and name in _STANDARD_ERROR:
            return print(text, end="", file=sys.stderr, flush=True)
        else:
            output = self._outputs[name] = self._open_output(mode, name)
        try:
            output.file.write(text)
        except BrokenPipeError:
            raise AwkError(f'print to "{name}" failed: Broken pipe') from None
        return None

    def _open_output(self, mode: str, name: str) -> _Output:
        if mode == "|":
            self.flush()
            fd, pid = _start(name, 0)
            return _Output(open_text(fd, mode), pid)
        try:
            return _Output(open_text(name, mode), None)
        except OSError as error:
            raise AwkError(f"cannot redirect to `{name}': {error.strerror}") from None

    def reader(self, mode: str, name: str) -> Reader:
        if mode == "<" and name in STANDARD_INPUT:
            return self.standard_input
        if name not in self._inputs:
            fd, pid = _start(name, 1) if mode == "|" else (os.open(name, os.O_RDONLY), None)
            self._inputs[name] = _Input(self._new_reader(fd), pid)
        return self._inputs[name].reader

    def flush(self, name: str = "") -> float:
        self.flush_standard_output()
        for key, output in self._outputs.items():
            if name in ("", key):
                with contextlib.suppress(BrokenPipeError):
                    output.file.flush()
        return 0.0 if name in ("", *_STANDARD_OUTPUT, *_STANDARD_ERROR, *self._outputs) else -1.0

    def close(self, name: str) -> float:
        if name in self._outputs and self._outputs[name].pid is not None:
            self.flush_standard_output()
        return self._close(name)

    def _close(self, name: str) -> float:
        status = 0 if name in (*_STANDARD_OUTPUT, *_STANDARD_ERROR, *STANDARD_INPUT) else -1
        if output := self._outputs.pop(name, None):
            with contextlib.suppress(BrokenPipeError):
                output.file.close()
            status = 0 if output.pid is None else process.wait(output.pid)
        if source := self._inputs.pop(name, None):
            os.close(source.reader.fd)
            status = 0 if source.pid is None else process.wait(source.pid)
        return float(status)

    def finish(self) -> None:
        """As in gawk, commands write what they have left before we do."""
        for name in reversed([*self._inputs, *self._outputs]):
            self._close(name)
        self.flush_standard_output()

    def system(self, command: str) -> float:
        self.flush()
        return float(process.run(["/bin/sh", "-c", command]))


def _start(command: str, child_fd: int) -> tuple[int, int]:
    """Start a command with a pipe as its input or output, and return our end and its process id."""
    reader, writer = os.pipe()
    ours, theirs = (writer, reader) if child_fd == 0 else (reader, writer)
    try:
        return ours, process.spawn(["/bin/sh", "-c", command], fds={0: 0, 1: 1, 2: 2, child_fd: theirs})
    finally:
        os.close(theirs)
