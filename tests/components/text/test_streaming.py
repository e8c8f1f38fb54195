"""Filters pass their input on as it comes, and hold little of it."""

import pytest

from witbox import Limits, Sandbox

LINE = "e" * 999
SIZE = 100_000_000


@pytest.mark.parametrize(
    "stage", ["cat", "cut -c1-", "grep e", "sed s/x/y/", "tr x y", "uniq", "tee", "rev | rev"]
)
def test_a_line_is_passed_on_before_the_next_arrives(box, stage):
    producer = "{ echo ready; until [ -e seen ]; do sleep 0.01; done; }"
    result = box.run(f"{producer} | {stage} | {{ head -1; touch seen; }}", timeout=20)
    assert (result.stdout, result.exit_code) == ("ready\n", 0)


@pytest.mark.parametrize(
    ("stage", "size"),
    [
        ("cut -c-99", SIZE // 10),
        ("grep e", SIZE),
        ("sed s/e/x/", SIZE),
        ("uniq", 1000),
        ("tail -n2", 2000),
    ],
)
def test_more_passes_through_than_the_memory_could_hold(stage, size):
    with Sandbox(limits=Limits(memory=96_000_000, timeout=120)) as box:
        result = box.run(f"yes {LINE} | head -c {SIZE} | {stage} | wc -c")
    assert (result.stdout, result.limit) == (f"{size}\n", None)
