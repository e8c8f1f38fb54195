import pytest

from witbox import Limits, Sandbox


@pytest.mark.parametrize(
    "script",
    [
        """awk 'BEGIN { for (text = "x"; ; text = text text); }'""",
        """jq -n 'try ("x" | until(false; . + .)) catch "caught"'""",
        "python -c 'bytearray(1 << 30)'",
        "python -c 'rows = []\nwhile True: rows.append([0] * 500)'",
        "sqlite3 :memory: 'select length(randomblob(900000000))'",
    ],
)
def test_running_out_of_memory_shows_as_the_limit(script):
    with Sandbox(limits=Limits(memory=64 << 20)) as box:
        assert box.run(script).limit == "memory"
        assert box.run("echo alive").stdout == "alive\n"
