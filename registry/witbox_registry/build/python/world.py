"""A Python component's world: the author's WIT, if any, and what the source asks for beyond it."""

from dataclasses import replace
from typing import Any

from witbox_registry.build.dependencies import WASI_VERSION, Gathered
from witbox_registry.build.python.adapters import choose_adapters
from witbox_registry.build.python.bindings import describe_exports, module_names, spellings
from witbox_registry.build.python.hints import Hints
from witbox_registry.build.python.modules import GUEST, Program
from witbox_registry.build.python.naming import camel, snake
from witbox_registry.build.python.stand_ins import choose_stand_ins
from witbox_registry.build.python.tools import Description, describe_tools, find_tools
from witbox_registry.build.settings import Settings
from witbox_registry.errors import WitboxError, did_you_mean
from witbox_registry.names import RESERVED_NAMESPACES
from witbox_registry.needs import Needs
from witbox_registry.wit.library import Source, renamed
from witbox_registry.wit.printer import package_text
from witbox_registry.wit.syntax import FunctionDef, ItemName, PackageDef, PackageName, WorldDef

_PACKAGE = PackageName("witbox", "build")
_WORLD = ItemName(_PACKAGE, "component")
_RUN = ItemName(PackageName("wasi", "cli", WASI_VERSION), "run")
_EXIT = ItemName(_RUN.package, "exit")
_IMPORTS, _EXPORTS = "wit_world.imports", "wit_world.exports"


