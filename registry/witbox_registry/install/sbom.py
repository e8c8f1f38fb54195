"""A sandbox's bill of materials, in CycloneDX. It is made offline, and is the same for the same store."""

import json
import re
import uuid
from collections.abc import Iterator
from email.parser import BytesHeaderParser
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import quote

from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression
from packaging.utils import canonicalize_name

from witbox_registry.build.python import recorded_requirements
from witbox_registry.errors import WitboxError
from witbox_registry.libraries import Library
from witbox_registry.names import Digest
from witbox_registry.progress import QUIET, Progress
from witbox_registry.sandbox.contents import Contents, load_contents
from witbox_registry.sandbox.description import Description
from witbox_registry.sandbox.files import SandboxFiles
from witbox_registry.sandbox.grants import granted
from witbox_registry.sandbox.linker import Linker
from witbox_registry.sandbox.lock import Lock, Locked
from witbox_registry.sandbox.overview import source_of
from witbox_registry.sandbox.site_packages import PYTHON, Site
from witbox_registry.store import Package
from witbox_registry.wheels.wheel import read_library

Table: TypeAlias = dict[str, Any]

_SANDBOX = "sandbox"


def bill_of_materials(path: Path | None, progress: Progress = QUIET) -> Table:
    """With no path, that of the standard set."""
    files = SandboxFiles.read_existing(path) if path else None
    own, pinned = (files.description(), files.lock()) if files else (Description(), Lock())
    contents = load_contents(own, pinned, progress)
    lock = contents.lock
    linker = Linker(lock.packages, contents.packages, contents.description.links)
    linker.link(reuse=contents.linked)

    components: dict[str, Table] = {}
    edges = {_SANDBOX: {key for key, one in lock.packages.items() if one.listed or one.kind == "sandbox"}}
    for key, locked in lock.packages.items():
        components[key] = _package(locked, contents)
        providers = (link.provider for link in linker.links[key].values() if link and link.provider)
        edges[key] = {*locked.dependencies, *providers}
    python = lock.listed().get(PYTHON)
    parts = [(key, part) for key in lock.packages for part in _inside(contents.packages[key])]
    parts += [(python.key if python else _SANDBOX, _library(one)) for one in _installed_libraries(lock)]
    for holder, part in parts:
        components[part["bom-ref"]] = components.get(part["bom-ref"], {}) | part
        edges[holder].add(part["bom-ref"])

    body = {
        "metadata": {
            "tools": {
                "components": [{"type": "application", "name": "witbox", "version": version("witbox")}]
            },
            "component": {
                "type": "application",
                "bom-ref": _SANDBOX,
                "name": files.path.parent.resolve().name or _SANDBOX if files else "standard",
            },
        },
        "components": [components[ref] for ref in sorted(components)],
        "dependencies": [{"ref": ref, "dependsOn": sorted(edges[ref])} for ref in sorted(edges)],
    }
    serial = uuid.uuid5(uuid.NAMESPACE_OID, json.dumps(body))
    return {"bomFormat": "CycloneDX", "specVersion": "1.6", "serialNumber": serial.urn, "version": 1, **body}


def _package(locked: Locked, contents: Contents) -> Table:
    package = contents.packages[locked.key]
    manifest, name = package.manifest, locked.name
    facts = {
        "kind": locked.kind,
        "source": source_of(locked, contents.lock),
        "source-digest": str(manifest.source_digest or ""),
        "needs": json.dumps(locked.needs.to_json()),
        "grants": json.dumps(granted(locked, contents.description).to_json()),
    }
    repository = quote(manifest.repository, safe="/:?#=&+,;@!$'()*%")
    return _filled(
        {
            "type": "library" if locked.kind == "interface" else "application",
            "bom-ref": locked.key,
            "name": str(name),
            "version": str(locked.version),
            "description": manifest.description,
            "purl": f"pkg:generic/{name.namespace}/{name.short}@{quote(str(locked.version))}",
            "hashes": _hashes(package.digest),
            "licenses": _licenses(manifest.license),
            "externalReferences": repository and [{"type": "vcs", "url": repository}],
            "properties": _properties(facts),
        }
    )


def _inside(package: Package) -> Iterator[Table]:
    """The libraries that were built into it, and the interpreter if it is written in Python."""
    component = package.read()
    yield from map(_library, package.manifest.libraries or _recorded_libraries(component))
    if found := re.search(rb"libpython(3\.\d+)\.so", component):
        series = found[1].decode()
        yield {
            "type": "platform",
            "bom-ref": f"cpython@{series}",
            "name": "cpython",
            "version": series,
            "licenses": _licenses("Python-2.0"),
        }


def _recorded_libraries(component: bytes) -> Iterator[Library]:
    """A build from before manifests listed their libraries may still have their names and hashes."""
    for requirement in recorded_requirements(component):
        if found := re.fullmatch(r"(\S+)==(\S+) --hash=sha256:([0-9a-f]{64})", requirement):
            yield Library(found[1], found[2], Digest(found[3]))


def _installed_libraries(lock: Lock) -> Iterator[Library]:
    if not lock.wheels:
        return
    site = Site.of(lock.wheels)
    if not site.folder.is_dir():
        raise WitboxError("The sandbox's Python packages are not on this machine. Run `witbox install`.")
    parser = BytesHeaderParser()
    found = (parser.parsebytes(file.read_bytes()) for file in site.folder.glob("*.dist-info/METADATA"))
    by_name = {canonicalize_name(str(metadata.get("Name", ""))): metadata for metadata in found}
    for pin in lock.wheels:
        yield read_library(pin, by_name.get(canonicalize_name(pin.name)) or parser.parsebytes(b""))


def _library(library: Library) -> Table:
    """A recipe's digest is of its inputs, and so is not given as the hash of a file."""
    purl = f"pkg:pypi/{quote(library.name, safe='')}@{quote(library.version, safe='')}"
    return _filled(
        {
            "type": "library",
            "bom-ref": f"{library.name}=={library.version}+{library.digest.hex[:12]}",
            "name": library.name,
            "version": library.version,
            "purl": purl,
            "hashes": not library.recipe and _hashes(library.digest),
            "licenses": _licenses(library.license),
            "properties": library.recipe and _properties({"recipe-digest": str(library.digest)}),
        }
    )


def _licenses(text: str) -> list[Table]:
    try:
        return [{"expression": canonicalize_license_expression(text)}]
    except InvalidLicenseExpression:
        return [{"license": {"name": text}}] if text else []


def _hashes(digest: Digest) -> list[Table]:
    return [{"alg": "SHA-256", "content": digest.hex}]


def _properties(facts: dict[str, str]) -> list[Table]:
    return [{"name": f"witbox:{name}", "value": value} for name, value in facts.items() if value]


def _filled(table: Table) -> Table:
    return {key: value for key, value in table.items() if value}
