import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.components import bare_component
from support.sandboxes import write_bundle
from witbox_registry import home as folders
from witbox_registry.errors import WitboxError
from witbox_registry.install.planning import plan_for, plan_from_lock


def test_install_creates_both_files_and_is_idempotent(bench):
    bench.publish("acme:hello@0.1.0")
    assert bench.ok("install", "acme:hello") == "Installed acme:hello@0.1.0\n"
    assert bench.tables() == {"packages": {"acme:hello": "^0.1.0"}}
    assert bench.plan().commands["hello"].key == "acme:hello@0.1.0"
    files = bench.files()
    assert set(files) == {"sandbox.toml", "sandbox.lock"}

    bench.publish("acme:hello@0.1.1")
    for again in (["acme:hello"], [], ["--locked"], ["--offline"], ["--locked", "--offline"]):
        assert "up to date" in bench.ok("install", *again)
        assert bench.files() == files


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("acme:helo", "Did you mean acme:hello?"),
        ("Acme:Hello", "Did you mean acme:hello?"),
        ("acme/hello", "Did you mean acme:hello?"),
        ("helo", "NAMESPACE:NAME"),
        ("acme:hello@^2", "It has 1.0.0"),
        ("acme:hello@latest", "not a version range"),
        ("std:coreutil", "Did you mean std:coreutils"),
        ("./nowhere", "no witbox.toml"),
    ],
)
def test_a_bad_argument_leaves_no_files(bench, argument, message):
    bench.publish("acme:hello")
    assert message in bench.refused("install", argument)


def test_update_moves_only_what_is_named_and_stays_in_range(bench):
    for release in ("acme:a@1.0.0", "acme:b@1.0.0"):
        bench.publish(release)
    bench.ok("install", "acme:a", "acme:b")
    for release in ("acme:a@1.1.0", "acme:a@2.0.0", "acme:b@1.2.0"):
        bench.publish(release)
    updated, newer = bench.ok("update", "acme:a").splitlines()
    assert updated == "Updated acme:a from 1.0.0 to 1.1.0" and "acme:a@2.0.0 is out" in newer
    assert bench.pinned() == ["acme:a@1.1.0", "acme:b@1.0.0"]
    bench.ok("update")
    assert bench.pinned() == ["acme:a@1.1.0", "acme:b@1.2.0"]
    bench.ok("install", "acme:a@^2")
    assert bench.pinned() == ["acme:a@2.0.0", "acme:b@1.2.0"]


def test_majors_coexist_and_scripts_reach_only_what_is_listed(bench):
    for release in ("acme:lib@1.0.0", "acme:lib@2.0.0"):
        bench.publish(release)
    bench.publish("acme:old", dependencies={"acme:lib": "^1"})
    bench.publish("acme:new", dependencies={"acme:lib": "^2"})
    bench.ok("install", "acme:old", "acme:new")
    assert bench.pinned() == ["acme:lib@1.0.0", "acme:lib@2.0.0", "acme:new@1.0.0", "acme:old@1.0.0"]
    assert "acme:lib" not in bench.plan().listed and "lib" not in bench.plan().commands
    assert "does not list acme:lib" in bench.refused("remove", "acme:lib")
    bench.ok("remove", "old")
    assert bench.pinned() == ["acme:lib@2.0.0", "acme:new@1.0.0"]


def test_a_conflict_is_explained_as_its_chains(bench):
    for release in ("acme:lib@1.0.0", "acme:lib@1.1.0"):
        bench.publish(release)
    bench.publish("acme:mid", dependencies={"acme:lib": "=1.0.0"})
    bench.publish("acme:top", dependencies={"acme:mid": "^1"})
    message = bench.refused("install", "acme:top@1", "acme:lib@^1.1")
    assert "the sandbox asks for acme:lib ^1.1" in message
    assert "acme:top@1.0.0 needs acme:mid ^1, and acme:mid@1.0.0 needs acme:lib =1.0.0" in message


def test_a_release_for_a_later_witbox_is_passed_over(bench):
    bench.publish("acme:a@1.0.0", requires_witbox=">=0.0.1")
    bench.publish("acme:a@1.1.0", requires_witbox=">=999")
    assert "requires witbox >=999" in bench.refused("install", "acme:a@1.1")
    bench.ok("install", "acme:a")
    assert bench.pinned() == ["acme:a@1.0.0"]


def test_a_yanked_release_installs_only_from_a_lock(bench, home):
    for release in ("acme:a@1.0.0", "acme:a@1.1.0"):
        bench.publish(release)
    bench.ok("install", "acme:a@^1")
    bench.ok("yank", "acme:a@1.1.0")
    shutil.rmtree(home / "store")
    assert "yanked" in bench.ok("install")
    assert bench.pinned() == ["acme:a@1.1.0"]
    assert plan_for(["acme:a"]).listed["acme:a"].key == "acme:a@1.0.0"
    bench.ok("update")
    assert bench.pinned() == ["acme:a@1.0.0"]


