"""Instances that wait between calls: tools, the packages behind linked imports, and the shell."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from witbox._kernel.authority import Authority
from witbox._kernel.guest import Crashed, Exit, Guest
from witbox._kernel.process import KILLED, Invocation, Process
from witbox._runtime import threads
from witbox._runtime.resources import Held
from witbox._streams.devices import Null
from witbox._streams.edges import Output
from witbox._streams.quota import Quota
from witbox_registry.sandbox.plan import Planned

T = TypeVar("T")


class Resident:
    """While it serves a call, it is the caller's child. After any failure, the next call starts it afresh."""

    def __init__(self, package: Planned, authority: Authority, providers: Providers | None = None) -> None:
        self.package = package
        self.process: Process | None = None
        self.retiring = False
        """Set it during a call to have the instance closed afterwards."""
        self._authority, self._providers = authority, providers
        self._busy = False
        self._free = threading.Condition()

    def serve(self, caller: Process, work: Callable[[Guest], T]) -> T:
        if caller.track:
            is_free = partial(self._is_free, caller)
            caller.track.step(f"enter {self.package.name}", partial(self._occupy, caller), is_free)
        else:
            self._occupy(caller)
        try:
            return threads.nested(lambda: self._serve(caller, work))
        finally:
            with self._free:
                self._busy = False
                self._free.notify_all()

    def close(self) -> None:
        process, self.process = self.process, None
        if process:
            process.kill()
            process.close()

    def _is_free(self, caller: Process, seconds: float | None) -> bool:
        with self._free:
            return caller.wait(self._free, lambda: not self._busy, seconds)

    def _occupy(self, caller: Process) -> None:
        with self._free:
            self._is_free(caller, None)
            self._busy = True

    def _serve(self, caller: Process, work: Callable[[Guest], T]) -> T:
        if self.process and self.process.stopped:  # Its last run was stopped just as it was leaving.
            self.close()
        process = self.process or self._new_process(caller)
        process.follow(caller)
        caller.step(f"start {process.name}", partial(process.begin, caller))
        self.process = process
        status: int | None = KILLED
        try:
            result = self._attend(process, caller, work)
            status = 0 if self.retiring else None
        except Exit as request:
            raise Crashed(
                f"{process.name} exited with status {request.status} instead of returning"
            ) from None
        finally:
            caller.waited_for(process)
            if status is not None:
                self.process, self.retiring = None, False
                process.kill()
            process.finish(status)
        return result

    def _new_process(self, caller: Process) -> Process:
        name = self.package.name.short
        invocation = Invocation([name.encode()], caller.kernel.setup.environment, caller.invocation.directory)
        process = Process(caller.run, name, self.package, self._authority, invocation)
        process.providers = self._providers
        return process

    def _attend(self, process: Process, caller: Process, work: Callable[[Guest], T]) -> T:
        """What a tool prints is a log, which goes to the caller's standard error."""
        log = Output(Quota("output", process.run.limits.output))
        process.replace_descriptors({0: Null(), 1: log, 2: log})
        try:
            return work(self._guest(process))
        finally:
            process.poll()
            if text := log.finish():
                caller.complain(text)

    def _guest(self, process: Process) -> Guest:
        if process.guest:
            process.guest.refuel()
            return process.guest
        from witbox._kernel.wasi_stdio import Log

        guest = process.guest = Guest(process, process.kernel.load(self.package, process.run))
        guest.start(Log)
        return guest


class Providers:
    """One instance of each package that `owner` links to, directly or not, so they can share resources."""

    def __init__(self, owner: Process) -> None:
        self.owner = owner
        self._residents: dict[str, Resident] = {}

    def resident(self, package: Planned) -> Resident:
        if package.key not in self._residents:
            # The sandbox's owner chose this link, so the provider has its own grants, no more and no less.
            self._residents[package.key] = Resident(package, Authority((package,), (package,)), self)
        return self._residents[package.key]

    def drop(self, held: Held, caller: Process) -> None:
        for resident in self._residents.values():
            if resident.process is held.store.owner:
                resident.serve(caller, lambda guest: guest.drop(held))
                return

    def close(self) -> None:
        for resident in self._residents.values():
            resident.close()
