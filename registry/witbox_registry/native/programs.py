"""Running a build's programs apart from this machine's own compilers, packages and settings."""

import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from witbox_registry.atomic import write_atomically
from witbox_registry.errors import WitboxError

_LINES_SHOWN = 20


def environment(programs: Path) -> dict[str, str]:
    """Without the user's variables, CFLAGS can't change a wheel, and a build sees no secret."""
    kept = {name: os.environ[name] for name in ("TMPDIR", "LD_LIBRARY_PATH") if name in os.environ}
    return kept | {
        "PATH": f"{programs}{os.pathsep}{os.defpath}",
        "HOME": str(programs.parent),
        "PYTHONUTF8": "1",
    }


def write_python_commands(programs: Path, import_path: Sequence[Path]) -> None:
    """Write `python3`, `cython` and `meson.py`, which see only the standard library and `import_path`."""
    folders = list(map(str, import_path))
    # A project's own steps may set PYTHONPATH too.
    setting = f'PYTHONPATH={shlex.quote(os.pathsep.join(folders))}"${{PYTHONPATH:+:$PYTHONPATH}}"'
    python = f"#!/bin/sh\n{setting} exec {shlex.quote(sys.executable)} -S"
    scripts = {
        "python3": f'{python} "$@"\n',
        "cython": f'{python} -P -m cython "$@"\n',
        "meson.py": f"import sys\nsys.path[:1] = {folders!r}\n"
        "from mesonbuild.mesonmain import main\nsys.exit(main())\n",
    }
    programs.mkdir(exist_ok=True)
    for name, text in scripts.items():
        path = programs / name
        if not path.exists() or path.read_text("utf-8") != text:  # A new date would make ninja start over.
            write_atomically(path, text.encode(), 0o755)


def run(command: Sequence[str | Path], folder: Path, title: str) -> str:
    """Run a command in `folder`, with `folder/bin` on the path, and return what it printed."""
    done = subprocess.run(
        command,
        cwd=folder,
        env=environment(folder / "bin"),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode != 0:
        raise failure(title, done.stdout, folder)
    return done.stdout


def failure(title: str, output: str, folder: Path) -> WitboxError:
    log = folder / "failure.log"
    log.write_text(output, encoding="utf-8")
    ending = "\n".join(line[:200] for line in output.strip().splitlines()[-_LINES_SHOWN:])
    return WitboxError(f"{title} failed:\n{ending}\nThe whole output is in {log}.")
