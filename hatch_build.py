"""Builds what the distribution bundles: the shared WIT, a signed index of the standard set, and components/.

Hatchling runs this for a wheel and for an editable install. In a checkout, `python hatch_build.py` rebuilds
the standard packages that changed, and `python hatch_build.py sh jq` only those that it names.
"""

import os
import shutil
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT = Path(__file__).resolve().parent
BUNDLED = ROOT / "registry" / "witbox_registry" / "_bundled"
IMPORT_PATH = ("registry", "index", "components/guest")
NOT_BUNDLED = ("js",)  # It is a port under another name.
NOT_SOURCE = {"__pycache__", "dist", "node_modules"}


class BundleHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            # An index that has been updated in place keeps old pieces, as the bases of newer ones.
            shutil.rmtree(BUNDLED / "index", ignore_errors=True)
        bundle()
        if version != "editable":
            build_data["force_include"] |= _component_sources()


def bundle(names: Sequence[str] = ()) -> None:
    """With `names`, build only those, and take the last good build of each other package."""
    sys.path[:0] = [str(ROOT / folder) for folder in IMPORT_PATH]
    from filelock import FileLock

    folders = {
        path.parent.name: path.parent
        for path in sorted(ROOT.glob("components/*/witbox.toml"))
        if path.parent.name not in NOT_BUNDLED
    }
    if unknown := [name for name in names if name not in folders]:
        sys.exit(f"{unknown[0]} is not a bundled package. Choose from {', '.join(folders)}.")
    BUNDLED.mkdir(exist_ok=True)
    lock = FileLock(BUNDLED / ".lock")
    with lock:
        _copy_wit()
        if not (BUNDLED / "components").is_symlink():  # So that a checkout's edits take effect at once.
            (BUNDLED / "components").symlink_to(os.path.relpath(ROOT / "components", BUNDLED))
    # One build already keeps a few cores busy, and takes half a gigabyte.
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        failures = list(filter(None, pool.map(_build, [folders[name] for name in names or folders])))
    if failures:
        sys.exit("\n\n".join(failures))
    with lock:
        _write_index([output for folder in folders.values() if (output := _last_build(folder))])


def _copy_wit() -> None:
    from witbox_registry.atomic import write_atomically

    wanted = {BUNDLED / path.relative_to(ROOT): path.read_bytes() for path in ROOT.glob("wit/*/*.wit")}
    for copy, content in wanted.items():
        if not copy.exists() or copy.read_bytes() != content:
            write_atomically(copy, content)
    for stale in set(BUNDLED.glob("wit/*/*.wit")) - set(wanted):
        stale.unlink()


def _component_sources() -> dict[str, str]:
    """Where each source file goes in the wheel. The guest library is there already, as a package."""
    names = (path.relative_to(ROOT) for path in ROOT.glob("components/**/*") if path.is_file())
    return {
        str(ROOT / name): f"witbox_registry/_bundled/{name}"
        for name in names
        if name.parts[1] != "guest" and name.suffix != ".wasm" and not NOT_SOURCE & set(name.parts)
    }


def _build(folder: Path) -> str | None:
    """Return the message if it fails."""
    from witbox_registry.build import build
    from witbox_registry.errors import WitboxError

    try:
        output = build(folder)
    except WitboxError as error:
        return str(error)
    for older in set(output.parent.glob("*.wasm")) - {output}:
        older.unlink()
    return None


def _last_build(folder: Path) -> Path | None:
    return max(folder.glob("dist/*.wasm"), key=lambda path: path.stat().st_mtime, default=None)


def _write_index(outputs: list[Path]) -> None:
    from witbox_index.bundle import write_standard_index
    from witbox_registry.atomic import write_atomically
    from witbox_registry.names import Digest

    components = [output.read_bytes() for output in outputs]
    # Inside the index's folder, so that deleting the index deletes this too.
    receipt = BUNDLED / "index" / ".contents"
    contents = "".join(f"{Digest.of(component)}\n" for component in components).encode()
    if not receipt.exists() or receipt.read_bytes() != contents:
        write_standard_index(BUNDLED / "index", components)
        write_atomically(receipt, contents)


if __name__ == "__main__":
    bundle(sys.argv[1:])
