"""Filling the code cache, and when it is trusted. Each run is a new process, which has nothing loaded."""

import os
import shutil
import subprocess
import sys

import pytest

from support.components import make_component, publish

CALL = ["call", "acme:hello", "answer"]


def witbox(*arguments, before="pass"):
    code = f"import os, sys, witbox_cli; {before}; sys.exit(witbox_cli.main(sys.argv[1:]))"
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)


def listing(folder):
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.rglob("*.cwasm")}


@pytest.fixture
def cache(cli, project, tmp_path, monkeypatch):
    """A cache that was filled for a sandbox of one small tool, whose mount did not exist yet."""
    monkeypatch.setenv("WITBOX_CACHE", str(tmp_path / "cache"))
    publish(make_component("acme:hello"))
    (project / "sandbox.toml").write_text("[sandbox]\nstandard = false\n")
    assert cli("install", "acme:hello")[0] == 0
    with (project / "sandbox.toml").open("a") as file:
        file.write('[mounts]\n"/data" = "volume"\n')
    assert cli("trust")[0] == 0
    assert cli("compile") == (0, f"Compiled 1 package into {tmp_path / 'cache'}\n", "")
    (project / "volume").mkdir()
    return tmp_path / "cache"


def test_a_filled_cache_serves_read_only_and_a_missing_file_gets_one_warning(cache, mounted):
    read_only = f"--bind -o ro {cache} {cache}", sys.executable, "-m", "witbox_cli"
    assert all(path.stat().st_mode & 0o777 == 0o644 for path in listing(cache))
    done = mounted(*read_only, *CALL)
    assert (done.stdout, done.stderr) == ("42\n", "")
    assert mounted(*read_only, "compile").returncode == 0

    for path in listing(cache):
        path.unlink()
    done = mounted(*read_only, *CALL)
    assert done.stdout == "42\n" and done.stderr.count("\n") == 1 and "`witbox compile`" in done.stderr
    done = mounted(*read_only, "compile")
    assert done.returncode == 1 and "Read-only file system" in done.stderr


def test_code_that_others_could_write_is_never_run(cache, cli):
    [ours] = [path for path in listing(cache) if not path.name.startswith("helper")]
    publish(make_component("acme:other", answer=13))
    before = listing(cache)
    assert witbox("install", "acme:other").returncode == witbox("compile").returncode == 0
    [other] = listing(cache).keys() - before.keys()
    shutil.copy(other, ours)
    assert witbox(*CALL).stdout == "13\n"  # So the checks below would show it, if the file were used.

    for path, mode in ((cache.parent, 0o757), (ours.parent, 0o1777), (ours, 0o646)):
        was = path.stat().st_mode
        path.chmod(mode)
        done = witbox(*CALL)
        assert done.stdout == "42\n" and done.stderr.count("\n") == 1
        assert f"Other users can write to {path}," in done.stderr
        if path.is_dir():
            assert cli("compile")[0] == 1
            path.chmod(was)
    assert (witbox(*CALL).stderr, ours.stat().st_mode & 0o777) == ("", 0o644)  # The file was made anew.


def test_a_cache_is_trusted_only_if_it_is_ours_or_roots(cache):
    if os.geteuid() == 0:
        assert witbox(*CALL, before="os.geteuid = lambda: 4242").stderr == ""
        os.chown(cache, 4242, -1)
        done = witbox(*CALL)
    else:
        done = witbox(*CALL, before="os.geteuid = lambda: 0")
    assert done.stdout == "42\n" and "belongs to another user" in done.stderr


def test_a_loose_umask_leaves_the_cache_usable(cache):
    shutil.rmtree(cache)
    assert witbox("compile", before="os.umask(0)").returncode == 0
    before = listing(cache)
    assert witbox(*CALL).stderr == "" and listing(cache) == before
