"""What a Python program imports, and what its top-level names mean, found without running it."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TypeAlias

from witbox_registry.errors import WitboxError
from witbox_registry.wheels.target import EXTENSION_SUFFIX

GUEST = "witbox_guest"
_MAX_REEXPORTS = 50


@dataclass(eq=False)
class Module:
    name: str
    label: str
    """Its path, for messages."""
    package: str
    tree: ast.Module
    names: dict[str, ast.AST | str] = field(default_factory=dict)
    """Each top-level name with its class, its function, the expression assigned to it, or what it imports."""
    starred: list[str] = field(default_factory=list)

    def error(self, node: ast.AST, problem: str) -> WitboxError:
        return WitboxError(f"{self.label}:{getattr(node, 'lineno', 1)}: {problem}")

    def source_of(self, statement: ast.ImportFrom) -> str:
        parents = self.package.split(".")
        base = parents[: len(parents) - statement.level + 1] if statement.level else []
        return ".".join(filter(None, [*base, statement.module]))

    def imported_names(self, node: ast.AST) -> Iterator[tuple[str, str]]:
        """If this is an import, each name that it binds, with the dotted name that it is bound to."""
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                yield (alias.asname, alias.name) if alias.asname else (top, top)
        elif isinstance(node, ast.ImportFrom):
            yield from (
                (each.asname or each.name, f"{self.source_of(node)}.{each.name}") for each in node.names
            )


@dataclass(frozen=True)
class Definition:
    module: Module
    name: str
    node: ast.AST


Meaning: TypeAlias = Definition | str
"""A definition in the program, or else a dotted name, such as `typing.Optional` or `builtins.int`."""


class Program:
    def __init__(self, files: Mapping[str, bytes], own: Mapping[str, Path]) -> None:
        """`files` is all that is on the import path, and `own` says where the author's part of it lies."""
        self._files = files
        self._own = own
        self._modules: dict[str, Module | None] = {}

    def has(self, name: str) -> bool:
        """Whether there is a module of this name, in source or compiled."""
        return bool(self._path(name)) or name.replace(".", "/") + EXTENSION_SUFFIX in self._files

    def is_own(self, name: str) -> bool:
        return self._path(name) in self._own

    def module(self, name: str) -> Module | None:
        if name not in self._modules:
            path = self._path(name)
            self._modules[name] = self._parse(name, path) if path else None
        return self._modules[name]

    def reach(self, root: str, *, only_own: bool = False) -> tuple[list[Module], set[str]]:
        """The modules that importing `root` can load, and every dotted name that they take from imports."""
        modules: dict[str, Module] = {}
        mentioned: set[str] = set()
        pending = [root]
        for dotted in pending:
            for name in _module_candidates(dotted):
                if only_own and name != root and not self.is_own(name):
                    continue
                if name not in modules and (module := self.module(name)):
                    modules[name] = module
                    found = set(mentions(module)) - mentioned
                    mentioned |= found
                    pending += sorted(found)
        return list(modules.values()), mentioned

    def calls(self, module: Module, dotted: str) -> bool:
        """Whether the module calls this function, or decorates with it."""
        for node in _running_nodes(module.tree):
            called = [node.func] if isinstance(node, ast.Call) else getattr(node, "decorator_list", ())
            if any(self.meaning(each, module) == dotted for each in called):
                return True
        return False

    def meaning(self, node: ast.AST, module: Module) -> Meaning | None:
        """What a name or a chain of attributes refers to. None for any other expression."""
        first, *rest = _chain(node) or [""]
        if not first:
            return None
        found = self._lookup(module, first, 0) or f"builtins.{first}"
        for attribute in rest:
            if not isinstance(found, str):
                return None
            found = self._follow(f"{found}.{attribute}", 0)
        return found.replace("typing_extensions.", "typing.") if isinstance(found, str) else found

    def _lookup(self, module: Module, name: str, depth: int) -> Meaning | None:
        if depth > _MAX_REEXPORTS:
            return None
        match module.names.get(name):
            case str(dotted):
                return self._follow(dotted, depth + 1)
            case ast.AST() as node:
                return Definition(module, name, node)
        for source in module.starred:
            other = None if _is_opaque(source) else self.module(source)
            if other and (found := self._lookup(other, name, depth + 1)):
                return found
            if name in _public_names(source):
                return f"{source}.{name}"
        return None

    def _follow(self, dotted: str, depth: int) -> Meaning:
        parent, _, name = dotted.rpartition(".")
        module = None if _is_opaque(parent) else self.module(parent)
        if module is None or module.names.get(name) == dotted:
            return dotted
        return self._lookup(module, name, depth) or dotted

    def _path(self, name: str) -> str | None:
        stem = name.replace(".", "/")
        return next((path for path in (f"{stem}/__init__.py", f"{stem}.py") if path in self._files), None)

    def _parse(self, name: str, path: str) -> Module | None:
        label = str(self._own.get(path, path))
        try:
            tree = ast.parse(self._files[path], label)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            if path not in self._own:
                return None  # A requirement may use syntax that only the guest's newer Python has.
            version = "{}.{}".format(*sys.version_info)
            place = f"{label}:{getattr(error, 'lineno', None) or 1}"
            raise WitboxError(
                f"{place}: {getattr(error, 'msg', error)} (as Python {version} reads it)."
            ) from None
        module = Module(name, label, name if path.endswith("/__init__.py") else name.rpartition(".")[0], tree)
        for statement in top_level(tree.body):
            _bind(module, statement)
        return module


