import shutil
from pathlib import Path

import pytest

from witbox_registry.errors import WitboxError
from witbox_registry.install.planning import plan_for, plan_from_file

NEEDS = {"files": "read", "http": ["api.example.com"], "secrets": {"TOKEN": {"hosts": ["api.example.com"]}}}


def grants_of(plan, name="acme:a"):
    return plan.listed[name].grants.to_json()


def test_install_stops_until_the_needs_are_granted(bench):
    bench.publish("acme:lib", needs={"spawn": ["*"]})
    bench.publish("acme:a", needs=NEEDS, dependencies={"acme:lib": "1"})
    message = bench.refused("install", "acme:a")
    assert all(part in message for part in ("api.example.com", "TOKEN", "acme:lib", "ANY command", "--yes"))
    bench.ok("install", "acme:a", "--yes")
    assert bench.tables()["grants"] == {"acme:a": NEEDS, "acme:lib": {"spawn": ["*"]}}
    assert grants_of(bench.plan(found=True)) == NEEDS
    bench.ok("remove", "acme:a")
    assert not bench.tables().get("grants")


def test_update_asks_only_for_what_widens(bench):
    bench.publish("acme:a@1.0.0", needs={"http": ["one.example.com"]})
    bench.ok("install", "acme:a", "--yes")
    bench.publish("acme:a@1.1.0", needs={"http": ["GET one.example.com/v1/*"]})
    bench.ok("update")
    bench.publish("acme:a@1.2.0", needs={"http": ["GET one.example.com/v1/*", "two.example.com"]})
    message = bench.refused("update")
    assert "two.example.com" in message and "one.example.com" not in message
    bench.ok("update", "--yes")
    assert grants_of(bench.plan()) == {"http": ["one.example.com", "two.example.com"]}


def test_the_owner_may_grant_less_and_is_not_asked_again(bench):
    bench.publish("acme:a", needs={"files": "write", "http": ["example.com"]})
    bench.append('[grants."acme:a"]\nfiles = "read"\nhttp = []')
    assert "is not granted" in bench.ok("install", "acme:a", "--yes")
    assert grants_of(bench.plan()) == {"files": "read"}
    bench.toml.write_text('[packages]\n"acme:a" = "1"\n')
    bench.ok("install", "--yes")
    assert grants_of(bench.plan()) == {}


def test_only_the_standard_set_has_grants_from_the_start_and_never_the_network(bench):
    bench.publish("acme:a", needs=NEEDS)
    plan = plan_for(["acme:a"])
    assert (grants_of(plan), grants_of(plan, "std:curl")) == ({}, {"files": "write"})
    plan = plan_for(grants={"std:curl": {"http": ["example.com"]}, "std:sh": {"files": "none"}})
    assert grants_of(plan, "std:curl") == {"files": "write", "http": ["example.com"]}
    assert grants_of(plan, "std:sh") == {"spawn": ["*"]}
    with pytest.raises(WitboxError, match="Did you mean std:curl"):
        plan_for(grants={"std:crul": {}})


@pytest.mark.parametrize(
    "entry",
    [
        '[grants."std:curl"]\nhttp = ["example.com"]',
        '[secrets]\nTOKEN = { env = "CI_TOKEN" }',
        '[mounts]\n"/data" = { path = "../outside" }',
        '[mounts]\n"/data" = { path = "./link" }',
    ],
)
def test_a_found_file_needs_trust_for_what_lies_beyond_its_folder(bench, entry):
    Path("../outside").mkdir()
    Path("link").symlink_to("../outside")
    bench.append(entry)
    bench.plan(found=False)
    bench.publish("acme:a")
    assert "witbox trust" in bench.ok("install", "acme:a")
    with pytest.raises(WitboxError, match="witbox trust"):
        bench.plan(found=True)
    bench.ok("trust")
    bench.plan(found=True)


def test_trust_is_for_one_path_and_for_what_was_asked(bench):
    Path("data").mkdir()
    bench.append('[mounts]\n"/data" = { path = "data", write = true }\n[secrets]\nTOKEN = { env = "ONE" }')
    bench.ok("install", "--yes")
    bench.append("[limits]\ntimeout = 5")
    bench.plan(found=True)
    shutil.copytree(".", "../copy")
    with pytest.raises(WitboxError, match="not trusted"):
        plan_from_file(Path("../copy/sandbox.toml"), found=True)
    bench.toml.write_text(bench.toml.read_text().replace("ONE", "TWO"))
    with pytest.raises(WitboxError, match="variable TWO"):
        bench.plan(found=True)


@pytest.mark.parametrize("path", ["..", "../home", "../home/store", "link"])
def test_no_mount_exposes_the_home(bench, path):
    plan_for()
    Path("link").symlink_to("../home")
    bench.append(f'[mounts]\n"/data" = {{ path = "{path}" }}')
    with pytest.raises(WitboxError, match="WITBOX_HOME"):
        bench.plan()


def publish_sandbox(bench, release, text):
    name, _, version = release.partition("@")
    folder = Path("..", name.partition(":")[2])
    folder.mkdir(exist_ok=True)
    (folder / "witbox.toml").write_text(
        f'[package]\nname = "{name}"\nversion = "{version}"\nkind = "sandbox"\n'
    )
    (folder / "sandbox.toml").write_text(text)
    bench.ok("publish", folder)


BOX = """
[packages]
"acme:a" = "^1"
[commands]
grep = "acme:a"
[grants."std:curl"]
http = ["example.com"]
[rules."acme:a#answer"]
max-calls = 3
[mounts]
"/data" = { path = "/srv/private" }
[secrets]
TOKEN = { env = "PRIVATE_TOKEN" }
"""


def test_an_extended_sandbox_brings_its_packages_and_only_requests_its_grants(bench):
    bench.publish("acme:a")
    publish_sandbox(bench, "acme:box@1.0.0", BOX)
    assert b"private" not in Path("../box/dist/box-1.0.0.wasm").read_bytes().lower()
    bench.append('[sandbox]\nextends = "acme:box@^1"')
    assert "example.com" in bench.refused("install")
    bench.ok("install", "--yes")
    plan = bench.plan()
    assert plan.commands["grep"].key == "acme:a@1.0.0"
    assert (plan.rules, plan.mounts, plan.secrets) == ({"acme:a#answer": {"max-calls": 3}}, {}, {})
    assert grants_of(plan, "std:curl")["http"] == ["example.com"]
    bench.ok("install", "--locked")

    publish_sandbox(bench, "acme:box@1.1.0", BOX.replace('"example.com"', '"*"'))
    assert "ANY host" in bench.refused("update")
    bench.toml.write_text('[sandbox]\nextends = "acme:box@^1"\n')
    assert "http" not in grants_of(bench.plan(), "std:curl")


def test_installing_a_sandbox_extends_it(bench):
    bench.publish("acme:a")
    publish_sandbox(bench, "acme:base@1.0.0", '[sandbox]\nstandard = false\n[packages]\n"acme:a" = "1"')
    publish_sandbox(bench, "acme:box@1.0.0", '[sandbox]\nextends = "acme:base@1"')
    bench.ok("install", "acme:box")
    assert bench.tables()["sandbox"] == {"extends": "acme:box@^1.0.0"}
    assert list(bench.plan().listed) == ["acme:a"]
    bench.ok("remove", "acme:box")
    assert bench.pinned() == []
    publish_sandbox(bench, "acme:base@1.1.0", '[sandbox]\nextends = "acme:box@1"')
    assert "not in a circle" in bench.refused("install", "acme:box")
