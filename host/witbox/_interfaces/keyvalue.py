"""`wasi:keyvalue`, in both of its drafts: a package's own buckets in the sandbox's store."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from witbox._interfaces.drafts import Draft
from witbox._interfaces.types import record
from witbox._kernel.key_values import Bucket, KeyValues
from witbox._kernel.process import Process
from witbox._runtime.context import HostResource
from witbox._runtime.program import Handler
from witbox_registry.wit import types as wit

STORE, ATOMICS, BATCH = Draft(), Draft(), Draft()
INTERFACES = {"store": STORE, "atomics": ATOMICS, "batch": BATCH}

_MAX_KEY = 1024
_MAX_VALUE = 4 << 20
"""Also for all that one `get-many` gives. A byte takes 32 as it crosses into a guest."""
_PAGE = 1000

_BUCKET = wit.Handle(wit.Resource("wasi:keyvalue/store", "bucket"), owned=False)
_CAS = wit.Handle(wit.Resource("wasi:keyvalue/atomics", "cas"), owned=True)
_ERROR = wit.Variant((("no-such-store", None), ("access-denied", None), ("other", wit.STRING)))
_CAS_ERROR = wit.Variant((("store-error", _ERROR), ("cas-failed", _CAS)))
_KEYS, _MAYBE = wit.List(wit.STRING), wit.Option(wit.BYTES)
_PAIR = wit.Tuple((wit.STRING, wit.BYTES))


class _Refusal(Exception):
    """The guest gets its message as the error `other`."""


class _Open(HostResource):
    """A guest's handle on a bucket."""

    def __init__(self, bucket: Bucket) -> None:
        self.bucket = bucket

    @property
    def size(self) -> int:
        return 4 * len(self.bucket.name)

    def __repr__(self) -> str:
        """A journal compares this with its recording."""
        return f"bucket {self.bucket.name!r}"


class _Seen(HostResource):
    """What a key held at one moment, for a compare-and-swap."""

    def __init__(self, opened: _Open, key: str, value: bytes | None) -> None:
        self.opened, self.key, self.value = opened, key, value

    @property
    def size(self) -> int:
        return 4 * len(self.key) + len(self.value or b"")

    def __repr__(self) -> str:
        return f"key {self.key!r}"


class _Access(NamedTuple):
    """What an operation works on."""

    store: KeyValues
    package: str


def _operation(
    draft: Draft, name: str, *parameters: wit.Type, ok: wit.Type | None = None
) -> Callable[[Handler], Handler]:
    """Define a function that gives a `result`. It gets an `_Access` in place of the process."""

    def register(work: Handler) -> Handler:
        @draft.define(name, *parameters, result=wit.Result(ok, _ERROR))
        def handler(process: Process, *arguments: Any) -> dict[str, Any]:
            return _perform(process, name, work, arguments)

        return work

    return register


def _perform(
    process: Process, name: str, work: Callable[..., Any], arguments: Sequence[Any]
) -> dict[str, Any]:
    """Processes share the store, so each operation is atomic, and is a step that a replay takes again."""
    assert process.package is not None
    access = _Access(process.resources.key_values, str(process.package.name))

    def attempt() -> dict[str, Any]:
        try:
            with access.store.lock:
                return {"ok": work(access, *arguments)}
        except _Refusal as refusal:
            return {"err": {"other": str(refusal)}}

    return process.tracer.host_call(f"key-value {name.rpartition(']')[2]}", arguments, attempt)


@_operation(STORE, "open", wit.STRING, ok=wit.Handle(_BUCKET.resource, owned=True))
def open_(access: _Access, name: str) -> _Open:
    _check(name)
    return _Open(Bucket(access.package, name))


@_operation(STORE, "[method]bucket.get", _BUCKET, wit.STRING, ok=_MAYBE)
def get(access: _Access, opened: _Open, key: str) -> bytes | None:
    return access.store.get(opened.bucket, key)


@_operation(STORE, "[method]bucket.exists", _BUCKET, wit.STRING, ok=wit.BOOL)
def exists(access: _Access, opened: _Open, key: str) -> bool:
    return access.store.keys(opened.bucket, 1, first=key) == [key]


@_operation(STORE, "[method]bucket.set", _BUCKET, wit.STRING, wit.BYTES)
def set_(access: _Access, opened: _Open, key: str, value: bytes) -> None:
    set_many(access, opened, [(key, value)])


@_operation(STORE, "[method]bucket.delete", _BUCKET, wit.STRING)
def delete(access: _Access, opened: _Open, key: str) -> None:
    access.store.put(opened.bucket, key, None)


