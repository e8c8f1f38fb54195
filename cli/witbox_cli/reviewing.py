"""What `witbox changes` and `witbox apply` share."""

import argparse
from pathlib import Path

from witbox import Change, Sandbox
from witbox_cli.opening import add_opening_options
from witbox_registry.errors import WitboxError


def add_review_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="only these files or folders in the sandbox")
    parser.add_argument(
        "--state", type=Path, metavar="FILE", required=True, help="the snapshot that `witbox run` saved"
    )
    add_opening_options(parser)


def chosen(box: Sandbox, args: argparse.Namespace) -> list[Change]:
    changes = box.changes()
    if not args.paths:
        return changes
    prefixes = tuple(f"{path.rstrip('/')}/" for path in args.paths)
    for path, prefix in zip(args.paths, prefixes, strict=True):
        if not any(f"{change.path}/".startswith(prefix) for change in changes):
            raise WitboxError(f"Nothing has changed at {path}. Give a path as the sandbox sees it.")
    return [change for change in changes if f"{change.path}/".startswith(prefixes)]
