"""Things that only a component can do, since Python can't make or use WASI's own resources.

The helper is instantiated on demand beside a guest, in the same store, and sees WASI unshadowed.
"""

from functools import cache
from pathlib import Path

from witbox._runtime.code import from_text
from witbox._runtime.context import ResourceHandle
from witbox._runtime.engine import Engine
from witbox._runtime.program import Program
from witbox._runtime.store import Export, Store
from witbox_registry.wit import types as wit

POLLABLE = wit.Handle(wit.Resource("wasi:io/poll", "pollable"), owned=False)

_POLL = Export(None, "poll", wit.List(POLLABLE), result=wit.List(wit.U32))
_DRAIN_STDIN = Export(None, "drain-stdin", result=wit.U64)


def poll(store: Store, pollables: list[ResourceHandle]) -> list[int]:
    """WASI's `poll`, in slices: a tick doesn't wake a guest that waits, so it must wake by itself."""
    ready: list[int] = store.instance(_helper(store.engine)).call(_POLL, pollables)
    return ready


def drain_stdin(store: Store) -> int:
    """Count the bytes up to the end of standard input. WASI has read some of them ahead."""
    count: int = store.instance(_helper(store.engine)).call(_DRAIN_STDIN)
    return count


@cache
def _helper(engine: Engine) -> Program:
    return Program(from_text(engine, Path(__file__).with_suffix(".wat").read_text()))
