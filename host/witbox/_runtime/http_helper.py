"""wasmtime's own `wasi:http`, for the host to use in a guest's store. It works as `helper` does.

It sends anywhere, so no guest gets it. The host points it only at itself, to get streams that a guest
can read and write natively.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from witbox._runtime.code import from_text
from witbox._runtime.context import ResourceHandle
from witbox._runtime.engine import Engine
from witbox._runtime.helper import POLLABLE
from witbox._runtime.program import Program
from witbox._runtime.store import Export, Store
from witbox_registry.wit import types as wit


def handle(name: str, *, owned: bool = True) -> wit.Handle:
    return wit.Handle(wit.Resource("wasi:http/types", name), owned)


FIELDS, OUTGOING_BODY, INCOMING_BODY = map(handle, ("fields", "outgoing-body", "incoming-body"))
OWNED_POLLABLE = wit.Handle(POLLABLE.resource, owned=True)

_ENTRIES = wit.List(wit.Tuple((wit.STRING, wit.BYTES)))
_FUTURE = handle("future-incoming-response", owned=False)
_POSTED = wit.Tuple((handle("future-incoming-response"), wit.Option(OUTGOING_BODY)))

_MAKE_FIELDS = Export(None, "make-fields", _ENTRIES, result=FIELDS)
_TAKE_FIELDS = Export(None, "take-fields", FIELDS, result=_ENTRIES)
_POST = Export(None, "post", wit.STRING, wit.STRING, wit.BOOL, result=_POSTED)
_FINISH = Export(None, "finish", OUTGOING_BODY, _ENTRIES, result=wit.Result(None, None))
_SUBSCRIBE = Export(None, "subscribe", _FUTURE, result=OWNED_POLLABLE)
_RECEIVE = Export(None, "receive", _FUTURE, result=wit.Option(wit.Result(INCOMING_BODY, None)))


class HttpHelper:
    """Makes and uses wasmtime's HTTP resources in one store."""

    def __init__(self, store: Store) -> None:
        self._call = store.instance(_program(store.engine)).call

    def make_fields(self, entries: Sequence[tuple[str, bytes]]) -> ResourceHandle:
        """Make fields that are immutable. It traps on a header that WASI refuses."""
        fields: ResourceHandle = self._call(_MAKE_FIELDS, entries)
        return fields

    def take_fields(self, fields: ResourceHandle) -> list[tuple[str, bytes]]:
        return [(name, value) for name, value in self._call(_TAKE_FIELDS, fields)]

    def post(
        self, authority: str, path: str, *, has_body: bool
    ) -> tuple[ResourceHandle, ResourceHandle | None]:
        """Start a request, and give its future response and its outgoing body."""
        future, body = self._call(_POST, authority, path, has_body)
        return future, body

    def finish(self, body: ResourceHandle, trailers: Sequence[tuple[str, bytes]]) -> bool:
        """End a request's body, and say whether that worked."""
        return "ok" in self._call(_FINISH, body, trailers)

    def subscribe(self, future: ResourceHandle) -> ResourceHandle:
        pollable: ResourceHandle = self._call(_SUBSCRIBE, future)
        return pollable

    def receive(self, future: ResourceHandle) -> dict[str, Any] | None:
        """None for now, or a result with the response's incoming body."""
        outcome: dict[str, Any] | None = self._call(_RECEIVE, future)
        return outcome


@cache
def _program(engine: Engine) -> Program:
    return Program(from_text(engine, Path(__file__).with_suffix(".wat").read_text()), http=True)
