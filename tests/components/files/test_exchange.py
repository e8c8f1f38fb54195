"""Archives that pass between a sandbox and the real programs, and archives that can't be trusted."""

import io
import os
import random
import subprocess
import tarfile
import zipfile

import pytest

from witbox import Sandbox

MAKE_TREE = f"""
    mkdir -p tree/hollow tree/{"long" * 20}/{"er" * 30} && cd tree
    seq 30000 > numbers; : > empty; echo é > 'naïve name'; echo deep > {"long" * 20}/{"er" * 30}/file
    echo 'echo hi' > run; chmod 755 run; chmod 600 empty; ln -s numbers link
    find . -exec touch -hd '2020-02-03 04:05:06' {{}} +; cd ..
"""
FORMATS = {
    "gnu": ("tar cf packed tree", "tar xf ../packed"),
    "pax": ("tar cf packed -H pax tree", "tar xf ../packed"),
    "ustar": ("tar cf packed -H ustar tree", "tar xf ../packed"),
    "tgz": ("tar czf packed tree", "tar xzf ../packed"),
    "gzip": ("tar c tree | gzip -9 > packed", "gunzip < ../packed | tar x"),
    "zip": ("zip -qry packed.zip tree", "unzip -q ../packed.zip"),
    "stored": ("zip -qry0 packed.zip tree", "unzip -q ../packed.zip"),
}


@pytest.fixture
def inside(tmp_path):
    with Sandbox(mounts={"/shared": {"path": str(tmp_path), "write": True}}, cwd="/shared") as box:
        yield box.run


@pytest.fixture
def outside(tmp_path, program):
    def run(script):
        for name in ("tar", "gzip", "zip", "unzip"):
            program(name)
        done = subprocess.run(
            ["timeout", "-s", "KILL", "30", program("bash"), "-c", script],
            cwd=tmp_path,
            env={"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8", "TZ": "UTC"},
            input="",
            capture_output=True,
            text=True,
        )
        assert (done.returncode, done.stderr) == (0, "")

    return run


def contents(top):
    def describe(path):
        if path.is_symlink():
            return os.readlink(path)
        return path.stat().st_mode, path.stat().st_mtime, path.is_file() and path.read_bytes()

    return {path.relative_to(top): describe(path) for path in top.rglob("*")}


