"""A bad index: changed by someone without its keys, or by someone with them."""

import json
import random
import shutil
from dataclasses import replace
from datetime import timedelta

import pytest

from support.components import make_component, publish
from support.indexes import fetch, files_in, flip_byte, make_index, other_home, releases
from witbox_index import draft, roots
from witbox_index.packing import Packer
from witbox_index.submission import sign_release
from witbox_registry.errors import WitboxError
from witbox_registry.indexes import records
from witbox_registry.indexes.settings import index_for
from witbox_registry.names import Digest, Name
from witbox_registry.needs import Needs
from witbox_registry.opening import open_index
from witbox_registry.pieces import Piece, cut, pack
from witbox_registry.releases import Pins
from witbox_registry.signing.keys import PrivateKey, signing_key

HELLO = Name("acme", "hello")
COMPONENT = make_component(needs={"files": "write"})


@pytest.fixture
def folder(corp, tmp_path):
    publish(COMPONENT)
    return tmp_path / "corp"


@pytest.fixture
def refused(tmp_path):
    """Assert that installing on a new machine fails with this message, and stores nothing."""

    def check(message, **options):
        index = index_for("acme")
        with other_home(tmp_path / "laptop"), pytest.raises(WitboxError, match=message):
            fetch(index=index, **options)
        assert files_in(tmp_path / "laptop" / "store") == {}

    return check


def rewrite_release(repository, change):
    """As whoever has stolen the index's keys."""

    def edit(edited):
        (record,) = records.decode_records(HELLO, edited.read(records.package_target(HELLO)))
        edited.write(records.package_target(HELLO), records.encode_records([change(record, edited)]))

    repository.change(edit)


def swap_component(repository, component, bundle=None, signer=None):
    Packer(repository.storage).add(cut(component))

    def change(record, edited):
        record = replace(record, digest=Digest.of(component), pieces=(Piece.of(component),))
        if bundle:
            record = replace(record, bundle=edited.write_blob(records.BUNDLES, bundle))
        return replace(record, signer_id=signer.principal.id) if signer else record

    rewrite_release(repository, change)


