"""The shell's state, and running SQL and scripts in it."""

import os
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from unixkit.errors import CommandError, describe
from unixkit.streams import Output, encode, stdout, write_all

from sqlite3_command import database, local_time
from sqlite3_command.modes import Style, render

MAX_SCRIPT_DEPTH = 25
_BATCH = 256
_BLANK = re.compile(r"(?:\s+|--[^\n]*|/\*.*?\*/)*+", re.DOTALL).fullmatch
_QUERY_PLAN_COLUMNS = ["id", "parent", "notused", "detail"]


class Quit(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


class Shell:
    def __init__(
        self, path: str, run_dot_command: Callable[["Shell", str], None], *, read_only: bool
    ) -> None:
        self.style = Style()
        self.bail = self.echo = self.show_changes = False
        self.output = stdout
        self.output_once = False
        self._path, self._read_only = path, read_only
        self._connection: sqlite3.Connection | None = None
        self._run_dot_command = run_dot_command
        self._script_depth = 0
        self._has_local_time = False

    @property
    def connection(self) -> sqlite3.Connection:
        self._connection = self._connection or database.connect(self._path, read_only=self._read_only)
        return self._connection

    def switch_to(self, path: str, *, read_only: bool) -> None:
        self.close_database()
        self._path, self._read_only = path, read_only

    def close_database(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection, self._has_local_time = None, False

    def redirect(self, output: Output, *, once: bool = False) -> None:
        if self.output is not stdout:
            self.output.close()
        self.output, self.output_once = output, once

    def write(self, pieces: Iterable[str]) -> None:
        """If making the pieces fails, those before the failure are still written."""
        rest = iter(pieces)
        while True:
            batch: list[str] = []
            try:
                batch.extend(islice(rest, _BATCH))
            finally:
                self.output.write(encode("".join(batch)))
            if len(batch) < _BATCH:
                return

    def warn(self, message: str) -> None:
        stdout.flush()
        write_all(2, encode(message + "\n"))

    def run_argument(self, text: str) -> int:
        """Run SQL or a dot command from the command line, and return its status."""
        if text.startswith("."):
            return self._dot_command(text)
        error = self._sql(text)
        if error is None:
            return 0
        code = _code(error)
        self.warn(f"Error: in prepare, {error}" if code == 1 else f"Error: stepping, {error} ({code})")
        return code

    def run_script(self, lines: Iterable[str]) -> int:
        """Run on past errors unless `bail` is set, and return 1 if there were any."""
        if self._script_depth >= MAX_SCRIPT_DEPTH:
            raise CommandError(f"scripts nest more than {MAX_SCRIPT_DEPTH} deep")
        self._script_depth += 1
        status = 0
        for number, text in _commands(lines):
            if text.startswith("."):
                status |= self._dot_command(text)
            elif error := self._sql(text):
                code, status = _code(error), 1
                stage, suffix = ("Parse", "") if code == 1 else ("Runtime", f" ({code})")
                self.warn(f"{stage} error near line {number}: {error}{suffix}")
            if status and self.bail:
                break
        self._script_depth -= 1
        return status

    def _dot_command(self, text: str) -> int:
        was_once = self.output_once
        self.write([text + "\n"] * self.echo)
        try:
            self._run_dot_command(self, text)
        except BrokenPipeError:
            raise
        except (CommandError, sqlite3.Error, OSError) as error:
            if problem := describe(error) if isinstance(error, OSError) else str(error):
                self.warn(f"Error: {problem}")
            return 1
        finally:
            if was_once and self.output_once:
                self.redirect(stdout)
        return 0

    def _sql(self, text: str) -> Exception | None:
        self.write([text + "\n"] * self.echo)
        try:
            for statement in _statements(text):
                self._execute(statement)
        except (sqlite3.Error, ValueError) as error:
            if _code(error) == sqlite3.SQLITE_BUSY and os.path.isdir(f"{self._path}.lock"):
                error.args = (f"{error}; if a stopped tool left it so, run: rmdir {self._path}.lock",)
            return error
        finally:
            if self.output_once:
                self.redirect(stdout)
        if self.show_changes:
            counts = self.connection.execute("SELECT changes(), total_changes()").fetchone()
            self.write(["changes: {}   total_changes: {}\n".format(*counts)])
        return None

    def _execute(self, statement: str) -> None:
        if not self._has_local_time and local_time.is_needed_by(statement):
            local_time.install(self.connection)
            self._has_local_time = True
        cursor = self.connection.execute(statement)
        names = [column[0] for column in cursor.description or ()]
        if names == _QUERY_PLAN_COLUMNS and "explain" in statement.lower():
            self.write(["QUERY PLAN\n", *_plan_lines(cursor.fetchall(), 0, "")])
        elif names:
            self.write(render(self.style, names, cursor))


def _code(error: Exception) -> int:
    return int(getattr(error, "sqlite_errorcode", 1)) & 0xFF


def _plan_lines(steps: list[tuple[int, int, int, str]], parent: int, margin: str) -> Iterator[str]:
    children = [step for step in steps if step[1] == parent]
    for step in children:
        is_last = step is children[-1]
        yield f"{margin}{'`--' if is_last else '|--'}{step[3]}\n"
        yield from _plan_lines(steps, step[0], margin + ("   " if is_last else "|  "))


def _commands(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Dot commands and complete pieces of SQL, each with the number of its first line."""
    pending: list[str] = []
    start = 0
    for number, line in enumerate(lines, 1):
        line = line.removesuffix("\r").removeprefix("\ufeff" if number == 1 else "")
        if not pending:
            start = number
            if line.startswith("."):
                yield number, line
            if line.startswith((".", "#")) or _BLANK(line):
                continue
        pending.append(line)
        if ";" in line or "*/" in line:
            text = "\n".join(pending)
            if (
                "\0" in text
                or _BLANK(text)
                or sqlite3.complete_statement(encode(text).decode(errors="replace"))
            ):
                pending = []
                yield start, text
    if pending:
        yield start, "\n".join(pending)


def _statements(text: str) -> Iterator[str]:
    start = 0
    for end in (match.end() for match in re.finditer(";", text)):
        if sqlite3.complete_statement(text[start:end]):
            yield text[start:end]
            start = end
    if not text or text[start:].strip():  # Even empty text opens the database, which creates it.
        yield text[start:]
