"""`wait`, `jobs` and `disown`."""

from shell.builtins.arguments import number_in, parse_options
from shell.execution import children, signals
from shell.execution.signals import RECEIVER
from shell.execution.traps import receive_signals
from shell.state import access
from shell.state.errors import ShellError
from shell.state.shell import Job, Shell
from witbox_guest import process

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


class _Interrupted(Exception):
    """A trapped signal arrived during `wait`."""


def _await_any(sh: Shell, jobs: list[Job]) -> Job:
    """Wait for one of the jobs. It leaves the list, but `wait PID` still knows its status."""
    while not (ended := next((job for job in jobs if not job.running()), None)):
        children.reap(jobs, None)
        if names := [name for name in RECEIVER.arrived if sh.traps.get(name) != ""]:
            raise _Interrupted(names[0])
    ended.number = 0
    return ended


def wait(sh: Shell, arguments: list[str]) -> int:
    """Wait for jobs, or with -n for the next one to end."""
    options, specs = parse_options(arguments, "fnp:")
    malformed = [spec for spec in specs if not spec.startswith("%") and number_in(spec) is None]
    if malformed and "n" not in options:
        raise ShellError(f"`{malformed[0]}': not a pid or valid job spec")
    if "p" in options and (location := access.parse_reference(options["p"])):
        access.unset(sh, location)
    try:
        if not specs and "n" not in options:
            _await_all(sh)
            return 0
        last = _await_named(sh, specs, only_one="n" in options)
    except _Interrupted as interruption:
        status = sh.status = 128 + signals.NUMBERS[str(interruption)]
        receive_signals(sh)
        return status
    if last and "p" in options:
        access.assign_reference(sh, options["p"], str(last.pids[-1]))
    return last.statuses[last.pids[-1]] if last else _UNKNOWN_JOB


def _await_all(sh: Shell) -> None:
    for job in sh.jobs:
        if job.number or sh.last_job_pid in job.pids:
            _await_any(sh, [job])
    sh.jobs = [job for job in sh.jobs if job.running()]


def _await_named(sh: Shell, specs: list[str], *, only_one: bool) -> Job | None:
    """The job whose status counts."""
    jobs = [_find_job(sh, spec) for spec in specs]
    for spec, job in zip(specs, jobs, strict=True):
        if job is None:
            problem = f"{spec}: no such job" if "%" in spec else f"pid {spec} is not a child of this shell"
            sh.complain(f"wait: {problem}")
    if only_one:
        candidates = [job for job in (jobs if specs else sh.jobs) if job and job.number]
        return _await_any(sh, candidates) if candidates else None
    return [job and _await_any(sh, [job]) for job in jobs][-1]


def jobs_(sh: Shell, arguments: list[str]) -> int:
    """List the background jobs."""
    options, specs = parse_options(arguments, "lnprs")
    while children.reap(sh.jobs):
        pass
    # Only its parent can drop a job that has ended, and `while [ "$(jobs -p)" ]` must not wait for that.
    listed = [job for job in sh.jobs or filter(_is_running, sh.parent_jobs) if job.number]
    for job in [required_job(sh, spec) for spec in specs] or listed:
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


def required_job(sh: Shell, spec: str) -> Job:
    job = _find_job(sh, spec)
    if job is None:
        raise ShellError(f"{spec}: no such job")
    return job


def disown(sh: Shell, arguments: list[str]) -> int:
    """Drop jobs from the list, so that `wait` doesn't wait for them."""
    options, specs = parse_options(arguments, "ahr")
    everything = not specs and ("a" in options or "r" in options)
    jobs = sh.jobs if everything else [required_job(sh, spec) for spec in specs or ["%+"]]
    if "h" not in options:
        sh.jobs = [job for job in sh.jobs if job not in jobs]
    return 0
