"""`wait`, `kill`, `jobs`, `disown` and `trap`."""

from unixkit.escapes import single_quote
from witbox_guest import process

from shell.builtins.arguments import USAGE_STATUS, number_in, parse_options
from shell.execution import children, signals
from shell.execution.traps import deliver_signals
from shell.state import access
from shell.state.errors import ShellError
from shell.state.shell import Job, Shell

_UNKNOWN_JOB = 127
_ENDINGS = {0: "Done", 128 + 1: "Hangup", 128 + 2: "Interrupt", 128 + 9: "Killed", 128 + 15: "Terminated"}


def _find_job(sh: Shell, spec: str) -> Job | None:
    """The job that `%...` or a process id names."""
    if not spec.startswith("%"):
        pid = number_in(spec)
        return next((job for job in reversed(sh.jobs) if pid in job.pids), None)
    name, listed = spec[1:], [job for job in sh.jobs if job.number]
    if name in ("", "%", "+", "-"):
        matching = listed[-2:-1] or listed if name == "-" else listed
    elif name.isdecimal():
        matching = [job for job in listed if str(job.number) == name]
    elif name.startswith("?"):
        matching = [job for job in listed if name[1:] in job.source]
    else:
        matching = [job for job in listed if job.source.startswith(name)]
    return matching[-1] if matching else None


def _collect(job: Job) -> int:
    """Wait for a job. It leaves the list, but `wait PID` still knows its status."""
    status = children.wait_for(job)[-1]
    job.number = 0
    return status


def wait(sh: Shell, arguments: list[str]) -> int:
    """Wait for jobs, or with -n for the next one to end."""
    options, specs = parse_options(arguments, "fnp:")
    malformed = [spec for spec in specs if not spec.startswith("%") and number_in(spec) is None]
    if malformed and "n" not in options:
        raise ShellError(f"`{malformed[0]}': not a pid or valid job spec")
    jobs = [_find_job(sh, spec) for spec in specs]
    for spec, job in zip(specs, jobs, strict=True):
        if job is None:
            sh.complain(
                f"wait: {spec}: no such job"
                if "%" in spec
                else f"wait: pid {spec} is not a child of this shell"
            )
    if "n" in options:
        candidates = [job for job in (jobs if specs else sh.jobs) if job and job.number]
        jobs = [
            next((job for job in candidates if not job.running()), None) or children.reap(candidates, None)
        ]
    elif not specs:
        for job in sh.jobs:
            if job.number or sh.last_job_pid in job.pids:
                _collect(job)
        sh.jobs = [job for job in sh.jobs if job.running()]
        return 0
    statuses = [_collect(job) if job else _UNKNOWN_JOB for job in jobs]
    if "p" in options and jobs[-1]:
        access.assign_reference(sh, options["p"], str(jobs[-1].pids[-1]))
    return statuses[-1]


def jobs_(sh: Shell, arguments: list[str]) -> int:
    """List the background jobs."""
    options, specs = parse_options(arguments, "lnprs")
    while children.reap(sh.jobs):
        pass
    listed = [job for job in sh.jobs or sh.parent_jobs if job.number]
    for job in [_required_job(sh, spec) for spec in specs] or listed:
        running = _is_running(job)
        if "s" in options or ("r" in options and not running):
            continue
        mark = "+" if job is listed[-1] else "-" if job in listed[-2:] else " "
        status = job.statuses.get(job.pids[-1], 0)
        state = "Running" if running else _ENDINGS.get(status, f"Exit {status}")
        head = f"[{job.number}]{mark} {job.pids[0] if 'l' in options else ''} {state:24}"
        sh.write(f"{job.pids[0]}\n" if "p" in options else f"{head}{job.source}{' &' * running}\n")
        if not running and "p" not in options and job in sh.jobs:
            job.number = 0
    return 0


def _is_running(job: Job) -> bool:
    """Asked without waiting, since in a subshell the job is its parent's."""
    try:
        for pid in job.running():
            process.kill(pid, 0)
    except OSError:
        return False
    return bool(job.running())


def _required_job(sh: Shell, spec: str) -> Job:
    job = _find_job(sh, spec)
    if job is None:
        raise ShellError(f"{spec}: no such job")
    return job


