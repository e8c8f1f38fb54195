"""Where things are in a registry, as its writer and its readers both know it."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from witbox_registry.backends.oci import copies
from witbox_registry.backends.oci.api import Descriptor, Image, OciRepository
from witbox_registry.backends.oci.session import MAX_REPLY, Session
from witbox_registry.document import parse_json
from witbox_registry.errors import Tampered, Unavailable, WitboxError
from witbox_registry.indexes import records
from witbox_registry.indexes.settings import IndexSettings
from witbox_registry.indexes.storage import AccessDenied
from witbox_registry.manifest import Manifest
from witbox_registry.names import Digest, Name
from witbox_registry.signing.bundles import MAX_BUNDLE_SIZE, MEDIA_TYPE
from witbox_registry.wit.types import World

WASM_CONFIG = "application/vnd.wasm.config.v0+json"
WASM_LAYER = "application/wasm"
NOTICE = "application/vnd.witbox.notice.v1+json"
CREATED = "org.opencontainers.image.created"
SIGNATURE = "witbox.signature"
"""The annotation that holds a release's bundle. With the next one, it lets one request list a version."""
MANIFEST = "witbox.manifest"
SIGNER = "witbox.signer"
"""The id of the member that the release was signed as. A certificate alone may fit several workflows."""

_OLDER_WASM_LAYERS = (
    "application/vnd.wasm.content.layer.v1+wasm",
    "application/vnd.module.wasm.content.layer.v1+wasm",
)
_OWNERS = "application/vnd.witbox.owners.v1+json"
_MARKER = "application/vnd.witbox.package.v1"
_EMPTY = "application/vnd.oci.empty.v1+json"
_OWNERS_TAG = "owners"
_MARKER_PREFIX = "package."


class Layout:
    def __init__(self, settings: IndexSettings, *, pushing: bool = False) -> None:
        self._settings = settings
        self.session = Session(settings, pushing=pushing)

    def package(self, name: Name) -> OciRepository:
        return OciRepository(self.session, self._settings, f"{name.namespace}/{name.short}")

    def copied_package(self, name: Name) -> copies.CopiedRepository:
        """For reading many of a package's manifests."""
        return copies.CopiedRepository(self.session, self._settings, f"{name.namespace}/{name.short}")

    def push_copies(self, name: Name, listed: copies.CopiedRepository, changed: Image) -> None:
        """Leave a copy of each manifest that listing the package took, and of those of a changed release."""
        repository, present = self.package(name), listed.copies()
        with suppress(WitboxError):  # They only spare readers' quotas, and some registries never move a tag.
            attached(listed, changed.digest, NOTICE)
            images = {**listed.seen, changed.digest: changed}
            layers = [
                present.get(each) or repository.push_blob(copies.COPY, images[each].data) for each in images
            ]
            table = {
                "artifactType": copies.COPY,
                "config": repository.push_blob(_EMPTY, b"{}").to_json(),
                "layers": [layer.to_json() for layer in layers],
            }
            repository.push_image(Image.of(table), copies.TAG)

    def owner_lists(self, namespace: str) -> list[bytes]:
        repository = self._namespace(namespace)
        image = repository.image(_OWNERS_TAG)
        layers = image.layers(_OWNERS) if image else []
        data = repository.blob(layers[0], records.MAX_FILE_SIZE) if layers else None
        return records.decode_owner_lists(namespace, data)

    def push_owner_lists(self, namespace: str, lists: Sequence[bytes]) -> None:
        repository = self._namespace(namespace)
        table = _push_artifact(repository, _OWNERS, records.encode_owner_lists(lists))
        repository.push_image(Image.of(table), _OWNERS_TAG)

    def names(self, namespace: str) -> list[Name]:
        """Few registries list their repositories, so each package has a tag in its namespace's own."""
        marked = (tag for tag in self._namespace(namespace).tags() if tag.startswith(_MARKER_PREFIX))
        return [Name.parse(f"{namespace}:{tag.removeprefix(_MARKER_PREFIX)}") for tag in marked]

    def push_name(self, name: Name) -> None:
        repository = self._namespace(name.namespace)
        repository.push_image(
            Image.of(_push_artifact(repository, _MARKER, b"{}")), _MARKER_PREFIX + name.short
        )

    def _namespace(self, namespace: str) -> OciRepository:
        # No package's name has a dot.
        return OciRepository(self.session, self._settings, f"{namespace}/witbox.namespace")


