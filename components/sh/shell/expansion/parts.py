"""Compiling the parts of a word into text, a pattern, a number, or pieces that are yet to be split."""

import re
from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple, cast

from unixkit import patterns

from shell.expansion import operators, parameters
from shell.expansion.arithmetic import Evaluator, compile_expression, evaluate
from shell.expansion.pieces import (
    BARE,
    EXPANDED,
    NOTHING,
    QUOTED,
    Expander,
    Expansion,
    Items,
    Pieces,
    TextExpander,
    add_items,
    to_pattern,
    to_text,
)
from shell.expansion.tilde import Tilde, mark_tildes
from shell.expansion.transforms import compile_transform
from shell.state.errors import ShellError
from shell.state.shell import Code, Shell
from shell.syntax import nodes
from shell.syntax.nodes import DoubleQuoted, Literal, Parameter, Part, Quoted

Marked = Sequence[Part | Tilde]

_SUBSCRIPT_SPECIAL = re.compile(r"""[][$`\\"'~]""")
_OPERAND_CHARACTER = re.compile(r"[\w#@\]\[]")
_SIDE_EFFECT = re.compile(r"\+\+|--|(?<![=!<>])=(?!=)|<<=|>>=")


class Place(NamedTuple):
    quoted: bool = False
    in_assignment: bool = False


UNQUOTED, IN_QUOTES, IN_ASSIGNMENT = Place(), Place(quoted=True), Place(in_assignment=True)


def constant_text(parts: Marked) -> str | None:
    """The text of parts in which nothing is expanded."""
    text = ""
    for part in parts:
        if isinstance(part, Literal | Quoted):
            text += part.text
        elif isinstance(part, DoubleQuoted) and (inner := constant_text(part.parts)) is not None:
            text += inner
        else:
            return None
    return text


def is_scalar(part: Part | Tilde, quoted: bool) -> bool:
    """Whether a part always expands to a plain string."""
    if isinstance(part, DoubleQuoted):
        return all(is_scalar(inner, True) for inner in part.parts)
    if not isinstance(part, Parameter):
        return True
    if part.operator.endswith(("-", "+")):
        return quoted and parameters.is_scalar(part) and is_scalar(DoubleQuoted(part.operands[0]), True)
    return parameters.is_scalar(part)


def compile_text(parts: list[Part], place: Place = UNQUOTED) -> TextExpander:
    """Expand into one string, with no splitting or globbing."""
    return join_texts(parts if place.quoted else mark_tildes(parts, place.in_assignment), place)


def join_texts(parts: Marked, place: Place) -> TextExpander:
    if (constant := constant_text(parts)) is not None:
        return lambda sh: constant
    texts = [_part_text(part, place) for part in parts]
    if len(texts) == 1:
        return texts[0]
    if len(texts) == 2:
        first, second = texts
        return lambda sh: first(sh) + second(sh)
    return lambda sh: "".join([text(sh) for text in texts])


def _part_text(part: Part | Tilde, place: Place) -> TextExpander:
    expand = compile_part(part, place)
    if is_scalar(part, place.quoted):
        return cast(TextExpander, expand)
    return lambda sh: to_text(sh, expand(sh))


def compile_pattern(parts: list[Part], escape: Callable[[str], str] = patterns.escape) -> TextExpander:
    """Expand into one string, in which `escape` protects what was quoted."""
    marked = mark_tildes(parts, False)
    if all(isinstance(part, Literal) for part in marked):
        return join_texts(marked, UNQUOTED)
    pieces = compile_pieces(marked, UNQUOTED)
    return lambda sh: to_pattern(pieces(sh), escape)


def compile_pieces(parts: Marked, place: Place, literal_kind: int = BARE) -> Callable[[Shell], Pieces]:
    def kind_of(part: Part | Tilde) -> int:
        if place.quoted or isinstance(part, Quoted | DoubleQuoted | Tilde | nodes.ProcessSubstitution):
            return QUOTED
        return literal_kind if isinstance(part, Literal) else EXPANDED

    steps = [(compile_part(part, place), kind_of(part)) for part in parts]

    def expand(sh: Shell) -> Pieces:
        pieces = Pieces()
        for step, kind in steps:
            value = step(sh)
            if isinstance(value, str):
                pieces.append((value, kind))
            elif isinstance(value, Items):
                add_items(sh, pieces, value, kind)
            else:
                pieces += value
        return pieces

    return expand


def compile_part(part: Part | Tilde, place: Place) -> Expander:
    match part:
        case Parameter():
            return _compile_parameter(part, place)
        case Literal(text) | Quoted(text):
            return lambda sh: text
        case DoubleQuoted(inner):
            return join_texts(inner, IN_QUOTES) if is_scalar(part, True) else _compile_quoted_list(inner)
        case Tilde():
            return part.expand
        case nodes.ArithmeticExpansion(inner):
            number = compile_number(inner)
            return lambda sh: f"{number(sh)}"
        case nodes.CommandSubstitution(body):
            command = body if isinstance(body, str) else Code(body)
            return lambda sh: sh.substitute_command(command)
        case nodes.ProcessSubstitution(direction, body):
            code = Code(body)
            return lambda sh: sh.substitute_process(direction, code)

    def fail(sh: Shell) -> str:
        raise ShellError(f"{part.source}: bad substitution")

    return fail


