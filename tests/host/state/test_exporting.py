"""Getting single files in, and files and folders out."""

import os

import pytest

from witbox import FileError, LimitExceeded, Limits, Sandbox, WitboxError


@pytest.fixture
def sales(tmp_path):
    (tmp_path / "books").mkdir()
    (tmp_path / "books/private.txt").write_text("private")
    (file := tmp_path / "books/sales.csv").write_text("tea,3\n")
    return file


@pytest.mark.parametrize("path", ["/workspace/in.csv", "/data/deep/sales.csv", "/top.csv"])
def test_a_mounted_file_shows_alone_and_cannot_be_changed(sales, path):
    with Sandbox(mounts={path: sales}, env={"F": path}) as box:
        assert box.run("""cat $F; python -c "print(open('$F').read())" """).stdout == "tea,3\ntea,3\n\n"
        assert box.run("find / -name private.txt").stdout == ""
        for change in ("echo > $F", "rm -f $F", "sed -i s/t/T/ $F", "ln $F alias", "mv ${F%/*}/ /tmp/moved"):
            assert box.run(change).exit_code != 0, change
        assert box.call_tool("edit_file", {"path": path, "old": "3", "new": "4"}).is_error
        assert box.run("echo ok > $F.bak; cat $F $F.bak").stdout == "tea,3\nok\n"
        box.run("""python -c "import os; os.remove('$F'); open('$F', 'w').write('gone')" """)
    assert sales.read_text() == "tea,3\n"


def test_a_mounted_file_is_read_anew_on_restoring_and_is_kept_in_a_journal(sales, tmp_path):
    mounts = {"/data/sales.csv": sales}
    with Sandbox(mounts=mounts) as box:
        recorded = box.run("cat /data/*; echo > /data/sales.csv", record=tmp_path / "journal")
        box.snapshot(tmp_path / "snapshot")
    sales.write_text("coffee,5\n")
    replayed = Sandbox.replay(tmp_path / "journal")
    assert (replayed.stdout, replayed.stderr) == (
        "tea,3\n",
        recorded.stderr,
    ) and "Read-only" in recorded.stderr
    with Sandbox.restore(tmp_path / "snapshot", mounts=mounts) as box:
        assert box.read("/data/sales.csv") == b"coffee,5\n"


def test_a_snapshots_link_cannot_redirect_a_mounted_file(box, sales, tmp_path):
    box.run(f"ln -s {sales.parent} /data")
    box.snapshot(tmp_path / "snapshot")
    with pytest.raises(FileError, match=r"at /data/private\.txt"):
        Sandbox.restore(tmp_path / "snapshot", mounts={"/data/private.txt": sales})
    assert (sales.parent / "private.txt").read_text() == "private"


def test_what_a_mounted_file_cannot_be(sales):
    for options, message in [
        ({"mounts": {"/f": {"path": sales, "write": True}}}, "Mount its folder"),
        ({"mounts": {"/workspace": sales}}, "Try /workspace/sales.csv"),
        ({"mounts": {"/data": sales.parent, "/data/f": sales}}, "Move one"),
        ({"mounts": {"/f": os.devnull}}, "neither a file nor a folder"),
        (
            {"mounts": {"/f": sales}, "secrets": {"KEY": {"file": str(sales)}}},
            "can be read through the mount",
        ),
        ({"mounts": {"/f": sales}, "limits": Limits(disk=5)}, "over the disk limit"),
    ]:
        with pytest.raises(WitboxError, match=message):
            Sandbox(**options)


def test_a_copy_can_be_narrowed_to_one_file_as_the_error_says(sales):
    mount = {"path": sales.parent, "copy": True, "exclude": ["*", "!/sales.csv"]}
    with Sandbox(mounts={"/data": mount}) as box:
        assert box.run("ls /data; sed -i s/3/4/ /data/sales.csv").stdout == "sales.csv\n"
        box.apply(box.changes())
    assert sales.read_text() == "tea,4\n" and (sales.parent / "private.txt").exists()


def test_a_listing_crosses_mounts_and_follows_no_link(sales):
    with Sandbox(mounts={"/workspace/books": sales.parent}) as box:
        box.run("ln -s . loop; touch -d @5 $'\\xff'")
        assert [(file.path, file.kind) for file in box.list_files()] == [
            ("/workspace/books", "folder"),
            ("/workspace/loop", "link"),
            ("/workspace/\udcff", "file"),
        ]
        assert box.list_files()[-1].modified == 5
        files = {file.path: file.size for file in box.list_files("/", recursive=True) if file.size}
        assert files == {"/workspace/books/private.txt": 7, "/workspace/books/sales.csv": 6}
        for path in ("missing", "books/sales.csv"):
            with pytest.raises(FileError, match="Cannot list /workspace/"):
                box.list_files(path)


def test_an_export_keeps_content_and_only_the_links_that_stay_inside(box, tmp_path):
    box.run(
        "mkdir -p out/a out/empty; cd out; seq 300000 > a/big; echo > tool; chmod 1777 tool;"
        "ln -s ../tool a/near; ln -s ../../x a/far; ln -s /etc/passwd absolute; ln -s a/../../x sly"
    )
    copy = tmp_path / "new/copy"
    assert box.export("out", copy) == [f"/workspace/out/{name}" for name in ("a/far", "absolute", "sly")]
    names = sorted(str(path.relative_to(copy)) for path in copy.rglob("*"))
    assert names == ["a", "a/big", "a/near", "empty", "tool"]
    assert (copy / "a/big").read_bytes() == box.read("out/a/big")
    assert (copy / "a/near").readlink().name == "tool" and (copy / "tool").stat().st_mode & 0o7100 == 0o100
    assert box.export("out/a/near", tmp_path / "new/one") == [] and (tmp_path / "new/one").read_text() == "\n"
    assert box.export("/", tmp_path / "all") and (tmp_path / "all/workspace/out/tool").exists()


def test_a_failed_export_leaves_nothing(tmp_path, sales):
    with Sandbox(limits=Limits(disk=1 << 20)) as box:
        box.run("head -c 600000 /dev/zero > a; ln a b")
        with pytest.raises(LimitExceeded):
            box.export(".", tmp_path / "copy")
        for path, destination in (("a", sales), ("missing", "copy"), ("/dev/zero", "copy"), ("a", "x" * 300)):
            with pytest.raises(FileError, match="Cannot export"):
                box.export(path, tmp_path / destination)
    assert os.listdir(tmp_path) == ["books"] and sales.read_text() == "tea,3\n"
