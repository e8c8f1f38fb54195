"""What a journal says of a run, and how values are written there."""

import base64
import json
import zlib
from typing import Any, NamedTuple

from witbox._result import Denial
from witbox._rules import Call
from witbox_registry.errors import WitboxError

MAX_SIZE = 512 << 20
"""Of one run's steps in memory."""


class Step(NamedTuple):
    """One thing that a process did to what processes share, or learnt from outside."""

    place: str
    action: str
    """In words, with enough of its arguments to tell it from any other."""
    outcome: str | None
    """What came from outside, as JSON. For a step that is taken again, a summary to compare."""
    notes: str | None
    """JSON."""


class Ending(NamedTuple):
    """How a recorded run ended."""

    stopped: bool
    """Whether it was cut short: by a limit, a suspension or an interruption."""
    limit: str | None
    suspended: Call | None
    exit_code: int
    denials: list[Denial]
    calls: int
    loose_notes: dict[str, str]


def encode(value: object) -> str:
    return json.dumps(value, default=_encode_bytes, separators=(",", ":"))


def decode(text: str) -> Any:
    try:
        return json.loads(text, object_hook=_decode_bytes)
    except (ValueError, TypeError, RecursionError) as error:
        raise WitboxError(f"The journal is damaged: {error}. Use another copy of it.") from None


def _encode_bytes(value: object) -> dict[str, str]:
    if not isinstance(value, bytes | bytearray):
        raise WitboxError(
            "A resource of the embedding program cannot be recorded. Run this without a journal."
        )
    return {"$bytes": base64.b64encode(value).decode()}


def _decode_bytes(table: dict[str, Any]) -> Any:
    return base64.b64decode(table["$bytes"], validate=True) if table.keys() == {"$bytes"} else table


def brief(value: object, shown: int = 120) -> str:
    """Summarise a value so that it is short and safe to print, and yet differs for different values."""
    if not isinstance(value, str | bytes):
        text = repr(value)
        return text if len(text) <= shown else f"{text[:shown]}… (checksum {zlib.crc32(text.encode()):08x})"
    start = repr(value[:shown]).removeprefix("b")
    if len(value) <= shown:
        return start
    start = start[: shown + 1]
    data = value.encode(errors="backslashreplace") if isinstance(value, str) else value
    return f"{start}… ({len(data):,} bytes, checksum {zlib.crc32(data):08x})"
