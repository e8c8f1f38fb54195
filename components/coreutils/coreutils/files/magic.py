"""Recognising common kinds of data by their first bytes, in the words that `file` uses for them."""

import codecs
import csv
import json
import re
import struct
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

SAMPLE_SIZE = 1 << 20
_TEXT_SAMPLE_SIZE = 1 << 16
_LONG_LINE = 300
_CSV_LINES = 10


class Kind(NamedTuple):
    description: str
    media_type: str
    charset: str = "binary"


def _png(data: bytes) -> str:
    width, height, depth, color, interlaced = struct.unpack_from(">IIBB2xB", data, 16)
    colors = {0: " grayscale", 2: "/color RGB", 3: " colormap", 4: " gray+alpha", 6: "/color RGBA"}
    return (
        f", {width} x {height}, {depth}-bit{colors.get(color, '')}, {'' if interlaced else 'non-'}interlaced"
    )


def _gif(data: bytes) -> str:
    return ", version {}, {} x {}".format(data[3:6].decode(), *struct.unpack_from("<HH", data, 6))


def _gzip(data: bytes) -> str:
    has_only_name = data[3:4] == b"\x08"
    return (
        ', was "{}"'.format(data[10:].partition(b"\0")[0].decode(errors="replace")) if has_only_name else ""
    )


def _zip(data: bytes) -> str:
    version, method = struct.unpack_from("<H2xH", data, 4)
    return f", at least v{version / 10} to extract, compression method={'deflate' if method else 'store'}"


def _elf(data: bytes) -> str:
    return f" {64 if data[4:5] == bytes([2]) else 32}-bit {'MSB' if data[5:6] == bytes([2]) else 'LSB'}"


_OFFICE = "application/vnd.openxmlformats-officedocument."
_SIGNATURES = [
    (re.compile(pattern, re.DOTALL), Kind(description, media_type))
    for pattern, description, media_type in (
        (rb"\x89PNG\r\n\x1a\n.{21}", "PNG image data", "image/png"),
        (rb"\xff\xd8\xff", "JPEG image data", "image/jpeg"),
        (rb"GIF8[79]a.{4}", "GIF image data", "image/gif"),
        (rb"RIFF....WEBP", "RIFF (little-endian) data, Web/P image", "image/webp"),
        (rb"RIFF....WAVE", "RIFF (little-endian) data, WAVE audio", "audio/x-wav"),
        (rb"II\*\0|MM\0\*", "TIFF image data", "image/tiff"),
        (rb"BM....\0\0\0\0", "PC bitmap", "image/bmp"),
        (rb"%PDF-\d\.\d", "PDF document", "application/pdf"),
        (rb"\x1f\x8b", "gzip compressed data", "application/gzip"),
        (rb"BZh[1-9]1AY&SY", "bzip2 compressed data", "application/x-bzip2"),
        (rb"\xfd7zXZ\0", "XZ compressed data", "application/x-xz"),
        (rb"\x28\xb5\x2f\xfd", "Zstandard compressed data (v0.8+)", "application/zstd"),
        (rb"7z\xbc\xaf\x27\x1c", "7-zip archive data", "application/x-7z-compressed"),
        (rb"PK\x03\x04.*word/document\.xml", "Microsoft Word 2007+", _OFFICE + "wordprocessingml.document"),
        (rb"PK\x03\x04.*xl/workbook\.xml", "Microsoft Excel 2007+", _OFFICE + "spreadsheetml.sheet"),
        (rb"PK\x03\x04.{6}", "Zip archive data", "application/zip"),
        (rb"PK\x05\x06", "Zip archive data (empty)", "application/zip"),
        (rb".{257}ustar  \0", "POSIX tar archive (GNU)", "application/x-tar"),
        (rb".{257}ustar\0", "POSIX tar archive", "application/x-tar"),
        (rb"SQLite format 3\0", "SQLite 3.x database", "application/vnd.sqlite3"),
        (rb"PAR1\x15", "Apache Parquet", "application/vnd.apache.parquet"),
        (rb"\0asm", "WebAssembly (wasm) binary module", "application/wasm"),
        (rb"\x7fELF", "ELF", "application/x-executable"),
        (rb"\xca\xfe\xba\xbe", "compiled Java class data", "application/x-java-applet"),
        (rb"ID3[\x02-\x04]", "Audio file with ID3", "audio/mpeg"),
        (rb"OggS\0", "Ogg data", "audio/ogg"),
        (rb"fLaC\0", "FLAC audio bitstream data", "audio/flac"),
        (rb"\0\0..ftyp", "ISO Media", "video/mp4"),
    )
]
_DETAILS: dict[str, Callable[[bytes], str]] = {
    "PNG image data": _png,
    "GIF image data": _gif,
    "PDF document": lambda data: f", version {data[5:8].decode()}",
    "gzip compressed data": _gzip,
    "Zip archive data": _zip,
    "ELF": _elf,
}
# `{}` stands for the encoding, such as "ASCII text".
_LANGUAGES = [
    (re.compile(pattern, re.MULTILINE), description, media_type)
    for pattern, description, media_type in (
        (r"\A#! ?\S*/(env +)?bash\b", "Bourne-Again shell script, {} executable", "text/x-shellscript"),
        (r"\A#! ?\S*/sh\b", "POSIX shell script, {} executable", "text/x-shellscript"),
        (r"\A#! ?\S*/(env +)?python", "Python script, {} executable", "text/x-script.python"),
        (r"\A#! ?\S*/(env +)?perl", "Perl script text executable", "text/x-perl"),
        (r"\A#! ?\S*/(env +)?node", "Node.js script executable, {}", "application/javascript"),
        (r"\A#! ?\S*/(env +)?g?awk", "awk script, {} executable", "text/x-awk"),
        (r"\A#! ?/", "script, {} executable", "text/plain"),
        (r"\A<\?php", "PHP script, {}", "text/x-php"),
        (r"\A(<\?xml[^>]*>\s*)?<svg", "SVG Scalable Vector Graphics image", "image/svg+xml"),
        (r"\A<\?xml", "XML 1.0 document, {}", "text/xml"),
        (
            r"(?i)<(!doctype html|html|head|title|script|table|a href=)[ >\"]",
            "HTML document, {}",
            "text/html",
        ),
        (r"\A(diff |--- .*\n\+\+\+ .*\n@@)", "unified diff output, {}", "text/x-diff"),
        (r"^#include\s*[<\"]", "C source, {}", "text/x-c"),
        (r"^import [\w.]+;$", "Java source, {}", "text/x-java"),
        (
            r"^(from [\w.]+ import |[ \t]*def \w+\(.*\).*:$|class \w+(\(.*\))?:$)",
            "Python script, {} executable",
            "text/x-script.python",
        ),
    )
]
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF8, "utf-8", "Unicode text, UTF-8 (with BOM) text"),
    (codecs.BOM_UTF16_LE, "utf-16le", "Unicode text, UTF-16, little-endian text"),
    (codecs.BOM_UTF16_BE, "utf-16be", "Unicode text, UTF-16, big-endian text"),
)
_DECODERS = {
    name: codecs.getincrementaldecoder(name) for name in ("us-ascii", "utf-8", "utf-16le", "utf-16be")
}
_CONTROL = re.compile(r"[\x00-\x06\x0e-\x19\x1c-\x1f\x7f]")
_LINE_ENDS = {"CRLF": re.compile(r"\r\n"), "CR": re.compile(r"\r(?!\n)"), "LF": re.compile(r"(?<!\r)\n")}


