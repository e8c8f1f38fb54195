"""`diff`, `cmp` and `patch`, against the real ones."""

import random

import pytest

from support.gnu import scripts

DIFF = r"""
    seq 20 > o; seq 20 | sed '2d;9s/$/x/;18a\new' > n; touch -d @0 o n; \
        for f in '' -u -U1 -c -C0 -e -n -y '-y -W30 --suppress-common-lines' -q '-D X' \
        '-u --color=always' '-u -L a -L b' -uT; do diff $f o n; done
    printf 'a  b\nC\n\nd \r\n' > o; printf 'a b\nc\nd\n' > n; \
        for f in -i -b -w -B -Z -iwB --strip-trailing-cr '-I ^$'; do diff $f o n; echo $?; done
    printf a > o; echo a > n; diff o n; diff -s a.txt link; diff d/sub/Big.bin a.txt; \
        echo one | diff - a.txt; diff --from-file=o n empty
    cp -a d e; echo x >> e/v9.c; rm e/v10.c; mkdir e/new; echo y > e/new/f; touch -d @0 e/v9.c e/new/f; \
        diff d e; diff -rq d e; diff -ruN d e; diff -r -x '*.c' d e; diff d/v9.c e
    diff --old-line-format='-%L' --new-line-format='+%dn %L' --unchanged-line-format= a.txt 'two words'; \
        diff --changed-group-format='%<' --unchanged-group-format= a.txt empty
    diff a.txt missing
    diff a.txt
    diff --speed-large-files a.txt empty; diff -H a.txt empty
    cmp a.txt link; cmp a.txt 'two words'; cmp -l a.txt 'two words'; cmp -b a.txt b.log; \
        cmp -s a.txt b.log; echo $?; cmp -n1 -i 0:6 a.txt a.txt; head -2 a.txt | cmp - a.txt
    cmp a.txt missing
"""

PATCH = r"""
    seq 20 > o; seq 20 | sed '2d;15s/$/x/' > n; for f in -u -c ''; do cp o w; diff $f o n > p; \
        patch w p; cmp w n; patch -R w < p; cmp w o; done
    seq 20 > o; sed 10d o | diff -u o - > p; { echo 0; sed s/^7/x/ o; } > w; patch w p; cat w; ls w*
    seq 20 > o; sed 10d o | diff -u -L o -L o o - > p; seq 30 50 > o; patch < p; echo $?; cat o.rej
    seq 9 > o; sed 5d o | diff -u o - > p; patch --dry-run o p; patch -o out o p; patch -b o p; \
        patch -N o p; echo $?; ls o*
    cp -r d e; rm e/v9.c; echo new > e/sub/n; echo x >> e/v10.c; diff -ruN d e > p; patch -d d -p1 < p; \
        diff -r d e
    printf 'diff --git a/a.txt b/c.txt\nrename from a.txt\nrename to c.txt\n' | patch -p1; ls
    printf 'diff --git a/empty b/empty\nold mode 100644\nnew mode 100755\n' | patch -p1; ls -F
    sed 2d a.txt | diff -u a.txt - > p; patch -V never -b a.txt p; cat a.txt a.txt.orig
"""


@pytest.mark.parametrize("script", scripts(DIFF))
def test_diff(on_tree, script):
    on_tree(script)


@pytest.mark.parametrize("script", scripts(PATCH))
def test_patch(on_tree, script):
    on_tree(script, needs=["patch"])


def edited_pairs(count):
    """Files with many repeated lines, where several answers are equally short."""
    rng, files = random.Random(0), {}
    for number in range(count):
        lines = [rng.choice("abcde") for _ in range(rng.randrange(25))]
        files[f"old/{number}"] = "".join(f"{line}\n" for line in lines)
        for _ in range(rng.randint(1, 4)):
            at = rng.randint(0, len(lines))
            lines[at : at + rng.randrange(3)] = rng.choices("abcxy", k=rng.randrange(3))
        files[f"new/{number}"] = "\n".join(lines) + rng.choice(["\n", "\n", ""])
    return files


@pytest.mark.parametrize("form", ["", "-u", "-C1", "-U0"])
def test_random_edits_give_gnus_diff(like_gnu, form):
    like_gnu(
        f"touch -d @9 old/* new/*; diff -r {form} old new | grep -v '^\\*\\*\\* old\\|^--- new'",
        edited_pairs(100),
    )


@pytest.mark.parametrize("form", ["-u", "-c", "-U0"])
def test_patch_applies_and_undoes_random_edits(box, form):
    for name, text in edited_pairs(100).items():
        box.write(f"/workspace/{name}", text.encode())
    result = box.run(f"""
        diff -r {form} old new > changes; cp -r old work
        patch -fs -d work -p1 < changes && diff -r work new &&
        patch -fs -d work -p1 -R < changes && diff -r work old
    """)
    assert (result.stdout, result.stderr, result.exit_code) == ("", "", 0)
