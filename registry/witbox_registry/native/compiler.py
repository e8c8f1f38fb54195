"""The command lines that compile and link for the guest, with zig's clang and wasm-ld."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from witbox_registry.native.pins import pins

Language = Literal["c", "cpp"]

GUEST_LIBRARIES = ("libc.so", "libpython3.14.so")
GUEST_CPP_LIBRARIES = ("libc++.so", "libc++abi.so")
"""These four come with componentize-py."""


@dataclass(frozen=True)
class Compiler:
    zig: Path
    ninja: Path
    python_headers: Path
    support: Path
    """The folder in which the toolchain's own libraries are built."""
    exceptions: bool
    """Whether C++ exceptions and `setjmp` work, through WebAssembly's exception handling."""

    def compile(self, language: Language) -> list[str]:
        flags, lib = pins().flags, self.zig.parent / "lib"
        command = [str(self.zig), "clang", *flags["all"]]
        headers = [lib / "include", lib / "libc/include/wasm-wasi-musl", lib / "libc/include/generic-musl"]
        if language == "cpp":
            command += flags["cpp"]
            headers[:0] = [lib / "libcxx/include", lib / "libcxxabi/include"]
        if self.exceptions:
            command += [*flags["exceptions"], *(flags["cpp-exceptions"] if language == "cpp" else ())]
        # As system headers, Python's come after the project's own, whose names they may share.
        for folder in (self.python_headers, *headers):
            command += ["-isystem", str(folder)]
        return [*command, f"-ffile-prefix-map={self.python_headers.parents[2]}=."]

    def link(self, language: Language, exports: Sequence[str] = (), needs: Sequence[str] = ()) -> list[str]:
        """The command that links a shared library. Add its objects and `-o` to it."""
        shared = [*GUEST_LIBRARIES, *needs]
        if language == "cpp" and not self.exceptions:
            shared += GUEST_CPP_LIBRARIES
        return [
            *(str(self.zig), "wasm-ld", *pins().flags["link"]),
            *(f"--export={name}" for name in exports),
            *(str(self.support / "stubs" / name) for name in dict.fromkeys(shared)),
        ]

    def static_libraries(self, language: Language) -> list[Path]:
        """What every link ends with."""
        names = ["libfiles.a"]
        if self.exceptions:
            names += ["libc++.a", "libunwind.a"] if language == "cpp" else ["libunwind.a"]
        elif language == "cpp":
            names += ["libnothrow.a"]
        return [
            *(self.support / "build" / name for name in names),
            self.support / "compiler_rt" / "libcompiler_rt.a",
        ]
