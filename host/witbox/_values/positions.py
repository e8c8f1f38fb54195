"""What Python in the sandbox needs to call a function as it would one of its own: by position, with help."""

from collections.abc import Mapping
from typing import Any

from witbox._values.containers import OMITTED, REQUIRED, Field, Record
from witbox._values.output import to_plain
from witbox._values.shape import Mismatch


def by_name(parameters: Record, rest: str | None, values: list[Any], named: dict[str, Any]) -> dict[str, Any]:
    """Give each value to the next parameter. The parameter `rest` takes all that are left."""
    names = [field.name for field in parameters.fields]
    if len(values) == 1 and _is_the_arguments(parameters, values[0], named):
        return {**(values[0] or {}), **named}
    if rest in names and len(values) > (place := names.index(rest)):
        values = [*values[:place], values[place:]]
    if len(values) > len(names):
        raise Mismatch(f"it has {len(names)} parameter(s), but got {len(values)} argument(s) by position.")
    given = dict(zip(names, values, strict=False))
    if twice := sorted(given.keys() & named.keys()):
        raise Mismatch("given twice. Keep one.", twice[0])
    return given | named


def _is_the_arguments(parameters: Record, value: object, named: Mapping[str, Any]) -> bool:
    """A lone dict or null holds the arguments by name, unless it makes sense only as the first of them."""
    if not isinstance(value, Mapping | None):
        return False
    if not parameters.fields or (value is not None and dict not in parameters.fields[0].shape.kinds):
        return True
    members = [parameters.member(key) for key in (*(value or ()), *named)]
    required = {field.name for field in parameters.fields if field.default is REQUIRED}
    return all(members) and required <= {member[0] for member in members if member}


def describe_parameters(parameters: Record, rest: str | None) -> list[dict[str, Any]]:
    """Each as JSON, with a `default` only if it has one that can be shown."""
    described = [_described(field, "rest" if field.name == rest else "plain") for field in parameters.fields]
    if parameters.extra:
        described.append(_described(Field("others", parameters.extra), "others"))
    return described


def _described(field: Field, kind: str) -> dict[str, Any]:
    default = field.default if field.documented_default is None else field.documented_default
    return {
        "name": field.name,
        "type": field.shape.name,
        "docs": field.docs,
        "kind": kind,
        "required": default is REQUIRED,
        **({} if default is REQUIRED or default is OMITTED else {"default": to_plain(default)}),
    }
