"""Child processes and pipes.

A package that imports this module imports `witbox:process`, and so runs only under witbox. In return,
`os`, `open`, `sys.stdin` and the rest behave as on Unix: there are permission bits, absolute links,
`/dev/null`, `/dev/fd/N`, and descriptors that a child can inherit. Every failure is an `OSError`.
"""

import errno
import os
import stat
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from witbox_guest._posix.host import (
    DEFAULT_UMASK,
    UMASK_VARIABLE,
    all_to_wire,
    call,
    commands,
    files,
    from_wire,
    state,
    streams,
    to_wire,
)

_STANDARD_STREAMS = {0: 0, 1: 1, 2: 2}
_COMMAND_FOLDERS = ("/usr/bin", "/bin")
_COMMAND_MARK = b"#!witbox "
_MAX_INTERPRETERS = 4


class Volume(NamedTuple):
    path: str
    writable: bool
    size: int
    used: int


class ProcessStatus(NamedTuple):
    pid: int
    parent: int
    """0 if the caller cannot reach the parent."""
    arguments: list[str]
    seconds: float


def installed() -> list[str]:
    """The short names of the sandbox's commands, tools and functions."""
    names: list[str] = commands.installed()
    return names


def which(name: str, path: str | None = None) -> str | None:
    """The file that running `name` would start, searching `path` or else `$PATH`."""
    if "/" in name:
        return name if _is_executable(name) else None
    search = os.environ.get("PATH", "/usr/bin") if path is None else path
    candidates = (f"{folder.rstrip('/') if folder else '.'}/{name}" for folder in search.split(":"))
    return next(filter(_is_executable, candidates), None)


def spawn(
    argv: Sequence[str],
    *,
    executable: str | None = None,
    env: Mapping[str, str] | None = None,
    cwd: str | None = None,
    fds: Mapping[int, int] = _STANDARD_STREAMS,
) -> int:
    """Start a command or a script as `execvp` would, and return its process id.

    `executable` is what to start, if not `argv[0]`. `fds` maps the child's numbers to our descriptors.
    A missing program is a `FileNotFoundError`, and one that can't be run is another `OSError`.
    """
    pid: int = call(commands.spawn, *_request(argv, executable, env, cwd, fds))
    return pid


def run(
    argv: Sequence[str],
    *,
    executable: str | None = None,
    env: Mapping[str, str] | None = None,
    cwd: str | None = None,
    fds: Mapping[int, int] = _STANDARD_STREAMS,
) -> int:
    """Like `spawn`, but wait for the child and return its status."""
    status: int = call(commands.run, *_request(argv, executable, env, cwd, fds))
    return status


def spawn_self(
    argv: Sequence[str],
    *,
    env: Mapping[str, str] | None = None,
    cwd: str | None = None,
    fds: Mapping[int, int] = _STANDARD_STREAMS,
) -> int:
    """Start a fresh instance of this same component. It is the nearest thing to `fork`."""
    pid: int = call(commands.spawn, None, _invocation(argv, env, cwd), list(fds.items()))
    return pid


def wait(pid: int) -> int:
    """Wait for a child, and return its status: 128 plus the signal if it was killed."""
    status: int = call(commands.wait, [pid], None)[1]
    return status


def wait_any(pids: Iterable[int], timeout: float | None = None) -> tuple[int, int] | None:
    """The id and status of the first of these children to end, or None after `timeout` seconds."""
    ended: tuple[int, int] | None = call(commands.wait, list(pids), timeout and float(timeout))
    return ended


def kill(pid: int, signal: int = 15) -> None:
    """End a child and all that it started. Signal 0 only checks that it is running."""
    call(commands.kill, pid, signal)


def processes() -> list[ProcessStatus]:
    """The running processes that `kill` can reach, parents before their children."""
    return [
        ProcessStatus(one.id, one.parent, list(map(from_wire, one.arguments)), one.seconds)
        for one in commands.processes()
    ]


def catch(signals: Iterable[int]) -> list[int]:
    """Set the signals that don't end this process, and take those that have arrived.

    While one is waiting to be taken, `wait_any` returns None at once, and `wait` must not be used.
    """
    return list(commands.catch(bytes(signals)))


def pipe(*, unbounded: bool = False) -> tuple[int, int]:
    """A pipe's reading and writing ends. Writing to an `unbounded` one never waits for the reader."""
    ends: tuple[int, int] = call(streams.pipe, unbounded)
    return ends


def read_until(fd: int, delimiter: int, limit: int = 1 << 16) -> bytes:
    """Like `os.read`, but leave what follows the first `delimiter` byte for other readers."""
    text: str = call(streams.read_until, fd, delimiter, limit)
    return text.encode("latin-1")


def readable(fd: int, timeout: float) -> bool:
    """Wait at most `timeout` seconds, and say whether reading would return at once."""
    return bool(call(streams.readable, fd, float(timeout)))


def volumes() -> list[Volume]:
    """The sandbox's own disk and its mounts, sorted by path."""
    return [Volume(from_wire(one.path), one.writable, one.size, one.used) for one in call(files.volumes)]


def _is_executable(path: str) -> bool:
    try:
        mode = os.stat(path).st_mode
    except OSError:
        return False
    return stat.S_ISREG(mode) and bool(mode & 0o111)


def _invocation(argv: Sequence[str], env: Mapping[str, str] | None, cwd: str | None) -> Any:
    variables = os.environ if env is None else env
    if state.umask != DEFAULT_UMASK:
        variables = {**variables, UMASK_VARIABLE: str(state.umask)}
    return commands.Invocation(
        all_to_wire(list(argv)),
        all_to_wire([f"{name}={value}" for name, value in variables.items()]),
        to_wire(os.getcwd() if cwd is None else os.path.realpath(cwd, strict=True)),
    )


def _request(
    argv: Sequence[str],
    executable: str | None,
    env: Mapping[str, str] | None,
    cwd: str | None,
    fds: Mapping[int, int],
) -> tuple[str, Any, list[tuple[int, int]]]:
    program = executable or argv[0]
    if "/" not in program:
        found = which(program, (os.environ if env is None else env).get("PATH", "/usr/bin"))
        if found is None and ":" not in program:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), program)
        program = found or program  # A full name, such as `std:jq`, is the host's to look up.
    command, argv = _follow_interpreters(program, argv, cwd) if "/" in program else (program, argv)
    return command, _invocation(argv, env, cwd), list(fds.items())


def _follow_interpreters(path: str, argv: Sequence[str], cwd: str | None) -> tuple[str, Sequence[str]]:
    """The installed command behind a file, and its arguments once `#!` lines are applied."""
    for _ in range(_MAX_INTERPRETERS):
        folder, _, name = path.rpartition("/")
        if folder in _COMMAND_FOLDERS:
            return name, argv
        line = _first_line(os.path.join(cwd or "", path))
        if line.startswith(_COMMAND_MARK):
            return os.fsdecode(line.removeprefix(_COMMAND_MARK)), argv
        if b"\0" in line:
            raise OSError(errno.ENOEXEC, os.strerror(errno.ENOEXEC), path)
        interpreter = os.fsdecode(line[2:]).strip().split(None, 1) if line.startswith(b"#!") else []
        argv = [*(interpreter or ["/bin/sh"]), path, *argv[1:]]
        path = argv[0]
    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), path)


def _first_line(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        if not os.fstat(file.fileno()).st_mode & 0o111:
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
        return file.read(256).partition(b"\n")[0]
