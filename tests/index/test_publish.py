import json
import os
import subprocess
from pathlib import Path

import pytest

from support.components import bare_component, component_wat, make_component, publish
from support.indexes import fetch, files_in, releases, runtime_component
from witbox_registry.errors import WitboxError
from witbox_registry.names import Digest, Name
from witbox_registry.signing.bundles import Bundle
from witbox_registry.signing.keys import signing_key
from witbox_registry.signing.statements import Statement

LABELS = ("--name", "acme:x", "--version", "1.0.0")


@pytest.fixture
def bare(project):
    Path("x.wasm").write_bytes(bare_component())
    return "x.wasm"


def test_the_first_publish_needs_no_set_up(bare, home, cli):
    status, out, err = cli("publish", bare, *LABELS)
    assert (status, err) == (0, "")
    assert f"to the index local ({home / 'index'})" in out
    assert out.endswith("witbox install acme:x\n")
    assert fetch("acme:x").manifest.key == "acme:x@1.0.0"
    assert Path(bare).read_bytes() == bare_component()
    private = [file for file, data in files_in(home).items() if b"PRIVATE KEY" in data]
    assert len(private) == 3
    assert all(file.stat().st_mode & 0o077 == 0 and home / "index" not in file.parents for file in private)


def test_a_folder_is_built_and_its_bundle_left_beside_the_component(corp, cli):
    assert cli("new", "acme:search", "--kind", "interface")[0] == 0
    assert cli("publish", "search")[0] == 0
    built = Path("search/dist/search-0.1.0.wasm")
    assert fetch("acme:search").read() == built.read_bytes()
    bundle = Bundle.parse(Path(f"{built}.sigstore.json").read_bytes(), "The bundle")
    bundle.verify(signing_key().principal)
    assert Statement.read(bundle).digest == Digest.of(built.read_bytes())
    assert "with these very bytes" in cli("publish", "search")[1]
    assert len(releases("acme:search")) == 1
    Path("search/README.md").write_text("Changed.")
    assert "such as 0.1.1" in cli("publish", "search")[2]


def test_flags_become_the_manifest(corp, bare, cli):
    flags = ["--depends", "acme:y@^1", "--needs", "files=write", "--needs", "http=api.example.test"]
    assert cli("publish", bare, *LABELS, *flags, "--description", "Answers")[0] == 0
    manifest = fetch("acme:x").manifest
    assert str(manifest.dependencies[Name("acme", "y")]) == "^1"
    assert manifest.needs.to_json() == {"files": "write", "http": ["api.example.test"]}
    assert (manifest.kind, manifest.description) == ("tool", "Answers")


def test_flags_replace_only_their_part_of_a_manifest(corp, cli):
    Path("x.wasm").write_bytes(make_component(needs={"files": "read", "calls": ["pay"]}, license="MIT"))
    assert cli("publish", "x.wasm", "--version", "2.0.0", "--needs", "files=none")[0] == 0
    manifest = fetch().manifest
    assert (manifest.key, manifest.license) == ("acme:hello@2.0.0", "MIT")
    assert manifest.needs.to_json() == {"calls": ["pay"]}


@pytest.mark.parametrize(
    ("wat", "kind", "needs"),
    [
        (
            component_wat(["wasi:cli/run@0.2.0"], ["wasi:filesystem/types@0.2.3"]),
            "command",
            {"files": "read"},
        ),
        (
            '(component (type $t (component (export "a:b/c@1.0.0" (instance)))) (export "c" (type $t)))',
            "interface",
            {},
        ),
    ],
    ids=["command", "interface"],
)
def test_kind_and_needs_are_read_from_a_bare_component(corp, cli, wat, kind, needs):
    Path("x.wasm").write_bytes(bare_component(wat))
    assert cli("publish", "x.wasm", *LABELS)[0] == 0
    manifest = fetch("acme:x").manifest
    assert (manifest.kind, manifest.needs.to_json()) == (kind, needs)


