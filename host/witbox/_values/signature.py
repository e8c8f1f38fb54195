"""One function, as every caller sees it: from the shell, from Python and as JSON."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

from witbox._errors import ToolError
from witbox._values import flags, positions
from witbox._values.alternatives import Null, Option
from witbox._values.containers import Record
from witbox._values.from_wit import field_of, shape_of
from witbox._values.output import to_output
from witbox._values.shape import Mismatch, Schema, Shape, parse_json
from witbox_registry.errors import WitboxError
from witbox_registry.wit import render, types


class ArgumentError(WitboxError):
    """A call's arguments don't fit the function. Nothing was called."""


class Signature:
    """Checks a function's arguments, and describes it in `--help` and in JSON Schema.

    `result` is the shape of what a caller gets: if the function is `fallible`, of its `ok` payload.
    """

    in_interface: str | None = None
    """For a function of an exported interface, its name there, such as `acme:search/query@1.1.0#find`."""
    rest: str | None = None
    """The parameter that Python code declared as `*args`, if any."""

    def __init__(
        self,
        name: str,
        parameters: Record,
        result: Shape,
        *,
        docs: str = "",
        error: Shape | None = None,
        definitions: Callable[[], list[str]] = list,
    ) -> None:
        self.name = name
        self.parameters = parameters
        self.result = result
        self.docs = docs
        self._error = error
        self._definitions = definitions

    @staticmethod
    def from_function(function: types.Function, name: str | None = None) -> Signature:
        result, error = function.result, None
        if isinstance(result, types.Result):
            error = shape_of(result.err)
            result = result.ok
        if function.forms:
            return TranslatedSignature(function, name or function.name, result, error)
        return Signature(
            name or function.name,
            Record("the arguments", [field_of(field) for field in function.parameters], noun="parameter"),
            shape_of(result),
            docs=function.docs,
            error=error,
            definitions=lambda: render.definitions([function]),
        )

    @property
    def fallible(self) -> bool:
        """Whether it returns a WIT `result`, whose `err` is a failed call."""
        return self._error is not None

    def decode(self, arguments: Mapping[str, object]) -> dict[str, Any]:
        """Canonical arguments, in the parameters' order, from JSON or Python values."""
        try:
            return self.parameters.decode(arguments)
        except Mismatch as mismatch:
            raise ArgumentError(f"{self.name}: {mismatch}") from None

    def parse_json(self, text: str) -> dict[str, Any]:
        """Canonical arguments from the text of a JSON object. Models send blank text for no arguments."""
        try:
            return self.parameters.decode(parse_json(text) if text.strip() else {})
        except Mismatch as mismatch:
            raise ArgumentError(f"{self.name}: {mismatch}") from None

    def parse_call(self, text: str) -> dict[str, Any]:
        """Like `parse_json`, but the JSON may also be `[[ARGUMENT, ...], {NAME: ARGUMENT, ...}]`."""
        try:
            match parse_json(text) if text.strip() else {}:
                case [list(values), dict(named)]:
                    return self.parameters.decode(
                        positions.by_name(self.parameters, self.rest, values, named)
                    )
                case arguments:
                    return self.parameters.decode(arguments)
        except Mismatch as mismatch:
            raise ArgumentError(f"{self.name}: {mismatch}") from None

    def parse_flags(
        self, argv: Sequence[str], files: Mapping[str, bytes | str] | None = None
    ) -> dict[str, Any]:
        """Canonical arguments from the words after the function's name. Check `asks_for_help` first."""
        try:
            return flags.parse(self.parameters, argv, files or {})
        except Mismatch as mismatch:
            raise ArgumentError(f"{self.name}: {mismatch}") from None

    def asks_for_help(self, argv: Sequence[str]) -> bool:
        """Whether `--help` or `-h` is there, other than as a flag's value."""
        return flags.asks_for_help(self.parameters, argv)

    def decode_result(self, value: object) -> Any:
        """The canonical form of what Python code returned for this function, without any `ok` around it."""
        try:
            return self.result.decode(value)
        except Mismatch as mismatch:
            raise WitboxError(f"{self.name} returned a wrong value: {mismatch}") from None

    def to_output(self, value: object) -> bytes:
        """How a result prints. An option's none is `null`, and having no result prints nothing."""
        return b"null\n" if value is None and isinstance(self.result, Option) else to_output(value)

    @property
    def input_schema(self) -> Schema:
        return self.parameters.schema()

    @property
    def output_schema(self) -> Schema:
        return self.result.schema()

    @property
    def usage(self) -> str:
        """Such as `greet --name <string> [--times <u32>]`."""
        return " ".join([self.name, *flags.usage(self.parameters)])

    def description(self) -> dict[str, Any]:
        """What `help` says, as JSON for a caller to lay out in its own language."""
        return {
            "docs": self.docs,
            "parameters": positions.describe_parameters(self.parameters, self.rest),
            "result": self.result.name,
            "types": self._definitions(),
        }

    def help(self, prefix: str = "") -> str:
        """`prefix` is what is typed before the function's name, such as the tool's."""
        outcomes = [
            f"{title}: {shape.name}"
            for title, shape in (("Returns", self.result), ("Fails with", self._error))
            if shape is not None and not isinstance(shape, Null)
        ]
        definitions = [f"  {line}" for line in self._definitions()]
        paragraphs = [
            f"Usage: {prefix.strip()} {self.usage}" if prefix else f"Usage: {self.usage}",
            self.docs,
            "\n".join(flags.explain(self.parameters)),
            "\n".join(outcomes),
            "\n".join(["Types:", *definitions] if definitions else []),
        ]
        return "\n\n".join(filter(None, paragraphs)) + "\n"


class TranslatedSignature(Signature):
    """That of a tool's function which has forms, so that its callers' values are not quite its WIT's."""

    def __init__(
        self, function: types.Function, name: str, result: types.Type | None, error: Shape | None
    ) -> None:
        from witbox._values.forms import Translator  # It imports decimal, uuid and more.

        translator = Translator(function.forms)
        self._arguments, self._value = translator.parameters(function), translator.read(result, types.RESULT)
        super().__init__(
            name,
            cast(Record, self._arguments.shape),
            self._value.shape,
            docs=function.docs,
            error=error,
            definitions=lambda: translator.definitions(function),
        )

    def arguments_to_wit(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        return dict(self._arguments.to_wit(arguments))

    def arguments_from_wit(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Canonical arguments, from those that a linked package passed."""
        try:
            return self.parameters.decode(self._arguments.from_wit(arguments))
        except Mismatch as mismatch:
            raise ArgumentError(f"{self.name}: {mismatch}") from None

    def result_from_wit(self, value: object) -> Any:
        """The canonical form of what the component returned, without any `ok` around it."""
        try:
            return self._value.from_wit(value)
        except Mismatch as mismatch:
            raise ToolError(f"{self.name} returned a wrong value: {mismatch}") from None
