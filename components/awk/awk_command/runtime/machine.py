"""One run of a translated program: its variables, its main input, and the order of its sections."""

import operator
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from unixkit.streams import recode

from awk_command.errors import AwkError
from awk_command.runtime import arrays, columns, numbers, splitting, substitution, values
from awk_command.runtime.arrays import Array
from awk_command.runtime.formatting import Formatter, NumberKeys
from awk_command.runtime.inplace import InPlaceEdit
from awk_command.runtime.library import Library
from awk_command.runtime.reader import CSV_LINE_END, PARAGRAPH_BREAK, Listener, Reader, Terminator
from awk_command.runtime.record import Record
from awk_command.runtime.streams import STANDARD_INPUT, Streams
from awk_command.runtime.values import Input, Value, to_integer, to_number
from awk_command.runtime.variables import COUNTERS, DEFAULTS
from awk_command.syntax.escapes import unescape

ASSIGNMENT = re.compile(r"([A-Za-z_][A-Za-z0-9_]*)=(.*)", re.DOTALL)
# Freeing a very long chain of frames would itself overflow the stack.
_never_freed: list[Exception] = []


class Next(Exception):
    pass


class NextFile(Exception):
    pass


class Exit(Exception):
    """Its argument is the status, or None to keep the one that an earlier `exit` gave."""


_HELPERS: dict[str, object] = {
    **{name: getattr(operator, name) for name in ("lt", "le", "eq", "ne", "ge", "gt")},
    **{helper.__name__: helper for helper in (Array, Exit, Input, Next, NextFile)},
    **{helper.__name__: helper for helper in (arrays.store, arrays.subarray, numbers.modulo, numbers.power)},
    **{
        helper.__name__: helper for helper in (substitution.sub, substitution.gsub, values.is_true, to_number)
    },
    **{helper.__name__: helper for helper in (columns.columns, columns.numbers_in)},
    "UNSET": values.UNSET,
}


