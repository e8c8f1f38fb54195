"""Turning a tree back into source, laid out as bash's `declare -f` does."""

from shell.syntax import nodes
from shell.syntax.parser import KEYWORDS

_INDENT = "    "


def function_source(name: str, body: nodes.Command) -> str:
    printer = _Printer()
    printer.function(name, body)
    return printer.finish()


def command_source(command: nodes.Command) -> str:
    printer = _Printer()
    printer.command(command)
    return printer.finish()


def heading(command: nodes.Command) -> str:
    """The part of a command that runs first, as `set -x` and `$BASH_COMMAND` show it."""
    match command:
        case nodes.For(_, keyword, name, words):
            return f"{keyword} {name} in {' '.join(word.source for word in words)}"
        case nodes.Case(_, subject):
            return f"case {subject.source} in "
        case nodes.Simple(_, assignments, words, redirects):
            pieces = [assignment.source for assignment in assignments] + [word.source for word in words]
            targets = [_redirect(redirect) for redirect in redirects]
            # After a redirection, `if` is a command's name. At the start it would be a keyword.
            return " ".join(targets + pieces if pieces and pieces[0] in KEYWORDS else pieces + targets)
    return command_source(command)


def _redirect(redirect: nodes.Redirect) -> str:
    descriptor, operator, target = redirect.descriptor, redirect.operator, redirect.target.source
    default = 0 if operator[0] == "<" else 1
    if operator in ("<&", ">&") and (target.removesuffix("-").isdigit() or target == "-"):
        descriptor, default = default if descriptor is None else descriptor, -1
        operator = ">&" if target == "-" else operator
    prefix = f"{{{descriptor}}}" if isinstance(descriptor, str) else descriptor
    if redirect.document and redirect.document.is_literal and "'" not in redirect.document.delimiter:
        target = f"'{redirect.document.delimiter}'"
    space = "" if redirect.document or operator in ("<&", ">&") else " "
    return f"{'' if descriptor in (None, default) else prefix}{operator}{space}{target}"


def _test(test: nodes.Test) -> str:
    match test:
        case nodes.UnaryTest(operator, operand):
            return f"{operator} {operand.source}"
        case nodes.BinaryTest(left, operator, right):
            return f"{left.source} {operator} {right.source}"
        case nodes.LogicalTest("!", [inner]):
            return f"! {_test(inner)}"
        case nodes.LogicalTest("(", [inner]):
            return f"( {_test(inner)} )"
    return f" {test.operator} ".join([_test(operand) for operand in test.operands])


