"""The current record and its fields."""

from collections.abc import Callable

from awk_command.errors import AwkError
from awk_command.runtime import splitting
from awk_command.runtime.values import Input, Value, to_integer

MAX_FIELDS = 10_000_000


class _Assigned(str):
    """The text of a field that the program has set, which keeps the type that it was given."""

    value: Value


class Record:
    """The generated loop over records sets `line`, `fields` and `stale` itself."""

    __slots__ = ("_split", "_to_text", "fields", "line", "output_separator", "split_input", "stale")

    def __init__(self, to_text: Callable[[Value], str]) -> None:
        self.line = ""
        self.fields: list[str] = []
        self.stale = False  # Whether a field has changed since `line` was made.
        self.output_separator = " "
        self._to_text = to_text
        self._split = self.split_input = splitting.by_blanks

    def split_with(self, splitter: splitting.Splitter) -> None:
        self._split = self.split_input = splitter

    def expect(self, block: str) -> None:
        """Choose the fastest way to split the records that are about to come out of `block`."""
        if self._split is splitting.by_blanks:
            self.split_input = str.split if splitting.has_only_blanks(block) else self._split

    def text(self) -> str:
        if self.stale:
            self.line, self.stale = self.output_separator.join(self.fields), False
        return self.line

    def field(self, index: float) -> str:
        if index >= 1.0:
            return self.fields[int(index) - 1] if index < len(self.fields) + 1 else ""
        if index <= -1.0:
            raise AwkError(f"attempt to access field {to_integer(index)}")
        return self.text()

    def value(self, index: float) -> Value:
        text = self.field(index)
        return text.value if type(text) is _Assigned else Input(text)

    def assign(self, index: float, value: Value) -> Value:
        text = self._to_text(value)
        number = to_integer(index)
        if number < 0:
            raise AwkError(f"attempt to access field {number}")
        if number == 0:
            self.line, self.stale = str(text), False
            self.fields = self._split(self.line) if text else []
            return value
        if number > len(self.fields):
            self.resize(number)
        if type(value) is not Input:
            text = _Assigned(text)
            text.value = value
        self.fields[number - 1] = text
        self.stale = True
        return value

    def resize(self, count: int) -> None:
        if not 0 <= count <= MAX_FIELDS:
            raise AwkError(f"NF can't be {count}: it goes from 0 to {MAX_FIELDS}")
        self.fields[count:] = [""] * (count - len(self.fields))
        self.stale = True
