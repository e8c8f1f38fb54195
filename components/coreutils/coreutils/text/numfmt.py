"""numfmt."""

import math
import re
from collections.abc import Callable
from fractions import Fraction

from unixkit.errors import CommandError
from unixkit.main import command, warn
from unixkit.options import Arguments, parse_integer, parse_size
from unixkit.streams import Input, decode, stdout

from coreutils.text.common import line_end
from coreutils.text.cut import parse_ranges

_PREFIXES = "KMGTPEZY"
_NUMBER = re.compile(r"[ \t]*(-?(?:[0-9]{1,40}|(?=\.))(?:\.([0-9]{1,40}))?)(?<=[0-9]) *(?:([KMGTPEZY])(i?))?")
_FORMAT = re.compile(r"((?:[^%]|%%)*)%(['0 ]*)(-?[0-9]{0,4})(?:\.([0-9]{0,2}))?f((?:[^%]|%%)*)")
_FIELD = re.compile(r"([ \t]*[^ \t]+)[ \t]?")
_ROUNDINGS: dict[str, Callable[[Fraction], int]] = {
    "up": math.ceil,
    "down": math.floor,
    "from-zero": lambda value: math.ceil(value) if value > 0 else math.floor(value),
    "towards-zero": math.trunc,
    "nearest": lambda value: math.trunc(value + Fraction(1 if value > 0 else -1, 2)),
}
_INVALID_NUMBER = 2


@command()
def numfmt(args: Arguments) -> int:
    """Usage: numfmt [OPTION]... [NUMBER]...
    Convert numbers, or fields of standard input, to or from forms such as 1.5K.

          --from=UNIT        how to read suffixes: none, auto, si (K is 1000), iec (1024) or iec-i (Ki)
          --to=UNIT          how to print them: none, si, iec or iec-i
          --from-unit=N      multiply by N
          --to-unit=N        divide by N
          --round=METHOD     up, down, from-zero, towards-zero or nearest
          --suffix=TEXT      what follows each number
          --format=FORMAT    print with printf's %f
          --padding=N        pad to N columns, on the right if N is negative
          --grouping         has no effect in this locale
          --field=LIST       convert these fields, if not the first
      -d, --delimiter=CHAR   what separates fields, if not blanks
          --header[=N]       leave the first N lines as they are
          --invalid=MODE     on a bad number: abort, fail, warn or ignore
      -z, --zero-terminated  lines end with NUL
    """
    converter = _Converter(args)
    fields = parse_ranges("1-" if args.get("--field") == "-" else args.get("--field", "1"), "field")
    headers = (
        parse_integer(args.get("--header") or "1", "header value", minimum=1) if "--header" in args else 0
    )
    delimiter, end = args.get("-d"), line_end(args)
    if delimiter is not None and len(delimiter) != 1:
        raise CommandError("the delimiter must be a single character")
    for number, line in enumerate(args.operands or map(decode, Input("-").lines(end)), 1):
        if number > headers or args.operands:
            words = line.split(delimiter) if delimiter else _FIELD.findall(line) or [line]
            for part in fields:
                for index in range(len(words))[part]:
                    keeps_width = not delimiter and (index > 0 or words[index][:1] in " \t")
                    words[index] = converter.convert(words[index], len(words[index]) if keeps_width else 0)
            line = (delimiter or " ").join(words)
        stdout.print(line, end=end.decode())
    return converter.status


class _Converter:
    def __init__(self, args: Arguments) -> None:
        self._source = args.choice("--from", ("none", "auto", "si", "iec", "iec-i"), "none")
        self._target = args.choice("--to", ("none", "si", "iec", "iec-i"), "none")
        self._round = _ROUNDINGS[args.choice("--round", _ROUNDINGS, "from-zero")]
        self._on_invalid = args.choice("--invalid", ("abort", "fail", "warn", "ignore"), "abort")
        self._suffix = args.get("--suffix", "")
        self._factor = Fraction(_unit(args.get("--from-unit", "1")), _unit(args.get("--to-unit", "1")))
        layout = _FORMAT.fullmatch(args.get("--format", "%f"))
        if not layout:
            raise CommandError(f"format '{args.get('--format')}' must have one %f directive")
        self._before, self._after = layout[1].replace("%%", "%"), layout[5]
        width = int(layout[3].rstrip("-") or 0)
        self._zeros = width if "0" in layout[2] and width > 0 else 0
        self._padding = (width - self._zeros) or parse_integer(
            args.get("--padding", "0"), "padding value", minimum=None
        )
        self._precision = None if layout[4] is None else int(layout[4] or 0)
        self.status = 0

    def convert(self, text: str, width: int) -> str:
        try:
            shown = self._show(*self._read(text.removesuffix(self._suffix))) + self._suffix
        except CommandError as error:
            if self._on_invalid == "abort":
                raise
            if self._on_invalid != "ignore":
                warn(str(error))
            self.status = _INVALID_NUMBER if self._on_invalid == "fail" else 0
            return text
        width = self._padding or width
        return self._before + (shown.rjust(width) if width > 0 else shown.ljust(-width)) + self._after

    def _read(self, text: str) -> tuple[Fraction, int]:
        """The value, and how many decimal places it was given with."""
        match = _NUMBER.fullmatch(text)
        if not match:
            raise CommandError(f"invalid number: '{text.strip()}'", _INVALID_NUMBER)
        number, decimals, prefix, binary = match.groups("")
        if not prefix:
            return Fraction(number) * self._factor, len(decimals)
        if self._source == "none":
            raise CommandError(
                f"rejecting suffix in input: '{text}' (consider using --from)", _INVALID_NUMBER
            )
        if self._source != "auto" and bool(binary) != (self._source == "iec-i"):
            raise CommandError(f"invalid suffix in input: '{text}'", _INVALID_NUMBER)
        base = 1024 if binary or self._source == "iec" else 1000
        return Fraction(number) * base ** (_PREFIXES.index(prefix) + 1) * self._factor, 0

    def _show(self, value: Fraction, places: int) -> str:
        if self._target == "none":
            places = places if self._precision is None else self._precision
            return self._decimal(self._rounded(value, places), places)
        base, power = 1000 if self._target == "si" else 1024, 0
        while abs(value) >= base:
            value, power = value / base, power + 1
        value = self._rounded(
            value, int(abs(value) < 10) if self._precision is None else min(3 * power, self._precision)
        )
        if abs(value) >= base:
            value, power = value / base, power + 1
        if power > len(_PREFIXES):
            raise CommandError("value too large to be printed", _INVALID_NUMBER)
        places = int(power > 0 and abs(value) < 10) if self._precision is None else self._precision
        unit = _PREFIXES[power - 1] + ("i" if self._target == "iec-i" else "") if power else ""
        return self._decimal(value, places) + unit

    def _rounded(self, value: Fraction, places: int) -> Fraction:
        return Fraction(self._round(value * 10**places), 10**places)

    def _decimal(self, value: Fraction, places: int) -> str:
        whole, part = divmod(abs(round(value * 10**places)), 10**places)
        return f"{'-' * (value < 0)}{whole}{f'.{part:0{places}}' * bool(places)}".zfill(self._zeros)


def _unit(text: str) -> int:
    """Here K is 1000 and Ki is 1024."""
    size = parse_size(text if text[-1:].isdigit() else text + "B", "unit size")
    if not size:
        raise CommandError(f"invalid unit size: '{text}'")
    return size