@pytest.mark.parametrize("command", [["install"], ["install", "--locked"], ["verify"]])
def test_a_revoked_release_stops_loading_once_it_is_seen(bench, command):
    for release in ("acme:a@1.0.0", "acme:a@1.1.0"):
        bench.publish(release)
    bench.ok("install", "acme:a@^1")
    bench.ok("revoke", "acme:a@1.1.0", "--reason", "it leaks")
    assert "it leaks" in bench.refused(*command)
    with pytest.raises(WitboxError, match="it leaks"):
        bench.plan()
    bench.ok("update", "acme:a")
    assert bench.pinned() == ["acme:a@1.0.0"]


def test_a_revoked_release_can_be_removed(bench):
    bench.publish("acme:a")
    bench.ok("install", "acme:a")
    bench.ok("revoke", "acme:a@1.0.0", "--reason", "it leaks")
    bench.refused("verify")
    bench.ok("remove", "acme:a")
    assert bench.pinned() == []


def test_a_hand_edit_needs_an_install_only_if_it_adds(bench):
    for release in ("acme:a", "acme:b"):
        bench.publish(release)
    bench.ok("install", "acme:a")
    bench.append('"acme:b" = "1"')
    with pytest.raises(WitboxError, match="does not pin acme:b"):
        bench.plan()
    assert "out of date" in bench.refused("install", "--locked")
    assert "--offline" in bench.refused("install", "--offline")
    bench.ok("install")
    bench.toml.write_text('[packages]\n"acme:b" = "1"\n')
    assert bench.pinned() == ["acme:b@1.0.0"]
    assert "acme:a" in bench.refused("install", "--locked")


def test_verify_reports_damage_and_install_mends_it(bench, home):
    bench.publish("acme:a", answer=7)
    bench.ok("install", "acme:a")
    assert re.search(r"acme:a@1.0.0 +signed", bench.ok("verify"))
    piece = home / "store/pieces" / f"{bench.plan().listed['acme:a'].package.pieces[0].sha256}.zst"
    damaged = bytearray(piece.read_bytes())
    damaged[-5] ^= 1
    piece.write_bytes(damaged)
    with pytest.raises(WitboxError, match="damaged"):
        bench.plan()
    assert "acme:a@1.0.0 is damaged" in bench.refused("verify")
    bench.ok("install")
    bench.ok("verify", "--offline")


def test_a_lock_with_another_packages_digest_is_refused(bench):
    bench.publish("acme:a")
    bench.publish("acme:b")
    bench.ok("install", "acme:a", "acme:b")
    first, second = (str(bench.plan().listed[name].package.digest) for name in ("acme:a", "acme:b"))
    bench.lock.write_text(bench.lock.read_text().replace(first, second))
    with pytest.raises(WitboxError, match="the digest of acme:b"):
        bench.plan()
    assert "A release never changes" in bench.refused("install")


def test_a_newer_lock_is_refused(bench):
    bench.toml.touch()
    bench.lock.write_text("format = 3\nnovelty = true\n")
    assert "Upgrade witbox" in bench.refused("install")


def test_two_claims_on_a_command_are_settled_by_name(bench):
    bench.publish("acme:grep")
    bench.publish("acme:ripgrep")
    assert "grep is claimed by std:coreutils and acme:grep" in bench.refused("install", "acme:grep")
    bench.ok("install", "acme:grep", "--as", "mygrep")
    holders = {command: str(planned.name) for command, planned in bench.plan().commands.items()}
    assert (holders["grep"], holders["mygrep"]) == ("std:coreutils", "acme:grep")
    bench.ok("install", "acme:ripgrep", "--as", "grep")
    assert bench.plan().commands["grep"].key == bench.plan().commands["ripgrep"].key == "acme:ripgrep@1.0.0"
    bench.ok("remove", "acme:ripgrep")
    assert bench.tables()["commands"] == {"mygrep": "acme:grep"}


def test_a_name_that_the_shell_keeps_for_itself_is_pointed_out(bench):
    bench.publish("acme:time")
    assert "time is the shell's own. Reach acme:time by its full name" in bench.ok("install", "acme:time")
    assert "the shell's own" not in bench.ok("install", "acme:time", "--as", "clock")


def test_without_the_standard_set_there_is_only_what_is_listed(bench):
    bench.append("[sandbox]\nstandard = false")
    assert (bench.plan().packages, bench.plan().shell) == ({}, None)
    bench.ok("install", "std:sh")
    assert list(bench.plan().listed) == ["std:sh"]
    assert bench.plan().shell.key == "std:sh@0.1.0"
    assert [member["name"] for member in json.loads(bench.ok("list", "--json"))] == ["std:sh"]


def test_a_compatible_bundled_version_stands_in_after_an_upgrade(bench, tmp_path, monkeypatch):
    bench.publish("acme:wget", dependencies={"std:coreutils": "0.1"})
    bench.ok("install", "acme:wget")
    monkeypatch.setattr(folders, "BUNDLED", write_bundle(tmp_path / "next", "0.1.1", "1", extra=["wget"]))
    assert bench.ok("list").count("in place of what the lock pins") == 1
    assert bench.plan().commands["cat"].key == "std:coreutils@0.1.1"
    assert "std:wget" not in bench.plan().listed
    bench.ok("install", "--locked")

    monkeypatch.setattr(folders, "BUNDLED", write_bundle(tmp_path / "later", "0.2.0"))
    with pytest.raises(WitboxError, match="witbox update std:coreutils"):
        bench.plan()


