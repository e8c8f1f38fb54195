import argparse
import shlex
from pathlib import Path

from witbox_cli.installing import installer
from witbox_cli.sandbox_file import add_sandbox_option, sandbox_path
from witbox_cli.terminal import TerminalProgress, counted, say
from witbox_registry.install.vendor_folder import LISTING
from witbox_registry.install.vendoring import vendor


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")
    add_sandbox_option(parser)


def main(args: argparse.Namespace) -> int:
    installer(args).install_locked()
    done = vendor(sandbox_path(args), args.folder, TerminalProgress())
    say(f"Put {counted(done.packages, 'package')} and {counted(done.wheels, 'wheel')} in {args.folder}.")
    say(f"Its {LISTING} has the digest {done.digest}.")
    say(f"Install from it with: witbox install --locked --offline --from {shlex.quote(str(args.folder))}")
    return 0
