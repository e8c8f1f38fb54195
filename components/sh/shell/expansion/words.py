"""Compiling whole words into fields: the arguments of a command, or the elements of an array."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import cast

from shell.expansion import parts as part_compiler
from shell.expansion.arithmetic import Evaluator
from shell.expansion.parts import IN_ASSIGNMENT, IN_QUOTES, UNQUOTED, Marked, compile_text, is_scalar
from shell.expansion.pieces import (
    EXPANDED,
    FieldExpander,
    Items,
    Pieces,
    TextExpander,
    has_glob_character,
    split,
    text_to_fields,
    to_fields,
    to_text,
)
from shell.expansion.tilde import Tilde, mark_tildes
from shell.state.access import Element
from shell.state.errors import ShellError
from shell.state.shell import DEFAULT_IFS, Shell
from shell.syntax import words as modes
from shell.syntax.braces import BraceError, expand_braces
from shell.syntax.nodes import ArrayElement, DoubleQuoted, Literal, Parameter, Quoted, Word
from shell.syntax.parser import parse_word
from shell.syntax.scanner import ParseError

ElementExpander = Callable[[Shell, bool], list[Element]]
"""Its second argument says whether the array is associative."""

looks_like_assignment = re.compile(modes.NAME + r"(?:\[.*\])?\+?=", re.DOTALL).match
_ASSIGNED_NAME = re.compile(modes.NAME + r"(?:\[[^]]*\])?\+?=")
_needs_expansion = re.compile(r"""[$`\\'"~*?[(]""").search


def compile_words(words: Sequence[Word]) -> FieldExpander:
    constants: list[str] = []
    steps: list[tuple[list[str], FieldExpander]] = []
    for word in words:
        if (constant := constant_field(word)) is not None:
            constants.append(constant)
        else:
            steps.append((constants, compile_word(word)))
            constants = []
    if not steps:
        return lambda sh: constants.copy()
    if len(steps) == 1:
        [(before, only)] = steps
        return lambda sh: [*before, *only(sh), *constants]

    def expand(sh: Shell) -> list[str]:
        fields: list[str] = []
        for before, step in steps:
            fields += before
            fields += step(sh)
        return fields + constants

    return expand


def constant_field(word: Word) -> str | None:
    """The one field that a word always is, if it is so simple."""
    if word.brace_source:
        return None
    if word.source == "[" or not _needs_expansion(word.source):
        return word.source
    if any(isinstance(part, Literal) and _needs_expansion(part.text) for part in word.parts):
        return None
    return part_compiler.constant_text(word.parts)


def compile_word(word: Word, *, declares: bool = False) -> FieldExpander:
    """If it `declares`, it is an assignment given to `declare` or its like, and is never split."""
    plain = _compile_fields(word, declares)
    if word.brace_source is None:
        return plain
    expanded: FieldExpander | None = None

    def expand(sh: Shell) -> list[str]:
        nonlocal expanded
        if not sh.options.braceexpand:
            return plain(sh)
        expanded = expanded or _compile_braces(word) or plain
        return expanded(sh)

    return expand


def _expand_braces(source: str, masked: str) -> list[str]:
    try:
        return expand_braces(source, masked)
    except BraceError as error:
        raise ShellError(str(error)) from None


def _compile_braces(word: Word) -> FieldExpander | None:
    sources = _expand_braces(word.source, word.brace_source or "")
    if sources == [word.source]:
        return None
    if not _needs_expansion("".join(sources)):
        constants = list(filter(None, sources))
        return lambda sh: constants
    return compile_words([Word(_parse(source, modes.WORD).parts, source) for source in sources if source])


def _mark(word: Word) -> Marked:
    """A word that looks like an assignment has tildes expanded as in one, even if it is an argument."""
    first = word.parts[0] if word.parts and "~" in word.source else None
    if isinstance(first, Literal) and (name := _ASSIGNED_NAME.match(first.text)):
        return [Literal(name[0]), *mark_tildes([Literal(first.text[name.end() :]), *word.parts[1:]], True)]
    return mark_tildes(word.parts, False)


def _compile_fields(word: Word, declares: bool) -> FieldExpander:
    parts = _mark(word)
    if declares or (parts and all(map(_stays_whole, parts))):
        text = part_compiler.join_texts(parts, IN_ASSIGNMENT if declares else UNQUOTED)
        return lambda sh: [text(sh)]
    match parts:
        case [DoubleQuoted([Parameter(operator="") as parameter])]:
            return _compile_quoted_parameter(parameter)
        case [only] if not isinstance(only, Literal) and is_scalar(only, False):
            return _compile_unquoted(cast(TextExpander, part_compiler.compile_part(only, UNQUOTED)))
    pieces = part_compiler.compile_pieces(parts, UNQUOTED)
    return lambda sh: to_fields(sh, pieces(sh))


def _stays_whole(part: object) -> bool:
    if isinstance(part, Literal):
        return not has_glob_character(part.text)
    return isinstance(part, Quoted | Tilde) or (isinstance(part, DoubleQuoted) and is_scalar(part, True))


def _compile_quoted_parameter(parameter: Parameter) -> FieldExpander:
    expand = part_compiler.compile_part(parameter, IN_QUOTES)

    def fields(sh: Shell) -> list[str]:
        value = expand(sh)
        return value if isinstance(value, Items) and not value.is_star else [to_text(sh, value)]

    return fields


def _compile_unquoted(expand: TextExpander) -> FieldExpander:
    def fields(sh: Shell) -> list[str]:
        text = expand(sh)
        ifs = sh.variables.table.get("IFS")
        if text.isalnum() and ifs is not None and ifs.text == DEFAULT_IFS:
            return [text]
        return text_to_fields(sh, text)

    return fields


def compile_elements(elements: list[ArrayElement]) -> ElementExpander:
    steps = [_compile_element(element) for element in elements]
    return lambda sh, associative: [element for step in steps for element in step(sh, associative)]


def _compile_element(element: ArrayElement) -> ElementExpander:
    subscript, append = element.subscript, element.append
    if subscript is not None:
        value = compile_text(element.value.parts, IN_ASSIGNMENT)
        without_tildes = part_compiler.join_texts(element.value.parts, UNQUOTED)

        def keyed(sh: Shell, associative: bool) -> list[Element]:
            key = compile_key(subscript)(sh)
            return [Element(without_tildes(sh) if associative else value(sh), key, append)]

        return keyed
    fields = compile_words([element.value])

    def expand(sh: Shell, associative: bool) -> list[Element]:
        return (
            [Element(compile_text(element.value.parts)(sh))] if associative else [*map(Element, fields(sh))]
        )

    return expand


def expand_word_list(sh: Shell, text: str) -> list[str]:
    """Split text at the bare characters of IFS and expand it, with no globbing: `compgen -W`."""
    word = _parse(text, modes.WHOLE_TEXT)
    parts = (
        _parse(" ".join(_braces_in_each(word)), modes.WHOLE_TEXT).parts if word.brace_source else word.parts
    )
    pieces = part_compiler.compile_pieces(parts, UNQUOTED, EXPANDED)(sh)
    return [to_text(sh, Pieces(field)) for field in split(pieces, sh.ifs())]


def _braces_in_each(words: Word) -> list[str]:
    spans = re.finditer(r"\S+", words.brace_source or "")
    return [
        each for span in spans for each in _expand_braces(words.source[span.start() : span.end()], span[0])
    ]


def _parse(text: str, mode: modes.Mode, line: int = 1) -> Word:
    try:
        return parse_word(text, mode, line)
    except ParseError as error:
        raise ShellError(str(error)) from None


@lru_cache(maxsize=512)
def compile_key(subscript: str) -> TextExpander:
    if not _needs_expansion(subscript):
        return lambda sh: subscript
    return compile_text(_parse(subscript, modes.WHOLE_TEXT).parts)


@lru_cache(maxsize=512)
def compile_index(subscript: str) -> Evaluator:
    return part_compiler.compile_number(_parse(subscript, modes.WHOLE_ARITHMETIC).parts)


@lru_cache(maxsize=64)
def compile_document(text: str, line: int) -> TextExpander:
    return compile_text(_parse(text, modes.HERE_DOCUMENT, line).parts, IN_QUOTES)
