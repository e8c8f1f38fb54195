"""`subprocess`, `os.system` and their relatives, on the sandbox's commands."""

import errno
import os
import sys
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from types import ModuleType
from typing import Any, NoReturn

from witbox_guest import process
from witbox_guest._posix.host import failure, state
from witbox_guest._stdlib import scheduler
from witbox_guest._stdlib.hooks import adapt, supply

_WNOHANG = 1
_SIGNAL_BITS = 0x7F

_signalled: dict[int, int] = {}
"""Each child that nobody has waited for, with the last signal that we sent it."""
_ended: dict[int, int] = {}


def _spawn(argv: Sequence[Any], executable: Any, env: Mapping[Any, Any] | None, **options: Any) -> int:
    pid = process.spawn(
        list(map(os.fsdecode, argv)),
        executable=executable and os.fsdecode(executable),
        env=env and {os.fsdecode(name): os.fsdecode(value) for name, value in env.items()},
        **options,
    )
    _signalled[pid] = 0
    return pid


def waitpid(pid: int, options: int, /) -> tuple[int, int]:
    pids = [child for child in _signalled if pid in (child, -1, 0)]
    if not pids:
        raise failure(errno.ECHILD)

    def collect(seconds: float | None = 0) -> int:
        if not any(child in _ended for child in pids) and (ended := process.wait_any(pids, seconds)):
            _ended[ended[0]] = ended[1]
        return next((child for child in pids if child in _ended), 0)

    if not options & _WNOHANG:
        collect(None) if scheduler.is_alone() else scheduler.wait(collect, nap=collect)
    if not (child := collect()):
        return 0, 0
    status, signal = _ended.pop(child), _signalled.pop(child)
    return child, signal if signal and status == 128 + signal else status << 8


def kill(pid: int, signal: int, /) -> None:
    """It also ends all that the process started, so it serves for a process group too."""
    if pid == state.pid and signal:
        return sys.modules["_signal"].raise_signal(signal)  # type: ignore[no-any-return]
    if not 0 < abs(pid) < 1 << 32:
        raise failure(errno.ESRCH)
    process.kill(abs(pid), int(signal))
    if signal and abs(pid) in _signalled:
        _signalled[abs(pid)] = int(signal)
    return None


def system(command: Any) -> int:
    return waitpid(_spawn(["/bin/sh", "-c", command], None, None), 0)[1]


def execve(path: Any, argv: Sequence[Any], env: Mapping[Any, Any] | None = None) -> NoReturn:
    """Nothing can replace a process, so this one waits for the new program and takes its status."""
    os._exit(process.wait(_spawn(argv, os.path.abspath(path), env)))


def waitstatus_to_exitcode(status: int) -> int:
    return -(status & _SIGNAL_BITS) or status >> 8


def _execute_child(
    popen: Any,
    args: Any,
    executable: Any,
    preexec_fn: object,
    close_fds: bool,
    pass_fds: Collection[int],
    cwd: Any,
    env: Mapping[Any, Any] | None,
    startupinfo: object,
    creationflags: int,
    shell: bool,
    *rest: Any,
) -> None:
    """`Popen`'s one step that depends on the system. Sessions and process groups change nothing here."""
    pipes, (_, gid, gids, uid, umask, *_) = rest[:6], rest[6:]
    if preexec_fn and preexec_fn not in (os.setsid, os.setpgrp):
        raise OSError(errno.ENOTSUP, "this sandbox cannot run preexec_fn, since it cannot fork")
    if uid or gid or any(gids or ()):
        raise failure(errno.EPERM)
    argv = [args] if isinstance(args, str | bytes | os.PathLike) else list(args)
    if shell:
        argv = [executable or "/bin/sh", "-c", *argv]
    stdin, _, _, stdout, _, stderr = pipes
    fds = {fd: fd for fd in (*pass_fds, *(() if close_fds else state.inheritable))}
    fds |= {fd: fd if ours == -1 else ours for fd, ours in enumerate([stdin, stdout, stderr])}
    before = os.umask(state.umask if umask < 0 else umask)
    try:
        popen.pid = _spawn(argv, executable, env, cwd=cwd and os.fsdecode(cwd), fds=fds)
    finally:
        os.umask(before)
    popen._child_created = True
    popen._close_pipe_fds(*pipes)


def _adapt_subprocess(subprocess: ModuleType) -> None:
    get_handles = subprocess.Popen._get_handles

    def get_handles_with_bounded_output(popen: Any, stdin: object, stdout: object, stderr: object) -> Any:
        """`os.pipe` never fills, which suits the child's input. But its output must wait for us."""
        handles = get_handles(popen, stdin, stdout, stderr)
        for wanted, ends in [(stdout, handles[2:4]), (stderr, handles[4:])]:
            for bounded, end in zip(process.pipe(), ends, strict=True) if wanted == subprocess.PIPE else ():
                os.dup2(bounded, end)
                os.close(bounded)
        return handles

    subprocess.Popen._get_handles = get_handles_with_bounded_output
    subprocess.Popen._execute_child = _execute_child
    vars(subprocess).update(_can_fork_exec=True, _PIPE_BUF=1 << 20)
    for name in ("waitpid", "waitstatus_to_exitcode", "WIFSTOPPED", "WNOHANG"):
        setattr(subprocess._del_safe, name, getattr(os, name))
    subprocess._del_safe.ECHILD = errno.ECHILD


def _no_sessions() -> NoReturn:
    raise OSError(errno.ENOTSUP, "this sandbox has no sessions or process groups")


supply(
    os,
    WEXITSTATUS=lambda status: status >> 8,
    WIFEXITED=lambda status: not status & _SIGNAL_BITS,
    WIFSIGNALED=lambda status: bool(status & _SIGNAL_BITS),
    WIFSTOPPED=lambda status: False,
    WTERMSIG=lambda status: status & _SIGNAL_BITS,
    execv=execve,
    execve=execve,
    getpgid=lambda pid: pid or state.pid,
    kill=kill,
    killpg=kill,
    setpgrp=_no_sessions,
    setsid=_no_sessions,
    system=system,
    wait=partial(waitpid, -1, 0),
    waitpid=waitpid,
    waitstatus_to_exitcode=waitstatus_to_exitcode,
)
vars(os).update(WNOHANG=_WNOHANG)
adapt("subprocess", _adapt_subprocess)
