"""Tools that are built on packages with native code."""

import pytest

from support.components import publish
from support.indexes import make_index, other_home
from support.sources import extension_module, take_wheels_from, write_package, write_wheel
from witbox import Sandbox, WitboxError
from witbox_registry.build import build
from witbox_registry.home import cache_folder
from witbox_registry.indexes.settings import index_for, save_index
from witbox_registry.wheels import resolve

LINUX = "cp314-cp314-manylinux_2_28_x86_64"
PYODIDE = "cp314-cp314-pyemscripten_2026_0_wasm32"
STATISTICS = """
    import numpy as np
    import numpy.random
    from pydantic import BaseModel, Field, HttpUrl, PastDate, ValidationError

    from witbox_guest import ToolError, tool

    class Sample(BaseModel):
        taken: PastDate
        values: list[float]

    @tool
    def slope(sample: str) -> float:
        try:
            values = Sample.model_validate_json(sample).values
        except ValidationError as error:
            raise ToolError(error.errors()[0]["type"]) from None
        return round(float(np.polyfit(np.arange(len(values)), values, 1)[0]), 6)

    class Survey(BaseModel):
        site_name: str = Field(alias="siteName", min_length=2, description="Where.")
        home: HttpUrl | None = None
        token: str = Field("secret", exclude=True)
        samples: list[Sample] = []
        parts: list["Survey"] = []

    @tool
    def tidy(survey: Survey) -> Survey:
        assert all(isinstance(part, Survey) for part in survey.parts)
        return survey.model_copy(update={"site_name": survey.site_name.title()})

    @tool
    def draw() -> float:
        return np.random.rand()
"""


def kept_build(name, files, tables):
    """Its folder is in the cache, so that it is built again only when its inputs change."""
    return build(write_package(cache_folder() / "tests", name, files, tables)).read_bytes()


def test_a_published_tool_with_numpy_and_pydantic_needs_no_toolchain(home, tmp_path, monkeypatch):
    component = kept_build(
        "acme:stats", {"app.py": STATISTICS}, '[build]\nrequires = ["numpy", "pydantic>=2"]'
    )
    make_index(tmp_path / "index")
    publish(component)
    index, compiled, cache = index_for("acme"), cache_folder() / "code", tmp_path / "cache"
    cache.mkdir()
    compiled.mkdir(exist_ok=True)
    (cache / "code").symlink_to(compiled)
    monkeypatch.setenv("WITBOX_CACHE", str(cache))
    take_wheels_from(tmp_path / "nowhere", monkeypatch)
    with other_home(tmp_path / "other"):
        save_index(index)
        with Sandbox(["acme:stats"]) as box:
            assert (
                box.call("acme:stats", "slope", sample='{"taken": "2020-01-01", "values": [1, "3", 5]}') == 2
            )
            refused = box.run("""stats slope --sample '{"taken": "2999-01-01", "values": []}'""")
            assert "date_past" in refused.stderr
            sample = {"taken": "2020-01-01", "values": [1.5]}
            survey = {"site_name": "oslo", "home": "https://example.com", "samples": [sample]}
            assert box.call("acme:stats", "tidy", survey=survey) == {
                "site-name": "Oslo",
                "home": "https://example.com/",
                "token": None,
                "samples": [sample],
                "parts": [],
            }
            refused = box.run("""stats tidy --survey '{"site-name": "ok", "parts": [{"siteName": "x"}]}'""")
            assert (
                "survey.parts.0.siteName: String should have at least 2" in refused.stderr
                and "Traceback" not in refused.stderr
            )
            assert "Where." in str(box.tool_schemas("anthropic"))
            assert box.call("acme:stats", "draw") != box.call("acme:stats", "draw")
    assert [path.name for path in cache.iterdir()] == ["code"]


def test_a_projects_console_scripts_become_a_package(home, tmp_path, monkeypatch):
    resolve(["witbox-pyodide-support"])  # Its toolchain comes from the real index.
    imports = """
        (import "env" "__multi3" (func (param i32 i64 i64 i64 i64)))
        (import "env" "fopen" (func (param i32 i32) (result i32)))
        (import "env" "_Znwm" (func (param i32) (result i32)))
        (import "env" "__cpp_exception" (tag (param i32)))
    """
    core = extension_module("core", imports, '(func (export "guarded") try nop catch_all end)')
    scripts = {
        "duo/__init__.py": "try:\n    from . import _fast\nexcept ImportError:\n    _fast = None",
        "duo/_fast.cpython-314-x86_64-linux-gnu.so": b"\x7fELF",
        "duo/early.py": "import sys\ndef main(arguments=sys.argv[1:]):\n    print(arguments)",
        "duo/usual.py": "def main():\n    import core\n    return core.answer",
        "duo-1.0.dist-info/entry_points.txt": "[console_scripts]\none = duo.early:main\ntwo = duo.usual:main",
    }
    write_wheel(tmp_path, "core", {"core.cpython-314-wasm32-emscripten.so": core}, tag=PYODIDE)
    write_wheel(tmp_path, "duo", scripts, tag=LINUX, requires=["core"])
    take_wheels_from(tmp_path, monkeypatch)
    tables = 'commands = ["one", "two"]\n[build]\nmodule = "duo:*"\nrequires = ["duo"]'
    publish(build(write_package(tmp_path / "source", "acme:duo", {}, tables)).read_bytes())
    with Sandbox(["acme:duo"]) as box:
        assert box.run("one a b; two; echo $?").stdout == "['a', 'b']\n42\n"


def test_a_linux_wheel_that_does_not_import_in_the_guest_is_refused(home, tmp_path, monkeypatch):
    files = {
        "picky/__init__.py": "import importlib\nimportlib.import_module('picky._fast')",
        "picky/_fast.cpython-314-x86_64-linux-gnu.so": b"\x7fELF",
    }
    write_wheel(tmp_path, "picky", files, tag=LINUX)
    write_wheel(tmp_path, "report", {"report.py": ""}, requires=["picky"])
    take_wheels_from(tmp_path, monkeypatch)
    with pytest.raises(
        WitboxError, match=r"^report needs picky, which has C code and no recipe.*picky._fast"
    ):
        Sandbox(python=["report"])
