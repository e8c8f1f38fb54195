"""SQLite's locks and write-ahead logs, with the host's own SQLite as the other party."""

import random
import shutil
import sqlite3
import subprocess
from contextlib import closing, contextmanager

import pytest

from witbox import Sandbox

SUMMARY = "select count(*), sum(n), sum(length(text)) from t"


@pytest.fixture
def db(tmp_path):
    (tmp_path / "data").mkdir()
    return tmp_path / "data/db"


@pytest.fixture
def box(db):
    with Sandbox(mounts={"/data": {"path": db.parent, "write": True}}, cwd="/data") as sandbox:
        yield sandbox


def connected(path, journal="delete"):
    connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    connection.executescript(
        f"pragma journal_mode = {journal}; pragma synchronous = off; pragma wal_autocheckpoint = 0;"
        "create table if not exists t(n, text)"
    )
    return closing(connection)


def churn(connection, rng):
    for _ in range(rng.randint(1, 6)):
        rows = [(rng.randrange(1000), "x" * rng.randrange(9000)) for _ in range(rng.randrange(30))]
        connection.executemany("insert into t values (?, ?)", rows)
        connection.execute(rng.choice(["delete from t where n % 3 = 0", "vacuum", "pragma wal_checkpoint"]))


def summary(connection):
    assert connection.execute("pragma integrity_check").fetchall() == [("ok",)]
    return "|".join("" if one is None else str(one) for one in connection.execute(SUMMARY).fetchone()) + "\n"


@contextmanager
def outside(program, db, sql):
    """Another process that has run `sql`, and keeps its connection."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([program("sqlite3"), db], **pipes) as process:
        print(f"{sql};\n.print ready", file=process.stdin, flush=True)
        assert "ready\n" in iter(process.stdout.readline, "")
        yield


def python(box, source):
    result = box.run("python -", stdin=f"import sqlite3\n{source}")
    assert result.stderr == ""
    return result.stdout


@pytest.mark.parametrize("seed", range(6))
def test_a_log_is_read_and_written_as_sqlite_would(box, db, tmp_path, seed):
    rng, twin = random.Random(seed), tmp_path / "twin"
    with connected(tmp_path / "source", "wal") as source:
        churn(source, rng)
        log = (tmp_path / "source-wal").read_bytes()
        # As after a crash, the end may be missing or damaged.
        cut = rng.randrange(len(log))
        log = [log, log[:cut], log[:cut] + b"?" + log[cut + 1 :]][seed % 3]
        for path in (db, twin):
            shutil.copy(tmp_path / "source", path)
            path.with_name(f"{path.name}-wal").write_bytes(log)
    change = "insert into t values (1, 'inside'); delete from t where n % 5 = 0"
    with connected(twin, "wal") as wanted:
        assert box.run(f"sqlite3 db 'create table if not exists t(n, text)' '{SUMMARY}'").stdout == summary(
            wanted
        )
        assert box.run(f'sqlite3 db "{change}"').exit_code == 0
        wanted.executescript(change)
        with closing(sqlite3.connect(db)) as found:
            assert summary(found) == summary(wanted)
            assert found.execute("pragma journal_mode").fetchone() == ("wal",)


def test_a_connection_sees_what_is_committed_to_the_log_meanwhile(db):
    with connected(db, "wal") as owner:

        def add() -> None:
            owner.execute("insert into t values (1, '')")

        with Sandbox(mounts={"/data": db.parent}, functions={"add": add}) as box:
            source = """from witbox_guest import tools
db = sqlite3.connect('/data/db')
for _ in range(3): tools.add(); print(*db.execute('select count(*) from t').fetchone())"""
            assert python(box, source) == "1\n2\n3\n"


def test_the_embedders_own_connection_survives_a_write_from_inside(box, db):
    with connected(db, "wal") as owner:
        owner.execute("insert into t values (1, '')")
        box.run("cat db > /dev/null; sqlite3 db \"insert into t values (2, '')\"")
        owner.execute("insert into t values (4, '')")
        assert summary(owner) == box.run(f"sqlite3 db '{SUMMARY}'").stdout == "3|7|0\n"


@pytest.mark.parametrize(
    ("held", "outcomes"),
    [
        ("begin; select * from t", "read locked"),
        ("begin immediate; insert into t values (1, 1)", "read locked"),
        ("begin exclusive", "locked locked"),
        ("pragma journal_mode = wal; select * from t", "read locked"),
    ],
)
def test_locks_hold_against_a_program_outside(box, db, program, held, outcomes):
    source = """db = sqlite3.connect('db', timeout=0, isolation_level=None)
