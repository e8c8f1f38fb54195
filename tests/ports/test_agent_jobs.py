"""A scripted model does whole jobs through the official MCP client, in both generations of the protocol."""

import asyncio
import base64
import os
import struct
import subprocess
import sys
from contextlib import suppress

import pytest
from mcp import Client, StdioServerParameters

from witbox import Sandbox

GENERATIONS = {"legacy": "2025-11-25", "auto": "2026-07-28"}
STATE = ("--state", "state.db")

FILES = {
    "src/stock.py": "def left(had, sold):\r\n    return had + sold\r\n",
    "src/test_stock.py": "from stock import left\n\n\ndef test_left():\n    assert left(5, 2) == 3\n",
    ".gitignore": ".env\n__pycache__\n.pytest_cache\n",
    ".env": "PASSWORD=swordfish\n",
}
CHART = """
import pandas
totals = pandas.read_csv("/data/sales.csv").groupby("item").sold.sum()
totals.plot.bar(color="red", figsize=(4, 3)).figure.savefig("chart.png", dpi=100)
print(totals.to_dict())
"""

pytestmark = pytest.mark.parametrize("mode", GENERATIONS)


def work(model, mode):
    """`model` yields each call, and is sent its result."""
    arguments = ["-m", "witbox_cli", "mcp", "--timeout", "300", *STATE]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))

    async def converse():
        async with Client(server, mode=mode) as client:
            assert client.protocol_version == GENERATIONS[mode]
            assert "Mounted from outside" in client.instructions[:2048]
            result = None
            with suppress(StopIteration):
                while True:
                    result = await client.call_tool(*model.send(result))

    asyncio.run(converse())


def text(result):
    return "".join(block.text for block in result.content if block.type == "text")


def install(cli, project, name, mount):
    (project / "sandbox.toml").write_text(f"[mounts]\n{mount}\n")
    status, _, errors = cli("install", name, "--yes")
    assert status == 0, errors


def fix_and_commit():
    result = yield "run", {"script": "cd src; pytest -q"}
    assert result.is_error and "assert 7 == 3" in text(result)
    result = yield "run", {"script": "rg -uu -l 'def left|swordfish' -g '!*.pyc' .."}
    assert text(result) == "../src/stock.py\n"

    result = yield "read_file", {"path": "stock.py"}
    assert result.is_error and "The shell is in /workspace/src" in text(result)
    edit = {"path": "src/stock.py", "new": "sold):\n    return had - sold"}
    result = yield "edit_file", {**edit, "old": "sold):\n    return had+sold"}
    assert result.is_error and "return had + sold" in text(result)
    result = yield "edit_file", {**edit, "old": "sold):\n    return had + sold"}
    assert not result.is_error

    script = "pytest -q && git commit -qam Subtract && echo 'echo hooked' > ../.git/hooks/post-commit"
    result = yield "run", {"script": script}
    assert not result.is_error and "1 passed" in text(result), text(result)


def test_a_coding_job_ends_with_a_reviewed_diff(project, cli, program, mode):
    def git(*arguments):
        command = [program("git"), "-C", "app", *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    (project / "app/src").mkdir(parents=True)
    for name, content in FILES.items():
        (project / "app" / name).write_bytes(content.encode())
    for command in (
        "init",
        "config user.name Agent",
        "config user.email a@example.com",
        "add .",
        "commit -m Add",
    ):
        git(*command.split())
    (project / "app/.git/hooks").mkdir(exist_ok=True)
    install(cli, project, "ports:coding", '"/workspace" = { path = "app", copy = true, gitignore = true }')

    work(fix_and_commit(), mode)

    assert git("log", "--format=%s") == "Add\n"
    _, diff, flagged = cli("changes", *STATE)
    assert "-    return had + sold\r\n+    return had - sold\r\n" in diff and ".pyc" not in diff
    assert "hooks/post-commit cannot be applied: it could make git run a program" in flagged
    assert cli("apply", *STATE, "--skip-conflicts")[0] == 0
    assert (git("log", "--format=%s"), git("status", "--short")) == ("Subtract\nAdd\n", "")
    assert not (project / "app/.git/hooks/post-commit").exists()


def draw_and_look(pictures):
    yield "write_file", {"path": "chart.py", "content": CHART}
    result = yield "run", {"script": "python chart.py"}
    assert result.structured_content["stdout"] == "{'coffee': 5, 'tea': 7}\n", text(result)
    result = yield "read_file", {"path": "chart.png"}
    pictures += [block for block in result.content if block.type == "image"]


def test_a_data_job_ends_with_a_picture(project, cli, mode):
    (project / "sales.csv").write_text("item,sold\ntea,3\ncoffee,5\ntea,4\n")
    install(cli, project, "ports:data", '"/data/sales.csv" = "sales.csv"')

    work(draw_and_look(pictures := []), mode)

    (picture,) = pictures
    png = base64.b64decode(picture.data)
    assert (picture.mime_type, struct.unpack(">II", png[16:24])) == ("image/png", (400, 300))
    with Sandbox.restore("state.db", sandbox="sandbox.toml") as box:
        assert box.read("chart.png") == png
