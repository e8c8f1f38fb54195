import os
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.components import bare_component, make_component
from support.indexes import files_in, flip_byte, runtime_component
from witbox_registry.errors import WitboxError
from witbox_registry.manifest import read_manifest
from witbox_registry.names import Digest, Name
from witbox_registry.pieces import DamagedPiece, PackedPiece, Piece, Unpacker, pack
from witbox_registry.store import Store

HELLO = make_component(readme="# Hello")


def test_a_package_comes_back_as_it_went_in(home):
    assert Store().get(Digest.of(HELLO)) is None
    Store().add(HELLO)
    package = Store().get(Digest.of(HELLO))
    assert (package.read(), package.size, package.manifest) == (HELLO, len(HELLO), read_manifest(HELLO))
    assert list(package.world.exports) == ["answer"]


def test_packages_share_their_runtime(home):
    one, two = (Store().add(runtime_component(f"acme:tool{seed}", seed)) for seed in (1, 2))
    assert any(piece.size > 1 << 20 for piece in set(one.pieces) & set(two.pieces))
    assert len(files_in(home / "store/pieces")) == len({*one.pieces, *two.pieces})


def test_what_is_no_package_is_not_kept(home):
    for data in (b"text", bare_component("(module)"), bare_component()):
        with pytest.raises(WitboxError):
            Store().add(data)
    assert files_in(home) == {}
    assert Store().add(bare_component(), read_manifest(HELLO)).read() == bare_component()


def test_a_changed_byte_is_noticed_though_the_time_is_put_back(home):
    package = Store().add(HELLO)
    package.check()
    (file,) = (home / "store/pieces").iterdir()
    before = file.stat()
    while file.stat().st_ctime_ns == before.st_ctime_ns:  # The clock that stamps files is coarse.
        os.utime(file)
    flip_byte(file)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    for use in (package.check, package.verify, package.read):
        with pytest.raises(WitboxError, match=r"acme:hello@1\.0\.0 is damaged.*witbox install"):
            use()
    assert not Store().holds(package.digest)
    Store().add(HELLO).check()


def test_an_untouched_package_is_checked_without_being_read(home, monkeypatch):
    Store().add(HELLO).check()
    monkeypatch.delattr(Store, "piece")
    package = Store().get(Digest.of(HELLO))
    package.check()
    assert "answer" in package.world.exports


def test_damaged_notes_are_never_believed(home):
    store, digest = Store(), Digest.of(HELLO)
    store.add(HELLO).check()
    flip_byte(Path(store.package_file(digest, "world")))
    Path(store.package_file(digest, "stamp")).write_text("[")
    store.get(digest).check()
    assert list(store.get(digest).world.exports) == ["answer"]
    flip_byte(Path(store.package_file(digest, "json")))
    assert store.get(digest) is None


def test_a_revocation_is_for_one_name(home):
    package = Store().add(HELLO)
    Store().note_revoked(Name("other", "hello"), package.digest, "spite")
    package.check()
    Store().note_revoked(Name("acme", "hello"), package.digest, "leaks")
    with pytest.raises(WitboxError, match="revoked: leaks"):
        Store().add(HELLO).check()


def test_racing_writers_leave_a_whole_package(home):
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: Store().add(HELLO).read(), range(8))) == {HELLO}


def test_pieces_round_trip_and_no_changed_byte_passes():
    generator = random.Random(1)
    for _ in range(8):
        base = generator.randbytes(generator.randrange(1, 300))
        content = base[generator.randrange(len(base)) :] + generator.randbytes(generator.randrange(20))
        piece, base_piece = Piece.of(content), Piece.of(base)
        patch = pack(piece, content, (base_piece, base))
        files = {piece.sha256: patch.file, base_piece.sha256: pack(base_piece, base).file}
        assert (
            Unpacker(lambda sha256, files=files: PackedPiece.parse(files[sha256], sha256)).whole(piece)
            == content
        )
        for position in range(len(patch.file)):
            changed = bytearray(patch.file)
            changed[position] ^= 1 << generator.randrange(8)
            for file in (bytes(changed), patch.file[:position]):
                with pytest.raises(DamagedPiece):
                    PackedPiece.parse(file, piece.sha256)


def test_a_patch_on_itself_ends():
    piece = Piece.of(b"loop")
    with pytest.raises(DamagedPiece, match="chain"):
        Unpacker(lambda _: pack(piece, b"loop", (piece, b"loop"))).whole(piece)
