import argparse

from witbox_cli.sandbox_file import add_sandbox_option, declared_indexes
from witbox_cli.terminal import complain, say_json, say_table
from witbox_registry.install.browse import Hit, search_indexes
from witbox_registry.sandbox.catalogue import port_named


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="WORD", help="in a name, description or function")
    parser.add_argument(
        "--exports", metavar="INTERFACE", help="such as acme:search/query or acme:search/query@1"
    )
    parser.add_argument("--index", metavar="NAME", help="search only this index")
    parser.add_argument("--json", action="store_true")
    add_sandbox_option(parser)


def main(args: argparse.Namespace) -> int:
    hits, failures = search_indexes(args.words, args.exports, args.index, declared_indexes(args))
    if args.json:
        say_json(list(map(_to_json, hits)))
    else:
        say_table(map(_row, hits))
        if not hits and not failures:
            complain("No package matches.")
    for failure in failures:
        complain(str(failure))
    return 1 if failures else 0


def _to_json(hit: Hit) -> dict[str, object]:
    port = {"to_build": _has_to_be_built(hit)} if hit.is_port else {}
    return {**hit.listing.to_json(), "index": hit.index.name, "bound": hit.bound, **port}


def _has_to_be_built(hit: Hit) -> bool:
    if not hit.is_port:
        return False
    from witbox_registry.install.ports import needs_building, with_included

    return any(map(needs_building, with_included(port_named(hit.listing.name))))


def _row(hit: Hit) -> tuple[str, ...]:
    index = hit.index.name if hit.bound else f"{hit.index.name} (not bound)"
    index += " (to be built)" if _has_to_be_built(hit) else ""
    return str(hit.listing.name), hit.listing.version, index, hit.listing.description
