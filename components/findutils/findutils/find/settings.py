"""What the parts of an expression share."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from unixkit.streams import Output, stdout
from unixkit.walk import Follow, Node

Predicate = Callable[[Node], object]
"""A test or an action. Its result is taken as true or false."""


class Quit(Exception):
    """Ends the search, for `-quit`."""


@dataclass
class Settings:
    follow: Follow = Follow.NEVER
    min_depth: int = 0
    max_depth: int = 1 << 62
    depth_first: bool = False
    one_device: bool = False
    ignore_races: bool = False
    roots_file: str | None = None
    regex_type: str = "emacs"
    now: int = field(default_factory=time.time_ns)  # what ages are counted back from
    root: str = "."  # the operand that is being searched
    command_failed: bool = False
    outputs: dict[str, Output] = field(default_factory=lambda: {"/dev/stdout": stdout})
    at_end: list[Callable[[], object]] = field(default_factory=list)
