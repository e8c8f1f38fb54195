"""The grammar of programs and statements."""

from collections.abc import Iterable

from awk_command.syntax import tree
from awk_command.syntax.expressions import ExpressionParser
from awk_command.syntax.tree import Block, Expression, Statement

_ENDS_STATEMENT = (";", "\n", "}", "end")
_REDIRECTIONS = (">", ">>", "|")


def parse(sources: Iterable[tuple[str, str]]) -> tree.Program:
    """One program from pairs of a text and its name in error messages."""
    program = tree.Program()
    for text, label in sources:
        _Parser(text.removeprefix("\ufeff"), label).add_items(program)
    return program


class _Parser(ExpressionParser):
    def add_items(self, program: tree.Program) -> None:
        sections = {
            "BEGIN": program.begin,
            "BEGINFILE": program.begin_file,
            "ENDFILE": program.end_file,
            "END": program.end,
        }
        self.skip("\n", ";")
        while not self.at("end"):
            program.reads_input |= not self.at("BEGIN", "function")
            if self.accept("function"):
                program.functions.append(self._function())
            elif self.at(*sections):
                sections[self.advance().kind].extend(self._block())
            else:
                program.rules.append(self._rule())
            self.skip("\n", ";")

    def _function(self) -> tree.Function:
        name = self.expect("call" if self.at("call") else "name").text
        self.expect("(")
        parameters: list[str] = []
        while not self.accept(")"):
            if parameters:
                self.expect(",")
                self.skip("\n")
            if self.token.text in (name, *parameters):
                self.fail(f"the name `{self.token.text}' is already in use")
            parameters.append(self.expect("name").text)
        self.skip("\n")
        return tree.Function(name, parameters, self._block())

    def _rule(self) -> tree.Rule:
        patterns = [] if self.at("{") else self.expressions()
        if len(patterns) > 2:
            self.fail("a range has two patterns")
        if self.at("{"):
            return tree.Rule(patterns, self._block())
        if not self.at(";", "\n", "end"):
            self.fail()
        return tree.Rule(patterns, [tree.Print(False, [])])

    def _block(self) -> Block:
        self.expect("{")
        statements = self._statements("}")
        self.advance()
        return statements

    def _statements(self, *closers: str) -> Block:
        statements: Block = []
        self.skip("\n", ";")
        while not self.at(*closers):
            statements += self._statement()
            self.skip("\n", ";")
        return statements

    def _statement(self) -> Block:
        self.skip("\n")
        if self.at("{"):
            return self._block()
        if self.accept(";"):
            return []
        if self.accept("if"):
            return [self._if()]
        if self.accept("while"):
            return [tree.Loop(self._condition(), self._statement(), [])]
        if self.accept("for"):
            return self._for()
        if self.accept("switch"):
            return [self._switch()]
        if self.accept("do"):
            body = self._statement()
            self.skip("\n", ";")
            self.expect("while")
            return [tree.DoWhile(body, self._condition())]
        statement = self._simple_statement()
        if not self.at("}"):
            self.expect(";" if self.at(";") else "\n")
        return [statement]

    def _condition(self) -> Expression:
        self.expect("(")
        test = self.expression()
        self.expect(")")
        return test

    def _if(self) -> Statement:
        test, then = self._condition(), self._statement()
        self.skip("\n", ";")
        return tree.If(test, then, self._statement() if self.accept("else") else [])

    def _for(self) -> Block:
        self.expect("(")
        start = [] if self.at(";") else [self._simple_statement()]
        match start:
            case [tree.Evaluate(tree.Contains(array, [tree.Variable() as variable]))] if self.accept(")"):
                return [tree.ForIn(variable, array, self._statement())]
        self.expect(";")
        self.skip("\n")
        test = None if self.at(";") else self.expression()
        self.expect(";")
        self.skip("\n")
        step = [] if self.at(")") else [self._simple_statement()]
        if any(isinstance(statement, tree.Jump) for statement in start + step):
            self.fail("a jump has no place in the head of a loop")
        self.expect(")")
        return [*start, tree.Loop(test, self._statement(), step)]

    def _switch(self) -> Statement:
        subject = self._condition()
        self.skip("\n")
        self.expect("{")
        self.skip("\n")
        cases = []
        while not self.accept("}"):
            label = None
            if not self.accept("default"):
                self.expect("case")
                label = self.expression()
            self.expect(":")
            cases.append(tree.Case(label, self._statements("case", "default", "}")))
        return tree.Switch(subject, cases)

    def _simple_statement(self) -> Statement:
        if self.at("print", "printf"):
            return self._print(formatted=self.advance().kind == "printf")
        if self.at("break", "continue", "next", "nextfile"):
            return tree.Jump(self.advance().kind)
        if self.at("exit", "return"):
            return tree.Jump(self.advance().kind, None if self.at(*_ENDS_STATEMENT) else self.expression())
        if self.accept("delete"):
            parenthesized = self.accept("(")
            target = self.array()
            if parenthesized:
                self.expect(")")
            return tree.Delete(target)
        return tree.Evaluate(self.expression())

    def _print(self, *, formatted: bool) -> Statement:
        self.in_print = True
        arguments = [] if self.at(*_ENDS_STATEMENT, *_REDIRECTIONS, ")") else self.expressions()
        if len(arguments) == 1 and isinstance(arguments[0], tree.Group):
            arguments = arguments[0].items
        if formatted and not arguments:
            self.fail("printf needs a format")
        statement = tree.Print(formatted, arguments)
        if self.at(*_REDIRECTIONS):
            statement.mode, statement.destination = self.advance().kind, self.expression()
        self.in_print = False
        return statement
