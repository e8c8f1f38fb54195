"""Instances that wait between calls: tools, the packages behind linked imports, and the shell."""

import re
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from witbox._errors import ToolError
from witbox._kernel.authority import Authority
from witbox._kernel.guest import Crashed, Exit, Guest
from witbox._kernel.guest_io import tool_io
from witbox._kernel.process import Invocation, Process, Providers
from witbox._kernel.statuses import KILLED
from witbox._runtime import threads
from witbox._runtime.context import ResourceHandle
from witbox._runtime.store import Export
from witbox._streams.devices import Null
from witbox._streams.edges import Output
from witbox._streams.quota import Quota, Reservation
from witbox_registry.sandbox.plan import Planned

T = TypeVar("T")

_TRACEBACK = "Traceback (most recent call last):\n"
_UNINDENTED_LINE = re.compile(r"^\S.{0,500}", re.MULTILINE)


class Service:
    """An instance that serves calls one at a time, and keeps its state between them.

    While it serves a call, it is the caller's child. After any failure, the next call starts it afresh.
    """

    def __init__(self, package: Planned, authority: Authority, providers: Providers | None = None) -> None:
        self.package = package
        self.process: Process | None = None
        self.close_after_call = False
        self._guest: Guest | None = None
        self._authority, self._providers = authority, providers
        self._busy = False
        self._free = threading.Condition()

    def serve(self, caller: Process, work: Callable[[Guest], T]) -> T:
        """Wait until the instance is free, start it if need be, and do `work` with it."""
        occupy, is_free = partial(self._occupy, caller), partial(self._is_free, caller)
        caller.tracer.step(f"enter {self.package.name}", occupy, is_free)
        try:
            return threads.nested(lambda: self._serve(caller, work))
        finally:
            with self._free:
                self._busy = False
                self._free.notify_all()

    def close(self) -> None:
        process, self.process, self._guest = self.process, None, None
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
        process.trace_under(caller)
        caller.tracer.step(f"start {process.name}", partial(process.begin, caller))
        self.process = process
        status: int | None = KILLED
        try:
            result = self._call(process, caller, work)
            status = 0 if self.close_after_call else None
        except Exit as request:
            raise Crashed(
                f"{process.name} exited with status {request.status} instead of returning"
            ) from None
        finally:
            caller.waited_for(process)
            if status is not None:
                self.process, self._guest, self.close_after_call = None, None, False
                process.kill()
            process.finish(status)
        return result

    def _new_process(self, caller: Process) -> Process:
        name = self.package.name.short
        environment, directory = caller.resources.setup.environment, caller.invocation.directory
        invocation = Invocation([name.encode()], environment, directory)
        process = caller.new_child(name, self.package, self._authority, invocation)
        process.providers = self._providers
        return process

    def _call(self, process: Process, caller: Process, work: Callable[[Guest], T]) -> T:
        """What a tool prints is a log, which goes to the caller's standard error."""
        logged = Reservation(process.resources.memory)
        log = Output(Quota("output", process.run.limits.output), lambda data: logged.add(len(data)))
        process.replace_descriptors({0: Null(), 1: log, 2: log})
        printed = ""
        try:
            return work(self._ready_guest(process))
        except Crashed as crash:
            process.poll()  # What it printed through WASI may still be in a pipe.
            printed = log.finish()
            raise _headlined(crash, process.name, printed) from None
        finally:
            try:
                process.poll()
                if text := printed or log.finish():
                    caller.complain(text)
            finally:
                log.finish()
                logged.resize(0)

    def _ready_guest(self, process: Process) -> Guest:
        if self._guest:
            self._guest.refuel()
        else:
            self._guest = self._start_guest(process)
        return self._guest

    def _start_guest(self, process: Process) -> Guest:
        loaded = process.run.load(self.package)
        guest = process.guest = Guest(process, loaded, tool_io(process, loaded))
        guest.start()
        return guest


def _headlined(crash: Crashed, name: str, printed: str) -> Crashed:
    """Python prints an uncaught exception and then aborts. The exception says more than the trap does."""
    _, has_traceback, rest = printed.rpartition(_TRACEBACK)
    has_aborted = str(crash).startswith(f"{name} crashed") and "unreachable" in str(crash)
    exception = _UNINDENTED_LINE.search(rest) if has_traceback and has_aborted else None
    return Crashed(f"{name} crashed: {exception[0]}") if exception else crash


class ToolInstances:
    """A sandbox's tools. Each call gets a new instance, unless the tool is named in `keep`."""

    def __init__(self) -> None:
        self._kept: dict[Authority, Service] = {}
        """A kept tool has an instance for each authority, since one keeps what it was given."""

    def call(self, caller: Process, package: Planned, export: Export, values: Sequence[Any]) -> Any:
        authority = caller.authority.of_child(package, "calls")
        service = Service(package, authority)
        if str(package.name) in caller.resources.setup.keep:
            service = self._kept.setdefault(authority, service)
        else:
            service.close_after_call = True
        try:
            return service.serve(caller, lambda guest: guest.call(export, *values))
        except Crashed as crash:
            raise ToolError(str(crash)) from None

    def close(self) -> None:
        for service in self._kept.values():
            service.close()


class LinkedProviders:
    """One instance of each package that `owner` links to, directly or not, so they can share resources."""

    def __init__(self, owner: Process) -> None:
        self.owner = owner
        self._services: dict[str, Service] = {}

    def call(self, caller: Process, package: Planned, export: Export, values: Sequence[Any]) -> Any:
        if package.key not in self._services:
            # The sandbox's owner chose this link, so the provider has its own grants, no more and no less.
            self._services[package.key] = Service(package, Authority((package,), (package,)), self)
        return self._services[package.key].serve(caller, lambda guest: guest.call(export, *values))

    def drop(self, handle: ResourceHandle, caller: Process) -> None:
        """Have the provider that made a resource run its destructor."""
        for service in self._services.values():
            if service.process is handle.store.owner:
                service.serve(caller, lambda guest: guest.drop(handle))
                return

    def close(self) -> None:
        for service in self._services.values():
            service.close()
