"""Runs pip so that it can't build anything. Start it as a script, with pip's arguments.

`--only-binary` leaves out what is named by address, and any wheel can name a dependency that way. To read
such a source's metadata, pip runs its code, always in another process. So here it may start none.
"""

import os
import runpy
import sys
from typing import Any

REFUSAL = "witbox lets pip build nothing"


def _refuse_programs(event: str, details: tuple[Any, ...]) -> None:
    # `keyring` is how pip gets the password for a private index.
    if event == "subprocess.Popen" and os.path.basename(details[0]) != "keyring":
        raise PermissionError(REFUSAL)


if __name__ == "__main__":
    sys.addaudithook(_refuse_programs)
    runpy.run_module("pip", run_name="__main__", alter_sys=True)
