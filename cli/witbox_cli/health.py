"""Checking that witbox works on this machine. Each check does the real thing, and none hides another."""

import errno
import platform
import resource
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from witbox import CannotWrite, Limits, Prepared, Sandbox
from witbox_registry.cache import cache_size
from witbox_registry.errors import WitboxError
from witbox_registry.home import cache_folder, home_folder
from witbox_registry.indexes.settings import IndexSettings, all_indexes
from witbox_registry.install.planning import plan_from_file
from witbox_registry.opening import open_index
from witbox_registry.progress import Progress
from witbox_registry.signing import keys
from witbox_registry.standard import standard_packages

_EXTRAS = {
    "mcp": "mcp",
    "langchain": "langchain_core",
    "pydantic-ai": "pydantic_ai",
    "s3": "boto3",
    "deepagents": "deepagents",
    "opentelemetry": "opentelemetry",
}


@dataclass(frozen=True)
class Finding:
    subject: str
    ok: bool
    detail: str


def examine(sandbox_file: Path | None, *, found: bool, offline: bool, progress: Progress) -> list[Finding]:
    checks: dict[str, Callable[[], str]] = {
        "versions": _versions,
        "extras": _extras,
        "home": lambda: _writable(home_folder(), "WITBOX_HOME"),
        "cache": partial(_cache, progress),
        "open files": _open_files,
        "standard set": partial(_standard_set, progress),
        "runtime": partial(_runtime, progress),
        "keys": _keys,
    }
    if sandbox_file:
        checks["sandbox"] = partial(_sandbox, sandbox_file, found, progress)
    return [*(_attempt(subject, check) for subject, check in checks.items()), *_indexes(offline)]


def _attempt(subject: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(subject, True, check())
    except (WitboxError, OSError) as error:
        return Finding(subject, False, str(error))


def _versions() -> str:
    return (
        f"witbox {version('witbox')}, wasmtime {version('wasmtime')}, "
        f"Python {platform.python_version()}, {platform.system()} {platform.machine()}"
    )


def _extras() -> str:
    return ", ".join(f"{extra}: {'yes' if find_spec(module) else 'no'}" for extra, module in _EXTRAS.items())


def _writable(folder: Path, variable: str) -> str:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"x")
    except OSError as error:
        if error.errno in (errno.EROFS, errno.EACCES) and folder.is_dir():
            return f"{folder}, read-only"  # The checks that follow show whether it has all that is needed.
        raise WitboxError(
            f"Cannot write in {folder}: {error.strerror}. Fix that, or set {variable} to another folder."
        ) from None
    return str(folder)


def _cache(progress: Progress) -> str:
    place = _writable(cache_folder(), "WITBOX_CACHE")
    with suppress(CannotWrite):  # With no packages, this only checks that the cache can be trusted.
        Prepared(standard=False, progress=progress).compile()
    return f"{place}, {cache_size() / 1e6:,.1f} MB"


def _open_files() -> str:
    allowed, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if allowed == resource.RLIM_INFINITY:
        return "no limit"
    if allowed <= Limits().files:
        raise WitboxError(
            f"Only {allowed} may be open, and one sandbox can use them all. Run `ulimit -n 4096`."
        )
    return f"up to {allowed:,}"


def _standard_set(progress: Progress) -> str:
    packages = standard_packages(progress)
    for package in packages.values():
        package.verify()
    return f"{len(packages)} packages, intact"


def _runtime(progress: Progress) -> str:
    with Sandbox(progress=progress) as box:
        result = box.run("echo $((6 * 7)) > answer; cat answer")
    if result.stdout != "42\n":
        raise WitboxError(f"A test script failed: {result.stderr.strip()}. Try `witbox cache clean`.")
    return "ran a script"


def _keys() -> str:
    files = keys.key_files().values()
    for file in files:
        keys.PrivateKey.load(file)
        if file.stat().st_mode & 0o077:
            raise WitboxError(f"{file} is open to other users. Run `chmod 600` on it.")
    return f"{len(files)}, private" if files else "none yet; the first publish makes one"


def _sandbox(file: Path, found: bool, progress: Progress) -> str:
    plan = plan_from_file(file, found=found, progress=progress)
    Prepared.from_plan(plan, progress=progress)
    for source in plan.secrets.values():
        source.value()
    return f"{file}, {len(plan.packages)} packages"


def _indexes(offline: bool) -> list[Finding]:
    try:
        indexes = all_indexes()
    except (WitboxError, OSError) as error:
        return [Finding("indexes", False, str(error))]
    return [_attempt(f"index {name}", partial(_index, index, offline)) for name, index in indexes.items()]


def _index(index: IndexSettings, offline: bool) -> str:
    if offline and index.scheme != "file":
        return f"{index.location}, not contacted"
    with open_index(index) as client:
        return f"{index.location}, {len(client.catalog()):,} packages"
