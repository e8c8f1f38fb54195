"""A sandbox's tools for LangChain and LangGraph."""

import base64
from collections.abc import Callable
from functools import partial
from typing import Any

from witbox._agents.context import Context
from witbox._agents.extras import needs_extra
from witbox._agents.toolkit import Toolkit, ToolResult
from witbox._async import AsyncSandbox, underlying
from witbox._awaiting import on_thread
from witbox._sandbox import Sandbox

with needs_extra("langchain"):
    from langchain_core.tools import BaseTool, ToolException

__all__ = ["tools"]


def tools(box: Sandbox | AsyncSandbox, *, expose: str = "both") -> list[BaseTool]:
    """Give a sandbox's tools. They work with `invoke` and `ainvoke`, and a message's `artifact` is its data.

    Args:
        box: An `AsyncSandbox` must be open, or this raises `WitboxError`.
        expose: As for `Sandbox.instructions`.
    """
    sandbox = underlying(box)
    toolkit = Toolkit(sandbox._kernel.setup, expose)
    return [
        _SandboxTool(
            name=name,
            description=tool.description,
            args_schema=tool.input_schema,
            response_format="content_and_artifact",
            handle_tool_error=True,
            use=partial(toolkit.call, Context(sandbox), name),
        )
        for name, tool in toolkit.tools.items()
    ]


class _SandboxTool(BaseTool):
    """Unlike `StructuredTool`, this leaves alone the parameters named `config` or `callbacks`."""

    use: Callable[[dict[str, Any]], ToolResult]

    def _run(self, /, **arguments: Any) -> tuple[Any, Any]:
        return _answer(self.use(arguments))

    async def _arun(self, /, **arguments: Any) -> tuple[Any, Any]:
        return _answer(await on_thread(partial(self.use, arguments)))


def _answer(result: ToolResult) -> tuple[Any, Any]:
    if result.is_error:
        raise ToolException(result.text)
    images = [
        {"type": "image", "base64": base64.b64encode(image).decode(), "mime_type": kind}
        for kind, image in result.images
    ]
    return [{"type": "text", "text": result.text}, *images] if images else result.text, result.data
