"""A shell's state, which compiled code takes as its one argument."""

from __future__ import annotations

import itertools
import os
import pickle
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from shell.state.errors import Exit, FatalError, ShellError
from shell.state.options import SetOptions, ShoptOptions
from shell.state.streams import Descriptors
from shell.state.variables import Variables
from shell.syntax.nodes import Command

DEFAULT_IFS = " \t\n"
MAX_DEPTH = 5000
"""Of function calls, `eval`, `source` and subshells together."""
SIGPIPE_STATUS = 141
NO_FILE = "environment"
"""What bash calls the source of a function that came from no file."""

_made_up_pids = itertools.count(1 << 20, 1 << 20)
"""For subshells that have no process of their own."""

Action = Callable[["Shell"], int]
"""A compiled command. It returns its status, and leaves it in `Shell.status` too."""
Builtin = Callable[["Shell", list[str]], int]


class Code:
    """A tree that is compiled when it first runs, and unpickled only by a child that runs it."""

    def __init__(self, tree: Command | bytes) -> None:
        self._tree = tree
        self._pickled = tree if isinstance(tree, bytes) else None
        self.action: Action | None = None

    @property
    def tree(self) -> Command:
        if isinstance(self._tree, bytes):
            tree: Command = pickle.loads(self._tree)
            self._tree = tree
        return self._tree

    def run(self, sh: Shell) -> int:
        if self.action is None:
            self.action = sh.compile(self.tree)
        return self.action(sh)

    def __reduce__(self) -> tuple[type[Code], tuple[bytes]]:
        self._pickled = self._pickled or pickle.dumps(self._tree)
        return Code, (self._pickled,)


class Function(NamedTuple):
    code: Code
    file: str
    line: int
    flags: int = 0


class Frame(NamedTuple):
    """A running function or sourced file."""

    name: str
    file: str
    called_from_line: int
    arguments: Sequence[str] = ()


@dataclass
class Job:
    number: int
    """Zero if `jobs` doesn't list it."""
    source: str
    pids: list[int]
    statuses: dict[int, int] = field(default_factory=dict)

    def running(self) -> list[int]:
        return [pid for pid in self.pids if pid not in self.statuses]


