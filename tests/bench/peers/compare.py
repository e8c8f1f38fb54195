"""witbox beside native bash and other sandboxes, as a Markdown table. Run it with `make bench`.

Each output is checked against native bash's. Words as arguments pick the rows whose titles have them.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import chain
from pathlib import Path

from workloads import BULK, BULK_TARGET, CALLS, FILTERS, IDLE_TARGET, SMALL, SUM_OF_CALLS, TREE, write_inputs

HERE = Path(__file__).parent
CONTENDERS = ("witbox", "native", "bashkit", "just-bash", "amla")
PATIENCE = 300
TURNS = 3


def command(contender, work, folder):
    if (contender, work.mode) == ("native", "once"):
        return ["bash", "-c", """printf '{"output": "%s\\\\n"}' "$(""" + work.script + ')"']
    file = work.file and str(folder / work.file)
    job = json.dumps(
        {"mode": work.mode, "script": work.script, "rounds": work.rounds, "file": file, "calls": CALLS}
    )
    if contender == "just-bash":
        return ["node", "--expose-gc", HERE / "just_bash.mjs", job]
    return [sys.executable, HERE / "worker.py", contender, job]


def attempt(arguments):
    """The worker's report, with its whole time as the figure if it gives none."""
    started = time.perf_counter()
    done = subprocess.run(arguments, capture_output=True, check=True, timeout=PATIENCE)
    elapsed, report = time.perf_counter() - started, json.loads(done.stdout)
    return report["output"], report.get("figures") or [elapsed]


def measure(contender, work, folder, expected):
    """Its figures, or a word for why there are none."""
    if contender == "native" and work.mode in ("calls", "fresh", "idle"):
        return ""
    arguments = command(contender, work, folder)
    try:
        reports = [attempt(arguments) for _ in range(work.rounds if work.mode == "once" else 1)]
    except subprocess.CalledProcessError:
        return "failed"
    except subprocess.TimeoutExpired:
        return "too slow"
    for output, _ in reports:
        if output.split() != expected.split():  # `uniq -c` is padded in several ways.
            return "wrong" if output else "no output"
    return [figure for _, figures in reports for figure in figures]


def medians(contenders, work, folder):
    """Contenders take turns, so that a machine whose speed drifts treats them alike."""
    expected = expected_output(work, folder)
    found = {contender: [] if contender in contenders else "" for contender in CONTENDERS}
    for _ in range(TURNS):
        for contender, earlier in found.items():
            if not isinstance(earlier, str):
                later = measure(contender, work, folder, expected)
                found[contender] = later if isinstance(later, str) else earlier + later
    return {name: each if isinstance(each, str) else statistics.median(each) for name, each in found.items()}


def expected_output(work, folder):
    if work.mode == "calls":
        return SUM_OF_CALLS
    return attempt(command("native", work._replace(mode="live", rounds=1), folder))[0]


def shown(figure, work):
    if isinstance(figure, str):
        return figure
    if work.mode == "idle":
        return f"{figure / 2**20:.2f} MB"
    return f"{figure * 1000:,.{0 if figure >= 0.1 else 1 if figure >= 0.001 else 2}f}"


def ratio(row, peer):
    return None if isinstance(row["witbox"], str) or isinstance(row[peer], str) else row["witbox"] / row[peer]


def verdict(figure, most, unit):
    if figure is None:
        return "not measured"
    return f"{figure:.2f}{unit}, {'within' if figure <= most else '**over**'} {most:g}"


def judged(work, row):
    if work.target:
        most, peer = work.target
        return verdict(ratio(row, peer), most, f"x {peer}")
    if isinstance(row["witbox"], str):
        return "not measured"
    if work.mode == "idle":
        return verdict(row["witbox"] / 2**20, IDLE_TARGET / 2**20, " MB")
    slower = [f", **slower** than {peer}" for peer in ("just-bash", "amla") if (ratio(row, peer) or 0) >= 1]
    against = ratio(row, BULK_TARGET[1])
    return (f"{against:.2f}x {BULK_TARGET[1]}" if against else "") + "".join(slower)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--only", nargs="+", choices=CONTENDERS, default=CONTENDERS)
    args = parser.parse_args()
    # With an empty cache, the first rows would run on the quick compiler's code.
    subprocess.run([sys.executable, "-c", "import witbox; witbox.Prepared().compile()"], check=True)
    print(
        f"| Work (ms) | {' | '.join(CONTENDERS)} | Against the target |\n|{' --- |' * (len(CONTENDERS) + 2)}"
    )
    rows = {}
    with tempfile.TemporaryDirectory() as name:
        write_inputs(folder := Path(name))
        for work in dict.fromkeys(chain(*BULK.values(), FILTERS, [TREE], SMALL)):
            if args.words and not any(word in work.title for word in args.words):
                continue
            row = rows[work] = medians(args.only, work, folder)
            cells = " | ".join(shown(figure, work) for figure in row.values())
            print(f"| {work.title} | {cells} | {judged(work, row)} |", flush=True)
    most, peer = BULK_TARGET
    for file, jobs in BULK.items():
        if all(ratios := [work in rows and ratio(rows[work], peer) for work in jobs]):
            mean = verdict(statistics.geometric_mean(ratios), most, f"x {peer}")
            print(f"\nThe four bulk jobs on {file} and jq, as a geometric mean: {mean}.")
    return any(isinstance(row["witbox"], str) for row in rows.values() if "witbox" in args.only)


if __name__ == "__main__":
    sys.exit(main())
