"""A shell that can run things: whole scripts, and the commands inside words."""

from functools import lru_cache

from unixkit.errors import describe
from unixkit.escapes import to_text

from shell.execution import children
from shell.execution.compiler import compile_command
from shell.execution.redirects import RedirectionFailed, compile_redirect, run_redirected
from shell.expansion import arithmetic, words
from shell.state.errors import EvaluationError, Exit, FatalError, ShellError, UnwindingError, drop_traceback
from shell.state.shell import Action, Code, Job, Shell
from shell.state.streams import Capture
from shell.syntax import nodes
from shell.syntax.parser import Parser, parse
from shell.syntax.scanner import ArrayError, ParseError

SYNTAX_ERROR_STATUS = 2
_LONGEST_REMEMBERED = 500


class Interpreter(Shell):
    def compile(self, command: nodes.Command) -> Action:
        return compile_command(command)

    def run_text(self, text: str, first_line: int, origin: str = "") -> int:
        is_one_line = len(text) < _LONGEST_REMEMBERED and "\n" not in text
        if is_one_line and not (self.aliases or self.options.verbose or self.options.noexec):
            action = _compile_line(text, first_line, self.shopt.extglob)
            if action is not None:
                return self._run_line(action)
        return self.run_script(Parser(text, first_line), origin)

    def run_script(self, parser: Parser, origin: str = "") -> int:
        """Parse and run a line at a time. A syntax error ends the script."""
        status = 0
        while True:
            parser.aliases = self.aliases if self.shopt.expand_aliases or self.options.posix else {}
            parser.extended_globs = self.shopt.extglob
            start = parser.position
            try:
                command = parser.next_command()
            except ParseError as error:
                self._report_syntax(error, origin)
                if not isinstance(error, ArrayError):
                    return SYNTAX_ERROR_STATUS
                parser.drop_line()
                status = self.status = 1
                continue
            if self.options.verbose and parser.position > start:
                self.write_error(parser.text[start : parser.position].removesuffix("\n") + "\n")
            while parser.warnings:
                line, warning = parser.warnings.pop(0)
                self.write_error(f"{self.file_name()}: line {line}: warning: {warning}\n")
            if command is None:
                return status
            if not self.options.noexec:
                status = self._run_line(compile_command(command))

    def _run_line(self, action: Action) -> int:
        try:
            return action(self)
        except Exit as jump:
            if self.depth or not self.options.noexec:
                raise
            return jump.status  # From `set -n`: the rest of the script is still checked.
        except OSError as error:
            self.complain(describe(error))
        except ShellError as error:
            drop_traceback(error)
            self.report(error)
            if not self._survives(error):
                raise
        self.status = 1
        return 1

    def _survives(self, error: ShellError) -> bool:
        if self.subshell_level or self.options.posix:
            return False
        if isinstance(error, UnwindingError):
            return not self.depth and "c" not in self.invocation_flags and not self.options.errexit
        if isinstance(error, EvaluationError):
            return True
        return not isinstance(error, FatalError) and (self.tested > 0 or not self.options.errexit)

    def _report_syntax(self, error: ParseError, origin: str) -> None:
        prefix = f"{self.file_name()}: {origin}{': ' if origin else ''}line {error.line}: "
        self.write_error(f"{prefix}{error}\n" + (f"{prefix}`{error.context}'\n" if error.context else ""))

    def substitute_command(self, body: Code | str) -> str:
        child, output = self.fork(), Capture()
        child.descriptors.bind(1, output)
        child.trace_depth += 1
        if child.options.errexit and not (child.shopt.inherit_errexit or child.options.posix):
            child.options.errexit = False
        self.status = self.substitution_status = children.run_subshell(self, child, self._substitution(body))
        data = output.collect()
        if b"\0" in data:
            self.complain("warning: command substitution: ignored null byte in input")
            data = data.replace(b"\0", b"")
        return to_text(data.rstrip(b"\n"))

    def _substitution(self, body: Code | str) -> Action:
        if isinstance(body, str):
            text, line = body, self.current.line
            code = None if self.aliases else _backquoted(text, line)
            if code is None:
                return lambda sh: sh.run_text(text, line, "command substitution")
            body = code
        if body.action is None:
            match body.tree:
                case nodes.CommandList(
                    _, [nodes.Simple(_, [], [], [nodes.Redirect(None | 0, "<") as source])]
                ):
                    body.action = _compile_file_content(source)
        return body.run

    def substitute_process(self, direction: str, body: Code) -> str:
        number = self.descriptors.free_number(63, -1)
        child, (reader, writer) = self.fork(), children.open_pipe()
        ours, theirs, their_number = (reader, writer, 1) if direction == "<" else (writer, reader, 0)
        child.descriptors.bind(their_number, theirs)
        for sibling in self.substitution_descriptors:
            child.descriptors.bind(sibling, None)
        child.trace_depth += 1
        self.descriptors.bind(number, ours)
        self.substitution_descriptors.append(number)
        job, commands = Job(0, direction + "(", []), body.tree
        if isinstance(commands, nodes.CommandList) and len(commands.commands) == 1:
            commands = commands.commands[0]
        children.Task(commands).start(self, child, job)
        self.jobs.append(job)
        self.last_job_pid = job.pids[0]
        return f"/dev/fd/{number}"

    def evaluate(self, expression: str) -> int:
        return arithmetic.evaluate(self, expression)

    def expand_key(self, subscript: str) -> str:
        return words.compile_key(subscript)(self)

    def expand_index(self, subscript: str) -> int:
        try:
            if subscript.isdigit():
                return arithmetic.evaluate(self, subscript)
            return words.compile_index(subscript)(self)
        except EvaluationError as error:
            raise UnwindingError(str(error)) from None

    def expand_text(self, text: str) -> str:
        return words.compile_document(text, self.current.line)(self)


@lru_cache(maxsize=32)
def _compile_line(text: str, line: int, extended_globs: bool) -> Action | None:
    """Traps, and `eval` in a loop, run the same text again and again. None if there is anything to report."""
    parser = Parser(text, line)
    parser.extended_globs = extended_globs
    try:
        command = parser.next_command()
    except ParseError:
        return None
    return None if command is None or parser.warnings else compile_command(command)


@lru_cache(maxsize=64)
def _backquoted(text: str, line: int) -> Code | None:
    try:
        return Code(parse(text, line))
    except ParseError:
        return None


def _compile_file_content(source: nodes.Redirect) -> Action:
    """`$(< file)`."""
    redirections = [compile_redirect(source)]

    def copy(sh: Shell) -> int:
        sh.descriptors.get(1).write(sh.descriptors.get(0).read_all())
        return 0

    def run(sh: Shell) -> int:
        try:
            return run_redirected(sh, redirections, copy)
        except RedirectionFailed:
            return 1

    return run
