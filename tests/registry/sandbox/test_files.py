import itertools
import os
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from witbox_registry.errors import WitboxError
from witbox_registry.sandbox.resources import Mount, SecretSource

LAYOUT = """\
# Our tools.
[packages]   # by team
"acme:a"   = '1'  # keep

# Ask before raising this.
[limits]
timeout = 30
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_edits_keep_comments_and_layout(bench, newline):
    bench.publish("acme:a")
    bench.publish("acme:b", needs={"files": "read"})
    original = LAYOUT.replace("\n", newline).encode()
    bench.toml.write_bytes(original)
    bench.ok("install", "acme:b", "--yes")
    added = f'# keep{newline}"acme:b" = "^1.0.0"{newline}'
    edited = bench.toml.read_bytes().decode()
    assert edited.startswith(original.decode().replace(f"# keep{newline}", added))
    assert edited.count("\n") == edited.count(newline)
    bench.ok("remove", "acme:b")
    assert bench.toml.read_bytes() == original


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# only a comment",
        'packages = { "acme:a" = "1" }\ngrants = { "std:curl" = { http = [] } }',
        'packages."acme:a" = "1"\ngrants."std:curl".http = []',
        '[grants]\n"std:curl" = { http = [] }',
        '[grants."std:curl"]\nhttp = []\n[packages]\n"acme:a" = "1"\n[grants."std:sh"]\nfiles = "read"',
        '[rules.pay]\nwhere = { a = { in = [\n[1],\n] } }\n[grants."std:sh".files]\n"/" = "read"',
        '\ufeff[packages]\n  "acme:a" = "1"',
    ],
)
def test_any_layout_can_be_edited(bench, text):
    bench.publish("acme:a")
    bench.publish("acme:b", needs={"files": {"/data": "read"}, "calls": ["pay"]})
    bench.toml.write_text(text)
    bench.ok("install", "acme:b", "--yes")
    assert bench.plan().listed["acme:b"].grants.access("/data/x") == "read"
    bench.ok("remove", "acme:b")
    assert "acme:b" not in bench.toml.read_text()


def test_mounts_secrets_limits_and_keep_reach_the_plan(bench, project):
    Path("data").mkdir()
    bench.append("""
        [sandbox]
        keep = ["std:curl"]
        [mounts]
        "/data/" = { path = "./data", copy = true }
        [secrets]
        ONE = { env = "CI_TOKEN" }
        TWO = { file = "token.txt" }
        [limits]
        timeout = 0.5
        memory = "1.5 GiB"
        output = "2MB"
        disk = 4096
    """)
    plan, folder = bench.plan(), project.resolve()
    assert plan.mounts == {"/data": Mount(folder / "data", copy=True)}
    assert plan.secrets == {
        "ONE": SecretSource(env="CI_TOKEN"),
        "TWO": SecretSource(file=folder / "token.txt"),
    }
    assert plan.limits == {"timeout": 0.5, "memory": 3 << 29, "output": 2_000_000, "disk": 4096}
    assert plan.keep == {"std:curl"}
    assert [path.name for path in plan.files] == ["sandbox.toml", "sandbox.lock"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[package]", "Did you mean packages?"),
        ("[packages", "not valid TOML"),
        ("format = 2\n[novelty]", "Upgrade witbox"),
        ('[sandbox]\nstandard = "no"', "sandbox.standard: expected true or false"),
        ('[packages]\n"acme:a" = 1', 'packages."acme:a": expected a string'),
        ('[grants."std:curl"]\nhttp = "example.com"', "expected a list"),
        ('[grants."std:curl"]\nhttp = ["https://example.com"]', r"http\[0\].*Leave out the scheme"),
        ('[mounts]\ndata = { path = "." }', "Start it with /"),
        ('[mounts]\n"/a" = "."\n"/a/" = "."', "given twice"),
        ('[mounts]\n"/a" = { path = "gone" }', "does not exist"),
        ('[limits]\nmemory = "lots"', "not a size"),
        ("[limits]\ntimeout = nan", "a number of seconds"),
        ("[limits]\nprocesses = true", "a whole number"),
        ('[commands]\nls = "std:coreutils"', "has none called ls"),
        ('[python]\nrequires = ["x @ https://example.com/x.whl"]', "not an address"),
        ("x = " + "[" * 5000, "nested too deeply"),
    ],
)
def test_a_bad_entry_is_named(bench, text, message):
    bench.append(text)
    with pytest.raises(WitboxError, match=message):
        bench.plan()


@pytest.mark.parametrize("value", ['"hunter-2"', '{ env = "hunter-2" }', '{ value = "hunter-2" }'])
def test_a_pasted_secret_is_not_repeated(bench, value):
    bench.append(f"[secrets]\nTOKEN = {value}")
    assert "hunter" not in bench.refused("install")


def test_a_kill_at_any_write_leaves_the_old_sandbox_or_the_new(bench, monkeypatch):
    bench.publish("acme:a@1.0.0")
    bench.publish("acme:a@2.0.0")
    bench.ok("install", "acme:a@2")
    rename, seen = os.replace, set()
    for survived in itertools.count():
        bench.ok("install", "acme:a@1")
        assert set(bench.files()) == {"sandbox.toml", "sandbox.lock"}
        writes = itertools.count()

        def dying(source, target, writes=writes, survived=survived):
            if Path(target).parent == Path.cwd() and next(writes) == survived:
                raise KeyboardInterrupt
            rename(source, target)

        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", dying)
            status = bench.status("install", "acme:a@2")
        assert bench.pinned() == [f"acme:a@{bench.tables()['packages']['acme:a']}.0.0"]
        if status == 0:
            break
        seen.update(bench.pinned())
    assert seen == {"acme:a@1.0.0", "acme:a@2.0.0"}


def test_eight_racing_installers_lose_nothing(bench):
    names = [f"acme:tool{number}" for number in range(8)]
    for name in names:
        bench.publish(name)
    bench.append("[sandbox]\nstandard = false")
    racers = [subprocess.Popen([sys.executable, "-m", "witbox_cli", "install", name]) for name in names]
    assert [racer.wait(timeout=120) for racer in racers] == [0] * 8
    assert bench.pinned() == [f"{name}@1.0.0" for name in names]


def write_wheel(folder, content):
    with zipfile.ZipFile(folder / "tiny_lib-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny_lib.py", content)
        wheel.writestr(
            "tiny_lib-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny-lib\nVersion: 1.0\n"
        )
        wheel.writestr("tiny_lib-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")


def test_python_packages_are_pinned_by_hash_and_mounted_read_only(bench, tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    monkeypatch.setenv("WITBOX_CACHE", str(tmp_path / "cache"))
    write_wheel(tmp_path, "ANSWER = 42")
    bench.append('[python]\nrequires = ["Tiny_Lib>=1"]')
    assert "Installed tiny-lib 1.0" in bench.ok("install")
    assert list(tomllib.loads(bench.lock.read_text())["python"]["wheels"]) == ["tiny-lib==1.0"]
    mount = bench.plan(found=True).mounts["/usr/lib/python3/site-packages"]
    assert ((mount.path / "tiny_lib.py").read_text(), mount.write) == ("ANSWER = 42", False)

    (mount.path / "tiny_lib.py").write_text("ANSWER = 0")
    assert "damaged" in bench.refused("verify")
    write_wheel(tmp_path, "ANSWER = 43")
    monkeypatch.setenv("WITBOX_CACHE", str(tmp_path / "empty"))
    assert "not the one that the lock pins" in bench.refused("install", "--locked")


@pytest.mark.parametrize("table", ["commands", "links", 'links."acme:a"', "rules", "mounts", "secrets"])
def test_a_table_with_too_many_entries_is_refused(bench, table):
    bench.append(f"[{table}]\n" + "".join(f'c{number} = "std:sh"\n' for number in range(10_001)))
    assert "at most 10,000 entries" in bench.refused("install")
