"""base64, base32 and iconv."""

import base64
import binascii
import codecs
import string
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from unixkit.errors import CommandError
from unixkit.main import Command, command, for_each_input
from unixkit.options import Arguments
from unixkit.streams import Input, Output, regroup, stdout

_LOOKALIKES = {
    0x2018: "'", 0x2019: "'", 0x201C: '"', 0x201D: '"', 0x2013: "-", 0x2014: "--", 0x20AC: "EUR",
    0xDF: "ss", 0xC6: "AE", 0xE6: "ae", 0xD8: "O", 0xF8: "o", 0x141: "L", 0x142: "l", 0xA9: "(C)",
}  # fmt: skip


@dataclass(frozen=True)
class _Base:
    name: str
    alphabet: str
    group_bytes: int
    group_digits: int
    encode: Callable[[bytes], bytes]
    decode: Callable[[bytes], bytes]


def _base_command(base: _Base) -> Command:
    garbage = bytes(range(256)).translate(None, base.alphabet.encode() + b"=")

    def run(args: Arguments) -> None:
        args.expect(0, 1)
        width = args.integer("-w", 76, "wrap size")
        with Input(args.files[0]) as source:
            if "-d" in args:
                ignored = garbage if "-i" in args else b"\n"
                _decode((block.translate(None, ignored) for block in source.blocks()), base)
            else:
                _wrap(map(base.encode, regroup(source.blocks(), base.group_bytes)), width)

    run.__doc__ = f"""Usage: {base.name} [OPTION]... [FILE]
    Encode a file in {base.name}, or decode it.

      -d, --decode          decode
      -i, --ignore-garbage  when decoding, pass over what isn't in the alphabet
      -w, --wrap=COLUMNS    how long a line may be: 76 by default, and 0 for no limit
    """
    return command()(run)


def _wrap(blocks: Iterable[bytes], width: int) -> None:
    for block in regroup(blocks, width or 1):
        if width:
            stdout.write_lines([block[start : start + width] for start in range(0, len(block), width)])
        else:
            stdout.write(block)


def _decode(blocks: Iterable[bytes], base: _Base) -> None:
    size = base.group_digits
    for block in regroup(blocks, size):
        start = 0
        while start < len(block):
            # Padding may come in the middle, where two encodings were joined.
            padding = block.find(b"=", start)
            stop = len(block) if padding < 0 else padding - padding % size + size
            try:
                stdout.write(base.decode(block[start:stop]))
            except binascii.Error:
                stdout.write(_decode_valid_start(block[start:stop], base))
                raise CommandError("invalid input") from None
            start = stop


def _decode_valid_start(text: bytes, base: _Base) -> bytes:
    digits = text[: len(text) - len(text.lstrip(base.alphabet.encode()))]
    filled = digits + b"A" * (-len(digits) % base.group_digits)
    return base.decode(filled)[: len(digits) * base.group_bytes // base.group_digits]


def _strict_base64(text: bytes) -> bytes:
    if len(text) % 4 or text.endswith(b"==="):
        raise binascii.Error
    return binascii.a2b_base64(text, strict_mode=True)


base64_ = _base_command(
    _Base("base64", string.ascii_letters + string.digits + "+/", 3, 4, base64.b64encode, _strict_base64)
)
base32 = _base_command(
    _Base("base32", string.ascii_uppercase + "234567", 5, 8, base64.b32encode, base64.b32decode)
)


@command()
def iconv(args: Arguments) -> None:
    """Usage: iconv [OPTION]... [FILE]...
    Convert text from one encoding to another.

      -f, --from-code=NAME  the input's encoding, if not UTF-8
      -t, --to-code=NAME    the output's; add //TRANSLIT for near matches, or //IGNORE
      -c                    leave out what can't be converted
      -o, --output=FILE     write to FILE
      -s, --silent          has no effect

    The encodings are Python's, such as ASCII, UTF-16LE, ISO-8859-1, CP1252, KOI8-R and SHIFT_JIS.
    """
    target, *suffixes = args.get("-t", "UTF-8").upper().split("//")
    errors = "ignore" if "-c" in args or "IGNORE" in suffixes else "strict"
    source_codec = _codec(args.get("-f", "UTF-8").partition("//")[0])
    encoder = _codec(target).incrementalencoder("transliterate" if "TRANSLIT" in suffixes else errors)
    converted: list[bytes] = []
    write = converted.append if "-o" in args else stdout.write

    def convert(source: Input) -> None:
        decoder = source_codec.incrementaldecoder(errors)
        try:
            for block in source.blocks():
                write(encoder.encode(decoder.decode(block)))
            decoder.decode(b"", True)
        except UnicodeError as error:
            if isinstance(error, UnicodeEncodeError):
                write(encoder.encode(error.object[: error.start]))
            elif isinstance(error, UnicodeDecodeError):
                write(encoder.encode(source_codec.decode(error.object[: error.start], "ignore")[0]))
            raise CommandError("illegal input sequence") from None

    for_each_input(args.files, convert, "cannot open input file `{name}': {reason}")
    if (path := args.get("-o")) is not None:
        with Output.create(path) as output:
            output.write(b"".join(converted))


def _codec(name: str) -> codecs.CodecInfo:
    try:
        "".encode(name or "utf-8")  # Unlike `lookup`, this refuses the codecs that aren't for text.
        return codecs.lookup(name or "utf-8")
    except (LookupError, ValueError):
        raise CommandError(f"conversion from or to `{name}' is not supported") from None


def _transliterate(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    decomposed = unicodedata.normalize("NFKD", error.object[error.start].translate(_LOOKALIKES))
    return decomposed.encode("ascii", "ignore").decode() or "?", error.start + 1


codecs.register_error("transliterate", _transliterate)
