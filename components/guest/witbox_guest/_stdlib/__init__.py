"""Fills the gaps in WASI's build of the standard library, as soon as it is imported.

The build imports this into every Python component, unless the package asks for the bare library. It adds
`network` and `children` for code that has a use for them, since each adds imports to the component.
"""

import sys
from importlib import import_module

from witbox_guest._stdlib import clock, hooks, renewal, signals, system, threads  # noqa: F401

LOADED_LATER = ("witbox_guest/_stdlib/on_demand", "witbox_guest/_stdlib/stand_ins")
"""What the build must keep the source of."""

_ADAPTERS = {
    "asyncio.unix_events": ("event_loops", "adapt_unix_events"),
    "concurrent.futures": ("processes", "adapt_futures"),
    "concurrent.futures.process": ("processes", "adapt_futures"),
    "hashlib": ("hashing", "adapt_hashlib"),
    "multiprocessing.context": ("processes", "adapt_context"),
    "multiprocessing.pool": ("processes", "adapt_pool"),
    "signal": ("alarms", "adapt_signal"),
    "socket": ("sockets", "adapt_socket"),
    "sqlite3.dbapi2": ("databases", "adapt_dbapi2"),
}

sys.meta_path.insert(0, hooks.Finder())
if "witbox_guest._posix" in sys.modules:
    import_module(f"{__name__}.unix")  # By a computed name, or every component would import witbox:process.
for _name, _adapter in _ADAPTERS.items():
    hooks.adapt(_name, hooks.lazily(*_adapter))
