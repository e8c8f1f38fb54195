"""Filters, and those of them that select and build values."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from purejq import JqError

from jq_command.data.editing import Path
from jq_command.data.values import Value, abbreviated, entries, index, items, object_key

# What variables, filter arguments and labels are bound to: the innermost one, and the rest.
Env = Any
# A value with its path from the root, or with None if it was computed and so isn't anywhere.
Located = tuple[Path | None, Value]


class Filter:
    """A subclass defines `one` and says that it is `single`, or defines `each`, or both."""

    single = False
    """Whether there is always exactly one result, which `one` gives without the cost of a generator."""

    def one(self, value: Value, env: Env) -> Value:
        raise NotImplementedError

    def each(self, value: Value, env: Env) -> Iterable[Value]:
        return (self.one(value, env),)

    def paths(self, path: Path | None, value: Value, env: Env) -> Iterable[Located]:
        for result in self.each(value, env):
            yield (path if result is value else None), result

    def after(self, source: "Filter") -> "Filter":
        """`source | self`. A subclass may know a faster way than a plain pipe."""
        return Pipe(source, self)


# A way to run a filter, for code that treats plain and located values alike.
Mode = Callable[[Filter, Any, Env], Iterable[Any]]


def on_values(current: Filter, value: Value, env: Env) -> Iterable[Value]:
    return current.each(value, env)


def on_paths(current: Filter, located: Located, env: Env) -> Iterable[Located]:
    return current.paths(*located, env)


def valid_paths(selector: Filter, value: Value, env: Env) -> Iterator[Path]:
    for path, result in selector.paths([], value, env):
        if path is None:
            raise JqError(f"Invalid path expression with result {abbreviated(result)}")
        yield path


def combinations(filters: Sequence[Filter], value: Value, env: Env) -> Iterator[tuple[Value, ...]]:
    """Each way to take a result from every filter. The first changes most slowly."""
    leading: list[Value] = []
    for position, current in enumerate(filters):
        if not current.single:
            for result in current.each(value, env):
                for rest in combinations(filters[position + 1 :], value, env):
                    yield (*leading, result, *rest)
            return
        leading.append(current.one(value, env))
    yield tuple(leading)


class Identity(Filter):
    single = True

    def one(self, value: Value, env: Env) -> Value:
        return value

    def paths(self, path: Path | None, value: Value, env: Env) -> Iterable[Located]:
        return ((path, value),)


class Constant(Filter):
    single = True

    def __init__(self, constant: Value) -> None:
        self.constant = constant

    def one(self, value: Value, env: Env) -> Value:
        return self.constant


class Index(Filter):
    """`base[key]`. If `optional`, a base that can't be indexed is skipped."""

    def __init__(self, base: Filter, key: Filter, *, optional: bool = False) -> None:
        self.base, self.key, self.optional = base, key, optional
        self.single = base.single and key.single and not optional

    def one(self, value: Value, env: Env) -> Value:
        return index(self.base.one(value, env), self.key.one(value, env))

    def each(self, value: Value, env: Env) -> Iterable[Value]:
        for key in self.key.each(value, env):
            for container in self.base.each(value, env):
                yield from self._look_up(container, key)

    def paths(self, path: Path | None, value: Value, env: Env) -> Iterable[Located]:
        for key in self.key.each(value, env):
            for place, container in self.base.paths(path, value, env):
                if place is None:
                    action = f"access element {abbreviated(key)} of {abbreviated(container)}"
                    raise JqError(f"Invalid path expression near attempt to {action}")
                for found in self._look_up(container, key):
                    yield [*place, key], found

    def _look_up(self, container: Value, key: Value) -> tuple[Value, ...]:
        try:
            return (index(container, key),)
        except JqError:
            if not self.optional:
                raise
        return ()


class Field(Index):
    """`.name`, the commonest filter of all."""

    def __init__(self, name: str) -> None:
        super().__init__(Identity(), Constant(name))
        self.name = name

    def one(self, value: Value, env: Env) -> Value:
        return value.get(self.name) if type(value) is dict else index(value, self.name)

    each = Filter.each

    def after(self, source: Filter) -> Filter:
        return super().after(source) if source.single else _FieldOfEach(source, self)


