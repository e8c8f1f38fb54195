"""Our reading and writing of WIT, against the reference implementation."""

import json
import random
import re
import subprocess
from pathlib import Path

import pytest

from support.wit_samples import SAMPLE, encoded
from witbox_registry.binary.world import read_world
from witbox_registry.errors import WitboxError
from witbox_registry.wit.library import Source


@pytest.fixture(scope="module")
def wasm_tools(program):
    """Ask one question of many inputs. Each answer has a `value` or an `error`."""
    jco = Path(program("jco")).resolve().parents[1]
    command = [program("node"), Path(__file__).with_name("wasm_tools.cjs"), jco]

    def ask(question, *inputs):
        asked = json.dumps([(question, each) for each in inputs])
        return json.loads(subprocess.check_output(command, input=asked, text=True))

    return ask


def ours(work, text):
    try:
        return work(text)
    except WitboxError:
        return None


def world_in(answer):
    return read_world(bytes.fromhex(answer["value"])) if "value" in answer else None


def test_its_component_has_the_types_that_we_parse(wasm_tools):
    name = "acme:shop/baskets@1.2.0-rc.1"
    theirs = world_in(*wasm_tools("builds", SAMPLE)).exports[name]
    assert theirs.functions == read_world(encoded(SAMPLE)).exports[name].functions


@pytest.mark.parametrize("definition", ["record r {}", "flags r {}", "enum r {}", "variant r {}"])
def test_an_empty_type_is_parsed_and_encoded_where_it_is_there(wasm_tools, definition):
    text = f"package a:b@1.0.0; interface i {{ {definition} }} world shop {{ export i; }}"
    parsed = ours(lambda text: Source.parse({"x.wit": text}), text)
    assert bool(parsed) == ("value" in wasm_tools("parses", text)[0])
    assert bool(ours(encoded, text)) == ("value" in wasm_tools("builds", text)[0])


def test_every_comment_is_documentation(wasm_tools, tmp_path):
    comments = {"a": "/// Triple.", "b": "// Double.", "c": "/** Starred. */", "d": "/* Block. */"}
    functions = "".join(f"{comment}\n{name}: func();\n" for name, comment in comments.items())
    text = f"package a:b;\ninterface i {{\n{functions}}}\nworld shop {{ export i; }}"
    (tmp_path / "x.wit").write_text(text)
    declared = wasm_tools("declares", str(tmp_path / "x.wit"))[0]["value"]
    theirs = {name: docs for docs, name in re.findall(r"(\w+\.)[\s*/]*export function (\w)", declared)}
    parsed = Source.parse({"x.wit": text}).main.interfaces["i"].functions
    assert {name: function.docs for name, function in parsed.items()} == theirs


def test_we_agree_on_which_damaged_texts_are_valid_and_what_they_mean(wasm_tools, tmp_path):
    generator, words = random.Random(11), re.findall(r"[\w%.-]+|\s+|.", SAMPLE)
    texts = [SAMPLE]
    for _ in range(300):
        damaged = list(words)
        damaged[generator.randrange(len(words))] = generator.choice(["", *words])
        texts.append("".join(damaged))
    packages = {text: ours(encoded, text) for text in texts if re.search(r"world\s+shop\s", text)}
    theirs = dict(zip(packages, map(world_in, wasm_tools("builds", *packages)), strict=True))
    assert [text for text in packages if bool(packages[text]) != bool(theirs[text])] == []

    files = {text: tmp_path / f"{place}.wasm" for place, text in enumerate(packages) if packages[text]}
    for text, file in files.items():
        file.write_bytes(packages[text])
    decoded = map(world_in, wasm_tools("decodes", *map(str, files.values())))
    assert len(files) > 20
    assert list(decoded) == [theirs[text] for text in files]


@pytest.mark.parametrize("annotation", ['(implements "x:y/z@1.0.0")', '(external-id "one")'])
def test_a_name_with_an_annotation_is_unsupported_and_not_damaged(wasm_tools, annotation):
    (answer,) = wasm_tools("assembles", f'(component (import "a" {annotation} (instance)))')
    with pytest.raises(WitboxError, match=r"^x.wasm uses WASI 0.3's annotations on the name 'a', which"):
        read_world(bytes.fromhex(answer["value"]), "x.wasm")
