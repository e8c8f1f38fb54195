import argparse

from witbox_cli.sandbox_file import add_sandbox_option, has_sandbox_file, sandbox_path
from witbox_cli.terminal import TerminalProgress, complain, say_json, say_table
from witbox_registry.sandbox.overview import overview
from witbox_registry.sandbox.yanks import yank_warning


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, with commands, needs and grants")
    add_sandbox_option(parser)


def main(args: argparse.Namespace) -> int:
    members = overview(sandbox_path(args) if has_sandbox_file(args) else None, TerminalProgress())
    listed = [member for member in members.values() if member.listed]
    if args.json:
        say_json([member.to_json() for member in listed])
    else:
        say_table(
            (one.name, one.version + " (yanked)" * one.yanked, one.source, one.description) for one in listed
        )
        for key, member in members.items():
            if member.yanked:
                complain(yank_warning(key, member.yank_reason))
    return 0
