"""From type hints, as the source spells them, to WIT."""

import ast
import keyword
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from witbox_registry.build.python import shapes
from witbox_registry.build.python.classes import ClassSource, Slot, described_in, read_class
from witbox_registry.build.python.modules import Definition, Module, Program
from witbox_registry.build.python.naming import camel, is_label, kebab
from witbox_registry.build.python.problems import Problems, Unsupported, about
from witbox_registry.build.python.shapes import JSON, NOTHING, Hint, Shape
from witbox_registry.wit.syntax import Member, Named, TypeDef

MAX_DEPTH = 48
MAX_FLAGS = 32
NO_TYPE = "has no WIT type."
SUPPORTED = (
    "A hint may be str, int, float, bool, bytes, Any, a date or time, Decimal, UUID, Path, an Enum, "
    "a Literal, a dataclass, a NamedTuple, a TypedDict or a pydantic model, "
    "or a list, tuple, set, dict or union of those."
)

_COLLECTIONS = {
    **dict.fromkeys(["list", "List", "Sequence", "MutableSequence", "Collection", "Iterable"], "list"),
    **dict.fromkeys(["set", "Set", "AbstractSet", "MutableSet"], "set"),
    **dict.fromkeys(["frozenset", "FrozenSet"], "frozenset"),
}
_DICTS = ("dict", "Dict", "Mapping", "MutableMapping")
_TUPLES = ("tuple", "Tuple")
_STANDARD_MODULES = ("builtins", "typing", "collections.abc")
_CLASSES_IN_BINDINGS = ("Enum", "Err", "Flag", "Ok", "Protocol", "Some", "Union", "WitWorld", *keyword.kwlist)


