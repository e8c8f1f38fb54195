import argparse
from collections.abc import Collection
from dataclasses import asdict

from witbox_cli.sandbox_file import add_sandbox_option, declared_indexes
from witbox_cli.terminal import say, say_json
from witbox_registry.errors import WitboxError
from witbox_registry.indexes.browse import choose_release, parse_wanted
from witbox_registry.indexes.settings import IndexSettings
from witbox_registry.install.browse import is_from_witbox, open_for, resolve_name
from witbox_registry.install.review import Change, compare
from witbox_registry.releases import Release
from witbox_registry.wit.types import World


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="NAME@OLD")
    parser.add_argument("new", metavar="NAME@NEW", help="with no version, the newest")
    parser.add_argument("--index", metavar="NAME", help="instead of the index that the namespace is bound to")
    parser.add_argument("--json", action="store_true")
    add_sandbox_option(parser)


def main(args: argparse.Namespace) -> int:
    declared = declared_indexes(args)
    (old, old_world), (new, new_world) = (_read(text, args.index, declared) for text in (args.old, args.new))
    difference = compare(old, old_world, new, new_world)
    if args.json:
        say_json(
            {
                "old": _identity(old),
                "new": _identity(new),
                "widened": difference.widened.to_json(),
                "breaking": difference.breaking,
                "changes": {topic: list(map(asdict, each)) for topic, each in difference.changes.items()},
            }
        )
        return 0
    say(f"{_marked(old)} -> {_marked(new)}")
    if old.signer == new.signer:
        say(f"Both are signed by {new.signer}.")
    for topic, changes in difference.changes.items():
        say(f"{topic}:")
        for change in changes:
            _say_change(change)
    if difference.widened:
        say(f"An update asks to: {'; '.join(difference.widened.describe())}.")
    for problem in difference.breaking:
        say(f"It breaks callers: {problem}.")
    return 0


def _read(text: str, index: str | None, declared: Collection[IndexSettings]) -> tuple[Release, World]:
    written, at, version = text.partition("@")
    name = resolve_name(written, declared)
    if index is None and is_from_witbox(name.namespace, declared):
        raise WitboxError(f"{name} is built on each machine, so it has no releases to compare.")
    with open_for(name.namespace, index, declared) as client:
        release = choose_release(client, *parse_wanted(f"{name}{at}{version}"))
        return release if release.revoked else client.verify(release), client.details(release).world


def _identity(release: Release) -> dict[str, object]:
    return {
        "name": str(release.name),
        "version": str(release.version),
        "digest": str(release.digest),
        "signer": release.signer,
        "yanked": release.yanked,
        "revoked": release.revoked,
    }


def _marked(release: Release) -> str:
    return release.manifest.key + (" (revoked)" if release.revoked else " (yanked)" if release.yanked else "")


def _say_change(change: Change) -> None:
    for sign, value in (("-", change.old), ("+", change.new)):
        if value is not None:
            # On one line, so that a publisher's text can't pass for another change.
            say(f"  {sign} " + " ".join(": ".join(filter(None, (change.name, value))).split()))
