import io
import random
import shutil
import subprocess
import sys

import pytest

from witbox import Conflict, LimitExceeded, Limits, Sandbox, WitboxError


def copying(folder):
    return {"mounts": {"/project": {"path": folder, "copy": True}}, "cwd": "/project"}


def listing(folder):
    return {
        str(path.relative_to(folder)): (path.lstat().st_mode & 0o170100, path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
    }


@pytest.fixture
def box(folder):
    with Sandbox(**copying(folder)) as sandbox:
        yield sandbox


def test_the_folder_changes_only_when_the_owner_applies(box, folder):
    before = listing(folder)
    box.run("sed -i s/two/2/ src/app.py; rm notes.txt; mkdir -p a/b; echo new > a/b/c; touch src")
    changes = box.changes()

    assert listing(folder) == before
    assert [(change.kind, change.path, change.conflict) for change in changes] == [
        ("added", "/project/a/b/c", None),
        ("deleted", "/project/notes.txt", None),
        ("modified", "/project/src/app.py", None),
    ]
    assert changes[2].diff.endswith("+++ b/src/app.py\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n")

    box.apply(changes[2:])
    assert (folder / "src/app.py").read_text() == "one\n2\n"
    assert box.changes() == changes[:2]


@pytest.mark.parametrize(
    "script",
    [
        "rm -r src",
        "rm src/app.py",
        "mv src lib; mkdir empty",
        "rm -r src; echo file > src",
        "rm notes.txt; mkdir notes.txt; echo x > notes.txt/inner",
        "chmod +x src/app.py; ln -s ../notes.txt src/link; printf '\\0' > binary",
    ],
)
def test_applying_everything_gives_what_the_script_would_have_done(box, folder, tmp_path, script):
    shutil.copytree(folder, tmp_path / "direct")
    subprocess.run(["sh", "-ec", script], cwd=tmp_path / "direct", check=True)
    box.run(script)
    box.apply(box.changes())
    assert listing(folder) == listing(tmp_path / "direct")
    assert box.changes() == []


def test_git_can_apply_the_diff(box, folder, program):
    box.run("printf 'one\\r\\n3' > src/app.py; chmod +x src/app.py; mv notes.txt 'new name'; : > empty")
    patch = "".join(change.diff for change in box.changes())
    subprocess.run([program("git"), "apply"], input=patch.encode(), cwd=folder, check=True)
    assert [(change.diff, change.conflict) for change in box.changes()] == [("", None)] * 4


def test_an_edit_made_meanwhile_stops_everything(box, folder):
    box.run("echo agent >> notes.txt; echo agent >> src/app.py")
    changes = box.changes()
    (folder / "src/app.py").write_text("owner\n")
    before = listing(folder)

    with pytest.raises(Conflict, match=r"src/app\.py: it has also changed outside"):
        box.apply(changes)
    assert listing(folder) == before
    box.apply(change for change in box.changes() if not change.conflict)
    assert (folder / "notes.txt").read_text() == "note\nagent\n"


def test_a_file_that_the_owner_added_survives_its_folders_removal(box, folder):
    box.run("rm -r src")
    (folder / "src/mine").write_text("mine")
    box.apply(box.changes())
    assert [path.name for path in (folder / "src").iterdir()] == ["mine"]


def test_only_what_was_reviewed_is_applied(box, folder):
    box.run("echo harmless > notes.txt")
    changes = box.changes()
    box.run("echo swapped > notes.txt")
    with pytest.raises(Conflict, match="since it was reviewed"):
        box.apply(changes)
    with box.fork() as fork, pytest.raises(WitboxError, match="own changes"):
        fork.apply(box.changes())
    assert (folder / "notes.txt").read_text() == "note\n"


@pytest.mark.parametrize("target", ["/etc", "../../out", "src/../.."])
def test_a_link_that_could_lead_out_is_not_applied(box, target):
    box.run(f"ln -s {target} src/link")
    with pytest.raises(Conflict, match="could lead out"):
        box.apply(box.changes())


def test_nothing_is_written_through_a_link_in_the_folder(box, folder, tmp_path):
    box.run("echo x > src/new")
    changes = box.changes()
    (folder / "src").rename(tmp_path / "elsewhere")
    (folder / "src").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(Conflict, match="is not a folder"):
        box.apply(changes)
    assert not (tmp_path / "elsewhere/new").exists()


def test_the_sandboxs_own_files_are_not_applied(project, cli):
    (project / "sandbox.toml").write_text('[mounts]\n"/project" = { path = ".", copy = true }\n')
    assert cli("install", "--yes")[0] == 0
    with Sandbox.from_file() as box:
        box.run("echo '# mine' >> /project/sandbox.toml")
        with pytest.raises(Conflict, match="sandbox's own files"):
            box.apply(box.changes())


def test_pending_changes_survive_a_snapshot_and_a_fork(box, folder, file):
    box.run("echo agent >> notes.txt")
    box.snapshot(file)
    (folder / "src/app.py").write_text("owner\n")
    with Sandbox.restore(file, **copying(folder)) as restored, restored.fork() as fork:
        assert fork.changes() == restored.changes() == box.changes() != []
    with Sandbox.restore(file) as unmounted:
        assert (unmounted.read("/project/notes.txt"), unmounted.changes()) == (b"note\nagent\n", [])


def test_a_folder_larger_than_the_disk_limit_is_refused(folder):
    (folder / "big").write_bytes(bytes(100_000))
    with pytest.raises(LimitExceeded, match="Cannot copy"):
        Sandbox(**copying(folder), limits=Limits(disk=50_000))


def test_any_diff_is_a_correct_patch(folder, program):
    rng, texts = random.Random(3), {}
    for number in range(60):
        words = [f"{word}\n" for word in range(rng.choice([2, 5, 50, 5000]))]
        old = rng.choices(words, k=rng.choice([0, 1, 8, 80, 1500]))
        new = list(old)
        for _ in range(rng.choice([1, 3, 400])):
            start = rng.randint(0, len(new))
            new[start : start + rng.randrange(4)] = rng.choices(words, k=rng.randrange(4))
        (folder / str(number)).write_text("".join(old)[: rng.choice([None, -1])])
        texts[str(number)] = "".join(new)[: rng.choice([None, -1])]
    with Sandbox(**copying(folder)) as box:
        for name, text in texts.items():
            box.write(name, text)
        patch = "".join(change.diff for change in box.changes())
    subprocess.run([program("git"), "apply"], input=patch.encode(), cwd=folder, check=True)
    assert {name: (folder / name).read_text() for name in texts} == texts


@pytest.mark.parametrize("line", ["line {}\n", "{0:.1}\n"])
def test_a_diff_of_many_edits_has_only_those(folder, line):
    lines = [line.format(str(number)[::-1]) for number in range(20_000)]
    (folder / "big").write_text("".join(lines))
    lines[::2] = ["edited\n"] * 10_000
    with Sandbox(**copying(folder)) as box:
        box.write("big", "".join(lines))
        (change,) = box.changes()
    assert change.diff.count("\n-") - 1 == change.diff.count("\n+") - 1 == 10_000


EVERY_STEP = "rm -r src; echo file > src; echo edited > notes.txt; mkdir -p new/deep; echo x > new/deep/x"
APPLY = """
import os, sys, witbox
with witbox.Sandbox.restore(sys.argv[1], mounts={"/project": {"path": sys.argv[2], "copy": True}}) as box:
    changes, left = box.changes(), int(sys.argv[3])
    def count(event, _):
        global left
        if event in ("os.rename", "os.link", "os.mkdir", "os.rmdir", "os.remove") and (left := left - 1) == 0:
            os.kill(os.getpid(), 9)
    sys.addaudithook(count)
    box.apply(changes)
    left = -1
"""


def test_after_a_kill_at_any_step_the_folder_is_all_old_or_all_new(box, folder, file, tmp_path):
    box.run(EVERY_STEP)
    box.snapshot(file)
    shutil.copytree(folder, original := tmp_path / "original")
    box.apply(box.changes())
    old, new, seen = listing(original), listing(folder), []
    for step in range(2, 100, 2):
        shutil.rmtree(folder)
        shutil.copytree(original, folder)
        if subprocess.run([sys.executable, "-c", APPLY, file, folder, str(step)]).returncode == 0:
            break
        with Sandbox(**copying(folder)) as reopened:
            seen.append(listing(folder))
            assert reopened.changes() == []
    assert seen == [old] * seen.count(old) + [new] * seen.count(new)
    assert seen.count(old) > 3 and new in seen


def test_an_edit_made_after_a_kill_is_kept(box, folder, file):
    box.run("echo agent > notes.txt; echo agent > src/app.py")
    box.snapshot(file)
    subprocess.run([sys.executable, "-c", APPLY, file, folder, "6"])
    assert [(folder / name).read_text() for name in ("notes.txt", "src/app.py")] == ["agent\n", "one\ntwo\n"]
    (folder / "notes.txt").write_text("owner\n")
    assert [change.path for change in box.changes() if change.conflict] == ["/project/notes.txt"]
    assert sorted(listing(folder)) == ["notes.txt", "src", "src/app.py"]


def test_a_read_only_subfolder_stops_everything_and_is_named(box, folder, file, mounted):
    box.run("rm notes.txt; echo new > added; echo edited > src/app.py")
    box.snapshot(file)
    before = listing(folder)
    done = mounted(f"--bind -o ro {folder}/src {folder}/src", sys.executable, "-c", APPLY, file, folder, "0")
    assert f"FileError: Cannot apply the changes: {folder}/src/app.py: " in done.stderr
    assert listing(folder) == before


def test_drafts_that_a_killed_process_left_are_cleared(folder, file):
    (folder / ".witbox-0123456789ab").mkdir(0o700)
    for draft in (".witbox-0123456789ab/0", "src/.witbox-0123456789ab", "../.state.db.0123456789ab.tmp"):
        (folder / draft).write_text("half")
    Sandbox(**copying(folder)).close()
    with Sandbox(mounts={"/data": {"path": folder, "write": True}}) as box:
        box.write("/data/src/app.py", "new")
        box.snapshot(file)
    assert list(file.parent.rglob(".*")) == []


def test_a_guest_cannot_plant_a_list_of_steps_to_undo(box):
    box.run("mkdir .witbox-0123456789ab; echo {} > .witbox-0123456789ab/steps.json")
    with pytest.raises(Conflict, match="its own drafts"):
        box.apply(box.changes())


def test_what_is_excluded_is_not_copied_and_is_never_a_change(folder):
    files = {
        ".env": "key",
        ".gitignore": "*.pyc\r\nbuild/\r\n",
        "src/.gitignore": "!kept.pyc\n",
        "src/old.pyc": "",
    }
    for name, content in files.items():
        (folder / name).write_text(content)
    mounts = {"/project": {"path": folder, "copy": True, "exclude": [".env"], "gitignore": True}}
    with Sandbox(mounts=mounts, cwd="/project", secrets={"KEY": {"file": str(folder / ".env")}}) as box:
        assert box.run("ls -A . src | xargs").stdout == ".: .gitignore notes.txt src src: .gitignore app.py\n"
        box.run("mkdir build src/__pycache__; touch .env build/a src/__pycache__/a.pyc src/kept.pyc")
        assert [change.path for change in box.changes()] == ["/project/src/kept.pyc"]
    with pytest.raises(WitboxError, match="Add copy = true"):
        Sandbox(mounts={"/project": {"path": folder, "exclude": [".env"]}})


def test_commits_come_out_of_git_and_hooks_do_not(box, folder):
    safe, unsafe = ["HEAD", "index", "objects/ab/cd", "refs/heads/main"], ["config", "hooks/pre-commit"]
    for name in safe + unsafe:
        box.write(f".git/{name}", "x")
    box.write("src/.GIT", "gitdir: ../elsewhere")
    flagged = [change.path for change in box.changes() if change.conflict]
    assert flagged == [*(f"/project/.git/{name}" for name in unsafe), "/project/src/.GIT"]
    box.apply(change for change in box.changes() if not change.conflict)
    assert all((folder / ".git" / name).exists() for name in safe)


@pytest.mark.parametrize(
    ("added", "is_flagged"),
    [
        ("[user]\n\tname = Agent\n\temail = agent@example.com\n", False),
        ("[user]\n\tname = Agent\n[core]\n\tpager = run-me\n", True),
        ("[user] [core] pager = run-me\n", True),
        ("[user]\n\tname = a\\\n[user]\n", True),
        ("\n" * (2 << 20) + "[core]\n\tpager = run-me\n", True),
    ],
    ids=["author", "pager", "one line", "joined lines", "padded"],
)
def test_a_change_to_gits_config_is_flagged_unless_it_only_names_the_author(folder, added, is_flagged):
    config = "[core]\n\tbare = false\n\teditor = vi\n"
    (folder / ".git").mkdir()
    (folder / ".git/config").write_text(config)
    with Sandbox(**copying(folder)) as box:
        box.write("/project/.git/config", config + added)
        assert [bool(change.conflict) for change in box.changes()] == [is_flagged]


def test_reviewing_on_the_command_line(project, cli, folder):
    mount, script = f"{folder}:/p:copy", "cd /p; echo agent > notes.txt; rm src/app.py"
    assert "2 changes in a copy mount went unsaved" in cli("run", "--mount", mount, script)[2]
    assert cli("run", "--mount", mount, "--state", "s.db", script)[2] == ""
    cli("run", "--state", "s.db", "touch /p/later")
    assert "-note\n+agent\n" in cli("changes", "--state", "s.db")[1]
    assert cli("apply", "--state", "s.db", "/p/src")[:2] == (0, "deleted /p/src/app.py\n")
    (folder / "notes.txt").write_text("owner\n")
    assert cli("apply", "--state", "s.db")[0] == 1
    assert cli("apply", "--state", "s.db", "--skip-conflicts")[:2] == (0, "added /p/later\n")
    assert sorted(listing(folder)) == ["later", "notes.txt", "src"]


def test_the_command_line_remembers_what_a_copy_leaves_out(project, cli, folder, monkeypatch):
    (folder / ".gitignore").write_text("*.pyc\n")
    mount = ["--mount", f"{folder}:/p:copy"]
    flags = [*mount, "--exclude", "notes.txt", "--gitignore", "--state", "s.db"]
    assert cli("run", *flags, "ls /p")[1] == "src\n"
    cli("run", "--state", "s.db", "cd /p; touch a.pyc notes.txt kept")
    assert cli("apply", "--state", "s.db")[1] == "added /p/kept\n"
    assert "add --mount HOST:GUEST:copy" in cli("run", "--exclude", ".env", "true")[2]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"touch /p/lost")))
    assert "1 change in a copy mount went unsaved" in cli("shell", *mount)[2]
