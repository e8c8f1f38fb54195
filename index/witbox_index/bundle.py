"""Writing the index that ships inside witbox."""

import json
import os
import shutil
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from witbox_index.packing import Packer
from witbox_index.repository import Repository
from witbox_index.submission import sign_release
from witbox_registry.atomic import write_atomically
from witbox_registry.errors import WitboxError
from witbox_registry.indexes.settings import FORMAT, POINTER, standard_index
from witbox_registry.indexes.storage import Storage
from witbox_registry.pieces import cut
from witbox_registry.signing.keys import PrivateKey


def write_standard_index(folder: Path, components: Sequence[bytes]) -> None:
    """Replace the bundled index in `folder`, which is `standard_folder()` in a real build.

    Its keys are made for this one index and thrown away. Only new pieces are compressed.
    Two calls for one folder must not overlap.
    """
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f".{os.urandom(6).hex()}.tmp"
    with tempfile.TemporaryDirectory() as keyrings:
        repository = Repository.create(
            str(draft.absolute()), keyrings=Path(keyrings), lifetime=None, bin_bits=1
        )
        _link_old_pieces(folder, draft)
        _pack_side_by_side(components, repository.storage)
        packer, publisher = Packer(repository.storage), PrivateKey.generate()
        submissions = [sign_release(data, publisher) for data in components]
        repository.submit(*submissions, reserved=(), packer=packer)
    used = {*packer.bases, *packer.bases.values()}
    for file in draft.glob("pieces/*"):
        if file.stem not in used:
            file.unlink()
    (draft / ".lock").unlink(missing_ok=True)
    current = draft.rename(folder / repository.root.hex[:16])
    write_atomically(folder / POINTER, json.dumps({"format": FORMAT, "root": str(repository.root)}).encode())
    for other in folder.iterdir():
        if other.is_dir() and other != current:
            shutil.rmtree(other)


def _pack_side_by_side(components: Sequence[bytes], storage: Storage) -> None:
    """The others become patches on the first, and a fairly small one has little that is peculiar to it."""

    def pack(component: bytes) -> None:
        Packer(storage, worthwhile=1).add(cut(component))  # Every user gets the base anyway.

    by_size = sorted(components, key=len)
    pack(by_size.pop(len(by_size) // 3))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(pack, reversed(by_size)))


def _link_old_pieces(folder: Path, draft: Path) -> None:
    (draft / "pieces").mkdir()
    with suppress(WitboxError, OSError):  # Without them it is only slower.
        for file in Path(standard_index(folder).location).glob("pieces/[!.]*"):
            os.link(file, draft / "pieces" / file.name)
