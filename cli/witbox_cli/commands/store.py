import argparse

from witbox_cli.actions import add_actions
from witbox_cli.sandbox_file import add_sandbox_option, has_sandbox_file, sandbox_path
from witbox_cli.terminal import counted, say
from witbox_registry.home import home_folder
from witbox_registry.install.cleaning import clean_store
from witbox_registry.sandbox.files import SandboxFiles
from witbox_registry.sandbox.roots import remember


def configure(parser: argparse.ArgumentParser) -> None:
    clean = add_actions(parser)("clean", _clean, "delete the packages that no known lock or journal uses")
    clean.add_argument("--dry-run", action="store_true", help="only say what would be deleted")
    add_sandbox_option(clean)


def main(args: argparse.Namespace) -> int:
    args.action(args)
    return 0


def _clean(args: argparse.Namespace) -> None:
    if has_sandbox_file(args):
        remember(SandboxFiles.read_existing(sandbox_path(args)).path)
    freed = clean_store(dry_run=args.dry_run)
    delete, free = ("Would delete", "Would free") if args.dry_run else ("Deleted", "Freed")
    for key in freed.packages:
        say(f"{delete} {key}")
    if freed.sites:
        say(f"{delete} {counted(freed.sites, 'set')} of Python packages")
    say(f"{free} {freed.size / 1e6:,.1f} MB in {home_folder()}")
