# ruff: noqa: E501, F401, F811
import os
import random

import pytest

from support.gnu import ENVIRONMENT, like_real, scripts
from witbox import Sandbox

FILES = {
    ".git/info/exclude": "local.txt\n",
    ".gitignore": "# made\nbuild/\n*.log\n!keep.log\n/top.txt\ndocs/**/draft*\n\\#odd\nspace \r\n",
    ".notes": "TODO hidden\n",
    "#odd": "TODO odd\n",
    "space": "TODO space\n",
    "local.txt": "TODO local\n",
    "top.txt": "TODO top\n",
    "a.log": "TODO log\n",
    "keep.log": "TODO kept\n",
    "build/out.py": "TODO generated\n",
    "docs/a.md": "Call load() first. Loader.\nÉté, café: naïve_1\n",
    "docs/x/y/draft.md": "TODO draft\n",
    "src/io.py": "import os\n\ndef load(path):\n    # TODO: cache\n    return open(path).read()\n",
    "src/top.txt": "TODO nested\n",
    "src/.gitignore": "!again.log\ngen[0-9].?s\n",
    "src/again.log": "TODO again\n",
    "src/gen1.js": "TODO gen\n",
    "src/deep/.ignore": "*.tmp\n!.shown\n",
    "src/deep/.shown": "TODO shown\n",
    "src/deep/x.tmp": "TODO tmp\n",
    "src/deep/io.ts": "export function load(x) {\n  return x; // todo later\n}\n",
    "t/a": "foo a foo\nbar\nbaz\nqux foo",
    "t/bin": "foo\nx\0y\nfoo\n",
    "t/dos": "b\r\nfoo\r\n",
    "t/ten": "".join(f"{number}\n" for number in range(1, 11)),
}

CHOOSING = r"""
rg --files; rg --files src t/; rg --files -0 ./src/deep; cd src; rg --files; cd deep; rg --files ..
for flag in --hidden --no-ignore -u -uu --no-ignore-vcs --no-ignore-dot --no-ignore-exclude '--no-ignore --ignore'; do rg --files $flag; done
cd src; touch x.log; rg --files; rg --files --no-ignore-parent; rg --files "$PWD" | wc -l
rm -r .git; rg --files; rg --files --no-require-git; mkdir src/.git; touch src/x.log; mkdir .git; rg --files src
printf '!*.tmp\nio.*\n' > .rgignore; rg --files src; echo '*.md' > more; rg --files --ignore-file more docs
rg --files -g '*.py'; rg --files -g '!src' -g '!t/'; rg --files -g '*.{md,ts}' -g '!docs/**'; rg --files -g 'src/*'
rg --files -g '**/deep/**'; rg --files --iglob '*.PY' .; rg --files -g '*.log'; rg --files -g '.n*'; rg --files -g '/t/[!a-c]*'
rg --files -tpy -t ts; rg --files -T md -T txt src docs; rg --files --type-add 'x:*.log' --type-add x:include:md -tx; rg --files -t all
rg --files --max-depth 1; rg --files --max-depth 0; rg --files --max-filesize 12; rg TODO a.log .notes build
ln -s src/deep link; ln -s t/a file; rg --files --max-depth 2 -g '!src'; rg --files -L -g '*.ts'; rg -c foo file
touch -d 2020-01-01 t/dos; touch -d 2021-01-01 t/a; command rg -l --sort modified foo t; command rg -l --sortr path foo t
rg -t nope x; echo $?; rg foo missing t/a; echo $?; rg -q foo t/a missing; echo $?; rg -g '*.zz' x; echo $?; rg --nope x; echo $?; rg; echo $?
rg --files -g '*.zz'; echo $?; rg --no-messages x missing; echo $?; rg --type-list | grep -E '^(go|rust|yaml):'
rg TODO > out.txt; cat out.txt
"""
MATCHING = r"""
rg TODO; rg -n TODO .; rg -i todo src; rg -S loader; rg -S Load; rg -is LOAD; rg -S '\Slo\w' src; rg -w load; rg -x ba. t/a
rg -F 'load(' src; rg -e bar -e '^q' t/a; printf 'bar\nbaz\n' | rg -f - t/a; rg -f /dev/null t/a; rg -e BAZ -e '(?i)BAR' t/a; rg '' t/a
rg -o '\w+' docs/a.md; rg -i 'ÉTÉ' docs; rg -o '\p{Lu}\pL+' docs; rg -o '[[:alpha:]]+é\b' docs; rg --no-unicode -o '\w+_\d' docs
rg -o 'a|a f|fo+?' t/a; rg -o '(?P<x>b)a[^r]' t/a; rg -c '^\d{2}$|\x37' t/ten; rg -- '-?9' t/ten; rg -wo -F -e 'load(' -e 'load()' docs
rg -P 'foo(?= a)' t/a; rg -Po '(o)\1|b\Ka.' t/a; rg 'foo(?= a)' t/a; echo $?; rg '(' t/a; echo $?; rg 'a\nb' t/a; echo $?
rg -v foo t/a; rg -vc foo t/a; rg -m1 foo t; rg -m2 -n -A1 . t/ten; rg -m1 -n -A3 foo t/a; rg -q foo; echo $?; rg -q zzz; echo $?
rg 'foo$' t/dos; rg --crlf 'foo$' t/dos; rg --crlf -x b t/dos; printf 'a\0b\nc\0' | rg --null-data b
rg -U -n 'foo\nbar' t/a; rg -Uo 'o\s+ba' t/a; rg -Uc '\nba' t/a; rg -Uc foo t/a; rg -Un --multiline-dotall 'def.*?cache' src
rg -Un '(?s)function.*?\}' src; rg -U -r '<$1>' '9\n(1)' t/ten; rg -Unv '^2\n3\n' t/ten; rg -Un -C1 '4\n5|9\n' t/ten; rg -Ul '\Aimport'
rg foo t; rg foo t/bin; rg -a foo t/bin; rg --binary foo t; rg -c foo t t/bin; rg -l foo t; rg -uuu -l foo; cat t/bin | rg foo
printf '\xef\xbb\xbfa\n' > f; rg '^a' f; printf '\xff\xfeb\0\xe9\0\n\0' > f; rg bé f; printf 'caf\xe9\n' > f; rg -E latin1 é f; rg caf f
gzip t/a; rg -z bar t; rg bar t
cat t/a | rg -n bar; rg -H bar < t/a; echo bar | rg bar - t/a; true | rg bar
seq 200000 > f; rg -n -C1 '^(1|43690|199999)$' f; rg -c 77 f; rg -b 123456 f; rg -vc '1|2' f; rg -n 99999 f
"""
PRINTING = r"""
rg -l foo; rg --files-without-match foo t; rg -c foo; rg --count-matches foo t; rg -co foo t/a; rg -c --include-zero bar t; rg -l0 foo; rg -c0 foo; rg -Ic foo
rg -A1 foo t; rg -n -B2 '[359]' t/ten; rg -n -C1 -e 2 -e 8 t/ten t/ten; rg -C1 --no-context-separator '[28]' t/ten; rg -A1 --context-separator '=\t=' '[28]' t/ten
rg --heading -n -C1 foo t; rg --heading foo t/a; rg -I foo t; rg -H -0 bar t/a; rg -nN bar t/a; rg --passthru -n bar t/a
rg --column foo t/a; rg --vimgrep foo t/a; rg -bo --column foo t/a; rg --column -A1 bar t/a; rg --column -b naïve docs; rg -v --vimgrep foo t/a
rg 'def (\w+)' -r 'fn $1' src; rg -o '(?P<a>b)a(.)' -r '${2}_$a $1x $$ $9' t/a; rg -r X 'a*' t/a; rg -r '' foo t/a; rg --passthru -r X bar t/a
rg -o -A1 foo t/a; rg -vo foo t/a; rg --trim -n return src; rg -n --field-match-separator '|' --field-context-separator + -A1 bar t
for more in '' --column --max-columns-preview '--column --max-columns-preview' -A1; do rg -M4 $more foo t/a; done; rg -M3 bar t/a; rg -M4 bar t/a
rg --color always -nH --column foo t/a; TERM=xterm rg -p -A1 foo t/a t/ten; rg --color=always -o bar t; rg --color=always -c bar t; rg --color never bar t
rg --json -A1 'foo|é' t/a docs | sed -E 's/"(nanos|human|bytes_searched)":[^,}]*//g'; printf '\xffa\n' | rg --json a | sed -n 2p; rg -U --json 'o\nba' t/a | sed -n 2p
rg --stats foo t/a t/ten | grep -v seconds; rg --stats -c foo t/a | head -5
"""