def _compile_quoted_list(parts: list[Part]) -> Expander:
    inner = compile_pieces(parts, IN_QUOTES)

    def expand(sh: Shell) -> Pieces:
        pieces = inner(sh)
        vanishes = ("", NOTHING) in pieces and not any(text for text, _ in pieces)
        return Pieces() if vanishes else pieces

    return expand


def _compile_parameter(node: Parameter, place: Place) -> Expander:
    operator, operands = node.operator, node.operands
    if node.prefix == "#":
        return parameters.compile_length(node)
    if not operator and parameters.is_scalar(node):
        return parameters.compile_plain(node)
    if not operator or operator in parameters.ALL:
        return _compile_list(node)
    if operator[0] == "@":
        return compile_transform(node)
    if operator == ":":
        offset, *length = [compile_number(operand) for operand in operands]
        return operators.compile_slice(node, offset, length[0] if length else None)
    if operator[-1] in "-=?+":
        return operators.compile_default(node, _compile_operand(operands[0], place), place.quoted)
    pattern = compile_pattern(operands[0])
    if operator[0] == "/":
        template = compile_pattern(operands[1], operators.escape_replacement)
        prepare = operators.replacing(operator, pattern, _lazy_text(operands[1]), template)
    elif operator[0] in "#%":
        prepare = operators.trimming(operator, pattern)
    else:
        prepare = operators.changing_case(operator, pattern)
    return operators.compile_edit(node, prepare)


def _lazy_text(parts: list[Part]) -> TextExpander:
    """For a second form of the same parts, which is rarely needed."""
    return lambda sh: compile_text(parts)(sh)


def _compile_list(node: Parameter) -> Expander:
    source = parameters.compile_source(node)

    def expand(sh: Shell) -> Expansion:
        value = source(sh)
        if value is None and sh.options.nounset:
            raise parameters.unbound(node)
        return "" if value is None else value

    return expand


def _compile_operand(parts: list[Part], place: Place) -> Expander:
    """The word in `${name:-word}`, whose own quotes still matter to splitting."""
    if not place.quoted:
        return compile_pieces(mark_tildes(parts, place.in_assignment), place, EXPANDED)
    if is_scalar(DoubleQuoted(parts), True):
        return join_texts(parts, place)
    pieces = compile_pieces(parts, place)
    return lambda sh: Pieces([piece for piece in pieces(sh) if piece[1] != NOTHING]) or ""


def compile_expression_text(parts: list[Part]) -> TextExpander:
    """The text of an arithmetic expression. What expands inside a subscript isn't expanded again."""
    texts, depth = [], 0
    unwrapped = [part.parts if isinstance(part, DoubleQuoted) else [part] for part in parts]
    for part in chain.from_iterable(unwrapped):
        text = _part_text(part, IN_QUOTES)
        if isinstance(part, Literal):
            depth += part.text.count("[") - part.text.count("]")
        texts.append(_protected(text) if depth > 0 and not isinstance(part, Literal) else text)
    return texts[0] if len(texts) == 1 else lambda sh: "".join([text(sh) for text in texts])


def _protected(text: TextExpander) -> TextExpander:
    return lambda sh: _SUBSCRIPT_SPECIAL.sub(r"\\\g<0>", text(sh))


def compile_number(parts: list[Part]) -> Evaluator:
    if len(parts) == 1 and isinstance(parts[0], Literal):
        return compile_expression(parts[0].text)
    text = compile_expression_text(parts)
    shortcut = _without_dollars(parts)
    if shortcut is None:
        return lambda sh: evaluate(sh, text(sh))
    direct = compile_expression(shortcut)
    names = [part.name for part in parts if isinstance(part, Parameter)]

    def number(sh: Shell) -> int:
        for name in names:
            variable = sh.variables.table.get(name)
            if variable is None or variable.text is None or not variable.text.isdigit():
                return evaluate(sh, text(sh))
        return direct(sh)

    return number


def _without_dollars(parts: list[Part]) -> str | None:
    """While `i` holds digits, `$i + 1` means the same as `i + 1`, which needs parsing only once."""
    source = ""
    for index, part in enumerate(parts):
        if isinstance(part, Literal):
            if index and _OPERAND_CHARACTER.match(part.text):
                return None
            source += part.text
        elif isinstance(part, Parameter) and part == Parameter(part.name) and part.name.isidentifier():
            if _OPERAND_CHARACTER.match(source[-1:]):
                return None
            source += part.name
        else:
            return None
    return None if "[" in source or _SIDE_EFFECT.search(source) else source
