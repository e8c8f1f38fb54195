import argparse
from pathlib import Path

from witbox import Call, Sandbox, Suspend
from witbox_cli.opening import add_opening_options, exit_status, restoring, to_stderr, to_stdout
from witbox_cli.sandbox_file import sandbox_path
from witbox_registry.errors import WitboxError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("journal", type=Path, metavar="FILE", help="from `witbox run --record`")
    parser.add_argument(
        "--resume",
        choices=["approve", "deny"],
        help="answer the call that the run is suspended at, and go on",
    )
    add_opening_options(parser)


def main(args: argparse.Namespace) -> int:
    if args.resume:
        return _resume(args)
    flags = ("sandbox", "mount", "exclude", "gitignore", "env", "timeout", "audit", "audit_outcomes")
    if any(vars(args)[flag] for flag in flags):
        raise WitboxError("A replay takes its sandbox from the journal. Those flags go only with --resume.")
    return exit_status(Sandbox.replay(args.journal, on_stdout=to_stdout, on_stderr=to_stderr), args.journal)


def _resume(args: argparse.Namespace) -> int:
    unanswered = [Sandbox.suspended_call(args.journal)]

    def answer(call: Call) -> bool:
        """The answer is for that one call. Any other suspends the run again."""
        try:
            unanswered.remove(call)
        except ValueError:
            raise Suspend from None
        return bool(args.resume == "approve")

    options = restoring(args, approve=answer)
    if options["sandbox"]:  # It is trusted and built. Its plan is made again, with the recorded builds.
        options["sandbox"] = sandbox_path(args)
    box, result = Sandbox.resume(args.journal, on_stdout=to_stdout, on_stderr=to_stderr, **options)
    box.close()
    return exit_status(result, args.journal)
