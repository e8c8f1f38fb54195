"""Choosing the parts of `witbox_guest` that make the standard library work in a component."""

from importlib.util import find_spec
from pathlib import Path

from witbox_registry.build.python.modules import GUEST
from witbox_registry.build.sources import source_files
from witbox_registry.errors import WitboxError
from witbox_registry.needs import Needs

_LAYER = f"{GUEST}._stdlib"
_HTTP_CLIENTS = ("http.client", "httpx", "urllib.request", "urllib3", "xmlrpc.client")
_PROCESS_STARTERS = (
    *("asyncio.create_subprocess_exec", "asyncio.create_subprocess_shell", "asyncio.subprocess"),
    *("os.popen", "os.system", "subprocess"),
)
TIME_MODULES = {"datetime", "logging", "time", "zoneinfo"}
"""Code that imports one of these may need the time zones."""


def choose_adapters(mentioned: set[str], needs: Needs) -> list[str]:
    """The modules to load before the author's code. Two of them add imports, so they must be of use."""
    chosen = [_LAYER]
    if _mentions_any(mentioned, _HTTP_CLIENTS):
        chosen.append(f"{_LAYER}.network")
    if needs.spawn and _mentions_any(mentioned, _PROCESS_STARTERS):
        chosen.append(f"{_LAYER}.children")
    return chosen


def time_zone_files() -> dict[str, bytes]:
    """The `tzdata` package, from this environment so that a build needs no index for it."""
    spec = find_spec("tzdata")
    if spec is None or spec.origin is None:
        raise WitboxError("This copy of witbox lacks tzdata. Install witbox again.")
    files = source_files(Path(spec.origin).parent)
    return {f"tzdata/{name}": path.read_bytes() for name, path in files.items()}


def _mentions_any(mentioned: set[str], names: tuple[str, ...]) -> bool:
    prefixes = tuple(f"{name}." for name in names)
    return any(f"{dotted}.".startswith(prefixes) for dotted in mentioned)