BAD_INPUT = {
    "core module": (bare_component("(module)"), LABELS, "core"),
    "text": (b"hello\n", LABELS, "x.wasm"),
    "empty": (b"", LABELS, "x.wasm"),
    "cut short": (bare_component()[:-3], LABELS, "x.wasm"),
    "WASI 0.3": (bare_component(imports=["wasi:cli/stdout@0.3.0"]), LABELS, "WASI 0.3"),
    "no name": (bare_component(), ("--version", "1.0.0"), "needs --name"),
    "upper case": (bare_component(), ("--name", "Acme:X", "--version", "1.0.0"), "Did you mean acme:x?"),
    "path as name": (bare_component(), ("--name", "acme:../x", "--version", "1.0.0"), "not a package name"),
    "short version": (bare_component(), ("--name", "acme:x", "--version", "1.0"), "not a version"),
    "reserved": (bare_component(), ("--name", "std:x", "--version", "1.0.0"), "reserved"),
    "unknown need": (bare_component(), (*LABELS, "--needs", "file=read"), "Did you mean files?"),
    "bad range": (bare_component(), (*LABELS, "--depends", "acme:y@^^1"), "^^1"),
    "own dependency": (bare_component(), (*LABELS, "--depends", "acme:x@1"), "itself"),
    "unknown index": (bare_component(), (*LABELS, "--index", "corps"), "Did you mean corp?"),
    "missing key": (bare_component(), (*LABELS, "--key", "./none.pem"), "none.pem"),
    "not a key": (bare_component(), (*LABELS, "--key", "x.wasm"), "x.wasm"),
    "published": (make_component(answer=7), (), "already published"),
}


@pytest.mark.parametrize(("data", "flags", "message"), BAD_INPUT.values(), ids=BAD_INPUT)
def test_bad_input_gets_one_message_and_changes_nothing(corp, cli, tmp_path, data, flags, message):
    publish(make_component())
    before = files_in(tmp_path / "corp")
    Path("x.wasm").write_bytes(data)
    status, out, err = cli("publish", "x.wasm", *flags)
    assert (status, out, err.count("witbox: ")) == (1, "", 1)
    assert message in err
    assert files_in(tmp_path / "corp") == before


def test_a_missing_file_and_flags_for_a_folder_are_refused(project, cli):
    assert "no package at nothing" in cli("publish", "nothing")[2]
    assert cli("publish", ".", *LABELS)[0] == 2


def test_an_unknown_name_gets_the_near_ones(corp):
    publish(make_component())
    with pytest.raises(WitboxError, match=r"Did you mean acme:hello\?"):
        fetch("acme:helo")
    with pytest.raises(WitboxError, match="--namespace other"):
        fetch("other:thing")


def test_a_namespace_has_one_index_and_no_fallback(corp, cli, project):
    Path("x.wasm").write_bytes(make_component())
    assert "bound to the index corp" in cli("publish", "x.wasm", "--index", "local")[1]
    assert releases() == []


@pytest.mark.parametrize(
    ("old", "new", "breaks"),
    [
        ("1.0.0", "1.0.1", True),
        ("1.0.0", "1.1.0-beta.1", True),
        ("0.1.0", "0.1.1", True),
        ("1.0.0", "2.0.0", False),
        ("0.1.0", "0.2.0", False),
        ("1.0.0-rc.1", "1.0.0", False),
    ],
)
def test_a_breaking_change_needs_a_new_series(corp, old, new, breaks):
    publish(make_component(version=old, exports=["answer", "ask"]))
    without_ask = make_component(version=new)
    if breaks:
        with pytest.raises(WitboxError, match=rf"(?s)would break those who use {old}.*ask.*publish it as"):
            publish(without_ask)
    else:
        publish(without_ask)
    assert len(releases()) == 2 - breaks


def test_a_release_is_compared_with_the_one_before_it_in_its_series(corp):
    publish(make_component(version="1.0.0"))
    publish(make_component(version="1.1.0", exports=["answer", "ask"]))
    publish(make_component(version="1.0.1"))
    with pytest.raises(WitboxError, match=r"(?s)1\.0\.1.*u32"):
        publish(make_component(version="1.0.2", wat=component_wat(result="s32")))


def test_a_damaged_shared_piece_is_mended_by_the_next_publish(corp, tmp_path):
    publish(runtime_component("acme:one", 1))
    for piece in (tmp_path / "corp" / "pieces").glob("*.zst"):
        piece.write_bytes(b"lost")
    publish(runtime_component("acme:two", 2))
    assert fetch("acme:two").read() == runtime_component("acme:two", 2)


def test_cosign_verifies_a_release(corp, cli, program, tmp_path):
    publish(make_component())
    component = Path(cli("info", "acme:hello", "--save", "out")[1].strip())
    Path("key.pub").write_text(cli("key", "export")[1])
    empty_root = {"mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1"}
    Path("root.json").write_text(json.dumps(empty_root))
    command = [
        program("cosign"),
        "verify-blob-attestation",
        "--key",
        "key.pub",
        "--trusted-root",
        "root.json",
    ]
    command += ["--insecure-ignore-tlog", "--type", "urn:witbox:release:v1"]
    command += ["--bundle", f"{component}.sigstore.json", component]

    def verify():
        environment = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
        return subprocess.run(command, capture_output=True, text=True, timeout=60, env=environment)

    good = verify()
    assert good.returncode == 0, good.stderr
    component.write_bytes(make_component(answer=7))
    assert verify().returncode != 0
