"""Comparison, and the built-in functions on strings and arrays."""

import re
from collections.abc import Callable, Iterator
from functools import cmp_to_key
from typing import Any

from awk_command.runtime import arrays, numbers, splitting, substitution
from awk_command.runtime.arrays import Array
from awk_command.runtime.formatting import Formatter
from awk_command.runtime.record import Record
from awk_command.runtime.regexes import Regex, compile_regex
from awk_command.runtime.values import UNSET, Input, Value, as_number, to_integer, to_number


class Library:
    def __init__(self, names: dict[str, Any], formatter: Formatter, record: Record) -> None:
        self.ignore_case = False
        self.reads_csv = False
        self._names = names
        self._record = record
        self._to_text = formatter.to_text
        generator = numbers.RandomNumbers()
        self.functions: dict[str, Callable[..., Value]] = {
            **numbers.FUNCTIONS,
            "asort": self._asort,
            "asorti": self._asorti,
            "gensub": self._gensub,
            "index": self._index,
            "isarray": lambda value: float(isinstance(value, Array)),
            "length": lambda value: float(len(value if isinstance(value, Array) else self._to_text(value))),
            "match": self._match,
            "patsplit": self._patsplit,
            "rand": generator.rand,
            "split": self.split,
            "sprintf": formatter.sprintf,
            "srand": generator.srand,
            "substr": _substr,
            "tolower": str.lower,
            "toupper": _toupper,
            "typeof": _typeof,
        }

    def regex(self, source: str) -> Regex:
        return compile_regex(source, self.ignore_case)

    def compare(self, relation: Callable[[Any, Any], bool], left: Value, right: Value) -> bool:
        first = left if type(left) is float else as_number(left)
        second = right if type(right) is float else as_number(right)
        if first is not None and second is not None:
            return relation(first, second)
        return relation(self._folded(left), self._folded(right))

    def _folded(self, value: Value) -> str:
        return self._to_text(value).lower() if self.ignore_case else self._to_text(value)

    def _index(self, text: str, part: str) -> float:
        return (text.lower().find(part.lower()) if self.ignore_case else text.find(part)) + 1.0

    def _match(self, text: str, regex: Regex, groups: Array | None = None) -> float:
        match = regex.search(text)
        start, length = (match.start() + 1.0, float(len(match[0]))) if match else (0.0, -1.0)
        self._names.update(v_RSTART=start, v_RLENGTH=length)
        if groups is None:
            return start
        groups.clear()
        separator = self._to_text(self._names["v_SUBSEP"])
        for number in range(regex.groups + 1):
            if match and match[number] is not None:
                groups[str(number)] = Input(match[number])
                groups[f"{number}{separator}start"] = match.start(number) + 1.0
                groups[f"{number}{separator}length"] = float(len(match[number]))
        return start

    def _gensub(self, regex: Regex, replacement: str, which: Value, text: str | None = None) -> str:
        occurrence = None if self._to_text(which)[:1] in ("g", "G") else max(to_integer(to_number(which)), 1)
        return substitution.gensub(
            regex, replacement, self._record.text() if text is None else text, occurrence
        )

    def split(
        self, text: str, array: Array, how: str | Regex | None = None, gaps: Array | None = None
    ) -> float:
        if how is None and self.reads_csv:
            return array.refill(map(Input, splitting.by_commas(text) if text else []))
        how = self._to_text(self._names["v_FS"]) if how is None else how
        if gaps is not None:
            self._find_gaps(text, how, gaps)
        splitter = (
            splitting.by_separator(how, self.regex) if isinstance(how, str) else splitting.by_regex(how)
        )
        return array.refill(map(Input, splitter(text) if text else []))

    def _find_gaps(self, text: str, how: str | Regex, gaps: Array) -> None:
        if how == " ":
            _fill_from_zero(gaps, splitting.around(splitting.WORD, text)[0])
            for key in [key for key, gap in gaps.items() if not gap]:
                del gaps[key]
            return
        if isinstance(how, str):
            how = self.regex(how if len(how) > 1 else re.escape(how))
        gaps.refill(map(Input, splitting.around(how, text)[1]))

    def _patsplit(
        self, text: str, array: Array, regex: Regex | None = None, gaps: Array | None = None
    ) -> float:
        regex = regex or self.regex(self._to_text(self._names["v_FPAT"]))
        if gaps is not None:
            _fill_from_zero(gaps, splitting.around(regex, text)[0])
        return array.refill(map(Input, splitting.by_content(regex, text) if text else []))

    def keys(self, array: Array) -> Iterator[Input]:
        """Most subscripts come from fields or counters, so one that looks like a number compares as one."""
        return map(Input, self._ordered(array, self._to_text(self._names["v_PROCINFO"].get("sorted_in", ""))))

    def _ordered(self, array: Array, order: str) -> list[str]:
        if order in ("", "@unsorted"):
            return arrays.natural_order(array)
        if function := self._names.get(f"f_{order}"):

            def compare(left: str, right: str) -> Any:
                return to_number(function(Input(left), array[left], Input(right), array[right]))

            return sorted(arrays.natural_order(array), key=cmp_to_key(compare))
        return arrays.named_order(array, order, self._folded)

    def _asort(self, array: Array, result: Array | None = None, order: str = "") -> float:
        values = [array[key] for key in self._ordered(array, order or "@val_type_asc")]
        return (array if result is None else result).refill(values)

    def _asorti(self, array: Array, result: Array | None = None, order: str = "") -> float:
        keys = self._ordered(array, order or "@ind_str_asc")
        return (array if result is None else result).refill(map(Input, keys))


def _fill_from_zero(array: Array, texts: list[str]) -> None:
    array.clear()
    array.update((str(number), Input(text)) for number, text in enumerate(texts))


def _substr(text: str, start: float, length: float | None = None) -> str:
    """As in gawk, a start before the text counts as 1, and doesn't shorten the result."""
    offset = to_integer(start) - 1 if start >= 1.0 else 0
    if length is None:
        return text[offset:]
    return text[offset : offset + to_integer(length)] if length >= 1.0 else ""


def _toupper(text: str) -> str:
    upper = text.upper()
    if len(upper) == len(text):
        return upper
    return "".join(letter if len(letter.upper()) > 1 else letter.upper() for letter in text)


def _typeof(value: Any) -> str:
    if value is UNSET:
        return "untyped"
    if type(value) is Input:
        return "string" if as_number(value) is None else "strnum"
    return {Array: "array", float: "number"}.get(type(value), "string")
