import enum
from dataclasses import dataclass, field
from typing import NamedTuple, NotRequired, TypedDict


class Priority(enum.Enum):
    LOW = 10
    VERY_HIGH = 20


class Access(enum.Flag):
    READ = 4
    WRITE = 2
    BOTH = READ | WRITE


@dataclass
class Titled:
    title: str
    """What it is about."""


@dataclass
class Ticket(Titled):
    priority: Priority = Priority.LOW
    tags: list[str] = field(default_factory=list)
    length: int = field(init=False)

    def __post_init__(self):
        self.length = len(self.title)


class Span(NamedTuple):
    from_: int
    top_10: float


class Totals(TypedDict):
    count: int
    note: NotRequired[str]


@dataclass
class Result:
    span: Span
    totals: Totals


@dataclass
class Circle:
    radius: float


@dataclass
class Dot:
    pass


Figure = Circle | Dot
