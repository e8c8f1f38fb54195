import json

import pytest

from support.indexes import impatient, make_index  # noqa: F401
from support.oci import docker_registry, registry  # noqa: F401
from support.s3 import bucket, moto_server  # noqa: F401
from support.sigstore_double import identity_token, sigstore_double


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


@pytest.fixture
def sigstore(tmp_path, monkeypatch, impatient):  # noqa: F811
    """The only Sigstore that witbox trusts, and a token for it."""
    with sigstore_double() as double:
        (tmp_path / "sigstore.json").write_text(json.dumps(double.trust_config()))
        monkeypatch.setenv("SIGSTORE_ID_TOKEN", identity_token())
        yield double
