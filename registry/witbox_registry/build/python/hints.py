"""From type hints to WIT.

Each hint gives a WIT type and a shape. The shape tells `witbox_guest` how to convert such a value.
"""

import ast
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from witbox_registry.build.python.classes import ClassSource, Slot, read_class
from witbox_registry.build.python.modules import Definition, Module, Program
from witbox_registry.build.python.naming import camel, is_label, kebab
from witbox_registry.wit.syntax import Builtin, Member, Named, TypeDef, TypeRef

MAX_DEPTH = 48
MAX_FLAGS = 32
SUPPORTED = (
    "Use str, int, float, bool, bytes, an Enum, a Literal, a dataclass, a NamedTuple or a TypedDict, "
    "or a list, tuple, dict or optional of those."
)

Shape = dict[str, Any]

_SCALARS: dict[str, TypeRef] = {
    "bool": Builtin("bool"),
    "int": Builtin("s64"),
    "float": Builtin("f64"),
    "str": Builtin("string"),
    "bytes": Builtin("list", (Builtin("u8"),)),
}
_LISTS = ("list", "List", "Sequence", "MutableSequence", "Collection", "Iterable")
_DICTS = ("dict", "Dict", "Mapping", "MutableMapping")
_TUPLES = ("tuple", "Tuple")
_STANDARD_MODULES = ("builtins", "typing", "collections.abc")
_NAMES_IN_BINDINGS = (
    "enum",
    "err",
    "flag",
    "none",
    "ok",
    "protocol",
    "some",
    "true",
    "false",
    "union",
    "wit-world",
)


class Unsupported(Exception):
    """A hint has no WIT type. The caller says whose hint it is."""


@dataclass(frozen=True)
class Hint:
    type: TypeRef | None
    shape: Shape
    docs: str = ""

    @property
    def is_optional(self) -> bool:
        return bool(self.shape["kind"] == "optional")

    def optional(self) -> "Hint":
        if self.is_optional:
            return self
        return Hint(Builtin("option", (self.type,)), {"kind": "optional", "parts": [self.shape]}, self.docs)


NOTHING = Hint(None, {"kind": "None"})


