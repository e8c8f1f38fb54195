"""Checking a sandbox from end to end: stored bytes, signatures, and what the indexes say today."""

from dataclasses import dataclass
from pathlib import Path

from witbox_registry.errors import WitboxError
from witbox_registry.install.planning import plan_from_file
from witbox_registry.progress import QUIET, Progress
from witbox_registry.sandbox.contents import stored_package
from witbox_registry.sandbox.files import SandboxFiles
from witbox_registry.sandbox.lock import Locked
from witbox_registry.sandbox.site_packages import verify_wheels
from witbox_registry.sandbox.sources import Sources


@dataclass(frozen=True)
class Verdict:
    package: str
    status: str
    signer: str = ""


def verify(path: Path, *, offline: bool = False, progress: Progress = QUIET) -> list[Verdict]:
    """Raises with every problem. Offline, it checks only the stored bytes and known revocations."""
    files = SandboxFiles.read_existing(path)
    lock = files.lock()
    verdicts, problems = [], []
    with Sources(lock, files.description().indexes, offline=offline, progress=progress) as sources:
        for locked in lock.packages.values():
            try:
                if locked.digest:
                    verdicts.append(_verify_package(locked, sources))
            except WitboxError as problem:
                problems.append(str(problem))
    if problems:
        raise WitboxError("\n".join(dict.fromkeys(problems)))
    plan = plan_from_file(path, progress=progress)
    for key, planned in plan.packages.items():
        if plan.lock.packages[key].digest is None:
            planned.package.verify()
            verdicts.append(Verdict(key, "bundled" if plan.lock.packages[key].bundled else "built"))
    verify_wheels(lock.wheels)
    return verdicts + [Verdict(f"{wheel.name}=={wheel.version}", "python") for wheel in lock.wheels]


def _verify_package(locked: Locked, sources: Sources) -> Verdict:
    # The index goes first, so that a revocation is learnt whatever state the store is in.
    release = sources.pinned_release(locked) if locked.published and not sources.offline else None
    stored_package(sources.store, locked).verify()
    if release is None:
        return Verdict(locked.key, "unpublished" if locked.path else "intact")
    sources.fetch([release])
    return Verdict(locked.key, "yanked" if release.yanked else "signed", release.signer)
