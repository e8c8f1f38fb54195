"""The commands that describe files, against the real ones."""

import pytest

from support.gnu import scripts
from witbox import Limits, Sandbox

LS = r"""
    ls; ls -a; ls -A; ls -r d; ls -d d dlink; ls dlink; ls d/ a.txt hollow
    ls -R; ls -RL d dlink; ls -Ra d
    ls -go --time-style=long-iso a.txt; ls -go --time-style=iso a.txt; ls -go --full-time a.txt; \
        ls -go --time-style=+%s a.txt
    ls -t; ls -tr; ls -S a.txt b.log empty; ls -X; ls -v d; ls --sort=width; ls --group-directories-first
    ls -F; ls -p; ls --file-type; ls -goF link dlink broken; ls -F dlink
    ls -C; ls -x -w 30; ls -m -w 30; ls -C -w 40 -T0; COLUMNS=20 ls -C; ls --zero
    touch $'a\nb' $'t\tab' "it's" 'q"'; ls -b; ls -q; ls -Q; ls --quoting-style=shell-escape; \
        ls --quoting-style=shell-always
    touch x~; ls -B; ls -I '*.txt' -I 'd*'; ls --hide='*.log'; ls -A --hide='*.log'
    ls -go --block-size=K b.log; ls -go --block-size=1000 b.log
    ls --color=always -d d b.log; TERM=xterm ls --color=always -d d b.log link a.txt
    ls missing a.txt
    ls -L broken
    ls --dereference-command-line-symlink-to-dir -go dlink
    ls -go --time-style=posix-long-iso a.txt
    ls -LF
    ls ''
    ls -go d/sub; ls -goh d/sub; ls -go --si d/sub; ls -goL link; ls -go dlink; ls -goH dlink
    ls --quoting-style=locale a.txt
"""

STAT = r"""
    stat -c '%n %s %F %a %A %h %N' a.txt empty link broken 'two words'; stat -Lc '%F %s' link
    stat -c '%y|%Y|%.3Y|%x|%-6s|%06s|%#a|%f|%%' a.txt; stat --printf '%n\t%s\n' a.txt b.log
    stat a.txt | grep -E 'File|Modify'; stat -t a.txt | cut -d' ' -f1,2,4; stat -c %s - < a.txt
    stat missing
"""

DU = r"""
    du -b a.txt b.log; du -bc a.txt d/v9.c; du -ab d | sort; du -sb d; du -bS d | sort
    du --apparent-size -h d/sub/Big.bin b.log; du --apparent-size -BK b.log; \
        du --apparent-size --si b.log; du -m b.log
    du --inodes | sort; du --inodes -d1 | sort; du --inodes -s d d/sub; du --inodes -sL dlink; \
        du --inodes -sH dlink
    du -ab --exclude='*.c' d | sort; echo sub > list; du -ab -X list d | sort; du -ab -t 5000 d | sort; \
        du -ab -t -100 d | sort
    ln b.log twin; du -bc b.log twin; du -bcl b.log twin; du -b0 a.txt; du -b --time a.txt; \
        du -b --time --time-style=iso a.txt
    printf 'a.txt\0b.log\0' | du -bc --files0-from=-
    du -b missing a.txt
    du -sa
    du -b --time=atime a.txt
    du -sL .
    du -sc --inodes -h d
    DU_BLOCK_SIZE=100 du --apparent-size b.log
"""

TREE = r"""
    tree; tree -a d; tree -d; tree -L 1; tree -f d; tree -F; tree -i d; tree --noreport d hollow
    tree -P '*.c' --prune; tree -I 'sub|*.txt'; tree --dirsfirst; tree -r d; tree -v d; \
        tree --charset=ascii d
    tree -s d/sub | tail -4; tree -h d/sub | tail -4; tree -p d; tree -D d; tree -Q d
    tree missing
    tree hollow
    tree -o out d; cat out
    tree -P sub --matchdirs d
    tree -D --timefmt %Y d
"""

FILE = r"""
    file a.txt empty d link broken d/sub/é.txt; file -b --mime-type a.txt d; file -i d/sub/é.txt; \
        file -L link; file missing
    printf '#!/bin/sh\necho\n' > s; printf 'a\r\nb\r\n' > crlf; echo '{"a": 1}' > j; echo é > u; \
        printf 'a,b,c\n1,2,3\n4,5,6\n' > c; file s crlf j u c b.log
    tar cf t.tar a.txt; gzip -k a.txt; file t.tar; file -b --mime-type a.txt.gz; echo hello | file -
    file -s a.txt
"""


@pytest.mark.parametrize("script", scripts(LS))
def test_ls(on_tree, script):
    on_tree(script)


@pytest.mark.parametrize("script", scripts(STAT))
def test_stat(on_tree, script):
    on_tree(script)


@pytest.mark.parametrize("script", scripts(DU))
def test_du(on_tree, script):
    on_tree(script)


@pytest.mark.parametrize("script", scripts(TREE))
def test_tree(on_tree, script):
    on_tree(script, needs=["tree"])


@pytest.mark.parametrize("script", scripts(FILE))
def test_file(on_tree, script):
    on_tree(script, needs=["file"])


def test_du_counts_whole_blocks(box):
    result = box.run("echo x > one; head -c 4097 /dev/zero > two; : > none; du -c one two none")
    assert result.stdout == "4\tone\n8\ttwo\n0\tnone\n12\ttotal\n"


def test_df_shows_the_disk_limit_and_the_mounts(tmp_path):
    with Sandbox(limits=Limits(disk=8 << 20), mounts={"/data": tmp_path}) as box:
        used = int(box.run("df --output=used . | tail -1").stdout)
        result = box.run("head -c 2M /dev/zero > f; df -P; df -hT /data/.; df missing")
    rows = [line.split() for line in result.stdout.splitlines()]
    assert rows[0] == ["Filesystem", "1024-blocks", "Used", "Available", "Capacity", "Mounted", "on"]
    _, size, now_used, available, _, target = rows[1]
    assert (size, target) == ("8192", "/")
    assert int(now_used) + int(available) in (8192, 8193)  # Each is rounded up.
    assert 2048 <= int(now_used) - used < 2100
    assert [rows[-1][index] for index in (1, 2, 4, 6)] == ["witbox", "8.0M", "0", "/data"]
    assert (result.exit_code, result.stderr) == (1, "df: missing: No such file or directory\n")
