"""`wasi:keyvalue`, and the providers that an owner may link in place of the host."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from support.components import make_component, publish
from witbox import LimitExceeded, Limits, Sandbox, WitboxError
from witbox_registry.build import build
from witbox_registry.manifest import read_manifest
from witbox_registry.names import Name

BROKER, TWIN, FOREIGN = "probe:broker", "probe:twin", "probe:foreign"
GUESTS = Path(__file__).parent.parent / "guests"


def evaluate(box, expression, tool=BROKER):
    return box.call(tool, "evaluate", {"expression": expression})


@pytest.fixture(scope="session")
def both(probes):
    """The broker, and the same component under another name."""
    probes("broker")
    component = build(GUESTS / "broker").read_bytes()
    publish(replace(read_manifest(component), name=Name.parse(TWIN)).embed(component))
    return [BROKER, TWIN]


@pytest.fixture(scope="session")
def foreign(_private_folders):
    """The options for a sandbox with a component that reads a setting which it doesn't declare."""
    publish(make_component(FOREIGN, wat=(GUESTS / "foreign.wat").read_text()))
    return {"settings": {FOREIGN: {"name": "ada"}}, "standard": False}


@pytest.fixture
def box(open_box):
    return open_box("broker")


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("b.set('k', b'\\xff'), b2.get('k'), b.exists('k'), b.exists('j')", "(None, b'\\xff', True, False)"),
        ("b.set('', b''), b.get(''), b.delete(''), b.delete(''), b.get('')", "(None, b'', None, None, None)"),
        ("b.set('k', b'1'), store.open('other').get('k')", "(None, None)"),
        ("atomics.increment(b, 'n', 5), atomics2.increment(b2, 'n', -7), b.get('n')", "(5, -2, b'-2')"),
        ("b.set('k', b'1'), batch.get_many(b, ['j', 'k'])", "(None, [None, ('k', b'1')])"),
        ("b.set('k', b'1'), batch2.get_many(b2, ['j', 'k'])", "(None, [('j', None), ('k', b'1')])"),
        ("b.set('k', b'1'), batch.delete_many(b, ['j', 'k']), b.get('k')", "(None, None, None)"),
        ("atomics2.swap(atomics2.Cas.new(b2, 'k'), b'1'), b.get('k')", "(None, b'1')"),
        (
            "[seen := atomics2.Cas.new(b2, 'k'), b.set('k', b'first'),"
            " attempt(atomics2.swap, seen, b'late').value.value.current(), b.get('k')][2:]",
            "[b'first', b'first']",
        ),
    ],
)
def test_each_operation_of_both_drafts(box, expression, value):
    assert evaluate(box, expression) == value


def test_keys_come_in_pages(box):
    evaluate(box, "batch.set_many(b, [(f'{n:04}', b'') for n in range(1002)])")
    with box.fork() as fork:
        assert evaluate(fork, "b.list_keys(999).keys") == "['0999', '1000', '1001']"
    for bucket in ("b", "b2"):
        pages = f"len((first := {bucket}.list_keys(None)).keys), {bucket}.list_keys(first.cursor)"
        assert evaluate(box, pages) == "(1000, KeyResponse(keys=['1000', '1001'], cursor=None))"


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("batch.set_many(b, [('fine', b''), ('k' * 1025, b'')])", "at most 1,024 characters"),
        ("b.set('k', b'x'), atomics.increment(b, 'k', 1)", "not a whole number"),
        ("atomics.increment(b, 'k', 2**64 - 1), atomics.increment(b, 'k', 1)", "does not fit in 64 bits"),
        ("b.set('k', bytes(100_000)), batch.get_many(b, ['k'] * 50)", "come to over 4 MiB"),
    ],
)
def test_a_refusal_is_an_error_for_the_guest(box, expression, message):
    assert message in evaluate(box, expression)
    assert evaluate(box, "b.exists('fine')") == "False"


def test_a_store_belongs_to_one_package_in_one_sandbox(both, box):
    with Sandbox(both) as pair:
        evaluate(pair, "b.set('k', b'mine')")
        assert [evaluate(pair, "b.get('k')", tool) for tool in both] == ["b'mine'", "None"]
        assert evaluate(box, "b.get('k')") == "None"


