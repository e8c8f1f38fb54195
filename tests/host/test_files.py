import os

import pytest

from witbox import FileError, Sandbox, ToolError, WitboxError


@pytest.fixture
def data(tmp_path):
    """A folder to mount, beside a file that must stay out of reach."""
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "in.txt").write_text("inside\n")
    (tmp_path / "secret").write_text("outside\n")
    return tmp_path / "data"


def test_write_makes_folders_and_read_gives_bytes(box):
    box.write("/a/b/c.bin", b"\xff\x00")
    assert box.read("/a/b/../b/c.bin") == b"\xff\x00"


def test_an_executable_script_runs_by_path_and_through_path(box):
    box.write("/usr/local/bin/hi", "#!/bin/sh\necho hi $1", executable=True)
    box.write("plain.sh", "echo plain")
    assert box.run("hi a; /usr/local/bin/hi b; ./plain.sh; echo $?").stdout == "hi a\nhi b\n126\n"


@pytest.mark.parametrize("path", ["missing", "/workspace", "/dev/zero", "a\0b", "x" * 5000])
def test_reading_what_is_no_file_is_an_error(box, path):
    with pytest.raises(FileError):
        box.read(path)


def test_a_mount_is_read_only_unless_stated(open_box, data):
    box = open_box("plain", mounts={"/data": data}, grants={"probe:plain": {"files": "write"}})
    attempts = [
        "echo > in.txt",
        "rm in.txt",
        "mv in.txt b",
        "touch b",
        "mkdir b",
        "chmod +x in.txt",
        "ln in.txt /tmp/l",
    ]
    for attempt in [*attempts, "plain save --path in.txt --size 1"]:
        assert box.run(f"cd /data; {attempt}").exit_code == 1, attempt
    with pytest.raises(FileError, match="Read-only"):
        box.write("/data/in.txt", b"")
    assert box.run("cat /data/in.txt ../data/./in.txt; ls /").stdout.startswith("inside\ninside\nbin\ndata\n")
    assert os.listdir(data) == ["in.txt"]


def test_a_writable_mount_changes_the_host(open_box, data):
    box = open_box(mounts={"/mnt/data": {"path": data, "write": True}})
    assert (
        box.run("echo new > f; mv f /mnt/data/; rmdir /mnt/data || mv /mnt /x || echo stays").stdout
        == "stays\n"
    )
    assert (data / "f").read_text() == "new\n"


def test_links_never_lead_out(open_box, data):
    secret = data.parent / "secret"
    (data / "relative").symlink_to("../secret")
    (data / "absolute").symlink_to(secret)
    (data / "folder").symlink_to(data.parent)
    box = open_box(
        "plain", mounts={"/data": {"path": data, "write": True}}, grants={"probe:plain": {"files": "write"}}
    )
    box.run(f"ln -s {secret} made; ln -s {'../' * 20}{secret} climbs")
    for path in (
        "/data/relative",
        "/data/absolute",
        "/data/folder/secret",
        "/data/../secret",
        "made",
        "climbs",
    ):
        assert (
            "outside" not in box.run(f"cat {path}; read x < {path}; echo $x; plain load --path {path}").stdout
        )
        with pytest.raises(FileError):
            box.read(path)
    for path in ("/data/relative", "/data/absolute", "made", "climbs"):
        box.run(f"echo changed > {path}; chmod 777 {path}")
    box.close()
    assert (secret.read_text(), secret.stat().st_mode & 0o111) == ("outside\n", 0)


def test_absolute_links_lead_within_the_sandbox(open_box, data):
    box = open_box(mounts={"/data": data})
    assert box.run("ln -s /data/in.txt l; cat l; readlink l").stdout == "inside\n/data/in.txt\n"
    assert box.run("ln -s a b; ln -s b a; cat a").stderr == "cat: a: Too many levels of symbolic links\n"


def test_a_named_pipe_in_a_mount_is_refused(open_box, data):
    os.mkfifo(data / "pipe")
    assert "Permission denied" in open_box(mounts={"/data": data}).run("cat /data/pipe").stderr


def test_names_need_not_be_utf8(box):
    assert box.run("echo > $'\\xff'; ls | od -An -tx1").stdout == " ff 0a\n"


def test_a_tree_deeper_than_any_path_is_removed(tmp_path, monkeypatch, probes):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with Sandbox() as box:
        script = "import os\nos.mkdir('a')\nfor _ in range(2100):\n"
        script += "    os.mkdir('b'); os.rename('a', 'b/a'); os.rename('b', 'a')"
        assert box.run("python3", stdin=script).exit_code == 0
    assert list(tmp_path.glob("*/*")) == []


def test_files_need_a_grant(open_box):
    box = open_box("plain")
    box.write("/workspace/f", b"text")
    with pytest.raises(ToolError):
        box.call("plain", "load", path="/workspace/f")


def test_a_grant_by_folder_holds_for_wasi(open_box):
    box = open_box(
        "plain", grants={"probe:plain": {"files": {"/in": "read", "/out": "write", "/link": "read"}}}
    )
    box.run("mkdir /in /out; echo a > /in/a; echo b > /workspace/b; ln -s workspace /link")
    assert box.run("plain load --path /in/a; plain save --path /out/c --size 2; cat /out/c").stdout == "a\nxx"
    for attempt in (
        "load --path /workspace/b",
        "load --path /in/../workspace/b",
        "load --path /link/b",
        "save --path /in/d --size 1",
    ):
        assert box.run(f"plain {attempt}").exit_code == 1, attempt


def test_a_grant_by_folder_holds_for_the_standard_set(open_box):
    box = open_box(grants={"std:coreutils": {"files": {"/": "write", "/a/private": "none", "/in": "read"}}})
    box.write("/a/private/key", b"secret")
    box.write("/in/f", b"text")
    result = box.run(
        "cat /in/f /a/private/key; ln -s /a/private/key l; cat l; mv /a /b; rm /in/f; ln /in/f h"
    )
    assert result.stdout == "text"
    assert {denial.target for denial in result.denials} == {"/a/private/key", "/in/f"}
    assert (box.read("/a/private/key"), box.read("/in/f")) == (b"secret", b"text")


def test_mounts_that_would_undo_the_sandbox_are_refused(project, home, data, cli):
    (project / "sandbox.toml").write_text("[packages]\n")
    assert cli("install")[0] == 0
    (data / "inner").mkdir()
    for mounts, message in [
        ({"/m": home}, "WITBOX_HOME"),
        ({"/m": home.parent}, "WITBOX_HOME"),
        ({"/m": {"path": project, "write": True}}, "could rewrite sandbox.toml"),
        ({"/m": {"path": data, "write": True}, "/n": data / "inner"}, "swap the first for a link"),
        ({"/m": "/dev/null"}, "neither a file nor a folder"),
        ({"/m": data / "missing"}, "does not exist"),
        ({"/usr/bin": data}, "the sandbox's own"),
    ]:
        with pytest.raises(WitboxError, match=message):
            Sandbox.from_file("sandbox.toml", mounts=mounts)
