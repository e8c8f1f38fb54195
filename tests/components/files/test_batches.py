"""`cp`, `du`, `grep` and `rm` hand a folder's files to the host in batches, and take the rest one by one."""

import pytest

from support.gnu import scripts

# More files than a batch holds, with some of each kind that a batch passes over.
TREE = {
    **{f"t/f{number:03}": f"line {number}\n" for number in range(150)},
    "t/f020/inner": "line 7\n",
    "t/f030": "line 7 in the middle\n" * 2_000,
    "t/f040": "line\n" * 250_000 + "line 7 at the end",
    "t/f050": "",
    "t/f060": b"line 7 \xff\0\n",
    "t/é \udcff": "line 7 é\n",
}
del TREE["t/f020"]
SETUP = (
    "chmod 751 t/f001; chmod 666 t/f002; ln t/f003 t/f140h; ln -s f004 t/f004s; touch -d 2020-01-01 t/f00?\n"
)


@pytest.mark.parametrize(
    "script",
    scripts(r"""
    umask 027; cp -r t c; diff -r t c && find c -printf '%p %m %y %n\n' | sort
    cp -a t c; diff -r t c && find c -printf '%p %m %y %n\n' | sort; stat -c %Y c/f00?
    mkdir -p c/t; echo old | tee c/t/f005 > c/t/f100; cp -r --update t c; cat c/t/f005 c/t/f101; \
        cp -r t c; diff -r t c/t
    du -ab t | grep -v 't$\|f020$' | sed 's/f140h/f003/' | sort; du -s --inodes --exclude='f1*' t
    grep -r 'line 7' t | sort | uniq -c; grep -rc line t | sort; grep -rL line --include='f0[0-5]*' t
    grep -rh 'line 7$' t > t/f071; echo $?; cat t/f071
    rm -r t/f020/.. ; rm -r t; ls -A
    """),
)
def test_like_gnu(like_gnu, script):
    like_gnu(SETUP + script, TREE)
