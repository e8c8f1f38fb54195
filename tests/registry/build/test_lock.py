"""witbox.lock, and the libraries in a manifest. The step that makes the component is left out."""

import tomllib
from email.parser import HeaderParser

import pytest

from support.components import bare_component
from support.sources import take_wheels_from, write_package, write_wheel
from witbox_registry.build import build, lock, python, source_digest
from witbox_registry.errors import Tampered, WitboxError
from witbox_registry.manifest import read_manifest
from witbox_registry.names import Digest
from witbox_registry.wheels import resolve
from witbox_registry.wheels.pins import Pin
from witbox_registry.wheels.wheel import read_library


class Builder:
    def __init__(self, folder, monkeypatch):
        self.wheels, self.folder, self._monkeypatch = folder / "wheels", folder, monkeypatch
        self.given = []
        take_wheels_from(self.wheels, monkeypatch)
        monkeypatch.setattr(python, "make_component", self._make)
        self.forget_downloads()

    def _make(self, package, settings, progress, *, offline):
        self.given.append([f"{wheel.name} {wheel.version}" for wheel in resolve(settings.requires)])
        return bare_component()

    def forget_downloads(self):
        self._monkeypatch.setenv("WITBOX_CACHE", str(self.folder / f"cache-{len(self.given)}"))

    def release(self, name, version, code="", **more):
        write_wheel(self.wheels, name, {f"{name}.py": code}, version, **more)

    def build(self, requires='["tiny"]', code=""):
        self.package = write_package(
            self.folder, "acme:tool", {"app.py": code}, f"[build]\nrequires = {requires}"
        )
        manifest = read_manifest(build(self.package).read_bytes())
        assert manifest.source_digest == source_digest(self.package)
        assert list(map(str, manifest.libraries)) == self.given[-1]
        return self.given[-1]


@pytest.fixture
def builder(tmp_path, monkeypatch):
    builder = Builder(tmp_path, monkeypatch)
    builder.release("tiny", "1.0", requires=["leaf"])
    builder.release("leaf", "1.0")
    return builder


def test_the_next_build_takes_the_same_libraries_until_the_lock_is_deleted(builder):
    assert builder.build() == builder.build() == ["leaf 1.0", "tiny 1.0"] and len(builder.given) == 1
    file = builder.package / "witbox.lock"
    first, wheel = file.read_text(), (builder.wheels / "tiny-1.0-py3-none-any.whl").read_bytes()
    assert tomllib.loads(first)["wheels"]["tiny==1.0"] == str(Digest.of(wheel))

    builder.release("leaf", "2.0")
    builder.release("other", "1.0")
    builder.forget_downloads()
    assert builder.build(code="edited = True") == ["leaf 1.0", "tiny 1.0"]
    assert builder.build('["tiny", "other"]') == ["leaf 1.0", "other 1.0", "tiny 1.0"]
    file.unlink()
    assert builder.build() == ["leaf 2.0", "tiny 1.0"]
    file.write_text(first.replace("\n", "\r\n"))
    assert builder.build() == ["leaf 1.0", "tiny 1.0"]
    file.write_text("<<<<<<< HEAD")
    with pytest.raises(WitboxError, match="delete it and build again"):
        builder.build()


def test_other_bytes_under_a_locked_version_are_refused(builder):
    builder.build()
    builder.release("leaf", "1.0", code="planted = True")
    builder.forget_downloads()
    with pytest.raises(Tampered, match="not the one that the lock pins"):
        builder.build(code="edited = True")


def test_the_lock_has_no_address(builder):
    builder.build(f'["leaf @ {(builder.wheels / "leaf-1.0-py3-none-any.whl").as_uri()}"]')
    assert "/" not in (builder.package / "witbox.lock").read_text()


def test_witboxs_own_packages_get_no_lock(builder, monkeypatch):
    monkeypatch.setattr(lock, "COMPONENTS", builder.folder)
    assert builder.build() == builder.build() and len(builder.given) == 1
    assert not (builder.package / "witbox.lock").exists()


@pytest.mark.parametrize(
    ("metadata", "license"),
    [
        ("License-Expression: MIT OR Apache-2.0\nLicense: other", "MIT OR Apache-2.0"),
        ("License: BSD-3-Clause\nClassifier: License :: OSI Approved :: BSD License", "BSD-3-Clause"),
        (
            "License: Copyright\n  and so on\nClassifier: License :: OSI Approved :: MIT License",
            "MIT License",
        ),
        ("License: UNKNOWN\nClassifier: Topic :: Utilities", ""),
    ],
)
def test_a_licence_is_read_from_wherever_the_wheel_states_it(metadata, license):
    assert read_library(Pin("a", "1", Digest.of(b"")), HeaderParser().parsestr(metadata)).license == license
