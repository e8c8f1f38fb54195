"""Choosing and fetching wheels, from a folder that stands for the index."""

import hashlib
import sysconfig
from http.server import BaseHTTPRequestHandler

import pytest

from support.loopback import serving
from support.sources import EXTENSION, WASI_TAG, extension_module, write_wheel
from witbox_registry.errors import Tampered, Unavailable, WitboxError
from witbox_registry.progress import QUIET, Progress
from witbox_registry.wheels import resolve
from witbox_registry.wheels.choices import choose
from witbox_registry.wheels.releases import fetch

LINUX = "cp314-cp314-manylinux_2_28_x86_64"
PYODIDE = "cp314-cp314-pyemscripten_2026_0_wasm32"
OPTIONAL_C = {
    "lib/__init__.py": "try:\n    from ._fast import run\nexcept ImportError:\n    from .slow import run",
    "lib/slow.py": "",
    "lib/_fast.cpython-314-x86_64-linux-gnu.so": b"\x7fELF",
}


class Notices(Progress, list):
    notice = list.append


def chosen(*requirements, progress=QUIET):
    return {pin.name: pin.version for pin in choose(requirements, progress)}


@pytest.fixture(autouse=True)
def usual_wheels(wheels):
    native = f"py3-none-{sysconfig.get_platform().replace('-', '_').replace('.', '_')}"
    write_wheel(wheels, "pure", {"pure.py": "", "pure-1.0.data/scripts/tool": ""})
    write_wheel(wheels, "fast", {"fast.so": ""}, tag=native)
    write_wheel(wheels, "wrapper", {"wrapper.py": ""}, requires=["fast"])
    write_wheel(wheels, "outer", {"outer.py": ""}, requires=["wrapper"])
    (wheels / "unbuilt-1.0.tar.gz").write_bytes(b"")


def test_wheels_are_fetched_once(wheels):
    requirements = ["pure>=1", "fast; sys_platform == 'linux'"]
    with pytest.raises(WitboxError, match="not in the cache"):
        resolve(requirements, offline=True)
    [wheel] = resolve(requirements)
    assert (wheel.name, wheel.version) == ("pure", "1.0")
    assert [name for name in wheel.files() if ".dist-info/" not in name] == ["pure.py"]
    wheels.rename(wheels.with_name("gone"))
    assert resolve(requirements) == [wheel]
    assert resolve(["Pure<2"], offline=True) == [wheel]


@pytest.mark.parametrize(
    ("requirement", "message"),
    [
        ("wrapper", "fast has no pure-Python wheel"),
        ("outer", "^outer needs wrapper, which needs fast, which has C code and no recipe"),
        ("unbuilt", "^unbuilt has no wheel, and building one would run its code"),
        ("absent", "no package called absent"),
        ("pure>=2", "No release matches pure>=2"),
        (f"pure --hash=sha256:{'0' * 64}", "pure has no wheel with that hash"),
        ("--index-url=x", "is not a requirement"),
        ("pure; os_name ~= 'a'", "is not a requirement"),
        ("pure.tar.gz", "names a file"),
        ("pure===/../../folder", "names a file"),
        ("pure @ file:///source/folder", "not the address of a wheel"),
        ("pure @ file:///absent/pure-1.0-py3-none-any.whl", "Cannot read /absent/pure"),
    ],
)
def test_refusals(requirement, message):
    with pytest.raises(WitboxError, match=message):
        resolve([requirement])


def test_a_wheels_dependency_is_never_built(wheels, tmp_path):
    source = tmp_path / "source"
    source.mkdir()
    (source / "pyproject.toml").write_text(
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]'
    )
    (source / "backend.py").write_text("open('ran', 'w')")
    write_wheel(wheels, "lure", {}, requires=[f"source @ {source.as_uri()}"])
    with pytest.raises(WitboxError, match="would build a dependency from source"):
        resolve(["lure"])
    assert not (source / "ran").exists()


