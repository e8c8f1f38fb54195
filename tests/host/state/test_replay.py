import os
import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from support.components import make_component, publish
from witbox import Diverged, Limits, Param, Rule, Sandbox, WitboxError

RACES = {
    "jobs that share an output": "for j in a b c; do for i in {1..30}; do echo $j$i; done & done; wait",
    "jobs that share a pipe": "{ for j in a b c; do for i in {1..30}; do echo $j; done & done; } | uniq -c",
    "a shared input": "seq 60 | { for j in a b; do while read n; do echo $j$n; done <&0 & done; }",
    "jobs that share a file": "for j in a b c; do for i in {1..9}; do echo $j >> f; done & done; wait; cat f",
    "the first to end": "for n in 1 2 3; do (exit $n) & done; for n in 1 2 3; do wait -n; echo $?; done",
    "a reader that leaves": "(n=0; while echo $((++n)); do echo $n > f; done) | head -1; cat f",
    "a killed job": "while :; do echo $((++n)) > f; done & sleep .05; kill $!; wait $!; echo $? $(<f)",
    "a trapped signal": "(trap 'echo $n; exit' TERM; while :; do ((++n)); done) & sleep .1; kill $!; wait",
    "timed waits": "timeout .05 sleep 9; echo $?; (sleep .01; echo x) | { read -t .01 v; echo $? $v; }",
    "files' times and numbers": "echo > f; mkdir d; stat -c '%y %z %i %d' f d /tmp; ls -li; mktemp",
    "process ids": "echo $$ & (echo $BASHPID) & echo $!; wait",
    "randomness": "echo $RANDOM $SRANDOM; head -c9 /dev/urandom | base64; shuf -i 1-99 -n3",
    "python": "python -c 'import random, time, uuid; print(random.random(), time.monotonic(), uuid.uuid4())'",
    "a watched clock": "t=${EPOCHREALTIME/.}; until ((${EPOCHREALTIME/.} > t + 20000)); do echo; done",
    "WASI's streams": "plain alternate & seq 30000 | plain copy | cksum; plain flood | head -2; wait",
    "WASI's unread input": "seq 9 > f; { plain take 4; echo; cat; } < f",
    "a kept tool": "for j in a b c; do echo $j $(plain count) & done; wait",
    "a job that outlives the script": "sleep 99 &> /dev/null & date +%N",
}


@pytest.mark.parametrize("case", RACES)
def test_a_replay_ends_each_race_as_the_recording_did(case, open_box, file):
    recorded = open_box("plain", keep=["probe:plain"]).run(RACES[case], record=file)
    assert (recorded.exit_code, bool(recorded.stdout)) == (0, True), recorded
    assert [Sandbox.replay(file) for _ in range(2)] == [recorded] * 2


def test_a_hundred_replays_are_identical(functions, paid, server, file):
    script = (
        f"date +%s.%N & echo $RANDOM & curl -s {server.url}/notes.txt | tr a-z A-Z & pay --amount 5; wait"
    )
    with Sandbox(functions=functions, grants=server.grants) as box:
        recorded = box.run(script, record=file)
    assert {"NOTE", "receipt 1"} < set(recorded.stdout.splitlines())

    assert [Sandbox.replay(file) for _ in range(100)] == [recorded] * 100
    assert (paid, len(server.requests)) == ([5], 1)


def test_a_large_reply_arrives_in_the_same_pieces(server, folder, file):
    (folder / "big").write_bytes(os.urandom(600_000))
    with Sandbox(grants=server.grants) as box:
        recorded = box.run(f"curl -s {server.url}/big | wc -c", record=file)
    assert [Sandbox.replay(file).stdout for _ in range(3)] == [recorded.stdout] * 3 == ["600000\n"] * 3


