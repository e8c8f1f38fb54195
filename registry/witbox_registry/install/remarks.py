"""What the owner should know of a package that was just installed, going by its imports and exports."""

from collections.abc import Collection, Iterator

from witbox_registry.install.prebuilt import is_prebuilt
from witbox_registry.names import Name
from witbox_registry.sandbox.contents import Contents
from witbox_registry.sandbox.grants import granted
from witbox_registry.wit import types

_SHOWN = 3


def remarks(contents: Contents, named: Collection[Name]) -> Iterator[str]:
    description = contents.description
    for name, locked in contents.lock.listed().items():
        if name not in named or locked.kind == "interface":
            continue
        package = contents.packages[locked.key]
        exports = package.world.exports
        if not any(_can_be_called(*export) for export in exports.items()):
            shown = ", ".join(list(exports)[:_SHOWN]) + (" and more" if len(exports) > _SHOWN else "")
            yield (
                f"{name} exports nothing that can be called: no command, and no function of plain values."
                + (f" It has only {shown}." if exports else "")
            )
        is_foreign = package.bare or (locked.path and is_prebuilt(locked.path, description.folder))
        sends = "wasi:http/outgoing-handler" in map(types.unversioned, package.world.imports)
        if is_foreign and sends and not (locked.needs.http or granted(locked, description).http):
            yield (
                f"{name} can send HTTP requests, and is granted no host. To grant one, "
                f'write http = ["HOST"] under [grants."{name}"] in sandbox.toml.'
            )


def _can_be_called(name: str, export: types.Function | types.Interface) -> bool:
    """Whether a script or a model can reach it. Neither can write down a handle."""
    if isinstance(export, types.Function):
        return not name.startswith("[") and not any(
            isinstance(one, types.Handle) for one in types.walk(export)
        )
    if name.startswith(("wasi:", "witbox:")):
        return name.startswith(("wasi:cli/run@", "witbox:shell/"))
    return any(_can_be_called(*member) for member in export.functions.items())
