import argparse

from witbox_cli.actions import add_actions
from witbox_cli.signers import add_signing_options, chosen_signer
from witbox_cli.terminal import say, say_json, say_table
from witbox_index.publisher import add_member, existing_owners, revoke_member
from witbox_registry.install.browse import open_for
from witbox_registry.names import parse_namespace
from witbox_registry.signing.keys import public_key
from witbox_registry.signing.owners import PUBLISHER, ROLES
from witbox_registry.signing.principals import SHORT_ID, Identity, Principal


def configure(parser: argparse.ArgumentParser) -> None:
    actions = add_actions(parser)
    add = actions("add", _add, "let a key or an identity sign for a namespace")
    add.add_argument("namespace")
    who = add.add_mutually_exclusive_group(required=True)
    who.add_argument("--key", metavar="PUB", help="a public key's file, or the name of one of your keys")
    who.add_argument("--identity", metavar="ID", help="an email address, or a CI workflow's URL")
    add.add_argument("--issuer", metavar="URL", help="who vouches for the identity")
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


def main(args: argparse.Namespace) -> int:
    args.namespace = parse_namespace(args.namespace)
    args.action(args)
    return 0


def _add(args: argparse.Namespace) -> None:
    if (args.identity is None) != (args.issuer is None):
        args.misused("--identity and --issuer go together")
    member: Principal = Identity(args.identity, args.issuer) if args.key is None else public_key(args.key)
    add_member(args.namespace, member, args.role, chosen_signer(args), args.index)
    say(f"In {args.namespace}, {member} now has the role {args.role}.")


def _list(args: argparse.Namespace) -> None:
    with open_for(args.namespace, args.index) as client:
        owners = existing_owners(client, args.namespace)
    roles = {**owners.members, **dict.fromkeys(owners.revoked, "revoked")}
    if args.json:
        say_json([{"id": member.id, "role": role, **member.to_json()} for member, role in roles.items()])
    else:
        say_table(
            (member.id[:SHORT_ID], role, str(member) if isinstance(member, Identity) else "key")
            for member, role in roles.items()
        )


def _revoke(args: argparse.Namespace) -> None:
    member = revoke_member(
        args.namespace, args.member, chosen_signer(args), args.index, keep_releases=args.keep_releases
    )
    fate = "stay good" if args.keep_releases else "no longer install"
    say(f"Revoked {member} in {args.namespace}. The releases that it signed {fate}.")
