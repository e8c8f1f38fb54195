"""What a sandbox and its snapshots keep when witbox's standard set changes."""

import re

import pytest

from support.sandboxes import write_bundle
from witbox_registry import home
from witbox_registry.install.planning import plan_for, plan_from_lock


@pytest.fixture
def upgrade(bench, tmp_path, monkeypatch):
    def use(**changes):
        folder = tmp_path / "bundle"
        folder.mkdir()
        monkeypatch.setattr(home, "BUNDLED", write_bundle(folder, **changes))

    return use


def digests(plan):
    return {key: planned.package.digest for key, planned in plan.packages.items()}


@pytest.mark.parametrize("lock_format", [1, 2])
def test_a_journals_lock_gives_the_very_packages_while_the_store_has_them(
    bench, upgrade, tmp_path, monkeypatch, lock_format
):
    bench.ok("install")
    recorded = bench.plan()
    text = recorded.lock_text if lock_format == 2 else bench.lock.read_text()
    assert f"format = {lock_format}" in text
    upgrade(source="1", coreutils="0.1.1", extra=["novelty"])
    assert digests(plan_for()).keys() - digests(recorded).keys() == {
        "std:coreutils@0.1.1",
        "std:novelty@0.1.0",
    }
    assert digests(plan_from_lock(text)) != digests(recorded)
    exact = plan_from_lock(text, exact=True)
    assert (digests(exact), exact.stand_ins) == (digests(recorded), ())
    assert digests(bench.plan(recorded=text)) == digests(recorded)

    monkeypatch.setenv("WITBOX_HOME", str(tmp_path / "other-home"))
    assert "std:coreutils@0.1.1" in plan_from_lock(text, exact=True).stand_ins


def test_a_lock_cannot_pass_off_another_package_as_a_standard_one(bench):
    bench.publish("acme:a")
    plan = plan_for(["acme:a"])
    forged = re.sub('ran-as = ".*"', f'ran-as = "{plan.listed["acme:a"].package.digest}"', plan.lock_text)
    assert forged != plan.lock_text
    assert digests(plan_from_lock(forged, exact=True)) == digests(plan)


def test_a_new_standard_name_yields_to_a_package_or_a_function(bench, upgrade):
    bench.publish("acme:wget")
    upgrade(extra=["wget", "ps"])
    bench.ok("install", "acme:wget")
    plan = bench.plan()
    assert (str(plan.commands["wget"].name), str(plan.commands["ps"].name)) == ("acme:wget", "std:ps")
    assert plan.commands.keys() - plan.yielding_to(["ps", "cat", "wget"]).commands.keys() == {"ps"}
