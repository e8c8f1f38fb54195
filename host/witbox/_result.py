"""What a run tells the embedder: its result, its denials and usage, and a call that awaits approval."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Call:
    """A call that awaits approval. `arguments` is a copy: changing it doesn't change the call."""

    target: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Denial:
    """Something that a grant or a rule forbade."""

    target: str
    """The function, command, path or URL."""
    reason: str
    package: str | None
    """Who asked. None is the embedding program."""

    def __str__(self) -> str:
        return self.reason


@dataclass
class CommandUsage:
    """The totals for one command, tool or function in one run."""

    calls: int = 0
    seconds: float = 0
    peak_memory: int = 0
    fuel: int | None = None


@dataclass
class Usage:
    """What one run used."""

    seconds: float = 0
    peak_memory: int = 0
    """The most that the sandbox held at once, as the memory limit counts it."""
    fuel: int | None = None
    """None unless there is a fuel limit."""
    calls: int = 0
    """Calls of tools and functions."""
    commands: dict[str, CommandUsage] = field(default_factory=dict)


@dataclass(frozen=True)
class Result:
    """How a script ended, and what it printed."""

    stdout: str
    """Decoded as UTF-8 with `surrogateescape`, so encoding it the same way gives the exact bytes."""
    stderr: str
    exit_code: int
    """The script's status, or 124 after a time-out, or 137 after another limit."""
    limit: str | None = None
    """The field of `Limits` that ended the run."""
    denials: list[Denial] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage, repr=False, compare=False)
    exited: bool = field(default=False, repr=False, compare=False)
    """Whether the script ended by `exit`."""
    suspended: Call | None = field(default=None, repr=False)
    """The call that awaits approval, if the approver suspended the run. The status is then 75."""
