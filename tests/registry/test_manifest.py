import pytest

from support.components import bare_component
from witbox_registry.binary.sections import with_custom_section
from witbox_registry.errors import WitboxError
from witbox_registry.manifest import SECTION, read_manifest, read_package_file

PACKAGE = '[package]\nname = "acme:issues"\nversion = "1.2.0"\n'


def read(folder, text, encoding="utf-8"):
    folder.mkdir(exist_ok=True)
    (folder / "witbox.toml").write_bytes(text.encode(encoding))
    return read_package_file(folder)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_package_file_survives_embedding(tmp_path, encoding):
    read(tmp_path / "search", '[package]\nname = "acme:search"\nversion = "1.1.0"')
    (tmp_path / "README.md").write_bytes(b"# Caf\xc3\xa9\r\n")
    tables = '[dependencies]\n"acme:search" = { path = "search" }\n[needs]\nfiles = "read"\n'
    manifest = read(tmp_path, (PACKAGE + tables).replace("\n", "\r\n"), encoding).manifest
    assert manifest.to_json() == {
        "format": 1,
        "name": "acme:issues",
        "version": "1.2.0",
        "kind": "tool",
        "readme": "# Café\n",
        "dependencies": {"acme:search": "^1.1.0"},
        "needs": {"files": "read"},
    }
    assert read_manifest(manifest.embed(bare_component())) == manifest


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "'package' is missing"),
        (PACKAGE.replace("acme", "Acme"), "package.name: .*Did you mean acme:issues"),
        (PACKAGE.replace("1.2.0", "1.2"), "package.version: .*MAJOR.MINOR.PATCH"),
        (PACKAGE + 'licence = "MIT"', "Did you mean license"),
        (PACKAGE + 'requires-witbox = "new"', "not a version specifier"),
        (PACKAGE + 'commands = ["../x"]', r"commands\[0\]"),
        (PACKAGE + '[needs]\nfiles = "all"', 'needs.files: expected "none" or "read" or "write"'),
        (PACKAGE + "[needs]\nsecrets = { TOKEN = { hosts = [] } }", "at least one host"),
        (PACKAGE + '[dependencies]\n"acme:x" = { path = "gone" }', "does not exist"),
    ],
)
def test_a_bad_field_is_named(tmp_path, text, message):
    with pytest.raises(WitboxError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("payload", "message"),
    [
        (b'{"format": 3, "novelty": 1}', "Upgrade witbox"),
        (b'{"format": 1, "name": "a:b", "name": "c:d"}', "same key twice"),
        (b"[" * 100_000, "nested too deeply"),
        (b"\xff", "not UTF-8"),
    ],
    ids=["newer", "repeated", "deep", "binary"],
)
def test_a_bad_embedded_manifest_is_refused(payload, message):
    with pytest.raises(WitboxError, match=message):
        read_manifest(with_custom_section(bare_component(), SECTION, payload))