def test_it_shares_the_disk_limit_with_the_files(open_box):
    box = open_box("broker", limits=Limits(disk=100_000))
    for _ in range(3):
        evaluate(box, "b.set('k', bytes(60_000))")
    with pytest.raises(LimitExceeded, match="disk"):
        evaluate(box, "b.set('more', bytes(60_000))")
    write = "printf '%60000s' x > file"
    with box.fork() as fork:
        assert fork.run(write).limit == "disk"
    evaluate(box, "b.delete('k')")
    assert box.run(write).limit is None


def test_forks_and_snapshots_have_a_copy(box, tmp_path):
    evaluate(box, "b.set('k', b'1')")
    box.snapshot(file := tmp_path / "state.db")
    with box.fork() as fork, Sandbox.restore(file) as restored:
        assert [evaluate(one, "atomics.increment(b, 'k', 1)") for one in (fork, restored, box)] == ["2"] * 3

    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE witbox_key_values SET value = zeroblob(50000)")
    with pytest.raises(LimitExceeded, match="Cannot restore the key-value store"):
        Sandbox.restore(file, limits=Limits(disk=10_000))
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE witbox_key_values SET value = NULL")
    with pytest.raises(WitboxError, match="is damaged: its key-value store"):
        Sandbox.restore(file)


def test_a_replay_keeps_the_order_in_which_processes_raced(box, tmp_path):
    evaluate(box, "b.set('n', b'100')")
    count = """broker evaluate --expression '[atomics.increment(b, "n", 1) for _ in range(20)]'"""
    result = box.run(f"{count} > a & {count} > b; wait; cat a b", record=tmp_path / "run.db")
    assert sorted(number for line in result.stdout.splitlines() for number in eval(line)) == [
        *range(101, 141)
    ]
    assert Sandbox.replay(tmp_path / "run.db").stdout == result.stdout


@pytest.mark.parametrize(
    ("links", "stored"), [({}, "ada"), ({FOREIGN: {"wasi:keyvalue/store": BROKER}}, "ADA")]
)
def test_a_provider_replaces_the_host_only_once_it_is_linked(probes, foreign, links, stored, tmp_path):
    with Sandbox([FOREIGN, *probes("broker")], links=links, **foreign) as box:
        assert box.call(FOREIGN, "copy") == stored
        box.snapshot(tmp_path / "state.db")
    with Sandbox.restore(tmp_path / "state.db") as box:
        assert box.call(FOREIGN, "copy") == stored


def test_a_change_to_the_link_takes_effect_at_the_next_run(probes, foreign, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    unlinked = f'[packages]\n"{FOREIGN}" = "*"\n"{probes("broker")[0]}" = "*"\n'
    unlinked += f'[settings."{FOREIGN}"]\nname = "ada"\n'
    linked = f'{unlinked}[links."{FOREIGN}"]\n"wasi:keyvalue/store" = "{BROKER}"\n'
    for installed, edited, stored in ((unlinked, linked, "ADA"), (linked, unlinked, "ada")):
        Path("sandbox.toml").write_text(installed)
        assert cli("install")[0] == 0
        Path("sandbox.toml").write_text(edited)
        with Sandbox.from_file() as box:
            assert box.call(FOREIGN, "copy") == stored


def test_a_function_with_other_types_is_refused_by_name(_private_folders):
    wat = (GUESTS / "foreign.wat").read_text().replace('(case "access-denied") ', "")
    publish(make_component("probe:altered", wat=wat))
    box = Sandbox(["probe:altered"], standard=False)
    with box, pytest.raises(WitboxError, match=r"its open of wasi:keyvalue/store@0\.2\.0-draft is not one"):
        box.call("probe:altered", "copy")


def test_the_rest_of_the_interfaces_follow_the_link_for_the_store(both):
    with pytest.raises(WitboxError, match=r"imports wasi:keyvalue/atomics@0.2.0-draft, but \[links\] picks"):
        Sandbox(both, links={"wasi:keyvalue/store": TWIN})


def test_an_object_of_the_embedder_can_provide_settings(open_box):
    provider = SimpleNamespace(get=lambda key: f"live {key}", get_all=list)
    box = open_box("broker", links={"wasi:config/store": provider})
    assert evaluate(box, "setting('URL')") == "'live URL'"
