"""Pathname expansion."""

import os
import re
from collections.abc import Iterator

from unixkit import patterns

from shell.state.errors import ShellError
from shell.state.shell import Shell

_COMPONENT = re.compile(r"([^/]*)(/*)")
_EXPLICIT_DOT = re.compile(r"(?:[?*+@]\((?:[^()]*\|)?|[?*]\([^()]*\))*\\?\.")
_IGNORED_PATTERN = re.compile(r"(?:\[\^?\]?(?:\[:\w+:\]|[^]])*\]|\\.|[^:])+")


def matching_paths(sh: Shell, pattern: str) -> list[str]:
    ignored = _IGNORED_PATTERN.findall(sh.text_of("GLOBIGNORE") or "")
    paths = _Search(sh, sh.shopt.dotglob or bool(ignored)).paths(pattern)
    if ignored:
        paths = [path for path in paths if not any(_ignores(sh, other, path) for other in ignored)]
    return sorted(paths)


def expand_glob(sh: Shell, pattern: str, unmatched: str) -> list[str]:
    """The paths that match, or what the options say to do if none does."""
    if paths := matching_paths(sh, pattern):
        return paths
    if sh.shopt.failglob:
        raise ShellError(f"no match: {unmatched}")
    return [] if sh.shopt.nullglob else [unmatched]


def _ignores(sh: Shell, pattern: str, path: str) -> bool:
    if os.path.basename(path) in (".", ".."):
        return True
    if pattern.count("/") != path.count("/") and pattern != "*":
        return False
    return patterns.compile_pattern(pattern, sh.shopt.extglob, sh.shopt.nocaseglob).matches(path)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder or ".") as entries:
            return list(entries)
    except OSError:
        return []


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False


class _Search:
    def __init__(self, sh: Shell, show_hidden: bool) -> None:
        self.options = sh.shopt
        self.narrow = sh.narrow
        self.show_hidden = show_hidden

    def paths(self, pattern: str) -> list[str]:
        paths, verified, previous = [""], True, ""
        components = _COMPONENT.findall(pattern)[:-1]
        for number, (component, slashes) in enumerate(components, 1):
            if component == "**" and self.options.globstar:
                if previous == "**":
                    paths = [path for path in paths if os.path.isdir(path or ".")]
                is_last = number == len(components)
                found = (path for top in paths for path in self._descendants(top, bool(slashes), is_last))
                if not slashes and patterns.has_wildcards(pattern.rstrip("*/"), self.options.extglob):
                    found = (path.removesuffix("/") for path in found)
                paths, verified = list(dict.fromkeys(found)), True
            elif patterns.has_wildcards(component, self.options.extglob):
                paths = [path for folder in paths for path in self._matches(folder, component, slashes)]
                verified = True
            else:
                paths, verified = [path + patterns.unescape(component) + slashes for path in paths], False
            previous = component
        return [path for path in paths if path and (verified or os.path.lexists(path))]

    def _matches(self, folder: str, component: str, slashes: str) -> Iterator[str]:
        matches = patterns.compile_pattern(
            self.narrow(component), self.options.extglob, self.options.nocaseglob
        ).matches
        explicit_dot = _EXPLICIT_DOT.match(component)
        if explicit_dot and not self.options.globskipdots:
            yield from (folder + name + slashes for name in (".", "..") if matches(name))
        for entry in _entries(folder):
            visible = explicit_dot or self.show_hidden or not entry.name.startswith(".")
            if visible and matches(self.narrow(entry.name)) and (not slashes or _is_folder(entry)):
                yield folder + entry.name + slashes[:1]

    def _descendants(self, top: str, only_folders: bool, is_last: bool) -> Iterator[str]:
        """What `**` stands for. It doesn't go down through links."""
        if not os.path.isdir(top or "."):
            return
        yield top
        pending = [top]
        while pending:
            folder = pending.pop()
            for entry in _entries(folder):
                if entry.name.startswith(".") and not self.show_hidden:
                    continue
                is_real_folder = entry.is_dir(follow_symlinks=False)
                if is_real_folder:
                    pending.append(f"{folder}{entry.name}/")
                if is_real_folder or not only_folders or (is_last and _is_folder(entry)):
                    yield folder + entry.name + "/" * only_folders
