"""How much a sandbox may use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import wraps
from typing import Any

from witbox_registry.errors import WitboxError


@dataclass(frozen=True, kw_only=True)
class Limits:
    """A limit ends the run that hits it, and `Result.limit` names it. The sandbox stays usable.

    With a sandbox file, only the limits that you name here replace the file's.
    """

    timeout: float = 30
    """Seconds for one run or call. Merely waiting for an approval or the compiler doesn't count."""
    memory: int = 512 << 20
    """Bytes for all of the sandbox's processes together, with what the host keeps for them."""
    output: int = 16 << 20
    """Bytes of one run's stdout and stderr together."""
    disk: int = 1 << 30
    """Bytes of private files, plus what writable mounts have grown by."""
    transfer: int = 256 << 20
    """Bytes that one run uploads and downloads over HTTP."""
    processes: int = 64
    """Processes at once, with the shell and any of your functions that nobody waits for any more."""
    files: int = 256
    """Files and pipes open at once."""
    depth: int = 32
    """How deep processes and calls may nest."""
    fuel: int | None = None
    """WebAssembly instructions for one run, roughly. Counting them makes code slower."""

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if value is None and field.name == "fuel":
                continue
            kinds, wanted = ((int, float), "number") if field.name == "timeout" else ((int,), "whole number")
            if type(value) not in kinds or not 0 < value < 1 << 62:
                raise WitboxError(f"The {field.name} limit must be a positive {wanted}, not {value!r}.")


def _noting_keywords(init: Callable[..., None]) -> Callable[..., None]:
    """A dataclass can't tell a default from the same value given outright, and `overriding` must."""

    @wraps(init)
    def note(limits: Limits, **given: Any) -> None:
        init(limits, **given)
        object.__setattr__(limits, "_given", given)

    return note


Limits.__init__ = _noting_keywords(Limits.__init__)  # type: ignore[method-assign]


def overriding(from_file: Mapping[str, Any], limits: Limits) -> Limits:
    """Give a sandbox file's limits, except for those that were named when `limits` was made."""
    return Limits(**{**from_file, **vars(limits)["_given"]}) if from_file else limits


class Exceeded(Exception):
    """Unwinds the guest that went past a limit."""

    def __init__(self, limit: str) -> None:
        self.limit = limit


def explain(limit: str, limits: Limits) -> str:
    """Why a run ended, in words for whoever wrote the script."""
    if limit == "timeout":
        return f"timed out after {limits.timeout:g} s"
    unit = " bytes" if limit in ("memory", "output", "disk", "transfer") else ""
    remedy = ". Delete files to make room" if limit == "disk" else ""
    return f"stopped at the {limit} limit of {getattr(limits, limit):,}{unit}{remedy}"
