"""Starting commands, and waiting for them."""

import errno
import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from witbox._errors import Denied, ToolError
from witbox._kernel.guest import Crashed, Exit, Guest
from witbox._kernel.guest_io import command_io
from witbox._kernel.process import Invocation, Process
from witbox._kernel.statuses import CRASHED, DENIED, KILLED
from witbox._limits import Exceeded
from witbox._runtime import threads
from witbox._streams.base import Stopped, Stream, failure
from witbox_registry.errors import WitboxError
from witbox_registry.sandbox.plan import Planned

Body = Callable[[Process], int]

_MAX_UNCLAIMED = 4096
"""How many ended children a process may leave unwaited for, before the oldest are forgotten."""


def spawn(parent: Process, command: str | None, invocation: Invocation, streams: Mapping[int, Stream]) -> int:
    """Start a command on a thread of its own, and give its id. With no name, start the parent's package."""
    child, body = _prepare(parent, command, invocation, streams)
    if len(parent.children) > _MAX_UNCLAIMED:
        for pid in [pid for pid, old in parent.children.items() if old.status is not None][
            : _MAX_UNCLAIMED // 2
        ]:
            del parent.children[pid]
    try:
        threads.submit(lambda: _run_to_end(child, body))
    except RuntimeError:  # The host is out of threads.
        _report(child, KILLED)
        child.finish(KILLED)
        raise Exceeded("processes") from None
    return child.pid


def run(parent: Process, command: str | None, invocation: Invocation, streams: Mapping[int, Stream]) -> int:
    """Like `spawn`, but run the command to its end, on this thread if possible, and give its status."""
    child, body = _prepare(parent, command, invocation, streams)
    status = threads.nested(lambda: _run_to_end(child, body))
    parent.waited_for(child)
    parent.check()
    return status


def wait(parent: Process, pids: Sequence[int], seconds: float | None) -> tuple[int, int] | None:
    """Give the id and status of one of these children that has ended, or None if the time ran out."""
    has_news(parent, pids, seconds)
    parent.check()
    for pid in pids:
        if (status := parent.children[pid].status) is not None:
            parent.waited_for(parent.children[pid])
            return pid, status
    return None


def has_news(parent: Process, pids: Sequence[int], seconds: float | None) -> bool:
    """Wait until one of these children has ended, or the parent has caught a signal."""
    if not pids or not parent.children.keys() >= set(pids):
        raise failure(errno.ECHILD)
    children, changed = [parent.children[pid] for pid in pids], parent.resources.changed
    with changed:
        return parent.wait(
            changed, lambda: parent.caught or any(child.status is not None for child in children), seconds
        )


def reachable(sender: Process) -> list[Process]:
    """List what runs in its own package's part of the tree, or with the script's authority, in all of it."""
    *_, eldest = sender.lineage()
    family = [eldest]
    for process in family:
        family += tuple(process.children.values())
    return [process for process in family if process.status is None]


def kill(sender: Process, pid: int, signal: int) -> None:
    target = next((process for process in reachable(sender) if process.pid == pid), None)
    if target is None:
        raise failure(errno.ESRCH)
    if signal:
        target.signal(signal % 128, sender)


def _prepare(
    parent: Process, command: str | None, invocation: Invocation, streams: Mapping[int, Stream]
) -> tuple[Process, Body]:
    parent.check()
    child, body = _choose(parent, command, invocation)
    child.trace_under(parent)
    if command is not None and parent.run.is_watched:
        arguments = [os.fsdecode(word) for word in invocation.arguments[1:]]
        details = {"command": command, "arguments": arguments, "parent": parent.pid}
        child.activity = parent.current_activity  # It has no parent yet.
        child.activity = parent.run.begin("command", command, child, details)

    def begin() -> None:
        child.memory.add(child.invocation.size)
        try:
            child.begin(parent)
        except Exceeded:
            child.close()
            raise
        child.replace_descriptors(streams)

    try:
        parent.tracer.step(f"start {child.name}", begin)
    except BaseException:
        _report(child, KILLED)
        raise
    return child, body


def _choose(parent: Process, command: str | None, invocation: Invocation) -> tuple[Process, Body]:
    """Decide what a command's name means, and whether the parent may start it."""
    catalog = parent.resources.setup.catalog
    if command is None:
        return parent.new_child(parent.name, parent.package, parent.authority, invocation), _run_guest

    # A tool or a function is called on the parent's behalf, by a process that has no guest of its own.
    without_guest = partial(parent.new_child, command, None, parent.authority, invocation)
    if command in catalog.functions:
        from witbox._kernel.tool_command import run_function

        return without_guest(), partial(run_function, target=catalog.functions[command])
    if catalog.is_installer(command):
        from witbox._kernel.installer_command import run_installer

        return without_guest(), run_installer
    package = catalog.package(command)
    if package is None or package.package.manifest.kind == "interface":
        raise failure(errno.ENOENT)
    if _means_function(parent, package, invocation):
        from witbox._kernel.tool_command import run_tool

        return without_guest(), partial(run_tool, package=package)

    if refuser := parent.authority.refuser("spawn", (command, str(package.name))):
        reason = f"{refuser.name} may not start {command}: that is not in its `spawn` grant."
        parent.run.deny(parent, command, reason)
        return without_guest(), partial(_refuse, reason=reason)
    names, first = package.package.manifest.commands, invocation.arguments[0]
    if len(names) > 1 and command in names and os.path.basename(first) != command.encode():
        # It tells its commands apart by this word, so a grant of one must not reach another.
        invocation = invocation._replace(arguments=[command.encode(), *invocation.arguments[1:]])
    authority = parent.authority.of_child(package, "spawn")
    return parent.new_child(command, package, authority, invocation), _run_guest


def _means_function(parent: Process, package: Planned, invocation: Invocation) -> bool:
    if not any(name.startswith("wasi:cli/run@") for name in package.package.world.exports):
        return True
    functions = parent.resources.setup.catalog.tool(package)
    return any(os.fsdecode(word) in functions for word in invocation.arguments[1:2])


def _refuse(process: Process, reason: str) -> int:
    raise Denied(reason)


def _run_guest(process: Process) -> int:
    assert process.package is not None
    loaded = process.run.load(process.package)
    if loaded.run is None:
        raise Crashed(f"{process.name} cannot be started: it does not export wasi:cli/run")
    guest = process.guest = Guest(process, loaded, command_io(process, loaded))
    guest.start()
    try:
        status = 0 if "ok" in guest.call(loaded.run) else 1
    except Exit as request:
        return request.status
    guest.before_exit()
    guest.returned = True
    return status


def _run_to_end(process: Process, body: Body) -> int:
    status = KILLED
    try:
        status = status_of(process, body)
        _report(process, status)
    finally:
        process.finish(status)
    return process.status or 0


def _report(process: Process, status: int) -> None:
    """It comes before the process leaves, so that a run never ends ahead of its commands."""
    if process.activity:
        try:
            process.activity.end(failed=status != 0, exit_code=status)
        except WitboxError as error:
            process.run.stop(error=error)


def status_of(process: Process, body: Body) -> int:
    """Run `body`, and turn each way in which it can end into a status."""
    try:
        try:
            return body(process)
        except Exit as request:
            return request.status
        except (Denied, ToolError, Crashed) as error:
            process.complain(f"{error}\n")
            return DENIED if isinstance(error, Denied) else CRASHED if isinstance(error, Crashed) else 1
    except Stopped:
        return process.killed_with
    except Exceeded as exceeded:
        process.run.stop(limit=exceeded.limit)
    except BaseException as error:
        process.run.stop(error=error)
    return KILLED
