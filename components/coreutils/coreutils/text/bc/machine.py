"""What a bc program works on: its variables, its functions and its output."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from unixkit.streams import stdout

from coreutils.text.bc import numbers
from coreutils.text.bc.numbers import ZERO, MathError, Number

Key = tuple[str, int | None]
"""A name, and an index if it is an array's."""

_RANGES = {"scale": (0, (1 << 31) - 1), "ibase": (2, 36), "obase": (2, (1 << 31) - 1)}


class Jump(Exception):
    """`break`, `continue`, `return` or `halt`."""

    def __init__(self, keyword: str, value: Number = ZERO) -> None:
        self.keyword, self.value = keyword, value


class Function(NamedTuple):
    parameters: list[str]
    autos: list[str]
    body: Callable[[], object]


class Machine:
    def __init__(self, *, with_library: bool, line_length: int) -> None:
        self.settings = {"scale": 20 if with_library else 0, "ibase": 10, "obase": 10}
        self.functions: dict[str, Function] = {}
        self._library = numbers.LIBRARY if with_library else {}
        self._values: dict[Key, Number] = {}
        self._line_length, self._column = line_length, 0

    def get(self, key: Key) -> Number:
        return Number(self.settings[key[0]]) if key[0] in _RANGES else self._values.get(key, ZERO)

    def set(self, key: Key, value: Number) -> Number:
        if key[0] in _RANGES:
            least, most = _RANGES[key[0]]
            self.settings[key[0]] = min(max(value.at(0), least), most)
        else:
            self._values[key] = value
        return value

    def call(self, name: str, arguments: Sequence[Number]) -> Number:
        function = self.functions.get(name)
        if function is None and name not in ("length", "scale", "sqrt", *self._library):
            raise MathError(f"Function {name} not defined.")
        if len(arguments) != (len(function.parameters) if function else 1):
            raise MathError("Parameter number mismatch")
        if function is None:
            return self._built_in(name, arguments[0])
        own = dict.fromkeys(function.autos, ZERO) | dict(zip(function.parameters, arguments, strict=True))
        hidden: dict[Key, Number] = {(each, None): self.get((each, None)) for each in own}
        self._values.update({(each, None): value for each, value in own.items()})
        try:
            function.body()
        except Jump as jump:
            if jump.keyword != "return":
                raise
            return jump.value
        finally:
            self._values.update(hidden)
        return ZERO

    def show(self, value: Number, end: str = "") -> None:
        self._values["last", None] = value
        self.write(numbers.spell(value, self.settings["obase"]) + end)

    def write(self, text: str) -> None:
        for character in text:
            if character != "\n" and self._line_length > 2 and self._column == self._line_length - 2:
                stdout.print("\\")
                self._column = 0
            stdout.print(character, end="")
            self._column = 0 if character == "\n" else self._column + 1

    def _built_in(self, name: str, argument: Number) -> Number:
        if name in self._library:
            return numbers.approximate(self._library[name], argument, self.settings["scale"])
        if name == "sqrt":
            return numbers.square_root(argument, self.settings["scale"])
        return Number(argument.length if name == "length" else argument.scale)
