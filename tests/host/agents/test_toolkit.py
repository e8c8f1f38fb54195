import json
import re
from dataclasses import dataclass

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from witbox import Limits, Param, Rule, Sandbox, ToolResult, WitboxError
from witbox._agents import excerpts

SHELL = ["run", "read_file", "write_file", "edit_file"]


@dataclass
class Receipt:
    amount: int
    note: str


def pay(amount: int, note: str = "") -> Receipt:
    """Send money.

    Nobody needs this paragraph in a prompt.
    """
    return Receipt(amount, note)


@pytest.fixture
def shop(open_box):
    return open_box("plain", functions={"pay": pay}, rules={"pay": Rule(Param("amount") <= 100)})


def names(box, **options):
    return [tool["name"] for tool in box.tool_schemas("anthropic", **options)]


def test_each_shape_has_the_same_valid_schemas(shop):
    shapes = zip(*map(shop.tool_schemas, ["anthropic", "openai", "openai-responses"]), strict=True)
    for anthropic, openai, responses in json.loads(json.dumps(list(shapes))):
        schema = anthropic.pop("input_schema")
        jsonschema.Draft202012Validator.check_schema(schema)
        assert schema["type"] == "object" and anthropic["description"]
        assert openai == {"type": "function", "function": {**anthropic, "parameters": schema}}
        assert responses == {"type": "function", **openai["function"], "strict": False}
    with pytest.raises(WitboxError, match='expected "openai" or'):
        shop.tool_schemas("unknown")


def test_expose_decides_what_is_offered_and_what_can_be_called(shop):
    assert names(shop, expose="shell") == SHELL
    assert names(shop) == SHELL + names(shop, expose="tools")
    assert {"pay", "plain__count", "plain__hold-open"} <= set(names(shop))
    assert shop.call_tool("run", {"script": "true"}, expose="tools").is_error
    assert shop.call_tool("pay", {"amount": 1}, expose="shell").is_error


def test_a_sandbox_without_a_shell_offers_only_its_functions():
    with Sandbox(standard=False, functions={"pay": pay}) as box:
        assert names(box) == ["pay"]
        assert "bash" not in box.instructions()
        with pytest.raises(WitboxError, match="no shell"):
            box.tool_schemas(expose="shell")


def test_names_fit_every_api_and_stay_apart():
    wanted = ["run", "a.b", "a_b", "x" * 100, "x" * 101]
    with Sandbox(functions={name: (lambda name=name: name) for name in wanted}) as box:
        offered = names(box)[len(SHELL) :]
        assert all(re.fullmatch(r"[\w-]{1,64}", name) for name in offered)
        assert [box.call_tool(name, {}).text for name in offered] == wanted


@pytest.mark.parametrize(
    ("name", "arguments", "text", "data"),
    [
        ("pay", '{"amount": 5}', '{"amount": 5, "note": ""}', {"amount": 5, "note": ""}),
        ("plain__count", "", "1", {"result": 1}),
        ("plain__reverse", {"data": "AAE="}, "AQA=", {"result": "AQA="}),
    ],
)
def test_a_call_gives_text_and_data(shop, name, arguments, text, data):
    assert shop.call_tool(name, arguments) == ToolResult(text, False, data)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("pya", {}, "There is no tool 'pya'."),
        ("pay", '{"amount": ', "isn't valid JSON"),
        ("pay", [5], "got an array"),
        ("pay", {"amount": 500}, "denied by the rule `amount <= 100`"),
        ("plain__refuse", {"reason": "sold out"}, "sold out"),
        ("run", {"command": "ls"}, 'no parameter "command"'),
        ("run", {"script": "echo a; echo b >&2; exit 3"}, "a\n[stderr]\nb\n[exit code 3]"),
        ("run", {"script": "pay --amount 500 2> /dev/null; true"}, "[denied] pay was denied"),
        ("read_file", {"path": "a\0b"}, "Cannot read"),
        ("read_file", {"path": "/workspace"}, "Is a directory"),
        ("read_file", {"path": "missing"}, "No such file"),
        ("read_file", {"path": "/dev/null", "offset": -1}, "counted in bytes from 0"),
        ("write_file", {"path": "/usr/bin/x", "content": ""}, "Cannot write /usr/bin/x"),
    ],
)
def test_a_failure_is_a_result_for_the_model(shop, name, arguments, message):
    result = shop.call_tool(name, arguments)
    assert result.is_error and message in result.text


