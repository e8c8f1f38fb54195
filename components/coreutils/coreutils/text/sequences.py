"""seq, yes, shuf and factor."""

import decimal
import math
import os
import random
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import count, islice

from unixkit.errors import CommandError, UsageError
from unixkit.main import command, report
from unixkit.options import Arguments, parse_integer
from unixkit.streams import BLOCK_SIZE, Input, Output, decode, encode, read_file, split_lines, stdout

from coreutils.text.common import line_end

_BATCH = 8192
_THREE_DIGITS = [f"{number:03}" for number in range(1000)]
_DECIMAL = re.compile(
    r"\s*[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]{1,3})?|inf(?:inity)?)", re.IGNORECASE
)
_FORMAT = re.compile(r"((?:[^%]|%%)*)%([-+#0 ']*)([0-9]{0,6}(?:\.[0-9]{0,6})?)L?([eEfFgG])((?:[^%]|%%)*)")
_EXACT = decimal.Context(prec=4000, traps=[])
_RANGE = re.compile(r"([0-9]{1,19})-([0-9]{1,19})")
_WITNESSES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41)


@command(permute=False, negative_numbers=True)
def seq(args: Arguments) -> None:
    """Usage: seq [OPTION]... [FIRST [STEP]] LAST
    Print the numbers from FIRST to LAST.

      -f, --format=FORMAT     print them with printf's %e, %f or %g
      -s, --separator=STRING  what to put between them, if not a newline
      -w, --equal-width       pad them with zeros
    """
    *leading, last = map(_number, args.expect(1, 3))
    first, step = [*leading, Decimal(1), Decimal(1)][:2]
    if not step:
        raise UsageError(f"invalid Zero increment value: '{args.operands[1]}'")
    if not (first.is_finite() and step.is_finite()):
        raise UsageError("only the last number may be infinite")
    if "-f" in args and "-w" in args:
        raise UsageError("format string may not be specified when printing equal width strings")
    # Count in whole units of the last decimal place, so that no error builds up.
    places = max(0, -int(first.as_tuple().exponent), -int(step.as_tuple().exponent))
    start, stride = (int(number.scaleb(places, _EXACT)) for number in (first, step))
    units: Iterable[int] = count(start, stride) if (last > 0) == (step > 0) else ()
    if last.is_finite():
        limit = last.scaleb(places, _EXACT)
        units = range(start, math.floor(limit) + 1 if step > 0 else math.ceil(limit) - 1, stride)
    width = _equal_width(args.operands, (first, last), places) if "-w" in args else 0
    separator = args.get("-s", "\n")
    if (template := args.get("-f")) is not None:
        template = _float_template(template)
        texts: Iterator[str] = (template % float(Decimal(unit).scaleb(-places)) for unit in units)
    elif places:
        texts = (f"{Decimal(unit).scaleb(-places, _EXACT):0{width or 1}.{places}f}" for unit in units)
    elif (
        isinstance(units, range) and stride == 1 and start >= 0 and not width and units.stop - start > _BATCH
    ):
        return _print_separated(_by_thousands(units, separator), separator, 32)
    else:
        texts = map(f"%0{width}d".__mod__, units)
    return _print_separated(texts, separator, _BATCH)


def _by_thousands(numbers: range, separator: str) -> Iterator[str]:
    """Runs of the numbers as text. A thousand that share their first digits take one `join`."""
    first, last = numbers.start // 1000 + 1, numbers.stop // 1000
    yield separator.join(map(str, range(numbers.start, first * 1000)))
    for thousands in map(str, range(first, last)):
        yield thousands + (separator + thousands).join(_THREE_DIGITS)
    yield from map(str, range(last * 1000, numbers.stop))


def _equal_width(words: list[str], bounds: tuple[Decimal, Decimal], places: int) -> int:
    """That of the wider bound, with any zeros that it was typed with."""
    typed = [
        len(word) + (places and places + 1) for word in (words[0], words[-1]) if word.lstrip("-").isdecimal()
    ]
    return max(typed + [len(f"{bound:.{places}f}") for bound in bounds if bound.is_finite()])


def _number(text: str) -> Decimal:
    if len(text) < 1000 and _DECIMAL.fullmatch(text):
        return Decimal(text)
    if re.fullmatch(r"[-+]?0[xX][0-9a-fA-F]{1,100}", text):
        return Decimal(int(text, 16))
    raise UsageError(f"invalid floating point argument: '{text}'")


def _float_template(template: str) -> str:
    match = _FORMAT.fullmatch(template)
    if not match:
        raise CommandError(f"format '{template}' must have exactly one %e, %f or %g directive")
    before, flags, size, conversion, after = match.groups()
    return before + "%" + flags.replace("'", "") + size + conversion + after


def _print_separated(texts: Iterator[str], separator: str, at_once: int) -> None:
    lead = None
    while batch := list(islice(texts, at_once)):
        stdout.print((lead or "") + separator.join(batch), end="")
        lead = separator
    if lead is not None:
        stdout.print()


