"""Fitting output into a model's context. Each cut says where the rest is."""

import codecs
from collections.abc import Callable

MAX_SHOWN = 16_000
"""Bytes of one stream, result or page of a file: about 4,000 tokens."""

_HEAD, _TAIL = MAX_SHOWN * 3 // 4, MAX_SHOWN // 4
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


def shorten(output: str, save: Callable[[bytes], str | None]) -> str:
    """Its start and its end, where errors and totals are. `save` keeps the whole, and gives its path."""
    data = output.encode(errors="surrogateescape")
    if len(data) <= MAX_SHOWN:
        return data.decode(errors="replace")
    head, tail = _first_lines(data, _HEAD), _last_lines(data, _TAIL)
    if path := save(data):
        remedy = (
            f"The whole output is in {path}: search it with a script, "
            f"or read on with read_file at offset {len(head)}"
        )
    else:
        remedy = "It could not be saved. Run it again, and narrow it with head, tail or grep"
    marker = f"[... {len(data) - len(head) - len(tail):,} of {len(data):,} bytes cut. {remedy}.]"
    return f"{_as_lines(head)}{marker}\n{tail.decode(errors='replace')}"


def page(data: bytes, offset: int) -> tuple[str, int | None]:
    """The first page of `data`, which starts at `offset` in its file, and where the next one starts."""
    if len(data) <= MAX_SHOWN:
        return data.decode(errors="replace"), None
    shown = _first_lines(data, MAX_SHOWN)
    return shown.decode(errors="replace"), offset + len(shown)


def _first_lines(data: bytes, size: int) -> bytes:
    """Whole lines, or if they are very long, whole characters."""
    if (end := data.rfind(b"\n", size // 2, size)) >= 0:
        return data[: end + 1]
    _, complete = codecs.utf_8_decode(data[:size], "replace", False)
    return data[:complete]


def _last_lines(data: bytes, size: int) -> bytes:
    tail = data[-size:]
    start = tail.find(b"\n", 0, size // 2)
    return tail[start + 1 :] if start >= 0 else tail.lstrip(_CONTINUATION_BYTES)


def _as_lines(data: bytes) -> str:
    return data.decode(errors="replace").removesuffix("\n") + "\n"
