import argparse

from witbox_cli.opening import open_with_state
from witbox_cli.reviewing import add_review_options, chosen
from witbox_cli.terminal import complain, say
from witbox_registry.errors import WitboxError


def configure(parser: argparse.ArgumentParser) -> None:
    add_review_options(parser)
    parser.add_argument("--skip-conflicts", action="store_true", help="apply the changes that have none")


def main(args: argparse.Namespace) -> int:
    if not args.state.exists():
        raise WitboxError(f"There is no {args.state}. Name the file that `witbox run --state` saved.")
    with open_with_state(args, args.state) as box:
        changes = chosen(box, args)
        box.apply(change for change in changes if not (change.conflict and args.skip_conflicts))
    for change in changes:
        if change.conflict and args.skip_conflicts:
            complain(f"{change.path} was not applied: {change.conflict}.")
        else:
            say(f"{change.kind} {change.path}")
    return 0
