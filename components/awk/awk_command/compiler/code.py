"""A Python expression with what is known of its value, and the cheapest conversions for each kind."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple


class Kind(Enum):
    NUMBER = auto()  # A float, which may be UNSET.
    STRING = auto()
    INPUT = auto()  # A field, or other text that is a number if it looks like one.
    BOOLEAN = auto()
    ANY = auto()


@dataclass
class Column:
    """A field that is taken from a whole batch of records at once, and converted too if that is asked for."""

    index: int
    is_converted: bool = False

    @property
    def text(self) -> str:
        return f"text{self.index}"

    @property
    def is_numeric(self) -> str:
        """True throughout a batch in which this field always looks like a number."""
        return f"is_numeric{self.index}"

    def number(self) -> str:
        self.is_converted = True
        return f"number{self.index}"


class Code(NamedTuple):
    """`source` binds as tightly as a call does, so it can stand anywhere."""

    source: str
    kind: Kind
    column: Column | None = None

    @property
    def number(self) -> str:
        if self.kind is Kind.NUMBER:
            return self.source
        if self.column:
            return self.column.number()
        return f"float({self.source})" if self.kind is Kind.BOOLEAN else f"to_number({self.source})"

    @property
    def text(self) -> str:
        """This may be of a subclass of `str`, so it is to be used and not stored."""
        return self.source if self.kind in (Kind.STRING, Kind.INPUT) else f"to_text({self.value})"

    @property
    def printed(self) -> str:
        return self.source if self.kind in (Kind.STRING, Kind.INPUT) else f"to_output({self.value})"

    @property
    def key(self) -> str:
        return f"number_keys[{self.source}]" if self.kind is Kind.NUMBER else self.text

    @property
    def truth(self) -> str:
        return f"is_true({self.value})" if self.kind in (Kind.INPUT, Kind.ANY) else self.source

    @property
    def value(self) -> str:
        """The form that variables hold."""
        if self.kind is Kind.INPUT:
            return f"Input({self.source})"
        return self.number if self.kind is Kind.BOOLEAN else self.source

    @property
    def stored(self) -> Code:
        return Code(self.value, {Kind.INPUT: Kind.ANY, Kind.BOOLEAN: Kind.NUMBER}.get(self.kind, self.kind))
