# ruff: noqa: E501, F401, F811
import random

import pytest

from support.gnu import like_gnu, scripts

FILES = {
    "people": "Ada 36 London\nBob 9 Paris\n\nCy 100 Rome\n  Di\t7.50   Oslo  \n",
    "table.csv": 'id,name,note\n1,"Smith, J",ok\n2,,"say ""hi"""\n',
    "odd": b"caf\xc3\xa9 \xff\xfe x\r\nlast",
    "double.awk": "# doubles\nfunction twice(x) {\n  return 2 * x\n}\n",
}

VALUES = r"""
awk '$2 > 10' people; awk '$2 > "10"' people; awk '$2 == 7.5 { print $2, $2 + 0, $2 "" }' people
awk 'BEGIN { print x + 0, x "", length(x), x == 0, x == "", !x; a[x] = 1; a[0] = 2; for (k in a) print "[" k "]" }'
awk 'BEGIN { print 1e6, 1e16, 0.1 + 0.2, 1/3, 2^53 + 1, -0, 1e300 * 1e300, 017, 0x1F, 1e3 "" }'
awk 'BEGIN { print "3x" + 1, ".5e1y" + 0, "+4" + 0, " 2 " + 0, "1_0" + 0, "inf" + 0, "-inf" + 0, "0x1A" + 0 }'
awk 'BEGIN { CONVFMT = "%.2f"; OFMT = "%.3f"; x = 3.14159; a[x]; print x, x "", 17; for (k in a) print k }'
echo '0 0.0 +0 a 1e 0e1' | awk '{ for (i = 1; i <= NF; i++) printf "%d%d ", ($i ? 1 : 0), ($i == 0) }'
awk -v n=010 -v s='a\tb' 'BEGIN { print n + 0, n < 9, s, length(s) }'
awk 'BEGIN { print -7 % 3, 7.5 % -2, 2^3^2, -2^2, 2**-1, !2 + 1, 1 - -1, 1 " " -1, int(-2.7), 1 < 2 ? "y" : "n" }'
awk 'BEGIN { i = 5; print i++ + ++i, i--, --i; i ^= 2; i %= 7; i /= 2; print i; a = b = c = 2; print a b c }'
awk 'BEGIN { a[i++] += 1; a[i++]++; x = a[i++] = "s"; print i, length(a), x; 1 && y = 3; print y }'
awk 'function f() { n = 10; return 1 } BEGIN { n = 1; n += f(); print n }'
awk 'BEGIN { print "a" < "B", 10 < 9, "10" < "9", (1 == 1) (2 == 3), "\303\251" == "é", "\x41\101" }'
awk 'BEGIN { print typeof(1), typeof("a"), typeof(x), and(12, 10), or(1, 2, 4), xor(5, 1), lshift(1, 40), strtonum("0x10") }'
"""

BYTES = r"""
printf '\357\273\277a b\n' > f; awk 'NR == 1 { sub(/^\357\273\277/, "") } 1' f; awk '/^\xef\xbb\xbfa/ { print $2 }' f
echo 'a“b”c' | awk '{ gsub(/\342\200(\234|\235)/, "Q") } 1'; echo café | awk '{ gsub(/[\303\251x]/, "E") } 1'
echo café | awk '/\251/; { sub(/\303/, "\302"); print; print length }'; echo 'aéb' | awk -F '\303\251+' '{ print $2 }'
echo 'é → x' | awk '{ print match($0, /\342\206\222/), RLENGTH, split($0, a, /\206\222/), a[2] }'
LC_ALL=C awk -v v=é '{ n = gsub(/[\200-\377]/, "?"); print n, length(v), length("é"), length("\303\251"), $0 }' odd
printf '\357\273\277é\n' | LC_ALL=C awk '{ sub(/^\357\273\277/, ""); print length, /^é$/, substr($0, 2); printf "%c", 233 }'
awk '{ gsub(/[\200-\377]/, "") } 1' odd || echo refused
"""

