"""Writing files so that a crash leaves the old content or the new, and never a part."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def replacing(path: Path, mode: int | None = None) -> Iterator[Path]:
    """Yield an empty file that becomes `path` if the block succeeds. It keeps `path`'s mode by default."""
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(6).hex()}.tmp")
    fd = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666 if mode is None else mode)
    try:
        yield draft
        if mode is None:
            with suppress(FileNotFoundError):
                os.fchmod(fd, path.stat().st_mode & 0o777)
        os.fsync(fd)
        os.replace(draft, path)
    finally:
        os.close(fd)
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, data: bytes | bytearray, mode: int | None = None) -> None:
    with replacing(path, mode) as draft:
        draft.write_bytes(data)
