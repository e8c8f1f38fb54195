"""The tools that give a model the shell: `run`, `read_file` and `write_file`."""

import hashlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from typing import Annotated, Any

from witbox._agents.excerpts import MAX_SHOWN, page, shorten
from witbox._agents.tool import Tool, ToolResult
from witbox._errors import FileError
from witbox._files import access
from witbox._files.special import Special
from witbox._files.view import View
from witbox._sandbox import Sandbox
from witbox._values import ArgumentError
from witbox._values.functions import signature_of
from witbox_registry.errors import WitboxError

_MAX_OFFSET = 1 << 53
_LISTED_DENIALS = 10


@dataclass
class Ran:
    stdout: str
    stderr: str
    exit_code: int
    limit: Annotated[str | None, "The limit that ended the run, if one did."]
    denials: Annotated[list[str], "What the sandbox's grants and rules refused."]

    @property
    def failed(self) -> bool:
        return bool(self.exit_code or self.denials)

    def __str__(self) -> str:
        """A script can hide a denial from its stderr, but not from the model."""
        parts = [
            self.stdout,
            self.stderr and f"[stderr]\n{self.stderr}",
            *(f"[denied] {denial}" for denial in self.denials if denial not in self.stderr),
            f"[exit code {self.exit_code}]" if self.exit_code else "",
        ]
        *earlier, last = list(filter(None, parts)) or ["[no output]"]
        return "".join(part.removesuffix("\n") + "\n" for part in earlier) + last


@dataclass
class Page:
    content: str
    next_offset: Annotated[int | None, "Where the rest starts, if there is more."]

    def __str__(self) -> str:
        if self.next_offset is None:
            return self.content or "[empty]"
        return (
            f"{self.content}\n[... cut. For the rest, call read_file again with offset {self.next_offset}.]"
        )


@dataclass
class Written:
    path: str
    size: Annotated[int, "In bytes."]

    def __str__(self) -> str:
        return f"Wrote {self.size:,} bytes to {self.path}."


def run(box: Sandbox, script: str) -> Ran:
    """Run a bash script in the sandbox. Files, variables, functions and the working directory last between
    calls. `ls /usr/bin` lists the commands and tools, and `NAME --help` explains one.

    Args:
        script: One or more lines of bash.
    """
    result, save = box.run(script), partial(save_output, box)
    denials = list(dict.fromkeys(map(str, result.denials)))[:_LISTED_DENIALS]
    return Ran(
        shorten(result.stdout, save),
        shorten(result.stderr, save),
        result.exit_code,
        result.limit,
        [shorten(denial, save) for denial in denials],
    )


def read_file(box: Sandbox, path: str, offset: int = 0) -> Page:
    """Read a text file in the sandbox. A long one comes a page at a time.

    Args:
        path: Absolute, or relative to the folder where the shell started.
        offset: The byte to start from.
    """
    if not 0 <= offset < _MAX_OFFSET:
        raise ArgumentError("read_file: offset must be a place in the file, counted in bytes from 0.")
    data = access.read_file(_shell_view(box), box._absolute(path), offset, MAX_SHOWN + 1)
    if b"\0" in data:
        raise FileError(f"{path} is not text. Look at it with a script that runs xxd or base64.")
    return Page(*page(data, offset))


def write_file(box: Sandbox, path: str, content: str) -> Written:
    """Create or replace a text file in the sandbox, and make the folders above it.

    Args:
        path: Absolute, or relative to the folder where the shell started.
        content: The whole file.
    """
    absolute, data = box._absolute(path), content.encode()
    access.write_file(_shell_view(box), absolute, data, executable=False)
    return Written(absolute.decode(errors="replace"), len(data))


def save_output(box: Sandbox, data: bytes) -> str | None:
    """It is named by its content, so that a repeated run takes no more room."""
    path = f"/tmp/output-{hashlib.sha256(data).hexdigest()[:8]}.txt"
    with suppress(WitboxError):
        access.write_file(_shell_view(box), box._absolute(path), data, executable=False)
        return path
    return None


def _shell_view(box: Sandbox) -> View:
    """A model may do to a file only what its scripts may, and that can be less than the embedder may."""
    kernel = box._kernel
    return View(kernel.files, [kernel.shell.package.grants], Special(kernel.catalog.names, {}))


def _tool(function: Callable[..., Ran | Page | Written], *, read_only: bool = False) -> Tool:
    def use(box: Sandbox, arguments: Mapping[str, Any]) -> ToolResult:
        outcome = function(box, **arguments)
        return ToolResult(str(outcome), isinstance(outcome, Ran) and outcome.failed, asdict(outcome))

    signature = signature_of(function.__name__, partial(function, None))
    return Tool(" ".join(signature.docs.split()), signature, signature.output_schema, use, read_only)


SHELL_TOOLS = {
    "run": _tool(run),
    "read_file": _tool(read_file, read_only=True),
    "write_file": _tool(write_file),
}
