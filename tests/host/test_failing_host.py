"""What holds when the host itself runs out of something. Each case has a process of its own."""

import json
import subprocess
import sys

import pytest

PRELUDE = """
import os, resource, signal, sys, witbox
from contextlib import suppress
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
"""


def run(source, *arguments):
    done = subprocess.run(
        [sys.executable, "-c", PRELUDE + source, *arguments], capture_output=True, text=True
    )
    assert done.stderr == ""
    return done.stdout


@pytest.mark.parametrize("spare", [0, 1])
def test_the_disk_limit_holds_with_no_descriptors_to_measure_by(spare):
    source = """
held = []
def exhaust() -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))
    with suppress(OSError):
        while True:
            held.append(os.open(os.devnull, os.O_RDONLY))
    for _ in range(int(sys.argv[1])):
        os.close(held.pop())
with witbox.Sandbox(functions={"exhaust": exhaust}, limits=witbox.Limits(disk=1 << 20)) as box:
    box.run("exhaust --help; mkdir -p a/b; printf -v data %400000s")
    result = box.run('{ exhaust; for i in {1..20}; do echo "$data"; done; } > a/b/f')
    for fd in held:
        os.close(fd)
    print(result.limit, len(box.read("a/b/f")) <= 1 << 20)
"""
    assert run(source, str(spare)) == "disk True\n"


def test_an_event_that_does_not_fit_stops_the_run_and_leaves_the_log_whole(tmp_path):
    source = """
with witbox.Sandbox(audit=sys.argv[1]) as box:
    box.run("echo first")
    resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize(sys.argv[1]) + 20, -1))
    try:
        print(box.run("echo unrecorded").stdout)
    except witbox.WitboxError as error:
        print(error)
    resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
    box.run("echo second")
    with open(sys.argv[1], "a") as log:
        log.write('{"half of a killed')
    box.run("echo third")
"""
    log = tmp_path / "audit"
    assert run(source, log) == f"Cannot write the audit log {log}: File too large.\n"
    lines = log.read_text().splitlines()
    assert lines.pop(2) == '{"half of a killed'
    assert [json.loads(line)["script"] for line in lines] == ["echo first", "echo second", "echo third"]
