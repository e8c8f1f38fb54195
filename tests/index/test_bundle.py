import json
import subprocess
import sys

import pytest

import witbox_registry.home
from support.components import make_component
from support.indexes import files_in, flip_byte, runtime_component
from witbox_index import packing
from witbox_index.bundle import write_standard_index
from witbox_registry.errors import WitboxError
from witbox_registry.indexes.settings import standard_folder
from witbox_registry.names import Name
from witbox_registry.standard import standard_packages

SH, JQ = Name("std", "sh"), Name("std", "jq")


@pytest.fixture
def bundle(home, tmp_path, monkeypatch):
    monkeypatch.setattr(witbox_registry.home, "BUNDLED", tmp_path / "bundled")
    write_standard_index(standard_folder(), [make_component("std:sh"), make_component("std:jq")])
    return standard_folder()


def test_the_bundle_holds_no_private_key_and_never_expires(bundle, home):
    files = files_in(bundle)
    assert not any(b"PRIVATE" in data for data in files.values())
    assert not home.exists()
    metadata = [json.loads(data) for file, data in files.items() if file.parent.name == "metadata"]
    assert {each["signed"]["expires"] for each in metadata} == {"9999-01-01T00:00:00Z"}


def test_a_later_use_imports_nothing_heavy(bundle):
    assert standard_packages()[SH].read() == make_component("std:sh")
    script = f"""
import pathlib, sys
from witbox_registry import home, standard
home.BUNDLED = pathlib.Path({str(bundle.parent)!r})
print(sorted(name for package in standard.standard_packages().values() for name in package.world.exports))
print({{"tuf", "sigstore", "cryptography", "httpx", "zstandard", "filelock"}} & set(sys.modules))
"""
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True) == "['answer', 'answer']\nset()\n"
    )


def test_a_changed_bundle_is_refused(bundle):
    flip_byte(next(bundle.glob("*/pieces/*")))
    with pytest.raises(WitboxError, match="damaged"):
        standard_packages()


def test_damage_to_the_stored_copy_is_mended(bundle, home):
    standard_packages()
    for pattern in ("pieces/*", "packages/*.json", "standard/*"):
        for file in (home / "store").glob(pattern):
            flip_byte(file)
        assert standard_packages()[JQ].read() == make_component("std:jq")


def test_a_rewrite_compresses_only_what_is_new_and_leaves_nothing_old(bundle, monkeypatch):
    sh, jq, new_jq = (
        runtime_component(name, seed) for seed, name in enumerate(["std:sh", "std:jq", "std:jq"])
    )
    write_standard_index(bundle, [sh, jq])
    assert standard_packages()[JQ].read() == jq
    pieces = len(list(bundle.glob("*/pieces/*")))

    packed, pack = set(), packing.pack
    monkeypatch.setattr(packing, "pack", lambda piece, *rest: packed.add(piece) or pack(piece, *rest))
    write_standard_index(bundle, [sh, new_jq])

    assert len(packed) == 1
    assert len(list(bundle.glob("*/pieces/*"))) == pieces
    assert {name: package.read() for name, package in standard_packages().items()} == {SH: sh, JQ: new_jq}
