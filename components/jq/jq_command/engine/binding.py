"""Variables, destructuring, functions, `reduce` and `foreach`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from purejq import JqError

from jq_command.data.editing import Path
from jq_command.data.values import Value, index
from jq_command.engine.control import outer
from jq_command.engine.filters import Env, Filter, Located, Mode, combinations, on_paths, on_values


class Variable(Filter):
    single = True

    def __init__(self, steps: int) -> None:
        self.steps = steps

    def one(self, value: Value, env: Env) -> Value:
        return outer(env, self.steps)[0] if self.steps else env[0]


class Pattern(NamedTuple):
    """It stores a value in a `slot`, or looks up `parts` of it and matches each against a pattern."""

    slot: int | None
    parts: Sequence[tuple[Filter, "Pattern"]] = ()

    def match(self, value: Value, env: Env, slots: list[Value], start: int = 0) -> Iterator[None]:
        """Fill `slots` once for each way to match."""
        if self.slot is not None:
            slots[self.slot] = value
        if start == len(self.parts):
            yield
            return
        keys, pattern = self.parts[start]
        for key in keys.each(value, env):
            for _ in pattern.match(index(value, key), env, slots):
                yield from self.match(value, env, slots, start + 1)


class Binder:
    """Patterns joined by `?//`, which between them bind `count` variables."""

    def __init__(self, patterns: Sequence[Pattern], count: int) -> None:
        self.patterns, self.count = patterns, count
        self.is_simple = len(patterns) == 1 and not patterns[0].parts

    def bind(self, value: Value, env: Env, body: Callable[[Env], Iterable[Any]]) -> Iterable[Any]:
        return body((value, env)) if self.is_simple else self._destructure(value, env, body)

    def _destructure(self, value: Value, env: Env, body: Callable[[Env], Iterable[Any]]) -> Iterator[Any]:
        for pattern in self.patterns:
            slots: list[Value] = [None] * self.count
            try:
                for _ in pattern.match(value, env, slots):
                    inner = env
                    for bound in slots:
                        inner = (bound, inner)
                    yield from body(inner)
            except JqError:
                if pattern is self.patterns[-1]:
                    raise
            else:
                return


class Bind(Filter):
    def __init__(self, source: Filter, binder: Binder, body: Filter) -> None:
        self.source, self.binder, self.body = source, binder, body
        self.single = source.single and binder.is_simple and body.single

    def one(self, value: Value, env: Env) -> Value:
        return self.body.one(value, (self.source.one(value, env), env))

    def each(self, value: Value, env: Env) -> Iterable[Value]:
        if self.source.single and self.binder.is_simple:
            return self.body.each(value, (self.source.one(value, env), env))
        return self._for_each(value, env, lambda inner: self.body.each(value, inner))

    def paths(self, path: Path | None, value: Value, env: Env) -> Iterable[Located]:
        return self._for_each(value, env, lambda inner: self.body.paths(path, value, inner))

    def _for_each(self, value: Value, env: Env, body: Callable[[Env], Iterable[Any]]) -> Iterator[Any]:
        for item in self.source.each(value, env):
            yield from self.binder.bind(item, env, body)


class Fold(Filter):
    """`foreach` if there is something to `extract` at each step, and otherwise `reduce`."""

    def __init__(self, source: Filter, binder: Binder, start: Filter, step: Filter, extract: Filter | None):
        self.source, self.binder, self.start, self.step, self.extract = source, binder, start, step, extract
        self.single = start.single and extract is None

    def one(self, value: Value, env: Env) -> Value:
        if not (self.binder.is_simple and self.step.single):
            return next(iter(self.each(value, env)))
        state, step = self.start.one(value, env), self.step
        for item in self.source.each(value, env):
            state = step.one(state, (item, env))
        return state

    def each(self, value: Value, env: Env) -> Iterable[Value]:
        if self.single and self.binder.is_simple and self.step.single:
            return (self.one(value, env),)
        return self._fold(value, env, self.start.each(value, env), None, on_values)

    def paths(self, path: Path | None, value: Value, env: Env) -> Iterable[Located]:
        return self._fold(value, env, self.start.paths(path, value, env), (None, None), on_paths)

    def _fold(self, value: Value, env: Env, starts: Iterable[Any], blank: Any, run: Mode) -> Iterator[Any]:
        state = blank

        def advance(inner: Env) -> Iterator[Any]:
            nonlocal state
            previous, state = state, blank
            for state in run(self.step, previous, inner):
                if self.extract:
                    yield from run(self.extract, state, inner)

        for state in starts:
            for item in self.source.each(value, env):
                yield from self.binder.bind(item, env, advance)
            if not self.extract:
                yield state


@dataclass
class Function:
    """`body` is missing while it is being compiled, which is when a recursive call sees it."""

    parameters: list[str]
    body: Filter | None = None


class Call(Filter):
    """The body sees the environment of its definition, its `$` arguments, then each argument as a filter."""

    def __init__(self, function: Function, steps: int | None, arguments: Sequence[Filter]) -> None:
        self.function: Any = function
        self.steps = steps
        pairs = zip(function.parameters, arguments, strict=True)
        self.eager = [argument for name, argument in pairs if name.startswith("$")]
        self.lazy = arguments
        self.has_one_binding = all(argument.single for argument in self.eager)
        self.single = self.has_one_binding and function.body is not None and function.body.single

    def _enter(self, values: Iterable[Value], env: Env) -> Env:
        inner = None if self.steps is None else outer(env, self.steps)
        for bound in values:
            inner = (bound, inner)
        for argument in self.lazy:
            # Passing a parameter straight on mustn't wrap it, or recursion would build a long chain.
            closure = outer(env, argument.steps)[0] if type(argument) is Parameter else (argument, env)
            inner = (closure, inner)
        return inner

    def one(self, value: Value, env: Env) -> Value:
        return self.function.body.one(value, self._enter([part.one(value, env) for part in self.eager], env))

    def each(self, value: Value, env: Env) -> Iterable[Value]:
        body: Filter = self.function.body
        if self.has_one_binding:
            return body.each(value, self._enter([part.one(value, env) for part in self.eager], env))
        bindings = combinations(self.eager, value, env)
        return (result for values in bindings for result in body.each(value, self._enter(values, env)))

    def paths(self, path: Path | None, value: Value, env: Env) -> Iterable[Located]:
        for values in combinations(self.eager, value, env):
            yield from self.function.body.paths(path, value, self._enter(values, env))


class Parameter(Filter):
    """A filter argument, which runs in its caller's environment."""

    def __init__(self, steps: int) -> None:
        self.steps = steps

    def each(self, value: Value, env: Env) -> Iterable[Value]:
        argument, caller = outer(env, self.steps)[0]
        results: Iterable[Value] = argument.each(value, caller)
        return results

    def paths(self, path: Path | None, value: Value, env: Env) -> Iterable[Located]:
        argument, caller = outer(env, self.steps)[0]
        results: Iterable[Located] = argument.paths(path, value, caller)
        return results
