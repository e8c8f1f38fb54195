"""The commands `witbox` and `pip`, through which a script asks the host to find and install things."""

import os
from collections.abc import Callable, Sequence
from functools import partial

from witbox._errors import Denied
from witbox._kernel.installing import install_for_script
from witbox._kernel.process import Process
from witbox._kernel.statuses import DENIED, USAGE
from witbox._kernel.tool_command import Outcome, report, words_of
from witbox._setup import script_installs
from witbox._setup.install_list import PYTHON
from witbox_registry.errors import WitboxError
from witbox_registry.home import cache_folder, home_folder

_MAX_HITS = 50
_HARMLESS_FLAGS = ("-q", "--quiet", "-y", "--yes", "--user", "--no-cache-dir", "--break-system-packages")
"""They choose nothing here, and scripts give them by habit."""

_WITBOX_USAGE = """Usage: witbox search [WORD]...
       witbox install NAME[@RANGE]...
Find or install the packages that this sandbox's owner allows.
"""
_PIP_USAGE = """Usage: pip install NAME[==VERSION]...
       pip list
Install or list the Python libraries that this sandbox's owner allows.
"""


def run_installer(process: Process) -> int:
    """Run either command. A journal has the whole outcome, since it depends on the catalogue and the list."""
    words = words_of(process)
    command = _pip if process.name.startswith("pip") else _witbox
    work = partial(_outcome, process, command, words)
    return report(process, *process.tracer.effect(f"run {process.name} with", words, work))


def _outcome(process: Process, command: Callable[[Process, list[str]], Outcome], words: list[str]) -> Outcome:
    try:
        return command(process, words)
    except Denied as denial:
        process.run.deny(process, " ".join([process.name, *words])[:200], str(denial))
        return DENIED, _lines(str(denial))
    except WitboxError as error:
        message = str(error).replace(str(home_folder()), "$WITBOX_HOME")
        return 1, _lines(f"{process.name}: {message.replace(str(cache_folder()), '$WITBOX_CACHE')}")


def _witbox(process: Process, words: list[str]) -> Outcome:
    allowed = process.resources.setup.installs
    match words:
        case ["search", "--command", command]:
            return _hint(script_installs.hint_for_command(command, allowed))
        case ["search", "--module", module]:
            return _hint(script_installs.hint_for_module(module, allowed))
        case ["search", *wanted] if not any(word.startswith("-") for word in wanted):
            return _search(process, wanted)
        case ["install", *names] if not _asks_for_help(names):
            return _install(process, names, "") or (USAGE, _WITBOX_USAGE.encode())
    return 0 if _asks_for_help(words) else USAGE, _WITBOX_USAGE.encode()


def _pip(process: Process, words: list[str]) -> Outcome:
    match [word for word in words if word not in _HARMLESS_FLAGS]:
        case ["install", *names] if not _asks_for_help(names):
            return _install(process, names, f"{PYTHON}:") or (USAGE, _PIP_USAGE.encode())
        case ["list" | "freeze" as style]:
            wheels, separator = process.resources.setup.plan.lock.wheels, " " if style == "list" else "=="
            return 0, _lines(*(f"{one.name}{separator}{one.version}" for one in wheels))
    return 0 if _asks_for_help(words) else USAGE, _PIP_USAGE.encode()


def _install(process: Process, words: Sequence[str], prefix: str) -> Outcome | None:
    """Give None if there is no name to install."""
    _require_grant(process)
    if not (names := [prefix + word for word in words if word not in _HARMLESS_FLAGS]):
        return None
    return 0, _lines(*install_for_script(process, names))


def _search(process: Process, words: Sequence[str]) -> Outcome:
    _require_grant(process)
    allowed = process.resources.setup.installs
    hits = process.call_out(partial(script_installs.search, words, allowed))
    if not hits:
        return 1, _lines(
            f"Nothing matches among what this sandbox may install: {', '.join(allowed) or 'nothing'}."
        )
    lines = [f"{hit.name}  {hit.version}  {' '.join(hit.description.split())}" for hit in hits[:_MAX_HITS]]
    more = [f"There are {len(hits) - _MAX_HITS:,} more. Give more words."] if len(hits) > _MAX_HITS else []
    return 0, _lines(*lines, *more)


def _require_grant(process: Process) -> None:
    """It is checked here and not at the start, so that any package may ask for a hint."""
    if refuser := process.authority.refuser("spawn", [process.name]):
        raise Denied(f"{refuser.name} may not start {process.name}: that is not in its `spawn` grant.")


def _hint(line: str | None) -> Outcome:
    return (0, _lines(line)) if line else (1, b"")


def _asks_for_help(words: Sequence[str]) -> bool:
    return "--help" in words or "-h" in words


def _lines(*lines: str) -> bytes:
    return os.fsencode("".join(f"{line}\n" for line in lines))
