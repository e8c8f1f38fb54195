import argparse
import math
import shlex
from datetime import timedelta

from witbox_cli.actions import add_actions
from witbox_cli.arguments import port
from witbox_cli.signers import add_identity_options, named_signers
from witbox_cli.terminal import complain, confirm, say, say_json, say_table
from witbox_index.cleaning import clean
from witbox_index.repository import DEFAULT_LIFETIME, Repository
from witbox_index.tokens import Tokens
from witbox_registry.indexes.settings import IndexSettings, all_indexes, parse_location, remove_index
from witbox_registry.indexes.trust_anchors import TrustAnchors
from witbox_registry.names import Digest, parse_release
from witbox_registry.opening import add_index

_MAX_DAYS = 36500


def configure(parser: argparse.ArgumentParser) -> None:
    actions = add_actions(parser)
    init = actions("init", _init, "make an empty index")
    refresh = actions("refresh", _refresh, "say again that an index is current, before it expires")
    rotate = actions("rotate", _rotate, "replace an index's keys")
    tidy = actions("clean", _clean, "delete the files that an index no longer needs")
    token = actions("token", _token, "make, list or revoke tokens for an index's server")
    serve = actions("serve", _serve, "serve an index, with uploads and web pages")
    for action in (init, refresh, rotate, tidy, token, serve):
        action.add_argument("location", metavar="DIR")
    init.add_argument(
        "--expires",
        type=_days,
        default=DEFAULT_LIFETIME,
        metavar="DAYS",
        help=f"how long it may go unrefreshed, or `never` (default: {DEFAULT_LIFETIME.days})",
    )
    _configure_token(token)
    serve.add_argument("--port", type=port, default=8000, help="0 takes any free port (default: 8000)")
    serve.add_argument("--host", default="127.0.0.1", help="the address to bind (default: loopback)")
    serve.add_argument("--private", action="store_true", help="ask for a token for reading too")
    serve.add_argument("--url", type=_web_address, help="where users reach it, if that is through a proxy")

    add = actions("add", _add, "use an index, or bind more namespaces to one")
    add.add_argument("name", metavar="NAME")
    add.add_argument("location", metavar="LOCATION", help="a folder, or an https, s3 or oci URL")
    add.add_argument("--root", metavar="sha256:HEX", help="the digest that `init` printed")
    add.add_argument("--namespace", action="append", default=[], metavar="NS", help="bind NS to this index")
    add.add_argument("--token-env", metavar="VAR", help="the variable that holds your token")
    oci = add.add_argument_group("for components that other tools pushed to an OCI registry")
    oci.add_argument(
        "--key", action="append", default=[], metavar="PUB", help="in each NS, take only what this key signed"
    )
    oci.add_argument(
        "--pin", action="append", default=[], metavar="NAME@VERSION=sha256:HEX", help="take exactly this"
    )
    add_identity_options(add)
    actions("list", _list, "list the indexes in use").add_argument("--json", action="store_true")
    actions("remove", _remove, "stop using an index").add_argument("name", metavar="NAME")


def _configure_token(token: argparse.ArgumentParser) -> None:
    what = token.add_mutually_exclusive_group(required=True)
    what.add_argument("--namespace", action="append", metavar="NS", help="make one that may upload to NS")
    what.add_argument("--read-only", action="store_true", help="make one that may only read")
    what.add_argument("--list", action="store_true")
    what.add_argument("--revoke", metavar="ID")
    token.add_argument("--expires", type=_days, metavar="DAYS", help="default: never")
    token.add_argument("--json", action="store_true", help="with --list")


def main(args: argparse.Namespace) -> int:
    if "location" in args:
        args.location = parse_location(args.location)
    args.action(args)
    return 0


def _days(text: str) -> timedelta | None:
    if text == "never":
        return None
    try:
        days = float(text)
    except ValueError:
        days = math.nan
    if not 1 / 86400 <= days <= _MAX_DAYS:
        raise argparse.ArgumentTypeError(f"give a number of days above 0 and up to {_MAX_DAYS}, or `never`")
    return timedelta(days=days)


def _web_address(text: str) -> str:
    if not text.startswith(("https://", "http://")):
        raise argparse.ArgumentTypeError("give a URL such as https://tools.example.com")
    return text


