"""Writing the index that ships inside witbox."""

import json
import os
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from witbox_index.packing import Packer
from witbox_index.repository import Repository
from witbox_index.submission import sign_release
from witbox_registry.atomic import write_atomically
from witbox_registry.errors import WitboxError
from witbox_registry.signing.keys import PrivateKey
from witbox_registry.standard import FORMAT, POINTER, standard_index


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
        packer, publisher = Packer(repository.storage), PrivateKey.generate()
        submissions = [sign_release(data, publisher) for data in _plainest_first(components)]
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


def _plainest_first(components: Sequence[bytes]) -> list[bytes]:
    """The others become patches on the first, and a fairly small one has little that is peculiar to it."""
    by_size = sorted(components, key=len)
    common = len(by_size) // 3
    return by_size[common:] + by_size[:common]


def _link_old_pieces(folder: Path, draft: Path) -> None:
    (draft / "pieces").mkdir()
    with suppress(WitboxError, OSError):  # Without them it is only slower.
        for file in Path(standard_index(folder).location).glob("pieces/[!.]*"):
            os.link(file, draft / "pieces" / file.name)
