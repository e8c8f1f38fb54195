"""jq's builtins. They are compiled when this is imported, which is at build time."""

from purejq.prelude import PRELUDE

from jq_command.engine.compiler import Scope, define
from jq_command.engine.syntax import IDENTITY, parse
from jq_command.library import borrowed, containers, dates, formats, generators, maths, regexes  # noqa: F401
from jq_command.library.table import BUILTINS

# What purejq's own definitions lack, or have otherwise than jq 1.8.
_DEFINITIONS = """
def error(message): message | error;
def abs: if . < 0 then -. else . end;
def isfinite: type == "number" and (isinfinite | not);
def finites: select(isfinite);
def normals: select(isnormal);
def nth($n; f): if $n < 0 then error("nth doesn't support negative indices") else first(skip($n; f)) end;
def INDEX(rows; key): reduce rows as $row ({}; .[$row | key | tostring] = $row);
"""
# The first needs a running command. jq has none of the others.
_LEFT_OUT = {
    "debug/1",
    "isvalid/1",
    "ascii/0",
    "date/0",
    "dateadd/2",
    "datesub/2",
    "GROUP_BY/1",
    "UNIQUE_BY/1",
}


def _define_missing(source: str) -> None:
    node = parse(source).body
    while node[0] == "funcdef":
        *definition, node = node
        name = f"{definition[1]}/{len(definition[2])}"
        if name not in BUILTINS and name not in _LEFT_OUT:
            BUILTINS.update(define((*definition, IDENTITY), Scope(BUILTINS))[1].names)


_define_missing(_DEFINITIONS)
_define_missing(PRELUDE)
