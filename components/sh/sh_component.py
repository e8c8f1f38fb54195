"""What `std:sh` exports: `witbox:shell/session` for the host, and the commands `sh`, `bash` and `kill`."""

from functools import cache

from componentize_py_types import Err
from shell import invocation
from shell.builtins.completion import complete_line
from shell.session import LiveShell
from shell.syntax.parser import is_incomplete
from unixkit.escapes import to_bytes, to_text
from wit_world.exports.session import Outcome

from witbox_guest import command


@cache
def _live_shell() -> LiveShell:
    return LiveShell()


def _from_wire(text: str) -> str:
    return text if text.isascii() else to_text(text.encode("latin-1"))


class Session:
    def run(self, script: str) -> Outcome:
        shell = _live_shell()
        status = shell.run(_from_wire(script))
        return Outcome(status, shell.changed_state(), shell.sh.exited)

    def restore(self, state: str) -> None:
        try:
            _live_shell().restore(state)
        except ValueError as error:
            raise Err(str(error)) from None

    def incomplete(self, script: str) -> bool:
        return is_incomplete(_from_wire(script))

    def complete(self, line: str) -> list[str]:
        return [
            to_bytes(word).decode("latin-1") for word in complete_line(_live_shell().sh, _from_wire(line))
        ]


@command
def main(argv: list[str]) -> int:
    return invocation.main(argv)
