"""Setting up the compiler in the cache: zig, Python's headers, and the libraries that every module links."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

from witbox_registry.native.compiler import GUEST_CPP_LIBRARIES, GUEST_LIBRARIES, Compiler, Language
from witbox_registry.native.folders import locked, made_once, native_cache
from witbox_registry.native.ninja import run_ninja, write_ninja_file
from witbox_registry.native.pins import FOLDER, pins
from witbox_registry.native.programs import run
from witbox_registry.progress import Progress

_TITLE = "Setting up the C compiler"


def set_up_compiler(language: Language, exceptions: bool, progress: Progress, offline: bool) -> Compiler:
    """A compiler that can link `language`. The first call downloads about 130 MB."""
    tools = pins().tools
    support = native_cache() / "toolchain" / pins().digest.hex[:16]
    compiler = Compiler(
        zig=tools["ziglang"].installed(progress, offline) / "ziglang" / "zig",
        ninja=next(tools["ninja"].installed(progress, offline).glob("*.data/scripts/ninja")),
        python_headers=support / "Include",
        support=support,
        exceptions=exceptions,
    )
    made_once(support, lambda folder: _lay_out(folder, compiler, progress, offline), progress)
    made_once(
        support / "compiler_rt", lambda folder: _build_compiler_rt(folder, compiler, progress), progress
    )
    with locked(support / "build", progress):
        libraries = pins().libraries
        write_ninja_file(support, [(one, replace(compiler, exceptions=True)) for one in libraries])
        wanted = [f"build/{path.name}" for path in compiler.static_libraries(language)[:-1]]
        run_ninja(compiler.ninja, support, wanted, support / "bin", _TITLE, progress)
    return compiler


def _lay_out(folder: Path, compiler: Compiler, progress: Progress, offline: bool) -> None:
    python = pins().python
    archive = python.fetch(progress, offline)
    with progress.step("Unpacking Python's headers"):
        python.unpack(archive, folder)
    shutil.copytree(FOLDER, folder / "toolchain")
    shutil.copy(FOLDER / "pyconfig.h", folder / "Include")
    (folder / "zig").symlink_to(os.path.relpath(compiler.zig.parent / "lib", folder))

    # Linking against these empty libraries records their names. The real ones are linked with the component.
    (folder / "stubs").mkdir()
    run([*compiler.compile("c"), "-xc", "-c", "/dev/null", "-o", "stubs/empty.o"], folder, _TITLE)
    for name in (*GUEST_LIBRARIES, *GUEST_CPP_LIBRARIES):
        link = [str(compiler.zig), "wasm-ld", "--experimental-pic", "-shared"]
        run([*link, "stubs/empty.o", "-o", f"stubs/{name}"], folder, _TITLE)


def _build_compiler_rt(folder: Path, compiler: Compiler, progress: Progress) -> None:
    """The guest's libc lacks the helpers that clang calls for 128-bit numbers."""
    source = compiler.zig.parent / "lib" / "compiler_rt.zig"
    with progress.step(_TITLE):
        caches = ["--cache-dir", "cache", "--global-cache-dir", "cache"]
        run([compiler.zig, "build-lib", source, *pins().flags["compiler-rt"], *caches], folder, _TITLE)
    shutil.rmtree(folder / "cache")
