"""The actions of `find`: the predicates that print, delete, run commands or steer the walk."""

import os
from collections.abc import Callable

from unixkit.attempts import confirm, failing
from unixkit.display import quote
from unixkit.errors import CommandError, reason
from unixkit.main import report, warn
from unixkit.streams import Output, stdout
from unixkit.walk import Node, directory_name

from findutils import children
from findutils.find.formatting import compile_format, long_listing
from findutils.find.settings import Predicate, Quit, Settings

ARGUMENT_COUNTS = {
    **dict.fromkeys(("-print", "-print0", "-ls", "-delete", "-prune", "-quit"), 0),
    **dict.fromkeys(("-printf", "-fprint", "-fprint0", "-fls"), 1),
    "-fprintf": 2,
}
RUNNING = ("-exec", "-execdir", "-ok", "-okdir")
SILENCING = {*ARGUMENT_COUNTS, *RUNNING} - {"-prune", "-quit"}
"""The actions that take the place of the default `-print`."""

_TEXTS: dict[str, Callable[[Node], str]] = {
    "print": lambda node: node.path + "\n",
    "print0": lambda node: node.path + "\0",
    "ls": long_listing,
}


def make(name: str, arguments: list[str], settings: Settings) -> Predicate:
    if name == "-delete":
        settings.depth_first = True
        return _delete
    if name in ("-prune", "-quit"):
        return _prune if name == "-prune" else _quit
    output = _output(arguments[0], settings) if name.startswith("-f") else stdout
    text = _TEXTS.get(name.lstrip("-f")) or compile_format(arguments[-1], settings)

    def write(node: Node) -> bool:
        output.print(text(node), "")
        return True

    return write


def running(name: str, words: list[str], settings: Settings) -> Predicate:
    """The action for a command, whose last word is `;` or `+`."""
    *argv, terminator = words
    in_place, ask = name.endswith("dir"), name.startswith("-ok")
    if not argv or (terminator == "+" and ask):
        raise CommandError(f"invalid argument `{terminator}' to `{name}'")
    if terminator == "+":
        if argv[-1] != "{}" or any("{}" in word for word in argv[:-1]):
            raise CommandError(f"in '{name} ... {{}} +', the '{{}}' must appear once, by itself, at the end")
        batch = _Batch(argv[:-1], in_place, settings)
        settings.at_end.append(batch.run)
        return batch.add

    def run_once(node: Node) -> bool:
        if ask and not confirm(f"< {argv[0]} ... {node.path} > ? "):
            return False
        directory, path = _seen_from(node, in_place)
        return _succeeds([word.replace("{}", path) for word in argv], directory, with_input=not ask)

    return run_once


class _Batch:
    """Files that are waiting to be given to one command."""

    def __init__(self, initial: list[str], in_place: bool, settings: Settings) -> None:
        self.initial, self.in_place, self.settings = initial, in_place, settings
        self.paths: list[str] = []
        self.directory: str | None = None
        self.size = 0

    def add(self, node: Node) -> bool:
        directory, path = _seen_from(node, self.in_place)
        if directory != self.directory or self.size + len(path) >= children.LINE_SIZE:
            self.run()
        self.paths.append(path)
        self.directory, self.size = directory, self.size + len(path) + 1
        return True

    def run(self) -> None:
        if self.paths and not _succeeds(self.initial + self.paths, self.directory):
            self.settings.command_failed = True
        self.paths, self.size = [], 0


def _seen_from(node: Node, in_place: bool) -> tuple[str | None, str]:
    """Where a command runs, and what the file is called there."""
    if not in_place:
        return None, node.path
    name = "/" if node.name == "/" else "./" + node.name + "/" * node.path.endswith("/")
    return directory_name(node.path), name


def _succeeds(argv: list[str], directory: str | None, *, with_input: bool = True) -> bool:
    try:
        return children.run(argv, cwd=directory, with_input=with_input) == 0
    except CommandError as error:
        warn(str(error))
        return False


def _output(path: str, settings: Settings) -> Output:
    if path not in settings.outputs:
        with failing("{}", path):
            settings.outputs[path] = Output(2) if path == "/dev/stderr" else Output.create(path)
        settings.at_end.insert(0, settings.outputs[path].flush)
    return settings.outputs[path]


def _delete(node: Node) -> bool:
    try:
        if node.path != ".":
            (os.rmdir if node.is_directory and not os.path.islink(node.path) else os.unlink)(node.path)
    except OSError as error:
        report(f"cannot delete {quote(node.path)}: {reason(error)}")
        return False
    return True


def _prune(node: Node) -> bool:
    node.pruned = True
    return True


def _quit(node: Node) -> bool:
    raise Quit
