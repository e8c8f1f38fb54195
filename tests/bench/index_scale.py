"""How the CPU time of a publish, an install and a search grows with an index, and what a tool downloads.

Run it as `python tests/bench/index_scale.py [SIZE...]`.
"""

import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from support.components import make_component, publish
from support.indexes import fetch, make_index, other_home, served
from support.static_server import static_server
from witbox_index.repository import BIN_BITS
from witbox_index.submission import sign_release
from witbox_registry.atomic import write_atomically
from witbox_registry.indexes.settings import save_index
from witbox_registry.install.installer import Installer
from witbox_registry.names import Name
from witbox_registry.signing.keys import signing_key
from witbox_registry.standard import standard_packages

ROUNDS = 11
BATCH = 1000
WORDS = ("look", "up", "convert", "parse", "send", "list", "tickets", "images", "tables", "mail", "logs")


class Bench:
    """An index of `size` packages, with its own home and web server."""

    def __init__(self, size, folder, server):
        self.size, self.folder, self.server = size, folder, server
        with self.at_home():
            repository = make_index(server.folder, bin_bits=BIN_BITS)
            self.remote = served(server)
            key, generator = signing_key(), random.Random(size)
            for first in range(0, size, BATCH):
                components = (
                    make_component(f"acme:tool{number}", description=" ".join(generator.sample(WORDS, 6)))
                    for number in range(first, min(first + BATCH, size))
                )
                repository.submit(*(sign_release(component, key) for component in components))

    def at_home(self):
        return other_home(self.folder / "home")

    def publish(self, number):
        publish(make_component(f"acme:new{number}"))

    def install(self, number):
        """Over HTTP, on a machine that has never seen the index. The server's work is counted too."""
        sandbox = self.folder / f"project{number}/sandbox.toml"
        write_atomically(sandbox, b"[sandbox]\nstandard = false\n")
        with other_home(self.folder / f"laptop{number}"):
            save_index(self.remote)
            Installer(sandbox).install([f"acme:tool{number}"])

    def search(self, number):
        command = [sys.executable, "-m", "witbox_cli", "search", "--index", "corp", f"tool{number}"]
        assert f"acme:tool{number}" in subprocess.check_output(command, text=True)


def cpu_seconds():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def compare(benches, work):
    """The indexes take turns, so that whatever else the machine does slows them alike."""
    times = {bench: [] for bench in benches}
    for number in range(ROUNDS):
        for bench in benches:
            with bench.at_home():
                started = cpu_seconds()
                work(bench, number)
                times[bench].append(cpu_seconds() - started)
    print(f"{work.__name__:8}", *(f"{statistics.median(times[bench]) * 1000:7.0f} ms" for bench in benches))


def python_downloads(server):
    """Standard packages under new names stand in for anyone's Python tools."""
    standard = standard_packages()
    packages = [standard[Name("std", short)] for short in ("findutils", "sqlite3", "awk")]
    names = [Name("acme", f"python{number}") for number in range(len(packages))]
    for name, package in zip(names, packages, strict=True):
        publish(replace(package.manifest, name=name).embed(package.read()))
    remote = served(server)
    # Neither of these two is the base of the patches, which is the dearer case.
    with other_home(server.folder.with_name("empty-store")):
        for place, name in enumerate([names[2], names[1]], 1):
            server.sent.clear()
            size = fetch(str(name), index=remote).size
            print(f"Python tool {place}: {sum(server.sent) / 1e6:.1f} MB downloaded for {size / 1e6:.1f} MB")


def main(sizes):
    with tempfile.TemporaryDirectory() as temporary, ExitStack() as servers:
        benches = []
        for size in sizes:
            folder = Path(temporary, str(size))
            benches.append(Bench(size, folder, servers.enter_context(static_server(folder / "corp"))))
        print("packages", *(f"{size:10,}" for size in sizes))
        for work in (Bench.publish, Bench.install, Bench.search):
            compare(benches, work)
        with benches[0].at_home():
            python_downloads(benches[0].server)


if __name__ == "__main__":
    main(sorted(set(map(int, sys.argv[1:]))) or [1000, 10_000])
