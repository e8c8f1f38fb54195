import pytest

from support.indexes import impatient, make_index  # noqa: F401
from support.oci import docker_registry, registry  # noqa: F401
from support.s3 import bucket, moto_server  # noqa: F401


@pytest.fixture(autouse=True)
def _no_public_sigstore(tmp_path, monkeypatch):
    """A test that reaches keyless code by mistake fails, and calls no public service."""
    monkeypatch.setenv("WITBOX_SIGSTORE_CONFIG", str(tmp_path / "sigstore.json"))
    monkeypatch.delenv("WITBOX_INDEX_KEYS", raising=False)
    monkeypatch.delenv("WKG_CONFIG_FILE", raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))


@pytest.fixture
def corp(project, tmp_path):
    """The index `corp`, in `tmp_path / "corp"`, with `acme` bound to it."""
    return make_index(tmp_path / "corp")
