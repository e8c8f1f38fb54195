import argparse
from pathlib import Path

from witbox_cli.installing import add_yes_option, compile_python, installer, report
from witbox_cli.sandbox_file import add_sandbox_option
from witbox_cli.signers import add_identity_options, named_signers


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "packages",
        nargs="*",
        metavar="PACKAGE",
        help="[NAMESPACE:]NAME[@RANGE], ./FOLDER, ./FILE.wasm or oci://HOST/PATH:TAG",
    )
    parser.add_argument("--as", dest="alias", metavar="COMMAND", help="give the package this command name")
    parser.add_argument("--locked", action="store_true", help="install exactly what the lock pins, or fail")
    parser.add_argument("--offline", action="store_true", help="use only what is pinned and already stored")
    parser.add_argument(
        "--from",
        dest="vendored",
        type=Path,
        metavar="DIR",
        help="take what the lock pins from `witbox vendor`",
    )
    parser.add_argument(
        "--key",
        action="append",
        default=[],
        metavar="PUB",
        help="the cosign key that must have signed an oci:// address",
    )
    add_identity_options(parser)
    add_yes_option(parser)
    add_sandbox_option(parser)
    parser.set_defaults(usage_error=parser.error)


def main(args: argparse.Namespace) -> int:
    if (args.locked or args.vendored) and args.packages:
        args.usage_error(f"{'--locked' if args.locked else '--from'} changes nothing, so it takes no package")
    if args.alias is not None and len(args.packages) != 1:
        args.usage_error("--as takes exactly one package")
    signers = named_signers(args)
    if signers and not args.packages:
        args.usage_error("a signer goes with an oci:// address")
    sandbox = installer(args, yes=args.yes, offline=args.offline)
    if args.vendored:
        from witbox_registry.install.vendoring import install_from

        outcome = install_from(args.vendored, sandbox)
    else:
        outcome = (
            sandbox.install_locked() if args.locked else sandbox.install(args.packages, args.alias, signers)
        )
    compile_python(args, outcome)
    report(outcome)
    return 0
