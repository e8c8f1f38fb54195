import argparse
from dataclasses import asdict

from witbox_cli.health import examine
from witbox_cli.sandbox_file import add_sandbox_option, has_sandbox_file, is_found, sandbox_path
from witbox_cli.terminal import TerminalProgress, say_json, say_table


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--offline", action="store_true", help="don't contact remote indexes")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_sandbox_option(parser)


def main(args: argparse.Namespace) -> int:
    file = sandbox_path(args) if has_sandbox_file(args) else None
    findings = examine(file, found=is_found(args), offline=args.offline, progress=TerminalProgress())
    if args.json:
        say_json([asdict(finding) for finding in findings])
    else:
        say_table(("ok" if one.ok else "PROBLEM", one.subject, one.detail) for one in findings)
    return 0 if all(finding.ok for finding in findings) else 1
