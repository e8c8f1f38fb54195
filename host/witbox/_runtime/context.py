"""The part of a store that host functions work with: its owner, its failures and its resources.

A resource lives in the store that made it, or in the embedder's heap. Any other store gets a proxy:
a host resource whose number stands for a `ResourceHandle` or a Python object.
"""

from __future__ import annotations

import ctypes
import itertools
from typing import Any, Protocol

from witbox._runtime import capi
from witbox_registry.wit import types as wit

MAX_PROXIES = 1 << 20
_PROXY_COST = 512
_UNCOUNTED = 64 << 10
"""A call's values are reported to the owner in amounts of at least this, so that small calls stay quick."""

CONTEXTS: dict[int, Context] = {}
"""Those of the open stores, by the pointer that callbacks are given."""

_proxy_types: dict[wit.Resource, int] = {}
_numbers = itertools.count(1)


def proxy_type(resource: wit.Resource) -> int:
    """The number that tells wasmtime which proxies have the same type."""
    return _proxy_types.get(resource) or _proxy_types.setdefault(resource, next(_numbers))


class Owner(Protocol):
    """Whom a store runs for. Host functions get it as their first argument."""

    def check_in(self) -> None:
        """Called on the guest's thread at each tick while it computes. Raise to stop it."""

    def hold(self, amount: int) -> None:
        """Called as the host's copies of the guest's values grow or shrink. Raise to refuse them."""

    def drop(self, held: ResourceHandle) -> None:
        """Called when the guest lets go of a resource that lives in another store."""


class Context:
    """wasmtime's context of one store, and what the host keeps beside it."""

    def __init__(self, context: int, owner: Owner) -> None:
        self.context, self.owner = context, owner
        self.proxies: dict[int, Any] = {}
        self.proxy_memory = 0
        """Roughly what the host keeps for `proxies`."""
        self.in_host_call = False
        self._proxy_numbers = itertools.count(1)
        self._failure: BaseException | None = None
        CONTEXTS[context] = self

    def add_proxy(self, held: Any) -> int:
        if len(self.proxies) >= MAX_PROXIES:
            raise capi.WasmError(f"it holds over {MAX_PROXIES:,} resources of other packages")
        number = next(self._proxy_numbers)
        self.proxies[number] = held
        self.proxy_memory += _proxy_size(held)
        return number

    def pop_proxy(self, number: int) -> Any:
        held = self.proxies.pop(number)
        self.proxy_memory -= _proxy_size(held)
        return held

    def drop(self, held: ResourceHandle) -> None:
        """Run a resource's destructor."""
        self.check(capi.resource_drop(self.context, held.pointer))

    def abort(self, failure: BaseException) -> int:
        """Give a callback the error that unwinds the guest. `check` then raises `failure`."""
        self._failure = failure
        error: int = capi.error_new(b"stopped by the host")
        return error

    def check(self, error: int | None) -> None:
        """Raise what made a call into the guest fail, if it did."""
        if error and self._failure is not None:
            capi.error_delete(error)
            try:
                raise self._failure
            finally:
                self._failure = None
        capi.check(error)


class ResourceHandle:
    """The host's handle on a resource that belongs to a guest or to WASI."""

    def __init__(self, store: Context, pointer: int) -> None:
        self.store, self.pointer = store, pointer

    def __deepcopy__(self, memo: object) -> ResourceHandle:
        return self  # A copy would free the pointer a second time.

    def __del__(self, delete: Any = capi.resource_delete) -> None:
        delete(self.pointer)


class HostResource:
    """A resource that the host implements."""

    @property
    def size(self) -> int:
        """The most memory that it can come to hold. It must not change."""
        return 0

    def drop(self) -> None:
        """Called on the guest's thread when the guest lets go of it."""


def _proxy_size(held: object) -> int:
    return _PROXY_COST + (held.size if isinstance(held, HostResource) else 0)


class CallScope:
    """What one call into or out of a store keeps alive and borrows. `finish` ends its loans."""

    __slots__ = ("_borrowed", "_lent", "_uncounted", "counted", "keep", "store")

    def __init__(self, store: Context) -> None:
        self.store = store
        self.keep: list[Any] = []
        self.counted = self._uncounted = 0
        self._lent: tuple[int, ...] = ()
        self._borrowed: tuple[ResourceHandle, ...] = ()

    def count(self, size: int) -> None:
        """Tell the store's owner of memory that is about to be spent on lifted values."""
        self._uncounted += size
        if self._uncounted > _UNCOUNTED:
            self.store.owner.hold(self._uncounted)
            self.counted, self._uncounted = self.counted + self._uncounted, 0

    def uncount(self) -> None:
        self.store.owner.hold(-self.counted)

    def lift_handle(self, pointer: int, handle: wit.Handle) -> Any:
        store, proxy = self.store, ctypes.c_void_p()
        if error := capi.resource_to_proxy(store.context, pointer, ctypes.byref(proxy)):
            capi.error_delete(error)
            held = ResourceHandle(store, capi.resource_clone(pointer))
            if not handle.owned:
                self._borrowed += (held,)
            return held
        number = capi.proxy_number(proxy)
        capi.proxy_delete(proxy)
        return store.pop_proxy(number) if handle.owned else store.proxies[number]

    def lower_handle(self, held: Any, handle: wit.Handle) -> int:
        store = self.store
        if not (isinstance(held, ResourceHandle) and held.store is store):
            number = store.add_proxy(held)
            # wasmtime lends only what the host owns, so even a loan starts as an owned proxy.
            proxy = capi.proxy_new(True, number, proxy_type(handle.resource))
            try:
                held = ResourceHandle(store, capi.created(capi.proxy_to_resource, store.context, proxy))
            finally:
                capi.proxy_delete(proxy)
            if not handle.owned:
                self._lent += (number,)
                self._borrowed += (held,)
        self.keep.append(held)
        pointer: int = held.pointer
        return pointer

    def finish(self) -> None:
        for number in self._lent:
            self.store.pop_proxy(number)
        for held in self._borrowed:
            capi.check(capi.resource_drop(self.store.context, held.pointer))
