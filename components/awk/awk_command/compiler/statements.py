"""Statements and whole programs, as Python source."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from awk_command.compiler.analysis import TOP_LEVEL, Analysis
from awk_command.compiler.code import Code, Column, Kind
from awk_command.compiler.expressions import ExpressionCompiler, arithmetic, concatenation
from awk_command.errors import AwkSyntaxError
from awk_command.runtime.arrays import Array
from awk_command.runtime.values import UNSET
from awk_command.syntax import tree
from awk_command.syntax.tree import Block, Expression

_SPLIT_RECORD = "record.fields = record.split_input(record.line) if record.line else []"


class Translation(NamedTuple):
    """`source` defines `begin`, `begin_file`, `rules`, `end_file` and `end`, given these `names`."""

    source: str
    names: dict[str, object]
    splits_each_record: bool


class _Enclosure(NamedTuple):
    """A loop or a switch that is being written, and how to write `continue` inside it."""

    is_loop: bool
    write_continue: Callable[[], None]


def translate(program: tree.Program, assigned_outside: set[str]) -> Translation:
    analysis = Analysis(program, assigned_outside)
    compiler = _ProgramCompiler(analysis, "IGNORECASE" in analysis.globals | assigned_outside)
    compiler.write_program(program)
    variables = {
        f"v_{name}": Array() if ("", name) in analysis.arrays else UNSET for name in analysis.globals
    }
    splits_each_record = analysis.uses_fields and not analysis.reads_columns
    return Translation("\n".join(compiler.lines), compiler.constants | variables, splits_each_record)


def _column_loop_head(columns: list[Column]) -> Iterator[str]:
    sources = {"record.line": "lines"}
    if columns:
        yield f"texts = columns(lines, record.split_input, {[column.index for column in columns]})"
    for position, column in enumerate(columns):
        sources[column.text] = f"texts[{position}]"
        if column.is_converted:
            sources[column.number()] = f"numbers{column.index}"
            yield f"numbers{column.index}, {column.is_numeric} = numbers_in(texts[{position}])"
    yield f"for {', '.join(sources)}, in zip({', '.join(sources.values())}):"


class _ProgramCompiler(ExpressionCompiler):
    def __init__(self, analysis: Analysis, may_ignore_case: bool) -> None:
        super().__init__(analysis, may_ignore_case=may_ignore_case)
        self.lines: list[str] = []
        self._depth = 0
        self._section = ""
        self._enclosures: list[_Enclosure] = []

    def write_program(self, program: tree.Program) -> None:
        for section in ("begin", "begin_file", "end_file", "end"):
            with self._definition(section, []):
                self._block(getattr(program, section))
        with self._definition("rules", ["batch"]):
            if self.analysis.reads_columns and self.analysis.uses_fields:
                self._loop_over_columns(program.rules)
            else:
                self._loop_over_records(program.rules)
        for self.scope in program.functions:
            self._function(self.scope)
        self.scope = TOP_LEVEL

    def _line(self, text: str) -> None:
        self.lines.append(" " * self._depth + text)

    @contextmanager
    def _suite(self, header: str) -> Iterator[None]:
        self._line(f"{header}:")
        self._depth += 1
        start = len(self.lines)
        yield
        if len(self.lines) == start:
            self._line("pass")
        self._depth -= 1

    @contextmanager
    def _definition(self, name: str, parameters: list[str]) -> Iterator[None]:
        self._section = name
        with self._suite(f"def {name}({', '.join(parameters)})"):
            self._line("global " + ", ".join(f"v_{name}" for name in sorted({"NR", *self.analysis.globals})))
            yield

    def _function(self, function: tree.Function) -> None:
        with self._definition(f"f_{function.name}", [f"l_{name}=UNSET" for name in function.parameters]):
            for name in function.parameters:
                if self.is_array(tree.Variable(name)):
                    self._line(f"if l_{name} is UNSET: l_{name} = Array()")
            self._block(function.body)
            self._line("return UNSET")

    def _loop_over_records(self, rules: list[tree.Rule]) -> None:
        with self._suite("for record.line in batch"):
            if self.analysis.changes_fields:
                self._line("record.stale = False")
            if self.analysis.uses_fields:
                self._line(_SPLIT_RECORD)
            self._rules(rules)

    def _loop_over_columns(self, rules: list[tree.Rule]) -> None:
        """The loop's head comes last, since only its body shows which columns are needed."""
        self.columns = {}
        self._line("if not (lines := list(batch)): return")
        with self._suite("try"):
            head, margin = len(self.lines), " " * self._depth
            self._depth += 1
            self._rules(rules)
            self._depth -= 1
        self._line(f"finally: {_SPLIT_RECORD}")  # For END, which sees the last record.
        columns = [column for _, column in sorted(self.columns.items())]
        self.lines[head:head] = [margin + line for line in _column_loop_head(columns)]
        self.columns = None

    def _rules(self, rules: list[tree.Rule]) -> None:
        for counter in sorted({"NR", "FNR"} & self.analysis.globals):
            self._line(f"v_{counter} += 1.0")
        with self._suite("try"):
            for rule in rules:
                self._rule(rule)
        self._line("except Next: pass")

    def _rule(self, rule: tree.Rule) -> None:
        tests = [self.code(pattern).truth for pattern in rule.patterns]
        if len(tests) == 2:
            inside = self.fresh_name("range")
            self.constants[inside] = False
            self._line(f"global {inside}")
            with self._suite(f"if {inside} or {tests[0]}"):
                self._line(f"{inside} = not {tests[1]}")
                self._block(rule.action)
        else:
            with self._suite(f"if {tests[0] if tests else True}"):
                self._block(rule.action)

    def _block(self, block: Block) -> None:
        for statement in block:
            self._statement(statement)

    def _statement(self, node: tree.Statement) -> None:
        match node:
            case tree.Evaluate(expression):
                self._line(self._effect(expression))
            case tree.Print():
                self._print(node)
            case tree.If():
                self._if(node)
            case tree.Loop(test, body, step):
                self._loop(
                    f"while {self.code(test).truth if test else True}", body, lambda: self._block(step)
                )
            case tree.DoWhile(body, test):
                self._loop("while True", body, lambda: self._line(f"if not {self.code(test).truth}: break"))
            case tree.ForIn():
                self._for_in(node)
            case tree.Switch():
                self._switch(node)
            case tree.Delete(tree.Element(array, subscripts)):
                self._line(f"{self.array(array)}.pop({self.key(subscripts)}, None)")
            case tree.Delete(array):
                self._line(f"{self.array(array)}.clear()")
            case tree.Jump():
                self._jump(node)

    def _effect(self, node: Expression) -> str:
        """A statement for an expression whose value isn't needed."""
        if isinstance(node, tree.Increment):
            node = tree.Assign(node.target, node.operator, tree.Number(1.0))
        if not isinstance(node, tree.Assign) or not self.is_plain(node.target):
            return self.code(node).source
        target = self.code(node.target)
        if not node.operator:
            return f"{target.source} = {self.code(node.value).value}"
        if any(isinstance(part, tree.Call | tree.Assign | tree.Increment) for part in node.value.walk()):
            return self.code(node).source  # Python would read the target before the right side changes it.
        if target.kind is Kind.NUMBER and node.operator not in "%^":
            return f"{target.source} {node.operator}= {self.code(node.value).number}"
        place = self.place(node.target)
        result = arithmetic(node.operator, place.current, self.code(node.value))
        return "; ".join([*place.setup, f"{place.current.source} = {result.source}"])

    def _print(self, node: tree.Print) -> None:
        if node.formatted:
            text = self.code(tree.BuiltinCall("sprintf", node.arguments)).source
        else:
            items = [self.code(argument).printed for argument in node.arguments] or [self.line().source]
            separated = [part for item in items for part in (item, "field_separator")]
            text = concatenation([*separated[:-1], "record_separator"])
        if node.destination:
            self._line(f"redirect({text}, {node.mode!r}, {self.code(node.destination).text})")
        elif self._section == "rules" and not self._enclosures:
            self._line(f"hold({text})")  # At most once for each record, and each batch ends with a flush.
        else:
            self._line(f"write({text})")

    def _if(self, node: tree.If, keyword: str = "if") -> None:
        with self._suite(f"{keyword} {self.code(node.test).truth}"):
            self._block(node.then)
        match node.otherwise:
            case [tree.If() as chained]:
                self._if(chained, "elif")
            case [_, *_]:
                with self._suite("else"):
                    self._block(node.otherwise)

    def _loop(self, header: str, body: Block, write_step: Callable[[], None], first: str = "") -> None:
        def write_continue() -> None:
            write_step()
            self._line("continue")

        self._enclosures.append(_Enclosure(True, write_continue))
        with self._suite(header):
            if first:
                self._line(first)
            self._block(body)
            write_step()
        self._enclosures.pop()

    def _for_in(self, node: tree.ForIn) -> None:
        key = self.fresh_name()
        header = f"for {key} in keys({self.array(node.array)})"
        self._loop(header, node.body, lambda: None, first=self.place(node.variable).store(key))

    def _switch(self, node: tree.Switch) -> None:
        """A loop that runs once gives `break` its meaning. A flag carries `continue` out of it."""
        subject, start, continued = self.fresh_name(), self.fresh_name(), self.fresh_name()
        self._line(f"{subject} = {self.code(node.subject).value}; {continued} = False")
        labels = [case.label for case in node.cases]
        self._line(f"{start} = {labels.index(None) if None in labels else len(labels)}")
        keyword = "if"
        for number, label in enumerate(labels):
            if label:
                self._line(f"{keyword} {self._selects(Code(subject, Kind.ANY), label)}: {start} = {number}")
                keyword = "elif"
        self._enclosures.append(_Enclosure(False, lambda: self._line(f"{continued} = True; break")))
        with self._suite("for _ in (None,)"):
            for number, case in enumerate(node.cases):
                with self._suite(f"if {start} <= {number}"):
                    self._block(case.body)
        self._enclosures.pop()
        if self._enclosures:
            with self._suite(f"if {continued}"):
                self._enclosures[-1].write_continue()

    def _selects(self, subject: Code, label: Expression) -> str:
        if isinstance(label, tree.Regex):
            return self.matches(subject, label)
        return self.comparison("==", subject, self.code(label))

    def _jump(self, node: tree.Jump) -> None:
        in_function = self.scope is not TOP_LEVEL
        match node.keyword:
            case "break" if self._enclosures:
                self._line("break")
            case "continue" if any(enclosure.is_loop for enclosure in self._enclosures):
                self._enclosures[-1].write_continue()
            case "next" if in_function or self._section == "rules":
                self._line("raise Next" if in_function or self._enclosures else "continue")
            case "nextfile" if in_function or self._section in ("rules", "begin_file"):
                self._line("raise NextFile")
            case "exit":
                self._line(f"raise Exit({self.code(node.value).number if node.value else None})")
            case "return" if in_function:
                self._line(f"return {self.code(node.value).value if node.value else 'UNSET'}")
            case _:
                raise AwkSyntaxError(f"`{node.keyword}' is not allowed here")
