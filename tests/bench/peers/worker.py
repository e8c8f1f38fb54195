"""Measures one contender on one job, in a process of its own: `worker.py CONTENDER JOB`.

It prints a JSON object with the script's output and the figures. just_bash.mjs does the same for Node.
It imports little, since `once` times this whole process.
"""

import json
import os
import sys
import time


def add(a: int, b: int) -> int:
    return a + b


class Native:
    def __init__(self, calls=False):
        self.folder = "/tmp"

    def put(self, path):
        self.folder = os.path.dirname(path)

    def run(self, script):
        import subprocess

        command = ["bash", "-c", script.replace("/tmp/", f"{self.folder}/")]
        environment = {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8"}
        return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True).stdout


class Witbox:
    def __init__(self, calls=False):
        from witbox import Sandbox

        self.box = Sandbox(functions={"add": add} if calls else {})

    def put(self, path):
        with open(path, "rb") as file:
            self.box.write(f"/tmp/{os.path.basename(path)}", file.read())

    def run(self, script):
        return self.box.run(script).stdout

    def call(self, count):
        return self.run(
            "python -c 'from witbox_guest import tools\n"
            f"total = 0\nfor i in range({count}): total = tools.add(a=total, b=i)\nprint(total)'"
        )


class Bashkit:
    def __init__(self, calls=False):
        from bashkit import Bash, ExecutionProfile

        builtins = {"add": lambda call: f"{add(*map(int, call.argv))}\n"} if calls else None
        roomy = {"profile": ExecutionProfile.Interactive, "max_commands": 10**7, "max_loop_iterations": 10**7}
        self.bash = Bash(custom_builtins=builtins, **roomy)

    def put(self, path):
        with open(path) as file:
            self.bash.write_file(f"/tmp/{os.path.basename(path)}", file.read())

    def run(self, script):
        return self.bash.execute_sync(script).stdout

    def call(self, count):
        return self.run(f"t=0; for ((i = 0; i < {count}; i++)); do t=$(add $t $i); done; echo $t")


class Amla:
    def __init__(self, calls=False):
        from amla_sandbox import create_sandbox_tool

        self.tool = create_sandbox_tool(tools=[add] if calls else None, max_calls=10**7)

    def put(self, path):
        with open(path) as file:
            while piece := file.read(4000):  # It refuses much more at once.
                self.tool.sandbox.shell(f"cat >> /tmp/{os.path.basename(path)}", stdin=piece)

    def run(self, script):
        return self.tool.sandbox.shell(script)

    def call(self, count):
        script = f"let t = 0; for (let i = 0; i < {count}; i++) t = await add({{a: t, b: i}}); console.log(t)"
        return self.tool.run(script, language="javascript")


def private_bytes():
    with open("/proc/self/smaps_rollup") as rollup:
        return sum(int(line.split()[1]) << 10 for line in rollup if line.startswith("Private_Dirty"))


def timed(action, rounds):
    outputs, figures = {action()}, []
    for _ in range(rounds):
        started = time.perf_counter()
        outputs.add(action())
        figures.append(time.perf_counter() - started)
    return outputs.pop() if len(outputs) == 1 else "It varies.", figures


def measure(contender, mode, script, rounds, file, calls):
    if mode == "fresh":
        return timed(lambda: contender().run(script), rounds)
    sandbox = contender(calls=mode == "calls")
    if file:
        sandbox.put(file)
    if mode == "calls":
        return timed(lambda: sandbox.call(calls), rounds)
    if mode == "live":
        return timed(lambda: sandbox.run(script), rounds)
    output = sandbox.run(script)
    if mode == "once":
        return output, []
    before, idle = private_bytes(), [contender() for _ in range(rounds)]
    for each in idle:
        each.run(script)
    return output, [(private_bytes() - before) / rounds]


if __name__ == "__main__":
    contenders = {"native": Native, "witbox": Witbox, "bashkit": Bashkit, "amla": Amla}
    output, figures = measure(contenders[sys.argv[1]], **json.loads(sys.argv[2]))
    print(json.dumps({"output": output, "figures": figures}))