def write_package(folder, name, dependencies="", build='wasm = "made.wasm"', **shape):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "made.wasm").write_bytes(bare_component(**shape))
    Path(folder, "witbox.toml").write_text(
        f'[package]\nname = "{name}"\nversion = "0.1.0"\n[dependencies]\n{dependencies}\n[build]\n{build}\n'
    )


def write_package_with_c(folder, name):
    write_package(folder, name, build='module = "app"')
    Path(folder, "app.py").touch()
    Path(folder, "fast.cpython-314-wasm32-wasi.c").write_text('#include "../sandbox.toml"')


def test_a_folder_is_installed_with_its_path_dependencies_and_rebuilt_after_an_edit(bench):
    write_package("lib", "acme:lib", exports=["acme:lib/api@0.1.0"])
    write_package("app", "acme:app", '"acme:lib" = { path = "../lib" }', imports=["acme:lib/api@0.1.0"])
    bench.ok("install", "./app")
    assert bench.tables() == {"packages": {"acme:app": {"path": "./app"}}}
    before = bench.plan().packages["acme:lib@0.1.0"].package.digest

    write_package("lib", "acme:lib", exports=["acme:lib/api@0.1.0"], answer=1)
    assert bench.plan().packages["acme:lib@0.1.0"].package.digest == before
    assert "has changed" in bench.refused("install", "--locked")
    assert bench.plan(rebuild=True).packages["acme:lib@0.1.0"].package.digest != before


def test_a_found_sandbox_runs_no_build_command_until_it_is_trusted(bench):
    write_package("app", "acme:app", build='wasm = "out.wasm"\ncommand = ["cp", "made.wasm", "out.wasm"]')
    bench.append('[packages]\n"acme:app" = { path = "app" }')
    assert "run `cp made.wasm out.wasm`" in bench.refused("install")
    assert not Path("app/out.wasm").exists()
    bench.ok("trust")
    bench.ok("install")
    assert bench.pinned() == ["acme:app@0.1.0"]


@pytest.mark.parametrize("reach", ["command", "link", "c"])
def test_loading_never_starts_a_build_that_reaches_beyond_its_folder(bench, reach, caplog):
    write_package("app", "acme:app")
    bench.ok("install", "./app")
    files = bench.files()
    if reach == "command":
        write_package("app", "acme:app", build='wasm = "made.wasm"\ncommand = ["true"]')
    elif reach == "c":
        write_package_with_c("app", "acme:app")
    else:
        Path("app/data.txt").symlink_to("../sandbox.toml")
    bench.plan(rebuild=True)
    assert "Run `witbox install` to build it" in caplog.text
    assert bench.files() == files


def test_a_found_sandbox_compiles_no_c_until_it_is_trusted(bench):
    write_package_with_c("app", "acme:app")
    bench.append('[packages]\n"acme:app" = { path = "app" }')
    assert "compile the C in" in bench.refused("install")


def test_a_found_file_needs_trust_to_build_with_files_from_elsewhere(bench, tmp_path_factory):
    private = tmp_path_factory.mktemp("private") / "key"
    private.write_text("secret")
    write_package("app", "acme:app")
    Path("app/data.txt").symlink_to(private)
    bench.append('[packages]\n"acme:app" = { path = "app" }')
    assert f"read {private}, to build acme:app" in bench.refused("install")
    bench.ok("trust")
    bench.ok("install")


def test_publishing_points_out_a_dependency_that_is_missing(bench, caplog):
    bench.publish("acme:b")
    bench.publish("acme:a", dependencies={"acme:b": "^1"})
    assert not caplog.text
    bench.publish("acme:a@2.0.0", dependencies={"acme:b": "^2"})
    assert "acme:a@2.0.0 can't be installed until acme:b@^2 is published" in caplog.text


def test_a_lock_alone_gives_the_packages_and_no_authority(bench, home):
    bench.publish("acme:a", needs={"http": ["example.com"]})
    bench.ok("install", "acme:a", "--as", "b", "--yes")
    bench.publish("acme:a@1.1.0")
    text = bench.plan().lock_text
    shutil.rmtree(home / "store")
    restored = plan_from_lock(text)
    assert restored.commands["b"].key == "acme:a@1.0.0"
    assert not restored.commands["b"].grants
    assert plan_from_lock(plan_for().lock_text).listed.keys() == plan_for().listed.keys()


def test_a_package_is_installed_from_its_own_folder(bench, monkeypatch):
    write_package("app", "acme:app")
    monkeypatch.chdir("app")
    bench.append("[sandbox]\nstandard = false")
    # In a process of its own, because the failure is a wait that never ends.
    subprocess.run([sys.executable, "-m", "witbox_cli", "install", "."], check=True, timeout=120)
    assert bench.tables()["packages"] == {"acme:app": {"path": "."}}
    assert bench.ok("install") == "The sandbox is up to date.\n"
