"""Ports, from a catalogue of tiny components that take no time to build."""

import json
import re
import shutil
import tomllib
from pathlib import Path

import pytest

from witbox_registry.errors import PackageNotFound, WitboxError
from witbox_registry.install.planning import extend_plan, plan_for, plan_from_lock
from witbox_registry.sandbox import catalogue as shipped


def grants_of(plan, name="ports:vcs"):
    return plan.listed[name].grants.to_json()


def bind_ports(bench, folder):
    root = re.search(r"sha256:[0-9a-f]{64}", bench.ok("index", "init", folder))[0]
    arguments = "index", "add", "corp", folder, "--root", root, "--namespace", "ports"
    bench.ok(*arguments)
    return arguments


def test_a_port_is_built_once_after_consent_and_locked_by_its_source(bench, catalogue, tmp_path, monkeypatch):
    source = sorted(catalogue.folder.rglob("*"))
    assert "To be built" in bench.refused("install", "ports:vcs")
    assert not (tmp_path / "cache" / "ports").exists()
    assert "To be built" in bench.ok("install", "ports:vcs", "--yes")
    assert grants_of(bench.plan()) == {"files": "write", "http": ["*"]}
    assert sorted(catalogue.folder.rglob("*")) == source
    lock = tomllib.loads(bench.lock.read_text())
    assert (lock["format"], {"digest", "source-digest"} & lock["packages"]["ports:vcs@1.0.0"].keys()) == (
        2,
        {"source-digest"},
    )
    assert re.search(r"ports:vcs@1.0.0 +built", bench.ok("verify"))

    files = bench.files()
    monkeypatch.setenv("WITBOX_HOME", str(tmp_path / "other-home"))
    with pytest.raises(WitboxError, match="Run `witbox install`"):
        bench.plan()
    assert "To be built" not in bench.ok("install", "--locked")
    assert (bench.pinned(), bench.files()) == (["ports:vcs@1.0.0"], files)
    bench.ok("remove", "vcs")
    assert tomllib.loads(bench.lock.read_text())["format"] == 1


def test_a_damaged_build_is_made_again(bench, catalogue, home, tmp_path):
    bench.ok("install", "ports:vcs", "--yes")
    good = bench.plan().listed["ports:vcs"].package.read()
    shutil.rmtree(home / "store" / "pieces")
    (cached,) = (tmp_path / "cache" / "ports").glob("*/*.wasm")
    cached.write_bytes(good[:-1])
    bench.ok("install")
    assert bench.plan().listed["ports:vcs"].package.read() == good


def test_a_pinned_port_outlasts_an_upgrade_until_it_is_updated(bench, catalogue, new_machine):
    bench.ok("install", "ports:vcs", "--yes")
    files = bench.files()
    catalogue.add("vcs", "1.1.0", status=1)
    bench.ok("install")
    assert (bench.pinned(), bench.files()) == (["ports:vcs@1.0.0"], files)
    assert "from 1.0.0 to 1.1.0" in bench.ok("update")
    catalogue.add("vcs", "1.2.0", status=1)
    assert "from 1.1.0 to 1.2.0" in bench.ok("install", "ports:vcs@^1.2")

    for name, content in files.items():
        Path(name).write_bytes(content)
    new_machine()
    catalogue.add("vcs", "2.0.0")
    assert "this witbox has ports:vcs@2.0.0" in bench.refused("install", "--locked")
    catalogue.add("vcs", "1.1.0")
    assert "in place of what the lock pins" in bench.ok("install", "--locked")
    assert bench.pinned() == ["ports:vcs@1.1.0"]


def test_search_and_info_show_ports_without_building_them(bench, catalogue):
    assert re.search(r"ports:js +1.0.0 +ports \(to be built\) +The js port", bench.ok("search", "node"))
    shown = json.loads(bench.ok("info", "node", "--json"))
    assert (shown["name"], shown["needs"]["files"], shown["to_build"]) == ("ports:js", "write", True)
    assert "has to be built" in bench.ok("info", "ports:js")
    bench.ok("install", "js", "--yes")
    assert "be built" not in bench.ok("search", "node") + bench.ok("info", "ports:js")
    assert "Did you mean ports:vcs" in bench.refused("info", "ports:vsc")


@pytest.mark.parametrize("name", ["js", "node", "ports:node", "js@^1"])
def test_a_port_goes_by_its_short_name_and_its_commands(bench, catalogue, name):
    Path("js").mkdir()
    bench.ok("install", name, "--yes")
    assert list(bench.tables()["packages"]) == ["ports:js"]
    bench.ok("remove", name.partition("@")[0])


def test_a_bare_name_is_taken_only_if_it_means_one_package(bench, catalogue, tmp_path):
    bench.publish("acme:solo")
    bench.publish("acme:vcs")
    assert "acme:vcs or ports:vcs" in bench.refused("install", "vcs", "--yes")
    bench.ok("install", "solo")
    assert bench.pinned() == ["acme:solo@1.0.0"]
    bind_ports(bench, tmp_path / "corp")
    shutil.rmtree(tmp_path / "corp")
    assert "give the full name" in bench.refused("install", "solo")


