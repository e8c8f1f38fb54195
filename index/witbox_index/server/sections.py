"""A package's functions and types, arranged as a page shows them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from witbox_registry.wit import render
from witbox_registry.wit.types import Function, Interface, Record, Type, World, unversioned, walk


@dataclass(frozen=True)
class Section:
    """An exported interface, or with no name, the functions that are exported directly."""

    name: str
    docs: str
    functions: list[Function]
    types: list[str]
    """In WIT. A resource has its methods inside it."""


def sections_of(world: World) -> list[Section]:
    functions = [export for export in world.exports.values() if isinstance(export, Function)]
    types = _with_field_docs(render.definitions(functions), functions)
    interfaces = [export for export in world.exports.values() if isinstance(export, Interface)]
    return [
        *([Section("", "", functions, types)] if functions else []),
        *(_section(each) for each in interfaces if unversioned(each.name) != "wasi:cli/run"),
    ]


def _section(interface: Interface) -> Section:
    functions: list[Function] = []
    methods: dict[str, list[str]] = {}
    for function in interface.functions.values():
        if member := re.fullmatch(r"\[(\w+)\]([^.]+)\.?(.*)", function.name):
            kind, resource, name = member.groups()
            line = _method(kind, replace(function, name=name))
            methods.setdefault(f"resource {resource}", []).extend([*_comment(function.docs), f"{line};"])
        else:
            functions.append(function)
    records = [each for each in interface.types.values() if isinstance(each, Record)]
    lines = _with_field_docs(render.declarations(interface), [*interface.functions.values(), *records])
    types = [_block(line, methods[line]) if line in methods else line for line in lines]
    return Section(interface.name, interface.docs, functions, types)


def _method(kind: str, function: Function) -> str:
    if kind == "constructor":
        return render.signature(replace(function, result=None)).replace(": func", "constructor", 1)
    if kind == "static":
        return render.signature(function).replace(": ", ": static ", 1)
    return render.signature(replace(function, parameters=function.parameters[1:]))


def _with_field_docs(lines: list[str], users: Iterable[Type | Function]) -> list[str]:
    """Write out each record that has documented fields, one field to a line."""
    documented = {
        render.definition(part): _block(
            f"record {part.name}",
            [
                line
                for field in part.fields
                for line in (*_comment(field.docs), f"{field.name}: {render.type_name(field.type)},")
            ],
        )
        for user in users
        for part in walk(user)
        if isinstance(part, Record) and any(field.docs for field in part.fields)
    }
    return [documented.get(line, line) for line in lines]


def _comment(docs: str) -> list[str]:
    return [f"/// {line}".rstrip() for line in docs.splitlines()]


def _block(heading: str, lines: list[str]) -> str:
    return "\n".join([f"{heading} {{", *(f"    {line}" for line in lines), "}"])
