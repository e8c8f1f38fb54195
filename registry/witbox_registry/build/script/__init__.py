"""Making a command of a bash script. The component holds its text, and the sandbox's shell runs that."""

import json
import os
import struct
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from witbox_registry.document import read_text
from witbox_registry.errors import WitboxError
from witbox_registry.home import COMPONENTS
from witbox_registry.manifest import PACKAGE_FILE, Manifest, PackageFile
from witbox_registry.needs import EVERYTHING, Needs
from witbox_registry.progress import Progress
from witbox_registry.sandbox.catalogue import ports
from witbox_registry.sandbox.commands import SHELL_WORDS
from witbox_registry.standard import standard_packages

MAX_SCRIPT = 4 << 20
_SHELL = "std:sh"
_WORDS_AT = 1024  # As in launcher.wat.


def make_component(package: PackageFile, path: Path, progress: Progress) -> bytes:
    script = read_text(path, MAX_SCRIPT).replace("\r\n", "\n")
    if "\0" in script:
        raise WitboxError(f"{path} has a NUL character, so it is not a script.")
    options = _shebang_options(script, path)
    for suggestion in _suggestions(_survey(script, path), package.manifest.needs, progress):
        progress.notice(f"{path.name} {suggestion} under [needs] in {PACKAGE_FILE}.")
    return _launcher(["bash", "--script", script, *options, "--"])


def with_shell(manifest: Manifest) -> Manifest:
    """Every script needs to start the shell, which then has no more authority than the script's package."""
    return replace(manifest, needs=manifest.needs | Needs(spawn=(_SHELL,)))


def _shebang_options(script: str, path: Path) -> list[str]:
    """The options in a first line such as `#!/bin/bash -eu`."""
    line = script.partition("\n")[0]
    words = line.removeprefix("#!").split() if line.startswith("#!") else []
    if words and os.path.basename(words[0]) == "env":
        words = words[2:] if words[1:2] == ["-S"] else words[1:]
    if words and os.path.basename(words[0]) not in ("bash", "dash", "sh"):
        raise WitboxError(f"{path} is written for {words[0]}, and [build] script takes only bash or sh.")
    return [word for word in words[1:] if word not in ("-", "--")]


def _survey(script: str, path: Path) -> dict[str, list[str]]:
    """Ask the shell's own parser. It is a guest's code, so it is kept out of this process."""
    done = subprocess.run(
        [sys.executable, "-B", "-S", "-m", "shell.survey"],
        cwd=COMPONENTS / "sh",
        env={**os.environ, "PYTHONPATH": f".{os.pathsep}../common"},
        input=script.encode(),
        capture_output=True,
    )
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise WitboxError(f"{path} could not be parsed: {cause}")
    found: dict[str, list[str]] = json.loads(done.stdout)
    if "error" in found:
        raise WitboxError(f"{path}, {found['error']}")
    return found


def _suggestions(found: dict[str, list[str]], needs: Needs, progress: Progress) -> Iterator[str]:
    builtins = {*SHELL_WORDS.split(), ":", "."}
    # In a new home, reading the standard set installs it, which takes seconds.
    starts_any = {*found["commands"], *found["launched"]} - builtins
    known = [port.manifest for port in ports().values()]
    known += [package.manifest for package in standard_packages(progress).values()] if starts_any else []
    owners = {name: str(manifest.name) for manifest in known for name in manifest.command_names}
    used = {*found["commands"], *(owners.keys() & found["launched"])} - builtins
    # A package that witbox doesn't know is taken to have one command, of its own name.
    granted = {_SHELL, *needs.spawn, *needs.calls, *(name.partition(":")[2] for name in needs.spawn)}
    missing = sorted(name for name in used if "/" not in name and not {name, owners.get(name)} & granted)
    if missing and EVERYTHING not in needs.spawn:
        wanted = json.dumps([*needs.spawn, *missing])
        yield f"starts {', '.join(missing)}. To allow that, write spawn = {wanted}"
    if used & {"curl", "wget"} and not needs.http:
        yield 'sends HTTP requests. To allow that, write http = ["HOST"]'
    access = "write" if "write" in found["files"] else "read"
    if found["files"] and not {access, "write"} & set(needs.files.values()):
        yield f'{access}s files. To allow that, write files = "{access}"'


def _launcher(words: list[str]) -> bytes:
    from wasmtime import wat2wasm

    # Bytes cross witbox:process as Latin-1 text, and a component's memory holds text as UTF-8.
    texts = [word.encode().decode("latin-1").encode() for word in words]
    table, end = b"", _WORDS_AT + 8 * len(texts)
    for text in texts:
        table += struct.pack("<II", end, len(text))
        end += len(text)
    data = "\\" + (table + b"".join(texts)).hex("\\")
    template = files(__name__).joinpath("launcher.wat").read_text("utf-8")
    return bytes(
        wat2wasm(template.format(words=data, count=len(words), end=end + -end % 4, pages=end // 65536 + 1))
    )
