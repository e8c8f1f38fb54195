"""What the toolchain gives a module, tried in a tool that imports only WASI."""

import json
import re
from pathlib import Path

import pytest

from witbox import Sandbox
from witbox_registry import native
from witbox_registry.home import COMPONENTS, cache_folder
from witbox_registry.native.recipe import read_recipe

APP = '''
import contextlib, io
from witbox_guest import tool

@tool
def run(code: str) -> str:
    """Run some Python, and return what it printed."""
    with contextlib.redirect_stdout(output := io.StringIO()):
        exec(code, {})
    return output.getvalue()
'''


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    from witbox_cli import main

    probe = native.build_wheel(read_recipe(Path(__file__).with_name("probe")))
    (package := cache_folder() / "test-probe").mkdir(exist_ok=True)  # So that its build is reused.
    (package / "app.py").write_text(APP)
    (package / "witbox.toml").write_text(f"""
        package = {{ name = "test:probe", version = "0.1.0", description = "Runs Python" }}
        build.requires = ["probe @ {probe.as_uri()}", "regex"]
        needs.files = "write"
    """)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("sandbox"))
        assert main(["install", str(package), "--yes"]) == 0
        with Sandbox.from_file() as box:
            yield lambda code: box.call("test:probe", "run", code=code)


def test_exceptions_are_caught_and_longjmp_lands(python):
    assert python("import probe; print(probe.caught(), probe.jumped())") == "stoi: no conversion 7\n"


def test_c_has_pythons_files_descriptors_and_working_directory(python):
    code = """if True:
        import os, pathlib, probe
        os.mkdir("folder"); os.chdir("folder")
        data = os.urandom(3_000_000)
        pathlib.Path("é").write_bytes(data)
        with open("out", "wb", buffering=0) as out:
            out.write(b"ab")
            print(probe.copy("é", 10, out.fileno()))
        print(pathlib.Path("out").read_bytes() == b"ab" + data[10:])
        print(pathlib.Path("é").read_bytes() == data + data[10:])
        for arguments in ("missing", 0, 1), ("out", 0, 999):
            try:
                probe.copy(*arguments)
            except OSError as error:
                print(error.strerror)
    """
    assert python(code) == "2999992\nTrue\nTrue\nNo such file or directory\nBad file descriptor\n"


def test_pyconfig_agrees_with_the_guest(python):
    guest = json.loads(python("import json, sysconfig; print(json.dumps(sysconfig.get_config_vars()))"))
    header = (COMPONENTS / "toolchain" / "pyconfig.h").read_text()
    defined = {name: int(value) for name, value in re.findall(r"#define ([A-Z]\w+) (\d+)", header)}
    assert defined["SIZEOF_VOID_P"] == 4
    assert defined == {name: guest[name] for name in defined}


def test_regex(python):
    code = r"""if True:
        import pickle, regex
        pattern = pickle.loads(pickle.dumps(regex.compile(r"(?:(?P<word>\p{L}+) ?)+")))
        match = pattern.match("été 東京")
        print(pattern.groupindex, match.capturesdict(), match.allcaptures()[1], match.allspans()[1])
        print(regex.search("(?:colour){e<=1}", "a color")[0])
    """
    assert python(code) == "{'word': 1} {'word': ['été', '東京']} ['été', '東京'] [(0, 3), (4, 6)]\ncolor\n"