class _Printer:
    def __init__(self) -> None:
        self.output: list[str] = []
        self.indent = ""
        self.documents: list[nodes.HereDocument] = []

    def finish(self) -> str:
        self.write_documents()
        return "".join(self.output)

    def write(self, text: str) -> None:
        self.output.append(text)

    def write_documents(self) -> bool:
        documents, self.documents = self.documents, []
        if documents:
            self.write("\n" + "".join(f"{document.body}{document.delimiter}\n" for document in documents))
        return bool(documents)

    def new_line(self, text: str = "") -> None:
        self.write_documents()
        self.write(f"\n{self.indent}{text}")

    def end_command(self) -> None:
        if not self.write_documents() and self.output[-1] != " &":
            self.write(";")

    def connect(self, operator: str) -> None:
        self.write(f" {operator}")
        self.write("  " if self.write_documents() else " ")

    def block(self, body: nodes.Command, *, terminated: bool = True) -> None:
        self.indent += _INDENT
        self.new_line()
        self.command(body)
        if terminated:
            self.end_command()
        self.indent = self.indent.removesuffix(_INDENT)

    def redirects(self, redirects: list[nodes.Redirect]) -> None:
        self.documents += [redirect.document for redirect in redirects if redirect.document]

    def function(self, name: str, body: nodes.Command) -> None:
        self.write(f"{name} () ")
        self.new_line()
        inner = body.body if isinstance(body, nodes.Redirected) else body
        self.command(body if isinstance(inner, nodes.Group) else nodes.Group(body.line, body))

    def command(self, command: nodes.Command) -> None:
        match command:
            case nodes.Simple():
                self.write(heading(command))
                self.redirects(command.redirects)
            case nodes.Redirected(_, body, redirects):
                self.command(body)
                self.write("".join(" " + _redirect(redirect) for redirect in redirects))
                self.redirects(redirects)
            case nodes.CommandList(_, commands):
                self.command_list(commands)
            case nodes.Pipeline(_, stages):
                self.chain(stages[0], [("|", stage) for stage in stages[1:]])
            case nodes.AndOr(_, first, rest):
                self.chain(first, rest)
            case nodes.Negation(_, body):
                self.around("! ", body)
            case nodes.Timed(_, body, portable):
                self.around("time -p " if portable else "time ", body)
            case nodes.Background(_, body):
                self.around("", body, " &")
            case nodes.Coprocess(_, name, body):
                self.around("coproc " if isinstance(body, nodes.Simple) else f"coproc {name} ", body)
            case nodes.Conditional(_, test):
                self.write(f"[[ {_test(test)} ]]")
            case nodes.Arithmetic(_, expression):
                self.write(f"(({expression.source}))")
            case nodes.FunctionDefinition(_, name, body):
                self.function(f"function {name.source}", body)
            case _:
                self.compound(command)

    def compound(self, command: nodes.Command) -> None:
        match command:
            case nodes.Subshell(_, body):
                self.around("( ", body)
                self.write_documents()
                self.write(" )")
            case nodes.Group(_, body):
                self.write("{ ")
                self.block(body, terminated=False)
                self.new_line("}")
            case nodes.If(line, [(condition, body), *others], otherwise):
                self.conditional_block("if ", condition, " then", body)
                if alternative := nodes.If(line, others, otherwise) if others else otherwise:
                    self.new_line("else")
                    self.block(alternative)
                self.new_line("fi")
            case nodes.While(_, keyword, condition, body):
                self.conditional_block(keyword + " ", condition, " do", body)
                self.new_line("done")
            case nodes.For():
                self.loop(heading(command) + ";", command.body)
            case nodes.ArithmeticFor(_, start, condition, step, body):
                clauses = "; ".join(clause.source.lstrip() or "1" for clause in (start, condition, step))
                self.loop(f"for (({clauses}))", body)
            case nodes.Case():
                self.case(command)

    def around(self, before: str, body: nodes.Command, after: str = "") -> None:
        self.write(before)
        self.command(body)
        if after:
            self.write(after)

    def chain(self, first: nodes.Command, rest: list[tuple[str, nodes.Command]]) -> None:
        self.command(first)
        for operator, command in rest:
            self.connect(operator)
            self.command(command)

    def command_list(self, commands: list[nodes.Command]) -> None:
        for index, command in enumerate(commands):
            if index and self.output[-1] == " &" and not self.documents:
                self.write(" ")
            elif index and not self.indent and not self.documents:
                self.write("; ")
            elif index:
                self.end_command()
                self.new_line()
            self.command(command)

    def conditional_block(
        self, opener: str, condition: nodes.Command, then: str, body: nodes.Command
    ) -> None:
        self.around(opener, condition)
        self.end_command()
        self.write(then)
        self.block(body)

    def loop(self, head: str, body: nodes.Command) -> None:
        self.write(head)
        self.new_line("do")
        self.block(body)
        self.new_line("done")

    def case(self, command: nodes.Case) -> None:
        self.write(heading(command))
        self.indent += _INDENT
        for clause in command.clauses:
            patterns = " | ".join(pattern.source for pattern in clause.patterns)
            self.new_line(f"({patterns})" if clause.patterns[0].source == "esac" else f"{patterns})")
            if clause.body.commands:
                self.block(clause.body, terminated=False)
            else:
                self.write("\n")
            self.new_line(clause.terminator)
        self.indent = self.indent.removesuffix(_INDENT)
        self.new_line("esac")
