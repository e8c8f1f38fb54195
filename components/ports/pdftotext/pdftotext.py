"""Poppler's `pdftotext` command, on pypdf."""

import io
import logging
import math
import re
import textwrap
import unicodedata
from collections.abc import Iterator

from pypdf import PageObject, PdfReader
from pypdf.errors import DependencyError
from unixkit.attempts import replacing
from unixkit.errors import CommandError, describe
from unixkit.main import command, warn
from unixkit.options import Arguments
from unixkit.streams import Output, read_file, stdout

import witbox_guest

_CANNOT_READ, _CANNOT_WRITE, _OTHER_ERROR = 1, 2, 99
_ENCODINGS = {"UTF-8": "utf-8", "Latin1": "latin-1", "ASCII7": "ascii"}
_LINE_ENDS = {"unix": "\n", "dos": "\r\n", "mac": "\r"}
_TAKE_VALUES = ("-f", "-l", "-enc", "-eol", "-opw", "-upw")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_PARAGRAPH_GAP = 1.5  # From one baseline to the next, in font sizes.


def _with_two_dashes(words: list[str]) -> list[str]:
    """Poppler's long options have one dash."""
    return [
        f"-{word}" if re.fullmatch(r"-[a-z]{2,}", word) and previous not in _TAKE_VALUES else word
        for previous, word in zip(["", *words], words, strict=False)
    ]


@command(failure=_OTHER_ERROR, modernize=_with_two_dashes)
def pdftotext(args: Arguments) -> int:
    """Usage: pdftotext [OPTION]... PDF [TEXT]
    Write the text of a PDF file to TEXT, or to the same name with .txt. A dash is a standard stream.
    A form feed ends each page. The long options work with one dash too, as in -layout.

      -f NUM          the first page
      -l NUM          the last page
      --layout        keep columns and tables lined up
      --raw           leave no blank line between paragraphs
      --nopgbrk       leave out the form feeds
      --enc NAME      UTF-8, as by default, Latin1 or ASCII7
      --eol STYLE     unix, as by default, dos or mac
      --upw PASSWORD  the user's password
      --opw PASSWORD  the owner's
      -q              don't warn of pages that can't be read
      -h, --help      print this
      -v, --version   print the version

    The status is 1 if the PDF file or one of its pages can't be read, 2 if the text can't be written, and 99
    for another error.
    """
    source, *named = args.expect(1, 2)
    if source == "-" and not named:
        raise CommandError("You have to provide an output filename when reading from stdin.")
    target = named[0] if named else re.sub(r"(?:\.pdf|\.PDF)?\Z", ".txt", source, count=1)
    encoding = _ENCODINGS[args.choice("--enc", _ENCODINGS, "UTF-8")]
    line_end = _LINE_ENDS[args.choice("--eol", _LINE_ENDS, "unix")]
    pages, unreadable = _open(source, args), []
    first = max(args.integer("-f", 1, "page number"), 1)
    last = min(args.integer("-l", 0, "page number") or len(pages), len(pages))
    if first > last:
        raise CommandError(
            f"Wrong page range given: the first page ({first}) is after the last page ({last})."
        )

    def converted() -> Iterator[bytes]:
        for number in range(first, last + 1):
            try:
                text = _text_of(pages[number - 1], args)
            except Exception as error:  # A damaged file can make pypdf raise nearly anything.
                text = ""
                unreadable.append(number)
                if "-q" not in args:
                    warn(f"{source}: page {number} cannot be read: {error}")
            yield _encoded(text.replace("\n", line_end) + "\f" * ("--nopgbrk" not in args), encoding)

    _save(target, converted())
    return _CANNOT_READ if unreadable else 0


def _open(path: str, args: Arguments) -> list[PageObject]:
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # It logs each flaw that it works around.
    try:
        reader = PdfReader(io.BytesIO(read_file(path)))
        passwords = [*args.all("--opw"), *args.all("--upw"), ""]
        if not reader.is_encrypted or any(map(reader.decrypt, passwords)):
            return list(reader.pages)
        problem = "Incorrect password"
    except OSError as error:
        raise CommandError(describe(error), _CANNOT_READ) from None
    except DependencyError:
        problem = "it is encrypted with AES, which this pdftotext cannot decrypt"
    except Exception as error:
        problem = f"it is not a PDF file, or is damaged: {error}"
    raise CommandError(f"{path}: {problem}", _CANNOT_READ)


def _text_of(page: PageObject, args: Arguments) -> str:
    if "--layout" in args:
        text = textwrap.dedent(page.extract_text(extraction_mode="layout", layout_mode_strip_rotated=False))
    else:
        text = page.extract_text() if "--raw" in args else _paragraphs(page)
    text = "\n".join(line.rstrip() for line in text.split("\n")).strip("\n")
    text = re.sub(r"\n{6,}", "\n" * 5, text)  # Poppler leaves at most four blank lines.
    text = _LIGATURE.sub(lambda ligature: unicodedata.normalize("NFKC", ligature[0]), text)
    return text and text + ("\n" if args.last_of("--layout", "--raw") else "\n\n")


def _paragraphs(page: PageObject) -> str:
    """The text in the order in which it is drawn, with a blank line where it jumps."""
    pieces: list[str] = []
    baseline = 0.0

    def take(text: str, outer: list[float], inner: list[float], _font: object, size: float) -> None:
        nonlocal baseline
        if text.strip():
            previous, baseline = baseline, inner[4] * outer[1] + inner[5] * outer[3] + outer[5]
            height = size * math.hypot(*inner[2:4]) * math.hypot(*outer[2:4])
            if pieces and pieces[-1].endswith("\n") and abs(previous - baseline) > _PARAGRAPH_GAP * height:
                pieces.append("\n")
        if text:
            pieces.append(text)

    page.extract_text(visitor_text=take)
    return re.sub(r"\n{3,}", "\n\n", "".join(pieces))


def _encoded(text: str, encoding: str) -> bytes:
    """What the encoding lacks is left out, but a letter only loses its accent."""
    return (unicodedata.normalize("NFKD", text) if encoding == "ascii" else text).encode(encoding, "ignore")


def _save(path: str, blocks: Iterator[bytes]) -> None:
    if path in ("-", "/dev/stdout"):
        for block in blocks:
            stdout.write(block)
        return
    try:
        with replacing(path) as draft, Output.create(draft) as output:
            for block in blocks:
                output.write(block)
    except OSError as error:
        raise CommandError(describe(error), _CANNOT_WRITE) from None


@witbox_guest.command
def main(argv: list[str]) -> int:
    return pdftotext(argv)
