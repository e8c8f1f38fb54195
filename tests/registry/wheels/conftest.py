import pytest

from support.sources import take_wheels_from


@pytest.fixture
def wheels(tmp_path, monkeypatch):
    """The only folder that pip is set up to look in, with an empty cache."""
    monkeypatch.setenv("WITBOX_CACHE", str(tmp_path / "cache"))
    take_wheels_from(tmp_path / "wheels", monkeypatch)
    return tmp_path / "wheels"
