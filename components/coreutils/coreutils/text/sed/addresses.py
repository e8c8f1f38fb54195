"""Decides which lines a command applies to."""

from collections.abc import Callable
from typing import TypeAlias

from unixkit.errors import CommandError

from coreutils.text.sed.machine import Machine
from coreutils.text.sed.script import Address, Following, Last, Line, Matching, Multiple, Pattern, Step

Test: TypeAlias = Callable[[], object]


def pattern_in_use(pattern: Pattern | None, machine: Machine) -> Pattern:
    """The pattern, or for an empty one, the last that was used."""
    machine.last_pattern = pattern or machine.last_pattern
    if machine.last_pattern is None:
        raise CommandError("no previous regular expression")
    return machine.last_pattern


def address_test(address: Address, machine: Machine) -> Test:
    match address:
        case Line(number):
            return lambda: machine.reader.number == number
        case Step(first, step):
            return lambda: machine.reader.number >= first and (machine.reader.number - first) % step == 0
        case Last():
            return lambda: not machine.reader.has_more()
        case Matching(pattern):
            return lambda: pattern_in_use(pattern, machine).test(machine.space)


class Range:
    """Two addresses, and whether the input is now between them."""

    def __init__(self, first: Address, last: Address | Following | Multiple, machine: Machine) -> None:
        self._machine = machine
        self._first_line = first.number if isinstance(first, Line) else None
        self._starts = address_test(first, machine)
        self._last = last
        self._stops = address_test(last, machine) if isinstance(last, Step | Last | Matching) else None
        self._last_line = 0
        self._has_started = self.is_active = False
        machine.resets.append(self._reset)

    def test(self) -> bool:
        number = self._machine.reader.number
        if self.is_active:
            if self._stops:
                self.is_active = not self._stops()
                return True
            self.is_active = number < self._last_line
            return number <= self._last_line or not isinstance(self._last, Line)
        if self._first_line is None:
            return bool(self._starts()) and self._start(number)
        # The first line may have been passed by n, N or d.
        return number >= self._first_line and not self._has_started and self._start(number)

    def _start(self, number: int) -> bool:
        self._has_started = True
        match self._last:
            case Line(last_line):
                self._last_line = last_line
                if number > last_line and not self._starts():
                    return False
            case Following(lines):
                self._last_line = number + lines
            case Multiple(of):
                self._last_line = number + (of - number % of if of else 0)
        if self._stops:
            self.is_active = isinstance(self._last, Matching) or not self._stops()
        else:
            self.is_active = number < self._last_line
        return True

    def _reset(self) -> None:
        self._has_started = self.is_active = self._first_line == 0
