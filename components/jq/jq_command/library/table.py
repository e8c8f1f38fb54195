"""The table of builtins that are written in Python, and the ways to add to it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from jq_command.data.values import Value
from jq_command.engine.compiler import Meaning
from jq_command.engine.filters import Apply, Binary, Env, Filter, Identity, Unary, combinations

BUILTINS: dict[str, Meaning] = {}

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Stream(Filter):
    """A Python function that gives many results for each combination of its arguments."""

    def __init__(self, generate: Callable[..., Iterable[Value]], arguments: Sequence[Filter]) -> None:
        self.generate, self.arguments = generate, arguments

    def each(self, value: Value, env: Env) -> Iterable[Value]:
        for chosen in combinations(self.arguments, value, env):
            yield from self.generate(value, *chosen)


def builder(*names: str) -> Callable[[_Function], _Function]:
    """Register what makes a filter out of the argument filters. Names are like `select/1`."""

    def register(build: _Function) -> _Function:
        BUILTINS.update(dict.fromkeys(names, lambda _depth, *arguments: build(*arguments)))
        return build

    return register


def function(*names: str) -> Callable[[_Function], _Function]:
    """Register a function from the input and the arguments' values to one result."""

    def register(compute: _Function) -> _Function:
        @builder(*names)
        def build(*arguments: Filter) -> Filter:
            if len(arguments) > 1:
                return Apply(compute, (Identity(), *arguments))
            return Binary(compute, Identity(), arguments[0]) if arguments else Unary(compute)

        return compute

    return register


def stream(*names: str) -> Callable[[_Function], _Function]:
    """Like `function`, with any number of results."""

    def register(generate: _Function) -> _Function:
        builder(*names)(lambda *arguments: Stream(generate, arguments))
        return generate

    return register
