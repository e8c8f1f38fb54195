"""Real builds of tiny recipes."""

import uuid
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from witbox_registry import native
from witbox_registry.errors import WitboxError
from witbox_registry.home import cache_folder
from witbox_registry.native.recipe import read_recipe
from witbox_registry.progress import Progress

RECIPE = """
format = 1
name = "{name}"
version = "1.0"
license = "MIT"
[modules."pkg.mod"]
sources = ["recipe/*.c"]
"""


class Watcher(Progress):
    """Records the amounts of each compiling step, and can press Ctrl-C part of the way through."""

    def __init__(self, stop_at=None):
        self.compilings, self.stop_at = [], stop_at

    @contextmanager
    def step(self, title, total=None):
        amounts = []
        if is_compiling := title.startswith("Compiling"):
            self.compilings.append(amounts)

        def advance(amount):
            amounts.append(amount)
            if is_compiling and self.stop_at and sum(amounts) >= self.stop_at:
                raise KeyboardInterrupt

        yield advance


@pytest.fixture
def folder(tmp_path):
    """A recipe that no cache has seen."""
    (tmp_path / "recipe.toml").write_text(RECIPE.format(name=f"test-{uuid.uuid4().hex[:8]}"))
    (tmp_path / "mod.c").write_text("void *PyInit_mod(void) { return 0; }")
    for number in range(8):
        (tmp_path / f"part{number}.c").write_text(f"#include <Python.h>\nint part{number};")
    return tmp_path


def test_an_interrupted_build_carries_on_and_gives_the_same_wheel(folder):
    recipe = read_recipe(folder)
    with pytest.raises(KeyboardInterrupt):
        native.build_wheel(recipe, Watcher(stop_at=50))
    assert native.cached_wheel(recipe) is None
    wheel = native.build_wheel(recipe, resumed := Watcher())
    assert "pkg/mod.cpython-314-wasm32-wasi.so" in zipfile.ZipFile(wheel).namelist()
    assert not (cache_folder() / "native" / "work" / recipe.name).exists()

    content = wheel.read_bytes()
    wheel.unlink()
    assert native.build_wheel(recipe, whole := Watcher()).read_bytes() == content
    assert (len(whole.compilings[0]), sum(whole.compilings[0])) == (10, 100)
    assert len(resumed.compilings[0]) <= 5


def test_two_at_once_build_it_once(folder):
    recipe, watcher = read_recipe(folder), Watcher()
    with ThreadPoolExecutor() as pool:
        wheels = list(pool.map(native.build_wheel, [recipe] * 2, [watcher] * 2))
    assert wheels == [native.cached_wheel(recipe)] * 2
    assert len(watcher.compilings) == 1


def test_a_failure_shows_the_compilers_message_and_a_mended_recipe_builds(folder, monkeypatch):
    monkeypatch.setenv("CPATH", str(folder))  # The user's settings must not reach the compiler.
    (folder / "mod.c").write_text("#include <part0.c>\n")
    with pytest.raises(WitboxError, match=r"(?s)recipe/mod\.c:1.*not found.*failure\.log"):
        native.build_wheel(read_recipe(folder))
    (folder / "mod.c").write_text("void *PyInit_mod(void) { return 0; }")
    assert native.build_wheel(read_recipe(folder), offline=True).is_file()
