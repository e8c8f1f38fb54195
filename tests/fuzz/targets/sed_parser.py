"""Any text is either refused, or is a script whose patterns compile."""

from contextlib import suppress

from coreutils.text.sed.parser import parse
from unixkit.errors import CommandError
from unixkit.streams import decode

SEEDS = [
    rb"1,/x/I!{s/\(a*\)[[:digit:]b-d]\{1,2\}/\U\1&\n/2gp;b end};$d;:end",
    rb"""0~3y/ab\n/cd\t/;\,a,M,+2 a\
text
2,~4{l 5;q 1} # no""",
    rb"""s|(a\|b)+[^]\x41]?$|\d065\o101\cA\l\1|w out
/^\<x\b/c\  new
r in""",
]


def check(data):
    for syntax in ("basic", "extended"):
        with suppress(CommandError):
            parse(decode(data), syntax, allow_files=True)
