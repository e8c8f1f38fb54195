"""The configuration of wkg, the Bytecode Alliance's package tool. Only what its user wrote counts."""

import base64
import os
from dataclasses import dataclass
from pathlib import Path

from witbox_registry.document import Entry, Fields, read_toml
from witbox_registry.names import Name


@dataclass(frozen=True)
class Registry:
    name: str
    """A host, unless the metadata names one."""
    metadata: Entry | None
    """What its `registry.json` would say, if the configuration gives that instead."""
    settings: Fields


def registry_for(name: Name) -> Registry | None:
    config = _read()
    chosen = (
        config.get("package_registry_overrides", {}).table().get(str(name))
        or config.get("namespace_registries", {}).table().get(name.namespace)
        or config.get("default_registry", None)
    )
    return _registry(chosen, config) if chosen.value is not None else None


def oci_place(metadata: Entry, host: str) -> tuple[str, str]:
    """The host and the path's prefix that a registry's metadata names, in its present form or its old one."""
    fields = metadata.open_fields()
    oci = fields.get("oci", {}).open_fields()
    return (
        oci.optional("registry", str) or fields.optional("ociRegistry", str) or host,
        oci.optional("namespacePrefix", str) or fields.optional("ociNamespacePrefix", str) or "",
    )


def wkg_login(host: str) -> str | None:
    """The `USER:PASSWORD` for a host, or for a registry that the configuration itself places there."""
    config = _read()
    tables = (config.get(key, {}).table() for key in ("package_registry_overrides", "namespace_registries"))
    mappings = [
        config.get("default_registry", host),
        *(entry for table in tables for entry in table.values()),
    ]
    for registry in (_registry(entry, config) for entry in (Entry(host, "The host"), *mappings)):
        place = oci_place(registry.metadata, registry.name)[0] if registry.metadata else registry.name
        oci = registry.settings.get("oci", {}).open_fields()
        if place == host and "auth" in oci:
            return _login(oci["auth"])
    return None


def _login(auth: Entry) -> str:
    if not isinstance(auth.value, str):
        fields = auth.open_fields()
        return f"{fields['username'].text()}:{fields['password'].text(1 << 16)}"
    try:
        return base64.b64decode(auth.value, validate=True).decode()
    except ValueError:
        raise auth.error("this is not USER:PASSWORD in base64.") from None  # Never show the value.


def _registry(mapping: Entry, config: Fields) -> Registry:
    if isinstance(mapping.value, str):
        name, metadata = mapping.text(), None
    else:
        name, metadata = mapping.open_fields()["registry"].text(), mapping.open_fields()["metadata"]
    return Registry(name, metadata, config.get("registry", {}).open_fields().get(name, {}).open_fields())


def _read() -> Fields:
    if chosen := os.environ.get("WKG_CONFIG_FILE"):
        return read_toml(Path(chosen)).open_fields()
    file = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "wasm-pkg/config.toml"
    return (read_toml(file) if os.path.exists(file) else Entry({}, str(file))).open_fields()
