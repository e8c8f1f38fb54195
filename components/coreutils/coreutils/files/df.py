"""`df`."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from unixkit.attempts import reporting
from unixkit.display import Scale, round_up
from unixkit.errors import UsageError
from unixkit.main import command
from unixkit.options import Arguments
from unixkit.streams import stdout

from witbox_guest import process

_TYPE = "witbox"
_UNITS = {"-k": "1024", "-m": "1048576", "-h": "human-readable", "-H": "si"}
# Each field's heading and least width. A negative width aligns it to the left.
_FIELDS = {
    "source": ("Filesystem", -14),
    "fstype": ("Type", -4),
    "size": ("Size", 5),
    "used": ("Used", 5),
    "avail": ("Avail", 5),
    "pcent": ("Use%", 4),
    "file": ("File", -4),
    "target": ("Mounted on", -1),
}


class _Row(NamedTuple):
    volume: process.Volume
    file: str = "-"


@command()
def df(args: Arguments) -> None:
    """Usage: df [OPTION]... [FILE]...
    Show how much of the sandbox's disk limit is used. Its mounts share that one limit, so they show the
    same figures, except that nothing is available on a read-only one.

      -h, --human-readable   sizes such as 1.5K and 20M
      -H, --si               the same, in powers of 1000
      -k                     sizes in KiB, as by default
      -m                     sizes in MiB
      -B, --block-size=SIZE  sizes in this unit
      -P, --portability      POSIX's headings
      -T, --print-type       add the type
          --output[=FIELDS]  these of source, fstype, size, used, avail, pcent, file and target
      -a, --all              all mounts, as by default
      -l, --local            only local ones, which they all are
    """
    option = args.last_of(*_UNITS, "-B") or "-k"
    scale = Scale.parse(_UNITS.get(option) or args.get("-B", ""))
    fields = _fields(args)
    rows = [_cells(row, scale) for row in _rows(args.operands)]
    table = [_headings(args, scale), *rows] if rows else []
    widths = {field: max([abs(_FIELDS[field][1]), *(len(row[field]) for row in table)]) for field in fields}
    for row in table:
        cells = [
            (str.ljust if _FIELDS[name][1] < 0 else str.rjust)(row[name], widths[name]) for name in fields
        ]
        stdout.print(" ".join(cells).rstrip())


def _fields(args: Arguments) -> list[str]:
    if "--output" not in args:
        return [field for field in _FIELDS if field != "file" and (field != "fstype" or "-T" in args)]
    fields = [field for listed in args.all("--output") for field in listed.split(",") if field]
    if unknown := set(fields) - set(_FIELDS):
        raise UsageError(f"option --output: field '{min(unknown)}' unknown")
    return fields or list(_FIELDS)


def _rows(files: list[str]) -> Iterator[_Row]:
    volumes = process.volumes()
    if not files:
        yield from map(_Row, volumes)
    for file in files:
        with reporting():
            os.stat(file)
            path = os.path.realpath(file)
            holders = [volume for volume in volumes if os.path.commonpath([path, volume.path]) == volume.path]
            yield from (_Row(volume, file) for volume in holders[-1:])


def _headings(args: Arguments, scale: Scale) -> dict[str, str]:
    headings = {field: heading for field, (heading, _) in _FIELDS.items()}
    if not scale.human:
        unit = Scale(1024 if scale.unit % 1024 == 0 else 1000, human=True)(scale.unit).replace(".0", "")
        headings["size"] = f"{unit}{'B' * (scale.unit % 1024 > 0)}-blocks"
        if "--output" not in args:
            headings["avail"] = "Available"
        if "-P" in args:
            headings |= {"size": f"{scale.unit}-blocks", "pcent": "Capacity"}
    return headings


def _cells(row: _Row, scale: Scale) -> dict[str, str]:
    volume = row.volume
    return {
        "source": _TYPE,
        "fstype": _TYPE,
        "size": scale(volume.size),
        "used": scale(volume.used),
        "avail": scale(max(volume.size - volume.used, 0) if volume.writable else 0),
        "pcent": f"{round_up(100 * volume.used, volume.size)}%" if volume.size else "-",
        "file": row.file,
        "target": volume.path,
    }