class Shell(ABC):
    def __init__(self, builtins: dict[str, Builtin]) -> None:
        self.variables = Variables()
        self.functions: dict[str, Function] = {}
        self.aliases: dict[str, str] = {}
        self.builtins = builtins
        self.options = SetOptions()
        self.shopt = ShoptOptions()
        self.descriptors = Descriptors()
        self.name = "bash"
        self.arguments: list[str] = []
        self.invocation_flags = ""
        """The end of `$-`: `c` for a script that is an argument, and `s` for one on standard input."""
        self.directory = "/"
        """As `cd` reached it, links included."""
        self.real_directory = "/"
        self.directory_stack: list[str] = []
        self.umask = 0o022

        self.status = 0
        self.pipe_statuses: int | list[int] = []
        self.substitution_status = 0
        self.last_argument = ""
        self.current = Command(0)
        self.frames: list[Frame] = []
        self.depth = 0
        self.loop_depth = 0
        self.tested = 0
        """How many conditions enclose this command. In one, a failure isn't an error."""
        self.expression_depth = 0
        self.trace_depth = 1
        self.saved_options: SetOptions | None = None
        """From `local -`, to be restored when the function returns."""

        self.traps: dict[str, str] = {}
        self.parent_traps: dict[str, str] = {}
        """Inactive in a subshell, but `trap` lists them until it sets one."""
        self.running_traps: tuple[str, ...] = ()
        self.trapped: tuple[Command, int] | None = None
        """The command that a trap interrupted, and the status at that moment."""
        self.pending_signals: list[tuple[int, str]] = []
        """Process ids and signals, shared by all the subshells in this instance."""

        self.pid = self.own_pid = 1
        self.subshell_level = 0
        self.sole_command: Command | None = None
        """In a process that runs just this command, whose redirections then need no undoing."""
        self.exited = False
        self.jobs: list[Job] = []
        self.parent_jobs: list[Job] = []
        self.last_job_pid: int | None = None
        self.launched: list[int] | None = None
        """If a list, an external command isn't waited for, and its process id goes here."""
        self.substitution_descriptors: list[int] = []

        self.hashed: dict[str, tuple[str, int]] = {}
        """Each command's path, and how often it ran."""
        self.hashed_for = ""
        self.random_state: tuple[int, int] | None = None
        self.started = time.time()

    def fork(self) -> Self:
        """A subshell. The caller must see that its descriptors get closed."""
        child = object.__new__(type(self))
        vars(child).update(vars(self))
        child.variables, child.descriptors = self.variables.copy(), self.descriptors.copy()
        child.options, child.shopt = self.options.copy(), self.shopt.copy()
        child.functions, child.aliases = self.functions.copy(), self.aliases.copy()
        child.hashed, child.frames = self.hashed.copy(), self.frames.copy()
        child.jobs, child.parent_jobs = [], self.jobs or self.parent_jobs
        child.substitution_descriptors = []
        child.launched = child.random_state = None
        child.subshell_level += 1
        child.own_pid = os.getpid() + next(_made_up_pids)
        child.parent_traps = self.traps or self.parent_traps
        child.traps = {name: code for name, code in self.traps.items() if not code or self.inherits(name)}
        child.descend("subshell")
        return child

    def inherits(self, trap: str) -> bool:
        """Whether functions and subshells get a trap."""
        if trap == "ERR":
            return self.options.errtrace
        return self.options.functrace and trap in ("DEBUG", "RETURN")

    def descend(self, what: str) -> None:
        if self.depth >= MAX_DEPTH:
            raise FatalError(f"{what}: maximum nesting level exceeded ({MAX_DEPTH})")
        self.depth += 1

    def text_of(self, name: str) -> str | None:
        """The value of a variable that configures the shell."""
        variable = self.variables.table.get(name)
        return None if variable is None else variable.scalar()

    def ifs(self) -> str:
        variable = self.variables.table.get("IFS")
        text = None if variable is None else variable.scalar()
        return DEFAULT_IFS if text is None else text

    def hashed_commands(self) -> dict[str, tuple[str, int]]:
        """The remembered paths, which a change to PATH clears."""
        search = self.text_of("PATH") or ""
        if search != self.hashed_for:
            self.hashed, self.hashed_for = {}, search
        return self.hashed

    def counts_bytes(self) -> bool:
        """Whether the script asked for the C locale. Otherwise text is UTF-8."""
        return (self.text_of("LC_ALL") or self.text_of("LC_CTYPE") or self.text_of("LANG")) in ("C", "POSIX")

    def narrow(self, text: str) -> str:
        """In the C locale, make each byte a character."""
        if text.isascii() or not self.counts_bytes():
            return text
        return text.encode("utf-8", "surrogateescape").decode("ascii", "surrogateescape")

    def write(self, text: str) -> None:
        try:
            self.descriptors.get(1).write(text.encode("utf-8", "surrogateescape"))
        except OSError as error:
            if isinstance(error, BrokenPipeError) and "SIGPIPE" not in self.traps:
                raise Exit(SIGPIPE_STATUS) from None
            raise ShellError(f"write error: {error.strerror}") from None

    def write_error(self, text: str, descriptor: int = 2) -> None:
        with suppress(OSError):
            self.descriptors.get(descriptor).write(text.encode("utf-8", "surrogateescape"))

    def source_file(self) -> str:
        return self.frames[-1].file if self.frames else NO_FILE

    def file_name(self) -> str:
        """What messages start with."""
        return self.name if self.source_file() == NO_FILE else self.source_file()

    def complain(self, message: str) -> None:
        self.write_error(f"{self.file_name()}: line {self.current.line}: {message}\n")

    def report(self, error: ShellError) -> None:
        """Print an error once: the first time is before the redirections around it are undone."""
        if not error.reported:
            error.reported = True
            self.complain(str(error))

    # The language is recursive: a variable's subscript can run commands. Later layers supply these.

    @abstractmethod
    def compile(self, command: Command) -> Action: ...

    @abstractmethod
    def run_text(self, text: str, first_line: int, origin: str = "") -> int:
        """Parse and run a script in this shell. `origin` labels its syntax errors."""

    @abstractmethod
    def substitute_command(self, body: Code | str) -> str:
        """The output of `$(body)`."""

    @abstractmethod
    def substitute_process(self, direction: str, body: Code) -> str:
        """The path for `<(body)` or `>(body)`."""

    @abstractmethod
    def evaluate(self, expression: str) -> int:
        """The value of an arithmetic expression that is already expanded."""

    @abstractmethod
    def expand_key(self, subscript: str) -> str: ...

    @abstractmethod
    def expand_index(self, subscript: str) -> int: ...

    @abstractmethod
    def expand_text(self, text: str) -> str:
        """Expand text as in a here-document."""
