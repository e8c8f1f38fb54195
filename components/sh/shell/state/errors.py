"""The ways in which a command ends early."""


class ShellError(Exception):
    """Fails a builtin. Anywhere else, it abandons the rest of the line that the shell last parsed."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status
        self.reported = False


class VariableError(ShellError):
    """A refused assignment. Its message doesn't name the builtin that tried it."""


class EvaluationError(ShellError):
    """A mistake in arithmetic, which only fails the command if that is `((`, `[[` or `let`."""


class FatalError(ShellError):
    """Ends the shell, as an unset variable does under `set -u`."""


class UnboundError(FatalError):
    """From `set -u` or `${name?}`. It ends `bash -c` with 127, and any other shell with 1."""


class UnwindingError(FatalError):
    """Abandons every running function and `eval`. A script file goes on with its next line."""


class Jump(BaseException):
    """Control flow, which is no error."""

    def __init__(self, status: int) -> None:
        self.status = status


class Exit(Jump):
    pass


class Return(Jump):
    pass


class LeaveLoop(Jump):
    """`break` or `continue`."""

    def __init__(self, levels: int, resume: bool, status: int = 0) -> None:
        self.status = status
        self.levels = levels
        self.resume = resume


def drop_traceback(error: BaseException) -> None:
    """Free it from the far end. Python would recurse, and after deep calls overflow WebAssembly's stack."""
    entries, entry = [], error.__traceback__
    while entry is not None:
        entries.append(entry)
        entry = entry.tb_next
    error.__traceback__ = None
    while entries:
        entries.pop()
        if entries:
            entries[-1].tb_next = None
