"""Finding a package by its name, where wkg would."""

from contextlib import closing
from urllib.parse import urlsplit

from witbox_registry.backends.oci.references import Reference
from witbox_registry.backends.oci.session import MAX_REPLY
from witbox_registry.backends.oci.wkg_config import Registry, oci_place
from witbox_registry.backends.transfer import Transfer
from witbox_registry.document import Entry, parse_json
from witbox_registry.errors import Unavailable, WitboxError
from witbox_registry.indexes.settings import is_loopback, parse_location
from witbox_registry.names import Name


def locate(name: Name, registry: Registry) -> Reference:
    """The package's repository, with no tag."""
    _require_oci(name, registry, _configured_protocol(registry))
    metadata = registry.metadata or _well_known(registry.name)
    fields = metadata.open_fields()
    speaks = {
        "warg" if key.startswith("warg") else "oci"
        for key in metadata.table()
        if key.startswith(("warg", "oci"))
    }
    if "oci" not in speaks:
        _require_oci(name, registry, "warg" if speaks else fields.get("preferredProtocol", "oci").text())
    host, prefix = oci_place(metadata, registry.name)
    try:
        return Reference.parse(f"oci://{host}/{prefix}{name.namespace}/{name.short}")
    except WitboxError:
        raise metadata.error("this names no valid registry and prefix.") from None


def _configured_protocol(registry: Registry) -> str:
    """As in wkg, a registry with settings for only one protocol speaks that one."""
    settings = registry.settings
    protocols = [protocol for protocol in ("oci", "warg", "local") if protocol in settings]
    return settings.optional("default", str) or next(iter(protocols), "oci")


def _require_oci(name: Name, registry: Registry, protocol: str) -> None:
    if protocol != "oci":
        raise WitboxError(
            f"wkg's configuration takes {name} from {registry.name}, a {protocol} registry, and witbox reads "
            "only OCI ones. Fetch it with `wkg get`, and use the file."
        )


def _well_known(host: str) -> Entry:
    """A registry that has no such file is itself the OCI registry."""
    address = urlsplit(parse_location(f"oci://{host}"))
    scheme = "http" if is_loopback(address.hostname or "") else "https"
    url = f"{scheme}://{address.netloc}/.well-known/wasm-pkg/registry.json"
    with closing(Transfer()) as transfer:
        reply = transfer.request("GET", url, MAX_REPLY)
    if reply.status not in (200, 404):
        raise Unavailable(f"{url} answered {reply.status}. Check the registry in wkg's configuration.")
    return parse_json(reply.body if reply.status == 200 else b"{}", url)
