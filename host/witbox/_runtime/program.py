"""A compiled component with its imports met, ready to be instantiated in any number of stores."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from witbox._runtime import capi
from witbox._runtime.code import Code
from witbox._runtime.context import CONTEXTS, CallScope, HostResource, ResourceHandle, proxy_type
from witbox._runtime.rewind import MemoryImage
from witbox._runtime.values import SIZE, codec
from witbox_registry.wit import types as wit

Handler = TypeVar("Handler", bound=Callable[..., Any])

WASI = "0.2.12"
"""The runtime's own version. Only a function redefined at this version catches every 0.2 import."""

_FUNCTIONS: dict[int, _HostFunction] = {}
_numbers = itertools.count(1)


class _HostFunction:
    def __init__(self, parameters: Sequence[wit.Type], result: wit.Type | None, handler: Callable[..., Any]):
        self.lifts = [codec(parameter).lift for parameter in parameters]
        self.lower = None if result is None else codec(result).lower
        self.handler = handler
        self.number = next(_numbers)
        _FUNCTIONS[self.number] = self


class Imports:
    """An interface that the host implements, or with no name, plain functions of a world.

    A handler gets the store's owner, and then the arguments. An exception in it stops the guest, and
    comes out of the call that entered the guest.
    """

    def __init__(self, name: str | None) -> None:
        self.name = name
        self.functions: dict[str, _HostFunction] = {}
        self.resources: dict[str, wit.Resource] = {}

    def define(
        self, name: str, *parameters: wit.Type, result: wit.Type | None = None
    ) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self.functions[name] = _HostFunction(parameters, result, handler)
            return handler

        return register


class Program:
    """A linked component. It gets all of WASI 0.2, which `imports` add to or take over in part."""

    def __init__(self, code: Code, imports: Iterable[Imports] = (), *, http: bool = False) -> None:
        self.code = code
        self.http = http
        self.memories: list[tuple[int, int]] | None = None
        """Where a fresh store keeps its linear memories. The first instance finds out."""
        self.image: MemoryImage | None = None
        """What rewinds an instance's memory, if that can be done."""
        self._exports: dict[tuple[str | None, str], int] = {}
        self.linker = capi.linker_new(code.engine.pointer)
        capi.linker_allow_shadowing(self.linker, True)
        capi.check(capi.linker_add_wasi(self.linker))
        if http:
            capi.check(capi.linker_add_http(self.linker))
        with _scope(capi.linker_root(self.linker)) as root:
            for name, module in code.modules.items():
                capi.check(capi.scope_add_module(root, *capi.named(name), module))
            for group in imports:
                if group.name is None:
                    _define(root, group)
                else:
                    with _scope(
                        capi.created(capi.scope_add_instance, root, *capi.named(group.name))
                    ) as scope:
                        _define(scope, group)

    def exports(self, name: str) -> bool:
        try:
            self.export(None, name)
        except capi.WasmError:
            return False
        return True

    def export(self, interface: str | None, name: str) -> int:
        if (interface, name) not in self._exports:
            parent = self.export(None, interface) if interface else None
            index = capi.component_export(self.code.component, parent, *capi.named(name))
            if not index:
                raise capi.WasmError(f"it does not export {name}")
            self._exports[interface, name] = index
        return self._exports[interface, name]


@contextmanager
def _scope(pointer: int) -> Iterator[int]:
    try:
        yield pointer
    finally:
        capi.scope_delete(pointer)


def _define(scope: int, group: Imports) -> None:
    for name, resource in group.resources.items():
        kind = capi.resource_type_new(proxy_type(resource))
        capi.check(capi.scope_add_resource(scope, *capi.named(name), kind, _on_drop, None, None))
        capi.resource_type_delete(kind)
    for name, function in group.functions.items():
        capi.check(capi.scope_add_function(scope, *capi.named(name), _on_call, function.number, None))


@capi.FunctionCallback  # type: ignore[untyped-decorator]
def _on_call(
    number: int, context: int, _: int, arguments: int, count: int, results: int, result_count: int
) -> int | None:
    store, function = CONTEXTS[context], _FUNCTIONS[number]
    scope, store.in_host_call = CallScope(store), True
    try:
        lifts, lower = function.lifts, function.lower
        if count != len(lifts) or result_count != (lower is not None):
            raise capi.WasmError("it declares a function with another signature than its interface has")
        values = []
        for lift in lifts:
            values.append(lift(arguments, scope))
            arguments += SIZE
        result = function.handler(store.owner, *values)
        if lower is not None:
            capi.value_clone(lower(result, scope), results)
        scope.finish()
    except BaseException as error:
        return store.abort(error)
    finally:
        store.in_host_call = False
        if scope.counted:
            scope.uncount()
    return None


@capi.DestructorCallback  # type: ignore[untyped-decorator]
def _on_drop(_: int, context: int, number: int) -> int | None:
    store = CONTEXTS[context]
    try:
        held = store.pop_proxy(number) if number in store.proxies else None
        if isinstance(held, ResourceHandle):
            store.owner.drop(held)
        elif isinstance(held, HostResource):
            held.drop()
    except BaseException as error:
        return store.abort(error)
    return None
