"""Runs the examples of a page of the manual, top to bottom, in the current folder.

A block with `title="path"` is written to that file. A `python` block is run. In a `console` block, a
line after `$ ` is given to bash, and the lines up to the next one are its output, where `...` is anything.
"""

import os
import re
import signal
import subprocess
import sys
import textwrap
from contextlib import suppress
from pathlib import Path

_BLOCK = re.compile(r"^( *)```(\w+)([^\n]*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
_END = "--- end of command, status "


def examples(page):
    for _, language, attributes, body in _BLOCK.findall(page.read_text()):
        title = re.search(r'title="([^"]+)"', attributes)
        if title or language in ("python", "console"):
            yield language, title and title[1], textwrap.dedent(body)


def builds_ports(page):
    """Whether its examples install ports or compile C, which is slow. tests/ports runs those pages."""
    return any(re.search(r"\b(ports|pypi):[a-z]|--language c\b", body) for *_, body in examples(page))


def follow(page):
    namespace = {"__name__": "__main__"}
    with _Terminal() as terminal:
        for language, title, body in examples(page):
            os.chdir(terminal.run("pwd")[1].strip())
            if title:
                Path(title).parent.mkdir(parents=True, exist_ok=True)
                Path(title).write_text(body)
            elif language == "python":
                exec(compile(body, str(page), "exec", dont_inherit=True), namespace)
            else:
                for command, expected in _commands(body):
                    status, output = terminal.run(command)
                    report = f"$ {command}\n{output}\n{terminal.errors()}"
                    assert _matches(expected, output), f"{report}\nwanted:\n{expected}"
                    assert status == 0 or expected, report


def _commands(body):
    """A command goes on for as long as bash finds it incomplete."""
    lines = body.splitlines()
    while lines:
        assert lines[0].startswith("$ "), f"output before any command: {lines[0]}"
        command = lines.pop(0)[2:]
        while lines and _is_incomplete(command):
            command += "\n" + lines.pop(0).removeprefix("> ")
        output = []
        while lines and not lines[0].startswith("$ "):
            output.append(lines.pop(0))
        yield command, "\n".join(output).strip()


def _is_incomplete(command):
    check = subprocess.run(["bash", "-n", "-c", command], capture_output=True)
    return command.endswith("\\") or bool(check.returncode or check.stderr)


def _matches(expected, output):
    """A command that shows no output may print anything."""

    def trimmed(text):
        return "\n".join(line.rstrip() for line in text.strip().splitlines())

    pattern = ".*".join(re.escape(part.strip("\n")) for part in trimmed(expected).split("..."))
    return not expected or re.fullmatch(pattern, trimmed(output), re.DOTALL)


class _Terminal:
    """One bash for the whole page, so that `cd` and `export` last."""

    def __enter__(self):
        self._errors = Path.cwd().parent / "stderr"
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self._bash = subprocess.Popen(
            ["bash"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PATH": path},
            text=True,
            start_new_session=True,
        )
        return self

    def __exit__(self, *_):
        with suppress(ProcessLookupError):
            os.killpg(self._bash.pid, signal.SIGKILL)  # Also any server that the page left running.
        self._bash.communicate()

    def run(self, command):
        self._bash.stdin.write(
            f"{{ {command}\n}} </dev/null 2>'{self._errors}'; printf '\\n%s\\n' \"{_END}$?\"\n"
        )
        self._bash.stdin.flush()
        lines = []
        for line in self._bash.stdout:
            if line.startswith(_END):
                return int(line.removeprefix(_END)), "".join(lines)
            lines.append(line)
        raise AssertionError(f"bash ended during: {command}\n{self.errors()}")

    def errors(self):
        return self._errors.read_text()