FIELDS = r"""
awk '{ $2 = ""; print; print NF }' people; awk '{ $6 = "x"; print }' OFS=- people; awk '{ NF = 2 } 1' people
awk '{ $1 = $1; OFS = ":"; print; $0 = "p q r s"; print NF, $3; NF--; print }' people
echo 'a 10' | awk '{ $1 = "10"; print ($1 < 9), ($2 < 9); $2 = 1/3; print $2 * 3; $3++; print }'
awk '{ print $1 } END { print $2 }' people FS=D /dev/null
awk -F, '{ print NF ":" $2 }' table.csv; echo 'a.b|c' | awk -F. '{ print $2 }'; echo 'a|b' | awk -F'|' '{ print $2 }'
echo 'a1b22c' | awk -F'[0-9]+' '{ print $3, NF }'; echo ' a  b' | awk -F'[ ]' '{ print NF }'; echo abc | awk -F '' '{ print $2 }'
printf 'a:b\nc:d\n' | awk '{ FS = ":"; print $1 }'
awk -v 'FPAT=([^,]*)|("[^"]+")' 'NR < 3 { print NF, $2 }' table.csv
echo 20240229x | awk 'BEGIN { FIELDWIDTHS = "4 2 1:1 *" } { print $1, $2, $3, $4 }'
awk '{ print NF, length($1), $2, length($3) }' odd 2>/dev/null
awk 'END { print NR, $0, NF, FILENAME }' people; awk '{ i = 1; print $i++, i, $++i, $NF, $(NF > 0) }' people
"""

INPUT = r"""
awk 'BEGIN { RS = "" } { print NR, NF, $NF }' people; printf '\n\na:b\nc\n\n\nd' | awk -v RS= -F: '{ print NF "[" RT "]" }'
printf 'a12b3c' | awk -v 'RS=[0-9]+' '{ print $0 "<" RT ">" }'; printf 'a\0b\0' | awk -v 'RS=\0' 1
printf 'a\nb;c;d\n' | awk '{ print NR, $0; RS = ";" }'
awk 'NR == 1 { getline; print; getline x; print "[" x "]", NR, $1 } END { print NR }' people
awk 'FNR == 5 { getline; print FILENAME, FNR, NR } END { print NR }' people table.csv people
awk 'BEGIN { while ((getline line < "people") > 0) n++; print n, NR, (getline < "missing"); close("people"); getline < "people"; print $2 }'
awk 'BEGIN { while ("echo a b; echo c" | getline > 0) print NF; "echo 5" | getline a["k"]; print a["k"] < 10 }'
awk 'FNR == 2 { nextfile } { print FILENAME, v, $1 }' v=1 people v=2 table.csv
awk 'BEGINFILE { if (ERRNO) nextfile; print "<" FILENAME } ENDFILE { print FNR ">" }' people missing table.csv
awk 'BEGIN { ARGV[1] = ""; ARGV[ARGC++] = "n=x"; ARGV[ARGC++] = "table.csv" } { n++ } END { print n, ARGC }' people
echo piped | awk '{ print FILENAME, $1 }' - table.csv; V=7 awk 'BEGIN { print ENVIRON["V"] + 1 }'
awk 'NR == FNR { seen[$1]; next } $1 in seen' people people; awk '/Bob/,/Cy/; NR == 1, NR == 1' people
seq 100000 | awk '{ sum += $1 } NR % 25000 == 0 { getline; print } END { print sum }'
seq 100000 | awk -v 'RS=0\n+' 'END { print NR }'
"""

OUTPUT = r"""
awk 'BEGIN { printf "%5d|%-5s|%05.1f|%x|%o|%e|%G|%c%c|%%|%+d|%*d|%.*s|%5c|%i\n", 3.9, "é", 2.25, 255, 8, 1e3, 1e-9, 65, "xy", 1, -3, 1, 2, "abc", "z", "7x" }'
awk 'BEGIN { printf("%.3d|%#o|%#x|%u|%d|%s|%.0d\n", 5, 8, 255, -1, 1e20, 1e6, 0) }'; awk 'BEGIN { printf "%2$s %1$s\n", "a", "b" }'
awk '{ print $1 > "names"; print $2 >> "ages" } END { close("names"); system("cat names ages") }' people
awk '{ print $1 | "sort -r" } END { print "first"; print close("sort -r"), close("none"); print "last" }' people
awk 'BEGIN { print "a"; print system("echo b; exit 3"); print "c" > "/dev/stdout"; print "d" > "/dev/stderr" }'
awk 'BEGIN { print(1)(2); print (1, 2); print (1 > 2), 3 > "f" ".txt"; close("f.txt"); getline < "f.txt"; print }'
awk 'BEGIN { while (1) print "y" }' | head -n 2
awk -i inplace '{ print NR, $1 } END { print "done" }' people table.csv; cat people table.csv; ls
"""

