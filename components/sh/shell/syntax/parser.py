"""Parsing lists, pipelines and compound commands."""

import re
from collections.abc import Callable

from shell.syntax import nodes
from shell.syntax.conditional import parse_conditional
from shell.syntax.nodes import Command
from shell.syntax.scanner import END_OF_WORD, ParseError
from shell.syntax.simple import SimpleCommandParser
from shell.syntax.words import ARITHMETIC_CLAUSE, NAME, Mode

_OPENERS = ("if", "case", "for", "select", "while", "until", "{", "[[")
_CLOSERS = ("then", "else", "elif", "fi", "esac", "do", "done", "}")
KEYWORDS = (*_OPENERS, *_CLOSERS, "in", "function", "time", "!", "]]", "coproc")

_KEYWORD = re.compile(f"(?:{'|'.join(map(re.escape, KEYWORDS))})(?:\\\\\n)*{END_OF_WORD}")
_AND_OR = re.compile(r"&&|\|\|")
_PIPE = re.compile(r"\|(?!\|)&?")
_CASE_TERMINATOR = re.compile(r";;&|;;|;&")
_EMPTY_PARENTHESES = re.compile(r"\([ \t]*\)")
_TIME_OPTIONS = re.compile(rf"[ \t]*(-p{END_OF_WORD})?[ \t]*(?:--{END_OF_WORD})?")
_COPROCESS_NAME = re.compile(rf"({NAME})[ \t]+")
_ALL_ARGUMENTS = nodes.Word([nodes.DoubleQuoted([nodes.Parameter("@")])], '"$@"')
_ERRORS_TO_OUTPUT = nodes.Redirect(2, ">&", nodes.Word([nodes.Literal("1")], "1"))


