"""Batches of file operations keep to the same mounts, grants, limits and journal as single ones."""

import os

import pytest

from witbox import Limits, Sandbox
from witbox._files.filesystem import FileSystem
from witbox._files.special import Special
from witbox._files.view import WRITE, View

FILL = "mkdir t; for n in {1..70}; do echo line $n > t/f$n; done"


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "in.txt").write_text("inside\n")
    (tmp_path / "secret").write_text("outside\n")
    return tmp_path / "data"


def test_a_read_only_mount_is_read_but_not_changed(open_box, data):
    box = open_box(mounts={"/data": data, "/workspace/t/one": data / "in.txt"})
    result = box.run("echo > t/two; cp -r t/. /data; rm -r /data t; grep -r in /data t")
    assert result.stdout == "/data/in.txt:inside\nt/one:inside\n"
    assert result.stderr.count("Read-only file system") == 4
    assert (os.listdir(data), box.run("ls t").stdout) == (["in.txt"], "one\n")


def test_a_named_pipe_in_a_mount_is_not_read(open_box, data):
    os.mkfifo(data / "pipe")
    result = open_box(mounts={"/data": data}).run("grep -rh '' /data; cp -r /data c; ls c")
    assert (result.stdout, "grep: /data/pipe: Permission denied" in result.stderr) == (
        "inside\nin.txt\n",
        True,
    )


def test_a_grant_on_one_name_holds(open_box):
    files = {"/": "write", "/workspace/t/f2": "none", "/workspace/t/f3": "read"}
    box = open_box(grants={"std:coreutils": {"files": files}})
    for name in ("f1", "f2", "f3"):
        box.write(f"t/{name}", f"{name}\n")
    result = box.run("grep -rh f t; cp -r t c; rm -r t; echo c/* t/*")
    assert result.stdout == "f1\nf3\nc/f1 c/f3 t/f2 t/f3\n"
    assert result.denials


def test_copies_count_against_the_disk_limit(open_box):
    box = open_box(limits=Limits(disk=1 << 20))
    for number in range(7):
        box.write(f"t/f{number}", b"x" * 100_000)
    assert box.run("cp -r t c").limit == "disk"
    assert box.run("cat c/* | wc -c").stdout == "300000\n"


@pytest.mark.parametrize("name", [b"../secret", b"link", b"..", b".", b"", b"a\0b", b"x" * 5000])
def test_a_name_never_leads_out_of_its_folder(tmp_path, name):
    files = FileSystem({}, Limits())
    try:
        with open(files.private + b"/secret", "w") as secret:
            secret.write("outside")
        os.symlink(secret.name, files.private + b"/tmp/link")
        with View(files, [], Special((), {})).folder(b"/tmp", WRITE) as folder:
            attempts = [lambda: folder.read(name, 99), lambda: folder.create(name, b"", 0o644)]
            if name != b"link":
                attempts += [lambda: folder.stat(name), lambda: folder.unlink(name)]
            for attempt in attempts:
                with pytest.raises(OSError):
                    attempt()
        assert (os.path.getsize(secret.name), files.open_files.used) == (7, 0)
    finally:
        files.remove()


def test_batches_that_race_replay_as_they_were_recorded(open_box, tmp_path):
    box = open_box()
    box.run(FILL)
    script = "cp -r t c & rm -r t & grep -rc line t c & du -ab --time . & wait; ls c"
    recorded = box.run(script, record=tmp_path / "journal")
    assert Sandbox.replay(tmp_path / "journal") == recorded


def test_a_seeded_clock_gives_copies_their_times(open_box):
    script = f"{FILL}; sleep .01; cp -r t c; [[ c/f70 -nt t/f70 ]] && stat -c %y c/f70"
    assert open_box(seed=1).run(script).stdout.startswith("2025-01-01 00:00:00.")
