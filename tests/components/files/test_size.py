"""Files that are larger than the memory, and trees that are deeper than a stack."""

import pytest

from witbox import Limits, Sandbox

SIZE = 48 << 20
DEPTH = 1000


def test_large_files_stream_through_a_memory_that_cannot_hold_them():
    steps = [
        f"truncate -s {SIZE} a; cp a b",
        "cmp a b",
        "gzip -1 b; gunzip b",
        "tar cf t b; rm b; tar xf t",
        "zip -q1m z b; unzip -q z",
        "cmp a b",
    ]
    with Sandbox(limits=Limits(memory=SIZE, timeout=120)) as box:
        for step in steps:
            result = box.run(f"set -e; {step}")
            assert (result.exit_code, result.limit, result.stderr) == (0, None, ""), step


@pytest.fixture(scope="module")
def deep():
    with Sandbox(limits=Limits(timeout=120)) as box:
        assert box.run(f"mkdir -p t{'/d' * DEPTH} && echo end > t{'/d' * DEPTH}/f").exit_code == 0
        yield box


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("find t -type f -printf %d", DEPTH + 1),
        ("ls -R t | grep -c :", DEPTH + 1),
        ("du -s --inodes t | cut -f1", DEPTH + 2),
        ("cp -r t u && rm -rv u | wc -l", DEPTH + 2),
        ("tar c --exclude='*.o' t | tar x -C /tmp && find /tmp/t | wc -l", DEPTH + 2),
    ],
)
def test_a_deep_tree(deep, script, expected):
    result = deep.run(script)
    assert (result.stdout.strip(), result.stderr) == (str(expected), "")
