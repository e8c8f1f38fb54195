"""All that JavaScript can ask of Python, by name. Arguments come by position, and a missing one is None."""

import errno
import os
import sys
import time
from collections.abc import Callable
from importlib.resources import files
from typing import Any

from componentize_py_types import Err
from wit_world.imports import witbox_tools_calls as tools

from js_command import data, filesystem, resolution
from witbox_guest import http, process

Pairs = list[tuple[str, str]]


def dispatch(name: str, *arguments: Any) -> Any:
    return _CALLS[name](*arguments)


def _describe(error: Exception) -> dict[str, Any]:
    """What JavaScript is thrown in place of a Python exception."""
    if isinstance(error, Err):
        kind = type(error.value).__name__.removeprefix("Failure_").lower()
        return {"kind": kind, "message": error.value.value}
    if isinstance(error, OSError) and error.errno:
        return {"code": errno.errorcode[error.errno], "message": os.strerror(error.errno)}
    return {"code": getattr(error, "code", None) or None, "message": str(error)}


def _invocation() -> dict[str, Any]:
    return {"argv": sys.argv, "env": dict(os.environ), "pid": os.getpid()}


def _out_of_memory() -> None:
    raise MemoryError


def _spawn(argv: list[str], program: str, env: Pairs, cwd: str | None, fds: list[int]) -> int:
    return process.spawn(argv, executable=program, env=dict(env), cwd=cwd, fds=dict(enumerate(fds)))


def _wait(pid: int, seconds: float | None) -> int | None:
    ended = process.wait_any([pid], seconds)
    return ended[1] if ended else None


def _call_tool(name: str, function: str | None, arguments: str) -> tuple[str, list[str]]:
    reply = tools.call(name, function, arguments)
    return reply.json, reply.binary


def _fetch(
    method: str, url: str, headers: Pairs, body: bytes | None, follow: bool, seconds: float | None
) -> dict[str, Any]:
    reply = http.request(
        method, url, headers=dict(headers), data=body, follow_redirects=follow, timeout=seconds
    )
    return {
        "url": reply.url,
        "status": reply.status,
        "headers": [*reply.headers.items()],
        "body": reply.content,
    }


_CALLS: dict[str, Callable[..., Any]] = {
    **data.CALLS,
    **filesystem.CALLS,
    "describe": _describe,
    "library": lambda name: files(__package__).joinpath("library", name).read_text("utf-8"),
    "invocation": _invocation,
    "exit": sys.exit,
    "outOfMemory": _out_of_memory,
    "now": lambda: time.monotonic() * 1000,
    "sleep": lambda milliseconds: time.sleep(milliseconds / 1000),
    "resolve": resolution.resolve,
    "packageType": resolution.package_type,
    "pipe": lambda: process.pipe(unbounded=True),
    "readable": process.readable,
    "spawn": _spawn,
    "wait": _wait,
    "kill": process.kill,
    "tool": _call_tool,
    "fetch": _fetch,
}
