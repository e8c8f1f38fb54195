"""The tools that give a model the shell: `run`, and those for files."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from witbox._agents.context import Context, shell_state
from witbox._agents.excerpts import shorten
from witbox._agents.file_tools import Note, edit_file, read_file, shell_elsewhere, write_file
from witbox._agents.tool import Tool, ToolResult
from witbox._errors import FileError
from witbox._values import ArgumentError
from witbox._values.functions import signature_of

_LISTED_DENIALS = 10
_SETS_ERREXIT = re.compile(r"\bset\s+(-\w*e|-o\s+errexit)")


@dataclass
class Ran:
    """The result of `run`."""

    stdout: str
    stderr: str
    exit_code: int
    limit: Annotated[str | None, "The limit that ended the run, if one did."]
    denials: Annotated[list[str], "What the sandbox's grants and rules refused."]
    note: Note = None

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


def run(context: Context, script: str, timeout: int | float | None = None) -> Ran:
    """Run a bash script in the sandbox. Files, variables, functions and the working directory last between
    calls. `ls /usr/bin` lists the commands and tools, and `NAME --help` explains one.

    Args:
        script: One or more lines of bash.
        timeout: Seconds to allow, if fewer than the sandbox's limit.
    """
    if timeout is not None and not 0 < timeout < math.inf:
        raise ArgumentError("run: timeout must be a number of seconds above 0.")
    most, state = context.kernel.limits(context.timeout).timeout, context.kernel.shell.state
    result = context.box.run(
        script, timeout=min(timeout or most, most), on_stdout=context.on_stdout, on_stderr=context.on_stderr
    )
    note = None
    if result.limit == "timeout" and timeout and timeout > most:
        note = f"A run may take {most:g} s at most, whatever its timeout."
    elif (
        result.exit_code and not result.limit and _inherits_errexit(script, state, context.kernel.shell.state)
    ):
        note = "`set -e` is still on from an earlier call, so any failure ends a script. `set +e` undoes it."
    cut = partial(shorten, save=context.save_output)
    denials = list(dict.fromkeys(map(str, result.denials)))[:_LISTED_DENIALS]
    return Ran(
        cut(result.stdout), cut(result.stderr), result.exit_code, result.limit, [*map(cut, denials)], note
    )


def _inherits_errexit(script: str, *states: str | None) -> bool:
    options = (shell_state(state).get("options") for state in states)
    return not _SETS_ERREXIT.search(script) and all(
        isinstance(one, dict) and one.get("errexit") for one in options
    )


def _with_note(text: str, note: str | None) -> str:
    return text.removesuffix("\n") + f"\n[{note}]" if note else text


def _tool(function: Callable[..., Any], *, read_only: bool = False) -> Tool:
    def use(context: Context, arguments: Mapping[str, Any]) -> ToolResult:
        try:
            outcome = function(context, **arguments)
        except FileError as error:
            note = shell_elsewhere(context, arguments.get("path", "/"))
            raise FileError(_with_note(str(error), note)) from error
        data = dict(vars(outcome))
        images = data.pop("images", [])
        failed = isinstance(outcome, Ran) and outcome.failed
        return ToolResult(_with_note(str(outcome), outcome.note), failed, data, images)

    signature = signature_of(function.__name__, partial(function, None))
    return Tool(" ".join(signature.docs.split()), signature, signature.output_schema, use, read_only)


SHELL_TOOLS = {
    "run": _tool(run),
    "read_file": _tool(read_file, read_only=True),
    "write_file": _tool(write_file),
    "edit_file": _tool(edit_file),
}
