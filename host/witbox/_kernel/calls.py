"""Calling a tool or a function. Every route ends here, so grants and rules hold on all of them."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from types import CoroutineType
from typing import Any, TypeVar

from witbox._errors import Denied, Suspend, ToolError
from witbox._kernel.arguments import SMALL_TEXT, parsed_size, parsed_strings_size
from witbox._kernel.process import Process
from witbox._limits import Exceeded
from witbox._result import Call
from witbox._setup import Target
from witbox._streams.base import Stopped
from witbox._values import ArgumentError, binary_pointers, to_json, to_plain
from witbox._values.signature import TranslatedSignature
from witbox_registry.errors import WitboxError
from witbox_registry.sandbox.plan import Planned

T = TypeVar("T")

_ASKS_FOR_SIGNATURE = '"signature"'


def call(caller: Process, target: Target, arguments: Mapping[str, Any]) -> Any:
    """Take canonical arguments, and return the result, or for a WIT `result`, its `ok` payload."""
    if refuser := caller.authority.refuser("calls", target.spellings):
        reason = f"{refuser.name} may not call {target.name}: that is not in its `calls` grant."
        caller.run.deny(caller, target.name, reason)
        raise Denied(reason)
    return admitted(caller, target.name, target.package, arguments, partial(_dispatch, caller, target))


def _dispatch(caller: Process, target: Target, arguments: Mapping[str, Any]) -> Any:
    if target.package is None:
        signature = caller.resources.setup.functions[target.name]
        return call_embedder(
            caller, target.name, lambda: signature.invoke(arguments), signature.decode_result
        )
    if not isinstance(translated := target.signature, TranslatedSignature):
        return _call_tool(caller, target, arguments)
    value = _call_tool(caller, target, translated.arguments_to_wit(arguments))
    with charged(caller, parsed_strings_size(value)):
        return translated.result_from_wit(value)


def _call_tool(caller: Process, target: Target, arguments: Mapping[str, Any]) -> Any:
    assert target.package is not None and target.export is not None
    result = caller.tools.call(caller, target.package, target.export, list(arguments.values()))
    if not target.signature.fallible:
        return result
    if "ok" in result:
        return result["ok"]
    payload = result["err"]
    detail = "it failed" if payload is None else payload if isinstance(payload, str) else to_json(payload)
    raise ToolError(f"{target.name}: {detail}", payload)


def parse_and_call(
    caller: Process, target: Target, texts: Sequence[str], parse: Callable[[], Mapping[str, Any]]
) -> Any:
    """Make a call whose arguments a guest gave as `texts`. Parsed, they count against the memory limit."""
    if sum(map(len, texts)) < SMALL_TEXT:
        return call(caller, target, parse())
    with charged(caller, sum(map(parsed_size, texts))):
        return call(caller, target, parse())


@contextmanager
def charged(caller: Process, size: int) -> Iterator[None]:
    """Count memory that the host is about to spend for a process against the limit."""
    before = caller.memory.size
    try:
        caller.memory.add(size)
        yield
    finally:
        caller.memory.resize(before)


def call_with_json(caller: Process, target: Target, arguments: str) -> dict[str, Any]:
    """Make a call for `witbox:tools`, and give its reply or its failure as that interface shapes them."""
    if arguments == _ASKS_FOR_SIGNATURE:
        if caller.authority.refuser("calls", target.spellings):
            return {"err": {"denied": f"{target.name} is not in the caller's `calls` grant."}}
        return {"ok": {"json": to_json(target.signature.description()), "binary": []}}
    try:
        value = parse_and_call(caller, target, [arguments], partial(target.signature.parse_call, arguments))
    except ArgumentError as error:
        return {"err": {"invalid": str(error)}}
    except Denied as error:
        return {"err": {"denied": str(error)}}
    except ToolError as error:
        return {"err": {"failed": str(error)}}
    return {"ok": {"json": to_json(value), "binary": binary_pointers(value)}}


def admitted(
    caller: Process,
    target: str,
    provider: Planned | None,
    arguments: Mapping[str, Any],
    work: Callable[[Mapping[str, Any]], T],
) -> T:
    """Apply the rules to a call, record it, and do `work` with the arguments that the rules judged."""
    arguments, run = _judge(caller, target, provider, arguments), caller.run
    if not run.is_watched:
        return work(arguments)
    details = {
        "target": target,
        "target_digest": provider and str(provider.package.digest),
        "arguments": caller.resources.setup.audit and to_plain(dict(arguments)),
    }
    if (activity := run.begin("call", target, caller, details)) is None:
        return work(arguments)
    outer, caller.activity, failure = caller.activity, activity, None
    try:
        return work(arguments)
    except BaseException as error:
        failure = type(error).__name__
        raise
    finally:
        caller.activity = outer
        activity.end(failed=failure is not None, error=failure)


def _judge(
    caller: Process, target: str, provider: Planned | None, arguments: Mapping[str, Any]
) -> Mapping[str, Any]:
    run, resources = caller.run, caller.resources
    caller.check()
    release, cause = f"{provider.key}#{target.partition('#')[2]}" if provider else target, None

    def refusal() -> str | None:
        nonlocal cause
        if resources.rulebook:
            from witbox._rules import RuleDenial

            try:
                resources.rulebook.admit(release, arguments, approver(caller))
            except RuleDenial as denial:
                caller.check()
                cause = denial.__cause__
                return str(denial)
        return None

    if reason := caller.tracer.effect("check the rules for", target, refusal):
        run.deny(caller, target, reason)
        raise Denied(reason) from cause
    if resources.rulebook:
        arguments = resources.rulebook.with_defaults(release, arguments)
    with run.changed:
        run.usage.calls += 1
    return arguments


def call_embedder(caller: Process, name: str, work: Callable[[], Any], decode: Callable[[Any], Any]) -> Any:
    """Call one of the embedder's functions. The guest hears of an exception, but never sees a traceback."""
    started = time.monotonic()
    caller.run.deadline.calling_out.add(caller)
    try:
        return decode(_run_to_completion(caller, work))
    except (Stopped, Exceeded):
        raise
    except ToolError as error:
        raise ToolError(f"{name}: {error}", error.value) from error
    except WitboxError as error:
        raise ToolError(f"{name}: {error}") from error
    except BaseException as error:
        raise ToolError(f"{name}: {type(error).__name__}: {error}".removesuffix(": ")) from error
    finally:
        caller.run.deadline.calling_out.discard(caller)
        caller.run.account(name, time.monotonic() - started)


