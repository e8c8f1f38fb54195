"""One component in a registry, by its address: `oci://HOST/PATH:TAG`, perhaps with `@sha256:HEX`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace

from witbox_registry.backends.oci import cosign, layout
from witbox_registry.backends.oci.api import Descriptor, OciRepository
from witbox_registry.backends.oci.session import Session
from witbox_registry.binary.limits import MAX_COMPONENT_SIZE
from witbox_registry.errors import PackageNotFound, WitboxError
from witbox_registry.indexes.settings import IndexSettings, all_indexes, parse_location
from witbox_registry.names import Digest, Version, quoted
from witbox_registry.ranges import ANY, Range
from witbox_registry.signing.principals import Principal

_FORM = re.compile(
    r"oci://(?P<host>[^/@\s]+)/(?P<path>[a-z0-9]+(?:(?:[._-]+|/)[a-z0-9]+)*)"
    r"(?::(?P<tag>\w[\w.-]{0,127}))?(?:@(?P<digest>.*))?",
    re.ASCII,
)


@dataclass(frozen=True)
class Reference:
    host: str
    path: str
    tag: str | None = None
    digest: Digest | None = None
    """Of the OCI manifest. If it is given, the tag is only a label."""

    @classmethod
    def parse(cls, text: str) -> Reference:
        found = _FORM.fullmatch(text.strip())
        if not found:  # It isn't quoted, since it may hold a password.
            raise WitboxError(
                "That is not a component's address. Write oci://HOST/PATH:TAG or oci://HOST/PATH@sha256:HEX, "
                "with PATH in lower case, and with no user or password."
            )
        host = parse_location(f"oci://{found['host']}").removeprefix("oci://")
        digest = None if found["digest"] is None else Digest.parse(found["digest"])
        return cls(host, found["path"], found["tag"], digest)

    def __str__(self) -> str:
        tag, digest = f":{self.tag}" if self.tag else "", f"@{self.digest}" if self.digest else ""
        return f"oci://{self.host}/{self.path}{tag}{digest}"

    @property
    def version(self) -> Version | None:
        """What its tag says, if that is a version. A tag can't hold a +, so tools write _ for it."""
        with suppress(WitboxError):
            return Version.parse((self.tag or "").removeprefix("v").replace("_", "+"))
        return None

    def newest(self, allowed: Range = ANY) -> Reference:
        """The same repository, at the tag of its newest version in a range."""
        with self._repository() as repository:
            tagged = [replace(self, tag=tag) for tag in repository.tags()]
        versions = {version: each for each in tagged if (version := each.version)}
        if fitting := [version for version in versions if version in allowed]:
            return versions[max(fitting)]
        newest = ", ".join(map(str, sorted(versions, reverse=True)[:10]))
        raise PackageNotFound(
            f"No version in {self} matches {allowed}. It has {newest}."
            if versions
            else f"There is no version of anything at {self}. Check the name."
        )

    def pinned(self, signers: Sequence[Principal] = ()) -> tuple[Reference, Principal | None]:
        """With the digest that its tag has now, and the one of `signers` who signed that."""
        with self._repository() as repository:
            digest, _ = self._find(repository)
            signer = cosign.require_signer(repository, digest, signers, str(self)) if signers else None
        return replace(self, digest=digest), signer

    def pull(self) -> bytes:
        with self._repository() as repository:
            return repository.blob(self._find(repository)[1], MAX_COMPONENT_SIZE)

    def _find(self, repository: OciRepository) -> tuple[Digest, Descriptor]:
        """The digest of the manifest, and the component's layer."""
        image = repository.image(self.digest or self.tag or "latest")
        if image is None:
            tags = [tag for tag in repository.tags() if not tag.startswith(("sha256-", "witbox."))]
            hint = f"Its tags include {', '.join(map(quoted, tags[-10:]))}." if tags else "Check the address."
            raise PackageNotFound(f"The registry has no {self}. {hint}")
        layer = layout.component_layer(image)
        if layer is None:
            raise WitboxError(
                f"{self} is not a component: it does not have exactly one layer of the type "
                f"{layout.WASM_LAYER}. It may be a container's image."
            )
        return image.digest, layer

    @contextmanager
    def _repository(self) -> Iterator[OciRepository]:
        """With the token of an added index that the repository is in."""
        around = (index for index in all_indexes().values() if str(self).startswith(f"{index.location}/"))
        token_env = next((index.token_env for index in around if index.token_env), None)
        settings = IndexSettings(self.host, f"oci://{self.host}", token_env=token_env)
        with closing(Session(settings)) as session:
            yield OciRepository(session, settings, self.path)
