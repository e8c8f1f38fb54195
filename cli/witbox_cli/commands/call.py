import argparse

from witbox._errors import LimitExceeded
from witbox._kernel.jobs import TIMED_OUT, Job, call_work
from witbox._values import to_json
from witbox_cli.opening import add_opening_options, open_sandbox, to_stderr
from witbox_cli.terminal import complain


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tool", metavar="NAME", help="such as acme:hello")
    parser.add_argument("function", metavar="FUNCTION")
    parser.add_argument("arguments", metavar="JSON", nargs="?", default="{}", help="an object of arguments")
    add_opening_options(parser)


def main(args: argparse.Namespace) -> int:
    with open_sandbox(args) as box:
        work = call_work(box._kernel, args.tool, args.function, args.arguments, to_stderr)
        try:
            print(to_json(Job(box._kernel, work).result()))
        except LimitExceeded as error:
            complain(str(error))
            return TIMED_OUT if error.limit == "timeout" else 1
    return 0
