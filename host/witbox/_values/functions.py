"""Choosing how to read the types of a function that the embedder gives."""

from collections.abc import Callable

from witbox._values.callables import CallableSignature, HintedSignature
from witbox._values.from_schema import SchemaFunction, SchemaSignature


def signature_of(name: str, function: Callable[..., object]) -> CallableSignature:
    """From its JSON Schema if it has one, and otherwise from its hints and its docstring."""
    if isinstance(function, SchemaFunction):
        return SchemaSignature(name, function)
    return HintedSignature(name, function)
