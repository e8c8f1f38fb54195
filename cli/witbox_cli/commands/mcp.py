import argparse
import os
import secrets
from pathlib import Path

from witbox_cli import copies
from witbox_cli.arguments import port
from witbox_cli.opening import add_opening_options, mounts_of, prepare
from witbox_registry.errors import WitboxError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--expose",
        choices=["shell", "tools", "both"],
        default="both",
        help="offer the shell and files, each tool's functions, or both (default: both)",
    )
    parser.add_argument(
        "--state",
        type=Path,
        metavar="FILE",
        help="start from this snapshot if it exists, and save after each call",
    )
    parser.add_argument("--port", type=port, help="serve HTTP instead of stdio; 0 takes any free port")
    parser.add_argument("--host", help="with --port, the address to bind (default: loopback)")
    parser.add_argument(
        "--token-env",
        metavar="VAR",
        help="with --port, the variable that holds the token (default: make one)",
    )
    add_opening_options(parser)


def main(args: argparse.Namespace) -> int:
    if args.port is None and (args.host or args.token_env):
        args.misused("--host and --token-env are for HTTP, so add --port")
    if args.port is not None and args.state:
        args.misused("--state holds one sandbox, and over HTTP each client has its own, so leave out --port")
    import witbox.mcp

    prepared = prepare(args, approve=None)
    if args.port is None:
        if args.state:
            copies.remember(args.state, mounts_of(args))
        witbox.mcp.serve(prepared, expose=args.expose, state=args.state)
        return 0
    token = _token_in(args.token_env) if args.token_env else secrets.token_urlsafe()

    def announce(url: str) -> None:
        print(
            f"Serving MCP at {url}\nToken: {f'in ${args.token_env}' if args.token_env else token}", flush=True
        )

    host = args.host or "127.0.0.1"
    witbox.mcp.serve_http(prepared, token, host=host, port=args.port, expose=args.expose, on_ready=announce)
    return 0


def _token_in(variable: str) -> str:
    token = os.environ.get(variable, "").strip()
    if not (token and token.isascii() and token.isprintable()):
        raise WitboxError(f"{variable} holds no token. Set it to a long random string of ASCII characters.")
    return token