def top_level(statements: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """A module's statements, and those inside its `if` and `try` blocks, the likeliest to run coming last."""
    for statement in statements:
        if isinstance(statement, ast.If):
            yield from top_level([*statement.orelse, *([] if is_script_only(statement) else statement.body)])
        elif isinstance(statement, ast.Try):
            fallbacks = [line for handler in statement.handlers for line in handler.body]
            yield from top_level([*fallbacks, *statement.body, *statement.orelse])
        else:
            yield statement


def _bind(module: Module, statement: ast.stmt) -> None:
    for name, dotted in module.imported_names(statement):
        if dotted == f"{GUEST}.*":
            raise module.error(
                statement, f"import what you use from {GUEST} by name, since the build goes by that."
            )
        if name == "*":
            module.starred.append(dotted.removesuffix(".*"))
        else:
            module.names[name] = dotted
    match statement:
        case ast.ClassDef(name=name) | ast.FunctionDef(name=name):
            module.names[name] = statement
        case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.AST() as value):
            module.names[name] = value
        case _ if type(statement).__name__ == "TypeAlias":  # Python 3.12's `type` statement.
            module.names[vars(statement)["name"].id] = vars(statement)["value"]


def mentions(module: Module, *, attributes: bool = True) -> Iterator[str]:
    """The dotted names that a module imports, and with `attributes`, those that it takes from them."""
    nodes = list(_running_nodes(module.tree))
    bound = {name: dotted for node in nodes for name, dotted in module.imported_names(node)}
    for node in nodes:
        match node:
            case ast.Import(aliases):
                yield from (alias.name for alias in aliases)
            case ast.ImportFrom():
                yield from (dotted for _, dotted in module.imported_names(node))
            case ast.Attribute() if attributes and (chain := _chain(node)) and chain[0] in bound:
                yield ".".join([bound[chain[0]], *chain[1:]])
            case ast.Call(function, [ast.Constant(str(name)), *_]):
                if _chain(function)[-1:] in (["import_module"], ["__import__"]):
                    yield name


def _running_nodes(tree: ast.AST) -> Iterator[ast.AST]:
    pending = [tree]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, ast.If) and (_chain(node.test)[-1:] == ["TYPE_CHECKING"] or is_script_only(node)):
            pending += node.orelse
        else:
            pending += ast.iter_child_nodes(node)


def is_script_only(statement: ast.If) -> bool:
    match statement.test:
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return True
    return False


def _chain(node: ast.AST) -> list[str]:
    """The parts of `a.b.c`. Empty for any other kind of expression."""
    parts: list[str] = []
    while isinstance(node, ast.Attribute):
        parts.insert(0, node.attr)
        node = node.value
    return [node.id, *parts] if isinstance(node, ast.Name) else []


def _module_candidates(dotted: str) -> Iterator[str]:
    parts = dotted.split(".")
    yield from (".".join(parts[:length]) for length in range(1, len(parts) + 1))
    if parts[0] == GUEST and len(parts) > 1:
        yield f"{GUEST}._{parts[1]}"  # Where it keeps the names that it exports lazily.


def _is_opaque(module: str) -> bool:
    """Whether its names are known by their spelling, so that its source is not to be followed."""
    return module in (GUEST, "typing_extensions") or module.partition(".")[0] == "pydantic"


def _public_names(module: str) -> Iterable[str]:
    """What `import *` takes from the modules whose names matter to a tool's signature."""
    known = ("collections.abc", "dataclasses", "datetime", "decimal", "enum", "pathlib", "typing")
    return import_module(module).__all__ if module in known else ()
