"""Compiling an expression. The precedences are yq's own, which are not jq's."""

import json
import re
from collections.abc import Iterator
from functools import partial

from unixkit.errors import CommandError

from yq_command import streams
from yq_command.editing import children
from yq_command.functions import FUNCTIONS, as_text
from yq_command.nodes import MAX_DEPTH, Node, make, plain, sequence
from yq_command.operators import OPERATORS, multiply
from yq_command.streams import Filter, Scope, each

_SPACE = re.compile(r"(?:\s|#.*)*")
_KEY = r"""[^\s;{}:\[\],|.()=!"]+"""
_ATTRIBUTES = "style|tag|type|anchor|alias|comments|(?:head|line|foot)(?:_c|C)omment"
# Each level's operators, the loosest first. Within a level they group to the right.
_LEVELS = (
    r",",
    r"(?:or|and)\b",
    r"\|(?!=)",
    rf"(?:as|ref)\b|(?:(?:{_ATTRIBUTES})\s*)?\|?=(?!=)|[-+]=|\*=[+d?n]*|[=!<>]=|[<>]",
    r"//|[-+/%](?!=)|\*(?!=)(?:[+?]|[dn]+\b)*",
)
_WHOLE, _FIELD, _PIPE = 0, 1, 2


def compile_expression(text: str) -> Filter:
    parser = _Parser(text)
    result = streams.identity if parser.take(r"\Z") is not None else parser.expression(_WHOLE)
    parser.expect(r"\Z")
    return result


def _constant(node: Node) -> Filter:
    return streams.grouped(lambda *_: [node.copy()])


def _index(source: Filter, key: Filter, *, optional: bool) -> Filter:
    def run(node: Node, scope: Scope) -> Iterator[Node]:
        for parent in source([node], scope):
            for name in key([node], scope):
                if not (optional and parent.resolved.kind == "seq" and name.tag != "!!int"):
                    yield from children(parent, name)

    return each(run)


def _slice(source: Filter, start: Filter | None, end: Filter | None) -> Filter:
    def run(node: Node, scope: Scope) -> Iterator[Node]:
        for whole in (found.resolved for found in source([node], scope)):
            span = slice(
                *(
                    next((int(n.number()) for n in f([node], scope)), None) if f else None
                    for f in (start, end)
                )
            )
            yield make(whole.text[span]) if whole.tag == "!!str" else sequence(whole.items[span])

    return each(run)


def _splat(node: Node, _: Scope) -> list[Node]:
    return list(node.resolved.fields().values()) if node.resolved.kind == "map" else list(node.resolved.items)


