"""What an update would do, short of building anything or writing the sandbox's files."""

from dataclasses import replace

from witbox_registry.build import source_digest
from witbox_registry.install.ports import source_of
from witbox_registry.install.python import pin_python
from witbox_registry.progress import Progress
from witbox_registry.sandbox.contents import Contents
from witbox_registry.sandbox.lock import Lock


def previewed_lock(contents: Contents, before: Lock, *, refresh: bool, progress: Progress) -> Lock:
    """The lock that `build_sandbox` would make of what `resolve_sandbox` chose, less its links."""
    lock = pin_python(contents, before, refresh=refresh, verify=True, progress=progress)
    packages = dict(lock.packages)
    for key in packages.keys() - contents.packages.keys():
        source = source_of(packages[key], offline=False, progress=progress)
        packages[key] = replace(packages[key], source_digest=source_digest(source.folder))
    return replace(lock, packages=packages)