def identify(data: bytes) -> Kind:
    """The kind of a file that starts with `data`, which is all of it or else `SAMPLE_SIZE` bytes."""
    if len(data) < 2:
        return (
            Kind("very short file (no magic)", "application/octet-stream")
            if data
            else Kind("empty", "inode/x-empty")
        )
    for signature, kind in _SIGNATURES:
        if signature.match(data):
            detail = _DETAILS[kind.description](data) if kind.description in _DETAILS else ""
            return kind._replace(description=kind.description + detail)
    text, charset, encoding = _decode(data)
    if _CONTROL.search(text):
        return Kind("data", "application/octet-stream")
    if structured := _structured(text, whole=len(data) < SAMPLE_SIZE):
        return Kind(*structured, charset)
    text = text[:_TEXT_SAMPLE_SIZE]
    matching = (
        (description, media_type) for pattern, description, media_type in _LANGUAGES if pattern.search(text)
    )
    description, media_type = next(matching, ("{}", "text/plain"))
    remarks = _remarks(text) if "{}" in description else ""
    return Kind(description.format(encoding) + remarks, media_type, charset)


def _decode(data: bytes) -> tuple[str, str, str]:
    """The text, its character set, and the name that `file` has for that."""
    guesses = [
        (b"", "us-ascii", "ASCII text"),
        *_BYTE_ORDER_MARKS,
        (b"", "utf-8", "Unicode text, UTF-8 text"),
    ]
    for mark, charset, name in guesses:
        if data.startswith(mark):
            with suppress(UnicodeDecodeError):
                return (
                    _DECODERS[charset]().decode(data[len(mark) :], final=len(data) < SAMPLE_SIZE),
                    charset,
                    name,
                )
    if re.search(rb"[\x80-\x9f]", data):
        return data.decode("latin-1"), "unknown-8bit", "Non-ISO extended-ASCII text"
    return data.decode("latin-1"), "iso-8859-1", "ISO-8859 text"


def _structured(text: str, *, whole: bool) -> tuple[str, str] | None:
    lines = text.split("\n", _CSV_LINES)[:-1]
    if text.lstrip().startswith(("{", "[")):
        if _is_json(text) or (
            not whole and re.match(r'[\s\[]*\{\s*"', text) and not _is_json(text.partition("\n")[0])
        ):
            return "JSON text data", "application/json"
        if len(lines) > 1 and all(map(_is_json, lines[:2])):
            return "New Line Delimited JSON text data", "application/x-ndjson"
    with suppress(csv.Error):
        widths = {len(row) for row in csv.reader(lines)}
        if len(lines) > 1 and len(widths) == 1 and widths.pop() > 2:
            return "CSV text", "text/csv"
    return None


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _remarks(text: str) -> str:
    longest = max(map(len, text.splitlines()), default=0)
    remarks = f", with very long lines ({longest})" if longest > _LONG_LINE else ""
    ends = [name for name, pattern in _LINE_ENDS.items() if pattern.search(text)]
    if ends != ["LF"]:
        remarks += f", with {', '.join(ends) or 'no'} line terminators"
    return remarks + ", with escape sequences" * ("\x1b" in text) + ", with overstriking" * ("\b" in text)