@pytest.fixture(scope="module")
def box():
    with Sandbox(["ports:rg"], env=ENVIRONMENT) as sandbox:
        yield sandbox


# Real ripgrep goes in order only when asked, and a test's standard input is an empty pipe.
PRELUDE = 'rg() { command rg --sort path "$@"; }; exec < /dev/null; '


@pytest.mark.parametrize("script", scripts(CHOOSING + MATCHING + PRINTING))
def test_like_ripgrep(like_real, box, script):
    like_real(box, PRELUDE + script, FILES, ["rg"])


def test_random_ignore_rules_leave_out_the_same_files(like_real, box):
    rng = random.Random(0)
    parts = ["a", "b", "ab", "*", "**", "a*", "?", "[ab]b", "*b"]
    paths = [f"{x}/{y}/{z}" for x in ("a", "b") for y in ("a", "ab") for z in ("b", "bb")] + ["ab", "a/b"]

    def rule():
        body = "/".join(rng.choices(parts, k=rng.randint(1, 3)))
        return rng.choice(["", "", "!"]) + rng.choice(["", "/"]) + body + rng.choice(["", "", "/"])

    files = {f"{number}/{path}": "" for number in range(60) for path in paths}
    files |= {f"{number}/.ignore": "\n".join(rule() for _ in range(3)) for number in range(60)}
    like_real(box, PRELUDE + "rg --files -g '!.ignore'", files, ["rg"])


def test_with_no_input_it_searches_the_working_directory(box):
    script = "(mkdir -p /tmp/here; cd /tmp/here; echo hay > f; rg hay)"
    assert box.run(script).stdout == "f:hay\n"
    with open(os.devnull, "rb") as device:  # As a terminal is.
        assert box.run(script, stdin=device).stdout == "f:hay\n"


def test_a_set_operation_is_refused_and_not_misread(box):
    result = box.run("echo a | rg '[a-z&&[^b]]'")
    assert (result.exit_code, "not supported" in result.stderr) == (2, True)
