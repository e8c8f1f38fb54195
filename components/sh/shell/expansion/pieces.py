"""A word between expansion and its final form: pieces of text that remember whether they were quoted."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from unixkit import patterns

from shell.expansion.globbing import expand_glob
from shell.state.shell import DEFAULT_IFS, Shell

QUOTED = 0
BARE = 1
"""Written without quotes: subject to globbing."""
EXPANDED = 2
"""The result of an unquoted expansion: subject to splitting and globbing."""
QUOTED_GAP = 3
"""Between two elements of `"$@"`. Its text joins them where there are no fields."""
GAP = 4
"""Between two elements of an unquoted list."""
NOTHING = 5
"""An empty `"$@"`, which cancels the quotes around it."""

WHITE_SPACE = " \t\n\r\f\v"
"""In IFS, a run of these is one delimiter."""

has_glob_character = re.compile(r"[*?[(]").search
_DEFAULT_FIELD = re.compile(r"[^ \t\n]+")

Piece = tuple[str, int]


class Pieces(list[Piece]):
    __slots__ = ()


class Items(list[str]):
    """The value of `$@`, or of `$*` if `is_star`, or of an array with one of these subscripts."""

    __slots__ = ("is_star",)

    def __init__(self, values: Iterable[str], is_star: bool) -> None:
        self.extend(values)
        self.is_star = is_star


Expansion = str | Items | Pieces
Expander = Callable[[Shell], Expansion]
TextExpander = Callable[[Shell], str]
FieldExpander = Callable[[Shell], list[str]]


def separator(sh: Shell, items: Items) -> str:
    return sh.ifs()[:1] if items.is_star else " "


def add_items(sh: Shell, pieces: Pieces, items: Items, kind: int) -> None:
    if kind == QUOTED and items.is_star:
        pieces.append((separator(sh, items).join(items), QUOTED))
    elif items:
        gap = (separator(sh, items), QUOTED_GAP if kind == QUOTED else GAP)
        for item in items:
            pieces += ((item, kind), gap)
        pieces.pop()
    else:
        pieces.append(("", NOTHING))


def to_text(sh: Shell, expansion: Expansion) -> str:
    if isinstance(expansion, str):
        return expansion
    if isinstance(expansion, Items):
        return separator(sh, expansion).join(expansion)
    return "".join([text for text, _ in expansion])


def to_pattern(pieces: list[Piece], escape: Callable[[str], str] = patterns.escape) -> str:
    return "".join([escape(text) if kind == QUOTED else text for text, kind in pieces])


@lru_cache(maxsize=32)
def delimiter_pattern(ifs: str) -> re.Pattern[str]:
    """One delimiter, as a group: white space, or another of the characters with white space around it."""
    blanks = re.escape("".join(char for char in ifs if char in WHITE_SPACE))
    others = re.escape("".join(char for char in ifs if char not in WHITE_SPACE))
    if blanks and others:
        return re.compile(f"([{blanks}]*[{others}][{blanks}]*|[{blanks}]+)")
    return re.compile(f"([{blanks}]+)" if blanks else f"([{others}])" if others else "((?!))")


def text_to_fields(sh: Shell, text: str) -> list[str]:
    """Split and glob the result of one unquoted expansion."""
    if sh.ifs() == DEFAULT_IFS and not has_glob_character(text):
        return _DEFAULT_FIELD.findall(text)
    return to_fields(sh, [(text, EXPANDED)])


def to_fields(sh: Shell, pieces: list[Piece]) -> list[str]:
    fields = []
    for field in split(pieces, sh.ifs()):
        text = field[0][0] if len(field) == 1 else "".join([text for text, _ in field])
        if has_glob_character(text) and not sh.options.noglob:
            pattern = to_pattern(field)
            if patterns.has_wildcards(pattern, sh.shopt.extglob):
                fields += expand_glob(sh, pattern, text)
                continue
        fields.append(text)
    return fields


def split(pieces: list[Piece], ifs: str) -> list[list[Piece]]:
    fields: list[list[Piece]] = []
    field: list[Piece] = []
    ended_by_blank = False  # If so, a delimiter that follows belongs to the same gap.
    for text, kind in pieces:
        if ifs and kind in (EXPANDED, GAP):
            for index, chunk in enumerate(delimiter_pattern(ifs).split(ifs[0] if kind == GAP else text)):
                if index % 2 == 0:
                    if chunk:
                        field.append((chunk, BARE))
                    continue
                is_blank = not chunk.strip(WHITE_SPACE)
                if field or not (is_blank or ended_by_blank):
                    fields.append(field)
                    field, ended_by_blank = [], is_blank
                elif not is_blank:
                    ended_by_blank = False
        elif kind in (QUOTED_GAP, GAP):
            if field:
                fields.append(field)
            field = []
        elif text or kind == QUOTED:
            field.append((text, kind))
    return [*fields, field] if field else fields
