"""The commands that make, copy, move and remove files, against the real ones."""

import pytest

from support.gnu import scripts
from witbox import Sandbox

CP = r"""
    cp a.txt c; cp a.txt b.log hollow; cp -t hollow empty; cp -v link l; cat c l; ls -F . hollow
    cp -r d e; cp -r d e; cp -rT d f; cp -r d/. hollow; cp -r dlink g; cp -rL dlink h; cp -rH dlink i; \
        find e f hollow g h i -printf '%p %y\n' | sort
    ln d/v9.c d/twin; touch -hd @9 d link; cp -a d e; cp -p b.log p; cp -dp link l; \
        find e p l -printf '%p %y %n %m %T@\n' | sort
    cp -n a.txt empty; cp -u b.log a.txt; wc -c empty a.txt; cp -uv a.txt b.log; \
        echo n | cp -i a.txt empty; wc -c empty; echo y | cp -i a.txt empty; wc -c empty
    cp -bv a.txt empty; cp --backup=numbered a.txt empty; cp -b a.txt empty; cp -S .old a.txt b.log; ls
    cp -l a.txt h; cp -s a.txt s; cp -v --parents d/sub/Big.bin hollow; cp --attributes-only b.log t; \
        stat -c '%N %h %s %a' h s t
    cp --no-preserve=mode b.log m; cp b.log k; cp --remove-destination empty link; \
        stat -c '%n %a %F' m k link
    cp d e
    cp a.txt link
    cp a.txt b.log empty
    cp a.txt broken
    cp missing a.txt hollow; ls hollow
    cp -r d a.txt
    cp a.txt new/
    cp -r d d/sub
    cp a.txt d/../a.txt; cat a.txt
    mkdir x y; echo 1 > x/f; echo 2 > y/f; cp x/f y/f hollow; cat hollow/f
    cp a.txt a.txt hollow
    cp /dev/null a.txt; echo hi | cp /dev/stdin n; cp n /dev/stdout; wc -c a.txt
    cp --strip-trailing-slashes -r d/ e; ls e
    cp -rv d/sub/ e/ | sort; cp -a --parents d/sub hollow; stat -c %Y hollow/d
"""

MV = r"""
    mv a.txt c; mv -v c b.log hollow; mv -t hollow empty; mv d e; mv -T e f; mv link l; ls -RF
    mv -n a.txt empty; mv -u b.log a.txt; ls; mv -bv a.txt empty; echo n | mv -i b.log empty; ls
    mv d d/sub
    mv a.txt a.txt
    mv -T hollow d
    mv d a.txt
    mv missing x
    mv a.txt new/
    mv a.txt link; ls -F; cat link
"""

LINKS = r"""
    ln a.txt h; ln -sv d/v9.c; ln -sr a.txt d/sub/r; ln -sf b.log link; ln -sfn hollow dlink; \
        ln -st hollow ../a.txt; ln -sb x empty; \
        stat -c '%N %h' h v9.c d/sub/r link dlink hollow/* empty*
    ln -s a.txt empty
    ln d e
    ln -f a.txt a.txt; cat a.txt
    ln -f missing a.txt; cat a.txt
    link a.txt h; unlink a.txt; cat h; unlink d
    install -v a.txt i; install -Dm 600 a.txt x/y/z; install -dv p/q; install -pt hollow a.txt; \
        stat -c '%n %a' i x/y/z p/q; stat -c %Y hollow/a.txt
"""

REMOVING = r"""
    rm -v a.txt link; rm -f missing; rm -r dlink; rm -d hollow; rm -rv d | sort; ls
    rm d
    rm missing empty; ls
    rm -r .; ls
    rm -d d
    printf 'y\nn\n' | rm -i a.txt b.log; echo n | rm -rI d; ls
    rm -rf dlink/; ls . d
    rm --interactive=no a.txt; ls
    mkdir -pv x/y/z; mkdir -m 700 m; mkdir -p d; stat -c %a m x; rmdir -pv x/y/z; \
        rmdir --ignore-fail-on-non-empty d; ls
    mkdir d
    mkdir -p a.txt/x
    mkdir x/y
    rmdir d
"""