def test_a_wheel_cannot_reach_outside_its_folder(wheels):
    write_wheel(wheels, "stray", {"../stray.py": ""})
    with pytest.raises(WitboxError, match="outside its own folder"):
        resolve(["stray"])[0].files()


def test_the_newest_version_wins_and_then_the_best_kind_of_wheel(wheels):
    compiled = {f"lib{EXTENSION}": extension_module("lib")}
    write_wheel(wheels, "lib", {"lib.py": ""}, "1.0")
    kinds = {"linux": (LINUX, OPTIONAL_C), "pyodide": (PYODIDE, compiled), "wasi": (WASI_TAG, compiled)}
    for source, (tag, files) in {**kinds, "pure": ("py2.py3-none-any", {})}.items():
        write_wheel(wheels, "lib", files, "1.1", tag)
        [wheel] = resolve(["lib"], refresh=True)
        assert (wheel.version, wheel.pin.source) == ("1.1", source)
        assert not any(name.endswith("linux-gnu.so") for name in wheel.files())


def test_markers_extras_and_pre_releases_are_as_the_guest_sees_them(wheels):
    requires = [
        "fast; sys_platform == 'linux' or python_version < '3.14' or platform_machine != 'wasm32'",
        "pure; extra == 'more-parts' and sys_platform == 'wasi'",
        "wrapper; extra == 'other'",
    ]
    write_wheel(wheels, "lib", {}, "1.0", requires=requires)
    write_wheel(wheels, "lib", {}, "1.1rc1")
    write_wheel(wheels, "lib", {}, "1.2", tag="py315-none-any")
    assert chosen("lib") == {"lib": "1.0"}
    assert chosen("lib[More_Parts]") == {"lib": "1.0", "pure": "1.0"}
    assert chosen("lib==1.1rc1") == {"lib": "1.1rc1"}


def test_an_older_major_version_is_not_taken_for_want_of_c_code(wheels):
    write_wheel(wheels, "model", {}, "1.10")
    write_wheel(wheels, "model", {}, "2.0", requires=["fast"])
    with pytest.raises(WitboxError, match=r'model needs fast, which has C code.* require "model==1.10"'):
        chosen("model")
    assert chosen("model<2") == {"model": "1.10"}


def test_an_older_minor_version_is_taken_with_a_notice(wheels):
    write_wheel(wheels, "model", {}, "2.0")
    write_wheel(wheels, "model", {}, "2.1", requires=["fast"])
    for _ in range(2):  # The second answer comes from the cache.
        assert chosen("model", progress=(notices := Notices())) == {"model": "2.0"}
        assert notices == ["model 2.0 is used, and not 2.1. That needs fast, which has C code and no recipe."]


def test_a_version_with_unreadable_dependencies_is_passed_over(wheels):
    write_wheel(wheels, "pure", {}, "1.1", requires=["pytz>dev"])
    assert chosen("pure", progress=(notices := Notices())) == {"pure": "1.0"}
    assert "can't be read" in notices[0]


def test_a_conflict_is_settled_aloud_or_explained(wheels):
    write_wheel(wheels, "pure", {}, "2.0")
    write_wheel(wheels, "app", {}, "1.0", requires=["pure"])
    write_wheel(wheels, "app", {}, "2.0", requires=["pure>=2"])
    assert chosen("app", "pure<2", progress=(notices := Notices())) == {"app": "1.0", "pure": "1.0"}
    assert notices == ["app 1.0 is used, and not 2.0, which does not fit the other requirements."]
    with pytest.raises(WitboxError, match="conflict: pure<2 is required; app needs pure>=2"):
        chosen("app>=2", "pure<2")


def test_pins_that_still_fit_stay(wheels):
    before = choose(["pure"], QUIET)
    write_wheel(wheels, "pure", {}, "1.5")
    write_wheel(wheels, "app", {}, requires=["pure"])
    assert set(before) < set(choose(["app"], QUIET, before))
    assert [pin.version for pin in choose(["pure>1"], QUIET, before)] == ["1.5"]


