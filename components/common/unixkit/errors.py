"""How a command fails, in the words that the GNU tools use."""

import os


class CommandError(Exception):
    """Ends the command with `NAME: message`, and with `status` or else its usual one for failure."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class UsageError(CommandError):
    """A `CommandError` that also points to `--help`."""


class BadData(CommandError):
    """The input isn't in the format that it should be."""


def reason(error: OSError) -> str:
    """Such as `No such file or directory`."""
    return error.strerror or (os.strerror(error.errno) if error.errno else str(error))


def describe(error: OSError) -> str:
    """Such as `notes.txt: No such file or directory`."""
    if isinstance(error.filename, str | bytes):
        return f"{os.fsdecode(error.filename)}: {reason(error)}"
    return reason(error)
