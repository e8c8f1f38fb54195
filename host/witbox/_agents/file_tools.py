"""The tools that read and write files. Their docstrings are what a model is told."""

import os
import posixpath
import re
from dataclasses import dataclass, field
from typing import Annotated

from witbox._agents import editing
from witbox._agents.context import Context, shell_state
from witbox._agents.excerpts import MAX_SHOWN, page
from witbox._errors import FileError
from witbox._files import access
from witbox._streams.base import CHUNK
from witbox._values import ArgumentError
from witbox_registry.errors import WitboxError

_MAX_OFFSET = 1 << 53
_MAX_EDITED = 16 << 20
_MAX_IMAGE = 3_750_000
"""In base64 that is 5 MB, the least that the model APIs take."""
_IMAGES = {
    "image/png": (rb"\x89PNG\r\n\x1a\n", b"IEND"),
    "image/jpeg": (rb"\xff\xd8\xff", b"\xff\xd9"),
    "image/gif": (rb"GIF8[79]a", b"\0;"),
    "image/webp": (rb"(?s)RIFF....WEBP", b""),
}
"""How each starts, and what it has only if it is complete. A model API refuses a broken picture."""

Note = Annotated[str | None, "Something to know about this result."]


@dataclass
class Page:
    """The result of `read_file`. As for the other results, `str` gives what a model is shown."""

    path: str
    content: str
    next_offset: Annotated[int | None, "Where the rest starts, if there is more."] = None
    next_line: Annotated[int | None, "The same as a line's number, after a read by line."] = None
    note: Note = None
    images: list[tuple[str, bytes]] = field(default_factory=list, init=False)

    def __str__(self) -> str:
        if self.next_offset is None:
            return self.content or "[empty]"
        rest = f"line {self.next_line}" if self.next_line else f"offset {self.next_offset}"
        return f"{self.content}\n[... cut. For the rest, call read_file again with {rest}.]"


@dataclass
class Written:
    """The result of `write_file`."""

    path: str
    size: Annotated[int, "In bytes."]
    note: Note = None

    def __str__(self) -> str:
        return f"Wrote {self.size:,} byte{'s' * (self.size != 1)} to {self.path}."


@dataclass
class Edited:
    """The result of `edit_file`."""

    path: str
    replacements: int
    line: Annotated[int, "Where the first one starts."]
    note: Note = None

    def __str__(self) -> str:
        count = f"{self.replacements:,} places, from" if self.replacements > 1 else "1 place, at"
        return f"Edited {self.path} in {count} line {self.line}."


def read_file(
    context: Context, path: str, offset: int = 0, line: int | None = None, lines: int | None = None
) -> Page:
    """Read a text file in the sandbox, or look at a PNG, JPEG, GIF or WebP image. Long text comes a page at
    a time.

    Args:
        path: Absolute, or relative to the folder where the shell started.
        offset: The byte to start from.
        line: The line to start from instead. The first is 1.
        lines: The most lines to read.
    """
    if not 0 <= offset < _MAX_OFFSET:
        raise ArgumentError("read_file: offset must be a place in the file, counted in bytes from 0.")
    if any(number is not None and number < 1 for number in (line, lines)) or (line and offset):
        raise ArgumentError("read_file: line and lines count from 1, and line takes the place of offset.")
    absolute, note = context.absolute(path), shell_elsewhere(context, path)
    name = _shown(absolute)
    context.record("read", absolute)
    offset = _start_of_line(context, absolute, line) if line else offset
    data = access.read_file(context.files, absolute, offset, MAX_SHOWN + 1)
    if not offset and (image := _image(context, absolute, data)):
        picture = Page(name, f"[{image[0]}, {len(image[1]):,} bytes: {name}]", note=note)
        picture.images.append(image)
        return picture
    if b"\0" in data:
        raise FileError(f"{name} is not text. Look at it with a script that runs xxd or base64.")
    rest = data.split(b"\n", min(lines, MAX_SHOWN))[lines:] if lines else []
    if rest and rest[0]:
        content, after = page(data[: -len(rest[0])], offset)
        after = after or offset + len(data) - len(rest[0])
    else:
        content, after = page(data, offset)
    by_line = after and (line or (lines and not offset)) and content.endswith("\n")
    return Page(name, content, after, (line or 1) + content.count("\n") if by_line else None, note)


def write_file(context: Context, path: str, content: str) -> Written:
    """Create or replace a text file in the sandbox, and make the folders above it.

    Args:
        path: Absolute, or relative to the folder where the shell started.
        content: The whole file.
    """
    absolute, data = context.absolute(path), content.encode()
    context.write(absolute, data)
    return Written(_shown(absolute), len(data), shell_elsewhere(context, path))


def edit_file(context: Context, path: str, old: str, new: str, all: bool = False) -> Edited:
    """Replace an exact piece of a text file in the sandbox. The file keeps its line ends and its encoding.

    Args:
        path: Absolute, or relative to the folder where the shell started.
        old: The text to replace, with its indentation. It must be in the file exactly once.
        new: What to put in its place.
        all: Replace `old` wherever it is.
    """
    absolute = context.absolute(path)
    context.record("read", absolute)
    data = access.read_file(context.files, absolute, 0, _MAX_EDITED + 1)
    try:
        if len(data) > _MAX_EDITED:
            raise WitboxError(f"It is over {_MAX_EDITED >> 20} MiB. Change it with a script.")
        edited, places = editing.replace(data, old, new, everywhere=all)
    except WitboxError as error:
        raise FileError(f"{_shown(absolute)} was not changed. {error}") from None
    context.write(absolute, edited)
    return Edited(_shown(absolute), len(places), places[0], shell_elsewhere(context, path))


def shell_elsewhere(context: Context, path: str) -> str | None:
    """After `cd`, a model is likely to think that a relative path starts where the shell is."""
    start = os.fsdecode(context.kernel.setup.directory)
    directory = (
        start if path.startswith("/") else shell_state(context.kernel.shell.state).get("directory", start)
    )
    if directory == start:
        return None
    return (
        f"This is {_shown(context.absolute(path))}. The shell is in {_shown(str(directory))}, "
        f"but this tool's relative paths start at {_shown(start)}."
    )


def _start_of_line(context: Context, path: bytes, line: int) -> int:
    offset, before = 0, line - 1
    while block := access.read_file(context.files, path, offset, CHUNK):
        if len(parts := block.split(b"\n", min(before, CHUNK))) > before and parts[-1]:
            return offset + len(block) - len(parts[-1])
        offset, before = offset + len(block), before - (len(parts) - 1)
    if line > 1:
        raise FileError(f"{_shown(path)} ends before line {line:,}.")
    return 0


def _image(context: Context, path: bytes, start: bytes) -> tuple[str, bytes] | None:
    for kind, (signature, ending) in _IMAGES.items():
        if re.match(signature, start):
            data = access.read_file(context.files, path, 0, _MAX_IMAGE + 1)
            if len(data) > _MAX_IMAGE:
                raise FileError(f"{_shown(path)} is over {_MAX_IMAGE:,} bytes. Make a smaller picture of it.")
            if ending not in data:
                raise FileError(f"{_shown(path)} is a picture that was cut off. Make it again.")
            return kind, data
    return None


def _shown(path: str | bytes) -> str:
    text = (
        path.decode(errors="replace") if isinstance(path, bytes) else path.encode(errors="replace").decode()
    )
    return text if ".." in text.split("/") else posixpath.normpath(text)  # `..` may follow a link.