CHMOD = r"""
    chmod 600 a.txt; chmod -v u+x,g=u,o-r empty; chmod -c -x b.log; chmod -R go= d; chmod -R a+X d; \
        chmod --reference=a.txt .hidden; stat -c '%n %a' a.txt .hidden d d/*
    chmod +t hollow; chmod =r empty; chmod +w empty; chmod 640 link; stat -c %A hollow empty a.txt
    chmod u+q a.txt
    chmod 644 missing
    chmod --preserve-root -R u+w d
"""

MAKING = r"""
    truncate -s 5 a.txt; truncate -s +1K empty; truncate -s %1000 b.log; truncate -r a.txt n; \
        truncate -cs 1 none; wc -c a.txt empty b.log n
    mktemp fooXXXX | wc -c; mktemp -d -p d XXX.x | wc -c; mktemp -u --suffix=.c aXXX | wc -c; \
        stat -c %a foo* d/*.x; mktemp XX
    dd if=a.txt bs=2 skip=1 count=3 status=none; echo abcd | dd conv=ucase,swab status=noxfer 2>&1; \
        printf XY | dd of=a.txt bs=1 seek=4 conv=notrunc status=none; cat a.txt
    dd if=/dev/zero of=z bs=1K count=3 2>&1 | head -2; wc -c z; dd nope=1
"""

PATHS = r"""
    basename /a/b.c .c; basename -a a/ b//c / ''; basename -s .c x.c .c; dirname a /a a/b/ // a//b ''; \
        basename a b c
    readlink link broken; readlink a.txt; echo $?; { readlink -f dlink/../link broken; \
        readlink -m x/../y/z; readlink -e broken; } | sed "s|$PWD||"
    realpath --relative-to=d/sub a.txt dlink .; realpath --relative-base=d d/sub; \
        realpath -s --relative-to=. link; realpath -m --relative-to=. x/y; realpath x/y
    ln -s loop loop; realpath loop
"""


@pytest.mark.parametrize("script", scripts(CP))
def test_cp(on_tree, script):
    on_tree(script)


@pytest.mark.parametrize("script", scripts(MV))
def test_mv(on_tree, script):
    on_tree(script)


@pytest.mark.parametrize("script", scripts(LINKS))
def test_links(on_tree, script):
    on_tree(script)


@pytest.mark.parametrize("script", scripts(REMOVING))
def test_removing(on_tree, script):
    on_tree(script)


@pytest.mark.parametrize("script", scripts(CHMOD))
def test_chmod(on_tree, script):
    on_tree(script)


@pytest.mark.parametrize("script", scripts(MAKING))
def test_making(on_tree, script):
    on_tree(script)


@pytest.mark.parametrize("script", scripts(PATHS))
def test_paths(on_tree, script):
    on_tree(script)


def test_mv_carries_a_tree_to_another_mount(tmp_path):
    with Sandbox(mounts={"/out": {"path": str(tmp_path), "write": True}}) as box:
        result = box.run("mkdir -p d/e; echo hi > d/e/f; ln -s e/f d/l; touch -d @5 d/e/f; mv d /out; ls")
    assert (result.stdout, result.stderr) == ("", "")
    assert (tmp_path / "d/l").read_text() == "hi\n"
    assert (tmp_path / "d/e/f").stat().st_mtime == 5


def test_mv_keeps_the_source_if_it_cannot_arrive(tmp_path):
    with Sandbox(mounts={"/out": str(tmp_path)}) as box:
        result = box.run("echo hi > f; mv f /out || cat f")
    assert result.stdout == "hi\n"
    assert "Read-only file system" in result.stderr
