"""`witbox new` and `witbox build`, for all that needs no Python component."""

import json
import sys

import pytest

from support.components import bare_component, make_component, publish
from support.sources import write_files, write_interface, write_package
from witbox_registry.build import build, source_digest
from witbox_registry.errors import WitboxError
from witbox_registry.manifest import read_manifest

QUERY = "/// Searching.\ninterface query { answer: func() -> u32; }"
COPY = [
    sys.executable,
    "-c",
    "import shutil; shutil.copy('in.bin', 'out.wasm'); open('runs', 'a').write('x')",
]


def foreign(parent, wit=None, tables="", command=COPY):
    files = {"in.bin": bare_component(), **({"wit/world.wit": f"package acme:x;\n{wit}"} if wit else {})}
    return write_package(
        parent, "acme:x", files, f'{tables}\n[build]\nwasm = "out.wasm"\ncommand = {json.dumps(command)}'
    )


def supplied(folder):
    return sorted(path.name for path in (folder / "wit" / "deps").iterdir())


@pytest.mark.parametrize("kind", ["interface", "sandbox"])
def test_a_new_package_builds_as_it_stands(project, cli, kind):
    assert cli("new", "acme:type", "--kind", kind)[0] == 0
    assert cli("build", "type")[:2] == (0, "type/dist/type-0.1.0.wasm\n")
    assert read_manifest((project / "type/dist/type-0.1.0.wasm").read_bytes()).kind == kind


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["acme:taken"], "already exists"),
        (["Acme:Hello"], "Did you mean acme:hello?"),
        (["std:hello"], "reserved"),
        (["acme:x", "--implements", "acme:search/querry"], "Did you mean query?"),
        (["acme:x", "--implements", "acme:search/query@2"], "acme:search"),
        (["acme:x", "--implements", "acme:search/query", "--kind", "sandbox"], "Leave out --kind"),
    ],
)
def test_new_refuses_and_leaves_nothing(project, tmp_path, cli, arguments, message):
    publish(build(write_interface(tmp_path, "acme:search", QUERY)).read_bytes())
    write_files(project, {"taken/file": "kept"})
    status, _, error = cli("new", *arguments)
    assert status == 1 and message in error
    assert [path.name for path in project.rglob("*")] == ["taken", "file"]


def test_a_command_runs_again_only_after_a_change(tmp_path):
    folder = foreign(tmp_path)
    output = build(folder)
    write_files(folder, {".hidden": "", "node_modules/a.js": "", "sandbox.lock": "", "env/pyvenv.cfg": ""})
    build(folder)
    assert (folder / "runs").read_text() == "x"
    write_files(folder, {"in.bin": bare_component(answer=7)})
    build(folder)
    output.write_bytes(output.read_bytes()[:-9])
    assert read_manifest(build(folder).read_bytes()).source_digest == source_digest(folder)
    assert (folder / "runs").read_text() == "xxx"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["no-such-compiler"], "Cannot run no-such-compiler"),
        ([sys.executable, "-c", "print('bad', 'syntax'); exit(3)"], "(?s)status 3.*bad syntax"),
        ([sys.executable, "-c", ""], "did not make it"),
        ([sys.executable, "-c", r"open('out.wasm', 'w').write('\0asm\1\0\0\0')"], "core"),
    ],
)
def test_a_failed_command_is_explained(tmp_path, command, message):
    with pytest.raises(WitboxError, match=message):
        build(foreign(tmp_path, command=command))


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ('[build]\nmodul = "app"', "Did you mean module?"),
        ('[build]\nmodule = "app.py"', 'write "app"'),
        ('[build]\nmodule = "missing"', "There is no missing.py"),
        ('[build]\nmodule = "json"', "one of Python's own"),
        ('[build]\ncommand = ["make"]', "name the file that it makes"),
        ('[build]\nwasm = "in.bin"\nrequires = ["x"]', "build.requires: this has no meaning"),
        ('[build]\npaths = ["../nowhere"]', "does not exist"),
        ('kind = "command"\n[build]\nwasm = "in.bin"', "doesn't export wasi:cli/run"),
    ],
)
def test_bad_settings(tmp_path, tables, message):
    with pytest.raises(WitboxError, match=message):
        build(write_package(tmp_path, "acme:x", {"in.bin": bare_component()}, tables))


def test_a_command_gets_the_versions_that_its_world_names(home, tmp_path):
    for version in ("1.0.0", "1.1.0", "2.0.0"):
        publish(build(write_interface(tmp_path, "acme:search", QUERY, version=version)).read_bytes())
    world = "world w { import acme:search/query@1.0.0; import acme:search/query@2.0.0; }"
    folder = foreign(tmp_path, world, '[dependencies]\n"acme:search" = ">=1"')
    build(folder)
    assert supplied(folder) == ["acme_search_1.0.0", "acme_search_2.0.0"]
    assert "/// Searching." in (folder / "wit/deps/acme_search_2.0.0/main.wit").read_text()

    write_files(folder, {"wit/world.wit": "package acme:x; world w { import acme:search/query@1.1.0; }"})
    build(folder)
    assert supplied(folder) == ["acme_search_1.1.0"]


def test_a_tool_gives_its_exports(home, tmp_path):
    publish(make_component("acme:sums", exports=["acme:sums/ops@1.0.0"]))
    folder = foreign(
        tmp_path, "world w { import acme:sums/ops@1.0.0; }", '[dependencies]\n"acme:sums" = "^1"'
    )
    build(folder)
    assert "answer: func() -> u32;" in (folder / "wit/deps/acme_sums_1.0.0/sums.wit").read_text()


def test_local_dependencies_need_no_index_and_bring_their_own(home, tmp_path):
    write_files(
        tmp_path, {"units/units.wit": "package acme:units@1.0.0; interface si { type metres = f64; }"}
    )
    wit = "interface query { use acme:units/si@1.0.0.{metres}; answer: func() -> metres; }"
    write_interface(tmp_path, "acme:search", wit, '[dependencies]\n"acme:units" = { path = "../units" }')
    folder = foreign(
        tmp_path,
        "world w { import acme:search/query@1.0.0; }",
        '[dependencies]\n"acme:search" = { path = "../search" }',
    )
    build(folder)
    assert supplied(folder) == ["acme_search_1.0.0", "acme_units_1.0.0"]
    write_files(
        tmp_path, {"units/units.wit": "package acme:units@1.0.0; interface si { type metres = u64; }"}
    )
    build(folder)
    assert "u64" in (folder / "wit/deps/acme_units_1.0.0/units.wit").read_text()
    assert not home.exists()


def test_folders_that_depend_on_each_other(tmp_path):
    for name, other in ("ab", "ba"):
        write_interface(
            tmp_path, f"acme:{name}", QUERY, f'[dependencies]\n"acme:{other}" = {{ path = "../{other}" }}'
        )
    with pytest.raises(WitboxError, match="a -> b -> a"):
        build(tmp_path / "a")


def test_an_interface_must_be_the_package_that_holds_it(tmp_path):
    folder = write_interface(tmp_path, "acme:search", QUERY)
    write_files(folder, {"wit/main.wit": f"package acme:search@2.0.0; {QUERY}"})
    with pytest.raises(
        WitboxError, match=r"holds acme:search@2.0.0, but witbox.toml describes acme:search@1.0.0"
    ):
        build(folder)
