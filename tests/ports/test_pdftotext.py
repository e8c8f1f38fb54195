# ruff: noqa: E501, F401, F811
import io
import random

import pytest
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from support.gnu import ENVIRONMENT, like_real, scripts
from witbox import Sandbox

# Each page is a list of where a piece of text starts, and the text.
PAGES = [
    [(72, 700, "Quarterly report"), (72, 686, "Sales at the café rose,"), (72, 672, "and costs fell.")],
    [],
    [(72, 700, "Item"), (300, 700, "Count"), (72, 686, "pears"), (300, 686, "12")],
    [(72, 700, "The end"), (72, 100, "Page 4")],
]


def names(**entries):
    return DictionaryObject(
        {
            NameObject(f"/{key}"): NameObject(f"/{value}") if isinstance(value, str) else value
            for key, value in entries.items()
        }
    )


def pdf(**encryption):
    writer, file = PdfWriter(), io.BytesIO()
    font = names(Type="Font", Subtype="Type1", BaseFont="Helvetica", Encoding="WinAnsiEncoding")
    for pieces in PAGES:
        page, contents = writer.add_blank_page(612, 792), DecodedStreamObject()
        contents.set_data(
            "".join(f"BT /F 12 Tf {x} {y} Td ({text}) Tj ET\n" for x, y, text in pieces).encode("cp1252")
        )
        page.update(names(Resources=names(Font=names(F=font))))
        page.replace_contents(contents)
        page.compress_content_streams()
    if encryption:
        writer.encrypt(**encryption)
    writer.write(file)
    return file.getvalue()


SCRIPTS = r"""
pdftotext -l 2 a.pdf -; pdftotext -f 4 a.pdf; cat a.txt; pdftotext -f 4 -l 9 -nopgbrk - out < a.pdf; cat out
pdftotext -raw a.pdf -; pdftotext -layout -f 3 a.pdf - | tr -s ' '
pdftotext -layout -f 3 -l 3 a.pdf - | awk 'NF == 2 { print index($0, $2) }' | uniq | wc -l
pdftotext -l 1 -enc Latin1 -eol dos a.pdf - | od -c; pdftotext -l 1 -enc ASCII7 a.pdf -
pdftotext -l 1 -upw open locked.pdf -; pdftotext -f 4 -opw own locked.pdf -; pdftotext locked.pdf -; echo $?
pdftotext missing.pdf; echo $?; echo text > b.pdf; pdftotext b.pdf; echo $?; pdftotext a.pdf no/where; echo $?; ls
pdftotext -f 9 a.pdf -; echo $?; pdftotext -nonsense a.pdf - x; echo $?; pdftotext; echo $?
"""


@pytest.fixture(scope="module")
def box():
    with Sandbox(["ports:pdftotext"], env=ENVIRONMENT) as sandbox:
        yield sandbox


@pytest.mark.parametrize("script", scripts(SCRIPTS))
def test_like_poppler(like_real, box, script):
    files = {"a.pdf": pdf(), "locked.pdf": pdf(user_password="open", owner_password="own")}
    like_real(box, script, files, ["pdftotext"])


def test_aes_is_refused_by_name(box):
    box.write("/tmp/aes.pdf", pdf(user_password="", owner_password="own", algorithm="AES-128"))
    result = box.run("pdftotext /tmp/aes.pdf -")
    assert (result.exit_code, "AES" in result.stderr) == (1, True)


def test_damage_gives_no_traceback(box):
    sound, rng = pdf(), random.Random(0)
    for number in range(20):
        at = rng.randrange(len(sound))
        box.write(
            f"/tmp/damaged/{number}", sound[:at] + rng.randbytes(8) + sound[at + 8 :] * (number % 4 > 0)
        )
    result = box.run("for f in /tmp/damaged/*; do pdftotext $f /tmp/out; echo $?; done", timeout=60)
    assert {"0", "1"} <= set(result.stdout.split()) <= {"0", "1", "99"}
    assert "Traceback" not in result.stderr
