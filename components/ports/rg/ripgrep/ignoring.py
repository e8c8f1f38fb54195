"""What the ignore files of a folder, and of those above it, leave out."""

import os
from collections.abc import Container
from contextlib import suppress
from typing import NamedTuple

from unixkit.options import Arguments
from unixkit.streams import decode, read_file

from ripgrep.globs import Globs

# The kinds of ignore file, strongest first. Within a kind, the deepest folder's is strongest.
_RGIGNORE, _IGNORE, _GITIGNORE, _EXCLUDE, _GLOBAL, _GIVEN = range(6)


class _Layer(NamedTuple):
    kind: int
    folder: str
    """Absolute, with a slash at its end."""
    globs: Globs


class Ignores(NamedTuple):
    """The rules that hold inside one folder."""

    layers: tuple[_Layer, ...]
    in_repository: bool

    def verdict(self, path: str, is_directory: bool) -> bool | None:
        """True if an absolute path is ignored, False if a rule with `!` keeps it, and None if neither."""
        for _, folder, globs in self.layers:
            if (verdict := globs.verdict(path.removeprefix(folder), is_directory)) is not None:
                return verdict
        return None


class IgnoreFiles:
    """Reads the ignore files that the options allow."""

    def __init__(self, args: Arguments) -> None:
        self._args = args
        heeds_any = args.last_of("--no-ignore", "-u", "--ignore") in (None, "--ignore")
        heeds_dot = heeds_any and "--no-ignore-dot" not in args
        heeds_git = heeds_any and "--no-ignore-vcs" not in args
        kinds = [
            (_RGIGNORE, ".rgignore", heeds_dot),
            (_IGNORE, ".ignore", heeds_dot),
            (_GITIGNORE, ".gitignore", heeds_git),
            (_EXCLUDE, ".git/info/exclude", heeds_git and "--no-ignore-exclude" not in args),
        ]
        self._names = {kind: name for kind, name, is_heeded in kinds if is_heeded}
        self._heeds_global = heeds_git and "--no-ignore-global" not in args
        here = os.path.join(os.getcwd(), "")
        self._given = [_Layer(_GIVEN, here, _read(name)) for name in reversed(args.all("--ignore-file"))]

    def above(self, root: str) -> Ignores:
        """The rules that the ancestors of an absolute path set."""
        ignores = Ignores(tuple(self._given), in_repository="--no-require-git" in self._args)
        parts = root.rstrip("/").split("/")
        for depth in range(1, len(parts) if self._names else 0):
            folder = "/".join(parts[:depth]) + "/"
            names = [".git"] if "--no-ignore-parent" in self._args else [".git", *self._names.values()]
            ignores = self._add(ignores, folder, [name for name in names if os.path.exists(folder + name)])
        return ignores

    def inside(self, folder: str, outer: Ignores) -> Ignores:
        """The rules in an absolute `folder`, given those around it."""
        folder = os.path.join(folder, "")
        try:
            names = os.listdir(folder) if self._names else []
        except OSError:  # The walk will report it.
            return outer
        return self._add(outer, folder, [*names, ".git/info/exclude"] if ".git" in names else names)

    def _add(self, outer: Ignores, folder: str, present: Container[str]) -> Ignores:
        layers, in_repository = list(outer.layers), outer.in_repository or ".git" in present
        files = {kind: folder + name for kind, name in self._names.items() if name in present}
        if ".git" in present:  # A repository inside another has only its own rules.
            layers = [layer for layer in layers if not _GITIGNORE <= layer.kind <= _GLOBAL]
            if self._heeds_global:
                configuration = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
                files[_GLOBAL] = f"{configuration}/git/ignore"
        for kind, path in files.items():
            if in_repository or kind < _GITIGNORE:
                with suppress(OSError):
                    layers.insert(0, _Layer(kind, folder, _read(path)))
        return Ignores(tuple(sorted(layers, key=lambda layer: layer.kind)), in_repository)


def _read(path: str) -> Globs:
    lines = decode(read_file(path)).removeprefix("\ufeff").split("\n")
    return Globs([(line, False) for line in lines], strict=False)
