"""Interfaces of WASI that are still drafts, whose types differ from one version to the next."""

from collections.abc import Callable
from typing import Any

from witbox._runtime.capi import WasmError
from witbox._runtime.program import Handler, Imports
from witbox_registry.wit import types as wit


class Draft:
    """Every form that the functions of one interface have had. A component gets those that it declares."""

    def __init__(self) -> None:
        self._forms: dict[tuple[str, tuple[wit.Type, ...], wit.Type | None], Callable[..., Any]] = {}

    def define(
        self, name: str, *parameters: wit.Type, result: wit.Type | None = None
    ) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self._forms[name, parameters, result] = handler
            return handler

        return register

    def imports_for(self, wanted: wit.Interface) -> Imports:
        imports = Imports(wanted.name)
        imports.resources = {
            label: kind for label, kind in wanted.types.items() if isinstance(kind, wit.Resource)
        }
        for name, function in wanted.functions.items():
            parameters = tuple(parameter.type for parameter in function.parameters)
            if (handler := self._forms.get((name, parameters, function.result))) is None:
                raise WasmError(f"its {name} of {wanted.name} is not one that witbox provides")
            imports.define(name, *parameters, result=function.result)(handler)
        return imports
