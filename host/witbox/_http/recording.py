"""An exchange in a run that is recorded or replayed. The journal takes and gives a reply whole."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import aclosing
from typing import Any

from witbox._http.messages import Failure, Head, Reply, Request, Tail
from witbox._http.waiting import first_of
from witbox._kernel.tracing import RequestTracer
from witbox._runtime import threads

_ABANDONED = {"abandoned": True}


class Recording:
    """Passes one request through the journal, which records its reply or supplies a recorded one."""

    def __init__(self, journal: RequestTracer, hold: Callable[[int, int], None]) -> None:
        """`hold` is told the size of each piece that is kept in memory, and of the body with it."""
        self._journal, self._hold = journal, hold
        self.entry: threads.Task[dict[str, Any]] | None = None
        self.begun = threading.Event()
        """Set once there is an entry, or once there can't be."""

    async def reply(self, request: Request, body: bytes, live: Reply) -> Reply:
        """`live` is started only if the journal asks for it."""
        asked: threads.Task[None] = threads.Task()
        fetched: threads.Task[dict[str, Any]] = threads.Task()

        def send() -> dict[str, Any]:
            asked.settle(lambda: None)
            return fetched.result()

        self.entry = threads.submit(lambda: self._journal(f"{request.method} {request.url}", body, send))
        self.begun.set()
        collected: dict[str, Any] = _ABANDONED
        try:
            await first_of(asked, self.entry)
            if asked.done:
                collected = await self._collect(live)
        finally:
            fetched.settle(lambda: collected)
        await first_of(self.entry)

        entry = self.entry.result()
        if entry == _ABANDONED:
            await asyncio.Event().wait()  # The guest gave up waiting then, so it will now.
        if "status" in entry:
            yield Head(entry["status"], [(name, value) for name, value in entry["headers"]])
            yield entry["body"]
        if "trailers" in entry:
            yield Tail([(name, value) for name, value in entry["trailers"]])
        if "error" in entry:
            raise Failure(entry["error"], entry["denial"])

    async def _collect(self, live: Reply) -> dict[str, Any]:
        entry: dict[str, Any] = {}
        body = bytearray()
        try:
            async with aclosing(live):
                async for part in live:
                    if isinstance(part, Head | Tail):
                        entry |= part._asdict()
                    else:
                        self._hold(len(part), len(body) + len(part))
                        body += part
        except Failure as failure:
            entry |= {"error": failure.code, "denial": failure.denial}
        return entry | {"body": bytes(body)}
