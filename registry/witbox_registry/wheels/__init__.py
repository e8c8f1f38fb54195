"""Fetching pure-Python packages, as wheels, through pip and wherever pip is set up to look."""

import hashlib
import os
import re
import subprocess
import sys
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from urllib.parse import unquote, urlsplit

from witbox_registry.errors import WitboxError
from witbox_registry.home import cache_folder
from witbox_registry.names import Digest, quoted
from witbox_registry.progress import QUIET, Progress
from witbox_registry.wheels import pip_launcher

EXTENSION_SUFFIX = ".cpython-314-wasm32-wasi.so"
GUEST_PYTHON = "3.14"
MAX_UNPACKED = 256 << 20
TIME_LIMIT = 600

# A source distribution would run its own code on this machine, so only wheels will do.
_PURE_WHEELS = ("--only-binary=:all:", "--platform=wasi_0_0_0_wasm32", "--implementation=cp", "--abi=cp314")
# pip takes a requirement for a path if it looks like one, as `a.zip` and `a===/../b` do.
_LIKE_A_PATH = r"[/\\]|\.(whl|zip|tar|tgz|tbz|txz|tlz|tar\.\w+)(\[.*\])?$"
_GUEST_MARKERS = {
    "python_version": GUEST_PYTHON,
    "python_full_version": f"{GUEST_PYTHON}.0",
    "sys_platform": "wasi",
    "platform_system": "wasi",
    "platform_machine": "wasm32",
    "os_name": "posix",
}


@dataclass(frozen=True)
class Wheel:
    path: Path

    @property
    def name(self) -> str:
        return re.sub(r"[_.]+", "-", self.path.name.split("-")[0]).lower()

    @property
    def version(self) -> str:
        return self.path.name.split("-")[1]

    @property
    def digest(self) -> Digest:
        return Digest.of(self.path.read_bytes())

    def files(self) -> dict[str, bytes]:
        """What installing it would put on the import path, by relative path."""
        try:
            with zipfile.ZipFile(self.path) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED:
                    raise WitboxError(f"{self.path.name} unpacks to more than {MAX_UNPACKED >> 20} MiB.")
                places = {
                    entry: self._place(entry.filename) for entry in archive.infolist() if not entry.is_dir()
                }
                return {place: archive.read(entry) for entry, place in places.items() if place}
        except zipfile.BadZipFile:
            raise WitboxError(f"{self.path} is damaged. Delete its folder, and try again.") from None

    def _place(self, name: str) -> str:
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or "\\" in name or not path.parts:
            raise WitboxError(f"{self.path.name} has a file outside its own folder: {quoted(name)}.")
        if not path.parts[0].endswith(".data"):
            return str(path)
        return "/".join(path.parts[2:]) if path.parts[1:2] in (("purelib",), ("platlib",)) else ""


def fetch_wheels(
    requirements: Sequence[str], progress: Progress = QUIET, *, offline: bool = False, refresh: bool = False
) -> list[Wheel]:
    """The wheels for these requirements and their own, sorted by name.

    The answer for one list of requirements is cached until `refresh`.
    """
    wanted = sorted(filter(None, map(_for_the_guest, requirements)))
    if not wanted:
        return []
    folder = (
        cache_folder() / "wheels" / hashlib.sha256(repr([GUEST_PYTHON, *wanted]).encode()).hexdigest()[:32]
    )
    if refresh or not any(folder.glob("*.whl")):
        if offline:
            raise WitboxError(f"{', '.join(wanted)}: not in the cache. Try again without --offline.")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with (
            progress.step(f"Fetching {', '.join(wanted)}"),
            TemporaryDirectory(dir=folder.parent) as temporary,
        ):
            draft = Path(temporary, "new")
            _download(wanted, draft)
            with suppress(FileNotFoundError):
                folder.rename(Path(temporary, "old"))
            with suppress(OSError):  # Another build got there first, with the same wheels.
                draft.rename(folder)
    return sorted(map(Wheel, folder.glob("*.whl")), key=lambda wheel: wheel.name)


def _for_the_guest(text: str) -> str:
    """The requirement without its marker. Empty if that marker leaves out the guest."""
    from packaging.requirements import Requirement

    try:
        requirement = Requirement(text)
        marker, requirement.marker = requirement.marker, None
        applies = marker is None or marker.evaluate(_GUEST_MARKERS)
        is_wheel = requirement.url and _is_wheel_address(requirement.url)
    except (ValueError, KeyError):
        raise WitboxError(f'{quoted(text)} is not a requirement. Write one such as "markdown>=3".') from None
    if requirement.url and not is_wheel:
        raise WitboxError(f"{quoted(text)} is not the address of a wheel. Build the wheel, and name that.")
    if not requirement.url and re.search(_LIKE_A_PATH, str(requirement), re.IGNORECASE):
        raise WitboxError(f'{quoted(text)} names a file. Name a package, such as "markdown>=3".')
    return str(requirement) if applies else ""


def _is_wheel_address(url: str) -> bool:
    parts = urlsplit(url)
    if parts.scheme == "file":
        return parts.path.endswith(".whl") and os.path.isfile(unquote(parts.path))
    return parts.scheme in ("http", "https") and parts.path.endswith(".whl")


def _download(requirements: list[str], folder: Path) -> None:
    done = _pip(
        "download", *_PURE_WHEELS, f"--python-version={GUEST_PYTHON}", f"--dest={folder}", *requirements
    )
    if done.returncode == 0:
        return
    if pip_launcher.REFUSAL in done.stderr:
        raise WitboxError(
            f"Fetching {', '.join(requirements)} would build a dependency from source, and so run its code "
            "on this machine. Use packages whose dependencies are all wheels."
        )
    missing = re.search(r"No matching distribution found for (([\w.-]+).*)", done.stderr)
    if missing is None:
        raise WitboxError(f"pip could not fetch {', '.join(requirements)}:\n{done.stderr.strip()[-2000:]}")
    raise WitboxError(_why_missing(missing[1].strip(), missing[2]))


def _why_missing(requirement: str, name: str) -> str:
    from packaging.requirements import Requirement

    listed = re.search(r"Available versions: (.*)", _pip("index", "versions", name).stdout)
    if listed is None:
        return f"pip finds no package called {name}. Check its spelling, and that pip can reach its index."
    if not any(Requirement(requirement).specifier.filter(listed[1].split(", "))):
        return f"No release matches {requirement}. The newest is {listed[1].partition(',')[0]}."
    return (
        f"{requirement} has no pure-Python wheel. A package with native code can't run in WebAssembly: "
        "use a pure-Python one instead."
    )


def _pip(*arguments: str) -> subprocess.CompletedProcess[str]:
    # In an empty folder, where no name in a wheel's metadata can turn out to be a file.
    pip = [sys.executable, "-P", pip_launcher.__file__, "--disable-pip-version-check", "--no-input"]
    try:
        with TemporaryDirectory() as empty:
            return subprocess.run(
                [*pip, *arguments],
                cwd=empty,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                env={**os.environ, "NO_COLOR": "1"},
                timeout=TIME_LIMIT,
            )
    except subprocess.TimeoutExpired:
        raise WitboxError(
            f"pip did not finish in {TIME_LIMIT} seconds. Check that it can reach its index."
        ) from None
