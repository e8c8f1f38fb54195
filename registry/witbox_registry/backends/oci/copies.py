"""Reading a repository's manifests without downloading them as manifests.

Registries count each GET of a manifest against a quota, and count neither a HEAD nor a blob. So a tag's
digest is asked for with HEAD, and the manifest comes from this machine's cache, or from a copy that its
publisher left as a blob. Either is held to the digest, so a stale or missing copy costs only a GET.
"""

import re
import threading
from contextlib import suppress
from pathlib import Path

from witbox_registry.atomic import write_atomically
from witbox_registry.backends.oci.api import Descriptor, Image, OciRepository
from witbox_registry.backends.oci.session import MAX_REPLY, Session
from witbox_registry.errors import WitboxError
from witbox_registry.home import cache_folder
from witbox_registry.indexes.settings import IndexSettings
from witbox_registry.names import Digest

COPY = "application/vnd.witbox.manifest-copy.v1+json"
TAG = "witbox.copies"
"""Of the manifest that lists the copies, which also keeps the registry from collecting them."""


class CopiedRepository(OciRepository):
    def __init__(self, session: Session, settings: IndexSettings, path: str) -> None:
        super().__init__(session, settings, path)
        self.seen: dict[Digest, Image] = {}
        self._copies: dict[Digest, Descriptor] | None = None
        self._lock = threading.Lock()

    def image(self, reference: str | Digest) -> Image | None:
        if isinstance(reference, str):
            reply = self._ask_for_manifest("HEAD", reference)
            if reply.status == 404:
                return None
            digest = reply.headers.get("Docker-Content-Digest", "")
            if re.fullmatch(r"sha256:[0-9a-f]{64}", digest):
                reference = Digest.parse(digest)
        known = self._known(reference) if isinstance(reference, Digest) else None
        image = known or super().image(reference)
        if image:
            self.seen[image.digest] = image
            if not (file := _cached(image.digest)).exists():
                with suppress(OSError):
                    write_atomically(file, image.data)
        return image

    def copies(self) -> dict[Digest, Descriptor]:
        with self._lock:
            if self._copies is None:
                self._copies = {}
                with suppress(WitboxError):
                    listing = super().image(TAG)
                    self._copies = {copy.digest: copy for copy in listing.layers(COPY)} if listing else {}
            return self._copies

    def _known(self, digest: Digest) -> Image | None:
        label = f"The OCI manifest of {self.name}@{digest}"
        with suppress(OSError):
            if Digest.of(data := _cached(digest).read_bytes()) == digest:
                return Image.parse(data, label)
        with suppress(WitboxError):
            if copy := self.copies().get(digest):
                return Image.parse(self.blob(copy, MAX_REPLY), label)
        return None


def _cached(digest: Digest) -> Path:
    return cache_folder() / "oci" / f"{digest.hex}.json"
