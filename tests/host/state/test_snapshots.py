import asyncio
import gc
import json
import random
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import pytest
from agentfs_sdk import AgentFS, AgentFSOptions

from support.components import make_component, publish
from witbox import Denied, LimitExceeded, Limits, Rule, Sandbox, WitboxError

SURVEY = (
    "find . -mindepth 1 -printf '%p %y %m %n %T@ %l\\n' | sort; cat big | sha256sum; echo $x ${a[1]} $PWD; f"
)


def alter(file, script):
    with closing(sqlite3.connect(file)) as database:
        database.executescript(script)


def with_sdk(file, work):
    async def session():
        agent = await AgentFS.open(AgentFSOptions(path=str(file)))
        try:
            return await work(agent)
        finally:
            await agent.close()

    gc.collect()  # Until its last session is collected, the SDK goes on using the file that it had open.
    return asyncio.run(session())


@pytest.fixture(params=["restore", "fork"])
def clone(request, file):
    def through_a_file(box, **options):
        box.snapshot(file)
        return Sandbox.restore(file, **options)

    return through_a_file if request.param == "restore" else lambda box, **_: box.fork()


def test_files_and_the_shell_carry_over(box, clone):
    box.write("d/big", random.Random(0).randbytes(1_100_000))
    made = box.run(
        """set -e; cd d; x=1 a=(p q); f() { echo in f; }; mkdir -m 750 empty; : > $'caf\\xe9'
        echo hi > one; chmod 751 one; ln one two; ln -s /no/where link; : > locked; chmod 0 locked
        touch -d '2001-02-03 04:05:06.789' one empty; set +e"""
    )
    assert made.exit_code == 0, made.stderr
    before = box.run(SURVEY)
    assert "./two f 751 2 981173106.789" in before.stdout

    with clone(box) as other:
        assert other.run(SURVEY) == before
        assert other.run("x=2; echo more >> one; cat two").stdout == "hi\nmore\n"
    assert box.run(SURVEY) == before


def test_a_tree_deeper_than_any_path(box, clone):
    grow = "import os\nopen('t/f', 'w')\nos.link('t/f', 'g')\nfor _ in range(1100):\n"
    box.write("grow.py", grow + " os.mkdir('u'); os.rename('t', 'u/name'); os.rename('u', 't')")
    assert box.run("mkdir t; python grow.py").exit_code == 0
    with clone(box) as other:
        assert other.run("stat -c %h g").stdout == "2\n"


def test_no_link_is_followed(box, file, folder):
    box.run(f"ln -s {folder} data; ln -s {folder}/notes.txt notes; rmdir /tmp; ln -s {folder} /tmp")
    box.snapshot(file)
    assert b"note\n" not in file.read_bytes()
    with Sandbox.restore(file, mounts={"/workspace/data/inner": folder}) as restored:
        assert restored.run("cat notes").exit_code == 1
    assert sorted(path.name for path in folder.iterdir()) == ["notes.txt", "src"]


def test_a_guest_cannot_redirect_a_snapshot_or_a_journal(folder, file):
    file.write_text("precious")
    with Sandbox(mounts={"/data": {"path": folder, "write": True}}) as box:
        box.run(f"ln -s {file} /data/state.db")
        for write in box.snapshot, lambda path: box.run(":", record=path):
            with pytest.raises(WitboxError, match="where a guest could rewrite it"):
                write(folder / "state.db")
    assert file.read_text() == "precious"


def test_it_holds_no_authority_and_no_secret(functions, file, folder):
    secrets, mounts = {"TOKEN": "hunter2-hunter2"}, {"/data": folder}
    with Sandbox(functions=functions, secrets=secrets, mounts=mounts, env={"A": "old", "B": "kept"}) as box:
        box.run("echo $TOKEN > token")
        box.snapshot(file)
    assert b"hunter2" not in file.read_bytes()
    assert file.stat().st_mode & 0o077 == 0

    with Sandbox.restore(file, env={"A": "it's new"}) as restored:
        assert (
            restored.run("ls /data; echo $A $B; pay --amount 1 || echo $?").stdout == "it's new kept\n127\n"
        )


