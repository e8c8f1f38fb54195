"""The embedder's Python functions, typed from their hints and documented from their docstrings."""

import functools
import inspect
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from witbox._values.alternatives import Anything, canonical
from witbox._values.containers import OMITTED, REQUIRED, Field, Record
from witbox._values.from_hints import HintReader, UnsupportedHint, resolve
from witbox._values.shape import Mismatch, Shape
from witbox._values.signature import Signature
from witbox_registry.errors import WitboxError

_GOOGLE_SECTION = re.compile(r"^(?:Args|Arguments|Parameters):\n((?:[ \t]+.*\n?)+)", re.MULTILINE)
_GOOGLE_ENTRY = re.compile(r"^\*{0,2}(\w+)(?: \(.*?\))?:(.*(?:\n[ \t]+.*)*)", re.MULTILINE)
_SPHINX_ENTRY = re.compile(r"^:param (?:[^:\n]* )?(\w+):(.*(?:\n[ \t]+.*)*)\n?", re.MULTILINE)


class CallableSignature(Signature, ABC):
    """A function that runs in the embedding program."""

    @abstractmethod
    def invoke(self, arguments: Mapping[str, Any]) -> Any:
        """Call it with canonical arguments. Await the outcome if it is awaitable, then `decode_result`."""

    def decode_result(self, value: object) -> Any:
        """Goes by the value and not by the hint: the call has had its effect, and Python checks no hints."""
        try:
            return canonical(value)
        except Mismatch as mismatch:
            raise WitboxError(f"{self.name} returned a wrong value: {mismatch}") from None


class HintedSignature(CallableSignature):
    """The signature of a Python function, read from its hints and its docstring."""

    def __init__(self, name: str, function: Callable[..., object]) -> None:
        try:
            self._declared = inspect.signature(function)
        except (TypeError, ValueError, NameError) as error:
            raise WitboxError(
                f"Cannot tell the parameters of {name} ({error}). Give a plain function."
            ) from None
        self._function = function
        declared = self._declared.parameters.values()
        self._positional = [(one.name, one.default) for one in declared if one.kind < one.VAR_POSITIONAL]
        self.rest = next((one.name for one in declared if one.kind is one.VAR_POSITIONAL), None)
        source = _source(function)
        self._namespace: dict[str, Any] = getattr(source, "__globals__", {})
        self._hints = HintReader()
        self.is_async = inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(source)
        docs, parameter_docs = _split_docstring(inspect.getdoc(source) or "")
        super().__init__(
            name,
            self._read_parameters(name, parameter_docs),
            self._read_result(),
            docs=docs,
            definitions=lambda: list(self._hints.definitions),
        )

    def invoke(self, arguments: Mapping[str, Any]) -> Any:
        values = self.parameters.to_python(arguments)
        by_place = [values.pop(name, default) for name, default in self._positional]
        rest = values.pop(self.rest, ()) if self.rest else ()
        return self._function(*by_place, *rest, **values)

    def _read_parameters(self, name: str, docs: Mapping[str, str]) -> Record:
        fields, extra = [], None
        fixed = _fixed_keywords(self._function)
        for parameter in self._declared.parameters.values():
            if parameter.name in fixed:
                continue
            try:
                field = self._read_parameter(parameter, docs.get(parameter.name, ""))
            except UnsupportedHint as problem:
                raise WitboxError(
                    f"The parameter {parameter.name} of {name} can't come from the sandbox: {problem}. Use "
                    "int, float, str, bool, bytes, a list, tuple or dict, Literal, an Enum, a dataclass, "
                    "a TypedDict, a pydantic model, a date or time, Decimal, UUID, Path, "
                    "a union of those, or Any."
                ) from None
            if parameter.kind is parameter.VAR_KEYWORD:
                extra = field.shape
            else:
                fields.append(field)
        return Record("the arguments", fields, extra, noun="parameter", reserved=fixed)

    def _read_parameter(self, parameter: inspect.Parameter, docs: str) -> Field:
        hint: Any = self._resolve(parameter.annotation)
        if parameter.kind is parameter.VAR_POSITIONAL:
            return self._hints.field(parameter.name, tuple[hint, ...], OMITTED, docs)
        default = REQUIRED if parameter.default is parameter.empty else parameter.default
        return self._hints.field(parameter.name, hint, default, docs)

    def _read_result(self) -> Shape:
        with suppress(UnsupportedHint):
            return self._hints.result(self._resolve(self._declared.return_annotation))
        return Anything()

    def _resolve(self, annotation: object) -> object:
        return Any if annotation is inspect.Signature.empty else resolve(annotation, self._namespace)


def _fixed_keywords(function: object) -> set[str]:
    """What `functools.partial` has fixed, such as a tenant or a token, is not the sandbox's to see or set."""
    fixed: set[str] = set()
    while isinstance(function := inspect.unwrap(function), functools.partial):  # type: ignore[arg-type]
        fixed |= function.keywords.keys()
        function = function.func
    return fixed


def _source(function: Any) -> Any:
    """The function as it was written, under any partials and decorators."""
    while isinstance(function := inspect.unwrap(function), functools.partial):
        function = function.func
    return function if inspect.isroutine(function) or inspect.isclass(function) else function.__call__


def _split_docstring(docstring: str) -> tuple[str, dict[str, str]]:
    """The text without its list of parameters, in Google's style or Sphinx's, and that list."""
    entries = _SPHINX_ENTRY.findall(docstring)
    for section in _GOOGLE_SECTION.findall(docstring):
        entries += _GOOGLE_ENTRY.findall(inspect.cleandoc(f"\n{section}"))
    rest = _SPHINX_ENTRY.sub("", _GOOGLE_SECTION.sub("", docstring))
    return re.sub(r"\n{3,}", "\n\n", rest).strip(), {name: " ".join(text.split()) for name, text in entries}
