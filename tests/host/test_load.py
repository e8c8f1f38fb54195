"""Many runs and many sandboxes, each in a process of its own so that what is left over can be counted."""

import subprocess
import sys
from pathlib import Path

THOUSAND = """
import resource
from witbox import Prepared

resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
prepared = Prepared()
boxes = [prepared.open() for _ in range(1000)]
for number, box in enumerate(boxes):
    box.run(f"mine={number}; echo $mine > file")
print(sum(box.run("echo $mine $(< file)").stdout == f"{n} {n}\\n" for n, box in enumerate(boxes)))
"""


def python(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, timeout=600)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_a_short_soak_leaves_nothing_behind():
    assert python(Path(__file__).parent.parent / "bench/soak.py", "640").count("160 runs") == 4


def test_a_thousand_sandboxes_are_open_under_1024_descriptors():
    assert python("-c", THOUSAND) == "1000\n"