def _list_keys(cursor: wit.Type) -> Callable[[Handler], Handler]:
    page = record(keys=_KEYS, cursor=wit.Option(cursor))
    return _operation(STORE, "[method]bucket.list-keys", _BUCKET, wit.Option(cursor), ok=page)


@_list_keys(wit.U64)
def keys_from_place(access: _Access, opened: _Open, cursor: int | None) -> dict[str, Any]:
    skip = min(cursor or 0, 1 << 62)
    keys = access.store.keys(opened.bucket, _PAGE + 1, skip=skip)
    return {"keys": keys[:_PAGE], "cursor": skip + _PAGE if len(keys) > _PAGE else None}


@_list_keys(wit.STRING)
def keys_from_key(access: _Access, opened: _Open, cursor: str | None) -> dict[str, Any]:
    keys = access.store.keys(opened.bucket, _PAGE + 1, first=cursor or "")
    return {"keys": keys[:_PAGE], "cursor": keys[_PAGE] if len(keys) > _PAGE else None}


def _increment(bounds: range, access: _Access, opened: _Open, key: str, delta: int) -> int:
    digits = get(access, opened, key)
    if digits is not None and not re.fullmatch(rb"-?\d{1,20}", digits):
        raise _Refusal("the key's value is not a whole number in decimal digits")
    if (total := int(digits or 0) + delta) not in bounds:
        raise _Refusal("the sum does not fit in 64 bits")
    set_(access, opened, key, b"%d" % total)
    return total


for _kind, _bounds in ((wit.U64, range(1 << 64)), (wit.S64, range(-(1 << 63), 1 << 63))):
    _operation(ATOMICS, "increment", _BUCKET, wit.STRING, _kind, ok=_kind)(partial(_increment, _bounds))


@_operation(ATOMICS, "[static]cas.new", _BUCKET, wit.STRING, ok=_CAS)
def look(access: _Access, opened: _Open, key: str) -> _Seen:
    return _Seen(opened, key, get(access, opened, key))


@_operation(ATOMICS, "[method]cas.current", wit.Handle(_CAS.resource, owned=False), ok=_MAYBE)
def current(access: _Access, seen: _Seen) -> bytes | None:
    return seen.value


@ATOMICS.define("swap", _CAS, wit.BYTES, result=wit.Result(None, _CAS_ERROR))
def swap(process: Process, seen: _Seen, value: bytes) -> dict[str, Any]:
    outcome = _perform(process, "swap", _swap, (seen, value))
    if "err" in outcome:
        return {"err": {"store-error": outcome["err"]}}
    return {"err": {"cas-failed": outcome["ok"]}} if outcome["ok"] else outcome


def _swap(access: _Access, seen: _Seen, value: bytes) -> _Seen | None:
    """Set the key, or else give what it holds now."""
    if (now := look(access, seen.opened, seen.key)).value != seen.value:
        return now
    set_(access, seen.opened, seen.key, value)
    return None


@_operation(BATCH, "get-many", _BUCKET, _KEYS, ok=wit.List(wit.Tuple((wit.STRING, _MAYBE))))
def get_many(access: _Access, opened: _Open, keys: list[str]) -> list[tuple[str, bytes | None]]:
    found, size = [], 0
    for key in keys:
        found.append((key, value := get(access, opened, key)))
        if (size := size + len(value or b"")) > _MAX_VALUE:
            raise _Refusal(f"the values come to over {_MAX_VALUE >> 20} MiB, so get fewer at a time")
    return found


@_operation(BATCH, "get-many", _BUCKET, _KEYS, ok=wit.List(wit.Option(_PAIR)))
def get_pairs(access: _Access, opened: _Open, keys: list[str]) -> list[tuple[str, bytes] | None]:
    return [None if value is None else (key, value) for key, value in get_many(access, opened, keys)]


@_operation(BATCH, "set-many", _BUCKET, wit.List(_PAIR))
def set_many(access: _Access, opened: _Open, pairs: list[tuple[str, bytes]]) -> None:
    for key, value in pairs:
        _check(key, value)
    for key, value in pairs:
        access.store.put(opened.bucket, key, value)


@_operation(BATCH, "delete-many", _BUCKET, _KEYS)
def delete_many(access: _Access, opened: _Open, keys: list[str]) -> None:
    for key in keys:
        delete(access, opened, key)


def _check(name: str, value: bytes = b"") -> None:
    if len(name) > _MAX_KEY:
        raise _Refusal(f"a key or a bucket's name may have at most {_MAX_KEY:,} characters")
    if len(value) > _MAX_VALUE:
        raise _Refusal(f"a value may have at most {_MAX_VALUE >> 20} MiB")
