"""A tool written for Linux, with no thought for WASI or for the snapshot that its build takes."""

import random

import pytest

from support.web import web_server
from witbox import Sandbox, ToolError

TOOL = "probe:ordinary"


@pytest.fixture(scope="module")
def server():
    with web_server() as running:
        yield running


@pytest.fixture(scope="module")
def box(probes, server):
    with Sandbox(probes("ordinary"), grants={TOOL: {"http": [server.host], "spawn": ["tr"]}}) as sandbox:
        yield sandbox


def test_the_usual_http_clients_work(box, server):
    assert box.call(TOOL, "fetch", url=server.url) == ["hello\n"] * 3


def test_subprocess_starts_only_what_is_granted(box):
    assert box.call(TOOL, "run", argv=["tr", "a", "b"], text="aa") == "0 bb"
    assert box.call(TOOL, "run", argv=["cat"], text="aa") == "126 "


def test_it_knows_the_time_zones(box):
    assert box.call(TOOL, "epoch") == [" 1:00", " 9:00"]
    assert box.run("TZ=America/Lima ordinary local").stdout == "1969-12-31 19:00:00\n"


def test_threads_and_stand_ins_load_late(box):
    assert box.call(TOOL, "late-imports") == "root [3, 4]"


def test_an_uncaught_exception_is_the_headline(box):
    with pytest.raises(ToolError) as raised:
        box.call(TOOL, "fail")
    headline, *traceback = str(raised.value).splitlines()
    assert headline == "ordinary crashed: KeyError: 'no such ticket'"
    assert 'File "app.py"' in traceback[1]


def test_only_what_the_author_seeded_repeats(box):
    """The later processes are the first one, rewound."""
    result = box.run("ordinary; ordinary; ordinary")
    lines = [line.split() for line in result.stdout.splitlines()]
    drawn = [first + second for first, second in zip(lines[0::4], lines[1::4], strict=True)]
    assert [len(set(values)) > 1 for values in zip(*drawn, strict=True)] == [True] * 8
    assert lines[2::4] == [[str(random.Random(5).random())] * 2] * 3


def test_clocks_start_with_the_process(box):
    result = box.run("ordinary")
    level, message, milliseconds = result.stderr.split()
    assert (level, message) == ("INFO", "started")
    assert 0 <= int(milliseconds) / 1000 <= float(result.stdout.split()[-1]) + 1 < 30
    assert float(result.stdout.split()[-1]) >= 0


def test_a_replay_draws_the_same_numbers(box, tmp_path):
    recorded = box.run("ordinary; ordinary; ordinary late-imports", record=tmp_path / "journal")
    assert recorded.exit_code == 0
    assert Sandbox.replay(tmp_path / "journal") == recorded
