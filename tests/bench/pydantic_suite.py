"""Runs a sample of pydantic's own tests in a sandbox, on the converted Pyodide wheel of pydantic-core.

    python tests/bench/pydantic_suite.py [STEP]

It takes every STEP-th test (default: 3) of tests/test_*.py and tests/types, and lists the failures by cause.
"""

import json
import sys
import tarfile
import tomllib
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from witbox import Limits, Sandbox
from witbox_registry.home import COMPONENTS
from witbox_registry.pypi import Index

VERSION = "2.14.4"
FOR_THE_TESTS = [
    "dirty-equals",
    "email-validator",
    "jsonschema",
    "pytest-mock",
    "pytest-run-parallel",
    "pytz",
]
OPTIONS = "-q -o addopts= -p sample -p no:cacheprovider --tb=no --continue-on-collection-errors"
PLUGIN = """
import json, os
import pytest

def note(test, outcome):
    with open("/workspace/outcomes", "a") as file:
        print(json.dumps([test, outcome]), file=file)

def pytest_collection_modifyitems(items):
    with open("/workspace/outcomes") as file:
        started = {json.loads(line)[0] for line in file}
    items[:] = [item for item in items[:: int(os.environ["STEP"])] if item.nodeid not in started]

def pytest_runtest_logstart(nodeid):
    note(nodeid, "the process trapped")

def pytest_runtest_logreport(report):
    if report.failed:
        note(report.nodeid, getattr(getattr(report.longrepr, "reprcrash", None), "message", "failed"))
    elif report.skipped or report.when == "call":
        note(report.nodeid, report.outcome)

def pytest_collectreport(report):
    if report.failed:
        note(report.nodeid, "not collected: " + str(report.longrepr).splitlines()[-1])
"""


def fetch_source(folder):
    with Index() as index:
        link = next(link for link in index.links("pydantic") if link.filename == f"pydantic-{VERSION}.tar.gz")
        index.download(link, folder / link.filename)
    with tarfile.open(folder / link.filename) as archive:
        archive.extractall(folder, filter="data")
    return folder / f"pydantic-{VERSION}"


def main(step="3"):
    # With the packages of ports:coding, so that its build of python serves.
    usual = tomllib.loads((COMPONENTS / "ports/coding/sandbox.toml").read_text())["python"]["requires"]
    requires = [*usual, f"pydantic=={VERSION}", *FOR_THE_TESTS]
    with TemporaryDirectory() as folder:
        mounts = {"/source": fetch_source(Path(folder))}
        variables = {"STEP": step, "PYTHONPATH": "/workspace"}
        with Sandbox(python=requires, mounts=mounts, env=variables, limits=Limits(timeout=3600)) as box:
            box.write("sample.py", PLUGIN)
            box.run("cp -r /source/tests /source/pyproject.toml .; touch outcomes")
            notes = None
            while notes != (notes := box.run("cat outcomes").stdout):  # After a trap, go on with the rest.
                result = box.run(f"pytest {OPTIONS} tests/test_*.py tests/types")
                print(result.stdout[-300:], result.stderr[-300:], file=sys.stderr)
                if result.exit_code != 134:
                    break
            outcomes = dict(map(json.loads, box.run("cat outcomes").stdout.splitlines()))
    counts = Counter(outcomes.values())
    ran = len(outcomes) - counts["skipped"]
    print(f"{counts['passed']} of {ran} passed ({counts['passed'] / ran:.1%}), {counts['skipped']} skipped")
    for test, outcome in outcomes.items():
        if outcome not in ("passed", "skipped"):
            print(f"  {test[:90]}: {outcome.splitlines()[0][:130]}")


if __name__ == "__main__":
    main(*sys.argv[1:])
