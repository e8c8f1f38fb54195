"""What can be known before a program runs: which names are arrays, and which hold only numbers."""

from collections.abc import Iterator

from awk_command.errors import AwkError, AwkSyntaxError
from awk_command.runtime.variables import BUILTIN_ARRAYS, COUNTERS, DEFAULTS, SPLITTING
from awk_command.syntax import tree
from awk_command.syntax.signatures import SIGNATURES
from awk_command.syntax.tree import Expression, Function, Node

# A function's name and one of its parameters, with "" as the function for a global and as the
# parameter for the function's result.
Slot = tuple[str, str]

_ALWAYS_NUMBERS = (
    *(tree.Number, tree.Regex, tree.Increment, tree.Unary, tree.Arithmetic),
    *(tree.Compare, tree.Match, tree.Logical, tree.Contains, tree.Getline),
)
_ANYTHING = tree.String("")
_MAX_COLUMN = 200
TOP_LEVEL = Function("", [], [])


def slot(name: str, scope: Function) -> Slot:
    return (scope.name if name in scope.parameters else "", name)


class Analysis:
    def __init__(self, program: tree.Program, assigned_outside: set[str]) -> None:
        self.functions = {function.name: function for function in program.functions}
        if len(self.functions) < len(program.functions):
            raise AwkSyntaxError("a function is defined twice")
        top = [*program.begin, *program.begin_file, *program.rules, *program.end_file, *program.end]
        self._nodes = [(node, TOP_LEVEL) for item in top for node in item.walk()]
        self._nodes += [(node, function) for function in program.functions for node in function.walk()]
        used = {slot(node.name, scope) for node, scope in self._nodes if isinstance(node, tree.Variable)}
        self.globals = {name for owner, name in used if not owner}
        if clashes := self.globals & self.functions.keys():
            raise AwkSyntaxError(f"`{min(clashes)}' is a function, so `(' must follow it with no space")

        self.arrays: set[Slot] = {("", name) for name in BUILTIN_ARRAYS}
        self._find_arrays()
        writes = [(*write, scope) for node, scope in self._nodes for write in _writes(node)]
        self.changes_fields = any(_changes_fields(target) for target, _, _ in writes)
        self.uses_fields = "NF" in self.globals or any(
            isinstance(node, tree.Field) and node.index != tree.Number(0) for node, _ in self._nodes
        )
        self.reads_columns = not self.changes_fields and "RT" not in self.globals and _reads_columns(program)
        # A program that handles ARGV may make up assignments to any variable.
        unknown = self.globals if "ARGV" in self.globals else assigned_outside
        self._mixed = {("", name) for name in {*DEFAULTS, *BUILTIN_ARRAYS, *unknown} - COUNTERS}
        self._find_mixed(writes)

    def holds_numbers(self, place: Slot) -> bool:
        """Whether a variable, each element of an array, or a result is always a number or unset."""
        return place not in self._mixed

    def is_number(self, node: Expression, scope: Function) -> bool:
        match node:
            case tree.Variable(name):
                return self.holds_numbers(slot(name, scope)) and slot(name, scope) not in self.arrays
            case tree.Element(tree.Variable(name)):
                return self.holds_numbers(slot(name, scope))
            case tree.Call(name):
                return self.holds_numbers((name, ""))
            case tree.BuiltinCall(name):
                return SIGNATURES[name].gives_number
            case tree.Assign(_, operator, value):
                return bool(operator) or self.is_number(value, scope)
            case tree.Group([item]):
                return self.is_number(item, scope)
            case tree.Conditional(_, then, otherwise):
                return self.is_number(then, scope) and self.is_number(otherwise, scope)
        return isinstance(node, _ALWAYS_NUMBERS)

    def _arguments(self) -> Iterator[tuple[Slot, Expression, Function]]:
        """Each argument of each call, with its parameter and the caller."""
        for node, scope in self._nodes:
            if not isinstance(node, tree.Call):
                continue
            if node.name not in self.functions:
                raise AwkError(f"function `{node.name}' not defined")
            parameters = self.functions[node.name].parameters
            for parameter, argument in zip(parameters, node.arguments, strict=False):
                yield (node.name, parameter), argument, scope

    def _find_arrays(self) -> None:
        for node, scope in self._nodes:
            self.arrays.update(
                slot(use.name, scope) for use in _arrays(node) if isinstance(use, tree.Variable)
            )
        passed = [
            (parameter, slot(argument.name, scope))
            for parameter, argument, scope in self._arguments()
            if isinstance(argument, tree.Variable)
        ]
        while found := {argument for parameter, argument in passed if parameter in self.arrays} - self.arrays:
            self.arrays |= found

    def _find_mixed(self, writes: list[tuple[Expression, Expression, Function]]) -> None:
        flows: list[tuple[Slot, Expression, Function]] = []
        for target, value, scope in writes:
            if place := _root(target, scope):
                flows.append((place, value, scope))
        for node, scope in self._nodes:
            if isinstance(node, tree.Jump) and node.keyword == "return" and node.value:
                flows.append(((scope.name, ""), node.value, scope))
            # An array that holds arrays holds more than numbers.
            nested = (_root(use, scope) for use in _arrays(node) if isinstance(use, tree.Element))
            self._mixed.update(filter(None, nested))
        for parameter, argument, scope in self._arguments():
            flows.append((parameter, argument, scope))
            if parameter in self.arrays:
                self._mixed.update(filter(None, [parameter, _root(argument, scope)]))
        while found := {
            place
            for place, value, scope in flows
            if place not in self._mixed and not self.is_number(value, scope)
        }:
            self._mixed |= found