FUNCTIONS = r"""
awk 'BEGIN { s = "héllo"; print substr(s, 2, 2), substr(s, 0, 2), substr(s, 4), substr(s, 9) index(s, "l"), toupper(s), length() }'
awk 'BEGIN { s = "abab"; print gsub(/a/, "[&\\&]", s), s; t = "abc"; gsub(/b*/, "-", t); print t; u = "a.b"; sub(".", "\\\\&", u); print u }'
echo 'a-b c' | awk '{ gsub(/-/, " "); print NF; sub(/c/, "d e", $3); print NF, $0; print sub(/z/, "", $2), NF }'
awk 'BEGIN { print gensub(/(a)(b)?/, "<\\2\\1&>", "g", "ab a"), gensub(/o/, "0", 2, "foo boo") }'
awk 'BEGIN { print match("xabcd", /a|ab|abc/), RLENGTH, match("x", /y/), RSTART, RLENGTH; match("k=12", /(.)=([0-9]+)/, m); print m[2] + 1, m[2, "start"] }'
awk 'BEGIN { print split("a.b", p, "."), split("a.b", q, /./), split("", p), length(p), split(" a b ", p), split("a1b22", p, /[0-9]+/, s), s[2]; print patsplit("a1b22", p, /[0-9]+/), p[2] }'
awk 'BEGIN { IGNORECASE = 1 } /ada/ || $3 == "ROME" { print index($0, "O") }' people
awk 'BEGIN { print "a/b" ~ /a[/]b/, "a+b" ~ "a\\+b", "aab" ~ /^a{2}b$/, "a b" ~ /\yb/, "]" ~ /[]]/, "a=b" ~ /=/ }'
awk 'BEGIN { print strftime("%F %T", 86399, 1), mktime("2024 02 30 0 0 0"), (systime() > 1e9); srand(3); a = rand(); print srand(3), a == rand() }'
TZ=Asia/Tokyo awk 'BEGIN { print strftime("%H %Z", 0), mktime("1970 01 02 0 0 0") }'
awk 'function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2) } function down(n) { return n ? down(n - 1) + 1 : 0 } BEGIN { print fib(15), down(20000) }'
awk 'function fill(a, n) { while (n) a[n--] } function outer(b,   own) { fill(b, 2); fill(own, 3); return length(own) } BEGIN { print outer(g), length(g) }'
awk -f double.awk -e 'BEGIN { print twice(4) }'
"""

ARRAYS = r"""
awk '{ for (i = 1; i <= NF; i++) n[$i]++ } END { for (k in n) print k }' people
seq 500 | awk '{ a["k" $1] } END { for (k in a) printf "%s ", k }'
awk 'BEGIN { a[10]; a[2]; a["x"]; a[1]; for (k in a) print k; delete a[2]; print length(a), (2 in a); delete a; print length(a) }'
awk 'BEGIN { a[1, 2] = 3; for (k in a) { split(k, p, SUBSEP); print p[2] } print ((1, 2) in a), (2, 1) in a }'
awk 'function show(t, k) { for (k in t) if (isarray(t[k])) show(t[k]); else print k, t[k] } BEGIN { a[1][2] = 3; a[1][4]++; split("x y", a[2]); show(a); print length(a[1]) }'
awk 'NF { age[$1] = $2 } END { n = asort(age, s); print s[1], s[n]; asorti(age, s, "@ind_str_desc"); print s[1]; PROCINFO["sorted_in"] = "@val_num_desc"; for (k in age) print k }' people
awk 'function by_length(i, a, j, b) { return length(a) - length(b) } BEGIN { split("ccc a bb", w); PROCINFO["sorted_in"] = "by_length"; for (k in w) print w[k] }'
"""

CONTROL = r"""
awk 'BEGIN { for (i = 0; i < 9; i++) { if (i == 1) continue; else if (i == 4) break; print i } do { if (++j < 3) continue; print j } while (j < 4); for (;;) break }'
awk '{ for (i = 0; i < 2; i++) switch ($1) { case "Ada": print "a"; case /^B/: print "b"; break; default: continue; case 7: print "never" } }' people
awk 'function skip() { next } NR % 2 { skip() } { for (;;) { print; next } }' people
awk 'NR == 2 { exit 3 } END { print NR; exit }' people
awk 'BEGIN { exit } { print } END { print "end" }' people
awk $'BEGIN {\n if (1 &&\n 0)\n print "a",\n "b"\n else\n print \\\n "c" # why\n}\n;\n'
"""

ERRORS = r"""
awk 'BEGIN { print 1 +* 2 }'
awk 'BEGIN { print "open }'
awk '/(/'
awk 'BEGIN { missing(1) }'
awk 'BEGIN { print "before"; x = 0; print 1 / x }'
awk 'BEGIN { x = 1; x[1] = 2 }'
awk 'function f(a) { a[1] } BEGIN { f(3) }'
awk 'BEGIN { printf "%s %s", 1 }'
awk 'BEGIN { x = -1; print $x }'
awk 'BEGIN { next }'
awk 'BEGIN { substr("a") }'
awk 1 people missing
awk -v novalue 1
awk 'BEGIN { print > "no/such" }' | cat
"""


