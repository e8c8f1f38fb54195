"""Running `async def` tools. Only a package that has one loads this module, and asyncio with it."""

import asyncio
from collections.abc import Callable
from typing import Any

_runner = asyncio.Runner()
"""One loop for all of an instance's calls, since a client that a kept tool holds belongs to its loop."""


def awaited(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda **keywords: _runner.run(function(**keywords))
