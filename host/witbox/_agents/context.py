"""What a tool may use of a sandbox during one call."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from witbox._files import access
from witbox._files.special import Special
from witbox._files.view import View
from witbox._kernel.kernel import Kernel
from witbox._kernel.operations import Listener, encode
from witbox._kernel.process import Process
from witbox._result import Result
from witbox_registry.errors import WitboxError

T = TypeVar("T")


class Box(Protocol):
    """The part of `Sandbox` that the tools need."""

    _kernel: Kernel

    def run(
        self, script: str, *, timeout: float | None, on_stdout: Listener | None, on_stderr: Listener | None
    ) -> Result: ...

    def _perform(self, work: Callable[[Process], T], timeout: float | None = None) -> T: ...


@dataclass(frozen=True)
class Context:
    """A sandbox, with the time-out and the listeners that its owner gave for this call."""

    box: Box
    timeout: float | None = None
    on_stdout: Listener | None = None
    on_stderr: Listener | None = None

    @property
    def kernel(self) -> Kernel:
        return self.box._kernel

    @property
    def files(self) -> View:
        """A model may do to a file only what its scripts may, and that can be less than the embedder may."""
        kernel = self.kernel
        kernel.check_open()
        return View(
            kernel.files, [kernel.shell.package.grants], Special(kernel.catalog.names, {}), self._deny
        )

    def absolute(self, path: str) -> bytes:
        """A relative path starts at `cwd`, wherever the shell has gone since."""
        return os.path.join(self.kernel.setup.directory, encode(path, "A path"))

    def record(self, event: str, path: bytes, **details: Any) -> None:
        """Tell the audit log that a file is about to be read or written."""
        self._audit(event, path=os.fsdecode(path), **details)

    def write(self, path: bytes, data: bytes) -> None:
        self.record("write", path, size=len(data))
        access.write_file(self.files, path, data, executable=False)

    def save_output(self, data: bytes) -> str | None:
        """Keep it in a file, and give the path. It is named by its content, so a repeat takes no room."""
        path = f"/tmp/output-{hashlib.sha256(data).hexdigest()[:8]}.txt"
        with suppress(WitboxError):
            access.write_file(self.files, path.encode(), data, executable=False)
            return path
        return None

    def _deny(self, path: str, action: str) -> None:
        reason = f"A file tool may not {action} {path}: that is outside the shell's `files` grant."
        self._audit("denial", target=path, reason=reason)

    def _audit(self, event: str, **details: Any) -> None:
        """No process acts for a file tool, so its `pid` is 0."""
        if audit := self.kernel.setup.audit:
            audit.record(event, self.kernel.resources.id, 0, None, details)


def shell_state(saved: str | None) -> dict[str, Any]:
    """What the standard shell saved after a run. It is empty for a new shell, or for another kind."""
    with suppress(ValueError, RecursionError):
        if isinstance(state := json.loads(saved or "{}"), dict):
            return state
    return {}
