"""Resources that cross the host.

A resource lives in the store that made it, or in the embedder's heap. Any other store gets a proxy:
a host resource whose number stands for a `Held`.
"""

from __future__ import annotations

import ctypes
import itertools
from typing import TYPE_CHECKING, Any

from witbox._runtime import capi
from witbox_registry.wit import types as wit

if TYPE_CHECKING:
    from witbox._runtime.store import Store

_proxy_types: dict[wit.Resource, int] = {}
_numbers = itertools.count(1)


def proxy_type(resource: wit.Resource) -> int:
    """The number that tells wasmtime which proxies have the same type."""
    return _proxy_types.get(resource) or _proxy_types.setdefault(resource, next(_numbers))


class Held:
    """A resource of a guest or of WASI, in the hands of the host."""

    def __init__(self, store: Store, pointer: int) -> None:
        self.store, self.pointer = store, pointer

    def __deepcopy__(self, memo: object) -> Held:
        return self  # A copy would free the pointer a second time.

    def __del__(self, delete: Any = capi.resource_delete) -> None:
        delete(self.pointer)


class Hosted:
    """A resource that the host implements."""

    def drop(self) -> None:
        """Called on the guest's thread when the guest lets go of it."""


class Crossing:
    """One call's passage into or out of a store. `finish` ends the loans that it made."""

    __slots__ = ("_borrowed", "_lent", "keep", "store")

    def __init__(self, store: Store) -> None:
        self.store = store
        self.keep: list[Any] = []
        self._lent: tuple[int, ...] = ()
        self._borrowed: tuple[Held, ...] = ()

    def lift_handle(self, pointer: int, handle: wit.Handle) -> Any:
        store, proxy = self.store, ctypes.c_void_p()
        if error := capi.resource_to_proxy(store.context, pointer, ctypes.byref(proxy)):
            capi.error_delete(error)
            held = Held(store, capi.resource_clone(pointer))
            if not handle.owned:
                self._borrowed += (held,)
            return held
        number = capi.proxy_number(proxy)
        capi.proxy_delete(proxy)
        return store.proxies.pop(number) if handle.owned else store.proxies[number]

    def lower_handle(self, held: Any, handle: wit.Handle) -> int:
        store = self.store
        if not (isinstance(held, Held) and held.store is store):
            number = store.add_proxy(held)
            # wasmtime lends only what the host owns, so even a loan starts as an owned proxy.
            proxy = capi.proxy_new(True, number, proxy_type(handle.resource))
            try:
                held = Held(store, capi.created(capi.proxy_to_resource, store.context, proxy))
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
            del self.store.proxies[number]
        for held in self._borrowed:
            capi.check(capi.resource_drop(self.store.context, held.pointer))
