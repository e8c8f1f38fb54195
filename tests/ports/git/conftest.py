import itertools
import os
import subprocess
from pathlib import Path

import pytest

from support.gnu import ENVIRONMENT, run_real
from witbox import Sandbox

PRELUDE = (Path(__file__).parent / "prelude.sh").read_text()


@pytest.fixture(scope="session")
def real(program):
    """Run a script under the real git in a folder, after the prelude, and return its output."""
    program("git")

    def run(folder, script, files=None):
        folder.mkdir(exist_ok=True)
        return run_real(program("bash"), PRELUDE + script, files or {}, folder)[0]

    return run


@pytest.fixture(scope="session")
def sandboxed():
    """The same, in a sandbox."""

    def run(box, folder, script):
        box.write("/tmp/script", PRELUDE + script)
        result = box.run(f"(mkdir -p {folder}; cd {folder}; bash /tmp/script)", timeout=300)
        assert "Traceback" not in result.stderr, result.stderr
        return result.stdout

    return run


@pytest.fixture(scope="session")
def like_git(real, sandboxed, tmp_path_factory):
    """Check that a script prints the same under both, and that the real git accepts what ours wrote."""
    theirs, ours = tmp_path_factory.mktemp("theirs"), tmp_path_factory.mktemp("ours")
    names = map(str, itertools.count())

    def inspect(folder):
        script = "git fsck --strict --no-dangling 2>&1; git status --porcelain=v2 -b; git show-ref"
        script += "; git reflog --format=%H | uniq"  # Git also logs some steps that move nothing.
        env = {"PATH": os.environ["PATH"], "HOME": str(folder)}
        return subprocess.run(script, shell=True, cwd=folder / "r", env=env, capture_output=True).stdout

    def check(script, files=None):
        name = next(names)
        for path, content in (files or {}).items():
            box.write(f"{theirs}/{name}/{path}", content)
        assert sandboxed(box, theirs / name, script) == real(theirs / name, script, files)
        assert inspect(ours / name) == inspect(theirs / name)

    # Paths find their way into messages, and so into hashes. So both see their folder under the same name.
    with Sandbox(["ports:git"], env=ENVIRONMENT, mounts={str(theirs): {"path": ours, "write": True}}) as box:
        yield check
