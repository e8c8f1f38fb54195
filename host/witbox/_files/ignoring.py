"""What a copy mount leaves out: its `exclude` patterns, and if it asks, what git would ignore."""

import os
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from witbox._files.project import opened, parents
from witbox_registry.errors import WitboxError
from witbox_registry.sandbox.resources import Mount


class Exclusions:
    """Says which paths of a copy mount are left out. It reads the real folder's ignore files."""

    def __init__(self, mount: Mount) -> None:
        self._top, self._follows_git = os.fsencode(mount.path), mount.gitignore
        self._own = _Patterns(mount.exclude, strict=True) if mount.exclude else None
        self._by_folder: dict[str, _Patterns | None] = {}

    def matches(self, path: str, is_folder: bool) -> bool:
        """Whether this very entry is left out, for a walk that doesn't enter a folder that is."""
        path += "/" * is_folder
        if self._own and self._own.verdict(path):
            return True
        if not self._follows_git or ".git" in path.split("/"):
            return False
        for folder in [*parents(path.rstrip("/")), ""]:  # The nearest file to say anything decides.
            patterns = self._patterns_in(folder)
            if patterns and (verdict := patterns.verdict(path.removeprefix(folder))) is not None:
                return verdict
        return False

    def covers(self, path: str, is_folder: bool) -> bool:
        """Whether it is left out, by itself or along with a folder above it."""
        if not (self._own or self._follows_git):
            return False
        return any(self.matches(one, True) for one in reversed(parents(path))) or self.matches(
            path, is_folder
        )

    def _patterns_in(self, folder: str) -> "_Patterns | None":
        if folder not in self._by_folder:
            files = [f"{folder}/.gitignore"] if folder else ["/.git/info/exclude", "/.gitignore"]
            lines = [line for file in files for line in self._lines(file)]
            self._by_folder[folder] = _Patterns(lines, strict=False) if lines else None
        return self._by_folder[folder]

    def _lines(self, path: str) -> Sequence[str]:
        with suppress(FileNotFoundError, NotADirectoryError), opened(self._top, path, ours=False) as found:
            if stat.S_ISREG(found[0]):
                return b"".join(islice(found[1], 8)).decode("utf-8-sig", "surrogateescape").splitlines()
        return ()


class _Patterns:
    """One list in .gitignore's syntax. Unless it is `strict`, it skips a wrong pattern, as git does."""

    def __init__(self, lines: Iterable[str], *, strict: bool) -> None:
        from pathspec import GitIgnoreSpec

        patterns: list[Any] = []
        for line in lines:
            try:
                patterns += GitIgnoreSpec.from_lines([line]).patterns
            except ValueError:
                if strict:
                    raise WitboxError(f"{line!r} in a mount's exclude is not a valid pattern.") from None
        self._spec = GitIgnoreSpec(patterns)

    def verdict(self, path: str) -> bool | None:
        return self._spec.check_file(path.removeprefix("/")).include