def test_it_keeps_all_that_the_run_started_with(folder, tmp_path, file):
    mounts = {"/data": folder, "/data/out": {"path": tmp_path / "out", "write": True}}
    (tmp_path / "out").mkdir()
    grants = {"std:awk": {"files": "none"}}
    with Sandbox(mounts=mounts, env={"E": "env"}, cwd="/tmp", grants=grants) as box:
        box.run("echo file > f; v=variable")
        script = "cat f - /data/notes.txt; echo $E $v | tee -a /data/out/log; touch /data/x; awk 1 f"
        recorded = box.run(script, stdin=b"\xff\n", record=file)
        assert box.run("echo $v; date +%s").exit_code == 0
    shutil.rmtree(folder)

    assert (recorded.stdout, len(recorded.denials)) == ("file\n\udcff\nnote\nenv variable\n", 1)
    assert Sandbox.replay(file) == recorded
    assert (tmp_path / "out/log").read_text() == "env variable\n"


def test_input_from_a_descriptor(box, file):
    reader, writer = os.pipe()
    with open(reader) as stdin, open(writer, "wb", buffering=0) as feed:
        feed.write(b"one\ntwo\n")
        recorded = box.run("read a; read b; read -t .01 c; echo $? $a $b", stdin=stdin, record=file)
    assert Sandbox.replay(file).stdout == recorded.stdout == "142 one two\n"


def test_a_replay_does_not_sleep(box, file):
    recorded = box.run("(sleep 1; echo late) & echo early", record=file)
    replayed = Sandbox.replay(file)
    assert replayed == recorded
    assert replayed.usage.commands["sleep"].seconds < recorded.usage.commands["sleep"].seconds


def test_functions_and_rules_are_not_needed_on_any_route(functions, paid, file):
    def fetch(name: str) -> None:
        box.write(name, "fetched\n")

    script = """pay --help; pay --amount x; pay --amount 9; echo 1 | xargs pay --amount; fetch --name f; cat f
        python -c 'from witbox_guest import tools; print(tools.pay(amount=2)); tools.pay(amount=8)'"""
    with Sandbox(functions={**functions, "fetch": fetch}, rules={"pay": Rule(Param("amount") < 5)}) as box:
        recorded = box.run(script, record=file)
    assert recorded.stdout.endswith("fetched\nreceipt 2\n")
    assert (Sandbox.replay(file), len(recorded.denials), paid) == (recorded, 2, [1, 2])


def test_a_linked_object_is_not_needed(home, file):
    answers = iter([1, 2])
    publish(make_component("acme:asker", imports=["acme:search/query@1.0.0"], answer=10))
    links = {"acme:search/query@1": {"answer": lambda: next(answers)}}
    with Sandbox(["acme:asker"], links=links, rules={"acme:asker#answer": Rule(max_calls=2)}) as box:
        recorded = box.run("for i in 1 2 3; do asker answer; done", record=file)
    assert (recorded.stdout, recorded.exit_code) == ("11\n12\n", 126)
    assert Sandbox.replay(file) == recorded


@pytest.mark.parametrize(
    ("script", "limits"),
    [
        ("while :; do echo $((++n)); sleep .02; done", {"timeout": 0.3}),
        ("plain flood | while read y; do echo $y; sleep .02; done", {"timeout": 0.3}),
        ("yes a & yes b >&2", {"output": 200_000}),
        ("seq 3; plain hoard --size 500000000", {"memory": 64 << 20}),
        ("head -c 99000000 /dev/zero | tail -n 1", {"memory": 16 << 20}),
        ("seq 3; yes > f", {"disk": 100_000}),
    ],
)
def test_a_limit_ends_the_replay_at_the_same_place(open_box, file, script, limits):
    recorded = open_box("plain", limits=Limits(**limits)).run(script, record=file)
    assert [recorded.limit] == list(limits)
    assert Sandbox.replay(file) == recorded


