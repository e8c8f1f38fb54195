"""Writing and running ninja files. Ninja builds in parallel, and carries on where it was interrupted."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from witbox_registry.errors import WitboxError
from witbox_registry.native.compiler import Compiler, Language
from witbox_registry.native.programs import environment, failure
from witbox_registry.native.targets import Target
from witbox_registry.progress import Progress

_RULES = """\
rule run
  command = $run
rule compile
  command = $run -MD -MF $out.d -c $in -o $out
  depfile = $out.d
  deps = gcc
"""
_LANGUAGES: dict[str, Language] = {".c": "c", ".S": "c", ".cc": "cpp", ".cpp": "cpp", ".cxx": "cpp"}


def language_of(sources: Iterable[str]) -> Language:
    return "cpp" if any(_LANGUAGES.get(Path(name).suffix) == "cpp" for name in sources) else "c"


def write_ninja_file(folder: Path, targets: Iterable[tuple[Target, Compiler]]) -> None:
    """Write the steps that build each target into `folder/build`. Their paths are relative to `folder`."""
    steps = (step for target, compiler in targets for step in _steps(target, compiler, folder))
    (folder / "build.ninja").write_text(_RULES + "".join(steps), encoding="utf-8")


def run_ninja(
    ninja: Path, folder: Path, outputs: Sequence[str], programs: Path, title: str, progress: Progress
) -> None:
    """Build `outputs`, with the folder `programs` on the path."""
    with ExitStack() as stack:
        process = stack.enter_context(
            subprocess.Popen(
                [ninja, f"-j{os.cpu_count() or 1}", *outputs],
                cwd=folder,
                env=environment(programs) | {"NINJA_STATUS": "[ninja %p] "},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
            )
        )
        stack.callback(process.terminate)  # If we are interrupted, ninja stops the compilers.
        assert process.stdout is not None
        advance, log, done = stack.enter_context(progress.step(title, 100)), [], 0
        for line in process.stdout:
            if status := re.match(r"\[ninja +(\d+)%\] ", line):
                advance(int(status[1]) - done)
                done = int(status[1])
            else:
                log.append(line)
        if process.wait() != 0:
            raise failure(title, "".join(log), folder)


def _steps(target: Target, compiler: Compiler, folder: Path) -> Iterator[str]:
    sources = target.source_files(folder)
    include = [f"-I{name}" for name in target.include]
    objects = []
    for source in sources:
        stem = f"build/objects/{target.name}/{source}"
        if source.endswith(".pyx"):
            yield _step("run", f"{stem}.c", [source], ["cython", "-3", *include, source, "-o", f"{stem}.c"])
            source = f"{stem}.c"
        if (language := _LANGUAGES.get(Path(source).suffix)) is None:
            raise WitboxError(
                f"{source} is not C, C++ or Cython. Take it out of the sources of {target.name}."
            )
        command = [*compiler.compile(language), *include, *_flags_for(language, target.flags)]
        objects.append(f"{stem}.o")
        yield _step("compile", objects[-1], [source], command)

    output = f"build/{target.file_name}"
    if target.kind == "static":
        yield _step("run", output, objects, [str(compiler.zig), "ar", "rcs", output, *objects])
        return
    language = language_of(sources)
    inputs = [*objects, *target.libraries, *map(str, compiler.static_libraries(language))]
    entry = [f"PyInit_{target.name.rpartition('.')[2]}"] if target.kind == "modules" else []
    link = compiler.link(language, [*entry, *target.exports], target.needs)
    yield _step("run", output, inputs, [*link, *inputs, "-o", output])


def _flags_for(language: Language, flags: Sequence[str]) -> list[str]:
    """A target may mix C and C++, and clang refuses the other language's `-std`."""
    return [flag for flag in flags if not flag.startswith("-std=") or ("++" in flag) == (language == "cpp")]


def _step(rule: str, output: str, inputs: Sequence[str], command: Sequence[str]) -> str:
    paths = [re.sub(r"[$ :]", r"$\g<0>", path) for path in (output, *inputs)]
    return (
        f"build {paths[0]}: {rule} {' '.join(paths[1:])}\n  run = {shlex.join(command).replace('$', '$$')}\n"
    )
