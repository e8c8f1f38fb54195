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


def on_log(title, script, file, target=None):
    return Work(f"{file}: {title}", "live", script.replace("LOG", f"/tmp/{file}"), 3, target, file)


TOP = "sort | uniq -c | sort -rn | head"
JQ = Work(
    "5 MB: jq select and add",
    "live",
    """jq '[.[] | select(.state == "open") | .amount] | add' /tmp/big.json""",
    3,
    file="big.json",
)


def bulk_jobs(file, pattern):
    return [
        on_log("sort, uniq -c, sort -rn, head", f"cat LOG | {TOP}", file),
        on_log("the same after cut", f"cut -d' ' -f3 LOG | {TOP}", file),
        on_log("grep -c", "grep -c timeout LOG", file),
        on_log("grep -E, wc -l", f"grep -E '{pattern}' LOG | wc -l", file, (1.5, "bashkit")),
        JQ,
    ]


BULK = {
    "events.log": bulk_jobs("events.log", "ERROR.*user[0-9]+7 "),
    "access.log": bulk_jobs("access.log", "ERROR.*items/[0-9]+5 "),
}
"""The five bulk jobs, on each of two logs of 10 MB."""
BULK_TARGET = (1, "bashkit")
"""For the geometric mean of each five. Each job must also beat just-bash and amla."""

FILTERS = [
    on_log(title, script, "access.log", (3, "native"))
    for title, script in {
        "awk group-by": "awk '{n[$3]++; ms[$3] += $7} END {for (k in n) print k, n[k], ms[k]}' LOG | sort",
        "sed s/// of a word": "sed 's/items/things/' LOG | tail -n 3",
        "sed s/// of a pattern": r"sed -E 's,items/([0-9]+),item=\1,' LOG | tail -n 3",
        "sort -t -k -n": "sort -t' ' -k7,7 -n LOG | tail -n 3",
        "md5sum": "md5sum < LOG",
    }.items()
]

# The round that makes the tree is the one that isn't timed.
TREE = Work(
    "2,000 files: cp -r, du, grep -r, rm -r",
    "live",
    """cd /tmp/
    [ -d tree ] || for folder in $(seq 20); do
        mkdir -p tree/$folder; for file in $(seq 100); do echo "file $file" > tree/$folder/$file; done
    done
    cp -r tree copy; du -s copy | cut -f2; grep -r 'file 7' copy | wc -l; rm -r copy""",
    3,
    (4, "native"),
    "small.log",
)

SMALL = [
    Work("echo hi in a live sandbox", "live", "echo hi", 301, (0.25, "native")),
    Work(
        "cat, grep, wc on 100 lines",
        "live",
        "cat /tmp/small.log | grep ERROR | wc -l",
        101,
        (0.8, "native"),
        "small.log",
    ),
    Work(
        "200 times echo, tr", "live", "for i in $(seq 200); do echo $i | tr 0-9 a-j; done", 3, (0.8, "native")
    ),
    Work(
        "10,000 turns of a while loop",
        "live",
        "i=0; s=0; while [ $i -lt 10000 ]; do s=$((s + i)); i=$((i + 1)); done; echo $s",
        3,
        (1.3, "native"),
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

    def request(number):
        """Longer lines, nearly all different, though most fields have few values."""
        level, word = generator.choice(levels), words[skewed(len(words))]
        when = f"2026-01-{1 + number // 4500:02}T{number // 60 % 24:02}:{number % 60:02}:00Z"
        what = f"{generator.choice(['GET', 'GET', 'POST'])} /api/v1/items/{generator.randrange(1000)}"
        outcome = f"{generator.choice([200, 200, 200, 404, 500])} {generator.randrange(900)}"
        return f"{when} {level} 10.0.0.{skewed(20)} {what} {outcome} curl/8.5 {word}\n"

    lines = [line() for _ in range(255_000)]
    (folder / "events.log").write_text("".join(lines))
    (folder / "small.log").write_text("".join(lines[:100]))
    (folder / "big.json").write_text(json.dumps([order(number) for number in range(67_000)]))
    (folder / "access.log").write_text("".join(map(request, range(120_000))))
