"""Each adapter on its real library, with a model that follows a script."""

import subprocess
import sys

import pytest
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel

import witbox.langchain
import witbox.pydantic_ai
from witbox import AsyncSandbox, Param, Rule, Sandbox, WitboxError

pytestmark = pytest.mark.anyio


async def deploy(config: str, name: str = "web") -> str:
    """Its parameters have names that the frameworks use too."""
    return f"{name} runs {config}"


OPTIONS = {"functions": {"deploy": deploy}, "rules": {"deploy": Rule(Param("config") != "prod")}}
DENIAL = 'deploy was denied by the rule `config != "prod"`: config is "prod".'
SCRIPT = [
    ("write_file", {"path": "target", "content": "test"}, True, "Wrote 4 bytes to /workspace/target."),
    ("run", {"script": "deploy --config $(< target)"}, True, "web runs test\n"),
    ("deploy", {"config": "prod"}, False, DENIAL),
    ("deploy", {"config": "prod"}, False, DENIAL),
    ("deploy", {"config": "dev", "name": "api"}, True, "api runs dev"),
]
ANSWERS = [(succeeds, text) for *_, succeeds, text in SCRIPT]


@pytest.fixture(autouse=True)
def _no_tracing(monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING_V2", "false")


def langchain_agent(box):
    class Scripted(GenericFakeChatModel):
        def bind_tools(self, tools, **_):
            assert [convert_to_openai_tool(tool)["function"]["name"] for tool in tools][-2:] == [
                "edit_file",
                "deploy",
            ]
            return self

    turns = [
        AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": str(number)}])
        for number, (name, arguments, *_) in enumerate(SCRIPT)
    ]
    return create_agent(Scripted(messages=iter([*turns, "Done."])), witbox.langchain.tools(box))


def langchain_answers(state):
    answers = [message for message in state["messages"] if isinstance(message, ToolMessage)]
    assert answers[1].artifact["exit_code"] == 0
    return [(answer.status == "success", answer.content) for answer in answers]


def test_a_langgraph_agent_uses_a_sandbox():
    with Sandbox(**OPTIONS) as box:
        assert langchain_answers(langchain_agent(box).invoke({"messages": "Deploy."})) == ANSWERS


async def test_a_langgraph_agent_awaits_a_sandbox():
    async with AsyncSandbox(**OPTIONS) as box:
        assert langchain_answers(await langchain_agent(box).ainvoke({"messages": "Deploy."})) == ANSWERS


async def test_a_pydantic_ai_agent_gets_instructions_and_makes_its_calls_in_order():
    def model(messages, info):
        if len(messages) > 1:
            return ModelResponse([TextPart("Done.")])
        assert 'only if config != "prod"' in info.instructions
        assert info.function_tools[-1].parameters_json_schema["required"] == ["config"]
        return ModelResponse([ToolCallPart(name, arguments) for name, arguments, *_ in SCRIPT])

    async with AsyncSandbox(**OPTIONS) as box:
        result = await Agent(FunctionModel(model), toolsets=[witbox.pydantic_ai.toolset(box)]).run("Deploy.")
    parts = [part for message in result.all_messages() for part in message.parts]
    answers = [
        (part.outcome == "success", part.content) for part in parts if isinstance(part, ToolReturnPart)
    ]
    assert answers == ANSWERS


def test_an_async_sandbox_must_be_open_first():
    with pytest.raises(WitboxError, match="not open yet"):
        witbox.langchain.tools(AsyncSandbox())


def test_a_missing_extra_is_named():
    code = "import sys; sys.modules['mcp'] = None; from witbox_cli import main; sys.exit(main(['mcp']))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.endswith("pip install '.[mcp]'\n")


async def test_a_picture_reaches_the_model_through_each_adapter(box):
    box.write("dot.gif", gif := b"GIF89a\0;")
    call = {"type": "tool_call", "id": "1", "name": "read_file", "args": {"path": "dot.gif"}}
    block = witbox.langchain.tools(box)[1].invoke(call).content[1]
    assert block == {"type": "image", "base64": "R0lGODlhADs=", "mime_type": "image/gif"}

    def model(messages, info):
        if len(messages) == 1:
            return ModelResponse([ToolCallPart("read_file", call["args"])])
        return ModelResponse([TextPart(messages[-1].parts[0].files[0].data.hex())])

    result = await Agent(FunctionModel(model), toolsets=[witbox.pydantic_ai.toolset(box)]).run("Look.")
    assert result.output == gif.hex()
