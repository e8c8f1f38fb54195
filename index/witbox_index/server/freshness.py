"""Keeping a served index from expiring, and telling a load balancer whether that works."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime, timedelta

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from witbox_index.repository import Repository
from witbox_index.roots import now
from witbox_registry.errors import WitboxError
from witbox_registry.indexes.records import MAX_FILE_SIZE, TIMESTAMP

_LONGEST_WAIT = timedelta(hours=1)
_WAIT_AFTER_FAILURE = timedelta(minutes=1)

_log = logging.getLogger(__name__)


class Freshness:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._failing = False
        self._refresh()
        self._lifetime = repository.lifetime

    @asynccontextmanager
    async def kept(self, app: object) -> AsyncIterator[None]:
        task = asyncio.create_task(self._keep_refreshing())
        try:
            yield
        finally:
            task.cancel()

    def health(self, request: Request) -> Response:
        """A failed refresh shows at once, but is a 503 only when readers have begun to refuse the index."""
        try:
            timestamp = json.loads(self._repository.storage.read(TIMESTAMP, MAX_FILE_SIZE) or b"")
            expires = datetime.fromisoformat(timestamp["signed"]["expires"])
            expired = min(expires, self._repository.root_expires) <= now()
            expiring = self._failing or self._repository.rotation_warning()
        except (WitboxError, ValueError, LookupError, TypeError):
            return JSONResponse({"status": "unreadable"}, 503)
        if expired:
            return JSONResponse({"status": "expired"}, 503)
        return JSONResponse({"status": "expiring" if expiring else "ok"})

    def _refresh(self) -> None:
        self._repository.refresh()
        if warning := self._repository.rotation_warning():
            _log.warning("%s", warning)

    async def _keep_refreshing(self) -> None:
        while self._lifetime:
            wait = min(self._lifetime / 4, _WAIT_AFTER_FAILURE if self._failing else _LONGEST_WAIT)
            await asyncio.sleep(wait.total_seconds())
            try:
                await asyncio.to_thread(self._refresh)
                self._failing = False
            except Exception as error:  # Whatever it was, giving up would let the index expire.
                _log.error("The index could not be refreshed: %s", error)
                self._failing = True
