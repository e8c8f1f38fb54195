"""One run of a program over its inputs, and the builtins that reach outside of it."""

import os
from collections.abc import Callable, Iterator

from purejq import Halt, JqError
from unixkit.errors import CommandError
from unixkit.main import has_failed, warn
from unixkit.streams import stdout, write_all

from jq_command.data.encoding import to_json, to_text, to_utf8
from jq_command.data.values import NUMBERS, Value, describe, is_true
from jq_command.engine.compiler import Scope, define
from jq_command.engine.filters import Binary, Filter, Identity, Unary
from jq_command.engine.modules import constant
from jq_command.engine.syntax import parse
from jq_command.inputs import Inputs
from jq_command.library.table import BUILTINS, Stream

_DEBUG_WITH_MESSAGE = parse("def debug(message): (message | debug | empty), .;").body
_DEFINED_LATER = ("builtins/0", "debug/1", "halt_error/1", "get_search_list/0", "modulemeta/0")
_LAST_WAS_FALSE, _UNREADABLE_FILE, _NO_OUTPUT, _PROGRAM_FAILED = 1, 2, 4, 5
# Freeing a large document takes time, and freeing a very long chain of frames would overflow the stack.
_never_freed: list[object] = []


class Session:
    def __init__(self, inputs: Inputs, values: Iterator[Value], render: Callable[[Value], str]) -> None:
        self._inputs, self._values, self._render = inputs, values, render

    def scope(self, named: dict[str, Value], positional: list[Value]) -> Scope:
        actions: dict[str, Filter] = {
            "input/0": Unary(self._next_input),
            "inputs/0": Stream(lambda _: self._remaining_inputs(), ()),
            "input_filename/0": Unary(lambda _: self._inputs.name),
            "input_line_number/0": Unary(lambda _: self._inputs.line),
            "debug/0": Unary(lambda value: _tell(value, to_json(["DEBUG:", value]) + "\n")),
            "stderr/0": Unary(lambda value: _tell(value, to_text(value))),
            "halt/0": Unary(lambda _: _halt(None, 0)),
            "halt_error/0": Unary(lambda value: _halt(value, _PROGRAM_FAILED)),
        }
        listed = (*BUILTINS, *actions, *_DEFINED_LATER)
        scope = Scope(BUILTINS).extended(
            {
                **{name: (lambda _depth, action=action: action) for name, action in actions.items()},
                "halt_error/1": lambda _depth, status: Binary(_halt, Identity(), status),
                "builtins/0": constant([name for name in listed if name[0].isalpha()]),
                "$ENV": constant(dict(os.environ)),
                **{f"${name}": constant(value) for name, value in named.items()},
                "$ARGS": constant({"positional": positional, "named": named}),
            }
        )
        return define(_DEBUG_WITH_MESSAGE, scope)[1]

    def _remaining_inputs(self) -> Iterator[Value]:
        try:
            for value in self._values:  # noqa: UP028 (`yield from` would close them for everyone)
                yield value
        except CommandError as error:
            raise JqError(str(error).removeprefix("parse error: ")) from None

    def _next_input(self, _: Value) -> Value:
        for value in self._remaining_inputs():
            return value
        raise JqError("break")

    def run(self, program: Filter, *, null_input: bool, judge_output: bool) -> int:
        """As in jq, only a failure on the last input shows in the status."""
        failed, last_was_true, value = False, None, None
        for value in (None,) if null_input else self._values:
            failed = True
            try:
                for result in program.each(value, None):
                    stdout.write(to_utf8(self._render(result)))
                    last_was_true = is_true(result)
                failed = False
            except JqError as error:
                self._complain(error.value)
            except RecursionError as error:
                _never_freed.append(error)
                self._complain("the program or its data nests too deeply")
                break
            except Halt as halt:
                if halt.payload is not None:
                    _tell(None, halt.payload if type(halt.payload) is str else to_json(halt.payload) + "\n")
                return int(halt.code) & 0xFF
        _never_freed.append(value)
        if has_failed() or failed:
            return _UNREADABLE_FILE if has_failed() else _PROGRAM_FAILED
        if judge_output and not last_was_true:
            return _NO_OUTPUT if last_was_true is None else _LAST_WAS_FALSE
        return 0

    def _complain(self, problem: Value) -> None:
        place = f"{self._inputs.name}:{self._inputs.line}" if self._inputs.name else "<unknown>"
        detail = f": {problem}" if type(problem) is str else f" (not a string): {to_json(problem)}"
        warn(to_utf8(f"error (at {place}){detail}").decode())


def _tell(value: Value, message: str) -> Value:
    stdout.flush()
    write_all(2, to_utf8(message))
    return value


def _halt(message: Value, status: Value) -> Value:
    if type(status) not in NUMBERS or not abs(status) < 2**31:
        raise JqError(f"{describe(message)} halt_error/1: number required")
    raise Halt(status, message)
