"""The order in which `file2` comes before `file10`."""

import re

_RUNS = re.compile(r"(\D*)(\d*)", re.ASCII)
_EXTENSIONS = re.compile(r"(?<=.)(?:\.[A-Za-z~][A-Za-z0-9~]*)*\Z")


def version_key(name: str) -> tuple[object, ...]:
    """Dot files come first. Extensions count only between names that are otherwise equal."""
    return name not in (".", ".."), not name.startswith("."), _runs(_EXTENSIONS.sub("", name)), _runs(name)


def _runs(text: str) -> list[tuple[list[int], int]]:
    return [([*map(_rank, letters), 0], int(digits or 0)) for letters, digits in _RUNS.findall(text)]


def _rank(char: str) -> int:
    """A tilde comes before even the end of the text, and letters before all else."""
    return -1 if char == "~" else ord(char) + (0 if char.isascii() and char.isalpha() else 256)
