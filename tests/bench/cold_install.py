"""Time a first install, with an empty home and cache: cold_install.py [NAME]"""

import os
import resource
import subprocess
import sys
import tempfile
import time

with tempfile.TemporaryDirectory() as folder:
    empty = {"WITBOX_HOME": f"{folder}/home", "WITBOX_CACHE": f"{folder}/cache"}
    name = sys.argv[1] if sys.argv[1:] else "ports:coding"
    start = time.monotonic()
    subprocess.run(
        [sys.executable, "-m", "witbox_cli", "install", name, "--yes"],
        cwd=folder,
        env=os.environ | empty,
        check=True,
    )
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{name}: {time.monotonic() - start:.0f} s, and {used.ru_utime + used.ru_stime:.0f} s of CPU time")
