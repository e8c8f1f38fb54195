"""The operators of `${...}`. Each takes its operands already compiled."""

import re
from collections.abc import Callable
from itertools import islice

from unixkit.escapes import to_bytes
from unixkit.escapes import to_text as decode
from unixkit.patterns import Pattern, compile_pattern

from shell.expansion import parameters
from shell.expansion.arithmetic import Evaluator
from shell.expansion.pieces import Expander, Expansion, Items, TextExpander, separator, to_text
from shell.state import access
from shell.state.arrays import IndexedArray
from shell.state.errors import ShellError, UnboundError
from shell.state.shell import Shell
from shell.syntax.nodes import Parameter

Edit = Callable[[str], str]

_MATCH_OR_ESCAPE = re.compile(r"\\([\\&])|&")
_CASE_CHANGES: dict[str, Edit] = {"^": str.upper, ",": str.lower, "~": str.swapcase}


def compile_default(node: Parameter, operand: Expander, quoted: bool) -> Expander:
    """`-`, `=`, `?` and `+`, with or without a colon."""
    source = parameters.compile_source(node)
    kind, null_counts = node.operator[-1], node.operator[0] == ":"

    def expand(sh: Shell) -> Expansion:
        value = source(sh)
        if isinstance(value, Items):
            gap = separator(sh, value) if quoted else " "
            missing = not value or (null_counts and not any(value) and not gap.join(value))
        else:
            missing = value is None or (null_counts and not value)
        if missing == (kind == "+"):
            return "" if value is None else value
        if kind == "=":
            return _assign_default(sh, node, to_text(sh, operand(sh)))
        if kind == "?":
            problem = "parameter null or not set" if null_counts else "parameter not set"
            raise UnboundError(f"{parameters.label(node)}: {to_text(sh, operand(sh)) or problem}")
        return operand(sh)

    return expand


def _assign_default(sh: Shell, node: Parameter, value: str) -> str:
    location = parameters.locate(sh, node)
    if location is None or not location.name.isidentifier():
        raise ShellError(f"${node.name}: cannot assign in this way")
    access.assign(sh, location.name, value, location.subscript)
    return value if location.subscript else access.read(sh, location.name) or ""


def compile_edit(node: Parameter, prepare: Callable[[Shell], Edit]) -> Expander:
    """Apply an edit to a scalar, or to each element of a list."""
    source = parameters.compile_source(node)

    def expand(sh: Shell) -> Expansion:
        value = source(sh)
        if value is None:
            if sh.options.nounset:
                raise parameters.unbound(node)
            return ""
        edit = prepare(sh)
        if isinstance(value, str):
            return edit(value) if value.isascii() else _edit_wide(sh, edit, value)
        return Items([_edit_wide(sh, edit, item) for item in value], value.is_star)

    return expand


def _edit_wide(sh: Shell, edit: Edit, text: str) -> str:
    narrowed = sh.narrow(text)
    return edit(text) if narrowed is text else decode(to_bytes(edit(narrowed)))


def trimming(operator: str, pattern: TextExpander) -> Callable[[Shell], Edit]:
    """`#`, `##`, `%` and `%%`."""
    longest = len(operator) == 2

    def prepare(sh: Shell) -> Edit:
        compiled = compile_pattern(sh.narrow(pattern(sh)), sh.shopt.extglob)
        if operator[0] == "#":
            return lambda text: text[max(compiled.prefix_end(text, longest), 0) :]
        return lambda text: text if (start := compiled.suffix_start(text, longest)) < 0 else text[:start]

    return prepare


def escape_replacement(text: str) -> str:
    return text.replace("\\", "\\\\").replace("&", "\\&")


