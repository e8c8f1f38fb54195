import argparse
from dataclasses import asdict

from witbox_cli.sandbox_file import add_sandbox_option, sandbox_path
from witbox_cli.terminal import TerminalProgress, say_json, say_table
from witbox_registry.install.verify import verify


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--offline", action="store_true", help="check only the stored bytes")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_sandbox_option(parser)


def main(args: argparse.Namespace) -> int:
    verdicts = verify(sandbox_path(args), offline=args.offline, progress=TerminalProgress())
    if args.json:
        say_json([asdict(verdict) for verdict in verdicts])
    else:
        say_table((verdict.package, verdict.status, verdict.signer) for verdict in verdicts)
    return 0
