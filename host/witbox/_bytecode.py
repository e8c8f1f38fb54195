"""Compiling a sandbox's installed Python packages to bytecode, once.

Only the guest's own Python can do that, so it is done in a sandbox that has nothing else to do. Scripts never
write bytecode themselves, since other sandboxes would then run what they wrote.
"""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from witbox._limits import Limits
from witbox._setup import Setup
from witbox_registry.atomic import locked, write_atomically
from witbox_registry.home import cache_folder
from witbox_registry.names import Digest
from witbox_registry.sandbox.site_packages import GUEST_FOLDER, Site

_BATCH = 100
_WORKERS = min(4, os.cpu_count() or 1)
_LIMITS = Limits(timeout=300, memory=1 << 30, output=1 << 30)
_COMPILER = """
import importlib.util, json, marshal, sys
NEVER_STALE = importlib.util.MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)
for path, source in json.load(sys.stdin):
    try:
        compiled = NEVER_STALE + marshal.dumps(compile(source.encode("latin-1"), path, "exec"))
    except (SyntaxError, ValueError, RecursionError):
        compiled = b""
    print(compiled.hex(), flush=True)
"""


def compile_site(setup: Setup, open_sandbox: Callable[..., Any]) -> None:
    """Add the bytecode, from the cache where it can. `open_sandbox` is `Sandbox`, which is a layer above."""
    site, progress = setup.plan.site, setup.progress
    if site is None or site.has_bytecode() or not os.access(site.folder, os.W_OK):
        return
    cache = cache_folder() / "wheels" / "bytecode-314"
    with locked(site.lock_file):
        if site.has_bytecode():
            return
        names = {_key(site, name): name for name in _sources(site)}
        missing = [key for key in names if not (cache / key).exists()]
        batches = [
            {key: names[key] for key in missing[at : at + _BATCH]} for at in range(0, len(missing), _BATCH)
        ]
        if batches:
            from concurrent.futures import ThreadPoolExecutor

            pool = ThreadPoolExecutor(_WORKERS)
            with progress.step("Compiling Python packages", len(batches)) as advance:
                try:
                    for _ in pool.map(partial(_compile, site, cache, open_sandbox), batches):
                        advance(1)
                finally:
                    pool.shutdown(cancel_futures=True)
        compiled = ((site.folder / name, cache / key) for key, name in names.items())
        site.add_bytecode((source, path.read_bytes()) for source, path in compiled if _has_content(path))


def _sources(site: Site) -> Iterator[str]:
    for path in sorted(site.folder.rglob("*.py")):
        name = path.relative_to(site.folder)
        if (
            "tests" not in name.parts and path.is_file()
        ):  # Few import them, and they can be half of a package.
            yield str(name)


def _key(site: Site, name: str) -> str:
    return Digest.of(os.fsencode(name) + b"\0" + (site.folder / name).read_bytes()).hex


def _has_content(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _compile(site: Site, cache: Path, open_sandbox: Callable[..., Any], names: Mapping[str, str]) -> None:
    """A source that can't be compiled gets an empty file, and is imported as though it had no bytecode."""
    sources = {
        key: (f"{GUEST_FOLDER}/{name}", (site.folder / name).read_bytes().decode("latin-1"))
        for key, name in names.items()
    }
    with open_sandbox(limits=_LIMITS) as box:
        box.write("compiler.py", _COMPILER)
        while sources:
            result = box.run("python -I -W ignore compiler.py", stdin=json.dumps(list(sources.values())))
            lines = result.stdout.split("\n")[:-1]
            for key, line in zip(sources, lines, strict=False):
                write_atomically(cache / key, bytes.fromhex(line))
            sources = dict(list(sources.items())[len(lines) + 1 :])  # Skip the one that made it trap, if any.