def replacing(
    operator: str, pattern: TextExpander, plain: TextExpander, template: TextExpander
) -> Callable[[Shell], Edit]:
    """`/`, `//`, `/#` and `/%`. In the `template` form of the replacement, `&` stands for the match."""

    def prepare(sh: Shell) -> Edit:
        source = sh.narrow(pattern(sh))
        replacement = template(sh) if sh.shopt.patsub_replacement else escape_replacement(plain(sh))
        if not source and operator in ("/", "//"):
            return str
        compiled = compile_pattern(source, sh.shopt.extglob, sh.shopt.nocasematch)
        return lambda text: _replace(text, _spans(operator, compiled, text), replacement)

    return prepare


def _spans(operator: str, pattern: Pattern, text: str) -> list[tuple[int, int]]:
    if operator == "/#":
        end = pattern.prefix_end(text, True)
        return [] if end < 0 else [(0, end)]
    if operator == "/%":
        start = pattern.suffix_start(text, True)
        return [] if start < 0 else [(start, len(text))]
    spans, position = [], 0
    while span := pattern.search(text, position):
        spans.append(span)
        position = max(span[1], span[0] + 1)
        if operator == "/" or position >= len(text):
            break
    return spans


def _replace(text: str, spans: list[tuple[int, int]], template: str) -> str:
    chunks: list[str | None] = _MATCH_OR_ESCAPE.split(template)  # None marks an `&`.
    pieces, position = [], 0
    for start, end in spans:
        pieces.append(text[position:start])
        pieces += [text[start:end] if chunk is None else chunk for chunk in chunks]
        position = end
    return "".join(pieces) + text[position:]


def changing_case(operator: str, pattern: TextExpander) -> Callable[[Shell], Edit]:
    """`^`, `,` and `~`, which are doubled to change every character."""
    change = _CASE_CHANGES[operator[0]]

    def prepare(sh: Shell) -> Edit:
        source = pattern(sh)
        matches = compile_pattern(source or "?", sh.shopt.extglob).matches

        def convert(char: str) -> str:
            return changed if matches(char) and len(changed := change(char)) == 1 else char

        if len(operator) == 1:
            return lambda text: convert(text[:1]) + text[1:]
        return lambda text: change(text) if text.isascii() and not source else "".join(map(convert, text))

    return prepare


def compile_slice(node: Parameter, offset: Evaluator, length: Evaluator | None) -> Expander:
    source = parameters.compile_source(node)

    def substring(sh: Shell, text: str) -> str:
        narrowed = sh.narrow(text)
        start = offset(sh)
        if start < 0:
            start += len(narrowed)
        if not 0 <= start <= len(narrowed):
            return ""
        count = len(narrowed) if length is None else length(sh)
        end = start + count if count >= 0 else len(narrowed) + count
        if end < start:
            raise ShellError(f"{count}: substring expression < 0")
        return text[start:end] if narrowed is text else decode(to_bytes(narrowed[start:end]))

    def sublist(sh: Shell, items: Items) -> list[str]:
        location = parameters.locate(sh, node)
        variable = location and access.lookup(sh, location.name)
        if variable and variable.array is None and items:
            return [substring(sh, items[0])]
        values = [sh.name, *items] if location and location.name in parameters.ALL else items
        array = variable and variable.array
        end = array.end if isinstance(array, IndexedArray) else len(values) + bool(array)
        start = offset(sh)
        if start < 0:
            start += end
        if not 0 <= start < end:
            return []
        if isinstance(array, IndexedArray) and end > len(values):
            start = sum(index < start for index in array.elements)
        elif array and not isinstance(array, IndexedArray):
            start = max(start - 1, 0)  # Bash counts an associative array's elements from one.
        count = len(values) if length is None else length(sh)
        if count < 0:
            raise ShellError(f"{count}: substring expression < 0")
        return list(islice(values, start, min(start + count, len(values))))

    def expand(sh: Shell) -> Expansion:
        value = source(sh)
        if value is None:
            if sh.options.nounset:
                raise parameters.unbound(node)
            return ""
        return substring(sh, value) if isinstance(value, str) else Items(sublist(sh, value), value.is_star)

    return expand
