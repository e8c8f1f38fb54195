"""The options that say who signs something, and those that name someone whose signature counts."""

import argparse
import sys

from witbox_registry.signing.principals import Identity, Principal, Signer, Workflow


def add_signing_options(parser: argparse.ArgumentParser, key_flag: str = "--key") -> None:
    parser.add_argument("--index", metavar="NAME", help="instead of the index that the namespace is bound to")
    how = parser.add_mutually_exclusive_group()
    how.add_argument(
        key_flag, dest="signing_key", metavar="FILE", help="sign with this key, or with your key of this name"
    )
    how.add_argument("--keyless", action="store_true", help="sign as your Sigstore identity")


def chosen_signer(args: argparse.Namespace) -> Signer:
    if args.keyless:
        from witbox_registry.signing.keyless import KeylessSigner

        return KeylessSigner(interactive=sys.stdin.isatty())
    from witbox_registry.signing.keys import signing_key

    return signing_key(args.signing_key)


def add_identity_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("to name a keyless signer, give --issuer and an identity or a workflow")
    group.add_argument("--issuer", metavar="URL", help="who vouches for the signer")
    group.add_argument("--identity", metavar="ID", help="an email address, or a certificate's exact URL")
    group.add_argument("--repository", metavar="URL", help="the source repository of a CI workflow")
    group.add_argument("--workflow", metavar="PATH", help="such as .github/workflows/release.yml")
    group.add_argument("--ref", metavar="PATTERN", help="such as 'refs/tags/v*' (default: any branch or tag)")
    parser.set_defaults(misused=parser.error)


def named_identity(args: argparse.Namespace) -> Identity | Workflow | None:
    given = {
        key for key in ("issuer", "identity", "repository", "workflow", "ref") if vars(args)[key] is not None
    }
    if not given:
        return None
    if given == {"issuer", "identity"}:
        return Identity(args.identity, args.issuer)
    if given - {"ref"} != {"issuer", "repository", "workflow"}:
        args.misused("--identity and --issuer go together, or else --repository, --workflow and --issuer")
    if args.ref is not None and not args.ref.startswith(("refs/", "*")):
        args.misused("write --ref in full, as refs/tags/v* or refs/heads/main")
    if "://" in args.workflow or "@" in args.workflow:
        args.misused("--workflow is a path in the repository, such as .github/workflows/release.yml")
    repository = args.repository.strip().rstrip("/").removesuffix(".git")
    return Workflow(repository, args.workflow.strip().removeprefix("./"), args.issuer, args.ref or "*")


def named_signers(args: argparse.Namespace) -> list[Principal]:
    """Each `--key`, and the keyless signer if one is named."""
    identity = named_identity(args)
    signers: list[Principal] = [identity] if identity else []
    if args.key:
        from witbox_registry.signing.keys import public_key  # It loads cryptography.

        signers += map(public_key, args.key)
    return signers
