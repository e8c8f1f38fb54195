"""Calling a function whose values have bytes in them, which are copied straight to and from its memory.

`witbox_registry.binary.spans` explains the extra exports that this goes through.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from witbox._runtime.capi import WasmError
from witbox._runtime.context import CallScope
from witbox._runtime.store import Export, Instance
from witbox._runtime.values import SIZE
from witbox_registry.binary.spans import has_bytes, step_name, with_spans
from witbox_registry.wit import types as wit

_MAX_BYTES = 1 << 31


class BytesExport(Export):
    """A function with `list<u8>` in its type. It takes and gives the same values as any other export."""

    def __init__(self, interface: str | None, function: wit.Function) -> None:
        self._parameters, self._result = [each.type for each in function.parameters], function.result
        super().__init__(interface, function.name, *self._parameters, result=function.result)
        name, spanned = partial(step_name, interface, function.name), map(with_spans, self._parameters)
        self._read = None
        if function.result and has_bytes(function.result):
            self._read = Export(None, name("read"), wit.U32, result=with_spans(function.result))
        self._call = Export(None, name("call"), *spanned, result=wit.U32 if self._read else function.result)
        self._allocate = Export(None, name("allocate"), *[wit.U32] * 4, result=wit.U32)
        self._release = Export(None, name("release"), wit.U32)

    def invoke(self, instance: Instance, arguments: Sequence[Any]) -> Any:
        scope = CallScope(instance.store)
        try:
            if instance.program.exports(self._call.name) and instance.store.has_one_memory:
                return self._through_spans(instance, arguments, scope)
            self._with_each(arguments, lambda data: scope.count(SIZE * len(data)))
            return instance.call(self, *arguments)
        finally:
            scope.uncount()

    def _through_spans(self, instance: Instance, arguments: Sequence[Any], scope: CallScope) -> Any:
        def copy_in(data: bytes) -> tuple[int, int]:
            if len(data) >= _MAX_BYTES:
                raise WasmError(f"it can't be given {_MAX_BYTES >> 30} GiB of bytes or more")
            start = instance.call(self._allocate, 0, 0, 1, len(data))
            instance.store.view(start, len(data))[:] = data
            return start, len(data)

        def copy_out(span: Sequence[int]) -> bytes:
            view = instance.store.view(*span)
            scope.count(len(view))
            return view.tobytes()

        outcome = instance.call(self._call, *self._with_each(arguments, copy_in))
        if self._read is None:
            return outcome
        result = _converted(self._result, instance.call(self._read, outcome), copy_out)
        if instance.program.exports(self._release.name):
            instance.call(self._release, outcome)
        return result

    def _with_each(self, arguments: Sequence[Any], convert: Callable[[bytes], Any]) -> list[Any]:
        return [_converted(*pair, convert) for pair in zip(self._parameters, arguments, strict=True)]


def _converted(kind: wit.Type | None, value: Any, convert: Callable[[Any], Any]) -> Any:
    """The value, with `convert` applied wherever its type has a `list<u8>`."""
    match kind:
        case wit.List(item) if item == wit.U8:
            return convert(value)
        case wit.List(item) if has_bytes(item):
            return [_converted(item, part, convert) for part in value]
        case wit.Tuple(items):
            return [_converted(item, part, convert) for item, part in zip(items, value, strict=True)]
        case wit.Record(fields):
            return {field.name: _converted(field.type, value[field.name], convert) for field in fields}
        case wit.Option(wit.Option() as item) if value is not None:
            return {"some": _converted(item, value["some"], convert)}
        case wit.Option(item) if value is not None:
            return _converted(item, value, convert)
        case wit.Result(ok, err):
            return {
                case: _converted(ok if case == "ok" else err, part, convert) for case, part in value.items()
            }
        case wit.Variant(cases) if isinstance(value, dict):
            return {case: _converted(dict(cases)[case], part, convert) for case, part in value.items()}
    return value