def test_bytes_that_are_not_text_never_reach_the_model(box):
    assert box.call_tool("run", {"script": r"printf 'a\377'; printf '\0' > file"}).text == "a\ufffd"
    assert "xxd or base64" in box.call_tool("read_file", {"path": "file"}).text


def test_the_file_tools_have_only_the_shells_grants():
    with Sandbox(grants={"std:sh": {"files": {"/": "read", "/private": "none"}}}) as box:
        box.write("/private/key", "hidden")
        box.write("open", "shown")
        assert box.call_tool("read_file", {"path": "open"}).text == "shown"
        assert box.call_tool("read_file", {"path": "/private/key"}).is_error
        assert box.call_tool("write_file", {"path": "open", "content": ""}).is_error
        assert "could not be saved" in box.call_tool("run", {"script": "printf '%020000d' 0"}).text


def test_following_the_markers_gives_all_of_a_long_output(box):
    shown = box.call_tool("run", {"script": "seq 20000"}).text
    assert len(shown) < 17_000 and shown.endswith("\n20000\n")
    text, path, offset = re.match(r"(.*)\[\.\.\. .* is in (\S+): .* offset (\d+)\.\]", shown, re.S).groups()
    while offset is not None:
        result = box.call_tool("read_file", {"path": path, "offset": int(offset)})
        text, offset = text + result.data["content"], result.data["next_offset"]
        assert offset is None or result.text.endswith(f"with offset {offset}.]")
    assert text == "".join(f"{number}\n" for number in range(1, 20001))


def test_a_long_result_is_cut_only_if_the_rest_can_be_read():
    with Sandbox(functions={"report": lambda: "é" * 50_000}) as box:
        cut = box.call_tool("report", {})
        assert len(cut.text) < 9000 and "\ufffd" not in cut.text
        assert (
            box.read(re.search(r"/tmp/[\w.-]+", cut.text)[0]).decode() == cut.data["result"] == "é" * 50_000
        )
        assert box.call_tool("report", {}, expose="tools").text == "é" * 50_000


@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(st.text("a\né€😀", min_size=1, max_size=9), st.integers(0, 3))
def test_pages_end_between_characters(unit, padding):
    whole = " " * padding + unit * 9000
    pages, offset = [], 0
    while offset is not None:
        text, offset = excerpts.page(whole.encode()[offset:], offset)
        pages.append(text)
    assert "".join(pages) == whole


def test_instructions_say_what_is_there_and_nothing_of_the_host(open_box, tmp_path):
    box = open_box(
        "plain",
        functions={"pay": pay},
        rules={"pay": Rule(max_calls=3), "probe:plain#divide": Rule(Param("by") > 0)},
        mounts={"/data": tmp_path},
        secrets={"TOKEN": "hunter2"},
        grants={
            "probe:plain": {"http": ["api.example.com"], "secrets": {"TOKEN": {"hosts": ["api.example.com"]}}}
        },
        limits=Limits(timeout=7, memory=64 << 20),
        cwd="/tmp",
    )
    text = box.instructions()
    for fact in (
        "starts in /tmp",
        "- pay --amount <int> [--note <string>] -> Receipt: Send money.\n",
        "- plain divide --by <s64> -> s64\n",
        "- pay: at most 3 calls\n",
        "- plain divide: only if by > 0\n",
        "- /data: read-only\n",
        "- plain: api.example.com\n  $TOKEN is a placeholder",
        "7 s",
        "64 MiB of memory",
    ):
        assert fact in text
    assert "hunter2" not in text and str(tmp_path) not in text


def test_instructions_list_exactly_the_commands_and_are_short(box):
    text = box.instructions()
    listed = " ".join(re.findall(r"^- (.*?): ", text, re.M)).split()
    assert sorted(listed) == sorted(box.run("ls /usr/bin").stdout.split())
    assert "There is no network." in text and len(text) < 3000