def test_budgets_survive_even_a_sandbox_without_rules(functions, file):
    options = {"functions": functions, "rules": {"pay": Rule(total={"amount": 10})}}
    with Sandbox(**options) as box:
        box.call("pay", amount=7)
        box.snapshot(file)
    with Sandbox.restore(file) as between:
        between.snapshot(file)
    with Sandbox.restore(file, **options) as restored, pytest.raises(Denied, match="3 is left"):
        restored.call("pay", amount=4)


def test_forks_share_budgets_and_outlive_each_other(functions, paid):
    with Sandbox(functions=functions, rules={"pay": Rule(max_calls=2)}) as box:
        fork = box.fork()
        box.call("pay", amount=1)
    with fork:
        assert fork.run("pay --amount 2; pay --amount 3").exit_code == 126
    assert paid == [1, 2]


def test_the_lock_pins_the_packages(home, file):
    publish(make_component("acme:oracle", "1.0.0", answer=1))
    with Sandbox(["acme:oracle"], standard=False) as box:
        box.snapshot(file)
    publish(make_component("acme:oracle", "1.1.0", answer=2))
    with Sandbox.restore(file) as restored:
        assert restored.call("acme:oracle", "answer") == 1


def test_restored_files_count_against_the_disk_limit(box, file):
    box.write("big", bytes(300_000))
    box.snapshot(file)
    with pytest.raises(LimitExceeded, match="disk limit"):
        Sandbox.restore(file, limits=Limits(disk=100_000))
    with Sandbox.restore(file, limits=Limits(disk=250_000)) as restored:
        assert restored.run("echo x > more").limit == "disk"
        assert restored.run("rm big; echo x > more").exit_code == 0


def test_the_agentfs_sdk_reads_and_extends_ours(box, file):
    box.write("long.txt", "0123456789" * 1000)
    box.snapshot(file)

    async def visit(agent):
        await agent.fs.write_file("/workspace/reply.txt", "seen")
        await agent.tools.record("visit", 1, 2, result="done")
        return await agent.fs.read_file("/workspace/long.txt")

    assert with_sdk(file, visit) == "0123456789" * 1000
    with Sandbox.restore(file) as restored:
        assert restored.read("reply.txt") == b"seen"


def test_we_open_what_the_sdk_made_and_keep_its_records(file):
    async def make(agent):
        await agent.fs.write_file("/docs/a.txt", "é" * 5000)
        await agent.kv.set("mood", {"good": True})
        await agent.tools.record("search", 1, 2, result="found")

    async def inspect(agent):
        calls = await agent.tools.get_by_name("search")
        return await agent.fs.read_file("/workspace/size"), await agent.kv.get("mood"), calls[0].result

    with_sdk(file, make)
    with Sandbox.restore(file) as box:
        box.run("wc -c < /docs/a.txt > size")
        box.snapshot(file)
    assert with_sdk(file, inspect) == ("10000\n", {"good": True}, "found")


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("UPDATE fs_config SET value = '0.10' WHERE key = 'schema_version'", "newer AgentFS version 0.10"),
        ("UPDATE kv_store SET value = json_set(value, '$.format', 3)", "format 3.*Upgrade witbox"),
        ("UPDATE kv_store SET value = '{'", "not valid JSON"),
        ("UPDATE fs_dentry SET name = '../out' WHERE name = 'a'", "a file named '../out'"),
        ("UPDATE fs_dentry SET ino = parent_ino WHERE name = 'a'", "in two places"),
        ("UPDATE fs_dentry SET ino = 99 WHERE name = 'a'", "no valid inode"),
        ("UPDATE fs_inode SET size = 1 WHERE size = 5", "does not fit its size"),
        ("UPDATE fs_inode SET size = 1 << 50 WHERE size = 5", "disk limit"),
        ("DROP TABLE fs_data; CREATE VIEW fs_data AS SELECT 1", "no table fs_data"),
        ("DROP TABLE fs_config", "not a snapshot"),
    ],
)
def test_a_malformed_or_newer_file_is_refused(box, file, script, message):
    box.write("a", "hello")
    box.snapshot(file)
    alter(file, script)
    with pytest.raises(WitboxError, match=message):
        Sandbox.restore(file)