class Machine:
    def __init__(
        self,
        names: dict[str, Any],
        operands: list[str],
        *,
        csv: bool,
        in_place: bool,
        splits_each_record: bool,
    ) -> None:
        self.names = names
        self._csv, self._in_place, self._splits_each_record = csv, in_place, splits_each_record
        self._formatter = Formatter()
        self._record = Record(self._formatter.to_text)
        self._library = Library(names, self._formatter, self._record)
        self._terminator: Terminator = CSV_LINE_END if csv else "\n"
        self._splitting_variable = "FS"
        self._streams = Streams(self._new_reader)
        self._input: Reader | None = None
        self._edit: InPlaceEdit | None = None
        self._next_operand, self._opened_any = 1, False
        self._status = 0
        self._library.reads_csv = csv
        self._library.functions.update(
            close=self._streams.close, fflush=self._streams.flush, system=self._streams.system
        )
        self._define_helpers()
        self._define_variables(operands)

    def _define_helpers(self) -> None:
        self.names.update(
            _HELPERS,
            assign=self.assign,
            builtins=self._library.functions,
            compare=self._library.compare,
            getline=self._getline,
            hold=self._streams.held.append,
            keys=self._library.keys,
            number_keys=NumberKeys(self._formatter.to_text),
            record=self._record,
            redirect=self._streams.redirect,
            regex=self._library.regex,
            split=self._library.split,
            to_output=self._formatter.to_output,
            to_text=self._formatter.to_text,
            write=self._streams.write,
        )

    def _define_variables(self, operands: list[str]) -> None:
        self.names.update({f"v_{name}": value for name, value in DEFAULTS.items()})
        self.names.update(
            field_separator=" ",
            record_separator="\n",
            v_ARGC=len(operands) + 1.0,
            v_ARGV=Array(
                {str(number): Input(recode(word)) for number, word in enumerate(["awk", *operands])}
            ),
            v_ENVIRON=Array({name: Input(recode(value)) for name, value in os.environ.items()}),
            v_PROCINFO=Array(pid=float(os.getpid())),
        )
        self._choose_splitter()

    def run(self, *, reads_input: bool) -> int:
        try:
            with self._until_exit():
                self.names["begin"]()
                if reads_input:
                    self._read_all()
            self._finish_edit(keep=True)
            with self._until_exit():
                self.names["end"]()
        except ZeroDivisionError:
            raise AwkError("division by zero attempted") from None
        except RecursionError as error:
            _never_freed.append(error)
            raise AwkError(f"function calls nest more than {sys.getrecursionlimit()} deep") from None
        except (TypeError, AttributeError) as error:
            # Only a running program shows what a parameter is, and checking each use would be slow.
            raise AwkError(f"attempt to use a scalar as an array, or the reverse ({error})") from None
        except (Next, NextFile):
            raise AwkError("`next' and `nextfile' can't be called from BEGIN or END") from None
        finally:
            self._finish_edit(keep=False)
            self._streams.finish()
        return self._status

    @contextmanager
    def _until_exit(self) -> Iterator[None]:
        try:
            yield
        except Exit as exit:
            if exit.args[0] is not None:
                self._status = to_integer(exit.args[0]) & 0xFF

    def assign_from_outside(self, name: str, text: str) -> None:
        if isinstance(self.names.get(f"v_{name}"), Array):
            raise AwkError(f"attempt to use array `{name}' in a scalar context")
        self.assign(name, Input(unescape(text)))

    def assign(self, name: str, value: Value) -> Value:
        self.names[f"v_{name}"] = to_number(value) if name in COUNTERS else value
        text = self._formatter.to_text(value)
        match name:
            case "NF":
                self._record.resize(to_integer(to_number(value)))
            case "OFS":
                self._record.text()  # Fields that have already changed are joined by the old one.
                self._record.output_separator = self.names["field_separator"] = text
            case "ORS":
                self.names["record_separator"] = text
            case "CONVFMT":
                self._formatter.conversion_format = text
            case "OFMT":
                self._formatter.output_format = text
            case "FS" | "FPAT" | "FIELDWIDTHS":
                self._splitting_variable = name
                self._choose_splitter()
            case "RS" | "IGNORECASE":
                self._library.ignore_case = values.is_true(self.names["v_IGNORECASE"])
                self._choose_terminator()
                self._choose_splitter()
        return value

    def _choose_splitter(self) -> None:
        text = self._formatter.to_text(self.names[f"v_{self._splitting_variable}"])
        splitter: splitting.Splitter
        if self._csv:
            splitter = splitting.by_commas
        elif self._splitting_variable == "FPAT":
            splitter = partial(splitting.by_content, self._library.regex(text))
        elif self._splitting_variable == "FIELDWIDTHS":
            splitter = splitting.by_widths(text)
        elif self._terminator is PARAGRAPH_BREAK and len(text) == 1 and text != " ":
            splitter = re.compile(f"[{re.escape(text)}\n]").split
        else:
            splitter = splitting.by_separator(text, self._library.regex)
        self._record.split_with(splitter)

    def _choose_terminator(self) -> None:
        if self._csv:
            return
        text = self._formatter.to_text(self.names["v_RS"])
        self._terminator = self._library.regex(text) if len(text) > 1 else text or PARAGRAPH_BREAK
        for reader in filter(None, {self._input, *self._streams.readers()}):
            reader.change_terminator(self._terminator)

    def _new_reader(self, fd: int) -> Reader:
        def see_block(block: str) -> None:
            if self._splits_each_record and self._input and fd == self._input.fd:
                self._record.expect(block)

        return Reader(fd, self._terminator, Listener(see_block, partial(self.names.__setitem__, "v_RT")))

    def _read_all(self) -> None:
        while reader := self._input or self._open_next():
            batch = reader.batch
            try:
                self.names["rules"](batch)
            except NextFile:
                self._close_input()
            self._streams.flush_standard_output()
            # If `getline` has moved on to another batch or file, that one isn't spent yet.
            if reader is self._input and batch is reader.batch and not reader.refill():
                self._close_input()

    def _getline(self, mode: str = "", name: str = "") -> str | float:
        """The next record, or 0 at the end, or -1 after an error."""
        if mode:
            try:
                record = self._streams.reader(mode, name).next_record()
            except OSError as error:
                self.names["v_ERRNO"] = error.strerror
                return -1.0
            return 0.0 if record is None else record
        while reader := self._input or self._open_next():
            if (record := reader.next_record()) is not None:
                self.names["v_NR"] += 1.0
                self.names["v_FNR"] += 1.0
                return record
            self._close_input()
        return 0.0

    def _open_next(self) -> Reader | None:
        while self._input is None and (path := self._next_path()) is not None:
            self.names.update(v_FILENAME=path, v_FNR=0.0, v_ERRNO="")
            try:
                self._open(path)
            except OSError as error:
                self.names["v_ERRNO"] = error.strerror
            try:
                self.names["begin_file"]()
            except NextFile:
                self._finish_edit(keep=False)
                self._close_input()
                continue
            if self._input is None and os.path.isdir(path):
                print(f"awk: warning: `{path}' is a directory: skipped", file=sys.stderr)
            elif self._input is None:
                raise AwkError(f"cannot open file `{path}' for reading: {self.names['v_ERRNO']}")
        return self._input

    def _next_path(self) -> str | None:
        """Go on through ARGV, making its assignments, as far as the next file."""
        while self._next_operand < to_number(self.names["v_ARGC"]):
            operand = self._formatter.to_text(self.names["v_ARGV"].get(str(self._next_operand), ""))
            self.names["v_ARGIND"] = float(self._next_operand)
            self._next_operand += 1
            if assignment := ASSIGNMENT.fullmatch(operand):
                self.assign_from_outside(*assignment.groups())
            elif operand:
                self._opened_any = True
                return str(operand)
        opened_any, self._opened_any = self._opened_any, True
        return None if opened_any else "-"

    def _open(self, path: str) -> None:
        if path in STANDARD_INPUT:
            self._input = self._streams.standard_input
        elif not os.path.isdir(path):
            self._input = self._new_reader(os.open(path, os.O_RDONLY))
            self._edit = InPlaceEdit(path, self._streams) if self._in_place else None

    def _close_input(self) -> None:
        reader, self._input = self._input, None
        if reader is None:
            return
        reader.skip_rest()
        if reader is not self._streams.standard_input:
            os.close(reader.fd)
        self.names["end_file"]()
        self._finish_edit(keep=True)

    def _finish_edit(self, *, keep: bool) -> None:
        edit, self._edit = self._edit, None
        if edit:
            edit.finish(keep=keep)
