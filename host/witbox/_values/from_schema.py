"""Functions that JSON Schema describes, such as an MCP server's tools.

Shapes check the structure, which is what flags and rules need. Bounds, patterns and formats are left to
the function, and so is any part of a schema that has no shape.
"""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from witbox._values import scalars
from witbox._values.alternatives import Anything, Null, either
from witbox._values.callables import CallableSignature
from witbox._values.containers import OMITTED, REQUIRED, Field, List, Record
from witbox._values.from_hints import filled_default
from witbox._values.output import to_plain
from witbox._values.shape import Schema, Shape

_MAX_DEPTH = 32
_MAX_NODES = 10_000
"""References can make a small schema stand for a huge one."""

_SCALARS: dict[str, Shape] = {
    "boolean": scalars.Boolean(),
    "integer": scalars.Integer("int"),
    "number": scalars.Float("float"),
    "string": scalars.String(),
    "null": Null(),
}


@dataclass(frozen=True)
class SchemaFunction:
    """A function that takes its arguments as one dict, with the JSON Schemas that describe it."""

    invoke: Callable[[dict[str, Any]], Any]
    docs: str
    input_schema: Schema
    output_schema: Schema
    result_key: str | None = None
    """If it returns only one member of what `output_schema` describes, that member's name."""

    def __call__(self, /, **arguments: Any) -> Any:
        return self.invoke(arguments)


class SchemaSignature(CallableSignature):
    """The signature of a `SchemaFunction`."""

    def __init__(self, name: str, function: SchemaFunction) -> None:
        self._function = function
        definitions: dict[str, None] = {}
        result = _Reader(function.output_schema, definitions).root()
        if function.result_key and (member := result.member(function.result_key)):
            result = member[1]
        parameters = _Reader(function.input_schema, definitions).parameters()
        super().__init__(name, parameters, result, docs=function.docs, definitions=lambda: list(definitions))

    @property
    def input_schema(self) -> Schema:
        return deepcopy(self._function.input_schema)

    def invoke(self, arguments: Mapping[str, Any]) -> Any:
        return self._function(**to_plain(dict(arguments)))


class _Reader:
    def __init__(self, document: Schema, definitions: dict[str, None]) -> None:
        self._document, self._definitions = document, definitions
        self._enclosing: list[int] = []
        self._nodes = 0

    def root(self) -> Shape:
        return self._shape(self._document, "result")

    def parameters(self) -> Record:
        """Unless it asks for other keys, it takes none, so that a misspelled flag or rule is an error."""
        schema = self._resolved(self._document)
        is_listed = "properties" in schema and not schema.keys() & {"allOf", "anyOf", "oneOf"}
        extra = self._extra(schema, open_by_default=not is_listed)
        return Record("the arguments", self._fields(schema), extra, noun="parameter")

    def _shape(self, given: object, name: str) -> Shape:
        schema = self._resolved(given)
        self._nodes += 1
        if id(schema) in self._enclosing or len(self._enclosing) > _MAX_DEPTH or self._nodes > _MAX_NODES:
            return Anything()
        self._enclosing.append(id(schema))
        try:
            return self._read(schema, name)
        finally:
            self._enclosing.pop()

    def _read(self, schema: Schema, name: str) -> Shape:
        match schema:
            case {"const": str() | int() | float() as value}:
                return scalars.Choice("", [value])
            case {"enum": [_, *_] as values} if all(
                isinstance(one, str | int | float | None) for one in values
            ):
                return scalars.Choice("", values)
            case {"type": str(kind)}:
                return self._typed(schema, kind, name)
            case {"type": [_, *_] as kinds}:
                return either([self._typed(schema, kind, name) for kind in dict.fromkeys(map(str, kinds))])
            case {"anyOf": [_, *_] as options} | {"oneOf": [_, *_] as options} | {"allOf": [_] as options}:
                return either([self._shape(option, name) for option in options])
        return self._typed(schema, "object", name) if "properties" in schema else Anything()

    def _typed(self, schema: Schema, kind: str, name: str) -> Shape:
        if kind == "array":
            item = Anything() if "prefixItems" in schema else self._shape(schema.get("items"), f"{name}-item")
            return List(f"list<{item.name}>", item)
        if kind != "object":
            return _SCALARS.get(kind) or Anything()
        fields, extra = self._fields(schema), self._extra(schema, open_by_default=True)
        if not fields:
            return Record(f"map<string, {extra.name}>" if extra else "{}", [], extra)
        title = schema.get("title")
        name = title if isinstance(title, str) and title.isidentifier() else name
        members = ", ".join(f"{field.name}: {field.shape.name}" for field in fields)
        self._definitions[f"record {name} {{ {members} }}"] = None
        return Record(name, fields, extra)

    def _fields(self, schema: Schema) -> list[Field]:
        required = schema.get("required")
        fields = []
        for name, given in _table(schema.get("properties")).items():
            shape, notes = self._shape(given, name), self._resolved(given) | _table(given)
            if isinstance(required, list) and name in required:
                default = REQUIRED
            else:
                default = OMITTED if notes.get("default") is None else filled_default(shape, notes["default"])
            fields.append(Field(name, shape, str(notes.get("description", "")), default))
        return fields

    def _extra(self, schema: Schema, *, open_by_default: bool) -> Shape | None:
        if "patternProperties" in schema:
            return Anything()
        extra = schema.get("additionalProperties", open_by_default)
        return None if extra is False else self._shape(extra, "value")

    def _resolved(self, given: object) -> Schema:
        """Only references within the document are followed."""
        schema = _table(given)
        for _ in range(_MAX_DEPTH):
            if not isinstance(reference := schema.get("$ref"), str):
                return schema
            start, *steps = reference.split("/")
            schema = self._document if start == "#" else {}
            for step in steps:
                schema = _table(schema.get(step.replace("~1", "/").replace("~0", "~")))
        return {}


def _table(value: object) -> Schema:
    return value if isinstance(value, dict) else {}
