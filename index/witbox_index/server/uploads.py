"""The write side. A token lets a submission in, and only its signature gets it accepted."""

import asyncio
import logging
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import IO

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from witbox_index import upload
from witbox_index.repository import Repository
from witbox_index.server.access import Gate
from witbox_index.server.view import CurrentView
from witbox_index.submission import Refused, Submission
from witbox_index.tokens import Token
from witbox_registry.errors import WitboxError
from witbox_registry.indexes.records import Record
from witbox_registry.names import Digest, Name
from witbox_registry.signing.bundles import Bundle
from witbox_registry.signing.statements import OWNERS, Statement

_SECONDS_OF_SILENCE = 60
_KEPT_IN_MEMORY = 1 << 20

_log = logging.getLogger(__name__)


class Uploads:
    def __init__(self, repository: Repository, gate: Gate, view: CurrentView) -> None:
        self._repository = repository
        self._gate = gate
        self._view = view
        # Uploads wait on disk and take turns, so only one is ever in memory, and none undoes another's draft.
        self._turn = asyncio.Lock()

    async def receive(self, request: Request) -> Response:
        token = self._gate.uploader(request)
        if not token.namespaces:
            raise HTTPException(403, "This token may only read. Ask for one that may upload.")
        if request.headers.get("Content-Type") != upload.MEDIA_TYPE:
            raise HTTPException(415, f"This server takes uploads of the type {upload.MEDIA_TYPE}.")
        with SpooledTemporaryFile(_KEPT_IN_MEMORY) as body:
            await _spool(request, body)
            async with self._turn:
                await asyncio.to_thread(self._admit, body, token)
        return JSONResponse({"status": "accepted"})

    def _admit(self, body: IO[bytes], token: Token) -> None:
        try:
            submission = upload.decode_upload(body.read())
            namespace = submission.namespace
        except WitboxError as error:
            raise HTTPException(400, _sendable(error)) from None
        if namespace not in token.namespaces:
            raise HTTPException(
                403,
                f"This token may upload to {', '.join(token.namespaces)}, and not to {namespace}. "
                "Ask whoever runs the index for one that may.",
            )
        try:
            self._repository.submit(submission)
        except Refused as refusal:
            if not self._was_accepted(submission):
                _log.warning(
                    "Refused an upload to %s with the token %s: %r", namespace, token.id, str(refusal)
                )
                raise HTTPException(422, _sendable(refusal)) from None
        else:
            proof = Digest.of(submission.bundle)
            _log.info(
                "Accepted an upload to %s with the token %s. Its bundle is %s.", namespace, token.id, proof
            )

    def _was_accepted(self, submission: Submission) -> bool:
        """Whether this is the index's last word already, as when a client lost the answer and tries again."""
        with suppress(WitboxError), self._view.held() as view:
            bundle = Bundle.parse(submission.bundle, "The submission's signature")
            statement = Statement.read(bundle)
            if statement.type == OWNERS:
                owners = view.owners(submission.namespace)
                if owners is None or owners.digest != Digest.of(bundle.statement):
                    return False
                return bool(owners.verify(bundle))
            name = statement.predicate.table()["name"].parsed(Name.parse)
            records = (each for each in view.releases(name) if isinstance(each, Record))
            last_words = ((record.bundle, *record.notices)[-1].digest for record in records)
            return Digest.of(bundle.data) in last_words
        return False


async def _spool(request: Request, body: IO[bytes]) -> None:
    too_large = HTTPException(413, f"The upload is larger than the limit of {upload.MAX_UPLOAD >> 20} MiB.")
    if int(request.headers.get("Content-Length", 0)) > upload.MAX_UPLOAD:
        raise too_large
    try:
        async with asyncio.timeout(_SECONDS_OF_SILENCE) as deadline:
            async for chunk in request.stream():
                if body.tell() + len(chunk) > upload.MAX_UPLOAD:
                    raise too_large
                body.write(chunk)
                deadline.reschedule(asyncio.get_running_loop().time() + _SECONDS_OF_SILENCE)
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "The upload stopped before its end.") from None
    body.seek(0)


def _sendable(error: WitboxError) -> str:
    """A refusal may quote the uploader's text, which need not be valid Unicode."""
    return str(error).encode(errors="replace").decode()
