"""Writing the skeleton of a Python module that implements an interface."""

from collections.abc import Iterable, Iterator
from textwrap import indent

from witbox_registry.build.python.bindings import method_name, module_names
from witbox_registry.build.python.naming import camel, snake
from witbox_registry.wit.library import Library, Scope
from witbox_registry.wit.syntax import Builtin, FunctionDef, ItemName, TypeDef, TypeRef

_SCALARS = {"bool": "bool", "char": "str", "string": "str", "f32": "float", "f64": "float"}
_TYPES_MODULE = "componentize_py_types"
_INDENT = "    "


def implementation_stub(name: ItemName, library: Library) -> str:
    return _Stub(name, library).text()


class _Stub:
    def __init__(self, name: ItemName, library: Library) -> None:
        self._name = name
        self._library = library
        self._interface = library.interface(name)
        used = {str(other): other for other in library.with_used([name])[:-1]}
        self._modules = [(self._interface.types, f"wit_world.exports.{snake(name.name)}")] + [
            (library.interface(used[key]).types, f"wit_world.imports.{module}")
            for key, module in module_names(used).items()
        ]
        self._imports: dict[str, set[str]] = {}

    def text(self) -> str:
        functions = self._interface.functions.values()
        blocks = [
            self._resource(definition, functions)
            for definition in self._interface.types.values()
            if isinstance(definition, TypeDef) and definition.kind == "resource"
        ]
        blocks += (self._function(function) for function in functions if not function.resource)
        imports = [
            f"from {module} import {', '.join(sorted(names))}" for module, names in self._imports.items()
        ]
        head = [
            f'"""Implements {self._name}."""',
            "from __future__ import annotations",
            "\n".join(sorted(imports)),
        ]
        return "\n\n\n".join(["\n\n".join(filter(None, head)), *blocks]) + "\n"

    def _resource(self, resource: TypeDef, functions: Iterable[FunctionDef]) -> str:
        methods = [self._function(each) for each in functions if each.resource == resource.name]
        body = "\n\n".join([*_docstring(resource.docs), *methods]) or "pass"
        return f"class {camel(resource.name)}:\n{indent(body, _INDENT)}"

    def _function(self, function: FunctionDef) -> str:
        scope = self._interface.types
        declared = function.parameters[1:] if function.role == "method" else function.parameters
        parameters = ["self"] if function.role in ("constructor", "method") else []
        parameters += (f"{snake(each.name)}: {self._hint(each.type, scope)}" for each in declared)
        result, failure = self._outcome(function)
        heading = f"def {method_name(function)}({', '.join(parameters)}) -> {result}:"
        body = "\n".join([*_docstring(function.docs), *failure, "raise NotImplementedError"])
        return (
            "@staticmethod\n" if function.role == "static" else ""
        ) + f"{heading}\n{indent(body, _INDENT)}"

    def _outcome(self, function: FunctionDef) -> tuple[str, list[str]]:
        """The hint for what it returns, and a comment on how it fails."""
        result, scope = self._library.unaliased(function.result, self._interface.types)
        if not (isinstance(result, Builtin) and result.name == "result"):
            returned = None if function.role == "constructor" else function.result
            return self._hint(returned, self._interface.types), []
        ok, error = (self._hint(part, scope) for part in result.arguments)
        raised = "witbox_guest.ToolError(message)" if error == "str" else f"{_TYPES_MODULE}.Err({error})"
        return "None" if function.role == "constructor" else ok, [f"# To fail, raise {raised}."]

    def _hint(self, type: TypeRef | None, scope: Scope) -> str:
        target, scope = self._library.unaliased(type, scope)
        if target is None:
            return "None"
        if isinstance(target, TypeDef):
            if target.kind == "resource" and scope is self._interface.types:
                return camel(target.name)
            return self._imported(
                next(name for types, name in self._modules if types is scope), camel(target.name)
            )
        parts = [self._hint(part, scope) for part in target.arguments]
        inner, _ = self._library.unaliased(next(iter(target.arguments), None), scope)
        match target.name:
            case "list" if inner == Builtin("u8"):
                return "bytes"
            case "list" | "tuple":
                return f"{target.name}[{', '.join(parts)}]"
            case "option" if isinstance(inner, Builtin) and inner.name == "option":
                return f"{self._imported(_TYPES_MODULE, 'Some')}[{parts[0]}] | None"
            case "option":
                return f"{parts[0]} | None"
            case "result":
                return f"{self._imported(_TYPES_MODULE, 'Result')}[{', '.join(parts)}]"
            case "own" | "borrow":
                return parts[0]
        return _SCALARS.get(target.name, "int")

    def _imported(self, module: str, name: str) -> str:
        self._imports.setdefault(module, set()).add(name)
        return name


def _docstring(docs: str) -> Iterator[str]:
    """The text is a publisher's, so it must not be able to end its own string."""
    if docs:
        text = "".join(character for character in docs if character.isprintable() or character == "\n")
        text = text.replace("\\", "\\\\").replace('"', '\\"')
        yield f'"""{text}\n"""' if "\n" in text else f'"""{text}"""'
