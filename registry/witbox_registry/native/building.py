"""Building a recipe: unpack its sources, compile them, and pack the result as a wheel.

All of this happens in one work folder in the cache. It is removed when the wheel is done, and otherwise kept,
so the next attempt compiles only what is left.
"""

import shutil
from fnmatch import fnmatchcase
from pathlib import Path

from witbox_registry.atomic import write_atomically
from witbox_registry.native import meson
from witbox_registry.native.folders import emptied, locked, native_cache
from witbox_registry.native.ninja import language_of, run_ninja, write_ninja_file
from witbox_registry.native.packing import write_wheel
from witbox_registry.native.pins import own_files, pins
from witbox_registry.native.programs import write_python_commands
from witbox_registry.native.recipe import Meson, Recipe
from witbox_registry.native.targets import matching
from witbox_registry.native.toolchain import set_up_compiler
from witbox_registry.native.tools import unpack_wheel
from witbox_registry.progress import QUIET, Progress


def cached_wheel(recipe: Recipe) -> Path | None:
    """The recipe's wheel, if it has been built on this machine."""
    path = _wheel_path(recipe)
    return path if path.is_file() else None


def keep_wheel(recipe: Recipe, content: bytes) -> None:
    """Take the recipe's wheel as another machine built it, unless this one has its own."""
    if not cached_wheel(recipe):
        write_atomically(_wheel_path(recipe), content)


def build_wheel(recipe: Recipe, progress: Progress = QUIET, *, offline: bool = False) -> Path:
    """The recipe's wheel, which is built unless the cache has it. With `offline`, nothing is downloaded."""
    wheel = _wheel_path(recipe)
    if wheel.is_file():
        return wheel
    work = native_cache().resolve() / "work" / recipe.name
    with locked(work, progress):
        if not wheel.is_file():
            _Build(recipe, work, progress, offline).write(wheel)
            shutil.rmtree(work)
    return wheel


def _wheel_path(recipe: Recipe) -> Path:
    return native_cache() / "wheels" / recipe.digest.hex[:32] / recipe.wheel_name


class _Build:
    def __init__(self, recipe: Recipe, work: Path, progress: Progress, offline: bool) -> None:
        self._recipe = recipe
        self._work = work
        self._progress = progress
        self._offline = offline
        self._title = f"Compiling {recipe}"

    def write(self, wheel: Path) -> None:
        recipe, stamp = self._recipe, self._work / "unpacked.txt"
        if not stamp.is_file() or stamp.read_text() != recipe.digest.hex:
            self._unpack()
            stamp.write_text(recipe.digest.hex)
        built = self._run_meson(recipe.meson) if recipe.meson else self._compile_targets()
        write_wheel(wheel, recipe, self._copied_files() | built, self._work)

    def _unpack(self) -> None:
        recipe, work = self._recipe, emptied(self._work)
        for key, source in recipe.sources.items():
            if isinstance(source, Recipe):
                unpack_wheel(build_wheel(source, self._progress, offline=self._offline), work / key)
                continue
            archive = source.fetch(self._progress, self._offline)
            with self._progress.step(f"Unpacking {key}"):
                source.unpack(archive, work / key)
        for name, path in own_files(recipe.folder).items():
            (work / "recipe" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, work / "recipe" / name)
        for edit in recipe.edits:
            edit.apply(work)

    def _compile_targets(self) -> dict[str, Path]:
        recipe, work = self._recipe, self._work
        sources = [name for target in recipe.targets for name in target.source_files(work)]
        if any(name.endswith(".pyx") for name in sources):
            self._install_python_tools("cython")
        compiler = set_up_compiler(language_of(sources), recipe.exceptions, self._progress, self._offline)
        write_ninja_file(work, [(target, compiler) for target in recipe.targets])
        run_ninja(compiler.ninja, work, [], work / "bin", self._title, self._progress)
        names = [target.file_name for target in recipe.targets if target.kind != "static"]
        return {name: work / "build" / name for name in names}

    def _run_meson(self, settings: Meson) -> dict[str, Path]:
        work = self._work
        self._install_python_tools("cython", *([] if settings.program else ["meson"]))
        compiler = set_up_compiler("cpp", self._recipe.exceptions, self._progress, self._offline)
        with self._progress.step(title := f"Configuring {self._recipe}"):
            meson.configure(settings, work, compiler, title)
        files = {place: path for place, path in meson.installed_files(work) if self._is_wanted(place)}
        outputs = meson.outputs_among(files.values(), work)
        run_ninja(compiler.ninja, work / "build", outputs, work / "bin", self._title, self._progress)
        return files

    def _install_python_tools(self, *names: str) -> None:
        folders = [pins().tools[name].installed(self._progress, self._offline) for name in names]
        write_python_commands(self._work / "bin", folders)

    def _copied_files(self) -> dict[str, Path]:
        files = {}
        for place, pattern in self._recipe.files.items():
            for top in matching(self._work, pattern):
                for path in sorted(top.rglob("*")) if top.is_dir() else [top]:
                    files[str(Path(place, path.relative_to(top)))] = path
        return {place: path for place, path in files.items() if path.is_file() and self._is_wanted(place)}

    def _is_wanted(self, place: str) -> bool:
        return not any(fnmatchcase(place, pattern) for pattern in ("*.pyc", *self._recipe.exclude))
