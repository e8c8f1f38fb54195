"""What an expression compiles to: a function from nodes to nodes, and the ways to combine those."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import product

from unixkit.errors import CommandError

from yq_command.editing import assign, set_attribute
from yq_command.nodes import Node, Origin, make, mapping, sequence

Scope = Mapping[str, list[Node]]
"""The variables."""
Filter = Callable[[list[Node], Scope], list[Node]]


def identity(nodes: list[Node], _: Scope) -> list[Node]:
    return nodes


def _adopt(results: Iterable[Node], source: Node) -> Iterator[Node]:
    """A new value counts as part of the document that it was made from."""
    for node in results:
        if node.parent is None and node.origin is None:
            node.origin = Origin(*source.document.place)
        yield node


def each(function: Callable[[Node, Scope], Iterable[Node]]) -> Filter:
    return lambda nodes, scope: [result for node in nodes for result in _adopt(function(node, scope), node)]


def grouped(function: Callable[[list[Node], Scope], Iterable[Node]]) -> Filter:
    """Like `each`, but the documents of `eval-all` are given together."""

    def run(nodes: list[Node], scope: Scope) -> list[Node]:
        is_whole = all(node.origin and node.origin.is_together and not node.parent for node in nodes)
        groups = [nodes] if is_whole and nodes else [[node] for node in nodes]
        return [result for group in groups for result in _adopt(function(group, scope), group[0])]

    return run


def pipe(first: Filter, second: Filter) -> Filter:
    return lambda nodes, scope: second(first(nodes, scope), scope)


def union(first: Filter, second: Filter) -> Filter:
    return lambda nodes, scope: first(nodes, scope) + second(nodes, scope)


def binary(
    operator: Callable[[Node, Node], Node], left: Filter, right: Filter, *, lenient: bool = False
) -> Filter:
    """With `lenient`, a side that gives nothing counts as null."""

    def run(nodes: list[Node], scope: Scope) -> Iterator[Node]:
        sides = (side(nodes, scope) or [make(None)] * lenient for side in (left, right))
        for a, b in product(*sides):
            result = operator(a.resolved, b.resolved)
            result.parent = result.key = result.origin = None
            yield result

    return grouped(run)


def alternative(left: Filter, right: Filter) -> Filter:
    def run(nodes: list[Node], scope: Scope) -> Iterator[Node]:
        for node in left(nodes, scope) or [make(None)]:
            yield from [node] if node.is_true else right(nodes, scope)

    return grouped(run)


def logical(decisive: bool, left: Filter, right: Filter) -> Filter:
    """`or` stops at the first true side, and `and` at the first false one."""

    def run(node: Node, scope: Scope) -> Iterator[Node]:
        for first in left([node], scope) or [make(None)]:
            rest = [first] if first.is_true == decisive else right([node], scope) or [make(None)]
            yield from (make(second.is_true) for second in rest)

    return each(run)


def apart(node: Node) -> Node:
    """Make a value belong to no document, so that no `---` is printed before it."""
    node.origin = Origin()
    return node


def collect(inner: Filter) -> Filter:
    return grouped(lambda nodes, scope: [apart(sequence(inner(nodes, scope)))])


def construct(fields: list[tuple[Filter, Filter]]) -> Filter:
    def run(node: Node, scope: Scope) -> Iterator[Node]:
        return map(
            mapping, product(*(product(key([node], scope), value([node], scope)) for key, value in fields))
        )

    return each(run)


def update(targets: Filter, value: Filter, *, relative: bool, attribute: str = "") -> Filter:
    """`=`, or with `relative` `|=`, on the nodes themselves or on an attribute such as their style."""

    def run(nodes: list[Node], scope: Scope) -> list[Node]:
        chosen = targets(nodes, scope)
        fixed = [] if relative else [node.copy() for node in value(nodes, scope)[-1:]]
        for target in reversed(chosen) if relative and not any(node.is_absent for node in chosen) else chosen:
            for new in value([target], scope)[:1] if relative else fixed:
                if attribute:
                    set_attribute(target, attribute, new.resolved.text)
                else:
                    assign(target, new)
        return nodes

    return grouped(run)


def compound(operator: Callable[[Node, Node], Node], targets: Filter, value: Filter) -> Filter:
    """`+=` and its kin."""

    def run(nodes: list[Node], scope: Scope) -> list[Node]:
        for target, other in product(targets(nodes, scope), value(nodes, scope)):
            assign(target, operator(target.resolved, other.resolved))
        return nodes

    return grouped(run)


def variable(name: str) -> Filter:
    def run(nodes: list[Node], scope: Scope) -> list[Node]:
        if name not in scope:
            raise CommandError(f"{name} is not defined")
        return scope[name]

    return grouped(run)


def bind(source: Filter, name: str, body: Filter, *, copies: bool) -> Filter:
    def run(nodes: list[Node], scope: Scope) -> Iterator[Node]:
        for value in source(nodes, scope):
            yield from body(nodes, {**scope, name: [value.copy() if copies else value]})

    return grouped(run)


def reduce(source: Filter, name: str, start: Filter, step: Filter) -> Filter:
    def run(nodes: list[Node], scope: Scope) -> list[Node]:
        total = start(nodes[:1], scope)
        for value in source(nodes, scope):
            total = step(total, {**scope, name: [value]})
        return total

    return grouped(run)
