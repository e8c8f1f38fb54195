"""The ways in which a git command fails."""


class Failure(Exception):
    """Ends the command with exactly this text on standard error."""

    def __init__(self, text: str, status: int = 1) -> None:
        super().__init__(text)
        self.status = status


class Fatal(Failure):
    """Ends the command with `fatal: message` and status 128."""

    def __init__(self, message: str) -> None:
        super().__init__(f"fatal: {message}", 128)


class Unsupported(Fatal):
    """Something that git can do and this port can't."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} is not supported by witbox's git")
