"""`read` and `mapfile`."""

import codecs
import re
import time
from functools import lru_cache

from unixkit.escapes import single_quote, to_bytes, to_text

from shell.builtins.arguments import count_in, parse_options
from shell.execution.traps import receive_signals
from shell.expansion.pieces import WHITE_SPACE, delimiter_pattern
from shell.state import access
from shell.state.errors import ShellError
from shell.state.shell import Shell
from shell.state.streams import BLOCK_SIZE, Stream
from shell.syntax.words import is_name

_TIMED_OUT = 142
_ESCAPE = re.compile(r"\\(.?)", re.DOTALL)
_SECONDS = re.compile(r"[0-9]+\.?[0-9]*|\.[0-9]+")


class _Line:
    """Takes one record from a stream, and not a byte more."""

    def __init__(self, stream: Stream, delimiter: bytes, is_raw: bool, timeout: float | None) -> None:
        self.stream = stream
        self.delimiter = delimiter
        self.is_raw = is_raw
        self.deadline = None if timeout is None else time.monotonic() + timeout
        self.status = 0

    def _take(self, limit: int) -> bytes:
        if self.deadline is not None and not self.stream.is_ready(max(self.deadline - time.monotonic(), 0)):
            self.status = _TIMED_OUT
            return b""
        data = self.stream.read_until((self.delimiter or b"\0")[0], limit)
        self.status = 0 if data else 1
        return data

    def whole(self) -> str:
        data = b""
        while chunk := self._take(BLOCK_SIZE):
            data += chunk
            if chunk.endswith(self.delimiter):
                line = data[:-1]
                if self.is_raw or (len(line) - len(line.rstrip(b"\\"))) % 2 == 0:
                    return to_text(line)
        return to_text(data)

    def characters(self, count: int, encoding: str) -> str:
        decoder = codecs.getincrementaldecoder(encoding)("surrogateescape")
        text, escaped = "", False
        while count > 0 and (data := self._take(count)):
            for char in decoder.decode(data):
                if not escaped and to_bytes(char) == self.delimiter:
                    return text
                text += char
                is_continuation = escaped and char == "\n"
                escaped = char == "\\" and not escaped and not self.is_raw
                count -= not (escaped or is_continuation or char == "\0")
        return text + decoder.decode(b"", final=True)


def _input(sh: Shell, options: dict[str, str]) -> Stream:
    number = count_in(options["u"], "invalid file descriptor specification") if "u" in options else 0
    if number not in sh.descriptors.streams:
        raise ShellError(f"{number}: invalid file descriptor: Bad file descriptor")
    return sh.descriptors.streams[number]


def _delimiter(options: dict[str, str]) -> bytes:
    return to_bytes(options["d"])[:1] or b"\0" if "d" in options else b"\n"


@lru_cache(maxsize=16)
def _read_options(*arguments: str) -> tuple[dict[str, str], list[str]]:
    """A loop gives the same ones for each line."""
    options, names = parse_options(list(arguments), "ersa:d:i:n:N:p:t:u:")
    if names and not access.parse_reference(names[0]):
        raise ShellError(f"`{names[0]}': not a valid identifier")
    return options, names


def read(sh: Shell, arguments: list[str]) -> int:
    """Read a line, and split it among variables."""
    options, names = _read_options(*arguments)
    stream, timeout = _input(sh, options), options.get("t")
    if timeout is None and "TMOUT" in sh.variables.table:
        timeout = _default_timeout(sh)
    if timeout is not None and not _SECONDS.fullmatch(timeout):
        raise ShellError(f"{timeout}: invalid timeout specification")
    if timeout and not float(timeout):
        return 0 if stream.is_ready(0) else 1
    delimiter = b"" if "N" in options else _delimiter(options)
    line = _Line(stream, delimiter, "r" in options, float(timeout) if timeout else None)
    count = options.get("N", options.get("n"))
    if count is None:
        text = line.whole()
    else:
        text = line.characters(count_in(count, "invalid number"), "ascii" if sh.counts_bytes() else "utf-8")
    text, visible = _unescape(text.replace("\0", ""), line.is_raw)
    ifs = "" if "N" in options else sh.ifs()
    if "a" in options:
        if not is_name(options["a"]):
            raise ShellError(f"`{options['a']}': not a valid identifier")
        access.set_array(sh, options["a"], _split(text, visible, ifs, len(text) + 1))
    elif not names:
        access.set_text(sh, "REPLY", text)
    else:
        fields = _split(text, visible, ifs, len(names))
        for name, value in zip(names, fields + [""] * len(names), strict=False):
            (access.set_text if is_name(name) else access.assign_reference)(sh, name, value)
    if line.status:  # A signal may be what ended the writer.
        receive_signals(sh)
    return line.status