def test_a_hash_chooses_the_wheel_and_a_pin_refuses_other_bytes(wheels, tmp_path, monkeypatch):
    digest = hashlib.sha256((wheels / "pure-1.0-py3-none-any.whl").read_bytes()).hexdigest()
    write_wheel(wheels, "pure", {}, "1.5")
    [wheel] = resolve([f"pure --hash=sha256:{digest}"])
    assert wheel.requirement == f"pure==1.0 --hash=sha256:{digest}"
    monkeypatch.setenv("WITBOX_CACHE", str(tmp_path / "another"))
    write_wheel(wheels, "pure", {"pure.py": "changed"})
    with pytest.raises(Tampered, match="not the one that the lock pins"):
        fetch([wheel.pin], [], QUIET)


@pytest.mark.parametrize(
    "more",
    [
        {"lib/html/__init__.py": "from .. import _fast"},
        {"lib/__init__.py": "from lib.core import (a,\n b)", "lib/core.py": "import os, lib._fast as fast"},
        {"lib/bin/program": b"\x7fELF"},
        {"lib/huge.so": bytes(17 << 20)},
    ],
)
def test_a_linux_wheel_that_needs_its_compiled_code_is_refused(wheels, more):
    write_wheel(wheels, "lib", OPTIONAL_C | more, tag=LINUX)
    with pytest.raises(WitboxError, match="lib has C code and no recipe"):
        chosen("lib")


def test_a_pyodide_wheel_that_uses_doubtful_c_functions_is_refused(wheels):
    imports = '(import "env" "stat" (func)) (import "env" "strlen" (func))'
    library = {"lib.cpython-314-wasm32-emscripten.so": extension_module("lib", imports)}
    write_wheel(wheels, "lib", library, tag=PYODIDE)
    with pytest.raises(WitboxError, match=r"not known to be the same under WASI \(stat\)"):
        chosen("lib")


def test_a_recipe_is_chosen_before_a_linux_wheel_and_our_own_names_are_not_looked_up(wheels):
    write_wheel(wheels, "markupsafe", OPTIONAL_C, "3.99", LINUX)
    write_wheel(wheels, "witbox_pyodide_support", {}, "99")
    assert {pin.source for pin in choose(["markupsafe", "witbox-pyodide-support"], QUIET)} == {"recipe"}


def test_pips_settings_say_where_to_look(wheels, tmp_path, monkeypatch):
    for version in ("1.1", "1.2", "1.3", "1.4", "1.5"):
        write_wheel(tmp_path / "simple" / "pure", "pure", {}, version)
    marks = {
        "1.1": "",
        "1.2": "",
        "1.3": 'data-requires-python="&lt;3.14"',
        "1.4": "data-yanked=''",
        "1.5": "",
    }
    links = [f'<a href="pure-{version}-py3-none-any.whl" {mark}>x</a>' for version, mark in marks.items()]
    (tmp_path / "simple" / "pure" / "index.html").write_text("\n".join(links))
    (tmp_path / "limits.txt").write_text("# Comment\r\npure!=1.5  # Why\r\n")
    (tmp_path / "pip.conf").write_text(f"[global]\nindex-url = {(tmp_path / 'simple').as_uri()}\n")
    monkeypatch.delenv("PIP_NO_INDEX")
    monkeypatch.delenv("PIP_INDEX_URL", raising=False)
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("PIP_CONSTRAINT", str(tmp_path / "limits.txt"))
    assert chosen("pure") == {"pure": "1.2"}
    assert chosen("pure==1.4") == {"pure": "1.4"}


def test_an_index_that_is_down_is_not_taken_for_an_empty_one(monkeypatch):
    class Failing(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(503)

    with serving(Failing) as server:
        monkeypatch.delenv("PIP_NO_INDEX")
        monkeypatch.setenv("PIP_INDEX_URL", f"{server.url}/simple")
        with pytest.raises(Unavailable, match="status 503"):
            chosen("pure")
