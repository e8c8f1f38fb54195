"""The environment variables that turn the runtime's speed-ups off."""

import os

from witbox_registry.errors import WitboxError


def is_on(variable: str) -> bool:
    switch = os.environ.get(variable) or "1"
    if switch not in ("0", "1"):
        raise WitboxError(f"{variable} must be 0 or 1, not {switch!r}.")
    return switch == "1"
