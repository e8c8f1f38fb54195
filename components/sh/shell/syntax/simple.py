"""Parsing the pieces of a simple command: assignments, arguments and redirections."""

import re
from abc import ABC

from shell.syntax import nodes
from shell.syntax.scanner import ArrayError, ParseError
from shell.syntax.words import NAME, WordParser

DECLARATIONS = frozenset(["alias", "declare", "export", "local", "readonly", "typeset"])

_TAKE_ARRAYS = DECLARATIONS | {"eval", "let"}
_ASSIGNMENT_START = re.compile(rf"({NAME})(?=\[|\+?=)")
_ARRAY_START = re.compile(rf"{NAME}(?:\[[^]\s]*\])?\+?=\(")
_EQUALS = re.compile(r"\+?=")
_REDIRECT = re.compile(
    rf"(?:([0-9]{{1,9}})|\{{({NAME}(?:\[[^]\s]+\])?)\}})?(<<<|<<-?|<[&>]|>[>&|]|[<>](?!\())|(&>>?)"
)
_QUOTING = re.compile(r"""\\(.)|\$?'([^']*)'|\$?"((?:[^"\\]|\\.)*)\"""", re.DOTALL)


class SimpleCommandParser(WordParser, ABC):
    def simple_command(self) -> nodes.Simple:
        command = nodes.Simple(self.line(), [], [], [])
        words, takes_arrays = command.words, False
        while (char := self.skip_blanks()) and char not in "\n;|()":
            if char in "<>&{0123456789" and (redirect := self.redirect()):
                command.redirects.append(redirect)
            elif char == "&":
                break
            elif not words and (assignment := self._assignment()):
                command.assignments.append(assignment)
            elif self.aliases and (self.follows_blank_alias() or not words) and self.expand_aliases():
                continue
            elif (
                takes_arrays
                and _ARRAY_START.match(self.text, self.position)
                and (array := self._assignment())
            ):
                words.append(array)
            else:
                word = self.required_word()
                takes_arrays = takes_arrays or (not words and word.source in _TAKE_ARRAYS)
                words.append(word)
                if len(words) <= 2:  # As in bash, which has read this far when it notes the line.
                    command.line = self.line()
        return command

    def redirect(self) -> nodes.Redirect | None:
        found = self.take_match(_REDIRECT)
        if not found:
            return None
        self.skip_blanks()
        operator = found[3] or found[4]
        if _REDIRECT.match(self.text, self.position) and not operator.endswith("&"):
            raise self.unexpected()
        if not self.peek():
            raise ParseError("syntax error near unexpected token `newline'", self.line())
        redirect = nodes.Redirect(int(found[1]) if found[1] else found[2], operator, self.required_word())
        if operator in ("<<", "<<-"):
            source = redirect.target.source.replace("\\\n", "")
            delimiter = _QUOTING.sub(lambda quoted: quoted[1] or quoted[2] or quoted[3] or "", source)
            redirect.document = nodes.HereDocument(delimiter, is_literal=delimiter != source)
            self.pending_documents.append((redirect.document, operator == "<<-"))
        return redirect

    def array_elements(self) -> list[nodes.ArrayElement]:
        """The words after `name=(`, and the closing parenthesis."""
        opened_at = self.position
        elements = []
        while (char := self.skip_lines()) != ")":
            if not char:
                raise self.unclosed(")", opened_at)
            if char in ";&|(<>" and not self.sees(("<(", ">(")):
                cause = self.unexpected()
                raise ArrayError(str(cause), cause.line, context=cause.context)
            start = self.position
            subscript = self.subscript() if self.take("[") else None
            if subscript is not None and (equals := self.take_match(_EQUALS)):
                value = self.word()
                source = self.text[start : self.position]
                elements.append(nodes.ArrayElement(value, source, subscript, equals[0] == "+="))
            else:
                self.position = start
                value = self.required_word()
                elements.append(nodes.ArrayElement(value, value.source))
        self.position += 1
        return elements

    def _assignment(self) -> nodes.Assignment | None:
        start = self.position
        name = self.take_match(_ASSIGNMENT_START)
        if not name:
            return None
        subscript = self.subscript() if self.take("[") else None
        equals = self.take_match(_EQUALS)
        if not equals:
            self.position = start
            return None
        target = self.text[start : self.position]
        if self.take("("):
            elements = self.array_elements()
            source = f"{target}({' '.join(element.source for element in elements)})"
            if suffix := self.word().source:  # With text after it, it is a string after all.
                text = source[len(target) :] + suffix
                word = nodes.Word([nodes.Quoted(text)], text)
                return nodes.Assignment(name[1], subscript, equals[0] == "+=", word, source + suffix)
            return nodes.Assignment(name[1], subscript, equals[0] == "+=", elements, source)
        value = self.word()
        return nodes.Assignment(name[1], subscript, equals[0] == "+=", value, target + value.source)
