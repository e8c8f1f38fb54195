"""Joining the author's functions and classes to the exports of the component's world."""

import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any

from componentize_py_types import Err

from witbox_guest import ToolError, _declared_commands, _declared_tools, _runtime
from witbox_guest._archive import APP
from witbox_guest._build import snapshot, values

Function = Callable[..., Any]


class Mistake(Exception):
    """The author's code doesn't fit its world. The message says all that is needed."""


def export_classes(app: ModuleType, plan: dict[str, Any]) -> dict[str, type]:
    methods: dict[str, dict[str, Function]] = {}
    for export in plan["exports"]:
        resources = [_export_resource(app, export["module"], each) for each in export["resources"]]
        methods[export["class"]] = _implementation(app, export, resources)
    _check_tools_were_seen(plan["tool_names"])
    for tool in plan["tools"]:
        methods.setdefault("WitWorld", {})[tool["method"]] = _runtime.exported(_tool(tool), (Err,))
    if plan["command_class"]:
        methods[plan["command_class"]] = {"run": _runtime.exported(partial(_run, _main(app)), (Err,))}
    return {
        name: type(name, (), {method: staticmethod(function) for method, function in functions.items()})
        for name, functions in methods.items()
    }


def _run(main: Function) -> None:
    """`wasi:cli/run`. Returning can say only 0 or 1, but unlike an exit it lets a host reuse the instance."""
    status = _runtime.run_command(main)
    if status == 1:
        raise Err(None)
    if status:
        _runtime.exit_now(status)


def _main(app: ModuleType) -> Function:
    mains = [main for main in _declared_commands if main.__module__ == app.__name__] or _declared_commands
    if len(mains) != 1:
        raise Mistake(
            f"A package has one @command, but importing {app.__name__} declared {len(mains)}. "
            "For several commands, list them as `commands` in witbox.toml, and tell them apart by argv[0]."
        )
    return mains[0]


def _check_tools_were_seen(seen: list[str]) -> None:
    for function in _declared_tools:
        if function.__qualname__ not in seen:
            raise Mistake(
                f"The build can't find the signature of the tool {function.__qualname__}. "
                "Write @tool above a `def` at the top level of one of the package's modules."
            )


def _tool(tool: dict[str, Any]) -> Function:
    function = getattr(import_module(tool["module"]), tool["function"])
    if tool["is_async"]:
        from witbox_guest._build.coroutines import awaited

        function = awaited(function)
    read_arguments = values.members_reader(tool["parameters"])
    write_result = values.writer(tool["result"], f"the result of {tool['function']}")

    def call(*arguments: Any) -> Any:
        try:
            return write_result(function(**read_arguments(arguments)))
        except ToolError as error:
            raise Err(_message(error)) from None
        except Err as error:
            raise Err(_message(error.value)) from None

    return call


def _implementation(app: ModuleType, export: dict[str, Any], resources: list[type]) -> dict[str, Function]:
    """An export's functions are the methods of a class named for it, or else the module's own."""
    cls, functions = getattr(app, export["class"], None), export["functions"]
    remedy = f"a class {export['class']} in {app.__name__}"
    # A resource or a record may have the interface's own name.
    if isinstance(cls, type) and cls not in resources and any(hasattr(cls, name) for name in functions):
        _check_defined(cls, functions, remedy)
        owner = cls()
    else:
        _check_defined(app, functions, f"{app.__name__}, or in {remedy}")
        owner = app
    return {name: _guarded(getattr(owner, name), error) for name, error in functions.items()}


def _export_resource(app: ModuleType, module_name: str, resource: dict[str, Any]) -> type:
    """componentize-py looks for a resource's class in a module that is named for its interface."""
    name = resource["class"]
    cls = getattr(_authors_module(module_name), name, None) or getattr(app, name, None)
    if not isinstance(cls, type):
        raise Mistake(f"The world exports the resource {name}. Define a class {name} in {app.__name__}.")
    _check_defined(cls, {**resource["methods"], **resource["statics"]}, f"the class {name}")
    for method, error in resource["methods"].items():
        setattr(cls, method, _guarded(getattr(cls, method), error))
    for method, error in resource["statics"].items():
        setattr(cls, method, staticmethod(_guarded(getattr(cls, method), error)))
    snapshot.lend(sys.modules.get(module_name) or snapshot.placeholder(module_name), name, cls)
    return cls


def _authors_module(name: str) -> ModuleType | None:
    return import_module(name) if PathFinder.find_spec(name, [APP]) else None


def _check_defined(owner: object, functions: dict[str, Any], where: str) -> None:
    for name in functions:
        found = getattr(owner, name, None)
        if not callable(found) or getattr(found, "__isabstractmethod__", False):
            raise Mistake(f"The world exports {name}, which is not defined. Define it in {where}.")


def _guarded(function: Function, error_type: str | None) -> Function:
    """`error_type` is that of the function's `result`, if it has one."""
    if error_type != "string":
        return _runtime.exported(function, (Err,) if error_type else ())
    guarded = _runtime.exported(function, (Err, ToolError))

    def call(*arguments: Any, **keywords: Any) -> Any:
        is_outermost = not _runtime.in_export()
        try:
            return guarded(*arguments, **keywords)
        except ToolError as error:
            if is_outermost:
                raise Err(_message(error)) from None
            raise

    return call


def _message(error: object) -> str:
    return str(error).encode(errors="backslashreplace").decode()
