"""Parsing the expression between `[[` and `]]`."""

import re

from unixkit import conditions

from shell.syntax import nodes
from shell.syntax.scanner import END_OF_WORD, ParseError
from shell.syntax.words import REGEX, WORD, Mode, WordParser

UNARY_OPERATORS = conditions.UNARY_OPERATORS | {"-o", "-v", "-R"}

_BINARY_OPERATOR = re.compile(
    r"(?:[=!]=|=~?|-(?:eq|ne|[lg][te]|[no]t|ef))" + END_OF_WORD + r"|[<>](?![(<>&|])"
)
_CLOSE = re.compile(r"\]\]" + END_OF_WORD)
_NOT = re.compile("!" + END_OF_WORD)


def parse_conditional(parser: WordParser) -> nodes.Test:
    test = _chain(parser, "||")
    if not parser.take_match(_CLOSE):
        raise _error(parser, "syntax error in conditional expression")
    return test


def _chain(parser: WordParser, operator: str) -> nodes.Test:
    operands: list[nodes.Test] = []
    while not operands or parser.take(operator):
        operands.append(_chain(parser, "&&") if operator == "||" else _term(parser))
        parser.skip_lines()
    return operands[0] if len(operands) == 1 else nodes.LogicalTest(operator, operands)


def _term(parser: WordParser) -> nodes.Test:
    parser.descend()
    parser.skip_lines()
    test: nodes.Test
    if parser.take_match(_NOT):
        test = nodes.LogicalTest("!", [_term(parser)])
    elif parser.take("("):
        test = nodes.LogicalTest("(", [_chain(parser, "||")])
        if not parser.take(")"):
            raise _error(parser, "syntax error in conditional expression: expected `)'")
    else:
        test = _comparison(parser)
    parser.ascend()
    return test


def _comparison(parser: WordParser) -> nodes.Test:
    left = _operand(parser, "unexpected token in conditional command")
    if left.source in UNARY_OPERATORS:
        return nodes.UnaryTest(
            left.source, _operand(parser, "unexpected argument to conditional unary operator")
        )
    parser.skip_blanks()
    operator = parser.take_match(_BINARY_OPERATOR)
    if not operator:
        if not parser.sees(("]]", "&&", "||", ")")):
            raise _error(parser, "conditional binary operator expected")
        return nodes.UnaryTest("-n", left)
    extended, parser.extended_globs = parser.extended_globs, True
    mode = REGEX if operator[0] == "=~" else WORD
    right = _operand(parser, "unexpected argument to conditional binary operator", mode)
    parser.extended_globs = extended
    return nodes.BinaryTest(left, operator[0], right)


def _operand(parser: WordParser, complaint: str, mode: Mode = WORD) -> nodes.Word:
    parser.skip_blanks()
    word = parser.word(mode)
    if word.source in ("", "]]"):
        raise _error(parser, complaint)
    return word


def _error(parser: WordParser, message: str) -> ParseError:
    cause = parser.unexpected()
    return ParseError(message, cause.line, context=cause.context, incomplete=cause.incomplete)
