"""The commands that read and write text."""

from unixkit.main import Command

from coreutils.text import copying, cut, ends, grep, sort, tr, uniq, wc

COMMANDS: dict[str, Command] = {
    "cat": copying.cat,
    "cut": cut.cut,
    "egrep": grep.egrep,
    "fgrep": grep.fgrep,
    "grep": grep.grep,
    "head": ends.head,
    "rev": copying.rev,
    "sort": sort.sort,
    "tac": copying.tac,
    "tail": ends.tail,
    "tee": copying.tee,
    "tr": tr.tr,
    "uniq": uniq.uniq,
    "wc": wc.wc,
}