class Hints:
    def __init__(self, program: Program, taken: Iterable[str]) -> None:
        """`taken` has the names that no type may get."""
        self.types: dict[str, TypeDef] = {}
        self._program = program
        self._taken = {*taken, *_NAMES_IN_BINDINGS}
        self._known: dict[object, Hint] = {}
        self._within: list[Definition] = []
        self._depth = 0

    def members(self, slots: Iterable[Slot], noun: str) -> tuple[tuple[Member, ...], list[Shape]]:
        """Parameters or fields. One with a default becomes an option."""
        members: dict[str, Member] = {}
        shapes = []
        for slot in slots:
            with _about(f"the {noun} {slot.name}"):
                if slot.hint is None:
                    raise Unsupported("it has no type hint. Add one.")
                label = _label(slot.name, members)
                hint = self._value(slot.hint, slot.module, label)
            hint = hint.optional() if slot.has_default else hint
            docs = " ".join(
                filter(None, [slot.docs or hint.docs, slot.default and f"Default: {slot.default}."])
            )
            members[label] = Member(label, hint.type, docs)
            shapes.append({"name": slot.name, "shape": hint.shape, "has_default": slot.has_default})
        return tuple(members.values()), shapes

    def read(self, node: ast.AST, module: Module, label: str) -> Hint:
        """`label` is the name for a type that has none of its own."""
        if self._depth > MAX_DEPTH:
            raise Unsupported(f"its types nest more than {MAX_DEPTH} deep.")
        self._depth += 1
        try:
            return self._read(node, module, label)
        finally:
            self._depth -= 1

    def _read(self, node: ast.AST, module: Module, label: str) -> Hint:
        match node:
            case ast.Constant(None):
                return NOTHING
            case ast.Constant(str(text)):
                return self.read(_quoted_hint(text), module, label)
            case ast.BinOp(left, ast.BitOr(), right):
                return self._union([left, right], module, label)
            case ast.Subscript(generic, inside):
                arguments = inside.elts if isinstance(inside, ast.Tuple) else [inside]
                if hint := self._generic(self._standard_name(generic, module), arguments, module, label):
                    return hint
            case ast.Call(function, [_, base]) if self._standard_name(function, module) == "NewType":
                return self.read(base, module, label)
            case ast.Name() | ast.Attribute():
                if isinstance(meaning := self._program.meaning(node, module), Definition):
                    return self._defined(meaning)
                if (name := self._standard_name(node, module)) in _SCALARS:
                    return Hint(_SCALARS[name], {"kind": name})
                if name in (*_LISTS, *_DICTS, *_TUPLES):
                    example = f"{name}[str, int]" if name in _DICTS + _TUPLES else f"{name}[str]"
                    raise Unsupported(f"{name} doesn't say what it holds. Write it like {example}.")
        raise Unsupported(f"{ast.unparse(node)} has no WIT type. {SUPPORTED}")

    def _value(self, node: ast.AST, module: Module, label: str) -> Hint:
        hint = self.read(node, module, label)
        if hint.type is None:
            raise Unsupported(f"{ast.unparse(node)} holds no value, and WIT has no such type.")
        return hint

    def _standard_name(self, node: ast.AST, module: Module) -> str:
        meaning = self._program.meaning(node, module)
        source, _, name = meaning.rpartition(".") if isinstance(meaning, str) else ("", "", "")
        return name if source in _STANDARD_MODULES else ""

    def _generic(self, name: str, arguments: list[ast.expr], module: Module, label: str) -> Hint | None:
        match name, arguments:
            case "Optional", [inner]:
                return self._union([inner, ast.Constant(None)], module, label)
            case "Union", _:
                return self._union(arguments, module, label)
            case "Literal", _:
                return self._literal(arguments, label)
            case "Annotated" | "Final" | "Required" | "NotRequired" | "ReadOnly", [inner, *notes]:
                texts = [note.value for note in notes if isinstance(note, ast.Constant)]
                hint = self.read(inner, module, label)
                return replace(hint, docs=next((text for text in texts if isinstance(text, str)), hint.docs))
            case "tuple" | "Tuple", [item, ast.Constant(value)] if value is ...:
                return _list(self._value(item, module, label), as_tuple=True)
            case "tuple" | "Tuple", [_, *_]:
                return _tuple([self._value(item, module, label) for item in arguments])
            case _, [item] if name in _LISTS:
                return _list(self._value(item, module, label), as_tuple=False)
            case _, [_, _] if name in _DICTS:
                pair = _tuple([self._value(item, module, label) for item in arguments])
                if pair.shape["parts"][0]["kind"] not in (*_SCALARS, "enum"):
                    raise Unsupported("a dict's keys must be strings, numbers or an enum's members.")
                return Hint(Builtin("list", (pair.type,)), {**pair.shape, "kind": "dict"})
        return None

    def _union(self, nodes: list[ast.expr], module: Module, label: str) -> Hint:
        nodes = list(_alternatives(nodes))
        hints = [self.read(node, module, label) for node in nodes]
        cases = [hint for hint in hints if hint is not NOTHING]
        if not cases:
            return NOTHING
        if len(cases) > 1 and not all(case.shape["kind"] in ("record", "unit") for case in cases):
            written = " | ".join(map(ast.unparse, nodes))
            raise Unsupported(
                f"{written} has no WIT type. A union is of one type and None, or of dataclasses."
            )
        hint = cases[0] if len(cases) == 1 and cases[0].type else self._variant(cases, label)
        return hint.optional() if len(cases) < len(hints) else hint

    def _variant(self, cases: list[Hint], label: str) -> Hint:
        members: dict[str, Member] = {}
        for case in cases:
            if case.shape.get("is_dict"):
                raise Unsupported("a union can't tell TypedDicts apart. Use dataclasses.")
            name = _label(case.shape["class"][1], members)
            members[name] = Member(name, case.type)
        key = tuple(members.values())
        if key not in self._known:
            hint = self._declare("variant", label, key, {"parts": [case.shape for case in cases]})
            hint.shape["cases"] = [f"{hint.shape['binding']}_{camel(name)}" for name in members]
            self._known[key] = hint
        return self._known[key]

    def _literal(self, nodes: list[ast.expr], label: str) -> Hint:
        written = [node.value if isinstance(node, ast.Constant) else node for node in nodes]
        choices = tuple(dict.fromkeys(value for value in written if isinstance(value, str)))
        if not choices or not all(value is None or isinstance(value, str) for value in written):
            raise Unsupported("a Literal becomes a WIT enum, so its values must be strings.")
        if choices not in self._known:
            self._known[choices] = self._declare("enum", label, _cases(choices), {"choices": list(choices)})
        return self._known[choices].optional() if None in written else self._known[choices]

    def _defined(self, definition: Definition) -> Hint:
        if definition in self._within:
            raise Unsupported(f"{definition.name} contains itself, and WIT has no recursive types.")
        if definition not in self._known:
            self._within.append(definition)
            source = read_class(definition, self._program)
            if source is None and isinstance(definition.node, ast.ClassDef | ast.FunctionDef):
                raise Unsupported(f"{definition.name} has no WIT type. {SUPPORTED}")
            self._known[definition] = (
                self._class(definition, source)
                if source
                else self.read(definition.node, definition.module, kebab(definition.name))
            )
            self._within.pop()
        return self._known[definition]

    def _class(self, definition: Definition, source: ClassSource) -> Hint:
        label, shape = kebab(definition.name), {"class": [definition.module.name, definition.name]}
        if source.kind in ("enum", "flags"):
            names = [slot.name for slot in source.slots]
            if not names or (source.kind == "flags" and len(names) > MAX_FLAGS):
                raise Unsupported(f"{definition.name} has {len(names)} members, which WIT does not allow.")
            cases = _cases(
                slot.default if is_label(slot.default) else kebab(slot.name) for slot in source.slots
            )
            return self._declare(source.kind, label, cases, {**shape, "choices": names})
        if not source.slots:
            return Hint(None, {**shape, "kind": "unit"})
        with _about(f"in {definition.name}"):
            members, fields = self.members(source.slots, "field")
        derived = [slot.name for slot in source.slots if slot.is_derived]
        details = {"fields": fields, "derived": derived, "is_dict": source.kind == "dict"}
        return self._declare("record", label, members, {**shape, **details})

    def _declare(self, kind: str, label: str, members: tuple[Member, ...], shape: Shape) -> Hint:
        stem = label if is_label(label) else kind
        names = (stem, f"{stem}-type", *(f"{stem}-type{number}" for number in range(2, len(self._taken) + 3)))
        name = next(name for name in names if name not in self._taken)
        self._taken.add(name)
        self.types[name] = TypeDef(kind, name, members)
        return Hint(Named(name), {**shape, "kind": kind, "binding": camel(name)})