class Parser(SimpleCommandParser):
    def next_command(self) -> Command | None:
        """The commands up to the end of a line, or None at the end of the script.

        A script is parsed a line at a time, because a line can change aliases and options for the next.
        """
        if not self.skip_lines():
            return None
        commands = [self._list_item()]
        while self.skip_blanks() not in ("\n", ""):
            commands.append(self._list_item())
        self.end_line()
        return commands[0] if len(commands) == 1 else nodes.CommandList(commands[0].line, commands)

    def substituted_commands(self) -> Command:
        opened_at = self.position
        outer_documents, self.pending_documents = self.pending_documents, []
        self.open_substitutions += 1
        body = self._list()
        if not self.take(")"):
            raise self.unexpected() if self.peek() else self.unclosed(")", opened_at)
        self.open_substitutions -= 1
        self.pending_documents[:0] = outer_documents
        return body

    def _keyword(self) -> str:
        """The reserved word at this position, if there is one."""
        found = _KEYWORD.match(self.text, self.position)
        if not found or (self.extended_globs and self.sees("!(")):
            return ""
        return found[0].rstrip("\\\n")

    def _take_keyword(self, keyword: str) -> bool:
        self.skip_blanks()
        if self.follows_blank_alias():
            self.expand_aliases()
        return self._keyword() == keyword and self.take(keyword)

    def _expect(self, keyword: str) -> None:
        if not self._take_keyword(keyword):
            raise self.unexpected()

    def _list(self) -> nodes.CommandList:
        """Commands up to whatever closes the enclosing construct."""
        body = nodes.CommandList(self.line(), [])
        while self.skip_lines():
            if self.expand_aliases():
                continue
            if self.sees((")", ";;", ";&")) or self._keyword() in _CLOSERS:
                break
            body.commands.append(self._list_item())
        return body

    def _body(self) -> Command:
        body = self._list()
        if not body.commands:
            raise self.unexpected()
        return body.commands[0] if len(body.commands) == 1 else body

    def _list_item(self) -> Command:
        command = self._and_or()
        char = self.skip_blanks()
        if char == "&":
            self.position += 1
            return nodes.Background(command.line, command)
        if char == ";" and not self.sees((";;", ";&")):
            self.position += 1
        elif char not in ("", "\n", ")", ";") and self._keyword() not in _CLOSERS:
            raise self.unexpected()
        return command

    def _and_or(self) -> Command:
        first = self._pipeline()
        rest = []
        while operator := self.take_match(_AND_OR):
            self.skip_lines()
            rest.append((operator[0], self._pipeline()))
        return nodes.AndOr(first.line, first, rest) if rest else first

    def _pipeline(self) -> Command:
        self.skip_blanks()
        if self.expand_aliases() and self.peek() in ("", "\n", ";"):
            return nodes.CommandList(self.line(), [])
        keyword = self._keyword()
        if keyword in ("!", "time"):
            return self._prefixed_pipeline(keyword)
        stages = [self._command(keyword)]
        while self.skip_blanks() == "|" and (pipe := self.take_match(_PIPE)):
            if pipe[0] == "|&":
                stages[-1] = _with_redirects(stages[-1], [_ERRORS_TO_OUTPUT])
            self.skip_lines()
            self.expand_aliases()
            stages.append(self._command(self._keyword()))
        return nodes.Pipeline(stages[0].line, stages) if len(stages) > 1 else stages[0]

    def _prefixed_pipeline(self, keyword: str) -> Command:
        line = self.line()
        self.take(keyword)
        options = self.take_match(_TIME_OPTIONS) if keyword == "time" else None
        self.descend()
        body = nodes.CommandList(line, []) if self.skip_blanks() in ("", "\n", ";") else self._pipeline()
        self.ascend()
        return nodes.Timed(line, body, bool(options[1])) if options else nodes.Negation(line, body)

    def _command(self, keyword: str) -> Command:
        if keyword in _OPENERS or self.sees("("):
            return self._compound()
        if keyword == "function":
            self.take(keyword)
            name = self.required_word()
            self.skip_blanks()
            self.take_match(_EMPTY_PARENTHESES)
            return self._function(name)
        if keyword == "coproc":
            return self._coprocess()
        if keyword and keyword != "time":
            raise self.unexpected()
        command = self.simple_command()
        if not (command.assignments or command.redirects):
            if not command.words:
                raise self.unexpected()
            if len(command.words) == 1 and isinstance(command.words[0], nodes.Word) and self.take("("):
                self.skip_blanks()
                if not self.take(")"):
                    raise self.unexpected()
                return self._function(command.words[0])
        return command

    def _function(self, name: nodes.Word) -> Command:
        line = self.line()
        self.skip_lines()
        self.expand_aliases()
        return nodes.FunctionDefinition(line, name, self._compound())

    def _coprocess(self) -> Command:
        line = self.line()
        self.take("coproc")
        self.skip_blanks()
        start = self.position
        name = None if self._keyword() else self.take_match(_COPROCESS_NAME)
        if self._keyword() in _OPENERS or self.sees("("):
            return nodes.Coprocess(line, name[1] if name else "COPROC", self._compound())
        self.position = start
        if self._keyword():
            raise self.unexpected()
        return nodes.Coprocess(line, "COPROC", self._command(""))

    def _compound(self) -> Command:
        keyword = "(" if self.sees("(") else self._keyword()
        if keyword not in _COMPOUNDS:
            raise self.unexpected()
        line = self.line()
        self.descend()
        command: Command
        if expression := self.double_parentheses():
            command = nodes.Arithmetic(line, expression)
        else:
            self.take(keyword)
            command = _COMPOUNDS[keyword](self, line, keyword)
        self.ascend()
        redirects = []
        while self.skip_blanks() and (redirect := self.redirect()):
            redirects.append(redirect)
        return _with_redirects(command, redirects) if redirects else command

    def _subshell(self, line: int, _: str) -> Command:
        body = self._body()
        if not self.take(")"):
            raise self.unexpected()
        return nodes.Subshell(line, body)

    def _group(self, line: int, _: str) -> Command:
        return nodes.Group(line, self._body_until("}"))

    def _conditional(self, line: int, _: str) -> Command:
        return nodes.Conditional(line, parse_conditional(self))

    def _body_until(self, closer: str) -> Command:
        body = self._body()
        self._expect(closer)
        return body

    def _if(self, line: int, _: str) -> Command:
        branches = [(self._body_until("then"), self._body())]
        while self._take_keyword("elif"):
            branches.append((self._body_until("then"), self._body()))
        otherwise = self._body() if self._take_keyword("else") else None
        self._expect("fi")
        return nodes.If(line, branches, otherwise)

    def _while(self, line: int, keyword: str) -> Command:
        return nodes.While(line, keyword, self._body_until("do"), self._body_until("done"))

    def _for(self, line: int, keyword: str) -> Command:
        self.skip_blanks()
        if keyword == "for" and self.take("(("):
            start, condition, step = self._clause(";"), self._clause(";"), self._clause("))")
            return nodes.ArithmeticFor(line, start, condition, step, self._loop_body())
        name = self.required_word().source
        self.skip_lines()
        if not self._take_keyword("in"):
            return nodes.For(line, keyword, name, [_ALL_ARGUMENTS], self._loop_body())
        words = []
        while self.skip_blanks() not in ("\n", ";"):
            words.append(self.required_word())
        return nodes.For(line, keyword, name, words, self._loop_body())

    def _clause(self, closer: str) -> nodes.Word:
        expression = self.word(ARITHMETIC_CLAUSE)
        if not self.take(closer):
            message = "syntax error: `for ((' takes three arithmetic expressions"
            raise ParseError(message, self.line(), incomplete=not self.peek())
        return expression

    def _loop_body(self) -> Command:
        self.skip_blanks()
        self.take(";")
        self.skip_lines()
        if self._take_keyword("{"):
            return self._body_until("}")
        self._expect("do")
        return self._body_until("done")

    def _case(self, line: int, _: str) -> Command:
        command = nodes.Case(line, self.required_word(), [])
        self.skip_lines()
        self._expect("in")
        while self.skip_lines() and self._keyword() != "esac":
            self.take("(")
            patterns = [self.required_word()]
            while self.skip_blanks() == "|" and self.take("|"):
                patterns.append(self.required_word())
            if not self.take(")"):
                raise self.unexpected()
            body = self._list()
            terminator = self.take_match(_CASE_TERMINATOR)
            command.clauses.append(nodes.CaseClause(patterns, body, terminator[0] if terminator else ";;"))
            if not terminator:
                break
        self._expect("esac")
        return command


