"""The errors that a program may want to tell apart."""

from typing import Any

from witbox_registry.errors import WitboxError


class UnknownTarget(WitboxError):
    """The sandbox has no such tool or function."""


class Denied(WitboxError):
    """A grant or a rule forbids the call."""


class ToolError(WitboxError):
    """The tool returned an `err`, raised an exception or trapped."""

    def __init__(self, message: str, value: Any = None) -> None:
        super().__init__(message)
        self.value = value
        """The payload of the `err`, if it returned one."""


class FileError(WitboxError):
    """A file in the sandbox cannot be read or written. The `OSError` is its `__cause__`."""


class Conflict(WitboxError):
    """Changes to a copy mount cannot be applied, and none of them was."""


class Diverged(WitboxError):
    """A replay went another way than its recording. The message names the first step that differs."""


class Suspend(WitboxError):
    """An approver raises this to stop a recorded run at its call, for `Sandbox.resume` to go on from."""


class LimitExceeded(WitboxError):
    """A limit ended the call. `limit` is its name in `Limits`."""

    def __init__(self, message: str, limit: str = "") -> None:
        super().__init__(message)
        self.limit = limit