@contextmanager
def _about(subject: str) -> Iterator[None]:
    try:
        yield
    except Unsupported as error:
        raise Unsupported(f"{subject}{',' if subject.startswith('in ') else ':'} {error}") from None


def _label(name: str, taken: Iterable[str]) -> str:
    if not is_label(label := kebab(name)):
        raise Unsupported(
            f"{name} can't be spelled in WIT. Use ASCII letters and digits, starting with a letter."
        )
    if label in taken:
        raise Unsupported(f"{name} is {label} in WIT, and so is another name beside it. Rename one.")
    return label


def _cases(names: Iterable[str]) -> tuple[Member, ...]:
    """A name that WIT can spell as it is, such as `USD`, stays as it is."""
    cases: dict[str, Member] = {}
    for name in names:
        label = _label(name, cases)
        cases[label] = Member(name if is_label(name) else label, None)
    return tuple(cases.values())


def _alternatives(nodes: Iterable[ast.expr]) -> Iterator[ast.expr]:
    for node in nodes:
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
            yield from _alternatives([node.left, node.right])
        else:
            yield node


def _quoted_hint(text: str) -> ast.expr:
    try:
        return ast.parse(f"({text})", mode="eval").body
    except (SyntaxError, ValueError):
        raise Unsupported(f"{text!r} is not a type hint.") from None


def _list(item: Hint, *, as_tuple: bool) -> Hint:
    return Hint(Builtin("list", (item.type,)), {"kind": "list", "parts": [item.shape], "as_tuple": as_tuple})


def _tuple(items: list[Hint]) -> Hint:
    shape = {"kind": "tuple", "parts": [item.shape for item in items]}
    return Hint(Builtin("tuple", tuple(item.type for item in items)), shape)
