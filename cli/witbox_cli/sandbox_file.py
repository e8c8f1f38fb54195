"""Which sandbox a command works on: `--sandbox FILE`, or ./sandbox.toml, or just the standard set."""

import argparse
from pathlib import Path

from witbox_registry.indexes.settings import IndexSettings
from witbox_registry.install.planning import plan_for, plan_from_file
from witbox_registry.progress import Progress
from witbox_registry.sandbox.description import SANDBOX_FILE
from witbox_registry.sandbox.plan import Plan


def add_sandbox_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sandbox", type=Path, metavar="FILE", help=f"use this instead of ./{SANDBOX_FILE}")


def sandbox_path(args: argparse.Namespace) -> Path:
    path: Path = args.sandbox or Path(SANDBOX_FILE)
    return path / SANDBOX_FILE if args.sandbox and path.is_dir() else path


def is_found(args: argparse.Namespace) -> bool:
    """Whether the file was merely in the folder, as opposed to named by the user."""
    return args.sandbox is None


def has_sandbox_file(args: argparse.Namespace) -> bool:
    return args.sandbox is not None or sandbox_path(args).exists()


def declared_indexes(args: argparse.Namespace) -> list[IndexSettings]:
    """The [indexes] of the sandbox's file, if there is one."""
    from witbox_registry.sandbox.files import SandboxFiles

    if not has_sandbox_file(args):
        return []
    return list(SandboxFiles.read_existing(sandbox_path(args)).description().indexes.values())


def load_plan(args: argparse.Namespace, progress: Progress, *, mounts: bool = True) -> Plan:
    if not has_sandbox_file(args):
        return plan_for(progress=progress)
    return plan_from_file(
        sandbox_path(args), found=is_found(args), rebuild=True, mounts=mounts, progress=progress
    )
