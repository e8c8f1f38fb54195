"""Packing and unpacking tar, gzip and zip files."""

from unixkit.main import Command, dispatch

from archive import gzip, unzip, zip
from archive.tar.command import tar
from witbox_guest import command

COMMANDS: dict[str, Command] = {
    "gunzip": lambda argv: gzip.gzip([argv[0], "-d", *argv[1:]]),
    "gzip": gzip.gzip,
    "tar": tar,
    "unzip": unzip.unzip,
    "zcat": lambda argv: gzip.gzip([argv[0], "-dc", *argv[1:]]),
    "zip": zip.zip,
}


@command
def main(argv: list[str]) -> int:
    return dispatch(COMMANDS, argv)
