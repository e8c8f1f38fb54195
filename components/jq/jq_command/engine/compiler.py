"""From syntax to filters. Every name is resolved here, so an unknown one is an error before any input."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from purejq import JqParseError

from jq_command.data.values import OPERATORS, negate
from jq_command.engine import binding, control, filters
from jq_command.engine.assignment import Accumulate, Assign, Update
from jq_command.engine.binding import Binder, Function, Pattern
from jq_command.engine.filters import Constant, Filter, Identity, pipe
from jq_command.engine.syntax import IDENTITY, Node

# Makes the filter for a use of a name, from the environment's depth there and the arguments.
Meaning = Callable[..., Filter]


class Scope(NamedTuple):
    """`names` has keys like `$x`, `f/2` and `*label`. `depth` counts the entries in the environment."""

    names: Mapping[str, Meaning]
    depth: int = 0
    parent: "Scope | None" = None

    def extended(self, names: Mapping[str, Meaning]) -> "Scope":
        return Scope(names, self.depth, self)

    def pushed(self, refer: Callable[[int], Filter], name: str) -> "Scope":
        """With one more entry in the environment, which `refer` reaches given the steps out to it."""
        own = self.depth + 1
        return Scope({name: lambda depth: refer(depth - own)}, own, self)

    def resolve(self, name: str, *arguments: Filter) -> Filter:
        scope: Scope | None = self
        while scope and name not in scope.names:
            scope = scope.parent
        if not scope:
            raise JqParseError(f"{name.replace('*', '$*label-')} is not defined")
        return scope.names[name](self.depth, *arguments)


def define(node: Node, scope: Scope) -> tuple[Node, Scope]:
    """Compile the definitions that `node` starts with. Return what follows them, and its scope."""
    while node[0] == "funcdef":
        _, name, parameters, body, node = node
        function = Function(parameters)
        scope = scope.extended({f"{name}/{len(parameters)}": _calling(function, scope.depth)})
        inner = scope
        for eager in (parameter for parameter in parameters if parameter.startswith("$")):
            inner = inner.pushed(binding.Variable, eager)
        for parameter in parameters:
            inner = inner.pushed(binding.Parameter, f"{parameter.removeprefix('$')}/0")
        function.body = compile_node(body, inner)
    return node, scope


def _calling(function: Function, own_depth: int) -> Meaning:
    return lambda depth, *arguments: binding.Call(
        function, depth - own_depth if own_depth else None, arguments
    )


def compile_node(node: Node, scope: Scope) -> Filter:
    node, scope = define(node, scope)
    return _Compiler(scope).compile(node)


class _Compiler:
    """A method for each kind of node, which takes the node's other items."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope

    def compile(self, node: Node) -> Filter:
        if node[0] == "funcdef":
            return compile_node(node, self.scope)
        result: Filter = getattr(self, f"_{node[0]}")(*node[1:])
        return result

    def _identity(self) -> Filter:
        return Identity()

    def _const(self, value: Any) -> Filter:
        return Constant(value)

    def _emptyarray(self) -> Filter:
        return Constant([])

    def _group(self, body: Node) -> Filter:
        return self.compile(body)

    def _field(self, base: Node, name: str, *, optional: bool = False) -> Filter:
        step = filters.Index(Identity(), Constant(name), optional=True) if optional else filters.Field(name)
        return pipe(self.compile(base), step)

    def _index(self, base: Node, key: Node, *, optional: bool = False) -> Filter:
        return filters.Index(self.compile(base), self.compile(key), optional=optional)

    def _slice(self, base: Node, start: Node | None, end: Node | None, *, optional: bool = False) -> Filter:
        bounds = [
            (("const", name), bound or ("const", None)) for name, bound in (("start", start), ("end", end))
        ]
        return self._index(base, ("object", bounds), optional=optional)

    def _iterate(self, base: Node, *, optional: bool = False) -> Filter:
        return pipe(self.compile(base), filters.Iterate(optional=optional))

    def _opt(self, body: Node) -> Filter:
        """After a step such as `.a` or `[]`, a `?` forgives only that step."""
        if body[0] not in ("field", "index", "slice", "iterate"):
            return self._try(body, None)
        result: Filter = getattr(self, f"_{body[0]}")(*body[1:], optional=True)
        return result

    def _try(self, body: Node, handler: Node | None) -> Filter:
        return control.Try(self.compile(body), self.compile(handler) if handler else filters.Comma())

    def _pipe(self, left: Node, right: Node) -> Filter:
        return pipe(self.compile(left), self.compile(right))

    def _comma(self, left: Node, right: Node) -> Filter:
        parts = [right]
        while left[0] == "comma":
            _, left, right = left
            parts.append(right)
        return filters.Comma([self.compile(part) for part in (left, *reversed(parts))])

    def _binop(self, operator: str, left: Node, right: Node) -> Filter:
        kind = filters.WithConstant if right[0] == "const" else filters.Binary
        return kind(OPERATORS[operator], self.compile(left), self.compile(right))

    def _neg(self, operand: Node) -> Filter:
        return pipe(self.compile(operand), filters.Unary(negate))

    def _and(self, left: Node, right: Node) -> Filter:
        return control.Logical(self.compile(left), self.compile(right), settled_by=False)

    def _or(self, left: Node, right: Node) -> Filter:
        return control.Logical(self.compile(left), self.compile(right), settled_by=True)

    def _alt(self, left: Node, right: Node) -> Filter:
        return control.Alternative(self.compile(left), self.compile(right))

    def _collect(self, body: Node) -> Filter:
        return filters.Collect(self.compile(body))

    def _object(self, pairs: list[tuple[Node, Node]]) -> Filter:
        return filters.Object([(self.compile(key), self.compile(value)) for key, value in pairs])

    def _format(self, name: str) -> Filter:
        return self.scope.resolve("@/1", Constant(name))

    def _str(self, format_name: str | None, parts: list[str | Node]) -> Filter:
        to_text = self._format(format_name or "text")
        pieces = [
            Constant(part) if isinstance(part, str) else pipe(self.compile(part), to_text) for part in parts
        ]
        return filters.Apply(lambda *texts: "".join(texts), pieces)

    def _if(self, branches: list[tuple[Node, Node]], otherwise: Node | None) -> Filter:
        result = self.compile(otherwise or IDENTITY)
        for test, then in reversed(branches):
            result = control.If(self.compile(test), self.compile(then), result)
        return result

    def _var(self, name: str) -> Filter:
        return self.scope.resolve(f"${name}")

    def _call(self, name: str, arguments: list[Node]) -> Filter:
        return self.scope.resolve(f"{name}/{len(arguments)}", *[self.compile(node) for node in arguments])

    def _label(self, name: str, body: Node) -> Filter:
        return control.Label(compile_node(body, self.scope.pushed(control.Break, f"*{name}")))

    def _break(self, name: str) -> Filter:
        return self.scope.resolve(f"*{name}")

    def _assign(self, operator: str, target: Node, right: Node) -> Filter:
        if operator == "|=":
            return Update(self.compile(target), self.compile(right))
        return Assign(self.compile(target), self.compile(right), OPERATORS.get(operator[:-1]))

    def _as(self, source: Node, patterns: list[Node], body: Node) -> Filter:
        binder, inner = self._binder(patterns)
        return binding.Bind(self.compile(source), binder, compile_node(body, inner))

    def _reduce(self, source: Node, patterns: list[Node], start: Node, step: Node) -> Filter:
        binder, inner = self._binder(patterns)
        parts = self.compile(source), binder, self.compile(start), compile_node(step, inner), None
        fold = binding.Fold(*parts)
        return Accumulate(*parts) if Accumulate.fits(fold) else fold

    def _foreach(
        self, source: Node, patterns: list[Node], start: Node, step: Node, extract: Node | None
    ) -> Filter:
        binder, inner = self._binder(patterns)
        bodies = compile_node(step, inner), compile_node(extract or IDENTITY, inner)
        return binding.Fold(self.compile(source), binder, self.compile(start), *bodies)

    def _binder(self, nodes: list[Node]) -> tuple[Binder, Scope]:
        slots: dict[str, int] = {}
        patterns = [self._pattern(node, slots) for node in nodes]
        inner = self.scope
        for name in slots:
            inner = inner.pushed(binding.Variable, f"${name}")
        return Binder(patterns, len(slots)), inner

    def _pattern(self, node: Node, slots: dict[str, int]) -> Pattern:
        kind, content = node
        if kind == "pvar":
            return Pattern(slots.setdefault(content, len(slots)))
        if kind == "parray":
            content = [(("const", position), item, None) for position, item in enumerate(content)]
        parts = []
        for key, item, name in content:  # `{$name: item}` binds the whole as well as its parts.
            items = [("pvar", name), item] if name else [item]
            parts += [(self.compile(key), self._pattern(each, slots)) for each in items]
        return Pattern(None, parts)
