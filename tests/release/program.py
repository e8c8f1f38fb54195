"""A user's program, written against the release. Run as a script, it saves each kind of state."""

import json
from pathlib import Path

from witbox import Limits, Param, Rule, Sandbox, Suspend

SCRIPT = """
printf 'b a b\\n' > words; shout commonest --path /workspace/words
pay --amount 5 | tr a-z A-Z; date +%N & echo $RANDOM & wait
python -c 'import random, sqlite3; print(random.random(), *sqlite3.connect("a.db").execute("select 6 * 7"))'
cat /data/note
"""


def later(call):
    raise Suspend


def options(receipts, approve=later):
    """Every option that the release has."""

    def pay(amount: int) -> str:
        receipts.append(amount)
        return f"paid {amount}"

    return {
        "functions": {"pay": pay},
        "rules": {"pay": Rule(total={"amount": 200}, approve=Param("amount") > 50)},
        "approve": approve,
        "grants": {"std:python": {"files": "write"}},
        "links": {},
        "commands": {"louder": "acme:shout"},
        "keep": ["acme:words"],
        "secrets": {"TOKEN": "not in any file"},
        "mounts": {"/data": "data", "/src": {"path": "src", "copy": True}},
        "env": {"WHO": "ada"},
        "cwd": "/workspace",
        "limits": Limits(timeout=300),
        "audit": "audit.jsonl",
        "seed": None,
    }


if __name__ == "__main__":
    with Sandbox.from_file(**options([])) as box:
        recorded = box.run(SCRIPT, record="run.db")
        assert recorded.exit_code == 0, recorded.stderr
        box.run("mkdir in; cd in; n=(4 2); f() { echo f$1; }; ln -s ../words link; echo new > /src/file")
        box.snapshot("state.db")
        assert box.run("pay --amount 10; pay --amount 90 > big; cat big", record="suspended.db").suspended
    Path("recorded.json").write_text(json.dumps(recorded.stdout))
