"""What a folder holds, in a form that shows later what has changed."""

import hashlib
import os
import stat
from collections.abc import Iterable
from typing import TypeAlias

from witbox._files.nodes import Skip, read_tree
from witbox._files.tree import MAX_PATH
from witbox_registry.errors import WitboxError

Fingerprints: TypeAlias = dict[str, str]
"""A fingerprint for each path, such as `/src/app.py`, from the top of the folder."""

DIRECTORY = "40000"


def fingerprints_of(folder: bytes, skip: Skip | None = None) -> Fingerprints:
    found, paths = {}, [b""]
    for node in read_tree(folder, ours=True, skip=skip):
        path = paths[node.depth] + b"/" + node.name
        if len(path) >= MAX_PATH:
            raise WitboxError(
                f"The path that starts with {os.fsdecode(path[:60])!r} in a mount is longer than "
                f"{MAX_PATH:,} bytes. Remove it."
            )
        paths[node.depth + 1 :] = [path]
        found[os.fsdecode(path)] = fingerprint(node.status.mode, node.content)
    return found


def fingerprint(mode: int, content: Iterable[bytes]) -> str:
    """The mode in octal, and unless it is a folder, the SHA-256 of its content."""
    if stat.S_ISDIR(mode):
        return DIRECTORY
    digest = hashlib.sha256()
    for chunk in content:
        digest.update(chunk)
    permissions = 0 if stat.S_ISLNK(mode) else mode & 0o777
    return f"{stat.S_IFMT(mode) | permissions:o} {digest.hexdigest()}"


def mode_in(fingerprint: str) -> int:
    return int(fingerprint.partition(" ")[0], 8)
