"""The OCI distribution API: blobs, manifests, tags and referrers. All that is read is held to its digest."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from witbox_registry.backends.oci.session import MAX_REPLY, Session
from witbox_registry.backends.transfer import Reply
from witbox_registry.document import Entry, Fields, parse_json
from witbox_registry.errors import Unavailable, WitboxError
from witbox_registry.indexes.records import damaged
from witbox_registry.indexes.settings import IndexSettings
from witbox_registry.names import Digest

IMAGE = "application/vnd.oci.image.manifest.v1+json"
IMAGE_INDEX = "application/vnd.oci.image.index.v1+json"
MAX_PAGES = 1000
MAX_REFERRERS = 1000

_NO_REFERRERS_API = (404, 400, 405, 406)  # The specification says 404, and registries differ.
_ACCEPTED = (IMAGE, IMAGE_INDEX, "application/vnd.docker.distribution.manifest.v2+json")


@dataclass(frozen=True)
class Descriptor:
    media_type: str
    digest: Digest
    size: int

    @classmethod
    def of(cls, media_type: str, data: bytes) -> Descriptor:
        return cls(media_type, Digest.of(data), len(data))

    @classmethod
    def read(cls, entry: Entry) -> Descriptor:
        fields = entry.open_fields()
        return cls(
            fields["mediaType"].text(), fields["digest"].parsed(Digest.parse), fields["size"].integer()
        )

    def to_json(self) -> dict[str, Any]:
        return {"mediaType": self.media_type, "digest": str(self.digest), "size": self.size}


@dataclass(frozen=True)
class Image:
    """An OCI manifest, called so here because a witbox package has a manifest too."""

    data: bytes
    fields: Fields

    @classmethod
    def parse(cls, data: bytes, label: str) -> Image:
        return cls(data, parse_json(data, label, MAX_REPLY).open_fields())

    @classmethod
    def of(cls, table: Mapping[str, Any], media_type: str = IMAGE) -> Image:
        data = json.dumps({"schemaVersion": 2, "mediaType": media_type, **table}, separators=(",", ":"))
        return cls.parse(data.encode(), "The OCI manifest")

    @property
    def descriptor(self) -> Descriptor:
        return Descriptor.of(self.fields.get("mediaType", IMAGE).text(), self.data)

    @property
    def digest(self) -> Digest:
        return Digest.of(self.data)

    def listed(self, key: str) -> list[Entry]:
        """Its `layers` or `manifests`. Go writes an empty list as null."""
        entry = self.fields.get(key, None)
        return [] if entry.value is None else entry.elements()

    def layers(self, media_type: str) -> list[Descriptor]:
        described = map(Descriptor.read, self.listed("layers"))
        return [layer for layer in described if layer.media_type == media_type]

    def annotation(self, key: str) -> str | None:
        annotations = self.fields.get("annotations", {}).open_fields()
        return annotations[key].text(MAX_REPLY) if key in annotations else None


class OciRepository:
    def __init__(self, session: Session, settings: IndexSettings, path: str) -> None:
        self._session = session
        self._settings = settings
        self.name = f"{urlsplit(settings.location).path}/{path}".removeprefix("/")

    def tags(self) -> list[str]:
        pages = (page.get("tags", None) for page in self._pages("tags/list"))
        return [tag for page in pages if page.value is not None for tag in page.each(str)]

    def image(self, reference: str | Digest) -> Image | None:
        reply = self._ask_for_manifest("GET", reference)
        if reply.status == 404:
            return None
        if isinstance(reference, Digest) and Digest.of(reply.body) != reference:
            raise damaged(
                self._settings, f"the manifest {reference} of {self.name} does not match its digest"
            )
        return Image.parse(reply.body, f"The OCI manifest of {self.name}:{reference}")

    def blob(self, blob: Descriptor, limit: int) -> bytes:
        if blob.size > limit:
            raise WitboxError(f"{self.name} has a blob that is larger than the limit of {limit >> 20} MiB.")
        reply = self._ask("GET", f"blobs/{blob.digest}", 200, 404, limit=blob.size)
        if Digest.of(reply.body) != blob.digest:
            problem = "is missing" if reply.status == 404 else "does not match its digest"
            raise damaged(self._settings, f"the blob {blob.digest} of {self.name} {problem}")
        return reply.body

    def has_blob(self, digest: Digest) -> bool:
        return self._ask("HEAD", f"blobs/{digest}", 200, 404).status == 200

    def referrers(self, subject: Digest) -> list[Entry]:
        """The descriptors of what is attached to a manifest. Older registries keep them under a tag."""
        pages = [page.get("manifests", []) for page in self._pages(f"referrers/{subject}", _NO_REFERRERS_API)]
        listed = [entry for page in pages if page.value is not None for entry in page.elements()]
        if not pages and (index := self.image(fallback_tag(subject))):
            listed = index.listed("manifests")
        if len(listed) > MAX_REFERRERS:
            raise WitboxError(f"{self.name}@{subject} has more than {MAX_REFERRERS:,} things attached.")
        return listed

    def push_blob(self, media_type: str, data: bytes) -> Descriptor:
        blob = Descriptor.of(media_type, data)
        if not self.has_blob(blob.digest):
            place = self._ask("POST", "blobs/uploads/", 202).headers.get("Location", "")
            place += f"{'&' if '?' in place else '?'}digest={blob.digest}"
            self._ask("PUT", place, 201, headers={"Content-Type": "application/octet-stream"}, content=data)
        return blob

    def push_image(self, image: Image, tag: str | None = None) -> Reply:
        headers = {"Content-Type": image.descriptor.media_type}
        return self._ask("PUT", f"manifests/{tag or image.digest}", 201, headers=headers, content=image.data)

    def push_referrer(self, image: Image) -> None:
        if "OCI-Subject" in self.push_image(image).headers:
            return
        subject = Descriptor.read(image.fields["subject"]).digest
        described = {key: image.fields[key].value for key in ("artifactType", "annotations")}
        listed = [*(entry.value for entry in self.referrers(subject)), image.descriptor.to_json() | described]
        self.push_image(Image.of({"manifests": listed}, IMAGE_INDEX), fallback_tag(subject))

    def _ask_for_manifest(self, method: str, reference: str | Digest) -> Reply:
        return self._ask(method, f"manifests/{reference}", 200, 404, headers={"Accept": ", ".join(_ACCEPTED)})

    def _pages(self, path: str, absent: tuple[int, ...] = (404,)) -> Iterator[Fields]:
        for _ in range(MAX_PAGES):
            reply = self._ask("GET", path, 200, *absent)
            if reply.status in absent:
                return
            yield parse_json(reply.body, f"The registry's listing of {self.name}", MAX_REPLY).open_fields()
            following = re.match(r'<([^>]*)>\s*;\s*rel="?next', reply.headers.get("Link", ""))
            if following is None:
                return
            path = following[1]
        raise WitboxError(f"The registry's listing of {self.name} is longer than {MAX_PAGES:,} pages.")

    def _ask(self, method: str, path: str, *expected: int, **options: Any) -> Reply:
        reply = self._session.request(method, self.name, path, **options)
        if reply.status not in expected:
            raise Unavailable(
                f"The registry {self._settings} answered {reply.status} to a {method} in {self.name}"
                f"{_complaint(reply)}. Check the location, or ask whoever runs it."
            )
        return reply


def fallback_tag(subject: Digest) -> str:
    return f"sha256-{subject.hex}"


def _complaint(reply: Reply) -> str:
    with suppress(WitboxError, IndexError):
        first = parse_json(reply.body, "The reply").open_fields()["errors"].elements()[0]
        return f": {first.open_fields()['message'].text(300).rstrip('.')}"
    return ""
