"""How time and memory grow when a job is ten times its usual size, and what a second Python tool costs.

Run it as `python tests/bench/scale.py`.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

import wasmtime.component

from support.components import make_component, publish
from support.sources import write_package
from witbox import Limits, Sandbox
from witbox_registry.build import build

LINE = b"2026-01-01 INFO user123 search took=12ms\n"
ON_A_FILE = [
    "grep -c search big",
    "cut -d' ' -f3 big | uniq -c",
    "sed s/INFO/x/ big | wc -l",
    "gzip < big | wc -c",
]
ON_A_TREE = ["find tree -name '*7' | wc -l", "du -s tree", "echo tree/*/* | wc -c", "rm -r tree"]


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def cost(box, script):
    result = box.run(script)
    assert result.exit_code == 0, result
    return f"{result.usage.seconds:.2f} s, {result.usage.peak_memory >> 20} MB"


def timed(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def witbox(*arguments):
    return timed(lambda: subprocess.run(["witbox", *arguments], check=True, capture_output=True))


def files():
    with Sandbox(limits=Limits(timeout=600)) as usual, Sandbox(limits=Limits(timeout=600)) as large:
        for box, factor in ((usual, 1), (large, 10)):
            box.write("big", LINE * (factor * 10_000_000 // len(LINE)))
            for number in range(factor * 10_000):
                box.write(f"tree/{number // 1000}/{number}", b"")
            box.run("find --help; gzip --help; cat --help")
        for size, scripts in (("10 MB", ON_A_FILE), ("10,000 files", ON_A_TREE)):
            for script in scripts:
                row(f"{size}: `{script}`".replace("|", "\\|"), cost(usual, script), cost(large, script))


def packages():
    starts = []
    for count in (10, 100):
        names = [f"many{count}:tool{number}" for number in range(count)]
        for name in names:
            publish(make_component(name))
        os.mkdir(folder := f"with-{count}")
        witbox("install", *names, "--sandbox", f"{folder}/sandbox.toml")
        runs = [witbox("run", "echo hi", "--sandbox", f"{folder}/sandbox.toml") for _ in range(11)]
        starts.append(f"{statistics.median(runs):.2f} s")
    row("10 installed packages: `witbox run 'echo hi'`", *starts)


def second_tool():
    source = "from witbox_guest import tool\n\n@tool\ndef name() -> str:\n    return {!r}\n"
    for name in ("first", "second"):
        component = build(write_package(Path(), f"acme:{name}", {"app.py": source.format(name)})).read_bytes()
        publish(component)
        shared = witbox("install", f"acme:{name}") + witbox("call", f"acme:{name}", "name")
    whole = timed(lambda: wasmtime.component.Component(wasmtime.Engine(), component))
    print(
        f"\nInstalling and calling a second Python tool: {shared:.2f} s. Compiling it whole: {whole:.2f} s."
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(
            WITBOX_HOME=f"{folder}/home", PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        )
        row("Job", "Usual size", "Ten times that")
        row("---", "---", "---")
        files()
        packages()
        second_tool()
