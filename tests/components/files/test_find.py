"""`find`, `xargs` and the other commands that start commands, against the real ones."""

import pytest

from support.gnu import scripts

FIND = r"""
    find | sort; find d/ dlink/ -type f | sort; find -L dlink | sort; find -H dlink link -type d | sort
    find -maxdepth 1 -type l | sort; find -mindepth 2 -type f,d | sort; find -xtype l; \
        find d/sub -depth | tail -1
    find -name '*.c' -o -iname 'big*' | sort; find -path './d/*' ! -name '*.c' | sort; find -lname 'a*'; \
        find -name '[!a-d]*' | sort
    find -name d -prune -o -type f -print | sort; find \( -name a.txt , -name empty \); find d -quit; \
        find a.txt d -print -quit
    find -regex '.*/v[0-9]+\.c' | sort; find -regex '.*\.\(txt\|log\)' | sort; \
        find -regextype posix-extended -iregex '.*(BIN|log)' | sort
    find -type f -size +1k | sort; find -type f -size -1 | sort; find -size 14c; find -type f -size 3; \
        find -type f -size -1M; find -empty | sort
    find -type f -perm 755; find -type f -perm -u+x; find -type f -perm /111; find -type f ! -perm -g=r; \
        find -type f -executable
    find -type f -newer b.log; find -type f -newermt 2020-06-01; find -type f -mtime +30 | sort; \
        touch empty; find -type f -mmin -5; find -type f -mtime 0
    touch -d '36 hours ago' empty; for n in 0 1 +0 +1 -1 -2; do echo $n $(find empty -mtime $n); done; \
        find empty -mmin +2000 -mmin -2200
    ln a.txt twin; find -samefile a.txt | sort; find -type f -links 2 | sort
    find d/sub/Big.bin link d/ -maxdepth 0 -printf '%p|%f|%h|%P|%H|%y|%Y|%l|%d|%m|%M|%-8f|%8.3f|%%\n'
    find a.txt -printf '%s %t %T@ %TY-%Tm-%Td %TH:%TM %TT %T+ %Tb %TF %AY\t\101\0\n'
    find a.txt -fprint out -fprintf out2 '%s\n' -print0; cat out out2
    find d -name '*.c' -exec wc -c {} \; | sort; find d -name '*.c' -exec echo x{}y \; | sort; \
        find d -name '*.c' -exec cat {} + | sort
    find d -type f -execdir echo {} \; | sort; find d/sub -name 'B*' -execdir ls {} +; \
        find -type f -exec grep -q nine {} \; -print
    find a.txt -exec false {} +
    find a.txt -exec no-such-command {} \;
    echo y | find a.txt -ok echo {} \;
    find d -name '*.c' -delete; find hollow -delete; find | sort
    find d -maxdepth 0 -delete
    printf 'a.txt\0d/sub\0' | find -files0-from - | sort
    ln -s .. d/up; find -L d -name v9.c
    find missing a.txt
    find -name
    find -type q
    find \( -name a
    find -name a.txt b.log
    find -nope
    find -exec echo {}
    find -size 1x
    find . -maxdepth 0 -fstype nfs; find -name a.txt -not -fstype proc
    find -name 'd/sub'
    find ''
    find . -maxdepth 0 -printf '%f %h %P|\n'; find / -maxdepth 0 -printf '%f %h %P|\n'; \
        find d// -maxdepth 1 | sort
    find -regex '^\./\w+$' | sort; find -regex '.*(a|b).*'; find -regex '*.txt'
    find -iname '*.TXT' -printf '%TD %Tr %Tc %Tx %TZ %Tk %Ts %Tj\n' | sort
    find -type f -perm +111
    find -group staff
    find -type f -name '*.txt' -exec echo {} {} +
    find . -depth 1
    find . -type d -name d -exec rm -r {} \;
    find . ! -name . -prune | sort; find . -name . -o -prune | sort
    find -noleaf -name "*.c" -printf '%h\n' -follow | sort
    find -L -type l; find -L -xtype l | sort; find -L -name link -printf '%y %s %l\n'
    find -! -type d | sort
"""

XARGS = r"""
    echo a b c d e | xargs; echo a b c d e | xargs -n2; printf 'a b\nc\nd \ne\n' | xargs -L1; \
        printf 'a\nb\nc\n' | xargs -l2
    echo "'a b' \"c d\" e\\ f ''" | xargs -n1 echo x; printf 'a b\0c\0' | xargs -0 -n1; \
        printf a,b, | xargs -d, -n1; printf 'a b\nc\n' | xargs -d '\n' -n1
    printf '  a b\nc\n\n' | xargs -I{} echo '<{}>' {}; echo a | xargs -i echo {}{}; \
        echo a | xargs -I % sh -c 'echo % %'
    xargs echo none < empty; xargs -r echo none < empty; xargs -I{} echo none < empty; \
        echo a END b | xargs -E END; xargs -a a.txt
    seq 20 | xargs -s 20; echo a 'b c' | xargs -t echo 2>&1; seq 6 | xargs -P3 -n1 | sort; \
        seq 40000 | xargs | wc -w
    echo a | xargs false
    echo a b | xargs -n1 sh -c 'echo $0; exit 255'
    echo a | xargs no-such-command
    echo a | xargs ./a.txt
    echo "it's" | xargs
    echo a | xargs -n0
    seq 9 | xargs -x -n9 -s12
    echo a | xargs --show-limits 2>/dev/null
    printf 'a\r\nb\r\n' | xargs | od -c
    echo echo | xargs -I{} {} hi
"""

LAUNCHERS = r"""
    env -i A=1 B=2 env; A=1 env -u A printenv A; env -C d ls; env -S 'A=1 printenv A'; env -i -0 A=1; \
        env - A=b
    env no-such-command
    timeout 20 echo done; timeout 0.05 sleep 20; echo $?; timeout --preserve-status 0.05 sleep 20; \
        echo $?; timeout 20 sh -c 'exit 3'
    timeout soon true
    timeout 1 no-such-command
    which no-such-command; echo $?; PATH=.:$PATH which b.log a.txt
"""


@pytest.mark.parametrize("script", scripts(FIND))
def test_find(on_tree, script):
    on_tree(script)


@pytest.mark.parametrize("script", scripts(XARGS))
def test_xargs(on_tree, script):
    on_tree(script)


@pytest.mark.parametrize("script", scripts(LAUNCHERS))
def test_launchers(on_tree, script):
    on_tree(script)
