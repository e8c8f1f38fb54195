"""What an extended sandbox writes in its grants is the most that a package gets, unless the owner says so."""

import itertools
import random
import re

import pytest

from witbox_registry.document import Entry
from witbox_registry.install.planning import plan_for, plan_from_lock
from witbox_registry.needs import Needs

WIDE = {"files": "write", "http": ["example.com"]}
NARROW = {"std:sh": {"files": "none"}, "acme:a": {"files": "read", "http": ["GET example.com/t/*"]}}


def publish_box(bench, release, grants, extends=None, packages=("acme:a",)):
    tables = {"packages": dict.fromkeys(packages, "1"), "grants": grants}
    bench.publish(
        release, kind="sandbox", sandbox=tables | ({"sandbox": {"extends": extends}} if extends else {})
    )


def grants_of(plan):
    return {name: plan.listed[name].grants.to_json() for name in ("std:sh", "acme:a")}


@pytest.fixture
def boxed(bench):
    bench.publish("acme:a", needs=WIDE)
    publish_box(bench, "acme:box", NARROW)
    return {"std:sh": {"spawn": ["*"]}, "acme:a": NARROW["acme:a"]}


def test_narrowed_grants_hold_through_any_depth(bench, boxed):
    publish_box(bench, "acme:silent", {}, extends="acme:box")
    publish_box(bench, "acme:greedy", {"std:sh": {"files": "write"}, "acme:a": WIDE}, extends="acme:silent")
    bench.ok("install", "acme:greedy", "--yes")
    assert grants_of(bench.plan()) == boxed
    bench.ok("install", "acme:a", "--yes")
    assert grants_of(bench.plan()) == boxed
    unconsented = {**boxed, "acme:a": {}}
    assert grants_of(plan_for(["acme:greedy"])) == unconsented
    assert grants_of(plan_from_lock(bench.plan().lock_text)) == unconsented


def test_the_owners_own_file_may_say_otherwise(bench, boxed):
    bench.append('[grants."std:sh"]\nfiles = "write"')
    assert "which the extended sandbox does not" in bench.ok("install", "acme:box", "--yes")
    publish_box(bench, "acme:box@1.1.0", NARROW)
    bench.ok("update")
    assert grants_of(bench.plan())["std:sh"] == {"files": "write", "spawn": ["*"]}


def test_a_lock_that_forgot_the_ceiling_is_held_to_it(bench, boxed):
    bench.ok("install", "acme:box", "--yes")
    forgetful, count = re.subn('files = "none"\n', "", bench.lock.read_text())
    bench.lock.write_text(forgetful)
    assert (count, grants_of(bench.plan())) == (1, boxed)
    bench.ok("install", "--locked")


def test_an_update_lowers_a_ceiling_and_asks_before_raising_one(bench, boxed):
    bench.ok("install", "acme:box", "--yes")
    publish_box(bench, "acme:box@1.1.0", {"acme:a": {"files": "none", "http": []}})
    assert "was narrowed" in bench.ok("update")
    assert grants_of(bench.plan())["acme:a"] == {}
    publish_box(bench, "acme:box@1.2.0", {})
    assert "now also needs" in bench.refused("update")
    bench.ok("update", "--yes")
    assert grants_of(bench.plan())["acme:a"] == WIDE


def test_only_the_owner_says_what_scripts_may_install(bench):
    bench.publish("acme:box", kind="sandbox", sandbox={"sandbox": {"installs": ["*"]}})
    assert "what scripts may install" in bench.refused("install", "acme:box", "--yes")
    bench.append('[sandbox]\ninstalls = ["ports:*"]')
    assert "let scripts install ports:*" in bench.refused("run", "true")
    assert bench.plan().installs == ("ports:*",)


HOSTS = [
    "*",
    "*.a.com",
    "x.a.com",
    "x.a.com:81",
    "GET x.a.com/t/*",
    "x.a.com/t/u",
    "POST *",
    "*.a.com/t*",
    "b.com",
]
REQUESTS = list(
    itertools.product(
        ["GET", "POST"], ["x.a.com", "y.a.com", "b.com"], [81, 443], ["/", "/t/u", "/t/v", "/tt"]
    )
)


def random_table(chance):
    def some(choices, least=0):
        return chance.sample(choices, chance.randint(least, 2))

    table = {
        "files": {folder: chance.choice(["none", "read", "write"]) for folder in some(["/", "/a", "/a/b"])},
        "http": some(HOSTS),
        "secrets": {name: {"hosts": some(HOSTS, 1)} for name in some(["S", "T"])},
        "spawn": some(["*", "cat", "sed"]),
        "calls": some(["*", "db", "db#get", "db#put"]),
    }
    return {key: value for key, value in table.items() if chance.random() < 0.7}


def permitted(needs):
    """Every sample action that it allows, each starting with the key that allows it."""

    def reached(scopes):
        return [request for request in REQUESTS if any(scope.matches(*request) for scope in scopes)]

    modes = {"none": [], "read": ["read"], "write": ["read", "write"]}
    return {
        *(("files", path, mode) for path in ("/z", "/a/z", "/a/b/z") for mode in modes[needs.access(path)]),
        *(("http", request) for request in reached(needs.http)),
        *(("secrets", name, request) for name, hosts in needs.secrets.items() for request in reached(hosts)),
        *(("spawn", name) for name in ("cat", "sed", "awk") if {"*", name} & set(needs.spawn)),
        *(
            ("calls", name)
            for name in ("db#get", "db#put", "pay")
            if {"*", name, name[:2]} & set(needs.calls)
        ),
    }


def read(table):
    return Needs.read(Entry(table, "test"))


def test_the_intersection_allows_exactly_what_both_do():
    chance = random.Random(1)
    for _ in range(300):
        one, other = read(random_table(chance)), read(random_table(chance))
        assert permitted(one & other) == permitted(one) & permitted(other)


def test_no_way_of_composing_gives_more_than_each_layer_allows(bench):
    chance = random.Random(2)
    needs = {f"acme:p{number}": random_table(chance) for number in range(4)}
    for name, table in needs.items():
        bench.publish(name, needs=table)
    names = [*needs, "std:sh", "std:curl", "std:coreutils"]
    layers = []

    def check(plan, *, consented):
        for name in names:
            got = permitted(plan.listed[name].grants)
            tables = [layer[name] for layer in layers if name in layer]
            for table in tables:
                assert {action for action in got if action[0] in table} <= permitted(read(table))
            for key in {key for table in tables for key in table} if consented else ():
                agreed = set.intersection(*(permitted(read(table)) for table in tables if key in table))
                assert {action for action in agreed if action[0] == key} <= got

    for depth in range(4):
        layers.append({name: random_table(chance) for name in chance.sample(names, 5)})
        below = f"acme:box{depth - 1}" if depth else None
        publish_box(bench, f"acme:box{depth}", layers[-1], extends=below, packages=needs)
        check(plan_for([f"acme:box{depth}"]), consented=False)
        # The first file is extended by one more layer each time, and the other starts afresh.
        bench.ok("install", f"acme:box{depth}", "--yes")
        check(bench.plan(), consented=False)
        grown = bench.files()
        bench.toml.unlink()
        bench.lock.unlink()
        bench.ok("install", f"acme:box{depth}", "--yes")
        check(bench.plan(), consented=True)
        check(plan_from_lock(bench.plan().lock_text), consented=False)
        for name, content in grown.items():
            bench.toml.with_name(name).write_bytes(content)
