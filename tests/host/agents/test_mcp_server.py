"""`witbox mcp` as its own process, with the official client."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from contextlib import asynccontextmanager, chdir

import httpx
import pytest
from mcp import Client, StdioServerParameters, types
from mcp.client.oauth import BearerAuth

from witbox import Sandbox
from witbox_cli import main

pytestmark = pytest.mark.anyio

TOKEN = "a-token-for-this-test"
RULES = """
[rules."probe:plain#divide"]
where = { by = { ne = 13 } }
approve = { by = { gt = 20 } }
"""


@pytest.fixture(scope="module")
def sandbox_file(probes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "sandbox.toml").write_text(RULES)
    with chdir(folder):
        assert main(["install", *probes("plain"), "--yes"]) == 0
    return folder / "sandbox.toml"


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("scratch")


@pytest.fixture(scope="module")
def url(sandbox_file, scratch):
    arguments = ["mcp", "--sandbox", sandbox_file, "--port", "0", "--token-env", "TOKEN", "--timeout", "600"]
    environment = {**os.environ, "TOKEN": TOKEN, "TMPDIR": str(scratch)}
    with subprocess.Popen(
        [sys.executable, "-m", "witbox_cli", *arguments], env=environment, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


def over_stdio(sandbox_file, folder, *flags, **environment):
    arguments = ["-m", "witbox_cli", "mcp", "--sandbox", str(sandbox_file), *flags]
    return StdioServerParameters(
        command=sys.executable, args=arguments, cwd=folder, env={**os.environ, **environment}
    )


@asynccontextmanager
async def over_http(url, **options):
    async with Client(url, auth=BearerAuth(TOKEN), **options) as client:
        yield client


async def run(client, script):
    return (await client.call_tool("run", {"script": script})).structured_content["stdout"]


async def answer_by_size(context, request):
    return types.ElicitResult(action="accept" if '{"by": 50}' in request.message else "decline", content={})


async def test_a_client_in_another_folder_uses_tools_and_keeps_the_shells_state(sandbox_file, tmp_path):
    async with Client(over_stdio(sandbox_file, tmp_path), elicitation_callback=answer_by_size) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert {"run", "read_file", "write_file", "plain__divide"} <= tools.keys()
        assert all(tool.description and tool.output_schema["type"] == "object" for tool in tools.values())
        assert tools["plain__divide"].input_schema["required"] == ["by"]
        assert "plain divide --by" in client.instructions

        assert (await client.call_tool("plain__divide", {"by": 50})).structured_content == {"result": 2}
        await client.call_tool("write_file", {"path": "notes/a.txt", "content": "é\n"})
        await run(client, "cd notes; name=Ada; hello() { echo $name; }")
        assert await run(client, "hello | tee -a a.txt; pwd") == "Ada\n/workspace/notes\n"
        assert (await client.call_tool("read_file", {"path": "notes/a.txt"})).content[0].text == "é\nAda\n"


async def test_it_lists_its_tools_without_compiling(sandbox_file, tmp_path):
    cache = tmp_path / "cache"
    async with Client(
        over_stdio(sandbox_file, tmp_path, "--expose", "tools", WITBOX_CACHE=str(cache))
    ) as client:
        assert all(tool.name.startswith("plain__") for tool in (await client.list_tools()).tools)
        assert (await client.call_tool("run", {"script": "true"})).is_error
    assert list(cache.rglob("*.cwasm")) == []


def test_ctrl_c_ends_it_and_deletes_the_sandbox(sandbox_file, tmp_path):
    client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "", "version": ""}}
    write = {"name": "write_file", "arguments": {"path": "left-over", "content": ""}}
    with subprocess.Popen(
        [sys.executable, "-m", "witbox_cli", "mcp", "--sandbox", sandbox_file],
        env={**os.environ, "TMPDIR": str(tmp_path)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        for method, params in (("initialize", client), ("tools/call", write)):
            request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            server.stdout.readline()
        [file] = tmp_path.rglob("left-over")
        server.send_signal(signal.SIGINT)
        assert server.wait(60) == 130
    assert not file.exists()


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("plain__refuse", {"reason": "sold out"}, "sold out"),
        ("plain__divide", {"by": 13}, "denied by the rule `by != 13`"),
        ("plain__divide", {"by": 50}, "needs approval"),
        ("plain__divide", None, "by: missing"),
        ("run", {"script": "plain divide --by 13"}, "[exit code 126]"),
    ],
)
async def test_errs_and_denials_are_errors(url, name, arguments, message):
    async with over_http(url) as client:
        result = await client.call_tool(name, arguments)
    assert result.is_error and message in result.content[0].text


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_the_client_is_asked_in_the_middle_of_a_script(url, mode):
    async with over_http(url, mode=mode, elicitation_callback=answer_by_size) as client:
        assert (
            await run(client, "for by in 50 25 10; do plain divide --by $by || echo $?; done")
            == "2\n126\n10\n"
        )


async def test_each_connection_has_a_sandbox_that_ends_with_it(url, scratch):
    async with over_http(url, mode="legacy") as first, over_http(url) as second:
        await run(first, "name=first; touch only-here")
        assert await run(second, "echo $name *") == "*\n"
        assert await run(first, "echo $name *") == "first only-here\n"
        [file] = scratch.rglob("only-here")
    async with asyncio.timeout(60):
        while file.exists():
            await asyncio.sleep(0.05)


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_a_cancelled_request_stops_its_script(url, mode):
    started = asyncio.Event()

    async def approve(context, request):
        started.set()
        return types.ElicitResult(action="accept", content={})

    async with over_http(url, mode=mode, elicitation_callback=approve) as client, asyncio.timeout(120):
        task = asyncio.create_task(run(client, "plain divide --by 50; sleep 600"))
        await started.wait()
        task.cancel()
        assert await run(client, "echo free") == "free\n"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 401),
        ({"Authorization": f"Bearer {TOKEN}x"}, 401),
        ({"Authorization": b"Bearer \xff"}, 401),
        ({"Authorization": f"Bearer {TOKEN}", "Origin": "https://example.com"}, 403),
        ({"Authorization": f"Bearer {TOKEN}", "MCP-Protocol-Version": "2026-07-28"}, 400),
    ],
)
def test_http_refuses_strangers(url, headers, status):
    assert url.startswith("http://127.0.0.1:")
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    assert httpx.post(url, json=ping, headers=headers, trust_env=False, timeout=60).status_code == status


def test_http_needs_a_port_and_a_token(cli, monkeypatch):
    monkeypatch.setenv("TOKEN", " ")
    assert cli("mcp", "--token-env", "TOKEN")[0] == 2
    status, _, error = cli("mcp", "--port", "0", "--token-env", "TOKEN")
    assert status == 1 and "TOKEN holds no token" in error


async def test_a_stateless_client_keeps_its_sandbox_by_a_cookie_or_a_handle(url):
    async with over_http(url) as first, over_http(url, mode="2026-07-28") as second:
        assert first.protocol_version == "2026-07-28"
        await run(first, "name=first")
        opened = await second.call_tool("run", {"script": "echo -n $name; name=second"})
        handle = opened.structured_content["sandbox"]
        assert opened.structured_content["stdout"] == "" and handle in opened.content[-1].text
        named = await first.call_tool("run", {"script": "echo $name", "sandbox": handle})
        assert (named.content[0].text, await run(first, "echo $name")) == ("second\n", "first\n")
        assert (await first.call_tool("run", {"script": "true", "sandbox": "box-0"})).is_error


async def test_pictures_are_pictures_and_long_results_are_cut_in_both_forms(url):
    async with over_http(url) as client:
        await run(client, r"printf 'GIF89a\0;' > dot.gif; printf %050000d 0 > long")
        picture = (await client.call_tool("read_file", {"path": "dot.gif"})).content[1]
        assert (picture.mime_type, picture.data) == ("image/gif", "R0lGODlhADs=")
        long = await client.call_tool("plain__reverse", {"data": "AAAA" * 20_000})
        assert long.structured_content == {"witbox_excerpt": long.content[0].text}
        assert len(long.content[0].text) < 17_000


async def test_with_a_state_file_its_edits_are_reviewed_while_the_client_is_open(sandbox_file, tmp_path, cli):
    (app := tmp_path / "app").mkdir()
    state = ["--state", str(tmp_path / "state.db")]
    server = over_stdio(sandbox_file, tmp_path, "--mount", "app:/app:copy", *state)
    async with Client(server) as client:
        # The second is a conflict, unless the server notices that the first was applied.
        for number in (1, 2):
            await run(client, "echo $((++n)) > /app/count")
            assert f"\n+{number}\n" in cli("changes", "--sandbox", sandbox_file, *state)[1]
            assert cli("apply", "--sandbox", sandbox_file, *state)[0] == 0
            assert (app / "count").read_text() == f"{number}\n"
    with Sandbox.restore(tmp_path / "state.db") as box:
        assert box.run("echo $n").stdout == "2\n"
    assert "leave out --port" in cli("mcp", "--port", "0", *state)[2]
