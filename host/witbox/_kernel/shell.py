"""The sandbox's shell: one long-lived instance, and the state that can bring it back."""

from collections.abc import Callable
from typing import Any, TypeVar

from witbox._kernel.authority import Authority
from witbox._kernel.guest import Guest
from witbox._kernel.guest_io import HostIo
from witbox._kernel.process import Process
from witbox._kernel.service import Service
from witbox._runtime.store import Export
from witbox._runtime.values import OCTETS
from witbox._streams.base import Stopped
from witbox._streams.quota import Quota, Reservation
from witbox_registry.errors import WitboxError
from witbox_registry.sandbox.plan import SHELL_INTERFACE, Planned
from witbox_registry.wit import types as wit

T = TypeVar("T")

_SESSION = f"{SHELL_INTERFACE}@0.1.0"
_OUTCOME = wit.Record(
    (wit.Field("status", wit.U8), wit.Field("state", wit.Option(wit.STRING)), wit.Field("exited", wit.BOOL))
)
_RUN = Export(_SESSION, "run", OCTETS, result=_OUTCOME)
_RESTORE = Export(_SESSION, "restore", wit.STRING, result=wit.Result(None, wit.STRING))
_INCOMPLETE = Export(_SESSION, "incomplete", OCTETS, result=wit.BOOL)
_COMPLETE = Export(_SESSION, "complete", OCTETS, result=wit.List(OCTETS))

_BLOATED = 32 << 20
"""Linear memory never shrinks, so an instance that has grown by this much is replaced when it can be."""


class Shell(Service):
    """The service that runs scripts. Unlike a tool, it takes over its caller's standard streams."""

    def __init__(self, package: Planned, state: str | None, memory: Quota) -> None:
        super().__init__(package, Authority((package,), (package,)))
        self._state_memory = Reservation(memory)
        self.state = state
        """Its variables, functions and so on, as the last finished run left them."""

    def run(self, root: Process, script: bytes) -> tuple[int, bool]:
        """Run a script. Give its status, and whether it ended by `exit`."""

        def work(guest: Guest) -> Any:
            outcome = guest.call(_RUN, script)
            process = self.process
            assert process is not None
            _await_writers(process, root)
            if root.resources.files.disk.is_stale:
                root.run.check_disk()
            process.check()
            state = outcome["state"] or self.state
            self._state_memory.resize(len(state or ""))
            self.state = state
            holds_nothing = not process.children and process.descriptors.keys() <= {0, 1, 2}
            is_bloated = guest.growth > min(_BLOATED, root.run.limits.memory // 4)
            self.close_after_call = holds_nothing and is_bloated
            return outcome

        outcome = self.serve(root, work)
        return outcome["status"], outcome["exited"]

    def is_incomplete(self, root: Process, script: bytes) -> bool:
        return bool(self.serve(root, lambda guest: guest.call(_INCOMPLETE, script)))

    def complete(self, root: Process, line: bytes) -> list[bytes]:
        return list(self.serve(root, lambda guest: guest.call(_COMPLETE, line)))

    def _occupy(self, caller: Process) -> None:
        """A script's time starts with its turn. Those before it have time-outs of their own."""
        if not self._busy:
            return super()._occupy(caller)
        with caller.run.deadline.paused():
            return super()._occupy(caller)

    def _call(self, process: Process, caller: Process, work: Callable[[Guest], T]) -> T:
        process.replace_descriptors(caller.descriptors)
        try:
            return work(self._ready_guest(process))
        except Stopped:
            caller.killed_with = process.killed_with
            raise
        finally:
            process.close_descriptors(caller.descriptors)

    def _start_guest(self, process: Process) -> Guest:
        guest = process.guest = Guest(
            process, process.run.load(self.package), HostIo(process, preopens=False)
        )
        guest.start()
        if self.state is not None and (refusal := guest.call(_RESTORE, self.state).get("err")) is not None:
            raise WitboxError(f"{self.package.key} cannot take up the shell's saved state: {refusal}")
        return guest


def _await_writers(shell: Process, root: Process) -> None:
    """As with a pipe from bash, the output isn't over while a job can still write to it."""
    run, outputs = root.run, (root.stream(1), root.stream(2))

    def finished() -> bool:
        jobs = run.processes - {root, shell}
        return not any(stream in outputs for job in jobs for stream in tuple(job.descriptors.values()))

    if len(run.processes) <= 2:  # Only the root and the shell, so there is no job.
        return
    with run.changed:
        while not shell.wait(run.changed, finished, 0.02):
            pass  # Closing a descriptor tells nobody, so look again.
