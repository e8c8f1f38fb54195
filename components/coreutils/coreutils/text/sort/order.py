"""Keys, and the order that they define.

The kernel sorts by text and by decimal numbers. For the other kinds of key, lines become Latin-1 strings,
which keep the order of their bytes, and each key works on a whole list of them at once.
"""

import os
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, compress, repeat
from operator import ne
from typing import Any, NamedTuple, Self

import kernels
from unixkit.errors import CommandError
from unixkit.options import Arguments
from unixkit.streams import Input, encode

from coreutils.text.sort import values

_MODIFIERS = "bdfghiMnRrV"
_SORT_WORDS = {
    "general-numeric": "g",
    "human-numeric": "h",
    "month": "M",
    "numeric": "n",
    "random": "R",
    "version": "V",
}
_POSITION = re.compile(rf"([0-9]{{1,9}})(?:\.([0-9]{{1,9}}))?([{_MODIFIERS}]*)")
_SAMPLE_SIZE = 2048
_MAX_UNROLLED = 12  # `re` runs a sequence faster than a repeated group.
_MAX_FIELD = 1 << 16


class _Position(NamedTuple):
    field: int
    byte: int
    skips_blanks: bool


_LINE_START, _LINE_END = _Position(1, 1, False), _Position(0, 0, False)


@dataclass(frozen=True)
class _Key:
    start: _Position
    stop: _Position | None
    modifiers: frozenset[str]
    separator: str | None
    end: str
    seed: bytes

    def values(self, lines: list[str]) -> list[Any]:
        """For each line, something that Python orders as this key should."""
        return values.comparable(self._texts(lines), self.modifiers, self.seed)

    def _texts(self, lines: list[str]) -> list[str]:
        start, stop = self.start, self.stop
        if start == _LINE_START and stop is None:
            return lines
        if self.separator and (start.byte, start.skips_blanks) == (1, False) and not (stop and stop.byte):
            chosen = slice(start.field - 1, stop.field if stop else None)
            rows = map(str.split, lines, repeat(self.separator), repeat(stop.field if stop else start.field))
            return list(map(self.separator.join, map(list.__getitem__, rows, repeat(chosen))))
        found = self._pattern.findall(self.end.join(lines) + self.end)
        return found if self._pattern.groups == 1 else [through[len(before) :] for before, through in found]

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """Matches a line. It captures the key, or else all before the key and all through its end."""
        start, stop = self.start, self.stop
        rest = f"[^{self.end}]*+"
        if stop is None:
            return re.compile(f"{self._up_to(start, start.byte - 1)}({rest}){self.end}")
        if start.byte == 1 and not stop.byte and stop.field >= start.field:
            key = self._fields(stop.field - start.field) + self._field
            return re.compile(f"{self._up_to(start, 0)}({key}){rest}{self.end}")
        through = self._up_to(stop, stop.byte) if stop.byte else self._fields(stop.field - 1) + self._field
        return re.compile(f"(?=({self._up_to(start, start.byte - 1)}))({through}){rest}{self.end}")

    def _up_to(self, position: _Position, offset: int) -> str:
        blanks = self._blanks if position.skips_blanks else ""
        return self._fields(position.field - 1) + blanks + (f"[^{self.end}]{{0,{offset}}}" if offset else "")

    def _fields(self, count: int) -> str:
        one = f"{self._field}{re.escape(self.separator)}?" if self.separator else self._field
        return one * count if count < _MAX_UNROLLED else f"(?:{one}){{{count}}}"

    @property
    def _field(self) -> str:
        if self.separator:
            return f"[^{re.escape(self.separator)}{self.end}]*+"
        return rf"{self._blanks}[^ \t\n{self.end}]*+"

    @property
    def _blanks(self) -> str:
        return r"[ \t]*+" if self.end == "\n" else r"[ \t\n]*+"


