"""Sending a submission to an index's server: the bytes that travel, and the end that sends them.

A body is three big-endian 32-bit lengths, of the bundle, the claim and the uncompressed component. Then
come the bundle, the claim, and the component as one zstd frame. A part that is absent has the length 0.
"""

import struct
from contextlib import closing, suppress

import zstandard

from witbox_index.submission import Refused, Submission
from witbox_registry.backends.transfer import Reply, Transfer
from witbox_registry.backends.web import token_advice
from witbox_registry.binary.limits import MAX_COMPONENT_SIZE
from witbox_registry.document import parse_json
from witbox_registry.errors import WitboxError
from witbox_registry.indexes.settings import IndexSettings
from witbox_registry.pieces import max_file_size
from witbox_registry.signing.bundles import MAX_BUNDLE_SIZE

ROUTE = "/api/v1/submissions"
MEDIA_TYPE = "application/vnd.witbox.submission.v1"

_LENGTHS = struct.Struct(">III")
_MAX_REPLY = 64 << 10

MAX_UPLOAD = _LENGTHS.size + 2 * MAX_BUNDLE_SIZE + max_file_size(MAX_COMPONENT_SIZE)


def encode_upload(submission: Submission) -> bytes:
    claim, component = submission.claim or b"", submission.component or b""
    lengths = _LENGTHS.pack(len(submission.bundle), len(claim), len(component))
    return b"".join([lengths, submission.bundle, claim, component and zstandard.compress(component)])


def decode_upload(body: bytes) -> Submission:
    if len(body) < _LENGTHS.size:
        raise Refused("The upload is cut short.")
    bundle_size, claim_size, component_size = _LENGTHS.unpack_from(body)
    if max(bundle_size, claim_size) > MAX_BUNDLE_SIZE or component_size > MAX_COMPONENT_SIZE:
        raise Refused(
            f"The upload is malformed, or over the limits of {MAX_BUNDLE_SIZE >> 20} MiB for a signature "
            f"and {MAX_COMPONENT_SIZE >> 20} MiB for a component."
        )
    claim_start = _LENGTHS.size + bundle_size
    frame_start = claim_start + claim_size
    if len(body) < frame_start:
        raise Refused("The upload is cut short.")
    frame = memoryview(body)[frame_start:]
    return Submission(
        bundle=body[_LENGTHS.size : claim_start],
        component=_decompressed(frame, component_size) if frame or component_size else None,
        claim=body[claim_start:frame_start] or None,
    )


def _decompressed(frame: memoryview, size: int) -> bytes:
    with suppress(zstandard.ZstdError):
        # The frame's own size is what gets allocated, so it must be checked first.
        if size and zstandard.frame_content_size(frame) == size:
            return zstandard.ZstdDecompressor().decompress(frame, allow_extra_data=False)
    raise Refused("The upload's component is cut short, or is not one zstd frame of its stated size.")


class Uploader:
    """The destination for an index that `witbox index serve` serves."""

    def __init__(self, index: IndexSettings) -> None:
        self._index = index

    def submit(self, submission: Submission) -> None:
        index = self._index
        if index.token is None:
            raise WitboxError(f"Changing the index {index} takes a token. {token_advice(index)}")
        headers = {"Authorization": f"Bearer {index.token}", "Content-Type": MEDIA_TYPE}
        with closing(Transfer()) as transfer:
            body = encode_upload(submission)
            reply = transfer.request("POST", index.location + ROUTE, _MAX_REPLY, headers, body)
        # A static server may answer any request with a page, so only our own word counts as success.
        if reply.status != 200 or _said(reply, "status") != "accepted":
            raise self._failure(reply)

    def _failure(self, reply: Reply) -> WitboxError:
        if reply.status == 401:
            return WitboxError(f"The index {self._index} refused the token. {token_advice(self._index)}")
        if reason := _said(reply, "error"):
            return Refused(reason)
        if reply.status == 413:
            return WitboxError(
                f"A proxy in front of the index {self._index} refused an upload of this size. "
                "Ask whoever runs it to raise the limit."
            )
        return WitboxError(
            f"The server of the index {self._index} takes no uploads (status {reply.status}). "
            "Publish to its folder or bucket, or have it served by `witbox index serve`."
        )


def _said(reply: Reply, key: str) -> str | None:
    with suppress(WitboxError):
        answer = parse_json(reply.body, "The reply")
        return answer.open_fields()[key].text(_MAX_REPLY)
    return None
