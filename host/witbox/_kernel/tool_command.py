"""Tools and functions as shell commands: `hello greet --name Ada`, and `pay --amount 5`."""

import os
from collections.abc import Sequence

from witbox_registry.sandbox.plan import Planned

from witbox._errors import UnknownTarget
from witbox._kernel import calls
from witbox._kernel.catalog import Target
from witbox._kernel.process import Process
from witbox._values import ArgumentError

_USAGE = 2
_BROKEN_PIPE = 128 + 13


def run_function(process: Process, target: Target) -> int:
    return _call(process, target, "", _words(process))


def run_tool(process: Process, package: Planned) -> int:
    words = _words(process)
    if words and words[0] in ("-h", "--help"):
        return _print(process, _overview(process, package).encode())
    if not words:
        process.complain(_overview(process, package))
        return _USAGE
    try:
        target = process.kernel.catalog.find(str(package.name), words[0])
    except UnknownTarget as error:
        process.complain(f"{process.name}: {error}\n")
        return _USAGE
    return _call(process, target, process.name, words[1:])


def _call(process: Process, target: Target, prefix: str, words: Sequence[str]) -> int:
    signature = target.signature
    if signature.asks_for_help(words):
        return _print(process, signature.help(prefix).encode(errors="replace"))
    try:
        arguments = signature.parse_flags(words)
    except ArgumentError as error:
        process.complain(f"{prefix} {error}\nUsage: {f'{prefix} {signature.usage}'.strip()}\n".lstrip())
        return _USAGE
    return _print(process, signature.to_output(calls.call(process, target, arguments)))


def _overview(process: Process, package: Planned) -> str:
    targets = process.kernel.catalog.tool(package)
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


def _words(process: Process) -> list[str]:
    return [os.fsdecode(word) for word in process.invocation.arguments[1:]]


def _print(process: Process, data: bytes) -> int:
    try:
        process.stream(1).write(data, process)
    except BrokenPipeError:
        return _BROKEN_PIPE
    except OSError as error:
        process.complain(f"{process.name}: write error: {error.strerror}\n")
        return 1
    return 0
