"""Seeded random patterns, sed scripts and sort keys must give what the GNU tools give."""

import random
import shlex

import pytest

SUBJECTS = ["", "a", "ab", "abc", "aab", "b a", "abab c", "cab-ba", "bbb", "a.b", " ac", "ccabc"]


def pattern(rng, depth=0):
    def piece():
        atoms = ["a", "b", "c", "ab", ".", "[ab]", "[^a]", r"\w", r"\.", "[[:alpha:]]"]
        if not depth and rng.random() < 0.25:
            return f"({pattern(rng, depth + 1)})" + rng.choice(["", "", "*", "+", "?"])
        return rng.choice(atoms) + rng.choice(["", "", "", "*", "+", "?", "{2}", "{1,2}"])

    def branch():
        start, end = rng.choice(["", "", "", "^", r"\<"]), rng.choice(["", "", "", "$", r"\>"])
        body = "".join(piece() for _ in range(rng.randint(1, 3)))
        # glibc can loop for ever on a repeated group that may be empty.
        return rng.choice("abc") + body if depth else start + body + end

    return "|".join(branch() for _ in range(rng.choice([1, 1, 2, 3])))


def regex_command(rng):
    source = pattern(rng)
    if rng.random() < 0.5:
        return f"grep -E{rng.choice(['o', 'n', 'xc', 'wn', 'vc'])} {shlex.quote(source)} lines"
    basic = "".join("\\" + char if char in "(){}|+?" else char for char in source)
    return f"sed {shlex.quote(f's/{basic}/<&>/' + rng.choice(['', 'g', '2']))} lines"


def sed_command(rng):
    def instruction():
        address = rng.choice(
            ["", "", "2", "$", "/a/", "/b/,/c/", "3,5", "2~3", "/c/,+1", "0,/b/", "/ /,4", "4,~3"]
        )
        action = rng.choice(
            [*"pdnNGhHxgP=lz", "s/a/X/", "s/b/Y/gp", "y/ab/ba/", "{n;p}", "t", "T", "a A", "i I", "c C"]
        )
        return address + ("!" if address and rng.random() < 0.2 else "") + action

    script = " ".join(f"-e {shlex.quote(instruction())}" for _ in range(rng.randint(1, 4)))
    return f"sed {rng.choice(['', '-n', '-s'])} {script} lines {rng.choice(['', 'open'])}"


def sort_command(rng):
    def position():
        return str(rng.randint(1, 3)) + rng.choice(["", "", ".1", ".2"]) + rng.choice(["", "", "b", "r", "f"])

    def key():
        return f"-k{position()}{rng.choice(['', '', *'nVhg'])}" + rng.choice(["", f",{position()}"])

    flags = rng.sample(["-r", "-s", "-u", "-b", "-n", "-t,", "-f"], rng.randint(0, 2))
    return " ".join(["sort", *flags, *(key() for _ in range(rng.randint(0, 2))), "rows"])


def random_files(rng):
    cells = ["a", "B", "b", "10", "9", "-1", "1.5", "2K", "1.10", "", " ", ",", "\t", "  "]
    rows = [
        "".join(rng.choice(cells) + rng.choice(" ,") for _ in range(rng.randint(0, 4))) for _ in range(25)
    ]
    return {"lines": "\n".join(SUBJECTS) + "\n", "open": "ab\nc", "rows": "\n".join(rows) + "\n"}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("make_command", [regex_command, sed_command, sort_command])
def test_random_commands_agree_with_gnu(like_gnu, make_command, seed):
    rng = random.Random(seed)
    commands = [make_command(rng) for _ in range(40)]
    like_gnu("\n".join(f"echo {shlex.quote(command)}; {command}" for command in commands), random_files(rng))


def large_grep_command(rng):
    source = rng.choice(
        [pattern(rng), pattern(rng), "ab", "B a|cc", "é", "^$", "^^a", "b$^", r"(a)b\1", "a{70}|c"]
    )
    flags = rng.choice(["", "", "c", "v", "vc", "i", "iv", "x", "xv", "w", "wv", "H", "z"])
    return f"grep -E{flags} {shlex.quote(source)} {rng.choice(['lines', 'lines', 'wide'])} | md5sum"


def large_filter_command(rng):
    commands = [
        f"cut -d'{rng.choice(' ab')}' -f{rng.choice(['1', '2-', '1,3', '2 -s', '2 --complement'])}",
        f"sort | uniq {rng.choice(['', '-c', '-d', '-uc', '-ic'])}",
        f"sort {rng.choice(['-u', '-r', '-k2', '-s -ta -k2,2', '-u -k2,2r'])}",
        "sed "
        + " ".join(rng.sample(["-e s/ab/é/", "-e s/a//g", "-e /c/d", "-e '/b/!d'", "-e 's/b/\\n/'"], 2)),
        "sed -n /ab/p",
        f"awk {rng.choice(['', '-Fa'])} '{{print $3 \":\" $1}}'",
    ]
    return f"cat {rng.choice(['lines', 'wide'])} | {rng.choice(commands)} | md5sum"


@pytest.mark.parametrize(
    ("make_command", "count", "copies"), [(large_grep_command, 120, 1), (large_filter_command, 40, 30)]
)
def test_random_commands_agree_with_gnu_on_large_files(like_gnu, make_command, count, copies):
    """One copy is enough for grep to sift it, and thirty come in several blocks."""
    rng = random.Random(0)
    lines = [rng.choice(SUBJECTS) + rng.choice(["", "", " " * 40 + "A", *SUBJECTS]) for _ in range(1200)]
    files = {"lines": "\n".join([*lines * copies, ""]), "wide": "\n".join([*lines, "aéb", "É ab", "é"] * 2)}
    commands = [make_command(rng) for _ in range(count)]
    like_gnu("\n".join(f"echo {shlex.quote(command)}; {command}" for command in commands), files, ["gawk"])


def test_no_damaged_script_crashes_sed_or_grep(box):
    rng = random.Random(0)
    pieces = [*"sy/\\{}[]()*+?|^$&;!,~:#abdpq120\n =l", "[:", ":]", r"\(", r"\)", r"\{", r"\1", "s/a/", "é"]
    for _ in range(10):
        words = [shlex.quote("".join(rng.choices(pieces, k=rng.randint(1, 8)))) for _ in range(10)]
        result = box.run("\n".join(f"sed -Ee {word} /dev/null; grep -e {word} <<< a" for word in words))
        assert result.limit is None
        assert "Traceback" not in result.stderr
        assert "Warning" not in result.stderr
