import pytest

from support.gnu import scripts

SCRIPTS = r"""
    sleep 9 > /dev/null & sleep 0.5; ps -p $! -o comm=; ps -o args= -o ppid= -p $! | sed "s/ *$$/ x/"; kill $!
    sleep 9 > /dev/null & kill $!; wait; ps -p $! | tr -s ' '; ps -p $! > /dev/null
    for how in -e -ef ax aux '-o pid,user,etime,cmd'; do ps $how | sed -n 1p | tr -s ' '; done
    sleep 8 >&- & a=$!; sleep 9 >&- & sleep 0.5; ps --no-headers -p $a,$! -o args --sort=-args; kill $a $!
    ps -o nonsense; echo $?; ps -p x; echo $?
"""


@pytest.mark.parametrize("script", scripts(SCRIPTS))
def test_like_procps(like_gnu, script):
    like_gnu(script, needs=["ps"])


def test_it_lists_the_sandbox_and_nothing_else(box):
    box.run("sleep 20 > /dev/null 2>&1 &")
    lines = box.run("sleep 0.5; ps -e -o args=; ps -C sleep -o %cpu,rss").stdout.splitlines()
    assert sorted(line.split()[0] for line in lines[:-2]) == ["ps", "sh", "sleep"]
    assert lines[-1].split() == ["-", "-"]
