"""Writing a syntax tree as WIT source, without its docs."""

from collections.abc import Iterable, Iterator, Mapping

from witbox_registry.wit.syntax import (
    Builtin,
    Extern,
    FunctionDef,
    InterfaceDef,
    ItemName,
    Member,
    Named,
    PackageDef,
    TypeDef,
    TypeRef,
    Use,
    WorldDef,
    escaped,
)


def package_text(package: PackageDef) -> str:
    lines = [f"package {package.name.source};"]
    for interface in package.interfaces.values():
        lines += ["", *_block(f"interface {escaped(interface.name)}", _interface(interface))]
    for world in package.worlds.values():
        lines += ["", *_block(f"world {escaped(world.name)}", _world(world))]
    return "\n".join(lines) + "\n"


def type_text(type: TypeRef | None) -> str:
    match type:
        case None:
            return "_"
        case Named(name):
            return escaped(name)
        case Builtin(name, arguments):
            while arguments and arguments[-1] is None:
                arguments = arguments[:-1]
            return f"{name}<{', '.join(map(type_text, arguments))}>" if arguments else name


def _block(heading: str, body: Iterable[str]) -> list[str]:
    return [f"{heading} {{", *(f"    {line}" for line in body), "}"]


def _world(world: WorldDef) -> Iterator[str]:
    for included, renames in world.includes:
        pairs = ", ".join(f"{escaped(old)} as {escaped(new)}" for old, new in renames.items())
        yield f"include {included.source} with {{ {pairs} }}" if pairs else f"include {included.source};"
    functions = [item for item in world.imports.values() if isinstance(item, FunctionDef)]
    yield from _types(world.types, functions)
    for keyword, items in (("import", world.imports), ("export", world.exports)):
        for item in items.values():
            yield from _extern(keyword, item)


def _extern(keyword: str, item: Extern) -> list[str]:
    if isinstance(item, ItemName):
        return [f"{keyword} {item.source};"]
    if isinstance(item, InterfaceDef):
        return _block(f"{keyword} {escaped(item.name)}: interface", _interface(item))
    return [] if item.resource else [f"{keyword} {_function(item)}"]


def _interface(interface: InterfaceDef) -> Iterator[str]:
    functions = list(interface.functions.values())
    yield from _types(interface.types, functions)
    yield from (_function(function) for function in functions if not function.resource)


def _types(types: Mapping[str, TypeDef | Use], functions: list[FunctionDef]) -> Iterator[str]:
    for name, definition in types.items():
        label = escaped(name)
        if isinstance(definition, Use):
            renamed = "" if definition.name == name else f" as {label}"
            yield f"use {definition.interface.source}.{{{escaped(definition.name)}{renamed}}};"
        elif definition.kind == "resource":
            yield from _block(
                f"resource {label}", (_function(each) for each in functions if each.resource == name)
            )
        elif definition.kind == "type":
            yield f"type {label} = {type_text(definition.members[0].type)};"
        else:
            form = "{}({})" if definition.kind == "variant" else "{}: {}"
            yield f"{definition.kind} {label} {{ {_members(definition.members, form)} }}"


def _members(members: Iterable[Member], form: str = "{}: {}") -> str:
    return ", ".join(
        form.format(escaped(member.name), type_text(member.type)) if member.type else escaped(member.name)
        for member in members
    )


def _function(function: FunctionDef) -> str:
    parameters = _members(function.parameters[1:] if function.role == "method" else function.parameters)
    result = f" -> {type_text(function.result)}" if function.result else ""
    if function.role == "constructor":
        return f"constructor({parameters}){result if isinstance(function.result, Builtin) else ''};"
    keyword = "static func" if function.role == "static" else "func"
    return f"{escaped(function.label)}: {keyword}({parameters}){result};"
