"""Turning Python requirements into wheels that the guest can run.

A requirement is met at its newest version that has one of these, in this order:

1. a pure wheel;
2. a wheel for WASI;
3. the project's own Pyodide wheel, converted;
4. a recipe of ours;
5. a Linux wheel less its extension modules, if the package can do without them.

Only wheels are downloaded, and nothing in them runs on this machine.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from witbox_registry.progress import QUIET, Progress

if TYPE_CHECKING:
    from witbox_registry.wheels.wheel import Wheel


def resolve(
    requirements: Sequence[str], progress: Progress = QUIET, *, offline: bool = False, refresh: bool = False
) -> list[Wheel]:
    """The wheels for these requirements and their own, by name. The choice is cached until `refresh`."""
    if not requirements:
        return []
    from witbox_registry.wheels.choices import choose
    from witbox_registry.wheels.releases import fetch

    pins = choose(requirements, progress, offline=offline, refresh=refresh)
    return fetch(pins, requirements, progress, offline=offline)