def disown(sh: Shell, arguments: list[str]) -> int:
    """Drop jobs from the list, so that `wait` doesn't wait for them."""
    options, specs = parse_options(arguments, "ahr")
    everything = not specs and ("a" in options or "r" in options)
    jobs = sh.jobs if everything else [_required_job(sh, spec) for spec in specs or ["%+"]]
    if "h" not in options:
        sh.jobs = [job for job in sh.jobs if job not in jobs]
    return 0


def _signal_table() -> str:
    cells = [f"{number:2}) {name}" for number, name in signals.NAMES.items() if number]
    return "".join(cell + ("\t" if index % 5 else "\n") for index, cell in enumerate(cells, 1)) + "\n"


def _list_signals(sh: Shell, specs: list[str]) -> int:
    if not specs:
        sh.write(_signal_table())
    for spec in specs:
        number = number_in(spec)
        name = signals.signal_named(spec if number is None else str(number - 128 * (number > 128)))
        if name is None:
            raise ShellError(f"{spec}: invalid signal specification")
        sh.write(f"{signals.NUMBERS[name] if number is None else name.removeprefix('SIG')}\n")
    return 0


def kill(sh: Shell, arguments: list[str]) -> int:
    """Send a signal to jobs or to this shell, or with -l list the signals."""
    spec = "TERM"
    if arguments[:1] in (["-l"], ["-L"]):
        return _list_signals(sh, arguments[1:])
    if arguments[:1] in (["-s"], ["-n"]) and arguments[1:]:
        _, spec, *arguments = arguments
    elif arguments and arguments[0].startswith("-") and arguments[0] != "--":
        spec = arguments.pop(0)[1:]
    targets, name = arguments[1:] if arguments[:1] == ["--"] else arguments, signals.signal_named(spec)
    if name is None:
        raise ShellError(f"{spec}: invalid signal specification")
    if name in signals.STOPPING:
        raise ShellError(f"{name}: stopping a process is not supported")
    if not targets:
        raise ShellError("usage: kill [-s sigspec | -n signum | -sigspec] pid | jobspec ...", USAGE_STATUS)
    status = 0
    for target in targets:
        try:
            _send(sh, target, name)
        except OSError as error:
            sh.complain(f"kill: ({target}) - {error.strerror}")
            status = 1
    sh.status = status
    deliver_signals(sh)
    return status


def _send(sh: Shell, target: str, name: str) -> None:
    number = signals.NUMBERS[name]
    pid = _required_job(sh, target).pids[-1] if target.startswith("%") else number_in(target)
    if pid is None:
        raise ShellError(f"{target}: arguments must be process or job IDs")
    if abs(pid) in (0, sh.own_pid) or (abs(pid) == sh.pid and sh.shares_instance):
        if number:
            sh.pending_signals.append((abs(pid) or sh.own_pid, name))
    elif abs(pid) != sh.pid or number:
        process.kill(abs(pid) & 0xFFFFFFFF, 0 if name in signals.HARMLESS else number)


def _trap_name(spec: str) -> str | None:
    return spec.upper() if spec.upper() in signals.SHELL_EVENTS else signals.signal_named(spec)


def trap(sh: Shell, arguments: list[str]) -> int:
    """Set or show the commands that run on a signal, or on EXIT, ERR, DEBUG or RETURN."""
    options, operands = parse_options(arguments, "lp")
    if "l" in options:
        return _list_signals(sh, [])
    shows = "p" in options or not operands
    code = "-"
    if not shows and not (_trap_name(operands[0]) and (len(operands) == 1 or operands[0].isdecimal())):
        code, *operands = operands
        if not operands:
            raise ShellError("usage: trap [-lp] [[arg] signal_spec ...]", USAGE_STATUS)
    invalid = [spec for spec in operands if not _trap_name(spec)]
    for spec in invalid:
        sh.complain(f"trap: {spec}: invalid signal specification")
    for name in filter(None, map(_trap_name, operands or [*signals.NUMBERS, *signals.SHELL_EVENTS])):
        if shows:
            if (shown := (sh.parent_traps | sh.traps).get(name)) is not None:
                sh.write(f"trap -- {single_quote(shown)} {name}\n")
            continue
        sh.parent_traps = {}
        sh.traps.pop(name, None)
        if code != "-":
            sh.traps[name] = code
    return int(bool(invalid))
