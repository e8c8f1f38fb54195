"""Adding packages to a sandbox that is open. Nothing changes until the last step."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from witbox._errors import Denied
from witbox._kernel import calls
from witbox._kernel.process import Process
from witbox._result import Call
from witbox._setup import Setup, script_installs
from witbox_registry.errors import WitboxError
from witbox_registry.install.planning import extend_plan
from witbox_registry.sandbox.plan import Plan

MAX_SCRIPT_INSTALLS = 50
"""How many names a sandbox's scripts may ask for. Those that fail count too, since they may download."""
APPROVAL_TARGET = "witbox:install"


def install_for_embedder(
    root: Process, packages: Sequence[str], python: Sequence[str], grants: Mapping[str, Any] | None
) -> None:
    """Install as if these had been named when the sandbox was opened."""
    _install(root, lambda setup: _fetch(root, setup, packages, python, grants))


def install_for_script(process: Process, words: Sequence[str]) -> list[str]:
    """Install what the owner's list allows, and give the lines that tell the script what happened."""
    resources, allowed = process.resources, process.resources.setup.installs
    read = partial(script_installs.read_request, words, allowed, resources.setup.plan)
    request = process.call_out(read)
    if not (count := len(request.packages) + len(request.python)):
        return ["Already installed."]
    with resources.changed:
        if resources.names_requested + count > MAX_SCRIPT_INSTALLS:
            raise Denied(f"Scripts may ask for {MAX_SCRIPT_INSTALLS} installs in one sandbox, and no more.")
        resources.names_requested += count
    notes: list[str] = []
    size = 0

    def extended(setup: Setup) -> Plan:
        nonlocal size
        plan = _fetch(process, setup, request.packages, request.python, None)
        size = script_installs.added_size(setup.plan, plan)
        if resources.bytes_installed + size > setup.limits.disk:
            raise Denied(
                f"That takes {size:,} bytes, and what scripts install may total {setup.limits.disk:,}, "
                "which is the sandbox's disk limit."
            )
        notes.clear()
        return _with_script_grants(process, setup.plan, plan, notes)

    added = _install(process, extended)
    with resources.changed:
        resources.bytes_installed += size
    return [f"Installed {', '.join(added)}." if added else "Already installed.", *notes]


def _install(process: Process, extended: Callable[[Setup], Plan]) -> list[str]:
    """Give the names and versions of what was added."""
    resources = process.resources
    while True:
        _refuse_if_recorded(process)
        before = resources.setup
        after = before.with_plan(extended(before))
        with process.run.deadline.paused():
            process.call_out(partial(resources.prepare, after))
        packages = script_installs.new_packages(before.plan, after.plan)
        wheels = [one for one in after.plan.lock.wheels if one not in before.plan.lock.wheels]
        python = [f"{one.name}=={one.version}" for one in wheels]
        with resources.installing:
            if resources.setup is not before:  # Another install has finished meanwhile.
                continue
            process.check()
            _refuse_if_recorded(process)
            details = [
                {"package": one.key, "digest": str(one.package.digest), "grants": one.grants.to_json()}
                for one in packages
            ]
            process.run.record("install", process, packages=details, python=python)
            resources.replace_setup(after)
        return [*(one.key for one in packages), *python]


def _fetch(
    process: Process,
    setup: Setup,
    packages: Sequence[str],
    python: Sequence[str],
    grants: Mapping[str, Any] | None,
) -> Plan:
    """Download, verify and build. Like compiling, it takes none of the run's time."""
    with process.run.deadline.paused():
        return process.call_out(partial(extend_plan, setup.plan, packages, python, grants, setup.progress))


def _with_script_grants(process: Process, before: Plan, after: Plan, notes: list[str]) -> Plan:
    grants = {}
    for package in script_installs.new_packages(before, after):
        granted, wanted = script_installs.granted_and_wanted(package, after)
        if rest := wanted.widening(granted):
            if _is_approved(process, {"package": package.key, "needs": rest.to_json()}):
                granted |= wanted
            else:
                notes.append(f"{package.name} was not allowed to: {'; '.join(rest.describe())}.")
        grants[package.key] = granted
    return script_installs.with_grants(after, grants)


def _is_approved(process: Process, arguments: dict[str, Any]) -> bool:

    if (ask := calls.approver(process)) is None:
        return False
    try:
        return ask(Call(APPROVAL_TARGET, arguments)) is True
    except Exception:  # As with a rule, an approver that fails has not approved.
        process.check()
        return False


def _refuse_if_recorded(process: Process) -> None:
    if any(run.tracer.is_recorded for run in tuple(process.run.active)):
        raise WitboxError("Nothing can be installed while a run is being recorded. Install it first.")
