"""Gathering the WIT that a package can name: its own, its dependencies', and witbox's."""

from dataclasses import dataclass

from witbox_registry import home
from witbox_registry.build.settings import Settings
from witbox_registry.manifest import PackageFile
from witbox_registry.progress import Progress
from witbox_registry.wit.library import Library, Source, read_wit_files
from witbox_registry.wit.syntax import ItemName, WorldDef


@dataclass
class Gathered:
    library: Library
    own: Source | None
    plain: WorldDef

    def chosen_world(self, wanted: str | None) -> ItemName | None:
        if self.own is None:
            return None
        worlds = self.own.main.worlds
        return ItemName(self.own.main.name, wanted or next(iter(worlds)))


def gather(package: PackageFile, settings: Settings, progress: Progress) -> Gathered:
    own = settings.wit and Source.parse(read_wit_files(settings.wit))
    library = Library([own] if own else [])
    for folder in sorted((home.BUNDLED / "wit").iterdir()):
        library.add(Source.parse(read_wit_files(folder)))
    return Gathered(library, own, WorldDef(""))
