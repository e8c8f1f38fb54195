"""Finding shared libraries, of which a sandbox has none."""


def find_library(name: str) -> None:
    return None
