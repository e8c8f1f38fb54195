"""`gzip`, `tar`, `zip` and `unzip`, against the real ones."""

import pytest

from support.gnu import scripts

GZIP = r"""
    gzip a.txt; ls; zcat a.txt.gz; gunzip a.txt; stat -c '%n %Y' a.txt; gzip -k9 b.log; \
        stat -c %a b.log.gz; gzip -t b.log.gz; gzip -l b.log.gz
    gzip -r d; find d | sort; gunzip -r d; find d | sort; gzip -S .z empty; gunzip -S .z empty.z; ls
    { echo a | gzip; echo b | gzip -1; } | zcat; zcat -f a.txt; gzip -c a.txt empty | gzip -d; \
        gzip -n < a.txt | od -An -tx1
    gzip a.txt; mv a.txt.gz x.gz; gunzip -N x.gz; ls; tar czf t.tgz a.txt; gunzip t.tgz; ls t.*
    gzip -k a.txt; gzip a.txt
    gzip d
    gzip link
    gunzip a.txt
    zcat < a.txt
    gzip -c d/sub/Big.bin | head -c 100 > cut.gz; gunzip cut.gz; echo $?; ls
    { gzip < a.txt; echo junk; } | zcat
    gzip -q d; echo $?; gunzip -q a.txt
    zcat < empty; echo $?; zcat -f < empty
"""

TAR = r"""
    tar --sort=name -cvf t d link; tar tf t; tar -xvf t -C hollow; diff -r d hollow/d; \
        find hollow -mindepth 1 -printf '%p %y %m %T@ %l\n' | sort
    ln a.txt twin; tar --sort=name --owner=me:7 --group=us:8 -czf t a.txt twin link d; tar tvf t; \
        tar tvf t --numeric-owner --full-time a.txt
    tar --sort=name -cf t d a.txt; tar tf t d/sub; tar tf t --wildcards '*.c'; tar tf t --exclude=sub; \
        tar xOf t a.txt; tar tf t --no-anchored v9.c
    tar cf t d; tar xf t -C hollow --strip-components=2; ls hollow; \
        tar xf t --transform 's/^d/e/;s/\.c$/.h/'; ls e
    tar c --exclude='*.c' -C d . | tar t | sort; echo a.txt | tar cT - | tar t; \
        printf 'two words\0' | tar c --null -T - | tar t; tar c --no-recursion d | tar t; \
        tar ch dlink | tar t | sort
    tar cf t a.txt; tar rf t b.log; tar uf t a.txt empty; tar tf t; tar --delete -f t b.log; tar tf t
    tar cf t a.txt; echo new > a.txt; tar xf t --skip-old-files; cat a.txt; tar xkf t; echo $?; \
        tar xf t; cat a.txt
    tar caf t.tgz --remove-files d; ls; zcat t.tgz | tar t | sort
    tar cf t a.txt missing; echo $?; tar tf t; tar tf t nope
    cd d; tar c ../a.txt | tar t
    tar tf a.txt
    tar xf missing
    tar cf t
    tar -f t
    tar cf t a.txt b.log; tar df t; echo $?; echo more >> a.txt; tar --compare -f t
    tar cf t a.txt; tar cf u b.log; tar Af t u; tar tf t
    tar cf t.tar d/v9.c a.txt; tar xf t.tar --one-top-level; find t | sort; \
        tar xf t.tar --one-top-level=x; find x | sort
    tar -I gzip -cf t a.txt; tar tzf t; tar --use-compress-program='gzip -9' -cf t a.txt; tar tf t
    touch x~; tar c --exclude-backups x~ a.txt | tar t; tar c -N 2020-06-01 a.txt | tar t
    echo a.txt | tar c --verbatim-files-from -T - | tar t; tar c --add-file=a.txt | tar t; \
        tar cf t --force-local a.txt
    tar czf t.tgz hollow a.txt; tar xzf t.tgz -C nowhere
    tar c --sort=name --owner=0 --group=0 --numeric-owner --mtime=@0 --mode=go= -b1 d link | cksum
    tar cf t --warning=no-file-changed a.txt; tar xUf t; tar xf t --no-overwrite-dir --no-xattrs --no-acls
    tar c --exclude=./d/sub --exclude='h*w' . | tar t | sort; \
        tar c --no-wildcards-match-slash --exclude='d/*.c' --exclude='d/*n' d | tar t | sort
    tar cf t a.txt link b.log empty; ln -sf d link; chmod 600 b.log; rm empty; tar df t
"""

ZIP = r"""
    zip -q z a.txt b.log empty; zip -qr z d; unzip -Z1 z | sort; unzip -l z a.txt b.log; \
        unzip -p z a.txt; unzip -tq z; unzip -q z -d hollow; diff -r d hollow/d; \
        stat -c '%a %Y' hollow/b.log
    zip z a.txt b.log hollow; zip z a.txt; zip -d z b.log; unzip -t z; unzip z -d out; \
        unzip -o z -d out; unzip -n z -d out; unzip -v z
    zip -qj z d/v9.c; zip -qrD z d -x '*.c'; zip -qr z . -i '*.log'; echo empty | zip -q@ z; \
        zip -qy z link; unzip -Z1 z | sort; unzip -qj z -x '*.bin' -d hollow; ls -F hollow
    zip -q0m z a.txt; ls; unzip -c z; zip -q z b.log; touch b.log; zip -u z; echo hi | zip -q s -; \
        unzip -p s
    zip -q z a.txt; unzip -q z nope
    unzip missing
    unzip -q a.txt
    zip -q z a.txt; unzip -q z
    zip -qT z a.txt; zip -sf z
    zip -q z a.txt b.log; zip -qFS z a.txt; unzip -Z1 z
    zip -rv z d/v9.c >/dev/null; zip -qg z a.txt; zip -q -Z store z b.log; zip -q -n .txt z a.txt; \
        unzip -Z1 z
    zip -q z a.txt; unzip -qoDD z; unzip -z z; unzip -qoX z
    echo '*.c' > list; zip -qr z d -x@list; unzip -Z1 z | sort
    zip -q z a.txt; zip -q y b.log; unzip -q '*.zip' -d hollow 2> /dev/null; ls hollow
"""


@pytest.mark.parametrize("script", scripts(GZIP))
def test_gzip(on_tree, script):
    on_tree(script)


@pytest.mark.parametrize("script", scripts(TAR))
def test_tar(on_tree, script):
    on_tree(script)


@pytest.mark.parametrize("script", scripts(ZIP))
def test_zip(on_tree, script):
    on_tree(script, needs=["zip", "unzip"])
