"""Run sandboxes as Ray actors from one lock, and move one to another worker by snapshot.

    python examples/ray_sandboxes.py [--address ADDRESS] FOLDER

FOLDER holds a sandbox.toml and its sandbox.lock. Without an address, this starts two workers on loopback.
"""

import argparse
import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

from witbox import Prepared, Result


class Worker:
    """One sandbox, on whichever machine Ray gives it."""

    def __init__(self, files: dict[str, bytes], snapshot: bytes | None = None) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        folder = Path(self._scratch.name)
        for name, content in files.items():
            (folder / name).write_bytes(content)
        subprocess.run([sys.executable, "-m", "witbox_cli", "install", "--locked"], cwd=folder, check=True)
        self._state = folder / "state.db"
        if snapshot:
            self._state.write_bytes(snapshot)
        self._box = Prepared.from_file(folder / "sandbox.toml").open(self._state if snapshot else None)

    def run(self, script: str) -> Result:
        return self._box.run(script)

    def snapshot(self) -> bytes:
        self._box.snapshot(self._state)
        return self._state.read_bytes()

    def close(self) -> None:
        self._box.close()
        self._scratch.cleanup()


@contextmanager
def local_cluster(workers: int) -> Iterator[str]:
    """It listens on loopback, asks for a token, and contacts nothing."""
    os.environ.update(
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # On Linux too, this keeps Ray to loopback.
        RAY_USAGE_STATS_ENABLED="0",
        RAY_AUTH_TOKEN=secrets.token_hex(),
    )
    from ray.cluster_utils import Cluster  # Ray reads those variables when it is imported.

    cluster = Cluster()
    try:
        # Even with the dashboard and statistics off, this server would probe for a cloud's metadata service.
        with mock.patch("ray._private.node.Node.start_api_server"):
            for _ in range(workers):
                cluster.add_node(num_cpus=1, include_dashboard=False, no_monitor=True)
        yield cluster.address
    finally:
        cluster.shutdown()


def demonstrate(files: dict[str, bytes]) -> None:
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    def start_on(node: str, snapshot: bytes | None = None) -> ray.actor.ActorHandle:
        placement = NodeAffinitySchedulingStrategy(node, soft=False)
        return ray.remote(Worker).options(scheduling_strategy=placement).remote(files, snapshot)

    nodes = [node["NodeID"] for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
    if len(nodes) < 2:
        sys.exit("The cluster needs two workers.")
    first, second = map(start_on, nodes[:2])
    script = "seq {} > numbers; total=0; for n in $(< numbers); do ((total += n)); done; echo $total"
    results = ray.get([first.run.remote(script.format(10)), second.run.remote(script.format(100))])
    for number, result in enumerate(results, 1):
        print(f"worker {number}: {result.stdout}", end="")

    moved = start_on(nodes[1], first.snapshot.remote())
    result = ray.get(moved.run.remote('echo "$total, from $(wc -l < numbers) numbers"'))
    print(f"moved from worker 1 to worker 2: {result.stdout}", end="")
    ray.get([actor.close.remote() for actor in (first, second, moved)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--address", help="a Ray cluster that has witbox on each worker")
    args = parser.parse_args()
    try:
        files = {name: (args.folder / name).read_bytes() for name in ("sandbox.toml", "sandbox.lock")}
    except OSError as error:
        parser.error(f"cannot read {error.filename}. Run `witbox install` in {args.folder} first.")
    with ExitStack() as stack:
        address = args.address or stack.enter_context(local_cluster(workers=2))
        import ray

        stack.enter_context(ray.init(address, log_to_driver=False))
        demonstrate(files)


if __name__ == "__main__":
    main()
