import pytest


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
