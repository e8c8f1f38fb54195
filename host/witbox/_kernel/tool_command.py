"""Tools and functions as shell commands: `hello greet --name Ada`, and `pay --amount 5`."""

import errno
import os
from collections.abc import Mapping, Sequence
from functools import partial

from witbox._errors import Denied, ToolError, UnknownTarget
from witbox._kernel import calls
from witbox._kernel.process import Process
from witbox._kernel.statuses import BROKEN_PIPE, DENIED, USAGE
from witbox._setup import Target
from witbox._streams.base import CHUNK, failure
from witbox._values import ArgumentError, flags
from witbox_registry.sandbox.plan import Planned

_MAX_FROM_FILES = 128 << 20

Outcome = tuple[int, bytes]
"""A status, and the output or else the error."""


def run_function(process: Process, target: Target) -> int:
    """Run a function as a command. A journal has the whole outcome, so a replay needs no signature."""
    words = words_of(process)
    call = partial(_call, process, target, "", words, _read_files(process, words))
    return report(process, *process.tracer.effect(f"call {target.name} with", words, call))


def run_tool(process: Process, package: Planned) -> int:
    """Run a tool as a command, whose first argument names the function."""
    words = words_of(process)
    if words and words[0] in ("-h", "--help"):
        return _print(process, _overview(process, package).encode())
    if not words:
        process.complain(_overview(process, package))
        return USAGE
    try:
        target = process.resources.setup.catalog.find(str(package.name), words[0])
    except UnknownTarget as error:
        process.complain(f"{process.name}: {error}\n")
        return USAGE
    return report(process, *_call(process, target, process.name, words[1:], _read_files(process, words)))


def _call(
    process: Process, target: Target, prefix: str, words: Sequence[str], files: Mapping[str, bytes | str]
) -> Outcome:
    signature = target.signature
    if signature.asks_for_help(words):
        return 0, signature.help(prefix).encode(errors="replace")
    try:
        texts = [*words, *(data.decode("latin-1") for data in files.values() if isinstance(data, bytes))]
        value = calls.parse_and_call(process, target, texts, partial(signature.parse_flags, words, files))
        return 0, signature.to_output(value)
    except ArgumentError as error:
        usage = f"{prefix} {signature.usage}".strip()
        return USAGE, os.fsencode(f"{prefix} {error}\nUsage: {usage}\n".lstrip())
    except (Denied, ToolError) as error:
        return DENIED if isinstance(error, Denied) else 1, f"{error}\n".encode(errors="backslashreplace")


def _read_files(process: Process, words: Sequence[str]) -> dict[str, bytes | str]:
    """Read what `--NAME@=PATH` names, as the caller would. A failure gives its reason."""
    files: dict[str, bytes | str] = {}
    room = _MAX_FROM_FILES

    def open_file(path: str) -> int:
        absolute = os.path.join(process.invocation.directory, os.fsencode(path))
        return process.add_descriptor(process.files.open(absolute, ["read"]))

    for path in flags.paths_in(words):
        try:
            fd = 0 if path == "-" else process.tracer.step(f"open {path!r}", partial(open_file, path))
            chunks = []
            while chunk := process.tracer.read(process.stream(fd), CHUNK):
                if (room := room - len(chunk)) < 0:
                    raise failure(errno.EFBIG)
                process.memory.add(len(chunk))
                chunks.append(chunk)
            files[path] = b"".join(chunks)
        except OSError as error:
            files[path] = str(error.strerror)
    return files


def report(process: Process, status: int, text: bytes) -> int:
    """Print an outcome, and give the status to end with."""
    if not status:
        return _print(process, text)
    process.complain(text)
    return status


def _overview(process: Process, package: Planned) -> str:
    targets = process.resources.setup.catalog.tool(package)
    lines = [f"Usage: {process.name} FUNCTION [--PARAMETER VALUE]... | --json '{{...}}' | --help", ""]
    if description := package.package.manifest.description:
        lines += [description, ""]
    lines.append("Functions:")
    for name, target in targets.items():
        if name == target.signature.name:
            lines += [
                f"  {target.signature.usage}",
                *(f"      {line}" for line in target.signature.docs.splitlines()[:1]),
            ]
    return "\n".join(lines) + "\n"


def words_of(process: Process) -> list[str]:
    return [os.fsdecode(word) for word in process.invocation.arguments[1:]]


def _print(process: Process, data: bytes) -> int:
    try:
        process.write(1, data)
    except BrokenPipeError:
        return BROKEN_PIPE
    except OSError as error:
        process.complain(f"{process.name}: write error: {error.strerror}\n")
        return 1
    return 0
