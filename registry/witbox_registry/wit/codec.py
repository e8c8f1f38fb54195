"""A world as JSON text, which loads many times faster than a component is read.

Each distinct type is written once, in a table, and is named elsewhere by its place there.
"""

import json
from typing import Any

from witbox_registry.errors import WitboxError
from witbox_registry.wit import types

VERSION = 1


def world_to_json(world: types.World) -> str:
    encoder = _Encoder()
    imports = [encoder.member(member) for member in world.imports.values()]
    exports = [encoder.member(member) for member in world.exports.values()]
    document = {"version": VERSION, "types": list(encoder.table), "imports": imports, "exports": exports}
    return json.dumps(document, separators=(",", ":"))


def world_from_json(text: str | bytes) -> types.World:
    """Raises WitboxError if `text` is damaged or of another version: read the component again."""
    try:
        document = json.loads(text)
        if document["version"] != VERSION:
            raise WitboxError(f"A stored world has format version {document['version']}. Upgrade witbox.")
        decoder = _Decoder(document["types"])
        return types.World(decoder.members(document["imports"]), decoder.members(document["exports"]))
    except (ValueError, LookupError, TypeError, RecursionError):
        raise WitboxError("A stored world is damaged. Install its package again.") from None


class _Encoder:
    def __init__(self) -> None:
        self.table: dict[tuple[object, ...], int] = {}

    def member(self, member: types.Function | types.Interface) -> dict[str, object]:
        encoded: dict[str, object] = {"name": member.name, "docs": member.docs}
        if isinstance(member, types.Interface):
            encoded["functions"] = [self.member(function) for function in member.functions.values()]
            encoded["types"] = {name: self._place(declared) for name, declared in member.types.items()}
        else:
            encoded["parameters"] = self._fields(member.parameters)
            encoded["result"] = self._place(member.result)
            encoded["async"] = member.is_async
            encoded |= {"forms": member.forms} if member.forms else {}
        return encoded

    def _fields(self, fields: tuple[types.Field, ...]) -> tuple[object, ...]:
        return tuple((field.name, self._place(field.type), field.docs) for field in fields)

    def _place(self, given: types.Type | types.Resource | None) -> int | None:
        return None if given is None else self.table.setdefault(self._row(given), len(self.table))

    def _row(self, given: types.Type | types.Resource) -> tuple[object, ...]:
        match given:
            case types.Primitive(name):
                return "primitive", name
            case types.Unsupported(name):
                return "unsupported", name
            case types.List(item):
                return "list", self._place(item)
            case types.Option(item):
                return "option", self._place(item)
            case types.Tuple(items):
                return "tuple", tuple(map(self._place, items))
            case types.Result(ok, err):
                return "result", self._place(ok), self._place(err)
            case types.Record(fields, name):
                return "record", self._fields(fields), name
            case types.Variant(cases, name):
                return "variant", tuple((case, self._place(payload)) for case, payload in cases), name
            case types.Enum(cases, name):
                return "enum", cases, name
            case types.Flags(labels, name):
                return "flags", labels, name
            case types.Resource(interface, name):
                return "resource", interface, name
            case types.Handle(resource, owned):
                return "handle", self._place(resource), owned


class _Decoder:
    def __init__(self, rows: list[Any]) -> None:
        self._table: dict[int | None, Any] = {None: None}
        for place, row in enumerate(rows):
            self._table[place] = self._type(row)

    def members(self, encoded: list[Any]) -> dict[str, types.Function | types.Interface]:
        return {
            member["name"]: self._interface(member) if "functions" in member else self._function(member)
            for member in encoded
        }

    def _interface(self, encoded: dict[str, Any]) -> types.Interface:
        functions = {function["name"]: self._function(function) for function in encoded["functions"]}
        declared = {name: self._table[place] for name, place in dict(encoded["types"]).items()}
        return types.Interface(encoded["name"], functions, declared, encoded["docs"])

    def _function(self, encoded: dict[str, Any]) -> types.Function:
        parameters, result = self._fields(encoded["parameters"]), self._table[encoded["result"]]
        forms = tuple((path, form) for path, form in encoded.get("forms", ()))
        return types.Function(encoded["name"], parameters, result, encoded["docs"], encoded["async"], forms)

    def _fields(self, encoded: list[Any]) -> tuple[types.Field, ...]:
        return tuple(types.Field(name, self._table[place], docs) for name, place, docs in encoded)

    def _type(self, row: list[Any]) -> types.Type | types.Resource:
        table = self._table
        match row:
            case "primitive", name:
                return types.Primitive(name)
            case "unsupported", name:
                return types.Unsupported(name)
            case "list", item:
                return types.List(table[item])
            case "option", item:
                return types.Option(table[item])
            case "tuple", items:
                return types.Tuple(tuple(table[item] for item in items))
            case "result", ok, err:
                return types.Result(table[ok], table[err])
            case "record", fields, name:
                return types.Record(self._fields(fields), name)
            case "variant", cases, name:
                return types.Variant(tuple((case, table[payload]) for case, payload in cases), name)
            case "enum", cases, name:
                return types.Enum(tuple(cases), name)
            case "flags", labels, name:
                return types.Flags(tuple(labels), name)
            case "resource", interface, name:
                return types.Resource(interface, name)
            case "handle", resource, owned:
                return types.Handle(table[resource], owned)
        raise ValueError(row)
