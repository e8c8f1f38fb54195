"""Indexed and associative arrays, which list their elements in the order that bash does."""

from collections.abc import Iterable

from unixkit.escapes import to_bytes


class IndexedArray:
    """A sparse array. It is sorted only when it is listed, so that filling it backwards stays cheap."""

    __slots__ = ("elements", "end", "is_sorted")

    def __init__(self, values: Iterable[str] = ()) -> None:
        self.elements = dict(enumerate(values))
        self.end = len(self.elements)
        """One more than the highest index."""
        self.is_sorted = True

    def copy(self) -> "IndexedArray":
        other = IndexedArray()
        other.elements, other.end, other.is_sorted = self.elements.copy(), self.end, self.is_sorted
        return other

    def set(self, index: int, value: str) -> None:
        if index >= self.end:
            self.end = index + 1
        elif index not in self.elements:
            self.is_sorted = False
        self.elements[index] = value

    def remove(self, index: int) -> None:
        if index == self.end - 1:
            self.ordered().popitem()
            self.end = next(reversed(self.elements), -1) + 1
        else:
            self.elements.pop(index, None)

    def ordered(self) -> dict[int, str]:
        if not self.is_sorted:
            self.elements, self.is_sorted = dict(sorted(self.elements.items())), True
        return self.elements

    def first(self) -> str | None:
        return self.elements.get(0)


class AssociativeArray:
    __slots__ = ("_order", "elements")

    def __init__(self, elements: dict[str, str] | None = None) -> None:
        self.elements = elements or {}
        self._order: list[str] | None = None

    def copy(self) -> "AssociativeArray":
        return AssociativeArray(self.elements.copy())

    def set(self, key: str, value: str) -> None:
        if key not in self.elements:
            self._order = None
        self.elements[key] = value

    def remove(self, key: str) -> None:
        self.elements.pop(key, None)
        self._order = None

    def ordered(self) -> dict[str, str]:
        if self._order is None:
            self._order = _hash_order(list(self.elements))
        return {key: self.elements[key] for key in self._order}

    def first(self) -> str | None:
        return self.elements.get("0")


Array = IndexedArray | AssociativeArray


def _hash_order(keys: list[str]) -> list[str]:
    """Bash's table has 1024 buckets, each with its newest key first, and quadruples at two keys a bucket."""
    buckets, placed = 1024, 0
    table: list[tuple[int, str]] = []
    while placed < len(keys):
        table += [(_hash(key), key) for key in keys[placed : 2 * buckets]]
        table.reverse()
        table.sort(key=lambda entry: entry[0] % buckets)
        buckets, placed = buckets * 4, 2 * buckets
    return [key for _, key in table]


def _hash(key: str) -> int:
    """32-bit FNV-1, over signed bytes."""
    value = 2166136261
    for byte in to_bytes(key):
        value = (value * 16777619 ^ (byte if byte < 128 else byte - 256)) & 0xFFFFFFFF
    return value
