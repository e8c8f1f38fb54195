"""Types and functions as WIT spells them, for people to read."""

from collections.abc import Iterable

from witbox_registry.wit import types

_NAMED = (types.Record, types.Variant, types.Enum, types.Flags)


def type_name(given: types.Type) -> str:
    """Such as `list<issue>`. A record, variant, enum or flags with no name is spelled out."""
    match given:
        case types.Primitive(name) | types.Unsupported(name):
            return name
        case types.List(item):
            return f"list<{type_name(item)}>"
        case types.Option(item):
            return f"option<{type_name(item)}>"
        case types.Tuple(items):
            return f"tuple<{', '.join(map(type_name, items))}>"
        case types.Result(ok, err):
            if err is None:
                return "result" if ok is None else f"result<{type_name(ok)}>"
            return f"result<{'_' if ok is None else type_name(ok)}, {type_name(err)}>"
        case types.Handle(resource, owned):
            return resource.name if owned else f"borrow<{resource.name}>"
    return given.name or definition(given)


def definition(given: types.Record | types.Variant | types.Enum | types.Flags) -> str:
    """Such as `record issue { id: u64, title: string }`."""
    members: Iterable[str]
    match given:
        case types.Record(fields):
            members = map(_field, fields)
        case types.Variant(cases):
            members = (
                case if payload is None else f"{case}({type_name(payload)})" for case, payload in cases
            )
        case types.Enum(labels) | types.Flags(labels):
            members = labels
    heading = f"{type(given).__name__.lower()} {given.name}".rstrip()
    return f"{heading} {{ {', '.join(members)} }}"


def definitions(used_by: Iterable[types.Type | types.Function]) -> list[str]:
    """The definition of each named type that these use, once."""
    found = (part for whole in used_by for part in types.walk(whole))
    return list(dict.fromkeys(definition(part) for part in found if isinstance(part, _NAMED) and part.name))


def declarations(interface: types.Interface) -> list[str]:
    """The interface's own types, and then the other named types that it uses."""
    lines = []
    used: list[types.Type | types.Function] = [*interface.functions.values()]
    for name, declared in interface.types.items():
        if isinstance(declared, types.Resource):
            lines.append(f"resource {name}")
            continue
        used.append(declared)
        is_alias = not isinstance(declared, _NAMED) or declared.name != name
        lines += [f"type {name} = {type_name(declared)}"] if is_alias else definitions([declared])[:1]
    return list(dict.fromkeys(lines + definitions(used)))


def signature(function: types.Function) -> str:
    """Such as `greet: func(name: string) -> string`."""
    keyword = "async func" if function.is_async else "func"
    result = "" if function.result is None else f" -> {type_name(function.result)}"
    return f"{function.name}: {keyword}({', '.join(map(_field, function.parameters))}){result}"


def _field(field: types.Field) -> str:
    return f"{field.name}: {type_name(field.type)}"
