"""Many runs of every ending on many threads. It fails on a wrong result, or if anything is left over.

Run it as `python tests/bench/soak.py [RUNS [THREADS]]`. The tests run a short form.
"""

import asyncio
import gc
import os
import random
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from support.components import make_component, publish
from witbox import Limits, Prepared
from witbox._runtime.descriptors import open_paths

TRAP = """(component (core module $m (func (export "go") unreachable)) (core instance $i (instantiate $m))
    (func (export "go") (canon lift (core func $i "go"))))"""
RUNS_PER_SANDBOX = 50
PHASES = 4
MEMORY_SLACK = 96 << 20
"""What the allocator's arenas may keep for 16 threads."""


def fail(token: str) -> str:
    raise ValueError(token)


def echo(token: str) -> str:
    return token


async def normal(box, token):
    # The first sleep opens WASI's timers for good. The runs that are cut short may never reach theirs.
    result = await box.run(f"sleep 0.001; echo {token} > f; cat f | tr a-z A-Z; echo-back --token $(< f)")
    assert (result.stdout, result.exit_code) == (f"{token.upper()}\n{token}\n", 0), result


async def time_out(box, token):
    script = random.choice(["while :; do :; done", "sleep 60 | cat", "yes > /dev/null & wait"])
    result = await box.run(script, timeout=0.03)
    assert (result.limit, result.exit_code) == ("timeout", 124), result


async def trap(box, token):
    result = await box.run(f"trap-door go; echo {token} $?")
    assert result.stdout == f"{token} 1\n" and "crashed" in result.stderr, result


async def exception(box, token):
    result = await box.run(f"fail --token {token}")
    assert (result.stderr, result.exit_code) == (f"fail: ValueError: {token}\n", 1), result


async def cancellation(box, token):
    running = asyncio.ensure_future(box.run("cat /dev/zero | wc -c & sleep 60"))
    await asyncio.sleep(random.random() * 0.02)
    running.cancel()
    with suppress(asyncio.CancelledError):
        raise AssertionError(await running)


ENDINGS = [normal] * 6 + [time_out, trap, exception, cancellation]


async def use(prepared, name, runs):
    async with prepared.open_async() as box:
        await box.run(f"mine={name}")
        for number in range(runs):
            await random.choice(ENDINGS)(box, f"{name}-run{number}")
        assert (await box.run("echo $mine")).stdout == f"{name}\n"


def leftovers(scratch):
    """What the process holds, once the threads that linger after a run have gone."""
    deadline = time.monotonic() + 10
    while threading.active_count() > 1 and time.monotonic() < deadline:
        time.sleep(0.1)
    gc.collect()
    rollup = Path("/proc/self/smaps_rollup").read_text().splitlines()
    return {
        "threads": threading.active_count(),
        "descriptors": len(os.listdir("/proc/self/fd")),
        "files": sum(1 for _ in scratch.rglob("*")),
        "memory": sum(int(line.split()[1]) << 10 for line in rollup if line.startswith("Anonymous")),
    }


def soak(runs, threads, scratch):
    publish(make_component("soak:trap-door", wat=TRAP))
    functions = {"fail": fail, "echo-back": echo}
    prepared = Prepared(["soak:trap-door"], functions=functions, limits=Limits(timeout=120))
    sandboxes = max(threads, runs // PHASES // RUNS_PER_SANDBOX)
    first = None
    for phase in range(PHASES):
        started, each = time.monotonic(), -(-runs // PHASES // sandboxes)
        names = [f"phase{phase}-box{number}" for number in range(sandboxes)]
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(lambda name, each=each: asyncio.run(use(prepared, name, each)), names))
        elapsed, now = time.monotonic() - started, leftovers(scratch)
        print(f"{each * sandboxes:,} runs in {elapsed:.1f} s, and then {now}", flush=True)
        first = first or now
        grown = [key for key in now if now[key] > first[key] + (MEMORY_SLACK if key == "memory" else 0)]
        assert not grown, f"{grown} grew from {first} to {now}. Open: {sorted(open_paths())}"


def main(runs=20_000, threads=16):
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as scratch:
        os.environ.update(WITBOX_HOME=home, TMPDIR=scratch)
        soak(runs, threads, Path(scratch))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
