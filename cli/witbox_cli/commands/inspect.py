import argparse
from pathlib import Path

from witbox_cli.terminal import say, say_json, say_table
from witbox_registry.report import Report
from witbox_registry.settings import describe_settings
from witbox_registry.wit import render, types


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE.wasm")
    parser.add_argument("--json", action="store_true", help="print everything as JSON")


def main(args: argparse.Namespace) -> int:
    report = Report.read(args.file)
    if args.json:
        say_json(report.to_json())
        return 0
    say_table(_facts(report))
    _section("Needs", report.needs.describe())
    if report.manifest and report.manifest.settings:
        _section("Settings", describe_settings(report.manifest.settings))
    _section("Exports", _members(list(report.world.exports.values())))
    _section("Imports", _imports(report.world))
    if report.unsupported:
        _section("Can't run here", report.unsupported)
    return 0


def _facts(report: Report) -> list[tuple[str, str]]:
    facts = {"Package": "none: it has no manifest"}
    if manifest := report.manifest:
        facts = {
            "Package": f"{manifest.key} ({manifest.kind})",
            "Description": manifest.description,
            "License": manifest.license,
            "Repository": manifest.repository,
            "Source": str(manifest.source_digest or ""),
            "Libraries": ", ".join(map(str, manifest.libraries)),
            "Commands": " ".join(manifest.commands),
            "Depends on": ", ".join(f"{name}@{allowed}" for name, allowed in manifest.dependencies.items()),
        }
    shared = f", of which {_size(report.shareable_size)} is code that packages can share"
    facts["Size"] = _size(report.size) + (shared if report.shareable_size else "")
    facts["Digest"] = str(report.digest)
    return [(title, text) for title, text in facts.items() if text]


def _size(size: int) -> str:
    if size < 1000:
        return f"{size} bytes"
    return f"{size / 1e3:.1f} kB" if size < 1_000_000 else f"{size / 1e6:.1f} MB"


def _section(title: str, lines: list[str]) -> None:
    say(f"\n{title}")
    for line in lines or ["nothing"]:
        say(f"  {line}".rstrip())


def _imports(world: types.World) -> list[str]:
    """What the host provides is well known, so it takes one line for each package."""
    provided: dict[str, list[str]] = {}
    others = []
    for name, member in world.imports.items():
        if name.startswith(("wasi:", "witbox:")):
            package = name.partition("/")[0] + name.removeprefix(types.unversioned(name))
            provided.setdefault(package, []).append(types.short_name(name))
        else:
            others.append(member)
    return _members(others) + [
        f"{package}: {', '.join(names)}" for package, names in sorted(provided.items())
    ]


def _members(members: list[types.Function | types.Interface]) -> list[str]:
    functions = [member for member in members if isinstance(member, types.Function)]
    lines = [line for function in functions for line in _function(function)] + render.definitions(functions)
    for interface in members:
        if isinstance(interface, types.Interface):
            body = [line for function in interface.functions.values() for line in _function(function)]
            body += render.declarations(interface)
            lines += [*_comment(interface.docs), interface.name, *(f"  {line}" for line in body)]
    return lines


def _function(function: types.Function) -> list[str]:
    return [*_comment(function.docs), render.signature(function)]


def _comment(docs: str) -> list[str]:
    return [f"/// {line}" for line in docs.splitlines()]