@pytest.mark.parametrize(
    "pattern",
    [
        "metadata/1.root.json",
        "metadata/timestamp.json",
        "metadata/2.snapshot.json",
        "metadata/1.targets.json",
        "metadata/2.bin-*.json",
        "targets/packages/acme/*",
        "targets/owners/*",
        "bundles/*",
        "pieces/*",
    ],
)
def test_any_changed_or_lost_file_is_refused(folder, refused, tmp_path, pattern):
    originals = {file: file.read_bytes() for file in folder.glob(pattern)}
    generator = random.Random(pattern)
    for _ in range(6):
        for file, data in originals.items():
            file.write_bytes(data)
            flip_byte(file, generator.randrange(len(data)))
        refused("corp")
        shutil.rmtree(tmp_path / "laptop", ignore_errors=True)
    for file, data in originals.items():
        file.write_bytes(data[: len(data) // 2])
    refused("corp")
    for file in originals:
        file.unlink()
    refused("corp")


def test_a_well_formed_piece_with_other_content_is_refused(folder, refused):
    (file,) = folder.glob("pieces/*")
    file.write_bytes(pack(Piece.of(COMPONENT), make_component(needs={"files": "write"}, answer=7)).file)
    refused("does not match its digest")


def test_a_piece_that_expands_hugely_is_not_expanded(folder, refused):
    (file,) = folder.glob("pieces/*")
    file.write_bytes(pack(Piece.of(COMPONENT), bytes(20 << 20)).file)
    refused("does not match its digest")


def test_another_index_in_its_place_is_refused(folder, refused, tmp_path):
    shutil.rmtree(folder)
    with other_home(tmp_path / "stranger"):
        make_index(folder)
        publish(make_component(answer=7))
    refused("It is another index")


def test_the_index_does_not_sign_what_was_changed_behind_its_back(corp, folder):
    (file,) = folder.glob("targets/packages/acme/*")
    file.write_bytes(file.read_bytes().replace(b"write", b"read "))
    with pytest.raises(WitboxError, match="tampered"):
        corp.submit(sign_release(make_component(version="2.0.0"), signing_key()))
    flip_byte(folder / "metadata/2.snapshot.json")
    with pytest.raises(WitboxError, match="tampered"):
        corp.refresh()


def test_the_indexs_keys_cannot_swap_a_component(corp, folder, refused):
    swap_component(corp, make_component(needs={"files": "write"}, answer=7))
    refused("differs in digest")


@pytest.mark.parametrize("listed", [True, False])
def test_the_indexs_keys_cannot_sign_for_a_namespace(corp, folder, refused, listed):
    thief, component = PrivateKey.generate(), make_component(needs={"files": "write"}, answer=7)
    swap_component(corp, component, sign_release(component, thief).bundle, thief if listed else None)
    refused("not its publisher")


def test_naming_the_owners_key_in_a_bundle_is_not_enough(corp, folder, refused):
    thief, component = PrivateKey.generate(), make_component(needs={"files": "write"}, answer=7)
    thief.principal = signing_key().principal
    swap_component(corp, component, sign_release(component, thief).bundle)
    refused("is not valid")


def test_the_indexs_keys_cannot_pass_off_one_release_as_another(corp, folder, refused):
    other = make_component("acme:other", needs={"files": "write"})
    swap_component(corp, other, publish(other).bundle)
    refused("differs in name")


@pytest.mark.parametrize(
    ("change", "message"),
    [({"needs": Needs()}, "differs in needs"), ({"commands": ("ls",)}, "manifest inside")],
)
def test_the_indexs_keys_cannot_misdescribe_a_release(corp, folder, refused, change, message):
    rewrite_release(corp, lambda record, _: replace(record, manifest=replace(record.manifest, **change)))
    refused(message)


def test_the_indexs_keys_cannot_take_over_a_pinned_namespace(corp, folder, refused):
    with open_index(index_for("acme")) as client:
        pins = Pins(owners={"acme": client.owners("acme").pin})
    thief, component = PrivateKey.generate(), make_component(needs={"files": "write"}, answer=7)
    forged = sign_release(component, thief)
    swap_component(corp, component, forged.bundle, thief)
    lists = records.encode_owner_lists([forged.claim])
    corp.change(lambda edited: edited.write(records.owners_target("acme"), lists))
    refused("not those that the lock pins", pins=pins)


def test_an_older_state_is_refused_by_memory_and_by_pin(folder, refused):
    old = (folder / records.TIMESTAMP).read_bytes()
    publish(make_component(version="1.0.1"))
    with open_index(index_for("acme")) as client:
        pins = Pins(client.snapshot)
    (folder / records.TIMESTAMP).write_bytes(old)
    with pytest.raises(WitboxError, match="rolled back"):
        releases()
    refused("rolled back", pins=pins)


def test_an_old_snapshot_under_a_new_name_is_refused(folder, refused):
    shutil.copy(folder / "metadata/1.snapshot.json", folder / "metadata/2.snapshot.json")
    refused("tampered|is longer than")  # Signatures vary in length by a byte or two.


def test_a_frozen_index_is_refused_until_it_is_refreshed(corp, folder, refused, cli, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(draft, "now", lambda: roots.now() - timedelta(days=7, seconds=1))
        corp.refresh()
    refused("has expired.*witbox index refresh")
    assert cli("index", "refresh", folder)[0] == 0
    assert fetch().read() == COMPONENT


def test_the_local_index_never_expires(home):
    publish(make_component())
    expiries = {json.loads(data)["signed"]["expires"] for data in files_in(home / "index/metadata").values()}
    assert expiries == {"9999-01-01T00:00:00Z"}


def test_a_newer_format_is_refused(corp, folder, refused):
    corp.change(lambda edited: edited.write(records.package_target(HELLO), b'{"format": 2, "new": 1}'))
    refused("Upgrade witbox")
