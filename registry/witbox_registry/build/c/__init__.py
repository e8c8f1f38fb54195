"""Compiling a C program to a command, with the zig that builds native Python libraries."""

import subprocess
import tempfile
from pathlib import Path

from witbox_registry.binary.preview1 import as_component
from witbox_registry.build.settings import Settings
from witbox_registry.errors import WitboxError
from witbox_registry.manifest import PackageFile
from witbox_registry.native.folders import native_cache
from witbox_registry.native.pins import pins
from witbox_registry.native.programs import environment
from witbox_registry.progress import Progress

_FLAGS = (
    *("--target=wasm32-wasi", "-O2", "-UNDEBUG", "-s", "-Wl,-z,stack-size=8388608"),
    *(f"-D_WASI_EMULATED_{part}" for part in ("SIGNAL", "PROCESS_CLOCKS", "MMAN", "GETPID")),
)
_SHOWN_LINES = 40


def make_component(package: PackageFile, settings: Settings, progress: Progress, *, offline: bool) -> bytes:
    zig = pins().tools["ziglang"].installed(progress, offline) / "ziglang" / "zig"
    with tempfile.TemporaryDirectory() as work:
        output = Path(work, "program.wasm")
        includes = (f"-I{folder}" for folder in (package.folder.resolve(), *settings.paths))
        # Ours go first, or the linker takes libc's chdir.
        sources = (*sorted(Path(__file__).parent.glob("*.c")), *settings.files)
        # zig builds its libc in the first of these, once.
        caches = {"ZIG_GLOBAL_CACHE_DIR": str(native_cache().resolve() / "zig"), "ZIG_LOCAL_CACHE_DIR": work}
        done = subprocess.run(
            [zig.resolve(), "cc", *_FLAGS, *includes, *settings.flags, *sources, "-o", output],
            cwd=package.folder,
            env=environment(Path(work, "bin")) | caches,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        said = "\n".join(done.stdout.splitlines()[:_SHOWN_LINES])
        if done.returncode or not output.exists():
            raise WitboxError(f"{package.manifest.name} did not compile:\n{said}")
        if said:
            progress.notice(said)
        return as_component(output.read_bytes(), str(package.manifest.name), reads_pwd=True)
