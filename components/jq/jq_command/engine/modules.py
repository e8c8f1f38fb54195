"""Whole programs, with their `import` and `include` lines."""

import os
from collections.abc import Sequence

from purejq import JqError, JqParseError

from jq_command.data.decoding import JsonError, decode_all
from jq_command.data.values import Value
from jq_command.engine.compiler import Meaning, Scope, compile_node, define
from jq_command.engine.filters import Constant, Filter, Unary
from jq_command.engine.syntax import IDENTITY, Import, Module, Node, parse

DEFAULT_SEARCH = ("~/.jq", "$ORIGIN/../lib/jq", "$ORIGIN/../lib")
_MAX_DEPTH = 64


def constant(value: Value) -> Meaning:
    return lambda _depth: Constant(value)


class Loader:
    def __init__(self, builtins: Scope, search: Sequence[str]) -> None:
        self._search = list(search or DEFAULT_SEARCH)
        self._base = builtins.extended(
            {
                "get_search_list/0": constant(self._search),
                "modulemeta/0": lambda _depth: Unary(self._describe),
            }
        )

    def compile(self, source: str) -> Filter:
        module = parse(source)
        return compile_node(module.body, self._with_imports(module, ".", 0))

    def _with_imports(self, module: Module, folder: str, depth: int) -> Scope:
        if depth > _MAX_DEPTH:
            raise JqParseError("modules import each other in a circle")
        names: dict[str, Meaning] = {}
        for entry in module.imports:
            path = self._find(entry, folder)
            if entry.is_data:
                data = constant(_read_data(path))
                names.update({f"${entry.alias}": data, f"${entry.alias}::{entry.alias}": data})
            else:
                prefix = f"{entry.alias}::" if entry.alias else ""
                names.update({prefix + name: meaning for name, meaning in self._load(path, depth).items()})
        return self._base.extended(names)

    def _load(self, path: str, depth: int) -> dict[str, Meaning]:
        module = parse(_read(path))
        start = self._with_imports(module, os.path.dirname(path), depth + 1)
        rest, scope = define(module.body, start)
        if rest != IDENTITY:
            raise JqParseError(f"{path}: a library may hold only function definitions")
        names: dict[str, Meaning] = {}
        while scope is not start and scope.parent:
            names, scope = {**scope.names, **names}, scope.parent
        return names

    def _find(self, entry: Import, folder: str) -> str:
        own = self._metadata(entry.metadata).get("search", [])
        folders = [os.path.join(folder, path) for path in ([own] if isinstance(own, str) else own) if path]
        suffix = ".json" if entry.is_data else ".jq"
        for base in map(os.path.expanduser, [*folders, *self._search, "."]):
            for name in (entry.path, f"{entry.path}/{os.path.basename(entry.path)}"):
                if os.path.isfile(path := os.path.join(base, name + suffix)):
                    return path
        raise JqParseError(f"module not found: {entry.path}")

    def _metadata(self, node: Node | None) -> dict[str, Value]:
        source = compile_node(node, self._base) if node else Constant({})
        metadata = source.one(None, None) if source.single else None
        if not isinstance(metadata, dict):
            raise JqParseError("Module metadata must be a constant object")
        return metadata

    def _describe(self, name: Value) -> Value:
        if not isinstance(name, str):
            raise JqError("modulemeta input module name must be a string")
        try:
            path = self._find(Import(name, None, False, None), ".")
            module, definitions = parse(_read(path)), list(self._load(path, 0))
        except JqParseError as error:
            raise JqError(str(error)) from None
        dependencies = [
            self._metadata(entry.metadata)
            | ({"as": entry.alias} if entry.alias else {})
            | {"is_data": entry.is_data, "relpath": entry.path}
            for entry in module.imports
        ]
        return self._metadata(module.metadata) | {"deps": dependencies, "defs": definitions}


def _read(path: str) -> str:
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return file.read()


def _read_data(path: str) -> list[Value]:
    text = _read(path)
    try:
        return decode_all(text)
    except JsonError as error:
        raise JqParseError(f"{path}: {error.describe(text)}") from None