def _init(args: argparse.Namespace) -> None:
    repository = Repository.create(args.location, lifetime=args.expires)
    location = shlex.quote(args.location)
    say(f"Made an index at {args.location} with the root {repository.root}")
    say(f"Its private keys are in {repository.keyring.folder}. Back them up.")
    if args.expires:
        days = args.expires / timedelta(days=1)
        say(f"Unless it is being served, run `witbox index refresh {location}` within every {days:g} days.")
    say(f"Use it with: witbox index add NAME {location} --namespace NAMESPACE")


def _refresh(args: argparse.Namespace) -> None:
    repository = Repository(args.location)
    expires = repository.refresh()
    if warning := repository.rotation_warning():
        complain(warning)
    say(
        f"The index is current until {expires:%Y-%m-%d %H:%M} UTC." if expires else "The index never expires."
    )


def _rotate(args: argparse.Namespace) -> None:
    repository = Repository(args.location)
    repository.rotate()
    say(f"The index has new keys, in {repository.keyring.folder}. Back them up.")
    say(f"Its users follow by themselves, and its root is still {repository.root}")


def _clean(args: argparse.Namespace) -> None:
    deleted = clean(Repository(args.location))
    say(f"Deleted {len(deleted):,} unused files, which held {sum(deleted.values()) / 1e6:,.2f} MB.")


def _token(args: argparse.Namespace) -> None:
    tokens = Tokens(Repository(args.location))
    if args.revoke is not None:
        tokens.revoke(args.revoke)
        say(f"Revoked the token {args.revoke}.")
    elif args.list:
        rows = [
            (each.id, each.namespaces, each.expires and each.expires.isoformat()) for each in tokens.all()
        ]
        if args.json:
            say_json([dict(zip(("id", "namespaces", "expires"), row, strict=True)) for row in rows])
        else:
            say_table((key, ",".join(scope) or "(read only)", until or "") for key, scope, until in rows)
    else:
        secret, token = tokens.issue(args.namespace or (), args.expires)
        say(secret)
        complain(f"This token is not shown again. Its id is {token.id}.")


def _serve(args: argparse.Namespace) -> None:
    from witbox_index.server import serve

    def announce(url: str) -> None:
        print(f"Serving {args.location} at {url}", flush=True)

    repository, url = Repository(args.location), args.url and parse_location(args.url)
    serve(repository, host=args.host, port=args.port, private=args.private, url=url, ready=announce)


def _add(args: argparse.Namespace) -> None:
    root = None if args.root is None else Digest.parse(args.root)
    index = add_index(
        IndexSettings(args.name, args.location, root, tuple(args.namespace), args.token_env, _anchors(args)),
        lambda found: confirm(f"The index's root is {found}. Is that what its operator says?"),
    )
    say(f"Added the index {index}" + (f" with the root {index.root}" if index.root else "."))
    if index.namespaces:
        say(f"It is now the only source of {', '.join(f'{namespace}:*' for namespace in index.namespaces)}.")
    else:
        say("To install from it, add it again with --namespace.")


def _anchors(args: argparse.Namespace) -> TrustAnchors:
    if (args.key or args.issuer) and not args.namespace:
        args.misused("a signer such as --key needs the --namespace that it signs for")
    pins = {}
    for text in args.pin:
        release, equals, digest = text.rpartition("=")
        if not equals:
            args.misused("write --pin NAME@VERSION=sha256:HEX")
        pins[parse_release(release)] = Digest.parse(digest)
    keys = tuple(named_signers(args))
    return TrustAnchors(dict.fromkeys(args.namespace, keys) if keys else {}, pins)


def _describe(index: IndexSettings) -> dict[str, object]:
    fields = {key: value for key, value in vars(index).items() if key != "anchors"}
    return {**fields, "root": index.root and str(index.root), **index.anchors.to_json()}


def _list(args: argparse.Namespace) -> None:
    indexes = all_indexes().values()
    if args.json:
        say_json([_describe(index) for index in indexes])
    else:
        say_table((index.name, index.location, ",".join(index.namespaces)) for index in indexes)


def _remove(args: argparse.Namespace) -> None:
    remove_index(args.name)
    say(f"Removed the index {args.name}. Sandboxes that name it still use it.")
