"""Turning a folder with a witbox.toml into a package."""

from pathlib import Path

from witbox_registry.build.sources import source_digest
from witbox_registry.progress import QUIET, Progress

__all__ = ["build", "source_digest"]


def build(folder: Path, progress: Progress = QUIET) -> Path:
    """Build the package unless it is up to date, and return its dist/NAME-VERSION.wasm."""
    from witbox_registry.build.package import build_package

    return build_package(Path(folder), progress)
