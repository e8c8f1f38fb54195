"""What to tell a script that fails for lack of a module."""

import subprocess
import sys

_NOT_IN_WASI = "WebAssembly's build of CPython does not have this part of the standard library."
_ASK_THE_OWNER = "The sandbox's owner can add Python packages, under [python] in sandbox.toml."


def advice_on(module: str) -> str:
    """The line that installs it, if the host knows one."""
    try:
        search = subprocess.run(
            ["/usr/bin/witbox", "search", "--module", module], capture_output=True, text=True
        )
        if search.returncode == 0:
            return search.stdout.strip()
    except OSError:
        pass  # This host has no installer, or there is no room for another process.
    return _NOT_IN_WASI if module.partition(".")[0] in sys.stdlib_module_names else _ASK_THE_OWNER
