"""All that a component's file says about itself. Nothing here is verified against a signature."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from witbox_registry.binary.preview1 import as_component
from witbox_registry.binary.sections import read_wasm_file
from witbox_registry.binary.split import split
from witbox_registry.binary.support import implied_needs, unsupported
from witbox_registry.binary.world import read_world
from witbox_registry.manifest import Manifest, read_manifest
from witbox_registry.names import Digest
from witbox_registry.needs import Needs
from witbox_registry.wit import render, types


@dataclass(frozen=True)
class Report:
    digest: Digest
    size: int
    shareable_size: int
    manifest: Manifest | None
    needs: Needs
    world: types.World
    unsupported: list[str]

    @classmethod
    def read(cls, path: Path) -> Report:
        given = read_wasm_file(path)
        data = as_component(given, str(path))
        world = read_world(data, str(path))
        manifest = read_manifest(data)
        return cls(
            digest=Digest.of(given),
            size=len(given),
            shareable_size=sum(map(len, split(data).modules.values())),
            manifest=manifest,
            needs=manifest.needs if manifest else implied_needs(world),
            world=world,
            unsupported=unsupported(world),
        )

    def to_json(self) -> dict[str, object]:
        return {
            "digest": str(self.digest),
            "size": self.size,
            "shareable-size": self.shareable_size,
            "manifest": self.manifest.to_json() if self.manifest else None,
            "needs": self.needs.to_json(),
            "imports": {name: _member(member) for name, member in self.world.imports.items()},
            "exports": {name: _member(member) for name, member in self.world.exports.items()},
            "unsupported": self.unsupported,
        }


def _member(member: types.Function | types.Interface) -> dict[str, object]:
    if isinstance(member, types.Function):
        return {**_function(member), "types": render.definitions([member])}
    return {
        "docs": member.docs,
        "functions": {name: _function(function) for name, function in member.functions.items()},
        "types": render.declarations(member),
    }


def _function(function: types.Function) -> dict[str, object]:
    return {"docs": function.docs, "signature": render.signature(function)}
