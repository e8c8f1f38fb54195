"""`wit_world` on the host: the package's real types, with each imported function passed on to a fake."""

import inspect
import pkgutil
import sys
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

from witbox_guest import ToolError
from witbox_registry.build.host_bindings import write_bindings
from witbox_registry.build.python.naming import snake
from witbox_registry.document import Entry
from witbox_registry.errors import did_you_mean
from witbox_registry.manifest import PACKAGE_FILE, Manifest, PackageFile, read_package_file
from witbox_registry.names import Name, Version

providers: dict[str, Any] = {}
"""The fake for each import, by its name without a version."""

_imported: set[str] = set()


class NotFaked(AssertionError):
    """The code under test reached for something that the test did not give it."""


def nearest_package() -> PackageFile:
    """The package around the calling code, or else around the working folder, or else a blank one."""
    files = (Path(frame.filename) for frame in inspect.stack(0) if Path(frame.filename).is_file())
    for start in (*files, Path.cwd() / PACKAGE_FILE):
        for folder in start.resolve().parents:
            if (folder / PACKAGE_FILE).is_file():
                return read_package_file(folder)
    manifest = Manifest(Name.parse("local:test"), Version.parse("0.0.0"))
    return PackageFile(Path.cwd(), manifest, None, {}, Entry({}, PACKAGE_FILE))


def install() -> None:
    with TemporaryDirectory(prefix="witbox-bindings-") as folder:
        bindings = write_bindings(nearest_package(), Path(folder))
        world = _import_all(folder)
    for interface, name in bindings.modules.items():
        _connect(getattr(world.imports, name), interface.partition("@")[0])
    for alias, name in bindings.aliases.items():
        module = sys.modules[f"wit_world.imports.{alias}"] = getattr(world.imports, name)
        setattr(world.imports, alias, module)
    for name in bindings.functions:
        _imported.add(name)
        setattr(world, snake(name), _forwarder(name))


def check_imported(names: Iterable[str]) -> None:
    for name in sorted(set(names) - _imported):
        hint = did_you_mean(name, _imported) or " Name one such as acme:search/query, with no version."
        raise ValueError(f"The package cannot import {name}.{hint}")


def _import_all(folder: str) -> ModuleType:
    sys.path.insert(0, folder)
    try:
        world = import_module("wit_world")
        for module in pkgutil.walk_packages(world.__path__, "wit_world."):
            import_module(module.name)
    finally:
        sys.path.remove(folder)
    return world


def _connect(module: ModuleType, interface: str) -> None:
    _imported.add(interface)
    for name, member in list(vars(module).items()):
        if getattr(member, "__module__", None) != module.__name__:
            continue
        if inspect.isfunction(member):
            setattr(module, name, _forwarder(interface, name))
        elif hasattr(
            member, "__exit__"
        ):  # A resource. The fake's own objects take the place of its instances.
            _connect_resource(member, interface)


def _connect_resource(cls: Any, interface: str) -> None:
    construct = _forwarder(interface, cls.__name__)
    cls.__new__ = lambda _, *arguments, **named: construct(*arguments, **named)
    for name, member in list(vars(cls).items()):
        if isinstance(member, classmethod):
            setattr(cls, name, staticmethod(_forwarder(interface, cls.__name__, name)))


def _forwarder(imported: str, *attributes: str) -> Callable[..., Any]:
    """It looks for the fake at each call, since the code may have taken the function before there was one."""

    def forward(*arguments: Any, **named: Any) -> Any:
        target = providers.get(imported)
        for name in attributes:
            target = getattr(target, name, None)
        if target is None:
            called = " of ".join(filter(None, [".".join(attributes), imported]))
            raise NotFaked(f"The code called {called}. Run it within fake(), and give that in `imports`.")
        try:
            return target(*arguments, **named)
        except ToolError as error:
            raise import_module("componentize_py_types").Err(str(error)) from None

    return forward
