"""Packs that are read an object at a time.

dulwich maps a whole pack into memory. WebAssembly can only copy it there, which for a large repository
would be slow on every command, or would not fit.
"""

import os
from functools import partial

from dulwich import pack
from dulwich.object_format import SHA1
from dulwich.object_store import DiskObjectStore

_DELTA_CACHE = 24 << 20
_FIRST_READ = 1 << 12


class _PackFile(pack.PackData):
    def __init__(self, filename: str) -> None:
        self._filename, self.object_format, self._header_size = filename, SHA1, 12
        self._file, self._close_file, self._contents = open(filename, "rb", 1 << 14), True, None  # noqa: SIM115
        self._num_objects = pack.read_pack_header(self._file.read)[1]
        self._size = os.path.getsize(filename)
        self._init_offset_cache(_DELTA_CACHE)

    def _buffer(self) -> bytes:
        """The whole pack, for the few of dulwich's operations that go through all of it."""
        if not isinstance(self._contents, bytes):
            self._file.seek(0)
            self._contents = self._file.read()
        return self._contents

    def get_stored_checksum(self) -> bytes:
        self._file.seek(-SHA1.oid_length, os.SEEK_END)
        return self._file.read()

    def get_unpacked_object_at(self, offset: int, *, include_comp: bool = False) -> pack.UnpackedObject:
        self._file.seek(offset)
        unpacked, _ = pack.unpack_object(
            self._file.read, SHA1.hash_func, include_comp=include_comp, zlib_bufsize=_FIRST_READ
        )
        unpacked.offset = offset
        return unpacked


def read_lazily(store: DiskObjectStore) -> None:
    store._use_midx = False  # dulwich would look for that file again for every object.
    for each in store.packs:
        each._data_load = partial(_PackFile, each._data_path)