for sql, done in ('select * from t', 'read'), ('insert into t values (2, 2)', 'wrote'):
    try: print(db.execute(sql).fetchall() or done)
    except sqlite3.OperationalError as error: print(str(error).removeprefix('database is '))"""
    with outside(program, db, f"create table t(n, text); {held}"):
        assert python(box, source).split() == outcomes.split()
    assert python(box, source).split() == ["read", "wrote"]


def test_readers_share_and_writers_take_turns(box):
    source = """a, b = (sqlite3.connect('db', timeout=0) for _ in range(2))
a.executescript('create table t(n); insert into t values (1), (2)')
rows = a.execute('select n from t')
print([b.execute('select count(*) from t where n > ?', row).fetchone()[0] for row in rows])
a.execute('delete from t')
print(*b.execute('select count(*) from t').fetchone())
try: b.execute('delete from t')
except sqlite3.OperationalError as error: print(error)"""
    assert python(box, source) == "[1, 0]\n2\ndatabase is locked\n"
    script = (
        "seq 12 | xargs -P4 -I{} sqlite3 db 'insert into t values ({})'; sqlite3 db 'select sum(n) from t'"
    )
    assert box.run(script).stdout == "81\n"


@pytest.mark.parametrize("journal", ["delete", "wal"])
@pytest.mark.parametrize("recovers", ["inside", "outside"])
def test_a_killed_writers_changes_are_rolled_back(box, db, journal, recovers):
    with connected(db, journal) as owner:
        owner.executemany("insert into t values (?, ?)", [(n, "x" * 3000) for n in range(100)])
        before, size = summary(owner), db.stat().st_size
    writer = "db = sqlite3.connect('db'); db.execute('pragma cache_size = 2')\n"
    writer += "db.execute('update t set n = 0, text = text || text'); import os; os.kill(os.getpid(), 9)"
    assert box.run("python -", stdin=f"import sqlite3\n{writer}").exit_code == 137
    assert db.stat().st_size > size
    if recovers == "inside":
        assert box.run(f"sqlite3 db '{SUMMARY}'; ls").stdout == f"{before}db\n"
    with closing(sqlite3.connect(db)) as found:
        assert summary(found) == before


def test_a_time_out_ends_a_wait_for_a_lock(box, db, program):
    with outside(program, db, "begin exclusive"):
        waiter = "import sqlite3; sqlite3.connect('db', timeout=600).execute('create table t(a)')"
        assert box.run("python -", stdin=waiter, timeout=0.3).limit == "timeout"


def test_the_stock_sqlites_folder_lock_is_respected_both_ways(box):
    source = """import os
db = sqlite3.connect('db', timeout=0); db.execute('begin immediate')
try: os.mkdir('db.lock')
except FileExistsError: print('theirs waits')
db.commit(); os.mkdir('db.lock')
try: db.execute('select * from sqlite_master')
except sqlite3.OperationalError: print('ours waits')"""
    assert python(box, source) == "theirs waits\nours waits\n"


def test_reading_needs_only_a_grant_to_read(db):
    with connected(db) as owner:
        owner.execute("insert into t values (7, '')")
    mounts = {"/data": {"path": db.parent, "write": True}}
    with Sandbox(mounts=mounts, grants={"std:sqlite3": {"files": "read"}}) as box:
        result = box.run("sqlite3 /data/db 'select n from t'")
        assert (result.stdout, result.denials) == ("7\n", [])
        assert "readonly" in box.run("sqlite3 /data/db 'delete from t'").stderr


def test_random_differs_in_every_process_and_repeats_in_a_replay(box, tmp_path):
    draw = "import sqlite3; print(*sqlite3.connect('db').execute('select random()').fetchone())"
    writers = "seq 4 | xargs -P4 -I{} sqlite3 db 'insert into t values (random())'"
    script = f"""sqlite3 db 'create table t(n)'; {writers}; sqlite3 db 'select * from t'
        for i in 1 2 3; do python -c "{draw}"; done"""
    recorded = box.run(script, record=tmp_path / "journal").stdout
    assert len(set(recorded.split())) == 7
    assert Sandbox.replay(tmp_path / "journal").stdout == recorded