class Hints:
    """Reads the hints of one program, and declares the WIT types that they need."""

    def __init__(self, program: Program, taken: Iterable[str]) -> None:
        """`taken` has the names that no type may get."""
        self.types: dict[str, TypeDef] = {}
        self._program = program
        self._taken = {*map(camel, taken), *_CLASSES_IN_BINDINGS}
        self._known: dict[object, Hint] = {}
        self._refused: dict[Definition, tuple[str, ...]] = {}
        self._within: list[Definition] = []
        self._depth = 0

    def members(
        self, slots: Iterable[Slot], noun: str, *, of_model: bool = False
    ) -> tuple[tuple[Member, ...], list[Shape]]:
        """Parameters or fields. One with a default becomes an option."""
        members: dict[str, Member] = {}
        plans = []
        with Problems() as problems:
            for slot in slots:
                with problems.under(f"the {noun} {slot.name}"):
                    label = _label(slot.name, members)
                    hint = self._slot(slot, label, of_model=of_model)
                    hint = hint.optional() if slot.has_default else hint
                    docs = [slot.docs or hint.docs, slot.default and f"Default: {slot.default}."]
                    members[label] = Member(label, hint.type, " ".join(filter(None, docs)))
                    plans.append({"name": slot.name, "shape": hint.shape, "has_default": slot.has_default})
        return tuple(members.values()), plans

    def _slot(self, slot: Slot, label: str, *, of_model: bool) -> Hint:
        if slot.hint is None:
            raise Unsupported("it has no type hint. Add one.")
        if not of_model:
            return self._value(slot.hint, slot.module, label)
        with suppress(Unsupported):
            return self._value(slot.hint, slot.module, label)
        return JSON  # The model checks it.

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
                if hint := self._plain(meaning or "", self._standard_name(node, module)):
                    return hint
        raise Unsupported(f"{ast.unparse(node)} {NO_TYPE}")

    @staticmethod
    def _plain(dotted: str, name: str) -> Hint | None:
        if name in (*_COLLECTIONS, *_DICTS, *_TUPLES):
            example = f"{name}[str, Any]" if name in _DICTS + _TUPLES else f"{name}[str]"
            raise Unsupported(f"{name} doesn't say what it holds. Write it like {example}.")
        return JSON if name == "Any" else shapes.SCALARS.get(name) or shapes.TEXT_CLASSES.get(dotted)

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
                hint = self.read(inner, module, label)
                return replace(hint, docs=described_in(notes, module, self._program) or hint.docs)
            case "tuple" | "Tuple", [item, ast.Constant(value)] if value is ...:
                return shapes.list_of(self._value(item, module, label), "tuple")
            case "tuple" | "Tuple", [_, *_]:
                return shapes.tuple_of([self._value(item, module, label) for item in arguments])
            case _, [item] if name in _COLLECTIONS:
                return shapes.list_of(self._value(item, module, label), _COLLECTIONS[name])
            case _, [_, _] if name in _DICTS:
                return shapes.dict_of(*(self._value(item, module, label) for item in arguments))
        return None

    def _union(self, nodes: list[ast.expr], module: Module, label: str) -> Hint:
        hints = [self.read(node, module, label) for node in _alternatives(nodes)]
        cases = [hint for hint in hints if hint is not NOTHING]
        if not cases:
            return NOTHING
        if JSON in cases:
            cases = [JSON]
        hint = cases[0] if len(cases) == 1 and cases[0].type else self._variant(cases, label)
        return hint.optional() if NOTHING in hints else hint

    def _variant(self, cases: list[Hint], label: str) -> Hint:
        """Callers name the case if all are dataclasses. Any other union takes whichever case fits."""
        if sum(bool(case.shape.get("is_dict")) for case in cases) > 1:
            raise Unsupported("a union can't tell TypedDicts apart. Use dataclasses.")
        is_tagged = all(case.kind in ("record", "unit") and _is_dataclass(case.shape) for case in cases)
        members: dict[str, Member] = {}
        for case in cases:
            stem = case.shape["class"][1] if "class" in case.shape else case.kind
            is_repeated = not is_tagged and kebab(stem) in members
            name = _label(f"{stem}{len(members) + 1}" if is_repeated else stem, members)
            members[name] = Member(name, case.type)
        details = {"parts": [case.shape for case in cases], "labels": list(members)}
        key = (*members.values(), repr(details))
        if key not in self._known:
            form = {} if is_tagged else {"form": "union"}
            hint = self._declare("variant", label, tuple(members.values()), {**details, **form})
            hint.shape["cases"] = [f"{hint.shape['binding']}_{_case_class(name)}" for name in members]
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
        if definition not in self._known and definition not in self._refused:
            self._within.append(definition)
            try:
                self._known[definition] = self._definition(definition)
            except Unsupported as error:
                self._refused[definition] = error.args
            self._within.pop()
        if definition in self._refused:
            raise Unsupported(*self._refused[definition])
        return self._known[definition]

    def _definition(self, definition: Definition) -> Hint:
        if source := read_class(definition, self._program):
            return self._class(definition, source)
        if isinstance(definition.node, ast.ClassDef | ast.FunctionDef):
            raise Unsupported(f"{definition.name} {NO_TYPE}")
        return self.read(definition.node, definition.module, kebab(definition.name))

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
        is_model = source.kind == "model"
        try:
            members, fields = self.members(source.slots, "field", of_model=is_model)
        except Unsupported as error:
            raise Unsupported(*about(f"in {definition.name}", error.args)) from None
        details = {
            "fields": fields,
            "labels": [member.name for member in members],
            "derived": [slot.name for slot in source.slots if slot.is_derived],
            "excluded": [slot.name for slot in source.slots if slot.is_excluded],
            "is_dict": source.kind == "dict",
            "is_model": is_model,
        }
        return self._declare("record", label, members, {**shape, **details})

    def _declare(self, kind: str, label: str, members: tuple[Member, ...], shape: Shape) -> Hint:
        stem = label if is_label(label) else kind
        names = (stem, f"{stem}-type", *(f"{stem}-type{number}" for number in range(2, len(self._taken) + 3)))
        name = next(name for name in names if camel(name) not in self._taken)
        self._taken.add(camel(name))
        self.types[name] = TypeDef(kind, name, members)
        return Hint(Named(name), {**shape, "kind": kind, "binding": camel(name)})


def _is_dataclass(shape: Shape) -> bool:
    return not shape.get("is_dict") and not shape.get("is_model")


def _case_class(label: str) -> str:
    """What componentize-py calls a variant's case."""
    return f"{camel(label)}_" if keyword.iskeyword(camel(label)) else camel(label)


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
