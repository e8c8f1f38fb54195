"""Random numbers for SQLite, which under WASI gives the same ones in every process."""

import os
import sys
from types import ModuleType
from typing import Any

from witbox_guest._stdlib.hooks import supply


def adapt_dbapi2(module: ModuleType) -> None:
    if "sqlite_vfs" in sys.modules:  # That seeds SQLite's own generator.
        return
    original = module.connect

    def connect(*arguments: Any, **options: Any) -> Any:
        connection = original(*arguments, **options)
        connection.create_function("random", 0, lambda: int.from_bytes(os.urandom(8), signed=True))
        connection.create_function("randomblob", 1, lambda size: os.urandom(max(int(size or 0), 1)))
        return connection

    supply(module, connect=connect)
