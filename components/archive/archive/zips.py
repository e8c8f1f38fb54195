"""What `zip` and `unzip` share: lists of patterns, members' times, and reading an archive."""

import encodings.cp437  # noqa: F401  (the encoding of old names, which must be there before the build ends)
import struct
import zipfile
import zlib
from collections.abc import Iterator
from datetime import datetime

from unixkit.dates import SECOND, from_datetime, to_datetime
from unixkit.errors import BadData
from unixkit.streams import BLOCK_SIZE
from unixkit.zones import local_zone

UNIX = 3
UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, struct.error)
"""What `zipfile` raises for damage, a missing password or a method that it lacks."""

_TIME_FIELD = struct.Struct("<HHBI")  # Info-ZIP's extended timestamp: tag, length, flags, seconds in UTC
_TIME_TAG = 0x5455
_UTF8_FLAG = 0x800


def spread_lists(argv: list[str], *options: str) -> list[str]:
    """Turn `-x a b` into `-x a -x b`: these options take every word up to the next option."""
    words, current = argv[:1], None
    for word in argv[1:]:
        if word.startswith("-") and word != "-":
            current = word if word in options else None
            words += [] if current else [word]
        else:
            words += [current, word] if current else [word]
    return words


def name_of(member: zipfile.ZipInfo) -> str:
    """Unix programs store names in their own encoding without saying so."""
    if member.flag_bits & _UTF8_FLAG or member.create_system != UNIX or member.filename.isascii():
        return member.filename
    return member.orig_filename.encode("cp437").decode("utf-8", "surrogateescape").partition("\0")[0]


def time_of(member: zipfile.ZipInfo) -> int:
    extra = member.extra
    while len(extra) >= _TIME_FIELD.size:
        tag, length, flags, seconds = _TIME_FIELD.unpack_from(extra)
        if tag == _TIME_TAG and flags & 1:
            return int(seconds) * SECOND
        extra = extra[4 + length :]
    try:
        return from_datetime(datetime(*member.date_time, tzinfo=local_zone()))
    except ValueError:
        return from_datetime(datetime(1980, 1, 1, tzinfo=local_zone()))


def new_member(name: str, mode: int, modified: int, *, exact_time: bool = True) -> zipfile.ZipInfo:
    when = to_datetime(modified)
    fields = (when.year, when.month, when.day, when.hour, when.minute, when.second)
    member = zipfile.ZipInfo(name, min(max(fields, (1980, 1, 1, 0, 0, 0)), (2107, 12, 31, 23, 59, 58)))
    member.create_system, member.external_attr = UNIX, mode << 16 | 0x10 * name.endswith("/")
    if exact_time and 0 <= modified // SECOND < 1 << 32:
        member.extra = _TIME_FIELD.pack(_TIME_TAG, _TIME_FIELD.size - 4, 1, modified // SECOND)
    return member


def contents(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    if member.flag_bits & 1 and not archive.pwd:
        raise BadData("it is encrypted; give the password with -P")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise BadData(f"compression method {member.compress_type} is not available in the sandbox")
    try:
        with archive.open(member) as file:
            while block := file.read(BLOCK_SIZE):
                yield block
    except UNREADABLE as error:
        raise BadData(str(error).partition(" for file")[0] or "unexpected end of file") from None


def saving(packed: int, unpacked: int) -> int:
    """How much smaller, in percent."""
    return (
        int(100 * (unpacked - packed) / unpacked + (0.5 if packed <= unpacked else -0.5)) if unpacked else 0
    )
