"""The commands that read and write text."""

from unixkit.main import Command

COMMANDS: dict[str, Command] = {}
