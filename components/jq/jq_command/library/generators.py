"""Builtins that steer other filters. They loop where jq's own definitions recurse, so any length will do."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from purejq import JqError

from jq_command.data import editing
from jq_command.data.editing import Path
from jq_command.data.numbers import MAX_EXACT
from jq_command.data.values import NUMBERS, OPERATORS, Value, add, is_true
from jq_command.engine.control import Select
from jq_command.engine.filters import (
    Collect,
    Comma,
    Constant,
    Env,
    Filter,
    Iterate,
    Located,
    Mode,
    on_paths,
    on_values,
    pipe,
    valid_paths,
)
from jq_command.library.table import builder, function, stream

_END: Any = object()
_less = OPERATORS["<"]

builder("empty/0")(Comma)
builder("select/1")(Select)
builder("map/1")(lambda change: Collect(pipe(Iterate(), change)))
builder("first/1")(lambda source: Limit(Constant(1), source))
builder("recurse/0")(lambda: Recurse(Iterate(optional=True)))
function("setpath/2")(editing.set_path)
function("delpaths/1")(editing.delete_paths)


class _Steering(Filter):
    """`run` works on plain or on located values, as `mode` says."""

    def run(self, mode: Mode, start: Any, value: Value, env: Env) -> Iterable[Any]:
        raise NotImplementedError

    def each(self, value: Value, env: Env) -> Iterable[Value]:
        return self.run(on_values, value, value, env)

    def paths(self, path: Path | None, value: Value, env: Env) -> Iterable[Located]:
        return self.run(on_paths, (path, value), value, env)


@builder("limit/2")
class Limit(_Steering):
    def __init__(self, counts: Filter, source: Filter) -> None:
        self.counts, self.source = counts, source

    def run(self, mode: Mode, start: Any, value: Value, env: Env) -> Iterable[Any]:
        for count in self.counts.each(value, env):
            if _less(count, 0):
                raise JqError("limit doesn't support negative count")
            if count != 0:
                whole = -int(-min(OPERATORS["-"](count, 0), MAX_EXACT) // 1)
                yield from islice(mode(self.source, start, env), whole if whole < 2**31 else None)


@builder("skip/2")
class Skip(Limit):
    def run(self, mode: Mode, start: Any, value: Value, env: Env) -> Iterable[Any]:
        for count in self.counts.each(value, env):
            if _less(count, 0):
                raise JqError("skip doesn't support negative count")
            whole = int(min(OPERATORS["-"](count, 0), 2**31 - 1))
            yield from islice(mode(self.source, start, env), whole, None)


def _depth_first(start: Any, expand: Callable[[Any], Iterable[Any]]) -> Iterator[Any]:
    """`start`, and then all that comes of each thing that it expands to."""
    pending = [iter((start,))]
    while pending:
        item = next(pending[-1], _END)
        if item is _END:
            pending.pop()
            continue
        yield item
        following = expand(item)
        if type(following) is tuple and not getattr(pending[-1], "__length_hint__", lambda: 1)():
            pending.pop()  # Nothing is left at this level, so a long chain needs no stack.
        pending.append(iter(following))


@builder("recurse/1")
class Recurse(_Steering):
    def __init__(self, step: Filter) -> None:
        self.step = step

    def run(self, mode: Mode, start: Any, value: Value, env: Env) -> Iterable[Any]:
        return _depth_first(start, lambda item: mode(self.step, item, env))


builder("recurse/2")(lambda step, test: Recurse(pipe(step, Select(test))))


@builder("repeat/1")
class Repeat(Recurse):
    def run(self, mode: Mode, start: Any, value: Value, env: Env) -> Iterable[Any]:
        while True:
            yield from mode(self.step, start, env)


@builder("while/2")
class While(_Steering):
    def __init__(self, test: Filter, step: Filter) -> None:
        self.guard, self.rest = Select(test), Recurse(pipe(step, Select(test)))

    def run(self, mode: Mode, start: Any, value: Value, env: Env) -> Iterable[Any]:
        for first in mode(self.guard, start, env):
            yield from mode(self.rest, first, env)


@builder("until/2")
class Until(_Steering):
    def __init__(self, test: Filter, step: Filter) -> None:
        self.test, self.step = test, step

    def run(self, mode: Mode, start: Any, value: Value, env: Env) -> Iterable[Any]:
        def expand(state: tuple[Any, bool]) -> Iterator[tuple[Any, bool]]:
            item, is_final = state
            for verdict in () if is_final else self.test.each(item[1] if mode is on_paths else item, env):
                if is_true(verdict):
                    yield item, True
                else:
                    yield from ((following, False) for following in mode(self.step, item, env))

        if mode is on_values and self.test.single and self.step.single:
            while not is_true(self.test.one(value, env)):
                value = self.step.one(value, env)
            return (value,)
        return (item for item, is_final in _depth_first((start, False), expand) if is_final)


@builder("last/1")
class Last(Filter):
    def __init__(self, source: Filter) -> None:
        self.source = source

    def each(self, value: Value, env: Env) -> Iterable[Value]:
        latest: tuple[Value, ...] = ()
        for result in self.source.each(value, env):
            latest = (result,)
        return latest


@builder("path/1")
class PathOf(Filter):
    def __init__(self, selector: Filter) -> None:
        self.selector = selector

    def each(self, value: Value, env: Env) -> Iterable[Value]:
        return valid_paths(self.selector, value, env)


@builder("getpath/1")
class GetPath(Filter):
    def __init__(self, routes: Filter) -> None:
        self.routes = routes

    def each(self, value: Value, env: Env) -> Iterable[Value]:
        return (found for _, found in self.paths(None, value, env))

    def paths(self, path: Path | None, value: Value, env: Env) -> Iterable[Located]:
        for route in map(editing.checked_path, self.routes.each(value, env)):
            yield None if path is None else path + route, editing.get_path(value, route)


@stream("range/1", "range/2", "range/3")
def _range(_: Value, *bounds: Value) -> Iterable[Value]:
    start, end, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    if not NUMBERS.issuperset(map(type, bounds)):
        raise JqError("Range bounds must be numeric")
    if type(start) is type(end) is type(step) is int and step:
        yield from range(start, end, step)
        return
    while (step > 0 and start < end) or (step < 0 and start > end):
        yield start
        start = add(start, step)


@function("error/0")
def _raise(value: Value) -> Value:
    raise JqError(value)
