import argparse

from witbox_cli.actions import add_actions
from witbox_cli.terminal import say, say_json, say_table
from witbox_registry.signing import keys
from witbox_registry.signing.principals import SHORT_ID


def configure(parser: argparse.ArgumentParser) -> None:
    actions = add_actions(parser)
    new = actions("new", _new, "make a P-256 key")
    new.add_argument("name", nargs="?", metavar="NAME")
    listing = actions("list", _list, "list your keys")
    listing.add_argument("--json", action="store_true")
    export = actions("export", _export, "print a key's public half")
    export.add_argument(
        "name", nargs="?", metavar="NAME", help="or a key's file; your default key if left out"
    )
    default = actions("default", _default, "choose the key that signs unless another is named")
    default.add_argument("name", metavar="NAME")


def main(args: argparse.Namespace) -> int:
    args.action(args)
    return 0


def _new(args: argparse.Namespace) -> None:
    name = keys.new_key(args.name)
    file = keys.key_files()[name]
    say(f"Made {keys.PrivateKey.load(file).principal}, named {name}, in {file}")


def _list(args: argparse.Namespace) -> None:
    default = keys.default_key_name()
    listed = [(name, keys.PrivateKey.load(file).principal, file) for name, file in keys.key_files().items()]
    if args.json:
        say_json(
            [
                {"name": name, "id": key.id, "default": name == default, "file": str(file)}
                for name, key, file in listed
            ]
        )
    else:
        say_table(
            (key.id[:SHORT_ID], name, str(file), "(default)" if name == default else "")
            for name, key, file in listed
        )


def _export(args: argparse.Namespace) -> None:
    say(keys.signing_key(args.name).principal.pem.rstrip())


def _default(args: argparse.Namespace) -> None:
    keys.choose_default_key(args.name)
    say(f"The default key is now {args.name}.")
