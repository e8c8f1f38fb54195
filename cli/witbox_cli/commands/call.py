import argparse

from witbox import LimitExceeded
from witbox_cli.opening import TIMED_OUT, add_opening_options, open_sandbox, to_stderr
from witbox_cli.terminal import complain


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tool", metavar="NAME", help="such as acme:hello")
    parser.add_argument("function", metavar="FUNCTION")
    parser.add_argument("arguments", metavar="JSON", nargs="?", default="{}", help="an object of arguments")
    add_opening_options(parser)


def main(args: argparse.Namespace) -> int:
    with open_sandbox(args) as box:
        try:
            print(box.call_json(args.tool, args.function, args.arguments, on_log=to_stderr))
        except LimitExceeded as error:
            complain(str(error))
            return TIMED_OUT if error.limit == "timeout" else 1
    return 0
