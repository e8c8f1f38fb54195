"""Arrays, and the order in which `for` visits them."""

import os
from collections.abc import Callable, Iterable
from typing import Any

from awk_command.errors import AwkError
from awk_command.runtime.values import UNSET, Value, as_number, to_number

_BUCKET_COUNTS = (13, 127, 1021)
_KEYS_PER_BUCKET = 3
_MAX_HASHED = _BUCKET_COUNTS[-1] * _KEYS_PER_BUCKET - 1


class Array(dict[str, Any]):
    __slots__ = ()

    def __missing__(self, key: str) -> Value:
        self[key] = UNSET
        return UNSET

    def refill(self, values: Iterable[Any]) -> float:
        """Hold only `values`, numbered from 1, and return how many there are."""
        self.clear()
        for number, value in enumerate(values, 1):
            self[str(number)] = value
        return float(len(self))


def store(array: Array, key: str, value: Value) -> Value:
    array[key] = value
    return value


def subarray(array: Array, key: str) -> Array:
    inner = array[key]
    if inner is UNSET:
        inner = array[key] = Array()
    if not isinstance(inner, Array):
        raise AwkError(f"attempt to use the scalar at subscript {key!r} as an array")
    return inner


def natural_order(array: Array) -> list[str]:
    """POSIX leaves this order open. It is gawk's, which scripts come to rely on."""
    if not _is_index(next(iter(array), "")):
        return _hash_order(list(array))
    indexes = sorted(filter(_is_index, array), key=int)
    others = [] if len(indexes) == len(array) else [key for key in array if not _is_index(key)]
    return [*_hash_order(others), *indexes]


def _is_index(key: str) -> bool:
    return key.isdigit() and key.isascii() and len(key) < 10 and (key[0] != "0" or key == "0")


def _hash_order(keys: list[str]) -> list[str]:
    """The order of a chained hash table that grows as gawk's does. A large array isn't worth the hashing."""
    if len(keys) > _MAX_HASHED:
        return keys
    hashes = {key: _sdbm_hash(key) for key in keys}
    order: list[str] = []
    for buckets in _BUCKET_COUNTS:
        # The table's keys are rehashed, then more are added, and each goes to the front of its chain.
        inserted = order + keys[len(order) : buckets * _KEYS_PER_BUCKET - 1]
        inserted.reverse()
        order = sorted(inserted, key=lambda key: hashes[key] % buckets)
        if len(order) == len(keys):
            break
    return order


def _sdbm_hash(key: str) -> int:
    code = 0
    for byte in os.fsencode(key):
        code = (code * 65599 + (byte - 256 if byte > 127 else byte)) & 0xFFFFFFFF
    return code


def named_order(array: Array, order: str, to_text: Callable[[Value], str]) -> list[str]:
    """The keys in one of gawk's orders, such as `@val_num_desc`."""

    def by_type(key: str) -> tuple[object, ...]:
        number = as_number(array[key])
        return (1, to_text(array[key]), key) if number is None else (0, number, key)

    def by_value(rank: Callable[[str], tuple[object, ...]]) -> Callable[[str], Any]:
        return lambda key: (1, key) if isinstance(array[key], Array) else (0, rank(key))

    rankings: dict[str, Callable[[str], Any]] = {
        "@ind_str": to_text,
        "@ind_num": lambda key: (to_number(key), key),
        "@val_type": by_value(by_type),
        "@val_str": by_value(lambda key: (to_text(array[key]), key)),
        "@val_num": by_value(lambda key: (to_number(array[key]), to_text(array[key]), key)),
    }
    name, _, direction = order.rpartition("_")
    if name not in rankings or direction not in ("asc", "desc"):
        raise AwkError(f"`{order}' is neither a function nor an order such as @val_num_desc")
    return sorted(array, key=rankings[name], reverse=direction == "desc")
