"""Choosing the files to search."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress

from unixkit.errors import reason
from unixkit.main import report
from unixkit.options import Arguments, parse_size
from unixkit.walk import Follow, Node, walk

from ripgrep import file_types
from ripgrep.globs import Globs
from ripgrep.ignoring import IgnoreFiles, Ignores

_TIMES = {"modified": "st_mtime_ns", "accessed": "st_atime_ns"}


class Files:
    """Each path, with whether the command line names it. No filter applies to those that it names."""

    def __init__(self, args: Arguments, *, may_read_stdin: bool) -> None:
        self._args = args
        self.roots = args.operands or ["-" if may_read_stdin and _has_input() else "."]
        folds = "--glob-case-insensitive" in args
        globs = [(glob, folds) for glob in args.all("-g")] + [(glob, True) for glob in args.all("--iglob")]
        self._globs = Globs(globs, strict=True)
        self._types = file_types.selection(args)
        self._ignore_files = IgnoreFiles(args)
        self._shows_hidden = args.last_of("-.", "--no-hidden") == "-." or len(args.all("-u")) > 1
        self._max_depth = args.integer("-d", sys.maxsize, "depth")
        self._max_size = parse_size(size, "size") if (size := args.get("--max-filesize")) else None
        self._here = os.path.join(os.getcwd(), "")

    def __iter__(self) -> Iterator[tuple[str, bool]]:
        option = self._args.last_of("--sort", "--sortr")
        key = self._args.choice(option, ("path", "none", *_TIMES)) if option else "none"
        found = (file for root in self.roots for file in self._under(root))
        if key in _TIMES:
            return iter(sorted(found, key=lambda file: _time(file[0], key), reverse=option == "--sortr"))
        return reversed(list(found)) if (option, key) == ("--sortr", "path") else found

    def _under(self, root: str) -> Iterator[tuple[str, bool]]:
        if root == "-":
            yield root, True
            return
        absolute, args = os.path.realpath(root).rstrip("/"), self._args
        rules: list[Ignores] = []  # By depth, for the folders around the node at hand.
        for node in walk(root, self._complain, follow=Follow.ALWAYS if "-L" in args else Follow.ROOTS):
            if not node.depth and not node.is_directory:
                yield root, True
                return
            path = f"{absolute}/{node.path[len(root) :].lstrip('/')}"
            outer = rules[node.depth - 1] if node.depth else self._ignore_files.above(path)
            if node.depth and not self._wants(node, path, outer):
                node.pruned = True
            elif node.is_directory:
                node.pruned = node.depth >= self._max_depth or self._is_foreign(node)
                rules[node.depth :] = [outer if node.pruned else self._ignore_files.inside(path, outer)]
            elif node.kind == stat.S_IFREG and (
                self._max_size is None or node.status.st_size <= self._max_size
            ):
                yield node.path if args.operands else node.path.removeprefix("./"), False

    def _wants(self, node: Node, absolute: str, ignores: Ignores) -> bool:
        is_directory = node.is_directory
        by_glob = self._globs.verdict(node.path.removeprefix("./").removeprefix(self._here), is_directory)
        if by_glob is not None or (self._globs.has_positive and not is_directory):
            return bool(by_glob)
        is_ignored = ignores.verdict(absolute, is_directory)
        by_type = None if is_directory else self._types.verdict(node.name, False)
        if is_ignored or by_type is False or (self._types.has_positive and not (is_directory or by_type)):
            return False
        return self._shows_hidden or not node.name.startswith(".") or is_ignored is False or bool(by_type)

    def _is_foreign(self, node: Node) -> bool:
        if "--one-file-system" not in self._args or not node.parent:
            return False
        return node.parent.status.st_dev != node.status.st_dev

    def _complain(self, path: str, error: OSError) -> None:
        report(None if "--no-messages" in self._args else f"{path}: {reason(error)}")


def _has_input() -> bool:
    with suppress(OSError):
        return stat.S_IFMT(os.fstat(0).st_mode) in (stat.S_IFIFO, stat.S_IFREG, stat.S_IFSOCK)
    return False


def _time(path: str, key: str) -> int:
    with suppress(OSError):  # The search will report it.
        return int(getattr(os.stat(path), _TIMES[key]))
    return 0
