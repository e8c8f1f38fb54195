"""Running componentize-py on a private copy of the source."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from witbox_registry import home
from witbox_registry.binary import exceptions
from witbox_registry.binary.sections import with_custom_section
from witbox_registry.build.python import edits
from witbox_registry.build.python.immortals import with_immortals
from witbox_registry.build.python.modules import GUEST
from witbox_registry.build.python.recursion import with_recursion_checks
from witbox_registry.build.sources import digest_of, source_files
from witbox_registry.errors import WitboxError
from witbox_registry.names import Digest
from witbox_registry.wheels.target import EXTENSION_SUFFIX
from witbox_registry.wit.library import Source

TIME_LIMIT = 900

_ENTRY_MODULE = "_witbox_entry"
_ENTRY = """
from witbox_guest._build import assemble
import wit_world

plan = {plan!r}
for stand_in in plan["stand_ins"].values():  # Or the author's subclass would have to define it.
    delattr(wit_world.WitWorld, stand_in)
globals().update(assemble(plan))
for name, stand_in in plan["stand_ins"].items():
    setattr(WitWorld, stand_in, vars(WitWorld)[name])
"""
_IMMORTALS = ".immortals"
_EDITS_REPORT = ".edits"
_FAILURE_MARK = "\x1e"

# Its command line would put this environment's site-packages on the guest's path. Its function does not.
_RUNNER = """
import json, signal, sys, componentize_py
signal.signal(signal.SIGINT, signal.SIG_DFL)
options = json.load(sys.stdin)
for names in ("import_interface_names", "export_interface_names"):
    options[names] = list(options[names].items())
try:
    componentize_py.componentize(**options)
except AssertionError as error:
    sys.exit(str(error))
"""


def guest_library_files() -> dict[str, bytes]:
    return {f"{GUEST}/{name}": path.read_bytes() for name, path in _guest_files().items()}


def toolchain_digest() -> Digest:
    """Of all that goes into a Python component besides its own source."""
    parts = {
        "guest": _guest_files(),
        "wit": source_files(home.BUNDLED / "wit"),
        "build": source_files(Path(__file__).parent),
    }
    files = [(f"{key}/{name}", path) for key, part in parts.items() for name, path in part.items()]
    return digest_of(files, version("componentize-py"))


def componentize(
    files: Mapping[str, bytes],
    wit: Sequence[Source],
    binding_names: tuple[dict[str, str], dict[str, str]],
    plan: dict[str, Any],
    label: str,
) -> bytes:
    # Its own wasmtime can't compile exception handling, so it links stand-ins for the modules that have any.
    stand_ins = {
        name: exceptions.stand_in(content)
        for name, content in files.items()
        if name.endswith(EXTENSION_SUFFIX) and exceptions.uses_exceptions(content)
    }
    entry = _ENTRY.format(plan={**plan, "immortals": _IMMORTALS, "edits_report": _EDITS_REPORT})
    with TemporaryDirectory(prefix="witbox-build-") as temporary:
        stage = Path(temporary)
        for name, content in {**files, **stand_ins, f"{_ENTRY_MODULE}.py": entry.encode()}.items():
            _write(stage / "app" / name, content)
        origins = write_wit(stage / "wit", wit)
        options = {
            "wit_path": [str(stage / "wit")],
            "worlds": [],
            "features": [],
            "all_features": False,
            "world_module": None,
            "python_path": [str(stage / "app")],
            "module_worlds": [],
            "app_name": _ENTRY_MODULE,
            "output_path": str(stage / "out.wasm"),
            "stub_wasi": False,
            "import_interface_names": binding_names[0],
            "export_interface_names": binding_names[1],
            "full_names": False,
            "intersect_world": None,
        }
        if (failure := _run(options)) is not None:
            raise WitboxError(f"Cannot build {label}:\n{_explained(failure, origins)}")
        component = with_immortals(
            with_recursion_checks((stage / "out.wasm").read_bytes()),
            (stage / "app" / _IMMORTALS).read_bytes(),
        )
        if plan.get("edits"):
            report = (stage / "app" / _EDITS_REPORT).read_bytes()
            component = with_custom_section(component, edits.SECTION, report)
    return exceptions.with_real_code(component, [(files[name], each) for name, each in stand_ins.items()])


def _guest_files() -> dict[str, Path]:
    """The library, less the fakes for unit tests, which run only on the host."""
    spec = find_spec(GUEST)
    if spec is None or spec.origin is None:
        raise WitboxError(f"This copy of witbox lacks {GUEST}. Install witbox again.")
    files = source_files(Path(spec.origin).parent)
    return {name: path for name, path in files.items() if not name.startswith("testing/")}


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def write_wit(root: Path, sources: Sequence[Source]) -> dict[str, str]:
    """Lay the packages out as WIT's tools expect them, and return where each copy came from."""
    origins = {}
    for source in sources:
        folder = root if source is sources[0] else root / "deps" / source.folder_name
        for place, (origin, text) in enumerate(source.files.items()):
            _write(folder / f"{place}.wit", text.encode())
            origins[str(folder / f"{place}.wit")] = origin
    return origins


def _run(options: dict[str, Any]) -> str | None:
    """What it said, if it failed."""
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-c", _RUNNER],
            input=json.dumps(options).encode(),
            capture_output=True,
            env={**os.environ, "RUST_BACKTRACE": "0", "RUST_LIB_BACKTRACE": "0"},
            timeout=TIME_LIMIT,
        )
    except subprocess.TimeoutExpired:
        return f"Importing its module took more than {TIME_LIMIT} seconds. Move that work into a function."
    if done.returncode == 0:
        return None
    return done.stderr.decode(errors="replace") or f"componentize-py ended with status {done.returncode}."


def _explained(failure: str, origins: Mapping[str, str]) -> str:
    _, marked, rest = failure.partition(_FAILURE_MARK)
    if not marked:
        for copy, origin in origins.items():
            failure = failure.replace(copy, origin)
        if "called trapping stub" in failure:
            return (
                "Its code calls an imported function while it is being imported, and there is nothing to "
                "answer until it runs in a sandbox. Move that call into a function."
            )
        return failure.strip()
    report = rest.partition(_FAILURE_MARK)[0].strip()
    if report.rpartition("\n")[2].startswith("ModuleNotFoundError"):
        report += "\nIf a package provides it, list that in [build] requires in witbox.toml."
    return report
