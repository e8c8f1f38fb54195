"""`ps`. It is in this package because it takes a script's whole authority to see its processes."""

import os
import re
import time
from collections.abc import Callable
from typing import NamedTuple

from unixkit import dates
from unixkit.display import OWNER, hide_controls
from unixkit.errors import UsageError
from unixkit.main import command
from unixkit.options import Arguments
from unixkit.streams import stdout

from witbox_guest.process import ProcessStatus, processes

_BSD_WORD = re.compile(r"[auxw]+")
_LAYOUTS = {
    "": "pid,tty,time,ucmd",
    "-f": "user=UID,pid,ppid,c,stime,tty,time,cmd",
    "-x": "pid,tty,stat,time,args",
    "--user-format": "user,pid,%cpu,%mem,vsz,rss,tty,stat,start_time,time,args",
}


class _Column(NamedTuple):
    heading: str
    width: int
    """Negative to align it to the left."""
    value: Callable[[ProcessStatus], str | int]


def _name(process: ProcessStatus) -> str:
    return os.path.basename(process.arguments[0])[:15]


def _command_line(process: ProcessStatus) -> str:
    return " ".join(process.arguments)


def _elapsed(process: ProcessStatus) -> str:
    minutes, seconds = divmod(int(process.seconds), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    return f"{days}-" * bool(days) + f"{hours:02}:" * bool(days or hours) + f"{minutes:02}:{seconds:02}"


def _started(process: ProcessStatus) -> str:
    return dates.format_time("%H:%M", time.time_ns() - int(process.seconds * dates.SECOND))


def _unmeasured(_: ProcessStatus) -> str:
    return "-"


_COLUMNS = {
    name: column
    for names, column in {
        "pid": _Column("PID", 7, lambda process: process.pid),
        "ppid": _Column("PPID", 7, lambda process: process.parent),
        "user uname": _Column("USER", -8, lambda _: OWNER),
        "uid": _Column("UID", 5, lambda _: 0),
        "comm": _Column("COMMAND", -15, _name),
        "ucmd": _Column("CMD", -15, _name),
        "args command": _Column("COMMAND", -27, _command_line),
        "cmd": _Column("CMD", -27, _command_line),
        "etime": _Column("ELAPSED", 11, _elapsed),
        "etimes": _Column("ELAPSED", 7, lambda process: int(process.seconds)),
        "stime": _Column("STIME", -5, _started),
        "start_time": _Column("START", -5, _started),
        "tty tt": _Column("TTY", -8, lambda _: "?"),
        "stat state": _Column("STAT", -4, _unmeasured),
        "time": _Column("TIME", 8, _unmeasured),
        "c": _Column("C", 2, _unmeasured),
        "%cpu pcpu": _Column("%CPU", 4, _unmeasured),
        "%mem pmem": _Column("%MEM", 4, _unmeasured),
        "vsz": _Column("VSZ", 6, _unmeasured),
        "rss": _Column("RSS", 5, _unmeasured),
    }.items()
    for name in names.split()
}


def _modernize(words: list[str]) -> list[str]:
    """BSD's letters come first, with no dash. procps also takes `-aux` for them."""
    if not words or not (_BSD_WORD.fullmatch(words[0]) or words[0] == "-aux"):
        return words
    return ["--user-format" if "u" in words[0] else "-x", *words[1:]]


@command(modernize=_modernize)
def ps(args: Arguments) -> int:
    """Usage: ps [aux] [OPTION]...
    List the sandbox's processes. Their state, processor time and memory are not known, and show as a dash.

      -e, -A, -a             all of them, as by default
      -p, --pid=PIDS         only these
          --ppid=PIDS        only the children of these
      -C NAMES               only the commands with these names
      -u, -U, --user=USERS   only this user's; there is only root
      -f                     with parents, start times and arguments
      -x                     with arguments, as for ax
          --user-format      with BSD's columns, as for aux
      -o, --format=COLUMNS   these, each as NAME or NAME=HEADING: pid, ppid, user, uid, comm, args, cmd,
                             etime, etimes, stime, tty, stat, time, %cpu, %mem, vsz or rss
          --sort=COLUMNS     order by these; with - first, backwards
          --no-headers, --no-heading  print no headings
      -w                     don't cut lines short, as is always so

    The status is 1 if no process was chosen.
    """
    args.expect(0, 0)
    layout = args.all("-o") or [_LAYOUTS[args.last_of("-f", "-x", "--user-format") or ""]]
    columns = [_column(text) for text in _items(layout)]
    chosen = sorted(_chosen(args))
    for key in reversed(_items(args.all("--sort"))):
        chosen.sort(key=_column(key.lstrip("+-")).value, reverse=key.startswith("-"))
    rows = [[hide_controls(str(column.value(process))) for column in columns] for process in chosen]
    if "--no-headers" not in args and any(column.heading for column in columns):
        rows.insert(0, [column.heading for column in columns])
    for row in rows:
        cells = zip(row, columns, strict=True)
        stdout.print(
            " ".join(cell.ljust(-column.width).rjust(column.width) for cell, column in cells).rstrip()
        )
    return int(not chosen)


def _items(lists: list[str]) -> list[str]:
    return " ".join(lists).replace(",", " ").split()


def _column(text: str) -> _Column:
    name, equals, heading = text.partition("=")
    if name not in _COLUMNS:
        raise UsageError(f'unknown user-defined format specifier "{name}"')
    return _COLUMNS[name]._replace(heading=heading) if equals else _COLUMNS[name]


def _chosen(args: Arguments) -> list[ProcessStatus]:
    pids, parents, names, users = (_items(args.all(option)) for option in ("-p", "--ppid", "-C", "-u"))
    if not all(map(str.isdecimal, pids + parents)) or ("-p" in args and not pids):
        raise UsageError("process ID list syntax error")
    if set(users) - {OWNER, "0"}:
        raise UsageError("user name does not exist")
    if users or "-e" in args or not (pids or parents or names):
        return processes()
    return [
        process
        for process in processes()
        if str(process.pid) in pids or str(process.parent) in parents or _name(process) in names
    ]
