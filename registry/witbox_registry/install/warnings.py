"""What to warn of after an install. None is an error, as a sandbox is put together a package at a time."""

from collections.abc import Iterator

from witbox_registry.install import consent
from witbox_registry.sandbox.contents import Contents
from witbox_registry.sandbox.grants import granted
from witbox_registry.sandbox.plan import unknown_entries
from witbox_registry.sandbox.yanks import yank_warnings


def sandbox_warnings(contents: Contents, link_problems: list[str], file_name: str) -> Iterator[str]:
    description, lock = contents.description, contents.lock
    yield from yank_warnings(lock)
    for problem in [*link_problems, *unknown_entries(contents)]:
        yield f"The sandbox won't load yet. {problem}"
    for name, lacking in consent.shortfalls(description, lock).items():
        yield f"{name} needs, and is not granted, to {'; '.join(lacking.describe())}."
    for name, beyond in consent.excesses(description).items():
        yield (
            f"{file_name} lets {name} {'; '.join(beyond.describe())}, which the extended "
            "sandbox does not. To hold it to that sandbox's grants, narrow its [grants]."
        )
    yield from secrets_without_source(contents, file_name)


def secrets_without_source(contents: Contents, file_name: str) -> Iterator[str]:
    description = contents.description
    for locked in contents.lock.packages.values():
        for secret in sorted(granted(locked, description).secrets.keys() - description.secrets.keys()):
            yield (
                f"{locked.name} is granted the secret {secret}, which has no source. "
                f'Write {secret} = {{ env = "{secret}" }} under [secrets] in {file_name}, '
                "or pass it to Sandbox as `secrets`."
            )