_COMPOUNDS: dict[str, Callable[[Parser, int, str], Command]] = {
    "(": Parser._subshell,
    "{": Parser._group,
    "[[": Parser._conditional,
    "if": Parser._if,
    "while": Parser._while,
    "until": Parser._while,
    "for": Parser._for,
    "select": Parser._for,
    "case": Parser._case,
}


def _with_redirects(command: Command, redirects: list[nodes.Redirect]) -> Command:
    if isinstance(command, nodes.Simple | nodes.Redirected):
        command.redirects += redirects
        return command
    return nodes.Redirected(command.line, command, list(redirects))


def parse(text: str, first_line: int = 1) -> nodes.CommandList:
    """A whole script at once, with extended globs and no aliases."""
    parser = Parser(text, first_line)
    parser.extended_globs = True
    return nodes.CommandList(first_line, list(iter(parser.next_command, None)))


def parse_word(text: str, mode: Mode, line: int = 1) -> nodes.Word:
    """Text that is expanded as a word at run time, such as a subscript or a here-document."""
    parser = Parser(text, line)
    parser.extended_globs = True
    return parser.word(mode)


def is_incomplete(text: str) -> bool:
    """Whether the script stops in the middle of a command."""
    parser = Parser(text)
    parser.extended_globs = True
    try:
        while parser.next_command():
            pass
    except ParseError as error:
        return error.incomplete
    last_line = text.removesuffix("\n")
    return bool(parser.warnings) or (len(last_line) - len(last_line.rstrip("\\"))) % 2 == 1
