"""The prompt of `witbox shell`. What a line means, and how it may go on, is the sandbox's shell's to say."""

import os
import readline
import sys
from contextlib import suppress

from witbox import Sandbox
from witbox_cli.opening import INTERRUPTED, to_stderr, to_stdout
from witbox_cli.terminal import printable
from witbox_registry.errors import WitboxError
from witbox_registry.home import home_folder

_HISTORY_LINES = 2000


class Prompt:
    def __init__(self, box: Sandbox) -> None:
        self._box = box
        self._status = 0
        self._completions: list[str] = []

    def loop(self) -> int:
        history = home_folder() / "shell_history"
        with suppress(OSError):
            readline.read_history_file(history)
        readline.set_history_length(_HISTORY_LINES)
        readline.set_completer(self._complete)
        readline.set_completer_delims(" \t\n;|&<>()")
        is_libedit = "libedit" in (readline.__doc__ or "")
        readline.parse_and_bind("bind ^I rl_complete" if is_libedit else "tab: complete")
        try:
            while self._take_turn():
                pass
        finally:
            with suppress(OSError):
                history.touch(0o600)
                readline.write_history_file(history)
        return self._status

    def _take_turn(self) -> bool:
        """Read one command and run it. False ends the session."""
        try:
            script = self._read_command()
            if not script.strip():
                return True
            result = self._box.run(script, stdin=sys.stdin, on_stdout=to_stdout, on_stderr=to_stderr)
        except KeyboardInterrupt:
            print()
            self._status = INTERRUPTED
            return True
        except EOFError:
            print()
            return False
        self._status = result.exit_code
        if not (result.stderr or result.stdout or "\n").endswith("\n"):
            print()  # Or editing the next line would draw over the output.
        return not result.exited

    def _read_command(self) -> bytes:
        script = os.fsencode(input("witbox$ " if self._status == 0 else f"witbox[{self._status}]$ ") + "\n")
        while self._box.is_incomplete(script):
            script += os.fsencode(input("> ") + "\n")
        return script

    def _complete(self, word: str, index: int) -> str | None:
        if index == 0:
            try:
                words = self._box.complete(readline.get_line_buffer()[: readline.get_endidx()])
            except WitboxError:
                words = []
            self._completions = list(map(printable, words))
            if len(words) == 1 and not words[0].endswith("/"):
                self._completions[0] += " "
        return self._completions[index] if index < len(self._completions) else None
