"""Turning an argument of `install` into the pinned address of someone else's component in an OCI registry."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from witbox_registry.errors import WitboxError
from witbox_registry.indexes.settings import LOCAL, index_for
from witbox_registry.install.prebuilt import NAMESPACE, OCI, name_for
from witbox_registry.names import RESERVED_NAMESPACES, Name
from witbox_registry.opening import open_index
from witbox_registry.progress import Progress
from witbox_registry.ranges import ANY, Range
from witbox_registry.sandbox.catalogue import PORTS
from witbox_registry.sandbox.description import Description
from witbox_registry.sandbox.python_ranges import PYPI, parse_package

if TYPE_CHECKING:
    from witbox_registry.backends.oci.references import Reference
    from witbox_registry.signing.principals import Principal


@dataclass(frozen=True)
class Addresses:
    description: Description
    signers: Sequence[Principal]
    """If there are any, one of them must have signed the component."""
    offline: bool
    progress: Progress

    def pin(self, text: str, alias: str | None) -> tuple[Name, str] | None:
        """For an `oci://` address, or a name that only wkg's configuration places. None for all else."""
        found = self._addressed(text, alias) if text.strip().startswith(OCI) else self._named(text)
        if found is None:
            if self.signers:
                raise WitboxError(
                    f"A signer is named only for a component's address in a registry, and not for {text}. "
                    "For a registry that you have added, give the signer to `witbox index add`."
                )
            return None
        name, reference = found
        pinned, signer = reference.pinned(self.signers)
        self.progress.notice(
            f"{reference} is signed by {signer}."
            if signer
            else f"No signature on {reference} was checked. To require one, name its --key or --issuer."
        )
        return name, str(pinned)

    def _addressed(self, text: str, alias: str | None) -> tuple[Name, Reference]:
        from witbox_registry.backends.oci.references import Reference

        reference = Reference.parse(text)
        if self.offline:
            raise WitboxError(f"Fetching {reference} takes its registry. Leave out --offline.")
        return name_for(Path(reference.path), alias, self.description), reference

    def _named(self, text: str) -> tuple[Name, Reference] | None:
        from witbox_registry.backends.oci.wkg_config import registry_for

        if self.offline or ":" not in text or text.startswith((".", "/", "~")):
            return None
        name, allowed = parse_package(text.strip())
        if self._has_a_source(name) or not (registry := registry_for(name)):
            return None
        from witbox_registry.backends.oci.wkg import locate

        return name, locate(name, registry).newest(allowed or ANY)

    def _has_a_source(self, name: Name) -> bool:
        """Whether witbox's own settings say where it comes from. They outrank wkg's."""
        if (
            name.namespace in (*RESERVED_NAMESPACES, PORTS, PYPI, NAMESPACE)
            or isinstance(self.description.packages.get(name), Range)
            or any(name.namespace in index.namespaces for index in self.description.indexes.values())
            or index_for(name.namespace).name != LOCAL
        ):
            return True
        with open_index(index_for(name.namespace)) as local:
            return bool(local.owner_lists(name.namespace))
