"""A sandbox's tools for pydantic-ai."""

from functools import partial
from typing import Any

from witbox._agents.extras import needs_extra
from witbox._agents.instructions import instructions
from witbox._agents.toolkit import Toolkit
from witbox._async import AsyncSandbox, underlying
from witbox._awaiting import on_thread
from witbox._sandbox import Sandbox

with needs_extra("pydantic-ai"):
    from pydantic_ai import FunctionToolset, Tool, ToolFailed

__all__ = ["toolset"]


def toolset(box: Sandbox | AsyncSandbox, *, expose: str = "both") -> FunctionToolset[Any]:
    """It brings the sandbox's instructions with it. A failed call uses none of the agent's retries."""
    sandbox = underlying(box)
    setup = sandbox._kernel.setup
    toolkit = Toolkit(setup, expose)

    async def use(name: str, /, **arguments: Any) -> str:
        result = await on_thread(partial(toolkit.call, sandbox, name, arguments))
        if result.is_error:
            raise ToolFailed(result.text)
        return result.text

    # A model that writes a file and runs it in one turn expects that order.
    tools = [
        Tool.from_schema(
            partial(use, name), name, tool.description, tool.signature.input_schema, sequential=True
        )
        for name, tool in toolkit.tools.items()
    ]
    return FunctionToolset(tools, instructions=instructions(setup, expose))
