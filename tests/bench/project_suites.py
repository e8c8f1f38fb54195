"""How much of popular projects' own test suites passes in a sandbox, of what passes natively.

    python tests/bench/project_suites.py NATIVE_PYTHON FOLDER [PROJECT...]

NATIVE_PYTHON is a CPython 3.14, which runs the projects' tests on this machine. FOLDER keeps the downloads,
the native results and each run's log. Both sides get the same pure-Python wheels.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tarfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from witbox import Limits, Sandbox
from witbox_registry.pypi import Index

PROJECTS = {
    "arrow": ("1.4.0", ["pytest-mock", "pytz", "simplejson"]),
    "click": ("8.5.1", []),
    "humanize": ("4.17.0", ["freezegun"]),
    "python-dotenv": ("1.2.4", ["click"]),
    "tenacity": ("9.2.1", ["typeguard"]),
    "tqdm": ("4.70.2", ["pytest-asyncio", "pytest-timeout"]),
}
"""Each with its version, and what its tests need besides pytest."""
PYTEST = "-m pytest tests -q -o addopts= -p no:cacheprovider --continue-on-collection-errors --tb=short"
PYTEST += " -m not(stress)"  # click leaves out its 30,000 stress tests in the options that we override.
ENVIRONMENT = {"LC_ALL": "C.UTF-8"}


def fetch(name, folder, native):
    version, extras = PROJECTS[name]
    folder.mkdir(parents=True, exist_ok=True)
    with Index() as index:
        link = next(link for link in index.links(name) if link.filename.endswith(f"-{version}.tar.gz"))
        index.download(link, folder / "source.tar.gz")
    pure = ["--only-binary=:all:", "--platform=any", "--python-version=3.14", "--no-compile"]
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "-qq",
        "--upgrade",
        *pure,
        "--target",
        folder / "packages",
    ]
    subprocess.run([*install, f"{name}=={version}", "pytest", *extras], check=True)
    subprocess.run([native, "-m", "compileall", "-q", folder / "packages"], check=True)


def fresh_copy(folder):
    shutil.rmtree(folder / "work", ignore_errors=True)
    with tarfile.open(folder / "source.tar.gz") as archive:
        archive.extractall(folder / "work", filter="data")
    return next((folder / "work").iterdir())


def run_natively(folder, native):
    variables = {
        **ENVIRONMENT,
        "PATH": os.defpath,
        "HOME": folder / "work",
        "PYTHONPATH": folder / "packages",
    }
    with open(folder / "native.log", "w") as log:
        command = [native, *PYTEST.split(), f"--junitxml={folder / 'native.xml'}"]
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        subprocess.run(command, cwd=fresh_copy(folder), env=variables, start_new_session=True, **streams)


def run_sandboxed(folder):
    mounts = {"/project": {"path": fresh_copy(folder), "write": True}, "/packages": folder / "packages"}
    variables = {**ENVIRONMENT, "PYTHONPATH": "/packages"}
    with Sandbox(mounts=mounts, env=variables, limits=Limits(timeout=900, memory=1 << 30)) as box:
        result = box.run(
            f"cd /project && python {shlex.join(PYTEST.split())} --junitxml=/tmp/results.xml 2>&1"
        )
        (folder / "sandbox.log").write_text(result.stdout + result.stderr, errors="replace")
        report = box.run("cat /tmp/results.xml").stdout or "<none/>"
    return outcomes(report)


def outcomes(report):
    """For each test, None if it passed, or else why not."""
    found = {}
    for case in ElementTree.fromstring(report).iter("testcase"):
        reasons = (
            f"{each.tag}: {each.get('message')}"
            for each in case
            if not each.tag.startswith(("system", "prop"))
        )
        found[f"{case.get('classname')}::{case.get('name')}"] = next(reasons, None)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("native")
    parser.add_argument("folder", type=Path)
    parser.add_argument("projects", nargs="*", default=list(PROJECTS))
    options = parser.parse_args()
    for name in options.projects:
        folder = options.folder.resolve() / name
        if not (folder / "native.xml").exists():
            fetch(name, folder, options.native)
            run_natively(folder, options.native)
        wanted = [
            test for test, reason in outcomes((folder / "native.xml").read_text()).items() if not reason
        ]
        got = run_sandboxed(folder)
        reasons = Counter(filter(None, (got.get(test, "not run") for test in wanted)))
        passed = len(wanted) - reasons.total()
        print(
            f"{name} {PROJECTS[name][0]}: {passed} of {len(wanted)} ({passed / len(wanted):.1%})", flush=True
        )
        for reason, count in reasons.most_common(12):
            print(f"  {count:4}  {reason.splitlines()[0][:130]}", flush=True)


if __name__ == "__main__":
    main()
