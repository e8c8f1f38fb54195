"""One shell that serves many runs, each of which behaves like `bash -c`."""

import os

from shell import saving, startup
from shell.execution import children
from shell.execution.traps import catch_signals, run_to_end
from shell.expansion.tilde import DEFAULT_HOME
from shell.state.special import DEFAULT_PATH


class LiveShell:
    def __init__(self) -> None:
        self.sh = startup.new_shell({"HOME": DEFAULT_HOME, "PATH": DEFAULT_PATH, **os.environ})
        self.sh.invocation_flags = "c"
        self._standard_streams = startup.inherit_descriptors(range(3), borrowed=True)
        self._saver = saving.Saver()
        self._saved = saving.fingerprint(self.sh)

    def run(self, script: str) -> int:
        sh = self.sh
        sh.descriptors, sh.hashed, sh.exited = self._standard_streams.copy(), {}, False
        catch_signals(sh)
        status = run_to_end(sh, lambda sh: sh.run_text(script.replace("\0", ""), 1, "-c"))
        children.finish(sh)
        # `set -n` would outlast the run, and no later run could undo it.
        sh.status, sh.tested = status, 0
        if sh.options.noexec:
            sh.options.noexec = False
        return status

    def changed_state(self) -> str | None:
        """The state, unless it is as it was at the last call."""
        previous, self._saved = self._saved, saving.fingerprint(self.sh)
        return None if previous == self._saved else self._saver.save(self.sh)

    def restore(self, state: str) -> None:
        saving.restore(self.sh, state)
        self._saved = saving.fingerprint(self.sh)
