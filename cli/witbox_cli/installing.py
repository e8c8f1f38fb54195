"""What the commands that change a sandbox's files share."""

import argparse
from contextlib import suppress

from witbox_cli.sandbox_file import is_found, sandbox_path
from witbox_cli.terminal import TerminalProgress, confirm, say
from witbox_registry.install.installer import Installer
from witbox_registry.install.outcome import Outcome

_VERBS = {"Installed": "install", "Removed": "remove", "Unlisted": "unlist", "Updated": "update"}


def add_yes_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-y", "--yes", action="store_true", help="grant what the packages ask for, and trust the sandbox file"
    )


def installer(args: argparse.Namespace, *, yes: bool = False, offline: bool = False) -> Installer:
    return Installer(sandbox_path(args), is_found(args), yes, offline, confirm, TerminalProgress())


def compile_python(args: argparse.Namespace, outcome: Outcome) -> None:
    """Preparing a sandbox compiles its Python packages. If it can't load yet, its first run will do that."""
    if outcome.after.wheels:
        from witbox import Prepared, WitboxError

        with suppress(WitboxError):
            Prepared.from_file(sandbox_path(args), progress=TerminalProgress())


def report(outcome: Outcome, *, dry_run: bool = False) -> None:
    def tell(done: str, what: str) -> None:
        say(f"{f'Would {_VERBS[done]}' if dry_run else done} {what}")

    changes = outcome.changes()
    for before, after in changes:
        if before and after and before.version != after.version:
            tell("Updated", f"{after.name} from {before.version} to {after.version}")
        elif after and before and before.listed and not after.listed:
            tell("Unlisted", f"{after.key}, which stays as a dependency")
        elif after:
            tell("Installed", after.key + (f" from {after.path}" if after.path else ""))
        elif before:
            tell("Removed", before.key)
    wheels = [wheel for wheel in outcome.after.wheels if wheel not in outcome.before.wheels]
    for wheel in wheels:
        tell("Installed", f"{wheel.name} {wheel.version} for python")
    if not (changes or wheels):
        say("The sandbox is up to date.")
