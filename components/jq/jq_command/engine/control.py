"""Filters that choose, catch and stop."""

from collections.abc import Iterable

from purejq import JqError
from purejq.errors import JqBreak

from jq_command.data.editing import Path
from jq_command.data.values import Value, is_true
from jq_command.engine.filters import Env, Filter, Located, Pipe


def outer(env: Env, steps: int) -> Env:
    while steps:
        env, steps = env[1], steps - 1
    return env


class Select(Filter):
    def __init__(self, test: Filter) -> None:
        self.test = test

    def each(self, value: Value, env: Env) -> Iterable[Value]:
        if self.test.single:
            verdict = self.test.one(value, env)
            return () if verdict is False or verdict is None else (value,)
        return (value for verdict in self.test.each(value, env) if is_true(verdict))

    def after(self, source: Filter) -> Filter:
        return _Sieve(source, self) if self.test.single and not source.single else super().after(source)


class _Sieve(Pipe):
    """`source | select(test)`, with one call for each value."""

    right: Select

    def each(self, value: Value, env: Env) -> Iterable[Value]:
        test = self.right.test.one
        for item in self.left.each(value, env):
            if (verdict := test(item, env)) is not False and verdict is not None:
                yield item


class Logical(Filter):
    """`or` if a true left side settles it, and `and` if a false one does."""

    def __init__(self, left: Filter, right: Filter, *, settled_by: bool) -> None:
        self.left, self.right, self.settled_by = left, right, settled_by
        self.single = left.single and right.single

    def one(self, value: Value, env: Env) -> Value:
        if is_true(self.left.one(value, env)) is self.settled_by:
            return self.settled_by
        return is_true(self.right.one(value, env))

    def each(self, value: Value, env: Env) -> Iterable[Value]:
        for first in self.left.each(value, env):
            if is_true(first) is self.settled_by:
                yield self.settled_by
            else:
                yield from map(is_true, self.right.each(value, env))


class Alternative(Filter):
    def __init__(self, left: Filter, right: Filter) -> None:
        self.left, self.right = left, right
        self.single = left.single and right.single

    def one(self, value: Value, env: Env) -> Value:
        result = self.left.one(value, env)
        return result if is_true(result) else self.right.one(value, env)

    def each(self, value: Value, env: Env) -> Iterable[Value]:
        found = False
        for result in filter(is_true, self.left.each(value, env)):
            found = True
            yield result
        if not found:
            yield from self.right.each(value, env)

    def paths(self, path: Path | None, value: Value, env: Env) -> Iterable[Located]:
        found = False
        for located in self.left.paths(path, value, env):
            if is_true(located[1]):
                found = True
                yield located
        if not found:
            yield from self.right.paths(path, value, env)


class If(Filter):
    def __init__(self, test: Filter, then: Filter, otherwise: Filter) -> None:
        self.test, self.then, self.otherwise = test, then, otherwise
        self.single = test.single and then.single and otherwise.single

    def _branch(self, verdict: Value) -> Filter:
        return self.otherwise if verdict is False or verdict is None else self.then

    def one(self, value: Value, env: Env) -> Value:
        return self._branch(self.test.one(value, env)).one(value, env)

    def each(self, value: Value, env: Env) -> Iterable[Value]:
        if self.test.single:
            return self._branch(self.test.one(value, env)).each(value, env)
        verdicts = self.test.each(value, env)
        return (result for verdict in verdicts for result in self._branch(verdict).each(value, env))

    def paths(self, path: Path | None, value: Value, env: Env) -> Iterable[Located]:
        for verdict in self.test.each(value, env):
            yield from self._branch(verdict).paths(path, value, env)


class Try(Filter):
    def __init__(self, body: Filter, handler: Filter) -> None:
        self.body, self.handler = body, handler

    def each(self, value: Value, env: Env) -> Iterable[Value]:
        try:
            yield from self.body.each(value, env)
        except JqError as error:
            yield from self.handler.each(error.value, env)

    def paths(self, path: Path | None, value: Value, env: Env) -> Iterable[Located]:
        try:
            yield from self.body.paths(path, value, env)
        except JqError as error:
            yield from self.handler.paths(None, error.value, env)


class Label(Filter):
    def __init__(self, body: Filter) -> None:
        self.body = body

    def each(self, value: Value, env: Env) -> Iterable[Value]:
        token = object()
        try:
            yield from self.body.each(value, (token, env))
        except JqBreak as signal:
            if signal.token is not token:
                raise

    def paths(self, path: Path | None, value: Value, env: Env) -> Iterable[Located]:
        token = object()
        try:
            yield from self.body.paths(path, value, (token, env))
        except JqBreak as signal:
            if signal.token is not token:
                raise


class Break(Filter):
    def __init__(self, steps: int) -> None:
        self.steps = steps

    def each(self, value: Value, env: Env) -> Iterable[Value]:
        raise JqBreak(outer(env, self.steps)[0])
