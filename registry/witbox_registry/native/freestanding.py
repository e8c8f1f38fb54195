"""Compiling an extension module from one C file that needs neither Python's headers nor the C library's."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from witbox_registry.errors import WitboxError
from witbox_registry.native.pins import pins
from witbox_registry.native.programs import environment
from witbox_registry.progress import Progress


def compile_module(source: Path, progress: Progress, *, offline: bool = False) -> bytes:
    """The module's shared library. Only the compiler is downloaded, and it has no setting up to do."""
    flags, source = pins().flags, source.resolve()
    folder = pins().tools["ziglang"].installed(progress, offline) / "ziglang"
    headers = ["-ffreestanding", "-isystem", str(folder / "lib" / "include")]
    steps = [
        ["clang", *flags["all"], "-msimd128", *headers, "-c", str(source), "-o", "module.o"],
        [
            "wasm-ld",
            *flags["link"],
            f"--export=PyInit_{source.name.partition('.')[0]}",
            "module.o",
            "-o",
            "module.so",
        ],
    ]
    with TemporaryDirectory(prefix="witbox-compile-") as temporary:
        for step in steps:
            done = subprocess.run(
                [folder / "zig", *step],
                cwd=temporary,
                env=environment(Path(temporary, "bin")),
                capture_output=True,
                encoding="utf-8",
                errors="replace",
            )
            if done.returncode != 0:
                raise WitboxError(f"Cannot compile {source}:\n{done.stderr.strip()}")
        return Path(temporary, "module.so").read_bytes()
