# ruff: noqa: E501
import random

import pytest

from support.gnu import scripts

SCRIPTS = r"""
echo 'scale=2; 10/3; -1/3; 1.50*2.25; 7%3; 7.5%2; 2^10; 2^-2; 1.5^3; -2^2; 2^3^2; 0.0; 5.' | bc
echo '4*a(1); s(1); c(1); l(2); e(1); e(-3.5); sqrt(2); s(100); a(-30); e(40); scale=5; l(1000)' | bc -l
echo '2^300; scale=100; 1/7' | bc; echo '2^300' | BC_LINE_LENGTH=0 bc
echo 'obase=16; 255; -10.5; obase=2; 5.625; obase=100; 1234.56; obase=A; ibase=16; FF; 1.8; ibase=A; 10' | bc
echo '3.5 > 2; 1 == 1.0; !0; 1 && 0; 0 || 2; a = 3 < 5; a; (b = 4); b += 2; b; b++; --b; last; . + 1' | bc
echo 'length(123.450); length(.001); scale(1.50); sqrt(16); sqrt(1); sqrt(0.25); x[2] = 7; x[1+1]; x[0]; x' | bc
printf 'define f(n) {\n auto m\n m = n\n if (n < 2) return 1\n return (m * f(n - 1))\n}\nm = 9; f(20); m\n' | bc
printf 'for (i = 0; i < 9; i++) { if (i == 2) continue; if (i > 4) break else print i, " " }\nwhile (i) i -= 1\n"done\n"; print "a\\tb\\n"\n' | bc
printf '1 /* one */ + \\\n2 # two\n1 +* 2\n4\n1/0; 5\nsqrt(-1)\nf(1)\n6\nquit\n7\n' | bc
echo 'x = 2' > setup; echo 'x * 3' | bc -q setup; bc missing < /dev/null
printf '$A ${A}b $B. $ $1 ${A ${} \xff $A' | A='1 $B' envsubst; echo '$A $B' | A=1 B=2 envsubst '${B}'; envsubst -v '$A,${B}'
"""


@pytest.mark.parametrize("script", scripts(SCRIPTS))
def test_like_gnu(like_gnu, script):
    like_gnu(script, needs=["bc", "envsubst"])


def test_random_arithmetic_is_like_gnus(like_gnu):
    rng = random.Random(0)

    def expression(depth):
        if not depth:
            return f"{rng.uniform(0.5, 99):.{rng.randrange(4)}f}"
        if rng.random() < 0.15:
            return f"({expression(depth - 1)})^{rng.randrange(4)}"
        return f"({expression(depth - 1)}) {rng.choice('+-*/%')} {rng.choice(['', '-'])}{expression(0)}"

    lines = [f"scale={rng.randrange(7)}; {expression(rng.randrange(1, 5))}\n" for _ in range(400)]
    like_gnu("bc < sums | sed 's,^-0$,0,'", files={"sums": "".join(lines)}, needs=["bc"])


def test_arbitrary_text_is_never_a_crash(box):
    rng = random.Random(0)
    words = [
        "if",
        "else",
        "define",
        "auto",
        "return",
        "print",
        "break",
        "x",
        "1",
        "F.",
        '"',
        "/*",
        *"(){}[];,=+-/!.\n",
    ]
    for _ in range(100):
        result = box.run("bc", stdin=" ".join(rng.choices(words, k=rng.randrange(12))))
        assert result.exit_code == 0 and "Traceback" not in result.stderr, result