def _root(node: Expression, scope: Function) -> Slot | None:
    while isinstance(node, tree.Element):
        node = node.array
    return slot(node.name, scope) if isinstance(node, tree.Variable) else None


def _in_role(node: tree.BuiltinCall, roles: str) -> list[Expression]:
    role = SIGNATURES[node.name].role
    return [argument for position, argument in enumerate(node.arguments) if role(position) in roles]


def _arrays(node: Node) -> list[Expression]:
    """What `node` itself uses as an array."""
    match node:
        case tree.Element() | tree.Contains() | tree.ForIn():
            return [node.array]
        case tree.Delete(tree.Variable() as target):
            return [target]
        case tree.BuiltinCall():
            return _in_role(node, "A")
    return []


def _writes(node: Node) -> list[tuple[Expression, Expression]]:
    """What `node` itself assigns to, each with an expression of the same type as the new value."""
    match node:
        case tree.Assign() | tree.Increment():
            return [(node.target, node)]
        case tree.Getline(target) if target:
            return [(target, _ANYTHING)]
        case tree.ForIn(variable):
            return [(variable, _ANYTHING)]
        case tree.BuiltinCall("sub" | "gsub", [_, _]):
            return [(tree.Field(tree.Number(0)), _ANYTHING)]
        case tree.BuiltinCall():
            return [(target, _ANYTHING) for target in _in_role(node, "AT")]
    return []


def _reads_columns(program: tree.Program) -> bool:
    """Whether the rules use only fixed fields, which can be taken from a whole batch before they run."""
    in_rules = [node for rule in program.rules for node in rule.walk()]
    in_functions = [node for function in program.functions for node in function.walk()]
    in_end = [node for statement in program.end for node in statement.walk()]
    in_loop = in_rules + in_functions
    splitting = [tree.Field(tree.Number(0)), *map(tree.Variable, SPLITTING)]
    return (
        all(_column(node) in range(_MAX_COLUMN + 1) for node in in_rules if isinstance(node, tree.Field))
        and all(_column(node) == 0 for node in in_functions if isinstance(node, tree.Field))
        and tree.Variable("NF") not in in_loop
        and not any(target in splitting for node in in_loop for target, _ in _writes(node))
        and not any(isinstance(node, tree.Getline) for node in in_loop + in_end)
    )


def _column(field: tree.Field) -> float | None:
    return field.index.value if isinstance(field.index, tree.Number) else None


def _changes_fields(target: Expression) -> bool:
    return target == tree.Variable("NF") or (
        isinstance(target, tree.Field) and target.index != tree.Number(0)
    )
