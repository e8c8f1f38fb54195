"""Assignments: on their own, before a command, and as arguments of `declare`."""

import re
from collections.abc import Callable

from unixkit.escapes import single_quote

from shell.execution.tracing import trace, trace_assignment
from shell.expansion.parts import IN_ASSIGNMENT, compile_number, compile_text
from shell.expansion.pieces import FieldExpander
from shell.expansion.words import compile_elements, compile_word, compile_words, looks_like_assignment
from shell.state import access
from shell.state.access import Element
from shell.state.errors import VariableError
from shell.state.shell import Action, Shell
from shell.state.variables import INTEGER, READONLY
from shell.syntax.nodes import ArithmeticExpansion, Assignment, Literal, Word
from shell.syntax.parser import parse_word
from shell.syntax.words import WHOLE_TEXT

Bindings = dict[str, str]

_ASSOCIATIVE_OPTION = re.compile(r"-[a-zA-Z]*A")


class ArrayArgument(str):
    """`name=( ... )` as an argument, with its elements already expanded. Its text is the name."""

    append: bool
    elements: list[Element]


def _target(node: Assignment) -> str:
    subscript = "" if node.subscript is None else f"[{node.subscript}]"
    return f"{node.name}{subscript}{'+=' if node.append else '='}"


def compile_assignment(node: Assignment) -> Callable[[Shell], None]:
    name, subscript, append = node.name, node.subscript, node.append
    if isinstance(node.value, list):
        elements = compile_elements(node.value)

        def assign_array(sh: Shell) -> None:
            if sh.options.xtrace:
                trace(sh, node.source)
            if subscript is not None:
                raise VariableError(f"{name}[{subscript}]: cannot assign list to array member")
            access.assign_array(sh, name, elements(sh, access.is_associative(sh, name)), append)

        return assign_array
    expand = compile_text(node.value.parts, IN_ASSIGNMENT)
    is_plain = subscript is None and not append

    def assign(sh: Shell) -> None:
        value = expand(sh)
        if not value.isascii():
            value = access.rejoined(value)
        if sh.options.xtrace:
            trace_assignment(sh, _target(node), value)
        if is_plain:
            access.set_text(sh, name, value)
        else:
            access.assign(sh, name, value, subscript, append)

    match node.value.parts:
        case [ArithmeticExpansion(parts)] if is_plain:  # `i=$((i + 1))` keeps its number for the next turn.
            number = compile_number(parts)
            return lambda sh: assign(sh) if sh.options.xtrace else access.set_number(sh, name, number(sh))
    return assign


def compile_bindings(nodes: list[Assignment]) -> Callable[[Shell], Bindings]:
    """The assignments before a command. Each sees those before it, and the redirections see none."""
    steps = [(node, compile_text(_scalar_value(node).parts, IN_ASSIGNMENT)) for node in nodes]

    def sole_binding(sh: Shell) -> Bindings:
        [(node, expand)] = steps
        return _binding(sh, node, expand(sh))

    def bindings(sh: Shell) -> Bindings:
        values: Bindings = {}
        sh.variables.push_scope()
        try:
            for node, expand in steps:
                values |= _binding(sh, node, expand(sh))
                sh.variables.bind_temporarily(values)
        finally:
            sh.variables.pop_scope()
        return values

    return sole_binding if len(steps) == 1 else bindings


def _scalar_value(node: Assignment) -> Word:
    if isinstance(node.value, Word):
        return node.value
    return parse_word(node.source.removeprefix(_target(node)), WHOLE_TEXT)


def _binding(sh: Shell, node: Assignment, value: str) -> Bindings:
    if node.subscript is not None:
        sh.complain(f"`{node.name}[{node.subscript}]': not a valid identifier")
        return {}
    name, variable = node.name, sh.variables.table.get(node.name)
    if variable and variable.target is not None:
        name = (access.resolve(sh, name) or node).name
        variable = sh.variables.table.get(name)
    if variable and variable.flags & READONLY:
        sh.complain(f"{name}: readonly variable")
        return {}
    if variable and node.append:
        previous = variable.scalar() or ""
        value = (
            str(sh.evaluate(previous) + sh.evaluate(value)) if variable.flags & INTEGER else previous + value
        )
    if sh.options.xtrace:
        trace_assignment(sh, name + "=", value)
    return {name: value}


def run_with_bindings(sh: Shell, bindings: Bindings, body: Action, *, lasting: bool = False) -> int:
    variables = sh.variables
    level = variables.push_scope()
    try:
        variables.bind_temporarily(bindings)
        return body(sh)
    finally:
        for name in bindings if lasting else ():
            if (variable := variables.table.get(name)) and variable.level == level:
                variables.make_lasting(name)
        variables.pop_scope()


def compile_declaration(words: list[Word | Assignment], *, declares: bool) -> FieldExpander:
    """The words of `declare` and its like, where what looks like an assignment isn't split."""
    steps = [_compile_argument(word, declares) for word in words]

    def expand(sh: Shell) -> list[str]:
        fields: list[str] = []
        for step in steps:
            fields += step(sh, fields)
        return fields

    return expand


def _compile_argument(word: Word | Assignment, declares: bool) -> Callable[[Shell, list[str]], list[str]]:
    if isinstance(word, Word):
        is_assignment = declares and looks_like_assignment(word.source) and isinstance(word.parts[0], Literal)
        fields = compile_word(word, declares=True) if is_assignment else compile_words([word])
        return lambda sh, _: fields(sh)
    if not declares or isinstance(word.value, Word):
        text = compile_text(parse_word(word.source, WHOLE_TEXT).parts)
        return lambda sh, _: [text(sh)]
    elements = compile_elements(word.value)

    def array(sh: Shell, earlier: list[str]) -> list[str]:
        is_associative = any(map(_ASSOCIATIVE_OPTION.match, earlier)) or _stays_associative(
            sh, word.name, earlier
        )
        argument = ArrayArgument(_target(word).rstrip("+="))
        argument.append, argument.elements = word.append, elements(sh, is_associative)
        if sh.options.xtrace:
            trace(sh, f"{_target(word)}({' '.join(map(_traced_element, argument.elements))})")
        return [argument]

    return array


def _traced_element(element: Element) -> str:
    return ("" if element.key is None else f"[{single_quote(element.key)}]=") + single_quote(element.value)


def _stays_associative(sh: Shell, name: str, earlier: list[str]) -> bool:
    """False if the command is about to hide the array behind a new local variable."""
    if not access.is_associative(sh, name):
        return False
    is_visible_one = sh.variables.table[name].level >= sh.variables.function_level
    return is_visible_one or earlier[0] in ("export", "readonly") or "-g" in earlier
