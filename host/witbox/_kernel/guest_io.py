"""The two ways in which a guest reaches files and standard streams, as one class for each."""

import os
from collections.abc import Callable, Sequence

from witbox._kernel.process import Process
from witbox._kernel.resources import LoadedPackage
from witbox._kernel.wasi_stdio import CommandStdio, LogStdio, Stdio
from witbox._runtime.store import Preopen, Store, Wasi
from witbox_registry.binary.marks import READS_PWD


class GuestIo:
    """What a guest's instance needs from its way of doing I/O."""

    allows_reuse = False
    """Whether the guest's store holds nothing of this process once its WASI state is replaced."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._preopens: Sequence[Preopen] = ()

    def attach(self, store: Store) -> None:
        """Give the store its WASI state, before the guest is instantiated."""
        raise NotImplementedError

    def meter(self) -> None:
        """Count the files that the guest has open through WASI, which has no limit of its own."""
        if self._preopens:
            self._process.resources.files.audit_descriptors()

    def poll(self) -> None:
        """Move what output can be moved without waiting."""

    def after_call(self) -> None:
        """Called when a command or a call has ended, however it did."""

    def before_exit(self, store: Store, meter: Callable[[], None]) -> None:
        """Called as a command ends, at the last moment at which its store can be used."""

    def close(self) -> None:
        """Called once the store is closed."""


class HostIo(GuestIo):
    """For a guest that imports `witbox:process`, and so asks the host for each read and write.

    It seldom writes through WASI, so what it writes there is left to the regular measurements of the disk.
    """

    allows_reuse = True

    def __init__(self, process: Process, *, preopens: bool = True) -> None:
        """Without `preopens`, WASI shows it no folder, and so an idle one holds no descriptor."""
        super().__init__(process)
        self._wants_preopens = preopens

    def attach(self, store: Store) -> None:
        if not self._wants_preopens:
            return store.configure(Wasi())
        with self._process.files.preopens() as self._preopens:
            return store.configure(Wasi(preopens=self._preopens))


class WasiIo(GuestIo):
    """For a guest that knows only WASI. It gets preopened folders, and pipes of the operating system."""

    def __init__(self, process: Process, make_stdio: Callable[[Process], Stdio], *, reads_pwd: bool) -> None:
        """Unless it `reads_pwd`, its working directory is shown to it as `/`."""
        super().__init__(process)
        self._make_stdio, self._reads_pwd = make_stdio, reads_pwd
        self._stdio = Stdio()

    def attach(self, store: Store) -> None:
        arguments, environment, directory = self._process.invocation
        environment = [
            *(entry for entry in environment if not entry.startswith(b"PWD=")),
            b"PWD=" + directory,
        ]
        root = b"" if self._reads_pwd else os.path.normpath(directory).rstrip(b"/")
        self._process.memory.add(self._process.invocation.size)  # WASI keeps a copy.
        self._stdio = self._make_stdio(self._process)
        try:
            stdin, stdout, stderr = map(self._stdio.ends.get, range(3))
            with self._process.files.preopens(root) as self._preopens:
                store.configure(Wasi(arguments, environment, stdin, stdout, stderr, self._preopens))
        finally:
            self._stdio.attached()

    def poll(self) -> None:
        self._stdio.poll()

    def after_call(self) -> None:
        if any(preopen.writable for preopen in self._preopens):
            self._process.resources.files.disk.mark_stale()

    def before_exit(self, store: Store, meter: Callable[[], None]) -> None:
        meter()  # A short command may end before its first check-in.
        self._stdio.before_exit(store)

    def close(self) -> None:
        self._stdio.close()


def command_io(process: Process, loaded: LoadedPackage) -> GuestIo:
    """Choose the way for a command, whose standard streams are its process's."""
    return _choose(process, loaded, CommandStdio)


def tool_io(process: Process, loaded: LoadedPackage) -> GuestIo:
    """Choose the way for a tool, which has no input and whose output is a log."""
    return _choose(process, loaded, LogStdio)


def _choose(process: Process, loaded: LoadedPackage, make_stdio: Callable[[Process], Stdio]) -> GuestIo:
    if loaded.uses_host_streams:
        return HostIo(process)
    is_marked = process.package is not None and READS_PWD in process.package.package.world.exports
    return WasiIo(process, make_stdio, reads_pwd=loaded.reads_pwd or is_marked)
