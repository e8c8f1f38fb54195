import argparse
import os
import shlex
from pathlib import Path

from witbox_cli.signers import add_signing_options, chosen_signer
from witbox_cli.terminal import TerminalProgress, complain, say
from witbox_index.prebuilt import Labels, labelled_component
from witbox_index.publisher import Published, chosen_index, publish
from witbox_registry.atomic import write_atomically
from witbox_registry.errors import WitboxError
from witbox_registry.indexes.browse import BUNDLE_SUFFIX
from witbox_registry.indexes.settings import LOCAL, index_for, index_named
from witbox_registry.install.carrying import with_python_packages
from witbox_registry.names import Name
from witbox_registry.opening import open_index
from witbox_registry.progress import Progress
from witbox_registry.sandbox.catalogue import port_named
from witbox_registry.signing.principals import Signer

_CI_VARIABLES = ("CI", "JENKINS_URL", "TF_BUILD", "TEAMCITY_VERSION", "CODEBUILD_BUILD_ID")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "package", type=Path, nargs="?", default=Path(), help="a folder, a component, or ports:NAME"
    )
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
    if str(args.package).startswith("ports:") and not args.package.exists():
        if labels != Labels():
            args.misused("a port's name, version, dependencies and needs are in its witbox.toml")
        return _publish_port(Name.parse(str(args.package)), args, progress)
    file = args.package
    if args.package.is_dir():
        from witbox_registry.build import build

        if labels != Labels():
            args.misused("a folder's name, version, dependencies and needs go in its witbox.toml")
        file = build(args.package, progress=progress)
    component = with_python_packages(labelled_component(file, labels), progress)
    signer = chosen_signer(args)
    published = publish(component, signer, args.index, progress)
    if args.package.is_dir():
        write_atomically(file.with_name(file.name + BUNDLE_SUFFIX), published.bundle)
    _say_published(published, signer, args)
    _say_how_to_install(published)
    return 0


def _publish_port(name: Name, args: argparse.Namespace, progress: Progress) -> int:
    """A sandbox goes with those of its ports that the index lacks, since it can't be installed without."""
    from witbox_registry.install import ports

    index = chosen_index(name.namespace, args.index)
    if args.index is None and index.name == LOCAL:
        raise WitboxError(
            f"Say where to share {name} with --index. In your local index, it would hide the other ports."
        )
    *included, port = ports.with_included(port_named(name))
    with open_index(index) as client:
        taken = {one.manifest.key for each in included for one in client.releases(each.manifest.name)}
    wanted = [*(each for each in included if each.manifest.key not in taken), port]
    signer = chosen_signer(args)
    ports.announce_builds(wanted, progress)
    with ports.installing_ports(wanted, offline=False, progress=progress) as packages:
        built = {package.manifest.name: package for package in packages}
    for each in wanted:
        published = publish(
            with_python_packages(built[each.manifest.name].read(), progress), signer, args.index, progress
        )
        _say_published(published, signer, args)
    _say_how_to_install(published)
    return 0


def _say_published(published: Published, signer: Signer, args: argparse.Namespace) -> None:
    if published.repeated:
        say(f"{published.manifest.key} is already in the index {published.index}, with these very bytes.")
        return
    say(f"Published {published.manifest.key} to the index {published.index}.")
    signed_as = signer.principal if published.claimed else signer.signatory
    say(f"Its digest is {published.digest}, signed by {signed_as}.")
    if published.claimed:
        say(f"That signer now owns the namespace {published.manifest.name.namespace} there.")
    by_default_key = args.signing_key is None and not args.keyless
    if published.claimed and by_default_key and published.index.name != LOCAL:
        say("Back up that key. `witbox key list` says where it is.")
        if not any(map(os.environ.get, _CI_VARIABLES)):
            return
        complain(
            "That key is in this CI machine's WITBOX_HOME, and is the namespace's only owner. If the machine "
            "is thrown away, nobody can publish there again. Before this job ends, add a key that you keep: "
            f"`witbox owner add {published.manifest.name.namespace} --role owner --key YOURS.pub`."
        )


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
