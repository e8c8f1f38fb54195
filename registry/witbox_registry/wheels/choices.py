"""Remembering which wheels were chosen for a list of requirements, so that asking again needs no index."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from witbox_registry import native
from witbox_registry.atomic import write_atomically
from witbox_registry.document import parse_json
from witbox_registry.errors import WitboxError
from witbox_registry.home import cache_folder
from witbox_registry.names import Digest
from witbox_registry.progress import Progress
from witbox_registry.wheels.pins import Pin, pins_table, read_pins

FORMAT = 1
_PIP_VARIABLES = ("CONFIG_FILE", "CONSTRAINT", "EXTRA_INDEX_URL", "FIND_LINKS", "INDEX_URL", "NO_INDEX")


def choose(
    requirements: Sequence[str],
    progress: Progress,
    preferred: Sequence[Pin] = (),
    *,
    offline: bool = False,
    refresh: bool = False,
) -> tuple[Pin, ...]:
    """Pins for the requirements and their own. Those in `preferred` stay if they fit. Nothing is built."""
    path = _record(requirements, preferred)
    choice = _remembered(path) if offline or not refresh else None
    if choice is None:
        from witbox_registry.wheels.releases import Releases
        from witbox_registry.wheels.requirements import read_requirements
        from witbox_registry.wheels.resolver import choose_releases

        wants = read_requirements(requirements)
        with progress.step("Choosing Python packages"), Releases(progress, offline=offline) as releases:
            choice = choose_releases(wants, preferred, releases)
        # The best in the cache need not be the best there is, and the file at an address may change.
        if not offline and not names_local_files(requirements):
            _remember(path, *choice)
    pins, notices = choice
    for notice in notices:
        progress.notice(notice)
    return pins


def exact_requirements(requirements: Sequence[str], pins: Sequence[Pin]) -> tuple[str, ...]:
    """Requirements that only these pins meet, and that `choose` then answers without an index."""
    exact = (*requirements, *(pin.requirement for pin in pins))
    if _remembered(path := _record(exact, ())) is None:
        _remember(path, pins, ())
    return exact


def names_local_files(requirements: Sequence[str]) -> bool:
    from witbox_registry.wheels.requirements import read_requirements

    return any(want.url and want.url.startswith("file:") for want in read_requirements(requirements))


def are_current(pins: Sequence[Pin]) -> bool:
    """Whether this release of witbox still has the recipes that they name."""
    return all(
        (recipe := native.recipes().get(pin.name)) and recipe.digest == pin.digest
        for pin in pins
        if pin.source == "recipe"
    )


def named_recipes(requirements: Sequence[str]) -> list[Digest]:
    """The digests of the recipes that the requirements name directly."""
    from witbox_registry.wheels.requirements import read_requirements

    names = {want.name for want in read_requirements(requirements)}
    return [recipe.digest for name, recipe in native.recipes().items() if name in names]


def _record(requirements: Sequence[str], preferred: Sequence[Pin]) -> Path:
    question = [
        sorted(requirements),
        pins_table(preferred),
        sorted((name, recipe.version) for name, recipe in native.recipes().items()),
        [os.environ.get(f"PIP_{name}") for name in _PIP_VARIABLES],
    ]
    return cache_folder() / "wheels" / "choices" / f"{Digest.of(json.dumps(question).encode()).hex}.json"


def _remember(path: Path, pins: Sequence[Pin], notices: Sequence[str]) -> None:
    record = {"format": FORMAT, "wheels": pins_table(pins), "notices": notices}
    write_atomically(path, json.dumps(record).encode())


def _remembered(path: Path) -> tuple[tuple[Pin, ...], tuple[str, ...]] | None:
    with suppress(OSError, WitboxError):
        record = parse_json(path.read_bytes(), path.name)
        record.check_format(FORMAT)
        fields = record.fields("format", "wheels", "notices")
        if are_current(pins := read_pins(fields["wheels"])):
            return pins, fields["notices"].each(str)
    return None