def push_component(
    repository: OciRepository,
    component: bytes,
    manifest: Manifest,
    world: World,
    bundle: bytes,
    signer_id: str,
    created: str,
) -> Image:
    """Push a release with no tag, so that nobody sees it yet."""
    layer = repository.push_blob(WASM_LAYER, component)
    config = {
        "created": created,
        "architecture": "wasm",
        "os": "wasip2",
        "layerDigests": [str(layer.digest)],
        "component": {"exports": list(world.exports), "imports": list(world.imports)},
    }
    annotations = {
        CREATED: created,
        "org.opencontainers.image.version": str(manifest.version),
        "org.opencontainers.image.description": manifest.description,
        "org.opencontainers.image.licenses": manifest.license,
        MANIFEST: json.dumps(replace(manifest, readme="").to_json(), separators=(",", ":")),
        SIGNATURE: bundle.decode(),
        SIGNER: signer_id,
    }
    title = {"org.opencontainers.image.title": f"{manifest.name.short}.wasm"}
    image = Image.of(
        {
            "config": repository.push_blob(WASM_CONFIG, json.dumps(config).encode()).to_json(),
            "layers": [layer.to_json() | {"annotations": title}],
            "annotations": {key: text for key, text in annotations.items() if text},
        }
    )
    repository.push_image(image)
    return image


def component_layer(image: Image) -> Descriptor | None:
    """None if it is something else than a component, such as a container's image."""
    layers = [layer for kind in (WASM_LAYER, *_OLDER_WASM_LAYERS) for layer in image.layers(kind)]
    return layers[0] if len(layers) == 1 else None


def configured_exports(repository: OciRepository, image: Image) -> tuple[str, ...]:
    config = Descriptor.read(image.fields["config"])
    if config.media_type != WASM_CONFIG:
        return ()
    table = parse_json(repository.blob(config, MAX_REPLY), f"The config of {repository.name}").open_fields()
    component = table.get("component", None)
    return () if component.value is None else component.open_fields().get("exports", []).each(str)


def attach(
    repository: OciRepository, subject: Image, artifact_type: str, bundle: bytes, predicate: str
) -> None:
    annotations = {
        "dev.sigstore.bundle.content": "dsse-envelope",
        "dev.sigstore.bundle.predicateType": predicate,
    }
    table = _push_artifact(repository, artifact_type, bundle)
    repository.push_referrer(
        Image.of({**table, "subject": subject.descriptor.to_json(), "annotations": annotations})
    )


def attached(repository: OciRepository, subject: Digest, artifact_type: str) -> list[bytes]:
    """The bundles of one type that are attached to a manifest. Nothing in them is verified.

    Anyone who can push may attach anything, so what is malformed is passed over.
    """
    # cosign lists its signatures under the type of their config.
    types = (artifact_type, _EMPTY) if artifact_type == MEDIA_TYPE else (artifact_type,)
    bundles = []
    for entry in repository.referrers(subject):
        try:
            if entry.open_fields().get("artifactType", _EMPTY).value in types:
                image = repository.image(Descriptor.read(entry).digest)
                layers = image.layers(artifact_type) if image else []
                bundles += [repository.blob(layer, MAX_BUNDLE_SIZE) for layer in layers[:1]]
        except (Unavailable, AccessDenied, Tampered):  # It may be a real revocation that we were not shown.
            raise
        except WitboxError:
            continue
    return bundles


def _push_artifact(repository: OciRepository, artifact_type: str, data: bytes) -> dict[str, Any]:
    """Push one file, and give the manifest for it."""
    return {
        "artifactType": artifact_type,
        "config": repository.push_blob(_EMPTY, b"{}").to_json(),
        "layers": [repository.push_blob(artifact_type, data).to_json()],
    }
