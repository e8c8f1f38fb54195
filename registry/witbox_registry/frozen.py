"""`@frozen`: a frozen dataclass that is quick to define.

A real one compiles six methods, and those of the classes that `witbox run` imports took a sixth of its time.
This compiles only `__init__`. That nothing assigns to a field afterwards is left to mypy.
"""

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    cls.__doc__ = cls.__doc__ or cls.__name__  # Or `dataclass` would work out a signature to put there.
    made: Any = dataclass(cls, eq=False, repr=False)
    key = attrgetter("__class__", *(one.name for one in fields(made) if one.compare))
    made.__eq__ = lambda self, other: key(self) == key(other) if type(other) is type(self) else NotImplemented
    made.__hash__ = lambda self: hash(key(self))
    made.__repr__ = _repr
    return cls


def _repr(self: Any) -> str:
    shown = (f"{one.name}={getattr(self, one.name)!r}" for one in fields(self) if one.repr)
    return f"{type(self).__name__}({', '.join(shown)})"
