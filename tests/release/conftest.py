"""The release, built from git history, and all that it stored."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from witbox_registry.atomic import locked
from witbox_registry.home import cache_folder

RELEASE = "71f68dd"
HERE = Path(__file__).parent
UNUSED_PACKAGES = ("archive", "awk", "curl", "findutils", "jq", "sqlite3")  # Each takes a while to build.

STORY = """
witbox index init ../corp
witbox index add corp ../corp --namespace acme
witbox publish "$1/words" && witbox publish "$1/shout"
witbox install acme:words acme:shout --yes
mkdir data src; echo mounted > data/note; echo old > src/file
python "$2"
"""


@dataclass
class Release:
    source: Path
    venv: Path

    def run(self, *command, **options):
        environment = {**os.environ, "PATH": f"{self.venv}/bin:{os.environ['PATH']}", "PYTHONPATH": ""}
        return run(*command, env=environment, **options)


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="session")
def release(program):
    folder = cache_folder() / f"release-{RELEASE}"
    release = Release(folder / "source", folder / "venv")
    with locked(folder.with_suffix(".lock")):
        if not (folder / "built").exists():
            git = [program("git"), "-C", HERE.parents[1]]
            if subprocess.run([*git, "cat-file", "-e", RELEASE], capture_output=True).returncode:
                pytest.skip(f"this clone lacks the commit {RELEASE}")
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            run(*git, "archive", "--output", folder / "source.tar", RELEASE)
            shutil.unpack_archive(folder / "source.tar", release.source)
            for name in UNUSED_PACKAGES:
                shutil.rmtree(release.source / "components" / name)
            run(sys.executable, "-m", "venv", "--without-pip", release.venv)
            pip = [sys.executable, "-m", "pip", "--python", release.venv, "install", "--no-compile"]
            release.run(*pip, "--constraint", release.source / "constraints.txt", release.source)
            (folder / "built").touch()
    return release


@pytest.fixture(scope="session")
def stored_once(release, tmp_path_factory):
    """The release's files name each other by absolute path, so every test gets them at the same place."""
    base = tmp_path_factory.getbasetemp()
    place = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "stored"
    original = place.with_name("stored-original")
    with locked(place.with_suffix(".lock")), pytest.MonkeyPatch.context() as patch:
        if not original.exists():
            packages = release.source.with_name(
                "packages"
            )  # Beside the release, so that its builds are kept.
            shutil.copytree(HERE / "packages", packages, dirs_exist_ok=True)
            shutil.rmtree(place, ignore_errors=True)
            (place / "project").mkdir(parents=True)
            patch.setenv("WITBOX_HOME", str(place / "home"))
            release.run("bash", "-ec", STORY, "story", packages, HERE / "program.py", cwd=place / "project")
            place.rename(original)
    return original, place


@pytest.fixture
def stored(stored_once, monkeypatch):
    """Be in the release's project folder, with its home, both just as it left them."""
    original, place = stored_once
    with locked(place.with_suffix(".lock")):
        shutil.rmtree(place, ignore_errors=True)
        shutil.copytree(original, place, symlinks=True)
        monkeypatch.setenv("WITBOX_HOME", str(place / "home"))
        monkeypatch.chdir(place / "project")
        yield place