class Iterate(Filter):
    def __init__(self, *, optional: bool = False) -> None:
        self.optional = optional

    def each(self, value: Value, env: Env) -> Iterable[Value]:
        return () if self.optional and type(value) not in (list, dict) else items(value)

    def paths(self, path: Path | None, value: Value, env: Env) -> Iterable[Located]:
        if path is None:
            raise JqError(f"Invalid path expression near attempt to iterate through {abbreviated(value)}")
        if self.optional and type(value) not in (list, dict):
            return ()
        return (([*path, key], item) for key, item in entries(value))


class Pipe(Filter):
    def __init__(self, left: Filter, right: Filter) -> None:
        self.left, self.right = left, right
        self.single = left.single and right.single

    def one(self, value: Value, env: Env) -> Value:
        return self.right.one(self.left.one(value, env), env)

    def each(self, value: Value, env: Env) -> Iterable[Value]:
        if self.left.single:
            return self.right.each(self.left.one(value, env), env)
        right = self.right
        if right.single:
            return (right.one(item, env) for item in self.left.each(value, env))
        return (result for item in self.left.each(value, env) for result in right.each(item, env))

    def paths(self, path: Path | None, value: Value, env: Env) -> Iterable[Located]:
        for place, item in self.left.paths(path, value, env):
            yield from self.right.paths(place, item, env)

    def after(self, source: Filter) -> Filter:
        if source.single:
            return Pipe(source, self)
        return pipe(pipe(source, self.left), self.right)  # Each result then goes through fewer calls.


class _FieldOfEach(Pipe):
    right: Field

    def each(self, value: Value, env: Env) -> Iterable[Value]:
        name = self.right.name
        for item in self.left.each(value, env):
            yield item.get(name) if type(item) is dict else index(item, name)


def pipe(left: Filter, right: Filter) -> Filter:
    if isinstance(left, Identity) or isinstance(right, Identity):
        return right if isinstance(left, Identity) else left
    return right.after(left)


class Comma(Filter):
    """Its parts' results in turn. With no parts, it is `empty`."""

    def __init__(self, parts: Sequence[Filter] = ()) -> None:
        self.parts = parts

    def each(self, value: Value, env: Env) -> Iterable[Value]:
        for part in self.parts:
            if part.single:
                yield part.one(value, env)
            else:
                yield from part.each(value, env)

    def paths(self, path: Path | None, value: Value, env: Env) -> Iterable[Located]:
        for part in self.parts:
            yield from part.paths(path, value, env)


class Collect(Filter):
    single = True

    def __init__(self, body: Filter) -> None:
        self.body = body

    def one(self, value: Value, env: Env) -> Value:
        return list(self.body.each(value, env))


class Apply(Filter):
    """A Python function of its operands' results. As with jq's operators, the last changes most slowly."""

    def __init__(self, function: Callable[..., Value], operands: Sequence[Filter]) -> None:
        self.function, self.operands = function, operands
        self.single = all(operand.single for operand in operands)

    def one(self, value: Value, env: Env) -> Value:
        return self.function(*[operand.one(value, env) for operand in self.operands])

    def each(self, value: Value, env: Env) -> Iterable[Value]:
        if self.single:
            return (self.one(value, env),)
        return (self.function(*chosen[::-1]) for chosen in combinations(self.operands[::-1], value, env))


class Unary(Filter):
    """A Python function of the input."""

    single = True

    def __init__(self, function: Callable[[Value], Value]) -> None:
        self.function = function

    def one(self, value: Value, env: Env) -> Value:
        return self.function(value)


class Binary(Apply):
    def __init__(self, function: Callable[[Value, Value], Value], left: Filter, right: Filter) -> None:
        super().__init__(function, (left, right))
        self.left, self.right = left, right

    def one(self, value: Value, env: Env) -> Value:
        right = self.right.one(value, env)
        return self.function(self.left.one(value, env), right)


class WithConstant(Binary):
    """An operator whose right side is a constant, as in `.total > 100`."""

    right: Constant

    def one(self, value: Value, env: Env) -> Value:
        return self.function(self.left.one(value, env), self.right.constant)


class Object(Filter):
    def __init__(self, pairs: Sequence[tuple[Filter, Filter]]) -> None:
        self.pairs = pairs
        self.operands = [part for pair in pairs for part in pair]
        self.single = all(part.single for part in self.operands)

    def one(self, value: Value, env: Env) -> Value:
        return {object_key(key.one(value, env)): item.one(value, env) for key, item in self.pairs}

    def each(self, value: Value, env: Env) -> Iterable[Value]:
        for chosen in combinations(self.operands, value, env):
            yield dict(zip(map(object_key, chosen[::2]), chosen[1::2], strict=True))
