"""What is measured, the data that it is measured on, and witbox's target for each."""

import json
import random
from typing import NamedTuple

CALLS = 1000
SUM_OF_CALLS = f"{sum(range(CALLS))}\n"


class Work(NamedTuple):
    title: str
    mode: str
    """`live` runs in an open sandbox, `fresh` opens one each time, and `once` starts a process each time.
    `calls` calls a function of the host, and `idle` weighs open sandboxes."""
    script: str
    rounds: int
    target: tuple[float, str] | None = None
    """At most this many times a peer's figure."""
    file: str | None = None
    """The name of its input, which the script finds in /tmp."""


TOP = "sort | uniq -c | sort -rn | head"
BULK = [
    Work("10 MB: sort, uniq -c, sort -rn, head", "live", f"cat /tmp/big.log | {TOP}", 3, file="big.log"),
    Work("The same after cut", "live", f"cut -d' ' -f3 /tmp/big.log | {TOP}", 3, file="big.log"),
    Work("10 MB: grep -c", "live", "grep -c timeout /tmp/big.log", 3, file="big.log"),
    Work(
        "10 MB: grep -E, wc -l",
        "live",
        "grep -E 'ERROR.*user[0-9]+7 ' /tmp/big.log | wc -l",
        3,
        file="big.log",
    ),
    Work(
        "5 MB: jq select and add",
        "live",
        """jq '[.[] | select(.state == "open") | .amount] | add' /tmp/big.json""",
        3,
        file="big.json",
    ),
]
BULK_TARGET = (2, "bashkit")
"""For the geometric mean. Each must also beat just-bash and amla."""

SMALL = [
    Work("echo hi in a live sandbox", "live", "echo hi", 301, (0.25, "native")),
    Work(
        "cat, grep, wc on 100 lines",
        "live",
        "cat /tmp/small.log | grep ERROR | wc -l",
        101,
        (1, "native"),
        "small.log",
    ),
    Work(
        "200 times echo, tr", "live", "for i in $(seq 200); do echo $i | tr 0-9 a-j; done", 3, (1, "native")
    ),
    Work(
        "10,000 turns of a while loop",
        "live",
        "i=0; s=0; while [ $i -lt 10000 ]; do s=$((s + i)); i=$((i + 1)); done; echo $s",
        3,
        (2, "native"),
    ),
    Work("1,000 function calls from a script", "calls", "", 3, (0.25, "amla")),
    Work("A new sandbox and its first result", "fresh", "echo hi", 41, (0.1, "amla")),
    Work("Process start to first result", "once", "echo hi", 5, (0.75, "amla")),
    Work("Private memory of an idle sandbox", "idle", "echo hi", 50),
]
IDLE_TARGET = 3 << 20


def write_inputs(folder):
    generator = random.Random(1)
    levels = ["INFO"] * 6 + ["WARN", "ERROR"]
    words = ["login", "logout", "timeout", "upload", "search", "export"]

    def skewed(count):
        """Small numbers are the commonest, so that the top of a tally has no ties to break."""
        return int(count * generator.random() ** 4)

    def line():
        level, word = generator.choice(levels), words[skewed(len(words))]
        return f"2026-01-{1 + skewed(28):02} {level} user{skewed(500)} {word} took={skewed(40)}ms\n"

    def order(number):
        state, tags = generator.choice(["open", "paid", "void"]), generator.sample(words, 2)
        return {"id": number, "state": state, "amount": generator.randrange(1000), "tags": tags}

    lines = [line() for _ in range(255_000)]
    (folder / "big.log").write_text("".join(lines))
    (folder / "small.log").write_text("".join(lines[:100]))
    (folder / "big.json").write_text(json.dumps([order(number) for number in range(67_000)]))
