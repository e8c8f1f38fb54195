"""Batches for `walk` that several commands share."""

from unixkit.walk import Node

from witbox_guest import batches


def names_of(files: list[Node]) -> list[str]:
    return [file.name for file in files]


def examine(directory: Node, files: list[Node]) -> list[Node]:
    """Fetch each file's status ahead of its use."""
    for file, status in zip(files, batches.lstat(directory.path, names_of(files)), strict=True):
        if status:
            file.status = status
    return files


def unlink(directory: Node, files: list[Node]) -> list[Node]:
    """Remove the files, and give back those that are left."""
    removed = batches.unlink(directory.path, names_of(files))
    return [file for file, is_gone in zip(files, removed, strict=True) if not is_gone]
