"""A program can tell the kinds of failure apart by their class."""

import errno
import shutil
import sys
import time
from datetime import timedelta

import pytest

from support.components import make_component, publish
from support.indexes import flip_byte, impatient, make_index, other_home  # noqa: F401
from support.static_server import static_server
from witbox import Expired, PackageNotFound, Revoked, Sandbox, Tampered, Unavailable
from witbox_registry.indexes.settings import IndexSettings, save_index

pytestmark = pytest.mark.usefixtures("project")


@pytest.fixture
def corp(tmp_path):
    repository = make_index(tmp_path / "corp")
    publish(make_component("acme:hello"))
    return repository


def load(package="acme:hello"):
    Sandbox([package], standard=False).close()


@pytest.mark.parametrize("package", ["acme:other", "acme:hello@^2"])
def test_a_missing_package_or_version(corp, package):
    with pytest.raises(PackageNotFound):
        load(package)


@pytest.mark.parametrize("files", ["pieces/*", "bundles/*", "targets/packages/*/*", "targets/owners/*"])
def test_tampering(corp, tmp_path, files):
    for file in (tmp_path / "corp").glob(files):
        flip_byte(file)
    with other_home(tmp_path / "reader"), pytest.raises(Tampered):
        save_index(IndexSettings("corp", corp.location, corp.root, ("acme",)))
        load()


def test_expiry(tmp_path):
    make_index(tmp_path / "corp", lifetime=timedelta(seconds=1))
    time.sleep(1.1)
    with pytest.raises(Expired):
        load()


def test_revocation(corp, cli):
    assert cli("install", "acme:hello")[0] == 0
    assert cli("revoke", "acme:hello@1.0.0", "--reason", "It leaks")[0] == 0
    with pytest.raises(Revoked, match="It leaks"):
        load()
    with pytest.raises(Revoked, match="It leaks"):
        Sandbox.from_file("sandbox.toml")


@pytest.mark.usefixtures("impatient")
def test_an_outage(corp, tmp_path):
    with static_server(tmp_path / "corp") as server:
        save_index(IndexSettings("corp", server.url, corp.root, ("acme",)))
        load()
    with pytest.raises(Unavailable):
        load()
    save_index(IndexSettings("corp", corp.location, corp.root, ("acme",)))
    shutil.rmtree(corp.location)
    with pytest.raises(Unavailable):
        load()


OPEN_A_SANDBOX = """
import witbox
try:
    witbox.Sandbox()
except witbox.CannotWrite as error:
    print(isinstance(error, OSError), error.errno, error)
"""


@pytest.mark.parametrize(
    ("options", "number", "remedy"),
    [("ro", errno.EROFS, "Make its folder writable"), ("size=16k", errno.ENOSPC, "Free some space")],
)
def test_a_read_only_or_full_home(home, mounted, options, number, remedy):
    home.mkdir()
    said = mounted(f"-t tmpfs -o {options} none {home}", sys.executable, "-c", OPEN_A_SANDBOX).stdout
    assert said.startswith(f"True {number} Cannot write {home}/store/")
    assert said.endswith(f"{remedy}, or set WITBOX_HOME to another folder.\n")


def test_a_read_only_home_still_refuses_an_index_that_was_rolled_back(corp, home, mounted, tmp_path):
    shutil.copytree(corp.location, tmp_path / "older")
    publish(make_component("acme:hello", "1.1.0"))
    load()
    search = f"--bind -o ro {home} {home}", sys.executable, "-m", "witbox_cli", "info", "acme:hello"
    assert "1.1.0" in mounted(*search).stdout
    shutil.rmtree(corp.location)
    shutil.copytree(tmp_path / "older", corp.location)
    assert "rolled back" in mounted(*search).stderr
