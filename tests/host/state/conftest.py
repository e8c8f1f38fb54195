import pytest

from support.static_server import static_server


@pytest.fixture
def paid():
    return []


@pytest.fixture
def functions(paid):
    def pay(amount: int) -> str:
        paid.append(amount)
        return f"receipt {len(paid)}"

    return {"pay": pay}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "state.db"


@pytest.fixture
def folder(tmp_path):
    """One to mount."""
    (tmp_path / "folder/src").mkdir(parents=True)
    (tmp_path / "folder/src/app.py").write_text("one\ntwo\n")
    (tmp_path / "folder/notes.txt").write_text("note\n")
    return tmp_path / "folder"


@pytest.fixture(autouse=True)
def _no_stdin(monkeypatch):
    """pytest's own refuses to be read."""
    monkeypatch.setattr("sys.stdin", None)


@pytest.fixture
def server(folder):
    with static_server(folder) as running:
        running.grants = {"std:curl": {"http": [running.url.removeprefix("http://")]}}
        yield running
