"""tr. As in GNU's, a character is a byte."""

import re
import string
from collections.abc import Callable
from dataclasses import dataclass, field

from unixkit.errors import CommandError, UsageError
from unixkit.main import command
from unixkit.options import Arguments
from unixkit.streams import Input, encode, stdout

_ALL = bytes(range(256))
_CLASSES = {
    name: bytes(sorted(members.encode()))
    for name, members in {
        b"alnum": string.ascii_letters + string.digits,
        b"alpha": string.ascii_letters,
        b"blank": " \t",
        b"cntrl": _ALL[:32].decode() + "\x7f",
        b"digit": string.digits,
        b"graph": _ALL[33:127].decode(),
        b"lower": string.ascii_lowercase,
        b"print": _ALL[32:127].decode(),
        b"punct": string.punctuation,
        b"space": string.whitespace,
        b"upper": string.ascii_uppercase,
        b"xdigit": string.hexdigits,
    }.items()
}
_ESCAPES = dict(zip(b"abfnrtv", b"\a\b\f\n\r\t\v", strict=True))
_CHAR = rb"(?:\\[0-3][0-7][0-7]|\\[0-7][0-7]?|\\.|.)"
_ITEM = re.compile(
    rb"\[:(?P<name>[^]]*?):]|\[=(?P<equal>%b)=]|\[(?P<repeated>%b)\*(?P<times>[0-9]{0,9})]"
    rb"|(?P<low>(?>%b))(?:-(?P<high>%b))?" % ((_CHAR,) * 4),
    re.DOTALL,
)
_MAX_REPEAT = 1 << 16


@dataclass
class _Set:
    members: bytearray = field(default_factory=bytearray)
    classes: list[bytes] = field(default_factory=list)
    filler: tuple[int, int] | None = None  # Where `[c*]` stands, and its byte.


@command(permute=False)
def tr(args: Arguments) -> None:
    r"""Usage: tr [OPTION]... SET1 [SET2]
    Replace the bytes of SET1 with those of SET2, or delete them, or squeeze runs of them.

      -c, -C, --complement   use all the bytes that aren't in SET1
      -d, --delete           delete the bytes of SET1
      -s, --squeeze-repeats  print one byte for each run of a byte from the last set
      -t, --truncate-set1    cut SET1 to the length of SET2

    A set may hold \n, \t, \NNN in octal, a range such as a-z, and a class such as [:digit:].
    In SET2, [c*N] is N times c, and [c*] is as many as are needed.
    """
    deleting, squeezing = "-d" in args, "-s" in args
    operands = args.expect(2 if deleting == squeezing else 1, 1 if deleting and not squeezing else 2)
    first, *others = map(_parse_set, operands)
    if first.filler:
        raise CommandError("the [c*] repeat construct may not appear in string1")
    last = chosen = _ALL.translate(None, first.members) if "-c" in args else bytes(first.members)
    table = None
    if others and not deleting:
        last = _replacements(others[0], len(chosen), truncate="-t" in args)
        table = bytes.maketrans(chosen[: len(last)], last[: len(chosen)])
    elif others:
        last = bytes(others[0].members)
    squeeze = _squeezer(set(last)) if squeezing and last else None
    for block in Input("-").blocks():
        block = block.translate(table, chosen if deleting else b"")
        stdout.write(squeeze(block) if squeeze else block)


def _parse_set(text: str) -> _Set:
    parsed = _Set()
    for item in _ITEM.finditer(encode(text)):
        if item["low"]:
            low, high = _byte(item["low"]), _byte(item["high"] or item["low"])
            if high < low:
                raise CommandError(
                    f"range-endpoints of '{chr(low)}-{chr(high)}' are in reverse collating sequence order"
                )
            parsed.members += _ALL[low : high + 1]
        elif item["equal"]:
            parsed.members.append(_byte(item["equal"]))
        elif item["repeated"]:
            _add_repeat(parsed, _byte(item["repeated"]), item["times"].decode())
        elif item["name"] in _CLASSES:
            parsed.members += _CLASSES[item["name"]]
            parsed.classes.append(item["name"])
        else:
            raise CommandError(f"invalid character class '{item['name'].decode(errors='replace')}'")
    return parsed


def _add_repeat(parsed: _Set, byte: int, times: str) -> None:
    try:
        count = int(times or "0", 8 if times.startswith("0") else 10)
    except ValueError:
        raise CommandError(f"invalid repeat count '{times}' in [c*n] construct") from None
    if count:
        parsed.members += bytes([byte]) * min(count, _MAX_REPEAT)
    elif parsed.filler:
        raise CommandError("only one [c*] repeat construct may appear in string2")
    else:
        parsed.filler = len(parsed.members), byte


def _byte(spelling: bytes) -> int:
    if len(spelling) == 1:
        return spelling[0]
    return int(spelling[1:], 8) if spelling[1] in b"01234567" else _ESCAPES.get(spelling[1], spelling[1])


def _replacements(second: _Set, length: int, *, truncate: bool) -> bytes:
    if set(second.classes) - {b"lower", b"upper"}:
        raise CommandError(
            "when translating, the only character classes that may appear in\nstring2 are 'upper' and 'lower'"
        )
    members = bytes(second.members)
    if second.filler:
        position, byte = second.filler
        members = members[:position] + bytes([byte]) * (length - len(members)) + members[position:]
    if truncate or not length:
        return members
    if not members:
        raise UsageError("when not truncating set1, string2 must be non-empty")
    return members.ljust(length, members[-1:])


def _squeezer(squeezed: set[int]) -> Callable[[bytes], bytes]:
    singles = [bytes([byte]) for byte in squeezed]
    previous = b""

    def squeeze(block: bytes) -> bytes:
        nonlocal previous
        if previous and previous[0] in squeezed:
            block = block.lstrip(previous)
        previous = block[-1:] or previous
        for single in singles:
            while len(shorter := block.replace(single * 2, single)) < len(block):
                block = shorter
        return block

    return squeeze
