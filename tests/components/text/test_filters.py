import pytest

from support.gnu import scripts

CAT = r"""
    cat words open missing ten tree - < open
    cat -n open open words; cat -b words; cat -A binary tabs; cat -vT tabs; cat -E open
    printf '\n\n\na\n\n\n\nb\r\n\n' >f; cat -s f f; cat -snE f
    cat --bogus
    tac open ten empty; tac -b -s, table; tac -s 'ar' words; tac -r -s '[0-9]' people
    rev words open
    tee a b < open; tee -a a missing/x < ten; echo $?; cat a b
    seq 100000 | tac | md5sum; seq 100000 | cat -n | md5sum
"""
ENDS = r"""
    head -3 ten; head -n -3 ten open; head -c5 ten; head -c -5 ten; head -n0 ten; head -qn1 ten open; \
        head -v open
    head -n x ten
    head -1 missing tree ten
    { head -n2; echo -; head -c2; echo -; cat; } < ten
    tail -3 ten; tail -n +9 ten open; tail -c3 open; tail -c +3 open; tail -n0 ten; tail +10 ten; \
        tail -n1 open
    seq 200000 >f; tail -n 70000 f | md5sum; tail -c 1K f; cat f | tail -n2; head -n -199998 f; \
        tail -n +199999 f
    tr '\n' '\0' < ten | tail -zn2 | head -zn1
    tail -n1 -f ten > out & for word in 10 more; do until grep -qs $word out; do sleep 0.05; done; \
        [ $word = more ] || echo more >> ten; done; kill $!; cat out
"""
CUT = r"""
    cut -d, -f2 table; cut -d, -f3,1 table; cut -sd, -f2- table; cut -sd, -f1 table; cut -d, -f-2,9 table
    cut -d, --complement -f2 table; cut -d, -f1,3 --output-delimiter=' | ' table; \
        cut -d, --complement -f1- table
    cut -c2-3,5- people; cut -b1,2,4-5 --output-delimiter=: people; cut -c-2 --complement open
    cut -d' ' -f2 left right; cut -f2 tabs; cut -d '' -f1 binary
    seq 90000 | paste -d, - - - >f; for list in 1 2 3 2- 1,3 4; do cut -d, -f$list f table | md5sum; \
        cat table f | cut -d, -f$list | md5sum; done
    cut -f0 table
    cut -f3-1 table
    cut -d ab -f1 table
    cut table
"""
SORT = r"""
    sort words; sort -r words; sort -u words; sort -f words; sort -fu words; sort -b words; sort -d words
    sort -n numbers; sort -rn numbers; sort -g numbers; sort -nu numbers; sort -sn numbers; sort -rnu numbers
    sort -k2 people; sort -k2n people; sort -k2,2nr -k1,1r people; sort -k3,3f -s people; sort -k2b people
    sort -k1.2,1.2 people; sort -k2.2b,3.1 people; sort -k3,2 people; sort -u -k3 people; sort -r -k2n people
    sort -t, -k3h table; sort -t, -k2,2r table; sort -t, -k1n -k2 table; sort -t, -k3.2,3.2 table; \
        sort -t, -uk9 table
    printf '%s\n' 1.10 1.9 1.9~rc a-2.tar.gz a-10.tar.gz .x a 1.09 '' 1.9a 1.9.1 a0 a. | sort -V
    printf '%s\n' mar Jan x ' DEC' | sort -M; printf '%s\n' 1G -2K 3M 1024 -1M 0K 1.5k | sort -h
    printf '%s\n' 12345678901234567891 12345678901234567890.5 0x10 nan -inf | tee f | sort -sn; sort -g f
    sort -c ten
    sort -cn ten && sort -Cu runs
    sort -m left right open; sort -mu left left; sort -o ten -r ten open; cat ten
    sort -z binary; sort binary; sort empty; sort -R runs | uniq | sort
    seq 30000 | cut -c3- | sort | md5sum; seq 30000 | cut -c3- | sort -rn -u | md5sum
    seq 700000 | sort -s -k1.5,1.5 | md5sum
    for i in $(seq 100); do printf '%s\n' 1 "1 $i" 1.0 "01x$i" - "-1a$i" '' ' 1' 10; done >f; \
        for o in -n -rn -k1nr '-r -k1n' '-t0 -k1,1n'; do sort $o f | md5sum; done
    sort missing
    sort -k0 ten
    sort -nM ten
"""
UNIQ = r"""
    uniq runs; uniq -c runs; uniq -d runs; uniq -u runs; uniq -ic runs; uniq -D runs; uniq -du runs; \
        uniq -c empty open; cat open
    uniq -f1 -c runs; uniq -s2 runs; uniq -w1 -cd runs; uniq -1 runs; uniq open
    uniq --group runs; uniq --group=both runs; uniq --group=append runs; uniq --all-repeated=separate runs
    seq 200000 | cut -c1 | uniq -c; yes | head -300000 | uniq -D | wc -l
    seq 200000 | cut -c1-5 | uniq -cw4 | md5sum; (seq 9000; yes '' | head -400000; \
        seq 4) | uniq -c | md5sum; uniq +1 runs
    uniq -cD runs
"""
TR = r"""
    tr a-z A-Z < words; tr '[:lower:]' '[:upper:]' < words; tr -d 'a-f\n' < words; tr -s ' \n' < people
    tr -cs '[:alnum:]' '\n' < prose; tr -cd '[:print:]' < binary; tr -c a-z _ < open; tr -ds a p < words
    tr a-e 'x[y*2]z' < words; tr a-e 'x[y*]z' < words; tr -t a-e xy < words; tr '[a-c]' '[A-C]' < words
    tr '\141\\-' 'X/_' <<< 'a\b-c'; tr 'a-' 12 <<< a-b; tr '[=a=]' b <<< aa; tr '\0-\37' . < binary; \
        tr aa xy <<< a
    tr z-a x < words
    tr a < words
    tr -d a b < words
    tr a '' < words
    tr a '[:digit:]' < words
"""
WC = r"""
    wc words; wc -l words open; wc -mc words; wc -L tabs words; wc < words; cat words | wc; \
        wc -w prose - < open
    wc missing ten; wc tree; wc empty
    printf 'ten\0open\0' | wc -l --files0-from=-; printf '日本 語\xc2\xa0x\n' | wc -wmL
    seq 200000 | wc; yes é | head -200000 | wc -mw
"""
JOINING = r"""
    paste left right open; paste -d',;' left right ten empty; paste -s left open empty; paste -sd'\n\0' ten
    paste - - - < ten; paste -d% left left; paste -d '' left left
    comm left runs; comm -12 left runs; comm -3 --total --output-delimiter=: left right
    comm ten numbers
    comm --check-order ten ten
    join left right; join -a1 -a2 left right; join -v2 left right; join -a2 -e- -o 0,1.2,2.3 left right
    join -a1 -a2 -o auto -e? left right; join --header left right; join -i -t' ' left left; join -j2 runs left
    sort -t, table >f; join -t, -1 1 -2 1 f f; join -t '' left left; join tabs tabs --nocheck-order
    join people words
    tsort <<< 'a b b c a d e e d c x y'
    tsort <<< 'a b c'
"""
LAYOUT = r"""
    expand tabs; expand -t4 tabs; expand -t2,5,9 tabs; expand -i tabs; expand -t 3,+4 tabs; \
        expand -t 2,/5 tabs
    unexpand tabs; unexpand -a tabs; unexpand -t4 tabs; unexpand -t 3,9 tabs; unexpand -t2 --first-only tabs
    fold -w20 prose; fold -sw20 prose; fold -w5 tabs; fold -bw5 tabs; fold -sw9 tabs; fold -2 open
    fold -w0 prose
    fmt prose; fmt -w30 prose; fmt -40 -u prose; fmt -s -w25 prose; fmt -g20 prose; fmt -w20 -p '#' prose
    fmt -c -w35 prose; fmt -t -w35 prose; fmt -w12 tabs; fmt -1 people; fmt -w5 ten
    nl words open; nl -ba -nrz -w3 -s: -v0 -i5 words; nl -bp^p -nln words; nl -bn open
    printf 'a\n\\:\\:\\:\nh\n\\:\\:\nb\n\n\n\n\\:\nf\n' >f; nl f; nl -ha -fa -p -ba -l2 f
    pr -3t ten; pr -3ats, ten; pr -mt left right; pr -tn open; pr -td left; pr -2t -w20 people; pr -t -o2 open
    pr -D date -h title -l14 ten; pr -D date -F -2 ten
    split -l4 ten; split -b7 -d ten p; split -C7 -a1 --additional-suffix=.t ten q; split -1 open r; \
        head x* p0* q* r??
    split -n3 ten; split -n l/3 ten l_; split -n r/3 -x ten r_; head x* l_* r_*; split -n 2/3 ten; \
        split -n l/2/4 ten
    seq 100 | split -l1 -d --verbose | tail -12; split --numeric-suffixes=8 -l5 --verbose ten
    split -a1 -d -b1 ten
    csplit ten 3 /7/ && head xx*; csplit -z -f p -b %d.t ten '/1/' '{*}' && head p?.t; \
        csplit -s ten %4% /6/+1; head xx0[01]
    csplit ten /nope/; ls xx* 2>/dev/null; csplit --suppress-matched ten 3 {1}; head xx*
"""
NUMBERS = r"""
    seq 3; seq -1 1; seq 5 -2 0; seq -w 8 10; seq -s, 0 .25 1; seq -f %05.1f 2; seq 1e2 101; seq 2 1; \
        seq -w -1 .5 1
    seq 99999999999999999999 100000000000000000001; seq 1 inf | head -2; seq 0.1 0.1 0.35; seq -s '' 3; \
        seq 1 2.5
    seq 999 12000 | md5sum; seq -s, 1000 20999 | md5sum; seq 0 9999 | md5sum
    seq 1 0 2
    seq x
    yes a b | head -2; shuf ten | sort -n; shuf -i 5-9 | sort; shuf -rn3 -e a; \
        shuf -i 1-999999999999 -n4 | wc -l
    factor 0 1 2 360 1681 1763 600851475143 18446744073709551617 x; echo 12 13 | factor
    expr 1 + 2 \* 3; expr -7 / 2; expr -7 % 2; expr \( 1 + 2 \) \* 3; expr 10 \< 9; expr a \< b; expr 0 \| ''
    expr abc : 'a.'; expr abc : 'a\(.\)'; expr substr hello 2 3; expr index hello lo; expr length é; \
        expr 1 \| 1 / 0
    expr 1 / 0
    expr 1 +
    numfmt --to=si 999 1000 1001 9999 123456 999999 -1500; \
        numfmt --to=iec-i --suffix=B 1024 1048575 5000000000 5
    numfmt --from=auto 1K 1Ki 1.5M; numfmt --from=iec --to-unit=1024 2G; \
        numfmt --to=si --round=down --format=%8.2f 1999
    numfmt -d, --header --field=3 --from=iec --invalid=ignore < table; \
        numfmt --field 2 --to=si --padding=-6 < left
    printf ' 12345  b   20000\n' | numfmt --field=1,3 --to=iec; numfmt --format=%06f 1.50
    numfmt 1K
"""
SUMS = r"""
    md5sum ten - < open; sha1sum -b ten; sha224sum --tag ten; sha256sum binary missing; sha384sum empty; \
        sha512sum ten
    cksum binary empty; cksum < ten; cksum -a sha1 ten; cksum -a md5 --untagged ten; sum binary; \
        sum -s binary ten; b2sum ten
    sha256sum ten open left >s; sha256sum -c s; echo >>ten; rm open; echo junk >>s; sha256sum -c --quiet s
    md5sum --tag ten open >s; rm open; md5sum -c --ignore-missing s; md5sum -c --status ten
    echo >'a\b'; md5sum 'a\b' | tee s; md5sum -c s
    base64 binary; base64 -w0 open; base64 -w5 ten; base64 empty; base32 binary; base32 binary | base32 -d
    seq 100000 | base64 | base64 -d | md5sum; base64 -d <<< 'YQ==YmM='; base64 -di <<< 'Y W*Jj'
    base64 -d <<< YWJjZA
    base64 -d <<< 'YWJj*ZA=='
    iconv -t latin1 words | iconv -f ISO-8859-1 -t UTF-16LE; iconv -t ascii//TRANSLIT words
    iconv -t ascii words
"""
DUMPS = r"""
    od binary; od -c binary; od -An -tx1 -v binary; od -Ax -tx1z -w8 binary; od -a -N130 binary; od empty
    od -xc open; od -td1 -tu2 -to4 -tx8 open; od -j0x10 -N5 -Ad -b binary; od -i -l -s ten; \
        od --endian=big -tx2 open
    od -f -N40 binary; od -tf8 -j100 -N32 binary; od -c open missing ten
    od open +2; od -c ten +12; od -BDOX open; od -FL ten; printf 'ab\0\1hello\0x\tyzw\0end' >f; od -S2 f; \
        od -An --strings f
    od -tx2 -w3 open
    od -j999 ten
    env printf '%q\n' '' "it's" $'a\nb' 'a=b' '~a' é; env printf 'a\n' spare
    env echo -ne 'a\tb\101\c' x; env printf '%5s|%03d|%x\n' a 7 255; env test a = b; echo $?; \
        env [ -f ten ]; env true; env false
    env printf 'a\\cb\cd'; env printf 'a\xz'
"""
OTHER_PACKAGES = {
    "xxd": r"""
        xxd binary; xxd -a binary; xxd -u -g1 -c7 -s3 -l20 binary; xxd -b open; xxd -e binary; \
            xxd -s -3 ten; xxd -g0 ten
        xxd -p binary; xxd -ps -c0 ten; xxd -i open; xxd -i < ten; xxd -d -o 100 ten; \
            head -c 64 /dev/zero | xxd -a
        xxd binary | xxd -r; xxd -p binary | xxd -r -p; xxd -a binary | xxd -r; \
            echo '2: 58' | xxd -r - ten; cat ten
    """,
    "hexdump": r"""
        hexdump binary; hexdump -C binary; hexdump -c open; hexdump -b -d -o -x open; \
            hexdump -Cv -s250 -n50 binary
        hexdump -e '16/1 "%02x" "\n"' ten; hexdump -v -e '/1 "%_u "' open; hexdump -n4 -e '"%u\n"' ten; \
            hexdump -C empty
    """,
    "column": r"""
        column -t people; column -ts, table; column -t -s, -o ' | ' -R 1 table; column -t -N A,B,C -H B people
        column -c40 words; column -x -c40 ten; column -t -l2 right; column -J -N a,b -n t left
        column -t -c12 -T3 people; column -t -c14 -W3 people; column -t -N A,B -H - people; \
            column -t -R2,3 people
        printf '\e[31mred\e[0m b\nlonger c\n日本 d\n' | column -t
    """,
    "strings": r"""
        strings binary; strings -n2 -tx binary; strings -f -8 binary; iconv -t utf-16le prose | strings -el
    """,
}


@pytest.mark.parametrize(
    "script", scripts(CAT + ENDS + CUT + SORT + UNIQ + TR + WC + JOINING + LAYOUT + NUMBERS + SUMS + DUMPS)
)
def test_like_coreutils(like_gnu, samples, script):
    like_gnu(script, samples, needs=["rev"] if script.startswith("rev") else [])


@pytest.mark.parametrize(
    ("name", "script"),
    [(name, script) for name, table in OTHER_PACKAGES.items() for script in scripts(table)],
)
def test_like_the_usual_program(like_gnu, samples, name, script):
    like_gnu(script, samples, needs=[name])
