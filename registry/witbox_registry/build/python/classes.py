"""Reading the fields of dataclasses and the like, and the members of enums."""

import ast
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import TypeGuard

from witbox_registry.build.python.docstrings import split_docstring
from witbox_registry.build.python.modules import Definition, Module, Program

_KINDS_BY_BASE = {
    "enum.Enum": "enum",
    "enum.IntEnum": "enum",
    "enum.StrEnum": "enum",
    "enum.Flag": "flags",
    "enum.IntFlag": "flags",
    "typing.NamedTuple": "record",
    "typing.TypedDict": "dict",
    "pydantic.BaseModel": "model",
    "pydantic.main.BaseModel": "model",
}
_PYDANTIC_FIELDS = ("pydantic.Field", "pydantic.fields.Field")
_NOT_FIELDS = ("typing.ClassVar", "dataclasses.KW_ONLY")


@dataclass(frozen=True)
class Slot:
    """A parameter, a field or an enum's member."""

    name: str
    module: Module
    hint: ast.expr | None = None
    has_default: bool = False
    default: str = ""
    """The default as JSON if it is a simple constant, or a member's value if that is a string."""
    docs: str = ""
    is_derived: bool = False
    """Whether the class computes it, so that its constructor doesn't take it."""
    is_excluded: bool = False
    """Whether a model keeps it out of its output."""


@dataclass(frozen=True)
class ClassSource:
    kind: str
    slots: list[Slot]


def shown_default(node: ast.expr | None) -> str:
    match node:
        case ast.Constant(str() | int() | float() as value):
            return json.dumps(value, ensure_ascii=False)
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as value)):
            return json.dumps(-value)
    return ""


def described_in(notes: Iterable[ast.expr], module: Module, program: Program) -> str:
    """The first description among `Annotated`'s notes: a string, or that of a pydantic `Field`."""
    for note in notes:
        match _field_options(note, module, program).get("description", note):
            case ast.Constant(str(text)):
                return text
    return ""


def read_class(
    definition: Definition, program: Program, within: tuple[Definition, ...] = ()
) -> ClassSource | None:
    """None for anything but a class of a kind that WIT can describe."""
    node, module = definition.node, definition.module
    if not isinstance(node, ast.ClassDef) or definition in within:
        return None
    kind, inherited = "", dict[str, Slot]()
    for base in reversed(node.bases):
        meaning = program.meaning(base, module)
        if isinstance(meaning, str):
            kind = _KINDS_BY_BASE.get(meaning, kind)
        elif meaning and (parent := read_class(meaning, program, (*within, definition))):
            kind = parent.kind
            inherited |= {slot.name: slot for slot in parent.slots}
    decorators = [each.func if isinstance(each, ast.Call) else each for each in node.decorator_list]
    if any(program.meaning(decorator, module) == "dataclasses.dataclass" for decorator in decorators):
        kind = "record"
    elif kind == "record" and inherited:
        return ClassSource(kind, list(inherited.values()))  # A plain subclass adds no fields.
    if not kind:
        return None
    own = _members(node, module, kind) if kind in ("enum", "flags") else _fields(node, module, program, kind)
    return ClassSource(kind, list((inherited | {slot.name: slot for slot in own}).values()))


def _members(node: ast.ClassDef, module: Module, kind: str) -> Iterator[Slot]:
    values = []
    for statement in node.body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.AST() as value):
                constant = value.value if isinstance(value, ast.Constant) else None
                if (
                    name.startswith("_")
                    or _is_alias(value, kind)
                    or (constant is not None and constant in values)
                ):
                    continue
                values.append(constant)
                yield Slot(name, module, default=constant if isinstance(constant, str) else "")


def _is_alias(value: ast.AST, kind: str) -> bool:
    match value:
        case ast.BinOp(_, ast.BitOr(), _) | ast.Name():
            return kind == "flags"
        case ast.Constant(int(bits)):
            return kind == "flags" and bits.bit_count() != 1
    return False


def _fields(node: ast.ClassDef, module: Module, program: Program, kind: str) -> Iterator[Slot]:
    _, documented = split_docstring(ast.get_docstring(node))
    is_total = not any(each.arg == "total" and _is_constant(each.value, False) for each in node.keywords)
    for statement, following in zip_longest(node.body, node.body[1:]):
        if not (isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name)):
            continue
        name, hint = statement.target.id, statement.annotation
        qualifier = program.meaning(hint.value if isinstance(hint, ast.Subscript) else hint, module)
        if qualifier in _NOT_FIELDS or (kind == "model" and (name.startswith("_") or name == "model_config")):
            continue
        slot = Slot(name, module, hint, docs=_string_below(following) or documented.get(name, ""))
        if kind == "dict":
            is_required = qualifier == "typing.Required" or (is_total and qualifier != "typing.NotRequired")
            yield replace(slot, has_default=not is_required)
        elif kind == "model":
            notes = _notes(hint) if qualifier == "typing.Annotated" else []
            yield _model_field(slot, notes, statement.value, program)
        else:
            yield _with_default(slot, statement.value, program)


def _notes(hint: ast.expr) -> list[ast.expr]:
    return (
        hint.slice.elts[1:] if isinstance(hint, ast.Subscript) and isinstance(hint.slice, ast.Tuple) else []
    )


def _model_field(slot: Slot, notes: list[ast.expr], value: ast.expr | None, program: Program) -> Slot:
    options = {"default": value} if value and not _is_pydantic_field(value, slot.module, program) else {}
    for node in filter(None, [*notes, value]):
        options |= _field_options(node, slot.module, program)
    default = options.get("default")
    description = [options["description"]] if "description" in options else []
    is_required = default is None or _is_constant(default, ...)
    is_excluded = "exclude" in options and _is_constant(options["exclude"], True)
    return replace(
        slot,
        has_default=not is_required or "default_factory" in options or is_excluded,
        default=shown_default(default),
        docs=described_in(description, slot.module, program) or slot.docs,
        is_excluded=is_excluded,
    )


def _is_pydantic_field(node: ast.expr, module: Module, program: Program) -> TypeGuard[ast.Call]:
    return isinstance(node, ast.Call) and program.meaning(node.func, module) in _PYDANTIC_FIELDS


def _field_options(node: ast.expr, module: Module, program: Program) -> dict[str, ast.expr]:
    """The arguments of a call of pydantic's `Field`. Any other expression has none."""
    if not _is_pydantic_field(node, module, program):
        return {}
    named = {option.arg: option.value for option in node.keywords if option.arg}
    return {"default": node.args[0], **named} if node.args else named


def _with_default(slot: Slot, value: ast.expr | None, program: Program) -> Slot:
    if not (isinstance(value, ast.Call) and program.meaning(value.func, slot.module) == "dataclasses.field"):
        return replace(slot, has_default=value is not None, default=shown_default(value))
    options = {option.arg: option.value for option in value.keywords}
    is_derived = "init" in options and _is_constant(options["init"], False)
    has_default = is_derived or "default" in options or "default_factory" in options
    return replace(
        slot, has_default=has_default, default=shown_default(options.get("default")), is_derived=is_derived
    )


def _string_below(statement: ast.stmt | None) -> str:
    match statement:
        case ast.Expr(ast.Constant(str(text))):
            return " ".join(text.split())
    return ""


def _is_constant(node: ast.expr, value: object) -> bool:
    return isinstance(node, ast.Constant) and node.value is value
