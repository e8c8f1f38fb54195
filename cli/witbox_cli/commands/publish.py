import argparse
import shlex
from pathlib import Path

from witbox_cli.signers import add_signing_options, chosen_signer
from witbox_cli.terminal import TerminalProgress, say
from witbox_index.prebuilt import Labels, labelled_component
from witbox_index.publisher import Published, publish
from witbox_registry.atomic import write_atomically
from witbox_registry.indexes.browse import BUNDLE_SUFFIX
from witbox_registry.indexes.settings import LOCAL, index_for, index_named


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("package", type=Path, nargs="?", default=Path(), help="a folder, or a component")
    add_signing_options(parser)
    prebuilt = parser.add_argument_group("for a component that was built elsewhere")
    prebuilt.add_argument("--name", metavar="NAMESPACE:NAME")
    prebuilt.add_argument("--version")
    prebuilt.add_argument("--description", metavar="TEXT")
    prebuilt.add_argument("--depends", action="append", default=[], metavar="NAME@RANGE")
    prebuilt.add_argument(
        "--needs", action="append", default=[], metavar="KEY=VALUE", help="such as files=write or http=HOST"
    )
    parser.set_defaults(misused=parser.error)


def main(args: argparse.Namespace) -> int:
    progress = TerminalProgress()
    labels = Labels(args.name, args.version, args.description, tuple(args.depends), tuple(args.needs))
    if args.index is not None:
        index_named(args.index)  # Before a build that would be wasted.
    file = args.package
    if args.package.is_dir():
        from witbox_registry.build import build

        if labels != Labels():
            args.misused("a folder's name, version, dependencies and needs go in its witbox.toml")
        file = build(args.package, progress=progress)
    component = labelled_component(file, labels)
    signer = chosen_signer(args)
    published = publish(component, signer, args.index, progress)
    if args.package.is_dir():
        write_atomically(file.with_name(file.name + BUNDLE_SUFFIX), published.bundle)
    say(f"Published {published.manifest.key} to the index {published.index}.")
    say(f"Its digest is {published.digest}, signed by {signer.principal}.")
    if published.claimed:
        say(f"That signer now owns the namespace {published.manifest.name.namespace} there.")
    _say_how_to_install(published)
    return 0


def _say_how_to_install(published: Published) -> None:
    name, version, index = published.manifest.name, published.manifest.version, published.index
    if index.name != LOCAL:
        root = f" --root {index.root}" if index.root else ""
        lead = "On another machine, first" if index_for(name.namespace) == index else "First"
        location = shlex.quote(index.location)
        say(f"{lead} run: witbox index add {index.name} {location}{root} --namespace {name.namespace}")
    elif (bound := index_for(name.namespace)) != index:
        say(f"It can't be installed by name while {name.namespace} is bound to the index {bound}.")
        return
    say(f"Install it with: witbox install {name}{f'@{version}' if version.prerelease else ''}")
