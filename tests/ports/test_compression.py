# ruff: noqa: E501, F401, F811
import random
import subprocess

import pytest

from support.gnu import ENVIRONMENT, like_real, scripts
from witbox import Sandbox

FILES = {"a": "alpha\n" * 500, "empty": "", "d/b": "beta\n", "d/e/c": "gamma\n"}
FORMATS = {
    "xz": ("unxz", "xzcat", "xz"),
    "bzip2": ("bunzip2", "bzcat", "bz2"),
    "zstd": ("unzstd", "zstdcat", "zst"),
}

# $Z compresses, $UN decompresses, $CAT prints, and $X is the suffix.
EACH = r"""
chmod 640 a; touch -d 2020-01-02 a empty; $Z -q a empty; ls; stat -c '%a %y' a.$X; rm -f a empty; $UN -q *.$X; ls; stat -c '%a %y %s' a empty
$Z -qk a; ls; $Z -qk a; echo $?; $Z -qkf -1 a; $Z -qt a.$X; echo $?; $Z -dc a.$X | wc; $CAT < a.$X | wc
{ $Z < d/b; $Z -c -9 d/e/c empty; } | $Z -d; $Z -dcf d/b; seq 300000 | $Z -1 | $CAT | md5sum
$Z missing; echo $?; $Z d; echo $?; ln -s a link; $Z link; echo $?; $Z --no-such-flag; echo $?; ls
$Z -d < a; echo $?; $Z -d < empty; echo $?; cp a fake.$X; $Z -d fake.$X; echo $?; $Z -t fake.$X; echo $?; ls
seq 9000 | $Z | head -c 300 > cut.$X; $Z -d cut.$X; echo $?; ls; { $Z < d/b; echo trailing garbage; } | $Z -d > /dev/null; echo $?
$Z -c a > odd; $Z -d odd; echo $?; cp odd.out x.$X 2> /dev/null; ls
tar -c -I $Z -f t d; $CAT t | tar t | sort; tar caf t.tar.$X d; $Z -qt t.tar.$X; rm -r d; tar xf t.tar.$X; cat d/e/c
tar c d | $Z > t; cat t | tar t; echo $?; tar rf t a; echo $?; head -c 40 t > cut; tar tf cut; echo $?
"""
OTHERS = r"""
for flag in -J -j --zstd; do tar -c $flag d | tar -x $flag -O d/b; tar -c $flag -f t a; tar -tf t; tar -tv $flag -f a; echo $?; done; touch BZh; tar cf t BZh; tar tf t; tar -cJjf t a
xz -c a | md5sum; xz -0e -T1 -C sha256 < a | md5sum; bzip2 -c a | md5sum; xz -F lzma a; unxz a.lzma; xz -S .s a; ls; xz -9 < empty | xz -d
{ xz < d/b; head -c 8 /dev/zero; xz < d/b; } | xzcat; tar -I 'xz -1 -T0' -cf t.txz d; unxz t.txz; ls
zstd -q -19 a -o out; zstd -qd out -o back; cmp a back; zstd -q -o piped < a; zstdcat piped | wc -c; zstd -q --rm a; zstd -qr d; find . -type f | sort
zstd -q --fast=3 --no-check -T0 -c a | unzstd | wc; zstd -q --long --ultra -22 -c a | zstd -d --long=28 | wc; zstd -q a -o /dev/null; zstd -qf a -o a; wc a
"""


@pytest.fixture(scope="module")
def box():
    with Sandbox(["ports:compression"], env=ENVIRONMENT) as sandbox:
        yield sandbox


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("script", scripts(EACH))
def test_each_is_like_the_real_one(like_real, box, name, script):
    like_real(box, "Z={} UN={} CAT={} X={}; ".format(name, *FORMATS[name]) + script, FILES, [name])


@pytest.mark.parametrize("script", scripts(OTHERS))
def test_their_own_options_and_tar(like_real, box, script):
    like_real(box, script, FILES, FORMATS)


@pytest.mark.parametrize("name", FORMATS)
def test_the_real_one_reads_and_writes_the_same_format(box, program, name):
    def real(flag, data):
        return subprocess.run([program(name), flag], input=data, capture_output=True, check=True).stdout

    data = random.Random(0).randbytes(100_000) * 4
    box.write("/tmp/theirs", real("-9", data))
    assert box.run(f"{name} -d < /tmp/theirs | {name} > /tmp/ours").exit_code == 0
    assert real("-d", box.read("/tmp/ours")) == data
