"""What this witbox can run, so that a component is refused at the door and never halfway through a run."""

import re
from collections.abc import Iterator

from witbox_registry.errors import WitboxError
from witbox_registry.needs import Needs
from witbox_registry.wit import types

WASI_INTERFACES = {
    "wasi:cli": (
        *("environment", "exit", "stderr", "stdin", "stdout"),
        *("terminal-input", "terminal-output", "terminal-stderr", "terminal-stdin", "terminal-stdout"),
    ),
    "wasi:clocks": ("monotonic-clock", "wall-clock"),
    "wasi:filesystem": ("preopens", "types"),
    "wasi:http": ("outgoing-handler", "types"),
    "wasi:io": ("error", "poll", "streams"),
    "wasi:random": ("insecure", "insecure-seed", "random"),
    "wasi:sockets": (
        *("instance-network", "ip-name-lookup", "network"),
        *("tcp", "tcp-create-socket", "udp", "udp-create-socket"),
    ),
}
"""Each at any version 0.2.x."""

_KEY_VALUE_DRAFTS = ("0.2.0-draft", "0.2.0-draft2")
WASI_DRAFTS = {
    "wasi:config/runtime": ("0.2.0-draft",),
    "wasi:config/store": ("0.2.0-draft", "0.2.0-rc.1"),
    "wasi:keyvalue/atomics": _KEY_VALUE_DRAFTS,
    "wasi:keyvalue/batch": _KEY_VALUE_DRAFTS,
    "wasi:keyvalue/store": _KEY_VALUE_DRAFTS,
    "wasi:logging/logging": ("0.1.0-draft", ""),
}
"""Each at just these versions. The host provides them, unless the sandbox's owner links a provider."""

WITBOX_INTERFACES = {
    "witbox:process/batches": (0, 1, 0),
    "witbox:process/commands": (0, 1, 0),
    "witbox:process/files": (0, 1, 0),
    "witbox:process/streams": (0, 1, 0),
    "witbox:process/types": (0, 1, 0),
    "witbox:tools/calls": (0, 1, 0),
}
"""Each at this version, or an earlier one of the same 0.x series."""

_SHOWN = 12
_NOT_PROVIDED = "isn't among the WASI interfaces that witbox provides"


def check_supported(world: types.World, label: str) -> None:
    problems = unsupported(world)
    if len(problems) > _SHOWN:
        problems[_SHOWN:] = [f"and {len(problems) - _SHOWN} more"]
    if problems:
        listing = "".join(f"\n  {problem}" for problem in problems)
        raise WitboxError(
            f"{label} needs what this witbox doesn't offer:{listing}\n"
            "Build it for WASI 0.2 without these, or see whether a newer witbox has them."
        )


def unsupported(world: types.World) -> list[str]:
    """One phrase for each import or export that can't work here. Other packages' interfaces all can."""
    problems = []
    for direction, members in (("import", world.imports), ("export", world.exports)):
        for name, member in members.items():
            reason = _wasi_version_problem(name) or (direction == "import" and _import_problem(name))
            if reason := reason or next(_type_problems(member), ""):
                problems.append(f"the {direction} {name} {reason}")
    return problems


def implied_needs(world: types.World) -> Needs:
    """What a component needs if it comes without a manifest."""
    uses_files = any(name.startswith("wasi:filesystem/") for name in world.imports)
    return Needs(files={"/": "read"} if uses_files else {})


def _version(name: str) -> tuple[int, ...]:
    """Empty for a pre-release, or for no version."""
    found = re.fullmatch(r"(\d{1,9})\.(\d{1,9})\.(\d{1,9})", name.partition("@")[2])
    return tuple(map(int, found.groups())) if found else ()


def _wasi_version_problem(name: str) -> str:
    version = name.partition("@")[2]
    if name.partition("/")[0] not in WASI_INTERFACES or _version(name)[:2] == (0, 2):
        return ""
    return "is from WASI 0.3" if version.startswith("0.3.") else "isn't from a release of WASI 0.2"


def _import_problem(name: str) -> str:
    if versions := WASI_DRAFTS.get(types.unversioned(name)):
        problem = f"{_NOT_PROVIDED}: it has version {' or '.join(filter(None, versions))}"
        return "" if name.partition("@")[2] in versions else problem
    if name.startswith("wasi:"):
        known = types.short_name(name) in WASI_INTERFACES.get(name.partition("/")[0], ())
        return "" if known else _NOT_PROVIDED
    if name.startswith("witbox:"):
        offered, wanted = WITBOX_INTERFACES.get(types.unversioned(name)), _version(name)
        if offered is None:
            return "isn't among the interfaces that witbox provides"
        if wanted[:2] != offered[:2] or wanted > offered:
            return f"is provided only at version {'.'.join(map(str, offered))}"
    return ""


def _type_problems(member: types.Function | types.Interface) -> Iterator[str]:
    wholes: list[types.Function | types.Type | types.Resource] = (
        [*member.functions.values(), *member.types.values()]
        if isinstance(member, types.Interface)
        else [member]
    )
    for whole in wholes:
        if isinstance(whole, types.Function) and whole.is_async:
            yield "is async" if whole is member else f"has the async function {whole.name}"
        if not isinstance(whole, types.Resource):
            for part in types.walk(whole):
                if isinstance(part, types.Unsupported):
                    yield f"uses the type {part.name}, which came after WASI 0.2"
