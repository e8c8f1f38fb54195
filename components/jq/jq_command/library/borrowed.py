"""The builtins that purejq has just as jq has them."""

from collections.abc import Callable, Iterable
from types import SimpleNamespace

from purejq import JqError
from purejq.builtins import PY_BUILTINS
from purejq.compiler import ValueClosure

from jq_command.data.values import Value
from jq_command.engine.filters import Env, Filter
from jq_command.library.table import builder, function, stream

_FUNCTIONS = {
    0: "env have_decnum have_literal_numbers implode infinite isinfinite "
    "isnan keys keys_unsorted ltrim nan now rtrim toboolean trim utf8bytelength",
    1: "_strindices bsearch contains endswith ltrimstr rtrimstr split startswith",
}


def _as_function(name: str, arity: int) -> Callable[..., Value]:
    generate = PY_BUILTINS[name, arity]
    if arity:
        return lambda value, argument: next(generate(value, None, ValueClosure(argument)))
    return lambda value: next(generate(value, None))


class _OverEvents(Filter):
    """One that takes a whole stream as its argument."""

    def __init__(self, name: str, events: Filter) -> None:
        self.generate: Callable[..., Iterable[Value]] = PY_BUILTINS[name, 1]
        self.events = events

    def each(self, value: Value, env: Env) -> Iterable[Value]:
        return self.generate(value, None, SimpleNamespace(vals=lambda given: self.events.each(given, env)))


@stream("tostream/0")
def to_events(value: Value) -> Iterable[Value]:
    events: Iterable[Value] = PY_BUILTINS["tostream", 0](value, None)
    return events


def _on_strings(name: str) -> None:
    compute = _as_function(name, 0)

    @function(f"{name}/0")
    def checked(value: Value) -> Value:
        if type(value) is not str:
            raise JqError("explode input must be a string")  # jq builds each of these on `explode`.
        return compute(value)


for _name in ("ascii_downcase", "ascii_upcase", "explode"):
    _on_strings(_name)
for _arity, _names in _FUNCTIONS.items():
    for _name in _names.split():
        function(f"{_name}/{_arity}")(_as_function(_name, _arity))
builder("fromstream/1")(lambda events: _OverEvents("fromstream", events))
builder("truncate_stream/1")(lambda events: _OverEvents("truncate_stream", events))
