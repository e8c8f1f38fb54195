"""Which changes inside `.git` could make the user's own git run a program."""

import re
from collections.abc import Callable

_HISTORY = re.compile(
    r"(refs|logs|objects/(?:[0-9a-f]{2}|pack))/.+|objects/info/(packs|commit-graph.*)|info/(exclude|refs)"
    r"|(\w+_)?head|\w+_(edit)?msg|merge_mode|auto_merge|index|packed-refs|shallow|description"
)
_MAX_CONFIG = 1 << 16
_HARMLESS_SETTINGS = {
    "[user]": "name|email",
    "[core]": "repositoryformatversion|filemode|bare|logallrefupdates",
}
"""What `git init` writes, and what must be set before a first commit."""


def steers_git(path: str, is_link: bool, contents: Callable[[], tuple[bytes, bytes]]) -> bool:
    """Anything but the history and the index may be a hook or a setting, or may point to one.

    `contents` gives the file as it is, and as it would become, or at least the start of a long one.
    """
    _, found, within = f"{path}/".casefold().partition("/.git/")
    if not found or is_link:
        return bool(found)
    if within == "config/":
        before, after = contents()
        # A backslash may join lines, and so change what the others mean.
        is_plain = len(before + after) <= _MAX_CONFIG and not re.search(rb"\\\r?\n", before + after)
        return not is_plain or _other_lines(before) != _other_lines(after)
    return not _HISTORY.fullmatch(within.removesuffix("/"))


def _other_lines(config: bytes) -> list[tuple[str, str]]:
    """Each line that isn't a harmless setting, with its section."""
    section, lines = "", []
    for line in filter(None, (line.strip(" \t\r") for line in config.decode("latin-1").split("\n"))):
        section = line if line.startswith("[") else section
        keys = _HARMLESS_SETTINGS.get(section)
        if not (keys and (line == section or re.match(rf"(?i)({keys})[ \t]*=", line))):
            lines.append((section, line))
    return lines
