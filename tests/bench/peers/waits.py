"""The first result, the edit loop, and what idle sandboxes hold after `python`. `make bench` runs it."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import wasmtime.component
from compare import verdict
from worker import private_bytes

from witbox import Sandbox

TURNS = 3
SANDBOXES = 30


def timed(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def witbox(*arguments, expected="", **variables):
    def run():
        command = [sys.executable, "-m", "witbox_cli", *arguments]
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
        assert done.returncode == 0 and expected in done.stdout, done

    return timed(run)


def compare(title, title_of_other, measure, most):
    """`measure` gives both times, so that a machine whose speed drifts treats them alike."""
    own, other = map(statistics.median, zip(*map(measure, range(TURNS)), strict=True))
    print(
        f"\n{title}: {own:.2f} s. {title_of_other}: {other:.2f} s. That is {verdict(own / other, most, 'x')}."
    )


def first_result(turn):
    empty = {name: os.path.abspath(f"{name}-{turn}") for name in ("WITBOX_HOME", "WITBOX_CACHE")}
    component = next(Path("hello/dist").iterdir()).read_bytes()
    return (
        witbox("run", "echo hi", expected="hi", **empty),
        timed(lambda: wasmtime.component.Component(wasmtime.Engine(), component)),
    )


def edited_result(turn):
    source = Path("hello/app.py")
    source.write_text(source.read_text().replace("!", "!!", 1))
    call = ("call", "acme:hello", "greet", '{"name": "Ada"}')
    return witbox(*call, expected="Ada" + "!" * (turn + 2)), witbox("build", "hello")


def idle_after_python():
    with Sandbox() as box:
        box.run("python -c pass")
    before, boxes = private_bytes(), [Sandbox() for _ in range(SANDBOXES)]
    with ThreadPoolExecutor(SANDBOXES) as pool:
        results = pool.map(lambda box: box.run("python -c 'import json, time; time.sleep(1)'"), boxes)
        assert not any(result.exit_code for result in results)
    time.sleep(2)
    held = (private_bytes() - before) >> 20
    print(f"\n{SANDBOXES} sandboxes that ran `python` at once hold {held} MB when idle.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(WITBOX_HOME=f"{folder}/home")
        idle_after_python()
        witbox("new", "acme:hello")
        witbox("build", "hello")
        compare("The first result on a new machine", "Compiling a Python tool whole", first_result, 0.5)
        witbox("install", "./hello")
        witbox("call", "acme:hello", "greet", '{"name": "Ada"}')
        compare("From an edit to its result", "A whole build", edited_result, 0.15)
