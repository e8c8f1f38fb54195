import argparse
import textwrap
from dataclasses import replace
from pathlib import Path

from witbox_cli.sandbox_file import add_sandbox_option, declared_indexes
from witbox_cli.terminal import TerminalProgress, complain, say, say_json, say_table
from witbox_registry.errors import WitboxError
from witbox_registry.indexes.browse import choose_release, parse_wanted, save_release
from witbox_registry.indexes.settings import IndexSettings
from witbox_registry.install.browse import is_from_witbox, open_for, resolve_name
from witbox_registry.install.review import exported_functions, sandbox_topics
from witbox_registry.manifest import Manifest, PackageFile
from witbox_registry.names import Name
from witbox_registry.ranges import ANY, Range
from witbox_registry.releases import Details, Release
from witbox_registry.sandbox.catalogue import port_named
from witbox_registry.sandbox.description import Description, with_sandbox
from witbox_registry.sandbox.python_ranges import PYPI, parse_package
from witbox_registry.settings import describe_settings
from witbox_registry.wit.render import signature


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("package", metavar="NAME[@VERSION]", help="a version may also be a range")
    parser.add_argument("--index", metavar="NAME", help="instead of the index that the namespace is bound to")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true")
    output.add_argument(
        "--save", type=Path, metavar="DIR", help="write the component and its Sigstore bundle to this folder"
    )
    add_sandbox_option(parser)


def main(args: argparse.Namespace) -> int:
    declared = declared_indexes(args)
    text, at, version = args.package.partition("@")
    wanted = args.package if ":" in text else f"{resolve_name(text, declared)}{at}{version}"
    if args.index is None and is_from_witbox(wanted.partition(":")[0], declared):
        _show_port(_source(*parse_package(wanted)), args)
        return 0
    name, allowed = parse_wanted(wanted)
    with open_for(name.namespace, args.index, declared) as client:
        release = choose_release(client, name, allowed)
        if args.save:
            say(str(save_release(client, release, args.save, TerminalProgress())))
            return 0
        if not release.revoked:
            release = client.verify(release)
        if release.yanked:
            release = replace(release, yank_reason=client.yank_reason(release))
        show = _show_json if args.json else _show
        show(release, client.details(release), client.releases(name), client.settings)
        owners = client.owners(name.namespace)
        for reset in owners.resets if owners else ():
            complain(reset.describe(name.namespace))
    return 0


def _source(name: Name, allowed: Range | None) -> PackageFile:
    if name.namespace != PYPI:
        return port_named(name, allowed)
    from witbox_registry.install import pypi

    progress = TerminalProgress()
    pins = pypi.choose_wheels(name, allowed or ANY, refresh=True, progress=progress)
    return pypi.package_file(name, pins, progress=progress)


def _show_port(port: PackageFile, args: argparse.Namespace) -> None:
    """A port is described from its source, so that looking at it builds nothing."""
    from witbox_registry.install.ports import needs_building, with_included

    if args.save:
        raise WitboxError(f"{port.manifest.name} is built on each machine, so it has no signed file to save.")
    manifest = with_sandbox(port.manifest, port.folder) if port.kind == "sandbox" else port.manifest
    to_build = any(map(needs_building, with_included(port)))
    if args.json:
        say_json(
            {
                **_manifest_json(manifest),
                "index": manifest.name.namespace,
                "to_build": to_build,
                "readme": manifest.readme,
            }
        )
        return
    state = "has to be built at its first install" if to_build else "ready to install"
    _say_summary(manifest, {"state": state, "source": str(port.folder)})


def _manifest_json(manifest: Manifest) -> dict[str, object]:
    table = manifest.to_json()
    del table["format"]
    return {"description": "", "dependencies": {}, "needs": {}, **table}


def _show_json(release: Release, details: Details, releases: list[Release], index: IndexSettings) -> None:
    functions = [
        {
            "interface": interface,
            "name": function.name,
            "signature": signature(function),
            "docs": function.docs,
        }
        for interface, function in exported_functions(details.world)
    ]
    say_json(
        {
            **_manifest_json(release.manifest),
            "index": index.name,
            "digest": str(release.digest),
            "size": release.size,
            "signer": release.signer,
            **_standing(release),
            "yank_reason": release.yank_reason,
            "imports": list(details.world.imports),
            "exports": list(details.world.exports),
            "functions": functions,
            "readme": details.readme,
            "versions": [_standing(each) for each in releases],
        }
    )


def _standing(release: Release) -> dict[str, object]:
    return {
        "version": str(release.version),
        "published": release.published,
        "yanked": release.yanked,
        "revoked": release.revoked,
    }


def _show(release: Release, details: Details, releases: list[Release], index: IndexSettings) -> None:
    rows = {
        "REVOKED": release.revoked or "",
        "YANKED": release.yank_reason,
        "versions": ", ".join(map(_marked_version, releases)),
        "index": str(index),
        "published": release.published,
        "signed by": release.signer,
        "digest": str(release.digest),
        "size": f"{release.size:,} bytes",
    }
    _say_summary(release.manifest, rows)
    heading = None
    for interface, function in exported_functions(details.world):
        if interface != heading:
            heading = interface
            say(f"\n{interface or 'functions'}:")
        say(f"  {signature(function)}")
        if function.docs:
            say(textwrap.indent(function.docs.strip(), "      "))


def _say_summary(manifest: Manifest, origin: dict[str, str]) -> None:
    say(f"{manifest.key} ({manifest.kind})")
    base = Description.of_package(manifest) if manifest.kind == "sandbox" else Description()
    rows = {
        "description": manifest.description,
        **origin,
        "license": manifest.license,
        "repository": manifest.repository,
        "source digest": str(manifest.source_digest or ""),
        "libraries": ", ".join(map(str, manifest.libraries)),
        "witbox": manifest.requires_witbox,
        "commands": " ".join(manifest.commands),
        "depends on": ", ".join(f"{name}@{allowed}" for name, allowed in manifest.dependencies.items()),
        "extends": "@".join(map(str, base.extends or ())),
        "python": ", ".join(base.python),
        "needs": "to " + "; ".join(manifest.needs.describe()) if manifest.needs else "nothing",
    }
    topics = sandbox_topics(manifest) if manifest.kind == "sandbox" else {}
    if topics:
        rows["needs"] = "what its packages need" + (", held to the grants below" if base.grants else "")
    say_table((f"{label}:", text) for label, text in rows.items() if text)
    if manifest.settings:
        say("\nsettings:")
        say_table(("", line) for line in describe_settings(manifest.settings))
    for topic, entries in topics.items():
        if entries and topic not in ("sandbox", "python"):  # The rows above have these two.
            say(f"\n{topic}:")
            say_table(("", name, text) for name, text in entries.items())


def _marked_version(release: Release) -> str:
    return f"{release.version}{' (revoked)' if release.revoked else ' (yanked)' if release.yanked else ''}"
