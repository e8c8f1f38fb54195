import tomllib
from pathlib import Path

from witbox import Sandbox

SCRIPT = "echo 'select a from b' > q.sql; sqlformat -k upper q.sql"


def test_a_projects_scripts_are_a_package_with_its_own_grants(project, cli, tmp_path, monkeypatch):
    status, out, err = cli("install", "pypi:sqlparse==0.5.3", "--yes")
    assert (status, out) == (0, "Installed pypi:sqlparse@0.5.3\n"), err
    lock = Path("sandbox.lock").read_text()
    assert list(tomllib.loads(lock)["packages"]["pypi:sqlparse@0.5.3"]["wheels"]) == ["sqlparse==0.5.3"]

    monkeypatch.setenv("WITBOX_HOME", str(tmp_path / "other-home"))
    for command in (["install", "--locked", "--offline"], ["install"], ["update"]):
        assert cli(*command) == (0, "The sandbox is up to date.\n", "")
    assert Path("sandbox.lock").read_text() == lock
    with Sandbox.from_file() as box:
        assert box.run(SCRIPT).stdout == "SELECT a FROM b\n"
        box.snapshot("saved.db")
    with Sandbox(["pypi:sqlparse@0.5.3"]) as named, Sandbox.restore("saved.db") as restored:
        for box in (named, restored):
            assert box.run("echo 'select 1' | sqlformat -k upper -").stdout == "SELECT 1\n"
            assert box.run(SCRIPT).exit_code == 1

    Path("sandbox.toml").write_text('[packages]\n"pypi:sqlparse" = ">0.5.3"\n')
    assert "out of date" in cli("run", "true")[2]