@command()
def yes(args: Arguments) -> None:
    """Usage: yes [WORD]...
    Print the words, or y, for ever.
    """
    block = encode(" ".join(args.operands or ["y"]) + "\n")
    while True:
        stdout.write(block)
        if len(block) < BLOCK_SIZE // 4:
            block *= 2


@command()
def shuf(args: Arguments) -> None:
    """Usage: shuf [OPTION]... [FILE]
    Print the lines in a random order.

      -e, --echo                the operands are the lines
      -i, --input-range=LO-HI   the numbers from LO to HI are the lines
      -n, --head-count=COUNT    print at most COUNT lines
      -r, --repeat              let lines come again, without end unless there is -n
      -o, --output=FILE         write to FILE, which may be the input
          --random-source=FILE  take the seed from FILE
      -z, --zero-terminated     lines end with NUL
    """
    end = line_end(args)
    if "-e" in args and "-i" in args:
        raise UsageError("cannot combine -e and -i options")
    lines: Sequence[bytes] = []
    if "-i" in args:
        args.expect(0, 0)
        numbers = _input_range(args.get("-i", ""))
    else:
        lines = list(map(encode, args.operands)) if "-e" in args else _read_lines(args)
        numbers = range(len(lines))
    limit = min((parse_integer(text, "line count") for text in args.all("-n")), default=None)
    picks = _draw(numbers, limit, _generator(args), repeats="-r" in args)
    chosen = map(b"%d".__mod__ if "-i" in args else lines.__getitem__, picks)
    target = args.get("-o")
    output = stdout if target is None else Output.create(target)
    while batch := list(islice(chosen, _BATCH)):
        output.write_lines(batch, end)
    output.flush()


def _read_lines(args: Arguments) -> list[bytes]:
    args.expect(0, 1)
    return split_lines(read_file(args.files[0]), line_end(args))


def _input_range(text: str) -> range:
    match = _RANGE.fullmatch(text)
    if not match or int(match[1]) > int(match[2]) + 1:
        raise CommandError(f"invalid input range: '{text}'")
    return range(int(match[1]), int(match[2]) + 1)


def _generator(args: Arguments) -> random.Random:
    name = args.get("--random-source")
    if name is None:
        return random.Random(os.urandom(16))
    with Input(name) as source:
        return random.Random(source.read(64))


def _draw(numbers: range, limit: int | None, generator: random.Random, *, repeats: bool) -> Iterator[int]:
    size = numbers.stop - numbers.start  # `len` has a limit.
    if repeats:
        if not size and limit != 0:
            raise CommandError("no lines to repeat")
        return (numbers[generator.randrange(size)] for _ in (count() if limit is None else range(limit)))
    if limit is None or limit > size // 4:
        return iter(sorted(numbers, key=lambda _: generator.random())[:limit])
    drawn: dict[int, None] = {}
    while len(drawn) < limit:
        drawn[numbers[generator.randrange(size)]] = None
    return iter(drawn)


@command()
def factor(args: Arguments) -> None:
    """Usage: factor [NUMBER]...
    Print the prime factors of each number, or of those on standard input.
    """
    words = args.operands or (word for line in Input("-").lines() for word in decode(line).split())
    for word in words:
        digits = word.lstrip().removeprefix("+")
        if digits.isascii() and digits.isdigit() and len(digits) < 1000:
            stdout.print(" ".join([f"{int(digits)}:", *map(str, sorted(_prime_factors(int(digits))))]))
        else:
            report(f"'{word}' is not a valid positive integer")


def _prime_factors(number: int) -> Iterator[int]:
    for prime in _WITNESSES:
        while number and number % prime == 0:
            yield prime
            number //= prime
    pending = [number] if number > 1 else []
    while pending:
        number = pending.pop()
        if _is_prime(number):
            yield number
        else:
            divisor = _find_divisor(number)
            pending += [divisor, number // divisor]


def _is_prime(number: int) -> bool:
    """The Miller-Rabin test, for a number with no small factor. It is certain up to 3e24."""
    twos = ((number - 1) & (1 - number)).bit_length() - 1
    odd = (number - 1) >> twos
    return number < _WITNESSES[-1] ** 2 or all(
        pow(witness, odd, number) == 1
        or any(pow(witness, odd << turn, number) == number - 1 for turn in range(twos))
        for witness in _WITNESSES
    )


def _find_divisor(composite: int) -> int:
    """Pollard's rho method."""
    offset, divisor = 0, composite
    while divisor == composite:
        offset += 1
        slow, fast, divisor = 2, 2, 1
        while divisor == 1:
            slow = (slow * slow + offset) % composite
            fast = ((fast * fast + offset) ** 2 + offset) % composite
            divisor = math.gcd(slow - fast, composite)
    return divisor
