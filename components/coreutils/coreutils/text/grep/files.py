"""Choosing the files that grep searches, and reading the small ones ahead."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from unixkit import patterns
from unixkit.errors import reason
from unixkit.main import warn
from unixkit.options import Arguments
from unixkit.streams import Input, read_file, stdout
from unixkit.walk import Follow, Node, base_name, walk

from coreutils import batching
from witbox_guest import batches


class Loaded(Input):
    """A file that has been read already."""

    def __init__(self, name: str, content: bytes) -> None:
        self.name, self._content, self._unfinished = name, content, []

    def read(self, size: int = 0) -> bytes:
        content, self._content = self._content, b""
        return content

    def close(self) -> None:
        """It has no descriptor."""


class Files:
    """The files to search, each with whether it is in a directory, and any content that was read ahead."""

    def __init__(self, args: Arguments, *, read_ahead: bool) -> None:
        self._args, self._reads_ahead = args, read_ahead
        self._contents: dict[Node, bytes | None] = {}
        self._directories = args.choice("-d", ("read", "recurse", "skip"), "read")
        if args.last_of("-d", "-r", "-R") in ("-r", "-R"):
            self._directories = "recurse"
        self._skips_devices = args.choice("-D", ("read", "skip")) == "skip"
        self._excluded_directories = [glob.rstrip("/") for glob in args.all("--exclude-dir")]
        self._rules: list[tuple[str, bool]] = []
        for option, value in args.given:
            if option in ("--include", "--exclude"):
                self._rules.append((value, option == "--include"))
            elif option == "--exclude-from":
                self._rules += [(glob, False) for glob in os.fsdecode(read_file(value)).splitlines()]
        self.failed = False

    def complain(self, path: str, error: OSError) -> None:
        self.failed = True
        if "-s" not in self._args:
            warn(f"{path}: {reason(error)}")

    def __iter__(self) -> Iterator[tuple[str, bool, bytes | None]]:
        if self._directories == "recurse" and not self._args.operands:
            yield from ((path.removeprefix("./"), True, content) for path, content in self._beneath("."))
            return
        for name in self._args.files:
            if name == "-":
                yield name, False, None
            elif self._directories != "read" and os.path.isdir(name):
                if self._directories == "recurse" and self._wants_directory(name, base_name(name)):
                    yield from ((path, True, content) for path, content in self._beneath(name))
            elif self._skips_devices and os.path.exists(name) and not os.path.isfile(name):
                continue
            elif self._wants_file(name, base_name(name)):
                yield name, False, None

    def _beneath(self, root: str) -> Iterator[tuple[str, bytes | None]]:
        follow = Follow.ALWAYS if "-R" in self._args else Follow.ROOTS
        for node in walk(root, self.complain, follow=follow, batch=self._load if self._reads_ahead else None):
            if node in self._contents:
                yield node.path, self._contents.pop(node)
            elif node.is_directory:
                node.pruned = node.depth > 0 and not self._wants_directory(node.name)
            elif node.kind == stat.S_IFREG and self._wants_file(node.name):
                yield node.path, None

    def _load(self, directory: Node, files: list[Node]) -> list[Node]:
        """Read the wanted files ahead, except the one that is being written."""
        wanted = loading = [file for file in files if self._wants_file(file.name)] if self._rules else files
        if wanted and self._output:
            loading = [file for file in batching.examine(directory, wanted) if not self._may_be_output(file)]
        if loading:
            stdout.flush()
            contents = batches.read(directory.path, batching.names_of(loading))
            self._contents.update(zip(loading, contents, strict=True))
        return wanted

    @cached_property
    def _output(self) -> os.stat_result | None:
        """The status of standard output, if that is a regular file."""
        with suppress(OSError):
            if stat.S_ISREG((status := os.fstat(stdout.fd)).st_mode):
                return status
        return None

    def _may_be_output(self, file: Node) -> bool:
        try:
            return self._output is not None and os.path.samestat(file.status, self._output)
        except OSError:
            return True

    def _wants_directory(self, *names: str) -> bool:
        return not any(patterns.matches(glob, name) for glob in self._excluded_directories for name in names)

    def _wants_file(self, *names: str) -> bool:
        """The last rule that matches decides. If none does, do the opposite of the first."""
        for glob, included in reversed(self._rules):
            if any(patterns.matches(glob, name) for name in names):
                return included
        return not (self._rules and self._rules[0][1])