class _Parser:
    def __init__(self, text: str) -> None:
        self._text, self._at, self._depth = text, 0, 0

    def take(self, pattern: str, *, adjacent: bool = False) -> str | None:
        """Consume what matches next. Unless it must be `adjacent`, spaces and comments may come first."""
        space = None if adjacent else _SPACE.match(self._text, self._at)
        if match := re.compile(pattern).match(self._text, space.end() if space else self._at):
            self._at = match.end()
        return match and match[0]

    def expect(self, pattern: str) -> str:
        if (found := self.take(pattern)) is None:
            rest = self._text[self._at :].strip()
            raise CommandError(
                f"invalid expression at '{rest[:30]}'" if rest else "the expression ends too soon"
            )
        return found

    def expression(self, level: int) -> Filter:
        if level == len(_LEVELS):
            return self._term()
        self._depth += 1
        if self._depth > 3 * MAX_DEPTH:
            raise CommandError("the expression is nested too deeply")
        result = self.expression(level + 1)
        if sign := self.take(_LEVELS[level]):
            result = (
                self._binding(result, sign)
                if sign in ("as", "ref")
                else _combine(sign, result, self.expression(level))
            )
        self._depth -= 1
        return result

    def _binding(self, source: Filter, word: str) -> Filter:
        name = self.expect(r"\$\w+")
        if self.take(r"ireduce\b"):
            start, step = self._arguments(2)
            return streams.reduce(source, name, start, step)
        self.expect(r"\|")
        return streams.bind(source, name, self.expression(_PIPE), copies=word == "as")

    def _arguments(self, count: int | None = None) -> list[Filter]:
        """`sub` also takes a comma between its two."""
        self.expect(r"\(")
        found = [self.expression(_FIELD if count else _WHOLE)]
        while len(found) < count and self.expect("[;,]") if count else self.take(";"):
            found.append(self.expression(_WHOLE))
        self.expect(r"\)")
        return found

    def _term(self) -> Filter:
        result = self._primary()
        while True:
            if self.take(r"\.?\["):
                result = self._subscript(result)
            elif self.take(r'\.(?=")'):
                result = _index(result, self._primary(), optional=bool(self.take(r"\?")))
            elif name := self.take(rf"\.{_KEY}"):
                step = _index(
                    streams.identity, _constant(make(name[1:].removesuffix("?"))), optional=name.endswith("?")
                )
                result = streams.pipe(result, step)
            else:
                return result

    def _subscript(self, source: Filter) -> Filter:
        if self.take(r"\]\??"):
            return streams.pipe(source, each(_splat))
        start = None if self.take("(?=:)") is not None else self.expression(_WHOLE)
        if start and (closing := self.take(r"\]\??")):
            return _index(source, start, optional=closing.endswith("?"))
        self.expect(":")
        end = None if self.take(r"(?=\])") is not None else self.expression(_WHOLE)
        self.expect(r"\]")
        return _slice(source, start, end)

    def _primary(self) -> Filter:
        if dots := self.take(r"\.\.\.?"):
            return each(lambda node, _: list(node.descendants(keys=len(dots) == 3)))
        if self.take(rf'(?=\.(?:{_KEY}|["\[]))|\.') is not None:
            return streams.identity
        if literal := self.take(
            r"-?(?:0x[0-9a-fA-F]+|\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)|(?:true|false|null)\b|~"
        ):
            return _constant(plain(literal))
        if self.take('"'):
            return self._string()
        if name := self.take(r"\$\w+"):
            return streams.variable(name)
        if self.take(r"\(") or self.take(r"\[(?=\s*\])"):
            is_group = self._text[self._at - 1] == "("
            inner = self.expression(_WHOLE) if is_group else _constant(make([]))
            self.expect(r"\)" if is_group else r"\]")
            return inner
        if self.take(r"\["):
            inner = self.expression(_WHOLE)
            self.expect(r"\]")
            return streams.collect(inner)
        return self._object() if self.take(r"\{") else self._call()

    def _string(self) -> Filter:
        parts: list[Filter] = []
        while True:
            raw = self.take(r'(?s)(?:[^"\\]|\\[^(])*', adjacent=True) or ""
            text = re.sub(r'\\(?:["\\nrt]|u[0-9a-fA-F]{4})', lambda escape: json.loads(f'"{escape[0]}"'), raw)
            parts.append(_constant(make(text)))
            if self.expect(r'"|\\\(') == '"':
                break
            parts.append(self.expression(_WHOLE))
            self.expect(r"\)")
        if len(parts) == 1:
            return parts[0]
        return each(
            lambda node, scope: [make("".join(as_text(x) for part in parts for x in part([node], scope)[:1]))]
        )

    def _object(self) -> Filter:
        fields: list[tuple[Filter, Filter]] = []
        while not self.take(r"\}"):
            if fields:
                self.expect(",")
            key = self.expression(_FIELD)
            self.expect(":")
            fields.append((key, self.expression(_FIELD)))
        return streams.construct(fields)

    def _call(self) -> Filter:
        name = _snake_case(self.expect(r"@?[A-Za-z_]\w*"))
        if name in ("env", "strenv"):
            return FUNCTIONS[name, 1](_constant(make(self.expect(r"\([^)]+\)")[1:-1].strip())))
        has_arguments = self.take(r"(?=\()") is not None
        arguments = self._arguments(2 if name == "sub" else None) if has_arguments else []
        if (name, len(arguments)) not in FUNCTIONS:
            raise CommandError(
                f"there is no operator {name} with {len(arguments)} arguments; see 'yq --help'"
            )
        return FUNCTIONS[name, len(arguments)](*arguments)


def _snake_case(name: str) -> str:
    return re.sub("(?<=[a-z])[A-Z]", lambda capital: f"_{capital[0].lower()}", name)


def _combine(sign: str, left: Filter, right: Filter) -> Filter:
    if sign in (",", "|", "//"):
        return {",": streams.union, "|": streams.pipe, "//": streams.alternative}[sign](left, right)
    if sign in ("or", "and"):
        return streams.logical(sign == "or", left, right)
    if sign in OPERATORS:
        return streams.binary(OPERATORS[sign], left, right, lenient=sign not in "*/%-")
    if sign[0] in "+-*":
        operator = partial(multiply, flags=sign[1:]) if sign[0] == "*" else OPERATORS[sign[0]]
        return (streams.compound if "=" in sign else streams.binary)(operator, left, right)
    return streams.update(
        left, right, relative=sign.endswith("|="), attribute=_snake_case(sign.rstrip("|= \t\n"))
    )