@dataclass(frozen=True)
class Order:
    keys: list[_Key]
    end: bytes
    separator: str | None
    reverse: bool
    unique: bool
    compares_whole_lines: bool
    """Whether the whole line settles what the keys leave equal."""

    @classmethod
    def from_arguments(cls, args: Arguments, end: bytes) -> Self:
        defaults = {name[1] for name, _ in args.given if name[1] in _MODIFIERS}
        if "--sort" in args:
            defaults.add(_SORT_WORDS[args.choice("--sort", _SORT_WORDS, "numeric")])
        specs = args.all("-k") or (["1"] if defaults - {"r"} else [])
        separator = _separator(args)
        seed = _seed(args) if "R" in defaults or "R" in "".join(specs) else b""
        keys = [_Key(*_parse_key(spec, defaults), separator, end.decode(), seed) for spec in specs]
        return cls(
            keys, end, separator, "-r" in args, "-u" in args, not keys or not ("-u" in args or "-s" in args)
        )

    def split(self, block: bytes) -> list[str]:
        return block.decode("latin-1").split(self.end.decode())[:-1]

    def join(self, lines: list[str]) -> bytes:
        return self.end.decode().join([*lines, ""]).encode("latin-1")

    def sorted(self, block: bytes) -> bytes:
        """The lines in order. Each has its end."""
        if any(key.modifiers - {"b", "n", "r"} for key in self.keys):
            return self.join(self._sorted_with_repeats(self.split(block)))
        keys: list[kernels.Key] = [
            (key.start, key.stop or _LINE_END, "n" in key.modifiers, "r" in key.modifiers)
            for key in self.keys
        ]
        if self.compares_whole_lines:
            keys.append((_LINE_START, _LINE_END, False, self.reverse))
        return kernels.sort(block, self.end, keys, (self.separator or "").encode("latin-1"), self.unique)

    def compare(self, first: str, second: str) -> int:
        for key in self.keys:
            one, other = key.values([first, second])
            if one != other:
                return -1 if (one < other) != ("r" in key.modifiers) else 1
        if first == second or not self.compares_whole_lines:
            return 0
        return -1 if (first < second) != self.reverse else 1

    def _sorted_with_repeats(self, lines: list[str]) -> list[str]:
        if (self.unique or self.compares_whole_lines) and _has_many_repeats(lines):
            counts = Counter(lines)
            distinct = self._sorted(list(counts))
            if self.unique:
                return distinct
            return list(chain.from_iterable(map(repeat, distinct, map(counts.__getitem__, distinct))))
        return self._sorted(lines)

    def _sorted(self, lines: list[str]) -> list[str]:
        if not lines:
            return lines
        # Sorting is stable, so sort by what matters least first.
        if self.compares_whole_lines:
            lines.sort(reverse=self.reverse)
        for key in reversed(self.keys):
            lines.sort(key=partial(next, iter(key.values(lines))), reverse="r" in key.modifiers)
        if not self.unique:
            return lines
        compared = list(zip(*(key.values(lines) for key in self.keys), strict=True))
        return list(compress(lines, map(ne, compared, chain([None], compared))))


def _has_many_repeats(lines: list[str]) -> bool:
    """If so, counting the lines and sorting one of each is faster."""
    if len(lines) < 2 * _SAMPLE_SIZE:
        return False
    sample = lines[:: len(lines) // _SAMPLE_SIZE]
    repeats = len(sample) - len(set(sample))
    # n lines drawn from d distinct ones hold about n²/2d repeats. Ask for four copies of each.
    return repeats > len(sample) // 2 or repeats * len(lines) > 2 * len(sample) ** 2


def _parse_key(spec: str, defaults: set[str]) -> tuple[_Position, _Position | None, frozenset[str]]:
    matches = [_POSITION.fullmatch(part) for part in spec.split(",", 1)]
    parts = [match.groups("") for match in matches if match]
    if len(parts) < len(matches):
        raise CommandError(f"invalid field specification '{spec}'")
    if any(int(field) == 0 for field, _, _ in parts):
        raise CommandError(f"field number is zero: invalid field specification '{spec}'")
    if int(parts[0][1] or 1) == 0:
        raise CommandError(f"character offset is zero: invalid field specification '{spec}'")
    own = "".join(letters for _, _, letters in parts)
    modifiers = frozenset(own or defaults)
    kinds = [group for group in ("g", "h", "M", "n", "diRV") if not modifiers.isdisjoint(group)]
    if len(kinds) > 1:
        raise CommandError(f"options '-{''.join(sorted(modifiers - {'b', 'r'}))}' are incompatible")
    start, *stop = (
        _Position(min(int(field), _MAX_FIELD), int(byte or index == 0), "b" in (letters if own else defaults))
        for index, (field, byte, letters) in enumerate(parts)
    )
    return start, stop[0] if stop else None, modifiers


def _separator(args: Arguments) -> str | None:
    given = {"\0" if text == "\\0" else encode(text).decode("latin-1") for text in args.all("-t")}
    if len(given) > 1:
        raise CommandError("incompatible tabs")
    separator = given.pop() if given else None
    if separator is not None and len(separator) != 1:
        raise CommandError(f"multi-character tab '{args.get('-t')}'" if separator else "empty tab")
    return separator


def _seed(args: Arguments) -> bytes:
    name = args.get("--random-source")
    if name is None:
        return os.urandom(16)
    with Input(name) as source:
        return source.read(16)
