"""How exchanges stream, and how they end."""

import asyncio
import random
import shlex
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from support.web import PATIENCE
from witbox import Limits, Sandbox, WitboxError
from witbox._http.link import Link

BINDINGS = """
import os, time
from wit_world.imports import wasi_http_outgoing_handler as handler, wasi_http_types as types
def request(path):
    made = types.OutgoingRequest(types.Fields.from_list([("x-name", b"value")]))
    made.set_scheme(types.Scheme_Http())
    made.set_authority("127.0.0.1:" + os.environ["PORT"])
    made.set_path_with_query(path)
    return made
def outcome(future):
    with future.subscribe() as ready:
        ready.block()
    return future.get().value.value
"""


def with_bindings(program):
    return f"python -c {shlex.quote(BINDINGS + program)}"


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def test_large_bodies_pass_unchanged(online):
    data, box = random.Random(1).randbytes(5 << 20), online()
    assert box.run("curl --data-binary @- -o copy $URL/echo", stdin=data).exit_code == 0
    assert box.read("copy") == data


def test_a_reply_streams_and_a_closed_reader_ends_it(online):
    result = online().run("curl $URL/endless | head -1; echo ${PIPESTATUS[*]}")
    assert (result.stdout, result.stderr) == ("y\n141 0\n", "")


@pytest.mark.parametrize("path", ["stall", "stall?after=some"])
def test_closing_the_sandbox_ends_a_wait(online, server, path):
    box = online(limits=Limits(timeout=600))
    with ThreadPoolExecutor() as pool:
        running = pool.submit(box.run, f"curl $URL/{path}")
        assert server.stalling.wait(PATIENCE)
        box.close()
        with pytest.raises(WitboxError, match="closed"):
            running.result()
    assert server.hung_up.wait(PATIENCE)


def test_a_time_out_ends_a_wait(online):
    box = online()
    assert box.run("curl $URL/stall", timeout=0.5).limit == "timeout"
    assert box.run("curl $URL").stdout == "hello\n"


def test_a_time_out_ends_a_slow_look_up(online, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: released.wait() and [])
    assert online().run("curl $URL", timeout=0.5).limit == "timeout"
    released.set()


@pytest.mark.parametrize(
    "program",
    [
        "body = outcome(handler.handle(request('/stall?after=a'), None)).consume()\n"
        "stream = body.stream()\n"
        "while True: stream.blocking_read(9)",
        "unsent = request('/')\n"
        "body = unsent.body()\n"
        "stream = body.write()\n"
        "while True: stream.blocking_write_and_flush(b'x')",
    ],
    ids=["reading", "writing"],
)
def test_a_time_out_ends_wasis_own_blocking_calls(online, program):
    assert online().run(with_bindings(program), timeout=0.7).limit == "timeout"


def test_a_body_may_be_written_before_the_request_is_addressed(online, server):
    program = """
made = request("/")
body = made.body()
with body.write() as stream:
    for _ in range(100):
        stream.blocking_write_and_flush(b"x" * 4096)
types.OutgoingBody.finish(body, None)
made.set_method(types.Method_Put())
made.set_path_with_query("/late")
print(made.method(), made.path_with_query(), made.headers().entries())
future = handler.handle(made, None)
print(outcome(future).status(), type(future.get()).__name__)
"""
    assert (
        online().run(with_bindings(program)).stdout == "Method_Put() /late [('x-name', b'value')]\n200 Err\n"
    )
    assert [(seen.method, seen.path, len(seen.body)) for seen in server.seen] == [("PUT", "/late", 409600)]


def test_a_stranger_on_the_link_is_turned_away():
    async def upload(link, path):
        reader, writer = await asyncio.open_connection(*link.authority.split(":"))
        writer.write(f"POST {path} HTTP/1.1\r\nhost: x\r\ncontent-length: {len(path)}\r\n\r\n{path}".encode())
        return reader, writer

    async def main(link):
        accepted = asyncio.create_task(link.accept())
        answer, stranger = await upload(link, "/guess")
        assert await answer.read() == b""
        _, guest = await upload(link, link.path)
        await accepted
        assert [bytes(chunk) async for chunk in link.upload()] == [link.path.encode()]
        stranger.close()
        guest.close()

    with closing(Link()) as link:
        asyncio.run(main(link))


@pytest.mark.parametrize(
    ("count", "size", "status"), [(1, 60000, 0), (1500, 1, 0), (1, 70000, 100), (3000, 1, 100)]
)
def test_a_replys_headers_are_capped(online, count, size, status):
    assert online().run(f"curl $URL'/many?count={count}&size={size}'").exit_code == status


def test_unsent_requests_are_capped(online):
    result = online().run(with_bindings("held = [request('/') for _ in range(1000)]"))
    assert "holds over 256 HTTP requests" in result.stderr


def test_wasis_own_time_outs_apply(online):
    program = """
options = types.RequestOptions()
options.set_first_byte_timeout(50_000_000)
print(outcome(handler.handle(request("/stall"), options)))
"""
    assert online().run(with_bindings(program)).stdout == "ErrorCode_ConnectionReadTimeout()\n"


@pytest.mark.parametrize(
    ("limit", "amount", "script"),
    [
        ("transfer", 1 << 20, "curl -o /dev/null $URL/endless"),
        ("transfer", 1 << 20, "head -c 300000 /dev/zero > f; for n in 1 2 3 4; do curl -T f $URL; done"),
        ("files", 16, with_bindings("held = [handler.handle(request('/stall'), None) for _ in range(9)]")),
    ],
    ids=["download", "uploads", "connections"],
)
def test_a_limit_ends_the_run_and_not_the_sandbox(online, limit, amount, script):
    box = online(limits=Limits(**{limit: amount}))
    result = box.run(script)
    assert (result.limit, result.exit_code) == (limit, 137)
    assert box.run("curl $URL").stdout == "hello\n"


def test_the_transfer_limit_holds_in_a_recorded_run(online, tmp_path):
    result = online(limits=Limits(transfer=1 << 20)).run("curl $URL/endless", record=tmp_path / "run.db")
    assert result.limit == "transfer"


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("$URL/cut", 18),
        ("far.test", 6),
        ("other.example.test:$OTHER", 126),
        ("-m 0.3 $URL/stall", 28),
        ("-m 0.001 $URL/stall", 28),
    ],
)
def test_a_failure_replays(online, server, other, lookups, tmp_path, arguments, status):
    box = online(["*.test", server.host], env={"OTHER": str(other.port)})
    recorded = box.run(f"curl {arguments}", record=tmp_path / "journal")
    assert recorded.exit_code == status
    lookups.clear()
    assert Sandbox.replay(tmp_path / "journal") == recorded
    assert lookups == []


def test_finished_requests_give_back_what_they_held(online):
    result = online(limits=Limits(files=16)).run("curl $(yes $URL | head -40) | wc -l")
    assert (result.limit, result.stdout) == (None, "40\n")


def test_an_idle_sandbox_holds_no_thread_or_socket(online, server):
    def ours():
        return [thread for thread in threading.enumerate() if thread.name.startswith("witbox")]

    def sockets():
        return sum(path.is_socket() for path in Path("/dev/fd").iterdir())

    box = online()
    box.run("curl $URL")
    assert eventually(lambda: not ours())
    before = sockets()
    box.run("curl $URL; curl -m 0.1 $URL/stall; curl $URL/endless | head -1")
    box.run(with_bindings("left = outcome(handler.handle(request('/stall?after=a'), None)); os._exit(0)"))
    assert eventually(lambda: not ours() and sockets() <= before)
