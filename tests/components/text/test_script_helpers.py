"""The small commands that scripts assume."""

import uuid

import pytest

from support.gnu import scripts

GETOPT = r"""
    eval set -- "$(getopt -o v --long out: -- --out r.txt -v in.txt)"; printf '<%s>' "$@"
    getopt -o ab:c:: -l all,bee:,cee:: -- -ab1 x -c -c2 -b "it's" --al --bee=1 --bee '' --cee --cee=3 - -- -a
    getopt -n prog -o ab: -l one,only,two: -- -x -ay --on --none --one=1 --two 2>&1; getopt -o b: -- -b 2>&1
    getopt -o +a -- -a x -a; getopt -o -a -- x -a y; POSIXLY_CORRECT=1 getopt -o a -- x -a; getopt -o '' --
    getopt ab: -a x -b 'y z'; getopt -u -o a -- 'p q' -a; getopt -l long -- a -a --long
    getopt -a -o vx -l verbose,out: -- -verb -v -vx -out f -out=g; getopt -a -o v -- -zed
    getopt -T; echo $?; getopt -q -o a -- -b; echo $?; getopt -Q -o a -- -a; getopt -o :a -- -b
    getopt
"""
SHASUM = r"""
    shasum words open; shasum -a 256 < words; shasum -a512 -b open; shasum --tag -a 384 ten
    { shasum words; shasum -a 256 ten; shasum -a 224 --tag open; } > sums; shasum -c sums; shasum -c -q sums
    shasum -a 256 ten > sums; echo >> ten; shasum -s -c sums; echo $?; shasum -a 256 -c sums
    shasum -a 7 ten || echo refused; shasum missing || echo failed
"""
ZGREP = r"""
    gzip words ten; zgrep -n pear words.gz; zgrep -c 1 ten.gz runs; zgrep -il APPLE words.gz ten.gz
    gzip -k ten; zgrep -h -e 9 ten.gz ten; zegrep '^(2|3)' < ten.gz; zfgrep -q . ten.gz
    gzip ten; zgrep 10 ten; zgrep 10 missing
    seq 9000 | gzip | head -c 999 > cut.gz; zgrep none cut.gz
"""
LINE_ENDINGS = r"""
    printf '\xef\xbb\xbfa\r\nb\rc\n\r\nd\r' > f; chmod 750 f; dos2unix f; od -c f; stat -c %a f; \
        unix2dos -q f; od -c f
    printf '\xef\xbb\xbfa\r\nb\n' > f; dos2unix -b < f | od -c; unix2dos < f | od -c; unix2dos -r < f | od -c
    unix2dos -m -n open new ten other 2>&1; od -c new; cat open; dos2unix -n open || echo refused
    touch -d 2020-01-02 ten; unix2dos -q -k ten; date -r ten +%F; dos2unix -i ten open binary; \
        dos2unix -ic ten open; dos2unix -idu ten; unix2dos -ic ten open
    cp binary f; unix2dos f tree; echo $?; cmp f binary; unix2dos -q -f f; wc -c f
    ln -s ten link; unix2dos link; wc -c ten; unix2dos -F link; wc -c ten; readlink link
    printf '\xff\xfe\xe9\0\r\0\n\0' | dos2unix; dos2unix missing || echo failed
    { printf x; yes $'\r' | head -300000; } > f; dos2unix -q f; wc -c f
"""


@pytest.mark.parametrize("script", scripts(GETOPT + SHASUM + ZGREP + LINE_ENDINGS))
def test_like_the_real_ones(like_gnu, samples, script):
    like_gnu(script, samples, needs=["getopt", "shasum", "zgrep", "dos2unix"])


def test_uuids_are_new_in_every_process(box):
    made = list(map(uuid.UUID, box.run("uuidgen; uuidgen -r; uuidgen -t; uuidgen -t -C 2").stdout.split()))
    assert [one.version for one in made] == [4, 4, 1, 1, 1]
    assert len(set(made)) == 5


def test_uuids_from_names(box):
    result = box.run("uuidgen --sha1 -n @dns -N é.test; uuidgen -m -x -n @url -N 6162; uuidgen -s -N a")
    wanted = [uuid.uuid5(uuid.NAMESPACE_DNS, "é.test"), uuid.uuid3(uuid.NAMESPACE_URL, "ab")]
    assert (result.stdout.split(), result.exit_code) == (list(map(str, wanted)), 1)
