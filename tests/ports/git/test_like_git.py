"""Scripts that must print the same under the real git and under ours, hashes included."""

import random
from pathlib import Path

import pytest

SCRIPTS = {
    f"{file.stem}: {script.splitlines()[0].removeprefix('# ')}": script
    for file in sorted((Path(__file__).parent / "scripts").glob("*.txt"))
    for script in file.read_text().strip().split("\n\n")
}
LINES = ["", "", "}", "{", "def f():", "    pass", "    if x:", "        y()", "\treturn", "end", "a", "b"]


@pytest.mark.parametrize("name", SCRIPTS)
def test_script(like_git, name):
    like_git(SCRIPTS[name])


def some_lines(rng, count):
    return [rng.choice(LINES) if rng.random() < 0.7 else f"x{rng.randrange(400)}" for _ in range(count)]


def edited(rng, lines):
    lines = list(lines)
    for _ in range(rng.randint(1, 5)):
        at, size = rng.randint(0, len(lines)), rng.choice([1, 1, 2, 5, 25])
        copied = lines[max(at - size, 0) : at]
        lines[at : at + rng.choice([0, 0, 1, size])] = rng.choice([[], copied, some_lines(rng, size)])
    return lines


def versions(seed, count):
    """Files in a folder `base`, and two changed copies of each, in `ours` and `theirs`."""
    rng, files = random.Random(seed), {}
    for number in range(count):
        base = some_lines(rng, rng.choice([3, 20, 60, 150]))
        for folder, lines in {"base": base, "ours": edited(rng, base), "theirs": edited(rng, base)}.items():
            files[f"{folder}/f{number}"] = "\n".join(lines) + "\n" * (rng.random() < 0.9)
    return files


def test_random_edits_give_the_same_hunks_and_apply(like_git):
    script = """
        cp ../base/* .; save Base; cp ../ours/* .
        for option in '' -U0 --patience --histogram --no-indent-heuristic -w --stat; do t diff $option; done
        git diff > ../patch; git stash -q; t apply ../patch; t diff stash; save Ours
        for file in f1?; do t blame -s $file; done
    """
    like_git(script, versions(1, 120))


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_random_edits_merge_alike(like_git, style):
    script = f"""
        cp ../base/* .; save Base; git checkout -qb side; cp ../theirs/* .; save Theirs
        git checkout -q main; cp ../ours/* .; save Ours; t -c merge.conflictStyle={style} merge side; cat f*
    """
    like_git(script, versions(2, 100))


@pytest.mark.parametrize("seed", range(3))
def test_random_histories_are_drawn_and_walked_alike(like_git, seed):
    rng, lines = random.Random(seed), ["base; tree=$(git write-tree); c0=$(git rev-parse HEAD)"]
    for number in range(1, 45):
        parents = rng.sample(
            range(max(number - 9, 0), number), min(number, rng.choice([1, 1, 1, 2, 2, 3, 4]))
        )
        options = " ".join(f"-p $c{parent}" for parent in parents)
        lines.append(
            f"{rng.choice(['tick', 'tick', ':'])}; c{number}=$(git commit-tree {options} -m {number} $tree)"
        )
    lines.append("t log --graph --oneline $c44 $c43 $c41 $c30; t log --graph --date-order $c44 $c42")
    for _ in range(6):
        a, b = rng.sample(range(45), 2)
        lines.append(f"git merge-base --all $c{a} $c{b} | sort; t log --graph --format=%s $c{a}...$c{b}")
    like_git("\n".join(lines))
