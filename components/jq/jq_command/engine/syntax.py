"""purejq's parser, taught the rest of jq's grammar. A node is a tuple that starts with its kind."""

from typing import Any, NamedTuple

from purejq import JqParseError
from purejq.parser import Parser

from jq_command.engine.lexer import lex

Node = tuple[Any, ...]
IDENTITY: Node = ("identity",)


class Import(NamedTuple):
    path: str
    alias: str | None  # None for `include`.
    is_data: bool
    metadata: Node | None


class Module(NamedTuple):
    metadata: Node | None
    imports: list[Import]
    body: Node


def parse(source: str) -> Module:
    return _Parser(lex(source)).parse_module()


class _Parser(Parser):  # type: ignore[misc]
    def parse_module(self) -> Module:
        metadata = self._metadata() if self.accept("IDENT", "module") else None
        imports = []
        while self.at("KW", "import") or self.at("KW", "include"):
            imports.append(self._import())
        return Module(metadata, imports, self.parse_program())

    def _metadata(self) -> Node | None:
        node = None if self.at("OP", ";") else self.parse_pipe()
        self.expect("OP", ";")
        return node

    def _import(self) -> Import:
        has_alias = self.next()[1] == "import"
        path = self._str_node(self.expect("STR")[1], None)
        if path[0] != "const":
            raise JqParseError("Import path must be constant")
        if not has_alias:
            return Import(path[1], None, False, self._metadata())
        self.expect("KW", "as")
        kind, alias, _ = self.accept("VAR") or self.expect("IDENT")
        return Import(path[1], alias, kind == "VAR", self._metadata())

    def parse_pipe(self) -> Any:
        """A program may be empty, or hold only definitions."""
        is_omitted = self.at("EOF") and (self.pos == 0 or self.toks[self.pos - 1][:2] == ("OP", ";"))
        return IDENTITY if is_omitted else super().parse_pipe()

    def _parse_primary(self) -> Any:
        if location := self.accept("LOC"):
            return ("const", location[1])
        if self.at("OP", "("):  # `(.a.b)?` forgives more than `.a.b?` does.
            return ("group", super()._parse_primary())
        return super()._parse_primary()

    def parse_object(self) -> Node:
        entries = []
        while not self.accept("OP", "}"):
            if location := self.accept("LOC"):
                entries.append((("const", "__loc__"), ("const", location[1])))
            else:
                entries.append(self._parse_object_entry())
            if not self.at("OP", "}"):
                self.expect("OP", ",")
        return ("object", entries)

    def _str_node(self, parts: list[Any], format_name: str | None) -> Node:
        if all(isinstance(part, str) for part in parts):
            return ("const", "".join(parts))
        pieces = [part if isinstance(part, str) else _Parser(part).parse_program() for part in parts]
        return ("str", format_name, pieces)