def test_a_truncated_file_is_refused_and_no_damage_gives_a_traceback(box, file):
    box.write("a", "hello")
    box.snapshot(file)
    whole, chance = file.read_bytes(), random.Random(1)
    for size in (0, 10, 4096, len(whole) // 2, len(whole) - 4096, len(whole) - 1):
        file.write_bytes(whole[:size])
        with pytest.raises(WitboxError, match="truncated"):
            Sandbox.restore(file)
    used = [place for place, byte in enumerate(whole) if byte]
    for place in chance.sample(used, 100):
        file.write_bytes(whole[:place] + chance.randbytes(1) + whole[place + 1 :])
        with suppress(WitboxError):
            Sandbox.restore(file).close()


def test_killing_a_snapshot_leaves_the_previous_one(box, file):
    box.write("a", "previous")
    box.snapshot(file)
    program = """
import resource, signal, sys, witbox
box = witbox.Sandbox()
box.write("a", bytes(8 << 20))
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)  # It dies in the middle of a write.
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
box.snapshot(sys.argv[1])
"""
    assert subprocess.run([sys.executable, "-c", program, file], check=False).returncode < 0
    with Sandbox.restore(file) as restored:
        assert restored.read("a") == b"previous"


def test_the_state_flag(project, cli):
    publish(make_component("acme:oracle"))
    (project / "sandbox.toml").write_text('[rules."acme:oracle#answer"]\nmax-calls = 1\n')
    assert cli("install", "acme:oracle")[0] == 0

    assert cli("run", "--state", "s.db", "oracle answer > a; n=1; exit 3")[0] == 3
    assert cli("run", "--state", "s.db", "cat a; echo $n; oracle answer")[:2] == (126, "42\n1\n")
    with Sandbox.restore("s.db", sandbox="sandbox.toml") as restored:
        assert restored.run("oracle answer").exit_code == 126

    (project / "precious").write_text("not a snapshot")
    status, out, err = cli("run", "--state", "precious", "echo ran")
    assert (status, out, (project / "precious").read_text()) == (1, "", "not a snapshot")
    assert "is not a snapshot" in err


@pytest.mark.parametrize("half", ["\ud800", "\udc00"])
def test_half_of_a_surrogate_pair_anywhere_is_a_clear_error(folder, file, half):
    options = {"mounts": {"/copy": {"path": folder, "copy": True}}, "env": {"KEY": "value"}}
    with Sandbox(**options) as box:
        box.run("name=saved")
        box.snapshot(file)
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        (state,) = database.execute("SELECT value FROM kv_store").fetchone()
        for word in (
            '"cwd": "/',
            '"KEY',
            '"value',
            '"lock": "',
            '"shell": "',
            '"/copy',
            '"/notes',
            '"format',
        ):
            assert word in state
            damaged = state.replace(word, word + json.dumps(half)[1:-1], 1)
            database.execute("UPDATE kv_store SET value = ?", (damaged,))
            with pytest.raises(WitboxError, match=r"state\.db") as raised:
                Sandbox.restore(file, **options)
            assert str(raised.value).encode()
        inside_the_shells = state.replace("saved", json.dumps(json.dumps(half)[1:-1])[1:-1])
        database.execute("UPDATE kv_store SET value = ?", (inside_the_shells,))
        with pytest.raises(WitboxError, match="half of a surrogate pair"):
            Sandbox.restore(file, **options)
