"""xz, bzip2 and zstd, as front ends on Python's bindings to their libraries."""

from unixkit.main import Command, dispatch

from compressors.bzip2 import bzip2
from compressors.xz import xz
from compressors.zstd import zstd
from witbox_guest import command


def _with(flags: str, plain: Command) -> Command:
    return lambda argv: plain([argv[0], flags, *argv[1:]])


COMMANDS: dict[str, Command] = {
    "bunzip2": _with("-d", bzip2),
    "bzcat": _with("-dc", bzip2),
    "bzip2": bzip2,
    "unxz": _with("-d", xz),
    "unzstd": _with("-d", zstd),
    "xz": xz,
    "xzcat": _with("-dc", xz),
    "zstd": zstd,
    "zstdcat": _with("-dcf", zstd),
}


@command
def main(argv: list[str]) -> int:
    return dispatch(COMMANDS, argv)