def test_no_secret_reaches_the_journal(server, file):
    server.fault = lambda handler, _: handler.reply(200, handler.headers["X-Key"].encode())
    server.grants["std:curl"]["secrets"] = {"KEY": {"hosts": server.grants["std:curl"]["http"]}}
    with Sandbox(grants=server.grants, secrets={"KEY": "hunter2" * 3}) as box:
        recorded = box.run(f'curl -s -H "X-Key: $KEY" {server.url}', record=file)
    assert server.requests[0][1].get("X-Key", server.requests[0][1].get("x-key")) == "hunter2" * 3
    assert b"hunter2" not in file.read_bytes() and b"aHVudGVyMmh1" not in file.read_bytes()
    assert Sandbox.replay(file) == recorded


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            "UPDATE fs_data SET data = CAST('7' AS BLOB)",
            r"step \d+. Process 0.1.1 was to read, but cat got '7'",
        ),
        (
            "UPDATE kv_store SET value = replace(value, 'pay --', 'pay -x --')",
            "pay tried to call pay with .'-x'",
        ),
        ("UPDATE kv_store SET value = replace(value, 'exit 3', 'exit 4')", "the status is 4, and was 3"),
    ],
)
def test_the_first_difference_is_named(functions, paid, file, change, message):
    with Sandbox(functions=functions) as box:
        box.write("f", "5")
        box.run("cat f; pay --amount 1; exit 3", record=file)
    with closing(sqlite3.connect(file)) as database:
        database.executescript(change)
    with pytest.raises(Diverged, match=message):
        Sandbox.replay(file)
    assert paid == [1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("DELETE FROM witbox_steps WHERE number > 2", "steps are missing"),
        ("UPDATE kv_store SET value = json_set(value, '$.format', 2) WHERE key LIKE '%journal'", "Upgrade"),
        (
            "UPDATE kv_store SET value = json_set(value, '$.key', 'x') WHERE key LIKE '%journal'",
            "hexadecimal",
        ),
        ("DELETE FROM kv_store WHERE key LIKE '%journal'", "not a journal"),
    ],
)
def test_a_malformed_or_newer_journal_is_refused(box, file, change, message):
    box.run("echo hi", record=file)
    with closing(sqlite3.connect(file)) as database:
        database.executescript(change)
    with pytest.raises(WitboxError, match=message):
        Sandbox.replay(file)


def test_what_cannot_be_recorded_does_not_run(box, tmp_path, file):
    with pytest.raises(WitboxError, match="not a file"):
        box.run("echo > ran", record=tmp_path)
    box.run("sleep 99 &> /dev/null &")
    with pytest.raises(WitboxError, match="job is running"):
        box.run("echo > ran", record=file)
    assert box.run("ls").stdout == ""


def test_the_command_line(folder, cli, monkeypatch):
    monkeypatch.chdir(folder)
    script = "date +%N; ls -A /here; echo oops >&2; exit 3"
    recorded = cli("run", "--record", "run.db", "--mount", ".:/here", script)
    assert (recorded[0], recorded[1].split()[1:]) == (3, ["notes.txt", "src"])
    assert cli("replay", "run.db") == recorded

    os.truncate("run.db", 5000)
    assert cli("replay", "run.db")[::2] == (
        1,
        "witbox: run.db is damaged: it is truncated. Use another copy of it.\n",
    )


def test_a_seed_fixes_the_clock_and_randomness(file):
    script = """date -u +%F; sleep .2; echo $EPOCHREALTIME $RANDOM $$; echo > f; stat -c '%y %i' f /tmp
        for j in a b; do (mktemp; date +%N; echo $BASHPID) > $j & done; wait; cat a b
        python -c 'import random, time; print(random.random(), time.time())'"""

    def output(seed, **options):
        with Sandbox(seed=seed) as box:
            return (
                box.run(script, **options).stdout,
                box.run("echo $SRANDOM").stdout,
                box.run("echo $SRANDOM").stdout,
            )

    first = output(1)
    assert first[0].startswith("2025-01-01\n1735689600.2") and first[1] != first[2]
    assert output(1) == output(1, record=file) == first != output(2)
    assert Sandbox.replay(file).stdout == first[0]


@pytest.mark.parametrize("builds_are_stored", [True, False])
def test_a_divergence_blames_an_upgrade_only_if_the_recorded_builds_are_gone(builds_are_stored, box, file):
    box.run("echo recorded", record=file)
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE kv_store SET value = replace(value, 'echo recorded', 'echo changed')")
        if not builds_are_stored:
            (state,) = database.execute("SELECT value FROM kv_store WHERE key = 'witbox:state'").fetchone()
            other = re.sub(r"sha256:[0-9a-f]{8}", "sha256:00000000", state)
            database.execute("UPDATE kv_store SET value = ? WHERE key = 'witbox:state'", (other,))
    with pytest.raises(Diverged, match="differs from the recording at step") as raised:
        Sandbox.replay(file)
    assert ("witbox was upgraded" in str(raised.value)) != builds_are_stored
