"""Installing on a closed machine, from the folder that `witbox vendor` fills."""

import json
import shutil
from pathlib import Path

import pytest

from support.components import bare_component, make_component
from support.indexes import flip_byte, make_index
from support.sigstore_double import identity_token, sigstore_double
from support.sources import take_wheels_from, write_package, write_wheel
from witbox_registry.install.installer import Installer
from witbox_registry.install.vendoring import install_from, vendor
from witbox_registry.names import Digest
from witbox_registry.store import Store

LISTING = Path("vendor/witbox-vendor.json")
INSTALL = "install", "--locked", "--offline", "--from", "vendor"


@pytest.fixture
def corp(bench, tmp_path):
    make_index(tmp_path / "corp")
    return tmp_path / "corp"


@pytest.fixture
def vendored(bench, corp, new_machine):
    bench.publish("acme:base")
    bench.publish("acme:hello", dependencies={"acme:base": "^1"})
    bench.ok("install", "acme:hello")
    bench.ok("vendor", "vendor")
    new_machine()
    return json.loads(LISTING.read_text())


def test_every_kind_of_package_comes_along(
    bench, corp, catalogue, new_machine, project, tmp_path, monkeypatch
):
    take_wheels_from(tmp_path / "wheels", monkeypatch)
    write_wheel(tmp_path / "wheels", "tiny", {"tiny.py": "answer = 42"})
    bench.publish("acme:hello")
    write_package(project, "acme:draft", {"made.wasm": bare_component()}, '[build]\nwasm = "made.wasm"')
    (project / "plain.wasm").write_bytes(bare_component(answer=7))
    bench.ok("install", "acme:hello", "ports:data", "./draft", "./plain.wasm", "--yes")
    bench.append('[python]\nrequires = ["tiny"]')
    Installer(bench.toml).install()
    digests = {key: one.package.digest for key, one in bench.plan().packages.items()}
    vendor(bench.toml, project / "vendor")

    for gone in (corp, tmp_path / "wheels", project / "draft" / "dist"):
        shutil.rmtree(gone)
    new_machine()
    before = bench.files()
    install_from(project / "vendor", Installer(bench.toml))
    plan = bench.plan()
    assert {key: one.package.digest for key, one in plan.packages.items()} == digests
    assert (plan.site.folder / "tiny.py").read_text() == "answer = 42"
    assert bench.files() == before and not (project / "draft" / "dist").exists()
    assert not (tmp_path / "other-cache" / "ports").exists()


def test_the_folder_serves_without_its_index(bench, vendored, corp):
    shutil.rmtree(corp)
    bench.ok("install", "--from", "vendor")
    assert bench.pinned() == ["acme:base@1.0.0", "acme:hello@1.0.0"]


def swap_signatures(listing):
    listing["signatures"]["acme:hello@1.0.0"] = listing["signatures"]["acme:base@1.0.0"]


def swap_component(listing):
    other = Store(Path("vendor/witbox-store")).add(make_component(answer=13))
    listing["packages"]["acme:hello@1.0.0"] = str(other.digest)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (swap_signatures, "is for something else"),
        (swap_component, "does not have acme:hello@1.0.0 as the lock pins it"),
        (lambda listing: listing.pop("signatures"), "does not have the signature of acme:base"),
        (lambda listing: listing["owners"]["acme"].clear(), "not those that the lock pins"),
        (lambda listing: listing.update(format=2), "Upgrade witbox"),
        (
            lambda _: [flip_byte(piece) for piece in Path("vendor").rglob("*.zst")],
            "does not match its digest",
        ),
    ],
)
def test_a_changed_folder_is_refused(bench, vendored, change, message):
    change(vendored)
    LISTING.write_text(json.dumps(vendored))
    assert message in bench.refused(*INSTALL)
    assert not any(Store().holds(Digest.parse(digest)) for digest in vendored["packages"].values())


def test_vendoring_again_follows_the_lock(bench, corp):
    bench.publish("acme:hello")
    bench.ok("install", "acme:hello")
    assert "Make the folder with `witbox vendor`" in bench.refused(*INSTALL)
    said = bench.ok("vendor", "vendor")
    assert str(Digest.of(LISTING.read_bytes())) in said
    Path("vendor/notes.txt").write_text("mine")
    bench.publish("acme:hello@1.1.0")
    bench.ok("update")
    assert "Run `witbox vendor` again" in bench.refused(*INSTALL)
    bench.ok("vendor", "vendor")
    bench.ok(*INSTALL)
    assert len(list(Path("vendor").rglob("packages/*.json"))) == 1 and Path("vendor/notes.txt").exists()


def test_a_keyless_release_verifies_from_the_stored_trust_root(
    bench, corp, new_machine, tmp_path, monkeypatch
):
    from witbox_registry.signing import keyless

    monkeypatch.setattr(keyless, "_public_trust", lambda: pytest.fail("the public trust root was wanted"))
    monkeypatch.setenv("WITBOX_SIGSTORE_CONFIG", str(tmp_path / "sigstore.json"))
    monkeypatch.setenv("SIGSTORE_ID_TOKEN", identity_token())
    (tmp_path / "hello.wasm").write_bytes(make_component())
    with sigstore_double() as double, sigstore_double() as another:
        (tmp_path / "sigstore.json").write_text(json.dumps(double.trust_config()))
        bench.ok("publish", tmp_path / "hello.wasm", "--keyless")
        bench.ok("install", "acme:hello")
        bench.ok("vendor", "vendor")
    new_machine()
    (tmp_path / "sigstore.json").write_text(json.dumps(another.trust_config()))
    assert "is not valid" in bench.refused(*INSTALL)
    monkeypatch.delenv("WITBOX_SIGSTORE_CONFIG")
    bench.ok(*INSTALL)
    assert bench.pinned() == ["acme:hello@1.0.0"]
