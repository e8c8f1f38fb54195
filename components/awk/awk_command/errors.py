from unixkit.errors import CommandError


class AwkError(CommandError):
    """A fatal error while the program runs."""


class AwkSyntaxError(CommandError):
    def __init__(self, message: str) -> None:
        super().__init__(message, status=1)
