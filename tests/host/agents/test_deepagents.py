"""The real Deep Agents library, with a model that follows a script."""

from deepagents import create_deep_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage

import witbox.deepagents
from witbox import Sandbox

FILE = "/workspace/app/main.py"
SCRIPT = [
    ("write_file", {"file_path": FILE, "content": "print('helo')\n"}, "main.py"),
    ("edit_file", {"file_path": FILE, "old_string": "helo", "new_string": "hello"}, "1 instance"),
    ("read_file", {"file_path": FILE}, "print('hello')"),
    ("ls", {"path": "/workspace/app"}, FILE),
    ("glob", {"pattern": "*.py", "path": "/workspace"}, "main.py"),
    ("grep", {"pattern": "hello", "path": "/workspace"}, FILE),
    ("execute", {"command": f"python {FILE}; echo oops >&2; exit 3"}, "hello\noops\n"),
]


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **_):
        return self


def test_a_deep_agent_uses_each_of_its_tools(box, monkeypatch):
    for variable in ("LANGSMITH_TRACING_V2", "LANGSMITH_TRACING"):
        monkeypatch.setenv(variable, "false")
    turns = [
        AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": name}])
        for name, arguments, _ in SCRIPT
    ]
    agent = create_deep_agent(
        Scripted(messages=iter([*turns, "Done."])), backend=witbox.deepagents.backend(box)
    )
    answers = [
        one.text for one in agent.invoke({"messages": "Go."})["messages"] if isinstance(one, ToolMessage)
    ]
    for answer, (_, _, expected) in zip(answers, SCRIPT, strict=True):
        assert expected in answer
    assert box.read(FILE) == b"print('hello')\n"


def test_copying_files_has_only_the_shells_grants():
    with Sandbox(grants={"std:sh": {"files": {"/": "write", "/private": "none"}}}) as box:
        box.write("/private/key", "hidden")
        backend = witbox.deepagents.backend(box)
        assert [one.error for one in backend.upload_files([("a", b"1"), ("/private/a", b"")])] == [
            None,
            "permission_denied",
        ]
        found = [
            one.content or one.error for one in backend.download_files(["a", "b", "/tmp", "/private/key"])
        ]
        assert found == [b"1", "file_not_found", "is_directory", "permission_denied"]
