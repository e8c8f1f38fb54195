"""A sandbox's tools for LangChain and LangGraph."""

from collections.abc import Callable
from functools import partial
from typing import Any

from witbox._agents.extras import needs_extra
from witbox._agents.toolkit import Toolkit, ToolResult
from witbox._async import AsyncSandbox, underlying
from witbox._awaiting import on_thread
from witbox._sandbox import Sandbox

with needs_extra("langchain"):
    from langchain_core.tools import BaseTool, ToolException

__all__ = ["tools"]


def tools(box: Sandbox | AsyncSandbox, *, expose: str = "both") -> list[BaseTool]:
    """They work with both `invoke` and `ainvoke`. A message's `artifact` is the structured result."""
    sandbox = underlying(box)
    toolkit = Toolkit(sandbox._kernel.setup, expose)
    return [
        _SandboxTool(
            name=name,
            description=tool.description,
            args_schema=tool.signature.input_schema,
            response_format="content_and_artifact",
            handle_tool_error=True,
            use=partial(toolkit.call, sandbox, name),
        )
        for name, tool in toolkit.tools.items()
    ]


class _SandboxTool(BaseTool):
    """Unlike `StructuredTool`, this leaves alone the parameters named `config` or `callbacks`."""

    use: Callable[[dict[str, Any]], ToolResult]

    def _run(self, /, **arguments: Any) -> tuple[str, Any]:
        return _answer(self.use(arguments))

    async def _arun(self, /, **arguments: Any) -> tuple[str, Any]:
        return _answer(await on_thread(partial(self.use, arguments)))


def _answer(result: ToolResult) -> tuple[str, Any]:
    if result.is_error:
        raise ToolException(result.text)
    return result.text, result.data
