"""How long `ports:git` takes on a repository of 1,000 files and 200 commits that the real git wrote.

Run it as `python tests/bench/git_port.py`. The times are this process's CPU time.
"""

import subprocess
import tempfile
import time
from pathlib import Path

from witbox import Sandbox

COMMANDS = [
    "git status",
    "git status",
    "git diff",
    "git log --oneline -20",
    "git log --stat",
    "git log -- p7/f7.py",
    "git blame p7/f7.py",
    "git grep -n 'value 99'",
]
WRITING = ["git commit -qam Change", "git checkout -q HEAD~50", "rm -rf .git; git init -q; git add ."]
MAKE = """
git init -q; git config user.name Ada; git config user.email ada@example.com
git add .; git commit -qm First
for n in $(seq 199); do echo "# $n" | tee -a p7/f7.py >> p$((n % 50))/f$n.py; git commit -qam "No. $n"; done
git gc -q
for n in $(seq 10); do echo changed >> p$n/f$n.py; done
sleep 1; git status > /dev/null
"""


def make(root):
    for number in range(1000):
        path = root / f"p{number % 50}" / f"f{number}.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(f"name_{line} = 'value {number * line}'\n" for line in range(100)))
    subprocess.run(["bash", "-ec", MAKE], cwd=root, check=True)


def measure(title, mount, commands):
    print(title)
    with Sandbox(["ports:git"], mounts={"/src": mount}) as box:
        box.run("cd /src; git --version")
        for command in commands:
            start = time.process_time()
            result = box.run(command, timeout=300)
            assert result.exit_code == 0, result.stderr
            print(f"  {time.process_time() - start:6.2f} s  {command}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        make(Path(folder))
        measure("Mounted read-only", folder, COMMANDS)
        measure("Copied in", {"path": folder, "copy": True}, COMMANDS[:3] + WRITING)
        measure("Copied in, with diff first", {"path": folder, "copy": True}, ["git diff"])
