"""Trying, in the guest, the Linux wheels that a sandbox is to have without their extension modules."""

import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from witbox_registry.atomic import write_atomically
from witbox_registry.build import build
from witbox_registry.errors import WitboxError
from witbox_registry.home import cache_folder
from witbox_registry.manifest import PACKAGE_FILE
from witbox_registry.progress import QUIET, Progress
from witbox_registry.wheels.candidates import HAS_C_CODE
from witbox_registry.wheels.pins import Pin
from witbox_registry.wheels.wheel import Wheel, with_dependencies

_EMPTY_COMMAND = "from witbox_guest import command\n@command\ndef main(argv): pass\n"


def check_linux_wheels(wheels: Sequence[Wheel], progress: Progress) -> None:
    """Refuse any that doesn't import in the guest without its extension modules. A build tries just that."""
    for wheel in wheels:
        if wheel.pin.source != "linux" or _mark(wheel.pin).exists():
            continue
        requires = [f"{each.name} @ {each.path.as_uri()}" for each in with_dependencies([wheel], wheels)]
        manifest = (
            f'[package]\nname = "local:python"\nversion = "0.0.0"\n[build]\nrequires = {json.dumps(requires)}'
        )
        with progress.step(f"Trying {wheel.name} without its C code"), TemporaryDirectory() as folder:
            Path(folder, PACKAGE_FILE).write_text(manifest)
            Path(folder, "app.py").write_text(_EMPTY_COMMAND)
            try:
                build(Path(folder), QUIET)
            except WitboxError as error:
                _, is_refused, reason = str(error).partition(f"{wheel.name} {HAS_C_CODE}")
                raise WitboxError(
                    f"{_chain(wheel, wheels)} {HAS_C_CODE}{reason}" if is_refused else str(error)
                ) from None
        note_checked(wheel.pin)


def note_checked(pin: Pin) -> None:
    write_atomically(_mark(pin), b"")


def _mark(pin: Pin) -> Path:
    return cache_folder() / "wheels" / "checked" / pin.digest.hex


def _chain(wheel: Wheel, wheels: Sequence[Wheel]) -> str:
    """Such as `a needs b, which`, from the project that was asked for down to this one."""
    chain = [wheel]
    while users := [each for each in wheels if each not in chain and chain[0].name in each.needs]:
        chain.insert(0, users[0])
    first, *rest = (each.name for each in chain)
    return first + "".join(f" needs {name}, which" for name in rest)
