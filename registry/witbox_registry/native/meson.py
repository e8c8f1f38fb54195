"""Cross-compiling a project that builds with meson, such as numpy or pandas."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath

from witbox_registry.native.compiler import Compiler, Language
from witbox_registry.native.folders import emptied
from witbox_registry.native.programs import run
from witbox_registry.native.recipe import Meson
from witbox_registry.native.targets import EXTENSION_SUFFIX

_OPTIONS = ("--wrap-mode=nodownload", "-Dbuildtype=plain", "-Db_ndebug=true", "-Dwarning_level=0")
_LIBC_HEADERS = (
    "complex",
    "dlfcn",
    "fcntl",
    "fenv",
    "locale",
    "math",
    "stdio",
    "stdlib",
    "string",
    "strings",
    "time",
    "unistd",
    "wchar",
)
_GUEST: dict[str, dict[str, object]] = {
    "host_machine": {"system": "wasi", "cpu_family": "wasm32", "cpu": "wasm32", "endian": "little"},
    "properties": {"needs_exe_wrapper": True, "skip_sanity_check": True, "longdouble_format": "IEEE_QUAD_LE"},
}


def configure(meson: Meson, work: Path, compiler: Compiler, title: str) -> None:
    """Have meson write `work/build/build.ninja`, unless an earlier attempt got that far."""
    if (work / "configured").exists():
        return
    emptied(work / "build")
    (work / "libc-functions.txt").write_text("\n".join(_libc_functions(work, compiler, title)))
    (work / "python.json").write_text(json.dumps(_build_details(compiler)))
    cython = [str(work / "bin" / "cython"), *(f"-I{work / name}" for name in meson.cython_include)]
    binaries = {
        "c": _driver("c", work, compiler),
        "cpp": _driver("cpp", work, compiler),
        "ar": [str(compiler.zig), "ar"],
        "python": str(work / "bin" / "python3"),
    }
    _write_machine_file(work / "cross.ini", {"binaries": binaries, **_GUEST})
    # Nothing is compiled for this machine, so meson must not pick up its compilers.
    _write_machine_file(work / "native.ini", {"binaries": {"c": "false", "cpp": "false", "cython": cython}})
    (work / "bin" / "ninja").unlink(missing_ok=True)
    (work / "bin" / "ninja").symlink_to(compiler.ninja)
    program = work / (meson.program or "bin/meson.py")
    files = [
        "--cross-file=cross.ini",
        "--native-file=native.ini",
        f"-Dpython.build_config={work / 'python.json'}",
    ]
    options = [*_OPTIONS, *(f"-D{option}" for option in meson.options)]
    run([work / "bin" / "python3", program, "setup", "build", meson.source, *files, *options], work, title)
    (work / "configured").touch()


def installed_files(work: Path) -> Iterator[tuple[str, Path]]:
    """What meson would install: each file's place in the wheel, and where it is built."""
    plan = json.loads((work / "build" / "meson-info" / "intro-install_plan.json").read_bytes())
    for kind, entries in plan.items():
        for source, entry in entries.items():
            root, _, place = entry["destination"].partition("/")
            if root not in ("{py_platlib}", "{py_purelib}"):
                continue
            if kind != "install_subdirs":
                yield str(PurePosixPath(place)), Path(source)
                continue
            left_out = [*entry.get("exclude_dirs", ()), *entry.get("exclude_files", ())]
            for path in sorted(Path(source).rglob("*")):
                name = path.relative_to(source)
                if path.is_file() and not any(map(name.is_relative_to, left_out)):
                    yield str(PurePosixPath(place, name)), path


def outputs_among(paths: Iterable[Path], work: Path) -> list[str]:
    """The names by which ninja knows those of `paths` that it makes."""
    targets = json.loads((work / "build" / "meson-info" / "intro-targets.json").read_bytes())
    made = {Path(name) for target in targets for name in target["filename"]}
    return [str(path.relative_to(work / "build")) for path in paths if path in made]


def _driver(language: Language, work: Path, compiler: Compiler) -> list[str]:
    settings = {
        "compile": compiler.compile(language),
        "link": [*compiler.link(language), *map(str, compiler.static_libraries(language))],
        "libc_functions": str(work / "libc-functions.txt"),
    }
    path = work / f"{language}.json"
    path.write_text(json.dumps(settings))
    script = (
        work / "bin" / "driver.py"
    )  # A copy, so that an interrupted build doesn't depend on this install.
    script.write_bytes(Path(__file__).with_name("driver_script.py").read_bytes())
    return [sys.executable, "-IS", str(script), str(path)]


def _libc_functions(work: Path, compiler: Compiler, title: str) -> list[str]:
    """For meson's checks. WASI's headers declare only the functions that its libc has."""
    includes = [f"-include{name}.h" for name in _LIBC_HEADERS]
    text = run(
        [*compiler.compile("c"), "-D_GNU_SOURCE", *includes, "-xc", "-E", "-P", "/dev/null"], work, title
    )
    return sorted(set(re.findall(r"\b(\w+)\s*\(", text)))


def _build_details(compiler: Compiler) -> dict[str, object]:
    """The guest's Python, in the format of PEP 739."""
    return {
        "schema_version": "1.0",
        "base_prefix": str(compiler.support),
        "platform": "wasi-0.0.0-wasm32",
        "language": {"version": "3.14"},
        "implementation": {"name": "cpython"},
        "abi": {"flags": [], "extension_suffix": EXTENSION_SUFFIX, "stable_abi_suffix": ".abi3.so"},
        "libpython": {"link_extensions": False},
        "c_api": {"headers": str(compiler.python_headers)},
    }


def _write_machine_file(path: Path, sections: Mapping[str, Mapping[str, object]]) -> None:
    lines = []
    for section, values in sections.items():
        lines += [f"[{section}]", *(f"{key} = {_literal(value)}" for key, value in values.items())]
    path.write_text("\n".join(lines), encoding="utf-8")


def _literal(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    return str(value).lower() if isinstance(value, bool) else f"'''{value}'''"
