"""The numbers, names and vectors that every part of a WebAssembly binary is made of."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from witbox_registry.binary import limits
from witbox_registry.errors import WitboxError

T = TypeVar("T")


class MalformedError(WitboxError):
    """The bytes break the binary format, or one of the limits on it."""

    template = "{label} can't be read: {problem}. Build or download it again."

    def __init__(self, problem: str, label: str = "the component") -> None:
        super().__init__(self.template.format(label=label, problem=problem))
        self.problem = problem


class UnsupportedError(MalformedError):
    """The bytes use a part of the format that came after WASI 0.2."""

    template = "{label} uses {problem}, which witbox doesn't support. Build it for WASI 0.2."


class Reader:
    """A cursor over `data[position:end]`. Positions count from the start of the file."""

    __slots__ = ("budget", "data", "end", "position")

    def __init__(
        self, data: bytes, position: int = 0, end: int | None = None, budget: Budget | None = None
    ) -> None:
        self.data = data
        self.position = position
        self.end = len(data) if end is None else end
        self.budget = budget or Budget(limits.ENTRIES, "entries")

    def error(self, problem: str) -> MalformedError:
        return MalformedError(f"{problem} at byte {self.position}")

    def unknown(self, what: str, code: int) -> MalformedError:
        return self.error(f"it has an unknown {what} ({code:#04x})")

    @property
    def at_end(self) -> bool:
        return self.position >= self.end

    def finish(self) -> None:
        if not self.at_end:
            raise self.error("a section has bytes left over")

    def peek(self) -> int:
        if self.position >= self.end:
            raise self.error("it is cut short")
        return self.data[self.position]

    def byte(self) -> int:
        value = self.peek()
        self.position += 1
        return value

    def number(self) -> int:
        """An unsigned LEB128 number of up to 64 bits. It also steps over a signed one."""
        value = 0
        for shift in range(0, 70, 7):
            byte = self.byte()
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value
        raise self.error("a number is too long")

    def skip(self, size: int) -> None:
        if size > self.end - self.position:
            raise self.error("it is cut short")
        self.position += size

    def since(self, start: int) -> bytes:
        return self.data[start : self.position]

    def sized(self) -> Reader:
        """Step over a run of bytes that starts with its length, and return a cursor over it."""
        size = self.number()
        self.skip(size)
        return Reader(self.data, self.position - size, self.position, self.budget)

    def rest(self) -> bytes:
        return self.data[self.position : self.end]

    def name(self) -> str:
        size = self.number()
        self.skip(size)
        if size > limits.NAME_BYTES:
            raise self.error(f"a name is longer than {limits.NAME_BYTES:,} bytes")
        try:
            return self.since(self.position - size).decode()
        except UnicodeDecodeError:
            raise self.error("a name isn't UTF-8") from None

    def vector(self, read: Callable[[Reader], T]) -> list[T]:
        count = self.number()
        if count > self.end - self.position:
            raise self.error("it is cut short")
        self.budget.spend(count)
        return [read(self) for _ in range(count)]

    def optional(self, read: Callable[[Reader], T]) -> T | None:
        present = self.byte()
        if present > 1:
            raise self.unknown("presence flag", present)
        return read(self) if present else None


class Budget:
    """Bounds the work that one file can ask for."""

    def __init__(self, limit: int, unit: str) -> None:
        self._limit = self._left = limit
        self._unit = unit

    def spend(self, amount: int = 1) -> None:
        self._left -= amount
        if self._left < 0:
            raise MalformedError(f"it has more than {self._limit:,} {self._unit}")


def encode_number(value: int) -> bytes:
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*encoded, value])


def encode_sized(payload: bytes) -> bytes:
    return encode_number(len(payload)) + payload


def encode_name(name: str) -> bytes:
    return encode_sized(name.encode())


def encode_vector(items: list[bytes]) -> bytes:
    return encode_number(len(items)) + b"".join(items)