def tar_of(*members):
    """Each member is a name, a type, and its link's target."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, kind, target in members:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, target
            archive.addfile(member)
    return packed.getvalue()


@pytest.mark.parametrize("form", FORMATS)
def test_the_real_programs_open_ours(inside, outside, tmp_path, form):
    pack, unpack = FORMATS[form]
    assert inside(MAKE_TREE + pack).stderr == ""
    outside(f"mkdir out && cd out && {unpack}")
    assert contents(tmp_path / "out/tree") == contents(tmp_path / "tree") != {}


@pytest.mark.parametrize("form", FORMATS)
def test_we_open_theirs(inside, outside, tmp_path, form):
    pack, unpack = FORMATS[form]
    outside(MAKE_TREE + pack)
    assert inside(f"mkdir out && cd out && {unpack}").stderr == ""
    assert contents(tmp_path / "out/tree") == contents(tmp_path / "tree") != {}


@pytest.mark.parametrize(
    ("pack", "unpack"),
    [
        ("truncate -s 1M f; echo end >> f; tar cSf packed f", "tar xOf packed"),
        ("truncate -s 1M f; echo end >> f; tar cSf packed -H pax f", "tar xOf packed"),
        ("seq 999 > f; tar cf packed -H v7 f", "tar xOf packed"),
        ("seq 999 > f; zip -qP word packed.zip f", "unzip -P word -p packed.zip"),
        ("seq 999 > f; zip -q -fz packed.zip f", "unzip -p packed.zip"),
        ("seq 999 > f; cat f | zip -q - - | cat > packed.zip", "unzip -p packed.zip"),
    ],
)
def test_we_read_forms_that_we_never_write(inside, outside, pack, unpack):
    outside(pack)
    result = inside(f"{unpack} | cmp - f")
    assert (result.exit_code, result.stderr) == (0, "")


def test_a_zip_written_to_a_pipe_is_sound(inside, outside):
    assert inside("seq 999 > f; zip -q - f | cat > packed.zip").stderr == ""
    outside("unzip -p packed.zip | cmp - f")


FILE, SYMBOLIC, HARD = tarfile.REGTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE


@pytest.mark.parametrize(
    "members",
    [
        [("../victim/new", FILE, "")],
        [("door", SYMBOLIC, "../victim"), ("door/new", FILE, "")],
        [("door", SYMBOLIC, "/workspace/victim"), ("door/deeper/new", FILE, "")],
        [("door", SYMBOLIC, "../victim"), ("mine", HARD, "door/kept")],
        [("mine", HARD, "../victim/kept")],
        [("a/f", FILE, ""), ("door", SYMBOLIC, "a"), ("door/g", FILE, ""), ("door", SYMBOLIC, "../victim"),
         ("door/new", FILE, "")],
        [("door", FILE, ""), ("door/f", FILE, ""), ("door", SYMBOLIC, "../victim"), ("door/new", FILE, "")],
        [("door", SYMBOLIC, "b"), ("door/f", FILE, ""), ("b", SYMBOLIC, "../victim"), ("door/new", FILE, "")],
    ],
)  # fmt: skip
def test_tar_stays_inside_the_destination(box, members):
    box.write("/workspace/victim/kept", b"mine\n")
    result = box.run("mkdir out; tar x -C out", stdin=tar_of(*members))
    assert result.exit_code == 2
    assert box.run("ls victim; stat -c %h victim/kept").stdout == "kept\n1\n"


def test_tar_sets_no_time_through_a_link_that_has_moved(box):
    members = [("a", tarfile.DIRTYPE, ""), ("door", SYMBOLIC, "a"), ("door/sub", tarfile.DIRTYPE, "")]
    archive = tar_of(*members, ("door", SYMBOLIC, "../victim"))
    result = box.run(
        "mkdir -p out victim/sub; touch -d @7 victim/sub; tar x -C out; date -r victim/sub +%s", stdin=archive
    )
    assert (result.stdout, result.stderr) == ("7\n", "")


def test_unzip_stays_inside_the_destination(box):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        door = zipfile.ZipInfo("door")
        door.external_attr = 0o120777 << 16
        archive.writestr(door, "../victim")
        for name in ("door/a", "../victim/b", "/workspace/victim/c"):
            archive.writestr(name, "x")
    box.write("/workspace/z.zip", packed.getvalue())
    result = box.run("mkdir victim; unzip -q z.zip -d out; echo $?; find out victim -type f")
    assert result.stdout == "2\nout/victim/b\nout/workspace/victim/c\n"


@pytest.mark.parametrize(
    ("pack", "unpack"),
    [
        ("tar -cb1 -H pax a b", "tar xvvf ../$f"),
        ("tar cz a b", "tar xf ../$f"),
        ("gzip -c a", "zcat ../$f"),
        ("zip -q - a b", "unzip -o ../$f"),
    ],
)
def test_damage_gets_a_message_and_no_traceback(box, pack, unpack):
    box.run(f"seq 99 > a; echo b > b; touch -d 2020-01-01 a b; {pack} > sound")
    sound, rng = box.read("/workspace/sound"), random.Random(0)
    for number in range(40):
        at = rng.randrange(len(sound))
        rest = rng.randbytes(1) + sound[at + 1 :] if number % 2 else b""
        box.write(f"/workspace/damaged{number}", sound[:at] + rest)
    result = box.run(f"mkdir out; for f in damaged*; do (cd out; {unpack} > /dev/null; echo $?); done")
    assert {"0"} != set(result.stdout.split()) <= {"0", "1", "2", "9"}
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("script", ["tar cjf t f", "tar caf t.tar.xz f", "tar -I zstd -cf t f"])
def test_missing_compressors_are_named(box, script):
    result = box.run(f"touch f; {script}; ls")
    assert result.stdout == "f\n"
    assert "is not available in the sandbox; use gzip" in result.stderr