@pytest.mark.parametrize("namespace", ["ports", "pypi", "local"])
def test_a_namespace_that_the_user_publishes_to_stays_theirs(bench, catalogue, namespace):
    bench.publish(f"{namespace}:vcs@3.0.0", needs={"files": "write"})
    assert grants_of(plan_for([f"{namespace}:vcs"]), f"{namespace}:vcs") == {}
    bench.ok("install", f"{namespace}:vcs", "--yes")
    assert bench.pinned() == [f"{namespace}:vcs@3.0.0"]
    assert "in the index local" in bench.refused("install", f"{namespace}:js")


def test_naming_a_port_grants_its_needs_less_the_network(bench, catalogue):
    assert grants_of(plan_for(["ports:vcs"])) == {"files": "write"}
    assert grants_of(plan_for(["ports:vcs"], grants={"ports:vcs": {"files": "read"}})) == {"files": "read"}
    for names in (["ports:data"], ["ports:coding", "ports:data"]):
        plan = plan_for(names)
        assert grants_of(plan) == grants_of(plan, "ports:js") == {"files": "write"}
    with pytest.raises(PackageNotFound, match="Did you mean ports:vcs"):
        plan_for(["ports:vsc"])


def test_a_port_that_was_not_named_has_no_authority(bench, catalogue):
    bench.publish("acme:a", dependencies={"ports:vcs": "1"})
    bench.publish("acme:box", kind="sandbox", sandbox={"packages": {"ports:js": "1"}})
    plan = plan_for(["acme:a", "acme:box"])
    for each in (plan, plan_from_lock(plan.lock_text)):
        assert not each.packages["ports:vcs@1.0.0"].grants and not each.listed["ports:js"].grants
    assert grants_of(plan_from_lock(plan_for(["ports:coding"]).lock_text)) == {"files": "write"}


def test_a_larger_sandbox_takes_the_place_of_one_that_it_extends(bench, catalogue):
    bench.ok("install", "coding", "--yes")
    bench.ok("install", "data", "--yes")
    bench.ok("install", "coding")
    assert bench.tables()["sandbox"] == {"extends": "ports:data@^1.0.0"}
    assert bench.pinned() == ["ports:js@1.0.0", "ports:vcs@1.0.0"]


def test_published_ports_are_downloaded_and_not_built(bench, catalogue, tmp_path, new_machine):
    bench.ok("install", "ports:data", "--yes")
    assert "--index" in bench.refused("publish", "ports:vcs")
    binding = bind_ports(bench, tmp_path / "corp")
    bench.ok("publish", "ports:vcs", "--index", "corp")
    assert bench.ok("publish", "ports:data", "--index", "corp").count("Published") == 3

    new_machine()
    bench.ok(*binding)
    bench.ok("install", "--locked")
    assert grants_of(plan_for(["ports:data"])) == {"files": "write"}
    bench.ok("update")
    assert bench.tables()["indexes"]["corp"]["namespaces"] == ["ports"]
    assert re.search(r"ports:vcs@1.0.0 +signed", bench.ok("verify"))
    assert not (tmp_path / "other-cache" / "ports").exists()


def test_extending_a_plan_changes_nothing_that_it_pins(bench, catalogue):
    bench.publish("acme:lib@1.0.0")
    bench.publish("acme:a", dependencies={"acme:lib": "1"}, needs={"files": "write"})
    bench.ok("install", "acme:a", "--yes")
    bench.publish("acme:lib@1.1.0")
    bench.publish("acme:b", dependencies={"acme:lib": "1"}, needs={"files": "write"})
    files = bench.files()
    for plan in (bench.plan(), plan_from_lock(bench.plan().lock_text)):
        larger = extend_plan(plan, ["acme:b", "ports:coding", "acme:a"])
        assert larger.packages.keys() - plan.packages.keys() == {"acme:b@1.0.0", "ports:vcs@1.0.0"}
        assert all(larger.packages[key] is planned for key, planned in plan.packages.items())
        assert (grants_of(larger), grants_of(larger, "acme:b"), larger.files) == (
            {"files": "write"},
            {},
            plan.files,
        )
        assert plan_from_lock(larger.lock_text).packages.keys() == larger.packages.keys()
    assert bench.files() == files


def test_what_would_change_an_open_sandbox_is_refused(bench, catalogue):
    bench.publish("acme:lib@1.0.0")
    plan = plan_for(["acme:lib"])
    bench.publish("acme:lib@1.1.0")
    bench.publish("acme:new", dependencies={"acme:lib": "^1.1"})
    bench.publish("acme:cat")
    bench.publish("acme:box", kind="sandbox", sandbox={"grants": {"std:sh": {"files": "none"}}})
    for name, message in {
        "new": "open with acme:lib@1.0.0",
        "cat": "claimed by",
        "box": "of its own",
    }.items():
        with pytest.raises(WitboxError, match=message):
            extend_plan(plan, [f"acme:{name}"])
    with pytest.raises(WitboxError, match="grants cannot change"):
        extend_plan(plan, grants={"std:curl": {"http": ["*"]}})


def test_the_catalogue_says_where_a_command_or_a_module_is(catalogue, monkeypatch):
    assert [str(shipped.port_for_command(name)) for name in ("node", "vcs", "cc")] == [
        "ports:js",
        "ports:vcs",
        "None",
    ]
    monkeypatch.undo()
    modules = ("yaml", "PIL.Image", "compression.zstd", "compression", "mine")
    assert list(map(shipped.requirement_for_module, modules)) == [
        "pyyaml",
        "pillow",
        "witbox-compression",
        None,
        None,
    ]
