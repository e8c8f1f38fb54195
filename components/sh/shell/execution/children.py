"""Subshells, without `fork`.

One that the shell waits for runs in this instance, on a copy of the state. One that runs alongside gets
another instance of this component, and is sent the state and its commands through a pipe.
"""

import errno
import os
import pickle
import re
from contextlib import suppress

from shell.execution.signals import RECEIVER
from shell.execution.traps import catch_signals, deliver_signals, run_to_end
from shell.state.errors import ShellError
from shell.state.shell import Action, Code, Job, Shell
from shell.state.streams import Descriptors, Prepared, Stream
from shell.syntax import nodes, printer
from witbox_guest import process

RESUME_OPTION = "--resume-subshell"

_SUBSTITUTION = re.compile(r"\$\((?!\()|`|[<>]\(")
_FINISHED_PIDS = 1 << 30


def run_subshell(parent: Shell, child: Shell, action: Action) -> int:
    try:
        status = run_to_end(child, action)
    finally:
        child.descriptors.close()
        if child.umask != parent.umask:
            os.umask(parent.umask)
        if child.real_directory != parent.real_directory:
            with suppress(OSError):
                os.chdir(parent.real_directory)
    if parent.pending_signals:
        deliver_signals(parent)
    return status


def program_name(node: nodes.Command) -> str | None:
    """The name of a simple command whose expansion runs nothing, so that it needs no shell of its own."""
    if not isinstance(node, nodes.Simple) or not node.words or not isinstance(node.words[0], nodes.Word):
        return None
    documents = [redirect.document for redirect in node.redirects if redirect.document]
    texts = [printer.heading(node), *(document.body for document in documents if not document.is_literal)]
    return None if any(map(_SUBSTITUTION.search, texts)) else node.words[0].literal


class Task:
    """A command that may have to run alongside the shell."""

    def __init__(self, node: nodes.Command) -> None:
        self.node = node
        self.code = Code(node)
        self._name = program_name(node)

    def is_program(self, sh: Shell) -> bool:
        return self._name is not None and self._name not in sh.functions and self._name not in sh.builtins

    def start(self, parent: Shell, child: Shell, job: Job) -> None:
        """Start it in a subshell, and add its process to the job."""
        if not self.is_program(parent):
            job.pids.append(spawn_subshell(child, self.code))
            return
        child.launched, child.traps = [], {}
        status = run_subshell(parent, child, self.code.run)
        job.pids += child.launched
        if not child.launched:  # It failed to start, and `wait` must still find it.
            job.pids.append(_FINISHED_PIDS + len(parent.jobs) + len(job.pids))
            job.statuses[job.pids[-1]] = status


def spawn_subshell(child: Shell, code: Code) -> int:
    descriptors = child.descriptors
    try:
        numbers = list(descriptors.streams)
        # Only the line is sent of the current command, whose tree may be large.
        child.current, child.sole_command = nodes.Command(child.current.line), None
        child.descriptors = Descriptors()
        channel = descriptors.free_number()
        descriptors.bind(channel, Prepared(pickle.dumps((child, code, numbers))))
        return process.spawn_self(
            [child.name, RESUME_OPTION, str(channel)], env={}, fds=descriptors.for_child()
        )
    except OSError as error:
        full = error.errno == errno.EAGAIN
        raise ShellError(f"fork: {'the limit on processes is reached' if full else error.strerror}") from None
    finally:
        descriptors.close()


def resume_subshell(channel: int) -> int:
    """The other side of `spawn_subshell`."""
    sh: Shell
    sh, code, numbers = pickle.loads(Stream(channel).read_all())
    os.close(channel)
    os.umask(sh.umask)
    sh.descriptors = Descriptors({number: Stream(number) for number in numbers})
    sh.own_pid, sh.pending_signals, sh.sole_command = os.getpid(), [], code.tree
    catch_signals(sh)
    return run_as_process(sh, code.run)


def run_as_process(sh: Shell, action: Action) -> int:
    """Run all that this instance is for. Without jobs, closing the descriptors is left to the host."""
    status = run_to_end(sh, action)
    if sh.jobs:
        finish(sh)
    return status


def open_pipe() -> tuple[Stream, Stream]:
    reader, writer = process.pipe()
    return Stream(reader), Stream(writer)


def wait_for(job: Job) -> list[int]:
    while job.running():
        reap([job], None)
    return [job.statuses[pid] for pid in job.pids]


def reap(jobs: list[Job], timeout: float | None = 0) -> Job | None:
    """Note the status of one process that has ended, and return its job. A signal cuts the wait short."""
    owners = {pid: job for job in jobs for pid in job.running()}
    ended = process.wait_any(owners, timeout) if owners else None
    if ended is None:
        if owners and timeout is None:
            RECEIVER.fetch()
        return None
    owners[ended[0]].statuses[ended[0]] = ended[1]
    return owners[ended[0]]


def finish(sh: Shell) -> None:
    """Close a finished shell's descriptors, and let each `>( )` take in the rest of its input."""
    sh.descriptors.close()
    readers = [job for job in sh.jobs if job.source == ">("]
    others = [job for job in sh.jobs if job.number]
    while readers and reap(others):
        pass
    if not any(job.running() for job in others):  # A job that still runs may hold the pipe open.
        for job in readers:
            wait_for(job)
    sh.jobs = [job for job in sh.jobs if job.number]
