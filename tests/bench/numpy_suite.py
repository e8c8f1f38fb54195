"""Run a sample of numpy's own tests in a sandbox: `python tests/bench/numpy_suite.py [ONE_IN]`.

It builds numpy's recipe with the tests and their extension modules left in. The sample is one test in ONE_IN
(10), chosen by a hash of its name, of those that aren't marked slow. f2py, typing and SIMD are left out.
"""

import json
import sys
import zipfile
from collections import Counter
from dataclasses import replace
from fnmatch import fnmatch

from witbox import Limits, Sandbox
from witbox_registry import native
from witbox_registry.names import Digest

SITE = "/usr/lib/python3/site-packages"
LEFT_OUT = ("*/f2py/tests/*", "*/typing/tests/*", "*/_pyinstaller/*", "*simd*")
FILES_AT_ONCE = 8
REQUIRES = ["numpy==2.5.5", "pytest", "hypothesis<6.150"]

# It logs each test as it starts, so that a run can go on past one that ends the guest.
PLUGIN = """
import json, os, zlib

def log(name, outcome, reason=""):
    with open(os.environ["LOG"], "a") as file:
        print(json.dumps([name, outcome, reason.strip().splitlines()[:1]]), file=file)

def pytest_collection_modifyitems(items):
    done = {json.loads(line)[0] for line in open(os.environ["LOG"])}
    chosen = (item for item in items if zlib.crc32(item.nodeid.encode()) % int(os.environ["ONE_IN"]) == 0)
    items[:] = [item for item in chosen if item.nodeid not in done]

def pytest_collectstart(collector):
    if collector.nodeid.endswith(".py"):
        log(collector.nodeid, "crashed")

def pytest_collectreport(report):
    outcome = "not collected" if report.failed else "collected"
    log(report.nodeid, outcome, report.longreprtext.rpartition("\\n")[2])

def pytest_runtest_logstart(nodeid):
    log(nodeid, "crashed")

def pytest_runtest_logreport(report):
    if report.when == "call" or not report.passed:
        crash = getattr(report.longrepr, "reprcrash", None)
        log(report.nodeid, report.outcome, crash.message if report.failed and crash else "")
"""


def wheel_with_tests():
    """For this process, it takes the place of the usual recipe."""
    recipes = native.recipes()
    digest = Digest.of(f"{recipes['numpy'].digest} with tests".encode())
    recipes["numpy"] = replace(recipes["numpy"], exclude=(*LEFT_OUT, "*.a"), digest=digest)
    return native.build_wheel(recipes["numpy"])


def results_in(box):
    lines = map(json.loads, box.read("/tmp/log").splitlines())
    return {name: (outcome, *reason) for name, outcome, reason in lines}


def main(one_in="10"):
    wheel = wheel_with_tests()
    files = [name for name in zipfile.ZipFile(wheel).namelist() if fnmatch(name, "*/tests/test_*.py")]
    with Sandbox(python=REQUIRES, limits=Limits(timeout=1800)) as box:
        box.write("/tmp/plugins/sample.py", PLUGIN)
        box.write("/tmp/log", "")
        settings = f"PYTHONPATH=/tmp/plugins LOG=/tmp/log ONE_IN={one_in}"
        options = f"-p sample -p no:cacheprovider --rootdir {SITE} -m 'not slow' --assert=plain --tb=line"
        options += " --continue-on-collection-errors"
        for start in range(0, len(files), FILES_AT_ONCE):
            while True:
                before = results_in(box)
                batch = files[start : start + FILES_AT_ONCE]
                paths = [f"{SITE}/{name}" for name in batch if before.get(name) != ("crashed",)]
                result = box.run(f"{settings} pytest {options} {' '.join(paths)} >/tmp/out")
                print(f"{start}/{len(files)} files", result.stderr[-300:], file=sys.stderr)
                if result.exit_code in (0, 1, 5) or results_in(box) == before:
                    break
        results = results_in(box)
    for name, (outcome, *reason) in results.items():
        if outcome not in ("passed", "skipped", "collected"):
            print(outcome, name, *reason)
    print(dict(Counter(outcome for outcome, *_ in results.values() if outcome != "collected")))


if __name__ == "__main__":
    main(*sys.argv[1:])
