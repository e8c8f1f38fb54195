"""Asking a client's user to approve a call, in the middle of a run.

With a handshake, the server sends the client a request. From MCP 2026-07-28 it can't, so it answers with a
question, and the client repeats its request with the reply. The run waits in between.
"""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Coroutine
from contextvars import ContextVar, copy_context
from typing import Any

from witbox._agents.extras import needs_extra
from witbox._rules import Call
from witbox._values import to_json
from witbox_registry.errors import WitboxError

with needs_extra("mcp"):
    from mcp import types
    from mcp.server import ServerRequestContext

ASK: ContextVar[Callable[[str], Awaitable[bool]] | None] = ContextVar("ask", default=None)
"""How to put a question to the user whose request led to this run. None if the client can't."""

_NO_FIELDS: dict[str, Any] = {"type": "object", "properties": {}}
_QUESTION = "approval"
_SECONDS_TO_ANSWER = 10 * 60


async def approve(call: Call) -> bool:
    """The approver of every sandbox that the server opens."""
    # The user must see all of the call, so invisible characters are spelled out and nothing is cut.
    arguments = "".join(one if one.isprintable() else ascii(one)[1:-1] for one in to_json(call.arguments))
    ask = ASK.get()
    return ask is not None and await ask(f"Allow {call.target} with {arguments}?")


def can_ask(request: ServerRequestContext[Any]) -> bool:
    capabilities = request.session.client_capabilities
    return capabilities is not None and capabilities.elicitation is not None


async def elicit(request: ServerRequestContext[Any], question: str) -> bool:
    answer = await request.session.elicit_form(question, _NO_FIELDS, related_request_id=request.request_id)
    return answer.action == "accept"


class _Conversation:
    """One tool call, which may last for several requests."""

    def __init__(self, work: Coroutine[Any, Any, types.CallToolResult], shell: str | None) -> None:
        self.shell = shell
        self.questions: asyncio.Queue[tuple[str, asyncio.Future[bool]] | None] = asyncio.Queue()
        self._is_over = False
        context = copy_context()
        context.run(ASK.set, self._ask)
        self.task = asyncio.create_task(work, context=context)
        self.task.add_done_callback(self._end)

    async def _ask(self, question: str) -> bool:
        if self._is_over:  # A background job has outlived the call, so nobody is listening.
            return False
        answer: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self.task.add_done_callback(lambda _: None if answer.done() else answer.set_result(False))
        self.questions.put_nowait((question, answer))
        return await answer

    def _end(self, _: object) -> None:
        self._is_over = True
        self.questions.put_nowait(None)


class RoundTrips:
    """The calls that are waiting for a client to come back with an answer."""

    def __init__(self) -> None:
        self._waiting: dict[str, tuple[_Conversation, asyncio.Future[bool], asyncio.TimerHandle]] = {}

    async def start(
        self, work: Coroutine[Any, Any, types.CallToolResult], shell: str | None
    ) -> types.CallToolResult | types.InputRequiredResult:
        """`shell` is the handle of the sandbox whose shell it needs. A client may never come back, so a
        script that is waiting there gives way to this one.
        """
        for token, (other, _, _) in list(self._waiting.items()):
            if shell and other.shell == shell:
                self._abandon(token)
        return await self._next(_Conversation(work, shell))

    async def resume(
        self, call: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if call.request_state not in self._waiting:
            raise WitboxError("The call stopped waiting for approval: time ran out, or another script began.")
        conversation, answer, timer = self._waiting.pop(call.request_state)
        timer.cancel()
        reply = (call.input_responses or {}).get(_QUESTION)
        if not answer.done():
            answer.set_result(isinstance(reply, types.ElicitResult) and reply.action == "accept")
        return await self._next(conversation)

    async def _next(self, conversation: _Conversation) -> types.CallToolResult | types.InputRequiredResult:
        try:
            asked = await conversation.questions.get()
        except asyncio.CancelledError:
            conversation.task.cancel()
            raise
        if asked is None:
            return conversation.task.result()
        token = secrets.token_urlsafe()
        timer = asyncio.get_running_loop().call_later(_SECONDS_TO_ANSWER, self._abandon, token)
        self._waiting[token] = conversation, asked[1], timer
        form = types.ElicitRequestFormParams(message=asked[0], requested_schema=_NO_FIELDS)
        return types.InputRequiredResult(
            input_requests={_QUESTION: types.ElicitRequest(params=form)}, request_state=token
        )

    def _abandon(self, token: str) -> None:
        conversation, _, timer = self._waiting.pop(token)
        timer.cancel()
        conversation.task.cancel()
