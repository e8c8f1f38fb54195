"""Imports at run time, from sources that the build compressed into the component's memory.

The folders that the build imported from are gone by then. Modules keep their paths under them, and
those paths never lead to the sandbox's files.
"""

import io
import marshal
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from itertools import groupby
from types import CodeType, ModuleType
from typing import Any

APP, STANDARD_LIBRARY = "/0", "/python"
BYTECODE = "/bytecode"
"""Mirrors the standard library, with compiled code in place of source, in a build that has all of it."""
EXTENSION = ".cpython-314-wasm32-wasi.so"
"""componentize-py links the libraries that end so, and `dlopen` finds each by its path."""
_BLOCK = 1 << 18


class Archive:
    """Files by absolute path.

    A package's files are compressed together, since they have much in common. Packages are compressed
    apart, so that two components have the same bytes for one, and an index stores those once.
    """

    def __init__(self, paths: Iterable[str], read: Callable[[str], bytes]) -> None:
        self._blocks: list[bytes] = []
        self._places: dict[str, tuple[int, int, int]] = {}
        self._unpacked = (-1, b"")
        self.folders: dict[str, list[str]] = {APP: [], STANDARD_LIBRARY: [], BYTECODE: []}
        for _, package in groupby(sorted(paths), key=lambda path: path.split("/")[:3]):
            block = b""
            for path in package:
                if len(block) >= _BLOCK:
                    self._blocks.append(zlib.compress(block))
                    block = b""
                start = len(block)
                block += read(path)
                self._places[path] = (len(self._blocks), start, len(block))
                self._list(path)
            self._blocks.append(zlib.compress(block))

    def __contains__(self, path: str) -> bool:
        return path in self._places

    def read(self, path: str) -> bytes:
        if path not in self._places:
            raise FileNotFoundError(f"{path} is not among the package's files")
        block, start, end = self._places[path]
        if self._unpacked[0] != block:
            self._unpacked = (block, zlib.decompress(self._blocks[block]))
        return self._unpacked[1][start:end]

    def add(self, path: str, content: bytes) -> None:
        """Put this in place of a file's content."""
        self._places[path] = (len(self._blocks), 0, len(content))
        self._blocks.append(zlib.compress(content, 0))

    def size(self, path: str) -> int:
        _, start, end = self._places[path]
        return end - start

    def _list(self, path: str) -> None:
        folder, _, name = path.rpartition("/")
        if folder not in self.folders:
            self.folders[folder] = []
            self._list(folder)
        self.folders[folder].append(name)


class Resource:
    """A path in the archive, as `importlib.resources` and `importlib.metadata` want one."""

    def __init__(self, archive: Archive, path: str) -> None:
        self._archive = archive
        self._path = path
        self.name = path.rpartition("/")[2]

    def __str__(self) -> str:
        return self._path

    __fspath__ = __str__

    def files(self) -> "Resource":
        return self

    @property
    def parent(self) -> "Resource":
        return Resource(self._archive, self._path.rpartition("/")[0])

    def joinpath(self, *names: object) -> "Resource":
        return Resource(self._archive, "/".join([self._path, *map(str, names)]).rstrip("/"))

    __truediv__ = joinpath

    def is_dir(self) -> bool:
        return self._path in self._archive.folders

    def is_file(self) -> bool:
        return self._path in self._archive

    def exists(self) -> bool:
        return self.is_file() or self.is_dir()

    def iterdir(self) -> Iterator["Resource"]:
        return map(self.joinpath, self._archive.folders.get(self._path, ()))

    def size(self) -> int:
        return self._archive.size(self._path)

    def read_bytes(self) -> bytes:
        return self._archive.read(self._path)

    def read_text(self, encoding: str | None = None, errors: str | None = None) -> str:
        text: str = self.open("r", encoding, errors).read()
        return text

    def open(self, mode: str = "r", *arguments: Any, **options: Any) -> Any:
        stream = io.BytesIO(self.read_bytes())
        stream.name = self._path
        return stream if "b" in mode else io.TextIOWrapper(stream, *arguments, **options)


class Loader:
    def __init__(self, archive: Archive, path: str) -> None:
        self._archive = archive
        self.path = path

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(self.get_code(), module.__dict__)

    def get_code(self, name: str = "") -> CodeType:
        if (compiled := BYTECODE + self.path.removeprefix(STANDARD_LIBRARY)) in self._archive:
            code: CodeType = marshal.loads(self._archive.read(compiled))
            return code
        return compile(self._archive.read(self.path), self.path, "exec", dont_inherit=True)

    def get_source(self, name: str = "") -> str | None:
        if self.path not in self._archive:
            return None
        return self._archive.read(self.path).decode("utf-8-sig", "replace")

    def get_data(self, path: str) -> bytes:
        return self._archive.read(path)

    def get_resource_reader(self, name: str) -> Resource:
        return Resource(self._archive, self.path).parent


class _FolderFinder:
    def __init__(self, archive: Archive, folder: str) -> None:
        self._archive = archive
        self._folder = folder

    def find_spec(self, name: str, target: object = None) -> ModuleSpec | None:
        stem = f"{self._folder}/{name.rpartition('.')[2]}"
        choices = (f"{stem}/__init__{EXTENSION}", f"{stem}/__init__.py", stem + EXTENSION, f"{stem}.py")
        path = next((path for path in choices if path in self._archive), None)
        if path is None and stem not in self._archive.folders:
            return None
        loader: Any = path and Loader(self._archive, path)
        if path and path.endswith(EXTENSION):
            loader = ExtensionFileLoader(name, path)
        spec = ModuleSpec(name, loader, origin=path)
        spec.has_location = path is not None
        if path is None or path.startswith(f"{stem}/"):
            spec.submodule_search_locations = [stem]
        return spec

    def iter_modules(self, prefix: str = "") -> Iterator[tuple[str, bool]]:
        for name in self._archive.folders.get(self._folder, ()):
            if f"{self._folder}/{name}/__init__.py" in self._archive:
                yield prefix + name, True
            elif name.endswith((".py", EXTENSION)) and not name.startswith("__init__."):
                yield prefix + name.removesuffix(EXTENSION).removesuffix(".py"), False


class Importer:
    """Finds top-level modules once `sys.path` has not, and is the path hook for their submodules."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive

    def install(self) -> None:
        sys.path.clear()
        sys.path_importer_cache.clear()
        sys.path_hooks.insert(0, self._finder_for)
        sys.meta_path.append(self)

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if path is not None:
            return None
        specs = (self._finder_for(root).find_spec(name) for root in (APP, STANDARD_LIBRARY))
        return next(filter(None, specs), None)

    def find_distributions(self, context: Any) -> Iterator[Any]:
        metadata = sys.modules[type(context).__module__]  # The library's, or its backport.
        wanted = (context.name or "").lower().replace("-", "_").replace(".", "_")
        folder: Any
        for folder in Resource(self._archive, APP).iterdir():
            if folder.name.endswith(".dist-info") and wanted in ("", folder.name.partition("-")[0].lower()):
                yield metadata.PathDistribution(folder)

    def _finder_for(self, folder: str) -> _FolderFinder:
        if not f"{folder}/".startswith((f"{APP}/", f"{STANDARD_LIBRARY}/")):
            raise ImportError(folder)
        return _FolderFinder(self._archive, folder)
