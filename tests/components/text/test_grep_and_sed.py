import pytest

from support.gnu import scripts

GREP = r"""
    grep -P '\w+(?:ar|um)\b' words; grep -P '[]a]p+?le|\bf\w' words; grep -P '\d{2} (?<c>lon)?don' people
    grep pear words; grep -i APPLE words; grep -v p words; grep -c p words open; grep -vc p words; \
        grep -x fig words
    grep -n '' open; grep -b p words; grep -ob 'p*l' words; grep -Hn two open; grep -h a left right; \
        grep -w 36 people
    grep -l a left right empty; grep -L a left right; grep -lZ a left; grep -q a left missing; \
        grep -s a missing
    grep -e fig -e pl words; grep -f left runs; grep -vf empty left; grep -Fxf left runs; grep -f empty left
    grep -F -o -e p -e pea -e ea words; grep -Fwi -f words prose; grep -F '.' prose; egrep 'a|b' left; \
        fgrep '(' prose
    seq 1 7 9000 >f; seq 3000 | grep -Fof f | md5sum; seq 3000 | grep -wcf f
    grep -Eo 'a|ap|app?l' words; grep -Eo '(a|ap)(p|ple)' words; grep -ow -E 'a|ada' people; \
        grep -Ex 'fig|pea' words
    grep '\(p\)\1' words; grep -e '\(p\)\1' -e '\(.\)a\1*r' -o words; grep 'p\{2\}' words; \
        grep -E 'p{2,}|^$' words
    grep -o '\<[[:upper:]][[:alpha:]]*\>' prose; grep '^.clair' words; grep -i É words; \
        grep -o '[^[:alpha:] ]' words prose
    grep -c '^[[:lower:]]' words; LC_ALL=C grep -c '^..clair' words; grep '*' prose; grep -E 'a{' prose; \
        grep '[]a]' left
    grep -A1 3 ten; grep -B2 -n '[359]' ten; grep -C1 -e 2 -e 8 ten ten; \
        grep -1 --no-group-separator '[28]' ten; grep -A0 '[13]' ten
    grep -m2 1 ten runs; grep -m1 -A2 . ten; grep -cm2 . ten; grep -vm1 1 ten; { grep -m1 3; cat; } < ten; \
        grep -m0 . ten
    grep -r import tree | sort; grep -rl --include='*.py' import tree | sort; cd tree; \
        grep -rn --exclude-dir=deep --exclude='b*' import
    grep -r import tree/b.txt; grep -d skip a tree; grep import tree
    grep hello binary
    grep -a hello binary; grep -c hello binary; grep -I hello binary; printf 'a\xff\nab\n' | grep a
    grep -z hello binary; grep -zo 'e.t' open; grep --label=in -H o < open; grep -Tn o open open
    grep --color=always -n 'p\+' words open; grep --color=always -o ea words; \
        grep --color=always -A1 fig words
    grep -Po '\d+(?= l)' people; grep -Po '^\w+\s+\K\d+' people; grep -Pi '(?<x>P)\k<x>' words; \
        grep -Pw '[[:digit:]]\h' people
    grep -nP '[^\x00-\x7F]' words; LC_ALL=C grep -cP '[\x80-\xff]' words; grep -Pzo '(?s)one.*?w' open; \
        grep -P '\Q(of\E' prose
    seq 200000 >f; grep -c 77 f; grep 7777 f; grep -E '^1(23|45)+6' f; grep -vc 1 f; \
        grep -n -B1 -A1 '0000$' f; grep 1 f | md5sum
    (seq 9000; echo; seq 5) >f; grep '^[12]*$' f; grep -c '^$' f; grep -Ew '[0-9]{2}' f; \
        grep -c $'[0-9][\t-~][0-9]' f
    grep -E 'fig|l.m|pe+a' words; grep -Ei 'FIG|P+L' words; grep -Ew 'fi|pear' words; grep -vE 'fig|e.r' words
    grep -Eo '[0-9]+(1a)?' <<< 11a; grep -Eo '(a.?a?)*' <<< aaca; \
        grep -oP '(?<=a|b[|b])\d|(?<!x|\(y)z' <<< 'a1 bb2 c3 xz z'
    grep -Eo '([^a]a*.)*.' <<< baaccb
    grep '\(' words
    grep '[[:nope:]]' words
    grep '[:space:]' words
    grep -E 'a{2,1}' words
    grep -P '(' words
    grep
"""
SED = r"""
    printf '\xef\xbb\xbfa\r\n' > f; sed '1s/^\xEF\xBB\xBF//; s/\r$//' f; sed -n '/^\o357\o273\o277a/p' f; \
        LC_ALL=C sed 's/^\xef\xbb\xbf//' f; sed $'s/^\xef\xbb\xbf//' f
    sed 's/\xc3\xa9*/E/' words; sed 's/[\xc3\xa9f]/E/' words; sed 'y/\xc3\xa9/E/' words; \
        sed 's/e/\xc3\xa9/; s/^p.a/X/; s/F/\U\xc3\xa9/' words; LC_ALL=C sed 'y/\xc3\xa9/ab/' words
    sed 's/\xc3/E/' words; sed '/\xa9/d' words; sed $'s/\xa9/\xa8/; s/^.c/X/' words; \
        sed -E 's/\xe2\x80(\x9c|\x9d)|—/Q/g' <<< 'a“b”c—é…'
    printf 'é—\xff\n' > f; sed 's/[\x80-\xff]/?/g' f; LC_ALL=C sed 's/[\d128-\d255]/?/g' f
    sed 's/p/X/' words; sed 's/p/X/g' words; sed 's/p/X/2' words; sed 's/[aeiou]/X/2g' people; \
        sed -n 's/A/x/Ip' words
    sed -E 's/(\w+) +(\w+)/\2:\1 [&] \&/' people; sed 's/\(x\)*a/[\1]/' left; sed 's/ /\n\t/' left; \
        sed 's,a,\,,' left
    sed 's/\w\+/\u&/g' people; sed -E 's/(.)(.*)/\U\1\E-\2\L\uXY/' left; sed 's/a/\x41\o102\d067/' left; \
        sed 's/[/]/x/' <<< a/b
    sed 's/a*/x/g' <<< baaac; sed 's/\b/|/g' left; sed 's/^/>/g;s/$/</g' words; \
        sed -E 's/^ +| +$//g' words; sed -E 's/a|ap|app/X/' words
    sed -n '2p;$p' ten; sed -n '2,4p;8,3p' ten; sed '2,9!d' open; sed -n '0~3p;2~5p' ten; \
        sed -n '/3/,+1p;5,~4p' ten
    sed '0,/1/d' ten; sed '1,/1/d' ten; sed -n '/2/,/4/{/3/!p}' ten; sed -n '\%1%p' ten; \
        sed -n '/fig/I,$p' words; sed '/p/d' words
    sed -n '/a/{s//X/p}' people; sed -n '/o/p' open open; sed '/p/!d' words; sed 'y/abé/xy_/' words; \
        sed -n '$=' ten open
    sed '1a after' open; sed '$a\  kept' open; sed -e '1i\' -e 'one\' -e two open; sed '2,9c gone' ten; \
        sed '$!c\x' open; sed '$a\' open
    sed '1{a x\ty' -e '}' open; sed -e '1{a x\ty' -e '}' open; sed '2,3{c z' open
    sed -n '1!G;h;$p' ten; sed 'N;s/\n/,/' ten open; sed '$!N;P;D' open; sed ':a;N;$!ba;s/\n/ /g' ten; \
        sed 'n;d' ten; sed 'H;$!d;x' open
    sed -E ':a;s/^([0-9]+)([0-9]{3})/\1,\2/;ta' <<< 1234567; sed 's/1/x/;T;s/$/!/' ten; \
        sed '/1/b;s/^/-/' ten; sed '/1/{s/1/x/;b};z' ten
    sed 3q ten; sed 3Q ten; sed = open; sed F open left; sed -n l binary; sed -n 'l 5' tabs; sed '2q5' open
    sed '1r open' left; sed 'R open' left; sed '$r missing' open; sed -n '/1/w out' ten; cat out; \
        sed 's/o/0/w /dev/stdout' open
    sed -i s/o/0/ open left; sed -i.bak 1d ten; sed -n -i '$p' words; sed -i'old_*' 2q people; \
        head open ten* words *people
    chmod 751 open; sed -i p open; stat -c %a open; ln -s ten l; sed -i --follow-symlinks 2,9d l; cat ten; \
        ls -A
    sed -s -n '1p;$p' ten open; sed -z 's/\n/,/g' ten; sed -z 's/^/>/' binary; \
        sed 'N;s/^/>/Mg;s/$/</Mg' open; sed p binary
    printf '#n\n# note\n/1/ {\n  p ; p # twice\n}\n' >s; sed -f s ten; sed '' open; sed -n '' open; \
        sed --expression=p --quiet open
    { sed 2q; echo -; cat; } < ten; cat ten | { sed -u 1q; cat; }
    seq 100000 >f; sed 's/1/one/g;/7/d' f | md5sum; sed -n '99998,$p' f; sed -En 's/^(.)\1{4}/\1/p' f
    sed -E 's/a*(ab)?/X/' <<< aab; sed -E 's/(ab)?(abcd)?/X/' <<< abcd; sed -E 's/.*(a|ab)(.*)/\1/' <<< xac
    sed p missing open
    sed 's/a/b' open
    sed 's/a/b/x' open
    sed 's/a/\1/' open
    sed k open
    sed '{p' open
    sed 'p}' open
    sed 'b nowhere' open
    sed 0p open
    sed y/ab/c/ open
    sed //p open
    sed -i p tree
    sed --sandbox 'w out' open
"""


@pytest.mark.parametrize("script", scripts(GREP + SED))
def test_like_gnu(like_gnu, samples, script):
    like_gnu(script, samples)
