import json

import pytest

from support.components import bare_component, make_component
from witbox_registry.binary.sections import with_custom_section


def test_a_package_shows_its_manifest_needs_and_world(cli, tmp_path):
    data = make_component(imports=["acme:search/query@1.0.0"], needs={"http": ["example.com"]})
    docs = {"version": 1, "docs": {"answer": "The answer.\x1b[2J"}}
    (tmp_path / "x.wasm").write_bytes(with_custom_section(data, "witbox:docs", json.dumps(docs).encode()))

    status, out, _ = cli("inspect", tmp_path / "x.wasm")

    assert status == 0
    assert "acme:hello@1.0.0 (tool)" in out
    assert f"{(tmp_path / 'x.wasm').stat().st_size} bytes" in out
    assert "Needs\n  send HTTP requests to example.com\n" in out
    assert "Exports\n  /// The answer.\\x1b[2J\n  answer: func() -> u32\n" in out
    assert "Imports\n  acme:search/query@1.0.0\n    answer: func() -> u32\n" in out


def test_a_bare_component_shows_implied_needs_and_what_cannot_run(cli, tmp_path):
    (tmp_path / "x.wasm").write_bytes(bare_component(imports=["wasi:filesystem/types@0.3.0"]))

    status, out, _ = cli("inspect", tmp_path / "x.wasm", "--json")

    report = json.loads(out)
    assert (status, report["manifest"], report["needs"]) == (0, None, {"files": "read"})
    assert report["exports"]["answer"]["signature"] == "answer: func() -> u32"
    assert report["unsupported"] == ["the import wasi:filesystem/types@0.3.0 is from WASI 0.3"]
    assert "Can't run here" in cli("inspect", tmp_path / "x.wasm")[1]


@pytest.mark.parametrize(
    ("name", "message"),
    [("notes.txt", "isn't a WebAssembly file"), ("gone", "No such file"), ("", "not a file")],
)
def test_other_files_are_refused(cli, tmp_path, name, message):
    (tmp_path / "notes.txt").write_text("hello")
    status, out, err = cli("inspect", tmp_path / name)
    assert (status, out) == (1, "")
    assert message in err


def test_a_file_over_the_limit_is_refused_unread(cli, tmp_path):
    with (tmp_path / "huge.wasm").open("wb") as file:
        file.truncate(2 << 30)
    status, _, err = cli("inspect", tmp_path / "huge.wasm")
    assert status == 1
    assert "larger than the limit of 512 MiB" in err