@pytest.mark.parametrize(
    "script", scripts(VALUES + BYTES + FIELDS + INPUT + OUTPUT + FUNCTIONS + ARRAYS + CONTROL + ERRORS)
)
def test_like_gawk(like_gnu, script):
    like_gnu(f'awk() {{ gawk "$@"; }}; {script}', FILES, needs=["gawk"])


COLUMN_PROGRAMS = r"""
{ sum += $2 } $3 > 40 { n++ } END { print sum, n, NF, $1 }
{ print $4 "|" $1 }
$1 == 7 { print NR; next } NR == 450 { exit } { by[$3] += $1 } END { print length(by), $2, $0 }
NR == 300 { FS = "0" } { print $2 }
{ sub(/[0-9]/, "& "); print $2 }
function strip() { gsub(/[.]/, "") } { strip(); print $2 }
"""


@pytest.mark.parametrize("separator", [" ", ",", "\t", "^"])
def test_fields_of_many_records_whatever_their_shape(like_gnu, separator):
    """A big batch takes a faster way if it is regular, so each file here has one oddity, or none."""
    rng = random.Random(3)
    regular = [[str(rng.randrange(99)), f"{rng.random():.3f}", str(number), "w"] for number in range(500)]
    oddities = [["1"], [], ["", "", "3", ""], [" 1", "2 ", "\t3", "é"], ["1_0", "nan", "0x1", "1e", "5"]]
    tables = [regular, *([*regular[:at], odd, *regular[at:]] for odd in oddities for at in (250, 500))]
    files = {f"in/{n}": "".join(separator.join(row) + "\n" for row in rows) for n, rows in enumerate(tables)}
    runs = "; ".join(f"gawk -F '{separator}' '{program}' in/*" for program in scripts(COLUMN_PROGRAMS))
    like_gnu(runs, files, ["gawk"])


def test_csv_fields_may_hold_commas_quotes_and_newlines(box):
    result = box.run("""awk --csv '{ print NF, $2 }'""", stdin=b'1,"a, ""b""\nc",\r\n2,d\r\n')
    assert result.stdout == '3 a, "b"\nc\n2 d\n'


def test_a_failed_edit_leaves_the_file_alone(box):
    result = box.run("seq 3 > f; awk -i inplace '{ print 1 / (2 - $1) }' f; echo $?; cat f; ls")
    assert result.stdout == "2\n1\n2\n3\nf\n"


def test_endless_recursion_is_an_error(box):
    result = box.run("awk 'function f() { f() } BEGIN { f() }'")
    assert (result.exit_code, result.stderr) == (2, "awk: function calls nest more than 100000 deep\n")


def random_expression(rng, depth):
    if depth == 0:
        return rng.choice(["1", "2", "0.5", "x", "unset", "$1", "$2", "a[1]", '"3z"', '""'])
    left, right, third = (random_expression(rng, rng.randrange(depth)) for _ in range(3))
    forms = [
        *(f"{left} {operator} {right}" for operator in ("+", "-", "*", "&&", "||", "")),
        *(f"({left} {operator} {right})" for operator in ("+", "")),
        *(f"(({left}) {operator} ({right}))" for operator in ("<", "==", ">=")),
        *(f"({operator} {left})" for operator in "-!"),
        f"({left} ? {right} : {third})",
        f"length({left})",
    ]
    return rng.choice(forms)


def test_random_expressions_mean_what_they_do_in_gawk(like_gnu):
    rng = random.Random(1)
    lines = [f"r = {random_expression(rng, 4)}; print r" for _ in range(400)]
    program = "{ x = 7; a[1] = $2\n" + "\n".join(lines) + "\n}"
    like_gnu("echo 'w 10' | gawk -f random.awk", {"random.awk": program}, ["gawk"])


def test_any_text_is_run_or_refused_without_a_traceback(box):
    rng = random.Random(2)
    words = [*"{}()[];,$=<>!?:~+-/%^\n", "in", "if", "else", "print", "printf", "getline", "delete", "x", "1"]
    words += ['"s"', "/r/", "++", "&&", "length", "split(", "sub(", "f(", "NF", "next", "return", "a[1]"]
    for number in range(150):
        body = " ".join(rng.choices(words, k=rng.randint(1, 5)))
        box.write(f"programs/{number}", f"function f(p) {{ return p }} {{ {body} }}".encode())
    result = box.run("for p in programs/*; do echo a b | awk -f $p >/dev/null; echo $?; done", timeout=60)
    assert set(result.stdout.split()) in ({"0", "1"}, {"0", "1", "2"})
    assert "Traceback" not in result.stderr
