"""Where witbox keeps things on this machine."""

import os
from pathlib import Path

BUNDLED = Path(__file__).with_name("_bundled")
"""What the build hook put in the distribution: `wit/`, the standard index and `components/`."""

COMPONENTS = (BUNDLED / "components").resolve()
"""The source of the ports, the recipes and the standard set, for what is built on the user's machine."""


def home_folder() -> Path:
    """Keys, the package store, index settings and the `local` index."""
    if chosen := os.environ.get("WITBOX_HOME"):
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_data_path

    return user_data_path("witbox")


def cache_folder() -> Path:
    """What can be made again, and so may be deleted at any time."""
    if chosen := os.environ.get("WITBOX_CACHE"):
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_cache_path

    return user_cache_path("witbox")
