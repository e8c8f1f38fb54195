"""One request and its reply, on a thread and an event loop that last only as long as they do."""

import asyncio
import threading
from contextlib import aclosing, suppress

from witbox._http import fields
from witbox._http.admission import Admitted
from witbox._http.discretion import discreetly
from witbox._http.link import Hangup, Link
from witbox._http.messages import Failure, Head, Headers, Tail, size_of
from witbox._http.recording import Recording
from witbox._kernel import watchdog
from witbox._kernel.activity import Activity
from witbox._kernel.process import Process
from witbox._kernel.tracing import RequestTracer
from witbox._limits import Exceeded
from witbox._runtime import threads
from witbox._streams.base import Stopped
from witbox_registry.errors import WitboxError

_FILES = 2
"""It counts against the `files` limit as a pipe does."""
_JOURNAL_SECONDS = 5


class Exchange:
    """Carries out one request. It takes in the body at once, and sends nothing until it has a permit."""

    def __init__(self, process: Process) -> None:
        self.outcome: Head | Failure = Failure("connection-terminated")
        """Settled by the time that the link answers or closes."""
        self.unfilled: list[str] = []
        """The secrets whose placeholders went out in the URL or the body, where they are not replaced."""
        self._process, self._run, self._resources = process, process.run, process.resources
        self._resources.files.open_files.take(_FILES)
        self._ended = threading.Lock()
        self._buffered = 0
        try:
            self.link = Link()
            self._loop = asyncio.new_event_loop()
        except OSError:  # The host is out of descriptors.
            self._resources.files.open_files.give_back(_FILES)
            raise Exceeded("files") from None
        self._recording: Recording | None = None
        self._activity: Activity | None = None
        self._orders: asyncio.Queue[Admitted] = asyncio.Queue()
        self._task = self._loop.create_task(self._serve())
        process.on_stop.append(self.cancel)
        watchdog.watch(self)
        threads.submit(self._live)

    def send(self, admitted: Admitted, journal: RequestTracer | None) -> None:
        self._recording = Recording(journal, self._hold_reply) if journal else None
        self._activity = admitted.activity
        with suppress(RuntimeError):  # It has already ended.
            self._loop.call_soon_threadsafe(self._orders.put_nowait, admitted)
        if self._ended.locked():
            self._report("abandoned")

    def abandon(self) -> None:
        """The guest no longer wants a reply. A journal must hear of that before the run can end."""
        recording = self._recording
        if recording and not self._ended.locked():
            recording.begun.wait(_JOURNAL_SECONDS)
        self.cancel()
        if recording and recording.entry:
            recording.entry.wait(_JOURNAL_SECONDS)

    def cancel(self) -> None:
        """Any thread may call it, at any time. The link then closes, which wakes a guest that waits on it."""
        watchdog.forget(self)
        if self._ended.acquire(blocking=False):
            if self._recording:
                self._recording.begun.set()
            self._process.on_stop.remove(self.cancel)
            self._resources.files.open_files.give_back(_FILES)
            with suppress(RuntimeError):
                self._loop.call_soon_threadsafe(self._task.cancel)

    def poll(self) -> None:
        """An instance may be kept after its run, but its connections are not."""
        if self._process.stopped or self._process.status is not None or not self._run.processes:
            self.cancel()

    def _live(self) -> None:
        try:
            try:
                self._loop.run_until_complete(self._task)
            finally:
                self._resources.memory.give_back(self._buffered)
        except (asyncio.CancelledError, Hangup, Stopped):
            pass
        except Exceeded as exceeded:
            self._run.stop(limit=exceeded.limit)
        except Exception as error:
            self._run.stop(error=error)
        finally:
            self._report("abandoned")
            self.cancel()
            self.link.close()
            self._loop.run_until_complete(self._loop.shutdown_asyncgens())
            self._loop.close()

    async def _serve(self) -> None:
        await self.link.accept()
        body = await self._take_body()
        watcher = asyncio.create_task(self._end_on_hangup())
        try:
            with discreetly():
                await self._relay(await self._orders.get(), body)
        finally:
            watcher.cancel()

    async def _end_on_hangup(self) -> None:
        await self.link.hangup()
        self.cancel()

    async def _take_body(self) -> bytes:
        body = bytearray()
        async for chunk in self.link.upload():
            self._run.transfer.take(len(chunk))
            self._hold(len(chunk))
            body += chunk
        self._run.transfer.take(size_of(self.link.trailers))
        return bytes(body)

    def _hold(self, size: int) -> None:
        self._resources.memory.take(size)
        self._buffered += size

    def _hold_reply(self, size: int, total: int) -> None:
        """It is counted as transferred once it is passed on, which an endless one never would be."""
        if self._run.transfer.used + total > self._run.transfer.limit:
            raise Exceeded("transfer")
        self._hold(size)

    def _report(self, error: str | None) -> None:
        """It comes before the guest hears of the end, so that a run doesn't end ahead of its requests."""
        if self._activity:
            status = self.outcome.status if isinstance(self.outcome, Head) else None
            try:
                self._activity.end(failed=bool(error) or (status or 0) >= 400, status=status, error=error)
            except WitboxError as failure:
                self._run.stop(error=failure)

    def _unfilled(self, admitted: Admitted, body: bytes) -> list[str]:
        secrets = self._resources.setup.secrets
        path, body = fields.fill(admitted.permit.request, body, secrets, admitted.secrets, lambda name: b"")
        return [name for name, text in secrets.placeholders.items() if text in path or text.encode() in body]

    async def _relay(self, admitted: Admitted, body: bytes) -> None:
        from witbox._http.gateway import fetch

        permit, secrets, _ = admitted
        reply = fetch(self._resources.setup, permit, body, secrets, self.link.trailers)
        if self._recording:
            reply = self._recording.reply(permit.request, body, reply)
        else:  # A replay has no secrets, and must print just what its recording did.
            self.unfilled = self._unfilled(admitted, body)
        trailers: Headers = []
        try:
            permit.request.check_length(len(body))
            async with aclosing(reply):
                async for part in reply:
                    if isinstance(part, Head):
                        self._run.transfer.take(size_of(part.headers))
                        self.outcome = part
                        await self.link.announce()
                    elif isinstance(part, Tail):
                        self._run.transfer.take(size_of(trailers := part.trailers))
                    elif part:
                        self._run.transfer.take(len(part))
                        await self.link.write(part)
            self._report(None)
            await self.link.finish(trailers)
        except Failure as failure:
            if failure.denial:
                self._run.deny(self._process, permit.request.url, failure.denial)
            if not isinstance(self.outcome, Head):
                self.outcome = failure
            self._report(failure.code)
