"""A sandbox's tools for pydantic-ai."""

from functools import partial
from typing import Any

from witbox._agents.context import Context
from witbox._agents.extras import needs_extra
from witbox._agents.instructions import instructions
from witbox._agents.toolkit import Toolkit
from witbox._async import AsyncSandbox, underlying
from witbox._awaiting import on_thread
from witbox._sandbox import Sandbox

with needs_extra("pydantic-ai"):
    from pydantic_ai import BinaryContent, FunctionToolset, Tool, ToolFailed

__all__ = ["toolset"]


def toolset(box: Sandbox | AsyncSandbox, *, expose: str = "both") -> FunctionToolset[Any]:
    """Give a sandbox's tools, with its instructions. A failed call uses none of the agent's retries.

    Args:
        box: An `AsyncSandbox` must be open, or this raises `WitboxError`.
        expose: As for `Sandbox.instructions`.
    """
    sandbox = underlying(box)
    setup = sandbox._kernel.setup
    toolkit = Toolkit(setup, expose)

    async def use(name: str, /, **arguments: Any) -> str | list[str | BinaryContent]:
        result = await on_thread(partial(toolkit.call, Context(sandbox), name, arguments))
        if result.is_error:
            raise ToolFailed(result.text)
        images = [BinaryContent(image, media_type=kind) for kind, image in result.images]
        return [result.text, *images] if images else result.text

    # A model that writes a file and runs it in one turn expects that order.
    tools = [
        Tool.from_schema(partial(use, name), name, tool.description, tool.input_schema, sequential=True)
        for name, tool in toolkit.tools.items()
    ]
    return FunctionToolset(tools, instructions=instructions(setup, expose))