class Design:
    def __init__(self, program: Program, settings: Settings, gathered: Gathered, needs: Needs) -> None:
        self._main = settings.module
        self._library = gathered.library
        modules, mentioned = program.reach(settings.module)
        for adapter in [] if settings.bare_library else choose_adapters(mentioned, needs):
            more_modules, more_mentioned = program.reach(adapter)
            modules += [module for module in more_modules if module not in modules]
            mentioned |= {dotted for dotted in more_mentioned if dotted.startswith(_IMPORTS)}
        library = [module.name for module in modules if module.name.startswith(f"{GUEST}.")]
        # The clients import `ssl`, which exists only once `_stdlib` has loaded.
        self._preload = sorted(library, key=lambda name: (name.startswith(f"{GUEST}._clients"), name))
        self.packages = {name.partition(".")[0] for name in (self._main, *mentioned)} - {GUEST}
        """The top-level names that the source can import."""

        included = gathered.chosen_world(settings.world)
        self._authors = self._library.world(included) if included else WorldDef("")
        self._added = WorldDef(_WORLD.name, includes=[(included, {})] if included else [])
        self._aliases = {spellings(_EXIT)[1]: _EXIT}
        self._import_what_is_named(mentioned, gathered.plain)
        self._tools = find_tools((module for module in modules if program.is_own(module.name)), program)
        self._described = self._export_tools(program)
        if settings.bare_library and (waiting := [tool for tool in self._tools if tool.is_async]):
            raise waiting[0].error('async def needs an event loop. Remove stdlib = "bare" from witbox.toml.')
        is_command = any(program.calls(module, f"{GUEST}.command") for module in modules)
        self._run = self._export_command() if is_command else None
        if not (self._added.exports or self._authors.exports):
            raise WitboxError(f"{self._main} exports nothing. Put @tool or @command above a function.")

        self._library.add(Source({}, [_package(self._added)]))
        self.world = self._library.world(_WORLD)
        self.stand_ins = choose_stand_ins(self.world)
        self._source = Source.parse({"component.wit": package_text(_package(self._as_linked()))})
        ours = [key for key in self.world.imports if key not in self._authors.imports and _is_reserved(key)]
        self._import_names = module_names(self.world.imports, ours)
        self._export_names = module_names(
            self.world.exports, [str(_RUN)] if str(_RUN) in self._added.exports else []
        )

    def wit(self) -> list[Source]:
        """The package of the world, and then all that it needs."""
        return [self._source, *self._library.needed_by(self._source)]

    def binding_names(self) -> tuple[dict[str, str], dict[str, str]]:
        return self._import_names, self._export_names

    def forms(self) -> dict[str, dict[str, str]]:
        return {tool.signature.name: tool.forms for tool in self._described}

    def plan(self) -> dict[str, Any]:
        """What `witbox_guest` needs to know in order to join the author's code to the world."""
        bindings: dict[str, list[str]] = {"wit_world": []}
        bindings |= {f"{_IMPORTS}.{name}": [] for name in self._import_names.values()}
        bindings |= {f"{_EXPORTS}.{name}": [] for name in self._export_names.values()}
        for alias, interface in self._aliases.items():
            if alias not in self._import_names.values():
                bindings[f"{_IMPORTS}.{self._import_names[str(interface)]}"].append(alias)
        authors = {key: item for key, item in self._authors.exports.items() if key != self._run}
        implemented = WorldDef("", types=self._authors.types, exports=authors)
        return {
            "module": self._main,
            "preload": self._preload,
            "bindings": bindings,
            "exports": list(describe_exports(implemented, self._export_names, self._library)),
            "tools": [tool.plan for tool in self._described],
            "stand_ins": {snake(name): snake(other) for name, other in self.stand_ins.items()},
            "tool_names": [tool.node.name for tool in self._tools],
            "command_class": self._run and camel(self._export_names[self._run]),
        }

    def _as_linked(self) -> WorldDef:
        """The added world, with the stand-ins in place of its functions' names and of the author's."""
        authors = {name: other for name, other in self.stand_ins.items() if name in self._authors.exports}
        return replace(
            self._added,
            includes=[(included, authors) for included, _ in self._added.includes],
            exports=renamed(self._added.exports, self.stand_ins),
        )

    def _import_what_is_named(self, mentioned: set[str], plain: WorldDef) -> None:
        """Code that names a module in `wit_world.imports`, or a dependency's function, gets that import."""
        known = {*module_names(self._authors.imports).values(), "*"}
        for name, item in plain.imports.items():
            is_function = isinstance(item, FunctionDef)
            dotted = f"{'wit_world' if is_function else _IMPORTS}.{snake(name)}"
            if dotted in mentioned and name not in self._authors.imports:
                self._added.imports[name] = item
                self._added.types |= plain.types if is_function else {}
                known.add(snake(name))
        for dotted in sorted(mentioned):
            if dotted.startswith(f"{_IMPORTS}.") and (name := dotted.split(".")[2]) not in known:
                self._aliases[name] = self._interface_called(name)
        self._added.imports |= {str(interface): interface for interface in self._aliases.values()}

    def _interface_called(self, name: str) -> ItemName:
        offered = [
            ItemName(package.name, interface)
            for package in self._library.packages.values()
            for interface in package.interfaces
        ]
        matches = [interface for interface in offered if name in spellings(interface)]
        if len(matches) > 1:
            matches = [each for each in matches if not _is_reserved(str(each))] or matches
        if len(matches) > 1 and all(each.package.namespace == "wasi" for each in matches):
            matches = [each for each in matches if each.package.version == WASI_VERSION] or matches
        if len(matches) == 1:
            return matches[0]
        if matches:
            options = " or ".join(module_names({str(each): each for each in matches}).values())
            raise WitboxError(
                f"{_IMPORTS}.{name} could be {' or '.join(map(str, matches))}. Import {options}."
            )
        hint = did_you_mean(
            name, (spelling for interface in offered for spelling in spellings(interface)[:2])
        )
        raise WitboxError(
            f"The code imports {_IMPORTS}.{name}, but no dependency has an interface of that name."
            + (hint or " Add its package to [dependencies] in witbox.toml.")
        )

    def _export_tools(self, program: Program) -> list[Description]:
        """A tool that the author's world already exports keeps the signature that it has there."""
        derived = [tool for tool in self._tools if tool.label not in self._authors.exports]
        taken = [name for world in (self._authors, self._added) for name in (*world.types, *world.imports)]
        hints = Hints(program, [*taken, *self._authors.exports, *(tool.label for tool in derived)])
        described = describe_tools(derived, hints)
        self._added.exports |= {tool.signature.name: tool.signature for tool in described}
        self._added.types |= hints.types
        return described

    def _export_command(self) -> str:
        for key in self._authors.exports:
            if key.startswith("wasi:cli/run@"):
                return key
        self._added.exports[str(_RUN)] = _RUN
        return str(_RUN)


def _package(world: WorldDef) -> PackageDef:
    return PackageDef(_PACKAGE, worlds={_WORLD.name: world})


def _is_reserved(key: str) -> bool:
    return ":" in key and key.partition(":")[0] in RESERVED_NAMESPACES
