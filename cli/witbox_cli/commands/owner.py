import argparse

from witbox_cli.actions import add_actions
from witbox_cli.signers import (
    add_identity_options,
    add_signing_options,
    chosen_signer,
    named_identity,
    named_signers,
)
from witbox_cli.terminal import complain, say, say_json, say_table
from witbox_index.publisher import add_member, existing_owners, revoke_member
from witbox_index.repository import Repository
from witbox_registry.indexes.settings import parse_location
from witbox_registry.install.browse import open_for
from witbox_registry.names import parse_namespace
from witbox_registry.signing.keys import public_key
from witbox_registry.signing.owners import PUBLISHER, ROLES, Owners
from witbox_registry.signing.principals import SHORT_ID, Principal, PublicKey

_KEY_HELP = "a public key's file, or the name of one of your keys"


def configure(parser: argparse.ArgumentParser) -> None:
    actions = add_actions(parser)
    add = actions("add", _add, "let a key, an identity or a CI workflow sign for a namespace")
    add.add_argument("namespace")
    add.add_argument("--key", metavar="PUB", help=_KEY_HELP)
    add_identity_options(add)
    add.add_argument("--role", choices=ROLES, default=PUBLISHER, help="only an owner may change this list")
    add_signing_options(add, "--sign-with")

    listing = actions("list", _list, "list who may sign for a namespace")
    listing.add_argument("namespace")
    listing.add_argument("--index", metavar="NAME")
    listing.add_argument("--json", action="store_true")

    revoke = actions("revoke", _revoke, "revoke a key or an identity, and all that it signed")
    revoke.add_argument("namespace")
    revoke.add_argument("member", metavar="KEY_ID", help="an id from `witbox owner list`, or an identity")
    revoke.add_argument(
        "--keep-releases", action="store_true", help="vouch for its releases so far, as it was not stolen"
    )
    add_signing_options(revoke, "--sign-with")

    reset = actions("reset", _reset, "as an index's operator, replace owners who have lost their keys")
    reset.add_argument("namespace")
    reset.add_argument("--index-dir", required=True, metavar="DIR", help="the index's folder or bucket")
    reset.add_argument("--key", action="append", default=[], metavar="PUB", help=_KEY_HELP)
    reset.add_argument("--reason", default="", metavar="TEXT", help="shown to the namespace's users")
    add_identity_options(reset)


def main(args: argparse.Namespace) -> int:
    args.namespace = parse_namespace(args.namespace)
    args.action(args)
    return 0


def _add(args: argparse.Namespace) -> None:
    identity = named_identity(args)
    if (identity is None) == (args.key is None):
        args.misused("name one signer, with --key, --identity or --repository")
    member = identity or public_key(args.key)
    add_member(args.namespace, member, args.role, chosen_signer(args), args.index)
    say(f"In {args.namespace}, {member} now has the role {args.role}.")


def _list(args: argparse.Namespace) -> None:
    with open_for(args.namespace, args.index) as client:
        owners = existing_owners(client, args.namespace)
    if args.json:
        say_json([{"id": each.id, "role": role, **each.to_json()} for each, role in _roles(owners).items()])
    else:
        _say_members(owners)
    for reset in owners.resets:
        (complain if args.json else say)(reset.describe(owners.namespace))


def _reset(args: argparse.Namespace) -> None:
    chosen = named_signers(args)
    if not chosen:
        args.misused("name the new owners, with --key, --identity or --repository")
    owners = Repository(parse_location(args.index_dir)).reset_owners(args.namespace, chosen, args.reason)
    say(f"Reset the owners of {args.namespace}. Its releases stay good, and its members are now:")
    _say_members(owners)
    say("Each lock that pins the old owners refuses the new ones until its user runs `witbox update`.")


def _roles(owners: Owners) -> dict[Principal, str]:
    return {**owners.members, **dict.fromkeys(owners.revoked, "revoked")}


def _say_members(owners: Owners) -> None:
    say_table(
        (member.id[:SHORT_ID], role, "key" if isinstance(member, PublicKey) else str(member))
        for member, role in _roles(owners).items()
    )


def _revoke(args: argparse.Namespace) -> None:
    member = revoke_member(
        args.namespace, args.member, chosen_signer(args), args.index, keep_releases=args.keep_releases
    )
    fate = "stay good" if args.keep_releases else "no longer install"
    say(f"Revoked {member} in {args.namespace}. The releases that it signed {fate}.")
