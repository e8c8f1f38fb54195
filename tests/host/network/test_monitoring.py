"""The audit log's outcomes, `logging` and OpenTelemetry. They are here because they cover requests too."""

import json
import logging
import subprocess
import sys

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from witbox import AsyncSandbox, Limits, Sandbox, WitboxError

SECRET = "s3cr3t-value"
SCRIPT = """
curl -s "$URL/?key=$TOKEN&user=private"; curl -s -H "X-Key: $TOKEN" $URL/headers
curl -s "$URL/status?code=404"; curl -s "$URL/cut"; curl -s "http://localhost:$PORT/?private"
pay --note private; fail; grep private /dev/null
"""


def pay(note: str) -> str:
    with trace.get_tracer("app").start_as_current_span("charge"):
        return "paid"


def fail() -> None:
    raise ValueError("private")


@pytest.fixture
def watched(online, server):
    secrets = {"TOKEN": {"value": SECRET, "query": ["key"]}}
    return lambda **options: online(
        bound={"TOKEN": [server.host]}, secrets=secrets, functions={"pay": pay, "fail": fail}, **options
    )


@pytest.fixture
def spans(monkeypatch):
    """The real provider can be set only once in a process."""
    provider, exporter = TracerProvider(shutdown_on_exit=False), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    return exporter.get_finished_spans


def paths(spans):
    by_id = {span.context.span_id: span for span in spans}

    def path(span):
        return (f"{path(by_id[span.parent.span_id])} > " if span.parent else "") + span.name

    return list(map(path, spans))


def test_each_action_has_one_outcome(watched):
    events = []
    box = watched(audit=events.append, audit_outcomes=True)
    box.run(SCRIPT)
    ends = {event["id"]: event for event in events if event["event"] == "end"}
    begun = [event for event in events if event["event"] not in ("end", "denial")]
    assert sorted(ends) == [event["id"] for event in begun] and len(events) == 2 * len(begun) + 1
    assert {event["sandbox"] for event in events} == {box.id}

    def outcomes(kind, *keys):
        return [tuple(ends[one["id"]][key] for key in keys) for one in begun if one["event"] == kind]

    assert outcomes("request", "status", "error") == [
        (200, None),
        (200, None),
        (404, None),
        (200, "HTTP-protocol-error"),
    ]
    assert outcomes("call", "error") == [(None,), ("ToolError",)]
    assert [code for (code,) in outcomes("command", "exit_code")][-4:] == [126, 0, 1, 1]
    assert events[-1]["of"] == "run" and events[-1]["exit_code"] == 1
    assert events[-1]["seconds"] == max(end["seconds"] for end in ends.values())
    assert SECRET not in json.dumps(events)


def test_a_stopped_run_reports_its_limit_after_its_commands():
    events = []
    with Sandbox(audit=events.append, audit_outcomes=True, limits=Limits(output=100)) as box:
        box.run("yes")
        with box.fork() as fork:
            assert fork.id != box.id
    assert [(event.get("of"), event.get("limit")) for event in events[-2:]] == [
        ("command", None),
        ("run", "output"),
    ]
    with pytest.raises(WitboxError, match="Give audit a file too"):
        Sandbox(audit_outcomes=True)


def test_file_tools_are_audited_before_they_act():
    events = []

    def audit(event):
        events.append((event["event"], event.get("path") or event.get("target")))
        assert event.get("size") != 9

    with Sandbox(audit=audit, grants={"std:sh": {"files": {"/workspace": "write"}}}) as box:
        box.call_tool("write_file", {"path": "a", "content": "one"})
        box.call_tool("edit_file", {"path": "a", "old": "one", "new": "two"})
        assert box.call_tool("write_file", {"path": "a", "content": "unaudited"}).is_error
        assert box.call_tool("read_file", {"path": "a"}).text == "two"
        assert box.call_tool("read_file", {"path": "/tmp/b"}).is_error
    assert events == [
        *((event, "/workspace/a") for event in ("write", "read", "write", "write", "read")),
        ("read", "/tmp/b"),
        ("denial", "/tmp/b"),
    ]


def test_log_records_have_outcomes_and_no_data(watched, server, caplog):
    box = watched()
    with caplog.at_level(logging.DEBUG):  # This includes httpcore, which sees the secret echoed in a header.
        box.run(SCRIPT)
    assert SECRET in server.seen[0].path
    assert SECRET not in caplog.text and "private" not in caplog.text
    records = {record.name: record for record in caplog.records}
    assert records["witbox.command"].levelname == "DEBUG"
    assert records["witbox.command"].getMessage().startswith(f"command grep sandbox='{box.id}' package='std:")
    assert records["witbox.run"].witbox["exit_code"] == 1
    assert records["witbox.call"].witbox["error"] == "ToolError"
    assert records["witbox.request"].witbox["url"] == f"{server.url}/cut"
    assert records["witbox.denial"].witbox["target"] == f"http://localhost:{server.port}/"


def test_spans_nest_from_the_callers_down_to_its_functions(watched, spans):
    box = watched()
    with trace.get_tracer("app").start_as_current_span("job"):
        box.run(SCRIPT)
    found = dict(zip(paths(spans()), spans(), strict=True))
    assert "job > run > command pay > call pay > charge" in found
    assert found["job > run > command curl > GET"].attributes["http.response.status_code"] == 200
    assert [event.name for event in found["job > run > command curl"].events] == ["denial"]
    assert not found["job > run > command fail > call fail"].status.is_ok
    assert dict(found["job > run"].attributes) == {"witbox.sandbox": box.id, "process.exit.code": 1}
    exported = "".join(span.to_json() for span in spans())
    assert SECRET not in exported and "private" not in exported


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_an_async_function_continues_the_trace(spans):
    async def later() -> str:
        return pay("")

    async with AsyncSandbox(functions={"later": later}) as box:
        with trace.get_tracer("app").start_as_current_span("job"):
            await box.call("later")
        assert spans()[1].attributes["witbox.sandbox"] == box.id
    assert paths(spans())[0] == "job > call later > charge"


@pytest.mark.usefixtures("box")
def test_nothing_is_imported_for_a_program_that_watches_nothing():
    code = "import sys, witbox; witbox.Sandbox().run('true'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert "witbox._telemetry" in modules and "opentelemetry" not in modules