def _default_timeout(sh: Shell) -> str | None:
    seconds = sh.text_of("TMOUT") or ""
    return seconds if _SECONDS.fullmatch(seconds) and float(seconds) else None


def _unescape(text: str, is_raw: bool) -> tuple[str, str]:
    """The text without backslashes, and the same with a NUL for each character that one protected."""
    if is_raw or "\\" not in text:
        return text, text
    return (
        _ESCAPE.sub(lambda found: found[1].strip("\n"), text),
        _ESCAPE.sub(lambda found: "\0" * len(found[1].strip("\n")), text),
    )


@lru_cache(maxsize=16)
def _separators(ifs: str) -> tuple[str, re.Pattern[str]]:
    return "".join(char for char in ifs if char in WHITE_SPACE), delimiter_pattern(ifs)


def _split(text: str, visible: str, ifs: str, most: int) -> list[str]:
    """Split into at most so many fields. The last one takes the rest."""
    if not ifs:
        return [text] if text else []
    blanks, delimiters = _separators(ifs)
    if len(ifs) == 1 and not blanks and text is visible and not text.endswith(ifs):  # As in most CSV.
        return text.split(ifs, most - 1) if text else []
    position, end = len(visible) - len(visible.lstrip(blanks)), len(visible.rstrip(blanks))
    fields: list[str] = []
    while position < end:
        delimiter = delimiters.search(visible, position, end)
        if delimiter is None or (len(fields) == most - 1 and delimiter.end() < end):
            return [*fields, text[position:end]]
        fields.append(text[position : delimiter.start()])
        position = delimiter.end()
    return fields


def mapfile(sh: Shell, arguments: list[str]) -> int:
    """Read lines into an array."""
    options, operands = parse_options(arguments, "td:n:O:s:u:C:c:")
    name, stream, delimiter = operands[0] if operands else "MAPFILE", _input(sh, options), _delimiter(options)
    if not is_name(name):
        raise ShellError(f"`{name}': not a valid identifier")
    skipped, most = (count_in(options.get(letter, "0"), "invalid line count") for letter in "sn")
    origin = count_in(options.get("O", "0"), "invalid array origin")
    quantum = count_in(options.get("c", "5000"), "invalid callback quantum")
    if not quantum:
        raise ShellError("0: invalid callback quantum")
    records = _records(stream, delimiter, most and skipped + most)[skipped:]
    if "t" in options:
        records = [record.removesuffix(delimiter) for record in records]
    lines = [to_text(record.partition(b"\0")[0]) for record in records]
    if "O" not in options:
        access.set_array(sh, name, [] if "C" in options else lines)
    if "O" in options or "C" in options:
        for index, line in enumerate(lines, origin):
            if "C" in options and (index - origin + 1) % quantum == 0:
                sh.run_text(f"{options['C']} {index} {single_quote(line)}", sh.current.line, "mapfile")
            access.assign(sh, name, line, str(index))
    return 0


def _records(stream: Stream, delimiter: bytes, most: int) -> list[bytes]:
    """Records with their delimiters: so many, or with zero all."""
    if not most:
        *complete, rest = stream.read_all().split(delimiter)
        return [record + delimiter for record in complete] + [rest] * bool(rest)
    records = [b""]
    while len(records) <= most and (chunk := stream.read_until(delimiter[0])):
        records[-1] += chunk
        if chunk.endswith(delimiter):
            records.append(b"")
    return records if records[-1] else records[:-1]
