"""Reading WIT text, and writing it as text and as a binary package."""

import random
import re
from contextlib import suppress
from pathlib import Path

import pytest

from support.wit_samples import SAMPLE, encoded
from witbox_registry.binary.world import read_world
from witbox_registry.build.wit_encoder import encode_package
from witbox_registry.errors import WitboxError
from witbox_registry.wit.library import Library, Source, read_wit_files
from witbox_registry.wit.printer import package_text
from witbox_registry.wit.recovery import Recovered
from witbox_registry.wit.syntax import ItemName


def test_docs_gates_and_worlds():
    source = Source.parse({"x.wit": SAMPLE})
    baskets = source.main.interfaces["baskets"]
    assert baskets.docs.startswith("Baskets.")
    assert (baskets.types["line"].docs, baskets.types["line"].members[0].docs) == ("One line.", "How many.")
    assert "hidden" not in baskets.functions
    world = Library([source]).world(ItemName(source.main.name, "shop"))
    assert list(world.imports) == ["other:money/amounts@1.0.0", "note"]
    assert list(world.exports) == ["acme:shop/baskets@1.2.0-rc.1", "extra"]


def test_printing_keeps_the_meaning():
    assert encoded(*map(package_text, Source.parse({"x.wit": SAMPLE}).packages)) == encoded(SAMPLE)


def test_recovered_wit_has_the_same_functions():
    money = package_text(Source.parse({"x.wit": SAMPLE}).packages[1])
    world = read_world(encoded(SAMPLE))
    world.imports.update(read_world(encoded(money)).exports)
    recovered = Recovered()
    recovered.add(world)
    again = read_world(encoded(*map(package_text, recovered.packages.values())))
    name = "acme:shop/baskets@1.2.0-rc.1"
    assert again.exports[name].functions == world.exports[name].functions


def test_witboxs_own_wit_is_valid():
    sources = [Source.parse(read_wit_files(folder)) for folder in Path(__file__).parents[3].glob("wit/*/")]
    assert len(sources) >= 4
    for source in sources:
        assert len(read_world(encode_package(source.main, Library(sources))).exports) == len(
            source.main.interfaces
        )


def test_a_file_as_an_editor_saves_it(tmp_path):
    (tmp_path / "x.wit").write_bytes(SAMPLE.replace("\n", " \r\n").encode("utf-8-sig"))
    assert encoded(*read_wit_files(tmp_path).values()) == encoded(SAMPLE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("interface i { f: func() }", "x.wit:2: expected ';', but found '}'"),
        ("interface i { f: func(a: strng); }", "x.wit:2: there is no type strng"),
        ("interface i { list: func(); }", "write %list"),
        ("interface i { get_all: func(); }", "not a WIT name"),
        ("interface i { f: func(); type f = u8; }", "f is defined twice"),
        ("interface i { a-B: func(); A-b: func(); }", "A-b is defined twice"),
        ("world w { type e = u8; import e: func(); }", "e is defined twice"),
        ("interface i { resource r { r: func(); } }", "name of its own resource"),
        ("interface i { resource r { f: func(self: u8); } }", "already has the parameter self"),
        ("interface i { resource r { constructor() -> u8; } }", "a constructor returns nothing"),
        ("world w { import c:d/e@01.0.0; }", "expected a version"),
        ("world w { import C:d/e; }", "Write it in lower case"),
        ("interface i { record r {} }", "is empty"),
        ("interface i { record r { next: option<r> } }", "r contains itself"),
        ("interface i { f: func(a: borrow<u8>); }", "takes the name of a resource"),
        ("interface i { resource r; f: func() -> list<borrow<r>>; }", "returns a borrow"),
        ("interface i { f: async func(); }", "not part of WASI 0.2"),
        ("interface i { use j.{a}; } interface j { use i.{a}; }", "depends on itself"),
        ("interface i { use j.{amont}; } interface j { type amount = u8; }", "Did you mean amount"),
        ("world w { import c:d/e@1.0.0; }", r'Add "c:d" to \[dependencies\]'),
        ("world w { import a:b/i; } interface i {}", "only a:b@1.0.0"),
        ("world w { include w; }", "depends on itself"),
        ("/* open", "no closing"),
        (f"interface i {{ type t = {'list<' * 100}u8{'>' * 100}; }}", "nest more than"),
    ],
)
def test_mistakes(text, message):
    with pytest.raises(WitboxError, match=message):
        encoded(f"package a:b@1.0.0;\n{text}")


def test_damaged_text_is_refused_or_gives_a_readable_package():
    chance = random.Random(7)
    words = re.findall(r"[\w%.-]+|\s+|.", SAMPLE)
    accepted = 0
    for _ in range(600):
        damaged = list(words)
        for _ in range(chance.randint(1, 2)):
            damaged[chance.randrange(len(words))] = chance.choice(["", *words])
        package = None
        with suppress(WitboxError):
            package = encoded("".join(damaged))
        accepted += bool(package and read_world(package))
    assert 50 < accepted < 550