def _run_to_completion(caller: Process, work: Callable[[], Any]) -> Any:
    outcome = caller.call_out(work)
    return _await(caller, outcome) if isinstance(outcome, CoroutineType) else outcome


def approver(caller: Process) -> Callable[[Call], bool] | None:
    """Give what asks the embedder's approver on a process's behalf, if there is one."""
    approve = caller.resources.setup.approve

    def ask(call: Call) -> Any:
        try:
            with caller.run.deadline.paused():
                return _run_to_completion(caller, lambda: approve and approve(call))
        except Suspend:
            if not caller.tracer.suspend(call):
                problem = "The approver raised Suspend, but no journal is being written. Give run a `record`."
                caller.run.stop(error=WitboxError(problem))
            raise Stopped from None
        except Exceeded as exceeded:  # The rules would take it for the approver's own failure.
            caller.run.stop(limit=exceeded.limit)
            raise Stopped from None

    return approve and ask


def _await(caller: Process, coroutine: CoroutineType[Any, Any, Any]) -> Any:
    """Await it on the loop that started the run, or else on one of its own."""
    import asyncio

    run = caller.run
    if run.loop is None:
        return caller.call_out(lambda: asyncio.run(coroutine))
    future = caller.call_back(asyncio.run_coroutine_threadsafe, coroutine, run.loop)
    future.add_done_callback(lambda _: run.notify())
    try:
        with run.changed:
            caller.wait(run.changed, future.done)
    finally:
        future.cancel()
    return future.result()
