"""The read side: the index's files as they are stored, which any web server could serve."""

import re

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, Response

from witbox_registry.backends.folder import FolderStorage
from witbox_registry.binary.limits import MAX_COMPONENT_SIZE
from witbox_registry.indexes.records import MAX_FILE_SIZE, TIMESTAMP
from witbox_registry.indexes.storage import Storage
from witbox_registry.pieces import max_file_size

JSON_FOLDERS = ("metadata", "targets", "bundles", "details", "catalog")

_DOCUMENT = re.compile(r"(/[a-z0-9][a-z0-9._-]{0,200}){2,4}\.json")
_PIECE = re.compile(r"/pieces/[0-9a-f]{64}\.zst")
_A_YEAR = 365 * 24 * 3600


class Files:
    def __init__(self, storage: Storage, private: bool) -> None:
        self._storage = storage
        self._audience = "private" if private else "public"

    def document(self, request: Request) -> Response:
        return self._stored(_path(request, _DOCUMENT), MAX_FILE_SIZE, "application/json")

    def piece(self, request: Request) -> Response:
        path, media_type = _path(request, _PIECE), "application/zstd"
        if isinstance(self._storage, FolderStorage) and (file := self._storage.folder / path).is_file():
            return FileResponse(file, headers=self._caching(path), media_type=media_type)
        return self._stored(path, max_file_size(MAX_COMPONENT_SIZE), media_type)

    def _stored(self, path: str, limit: int, media_type: str) -> Response:
        data = self._storage.read(path, limit)
        if data is None:
            raise _missing()
        return Response(data, headers=self._caching(path), media_type=media_type)

    def _caching(self, path: str) -> dict[str, str]:
        lasting = "no-cache" if path == TIMESTAMP else f"max-age={_A_YEAR}, immutable"
        return {"Cache-Control": f"{self._audience}, {lasting}"}


def _path(request: Request, shape: re.Pattern[str]) -> str:
    path: str = request.scope["path"]
    if not shape.fullmatch(path):
        raise _missing()
    return path.removeprefix("/")


def _missing() -> HTTPException:
    return HTTPException(404, "The index has no such file.")
