"""How the cost of a publish, an install and a search grows with an index, and what a Python tool downloads.

Run it as `python tests/bench/index_scale.py [SIZE...]`.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from support.components import make_component, publish
from support.indexes import fetch, make_index, other_home, served
from support.static_server import static_server
from witbox_index.repository import BIN_BITS
from witbox_index.submission import sign_release
from witbox_registry.names import Name
from witbox_registry.signing.keys import signing_key
from witbox_registry.standard import standard_packages

ROUNDS = 15
BATCH = 1000
WORDS = ("look", "up", "convert", "parse", "send", "list", "tickets", "images", "tables", "mail", "logs")


def fill(repository, start, stop):
    key, generator = signing_key(), random.Random(start)
    for first in range(start, stop, BATCH):
        components = (
            make_component(f"acme:tool{number}", description=" ".join(generator.sample(WORDS, 6)))
            for number in range(first, min(first + BATCH, stop))
        )
        repository.submit(*(sign_release(component, key) for component in components))


def median_ms(work, rounds=ROUNDS):
    times = []
    for number in range(rounds):
        started = time.perf_counter()
        work(number)
        times.append(time.perf_counter() - started)
    return statistics.median(times) * 1000


def measure(size, folder, server):
    remote = served(server)

    def install(number):
        with other_home(folder / f"laptop-{size}-{number}"):
            fetch(f"acme:tool{number}", index=remote)

    def search(number):
        command = [sys.executable, "-m", "witbox_cli", "search", "--index", "corp", f"tool{size - 1}"]
        assert f"acme:tool{size - 1}" in subprocess.check_output(command, text=True)

    publishing = median_ms(lambda number: publish(make_component(f"acme:new{size}x{number}")))
    print(f"{size:>8,}  {publishing:7.0f} ms  {median_ms(install):7.0f} ms  {median_ms(search, 5):7.0f} ms")


def python_downloads(server):
    """Standard packages under new names stand in for anyone's Python tools."""
    packages = sorted(standard_packages().values(), key=lambda package: package.size)[:3]
    names = [Name("acme", f"python{number}") for number in range(len(packages))]
    for name, package in zip(names, packages, strict=True):
        publish(replace(package.manifest, name=name).embed(package.read()))
    remote = served(server)
    with other_home(server.folder.with_name("empty-store")):
        for place, name in enumerate(reversed(names), 1):
            server.sent.clear()
            size = fetch(str(name), index=remote).size
            print(f"Python tool {place}: {sum(server.sent) / 1e6:.1f} MB downloaded for {size / 1e6:.1f} MB")


def main(sizes):
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        os.environ["WITBOX_HOME"] = str(folder / "home")
        repository = make_index(folder / "corp", bin_bits=BIN_BITS)
        with static_server(folder / "corp") as server:
            print("packages     publish     install      search")
            for start, size in zip([0, *sizes], sizes, strict=False):
                fill(repository, start, size)
                measure(size, folder, server)
            python_downloads(server)


if __name__ == "__main__":
    main(sorted(map(int, sys.argv[1:])) or [1000, 10_000])
