import argparse
from collections.abc import Iterator, Mapping

from witbox_cli.sandbox_file import add_sandbox_option, has_sandbox_file, sandbox_path
from witbox_cli.terminal import TerminalProgress, say, say_json
from witbox_registry.sandbox.overview import Member, overview


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print every package with its edges, as JSON")
    add_sandbox_option(parser)


def main(args: argparse.Namespace) -> int:
    members = overview(sandbox_path(args) if has_sandbox_file(args) else None, TerminalProgress())
    if args.json:
        say_json([member.to_json() for member in members.values()])
        return 0
    for key, member in members.items():
        if member.listed or member.kind == "sandbox":
            say(f"{key} (extended)" if member.kind == "sandbox" else key)
            for line in _branches(key, members):
                say(line)
    return 0


def _branches(root: str, members: Mapping[str, Member]) -> Iterator[str]:
    """Each package's own edges are drawn once. After that, (*) stands for them."""
    drawn = {root}
    stack = [("", _edges(members[root]))]
    while stack:
        indent, edges = stack[-1]
        if not edges:
            stack.pop()
            continue
        label, key = edges.pop(0)
        below = _edges(members[key]) if key else []
        yield f"{indent}{'├── ' if edges else '└── '}{label}{' (*)' if below and key in drawn else ''}"
        if key and key not in drawn:
            drawn.add(key)
            stack.append((indent + ("│   " if edges else "    "), below))


def _edges(member: Member) -> list[tuple[str, str | None]]:
    links = [(f"{name} -> {provider or '(unmet)'}", provider) for name, provider in member.links.items()]
    return [*((key, key) for key in member.dependencies if key not in member.links.values()), *links]
