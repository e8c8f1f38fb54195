"""Any text is either refused, or becomes Python that compiles."""

from contextlib import suppress

from awk_command.compiler.statements import translate
from awk_command.syntax.parser import parse
from unixkit.errors import CommandError
from unixkit.streams import decode

SEEDS = [
    rb'BEGIN { FS = ","; x = 1e3 } /a+/, $2 > 1 { n[$1, NR] += $NF } END { for (k in n) print k > "f" }',
    rb"function f(a, b) { do b++; while (a-- > 0); return b ? -a : a ^ 2 } { $3 = f(NF); delete n[1]; next }",
    rb'{ while (("ls" | getline x) > 0) printf "%s\n", x | "sort"; if (!sub(/\//, "&", $0)) exit 1; else ; }',
    rb'{ switch ($1) { case /a/: break; default: split($0, p); print length p[1] ~ "x", (1, 2) in p } } # no',
    rb"{ for (i = 0; i < 3; ++i) { if (i % 2) continue; a[i][1] = substr($0, i) } getline < ARGV[1] }",
]


def check(data):
    # The command reports a RecursionError as a program that nests too deeply.
    with suppress(CommandError, RecursionError):
        source = translate(parse([(decode(data), "cmd. line")]), set()).source
        try:
            compile(source, "<awk>", "exec")
        except SyntaxError as error:
            if "too many" not in error.msg:  # So are these: levels of brackets, of blocks or of indentation.
                raise
