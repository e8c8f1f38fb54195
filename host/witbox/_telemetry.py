"""Log records and OpenTelemetry spans for runs, commands, calls and requests.

Neither library is imported here unless the program has imported it, since otherwise nobody is listening.
Both leave the machine more often than an audit log does, so they get names and outcomes, and never a script,
an argument, a query or an error's message.
"""

from __future__ import annotations

import contextvars
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from logging import Logger

    from opentelemetry.trace import Span

Facts: TypeAlias = Mapping[str, str | int | float | None]

_DEBUG, _INFO = 10, 20
_LEVELS = {"run": _INFO, "command": _DEBUG, "call": _INFO, "request": _INFO, "denial": _INFO}
_CONVENTIONAL = {
    "method": "http.request.method",
    "url": "url.full",
    "host": "server.address",
    "port": "server.port",
    "status": "http.response.status_code",
    "exit_code": "process.exit.code",
    "error": "error.type",
}
"""The attributes that OpenTelemetry has a name for. The others start with `witbox.`."""


def is_logging() -> bool:
    return "logging" in sys.modules and any(map(_logger, _LEVELS))


def is_tracing() -> bool:
    """Whether the program has set a tracer provider."""
    if "opentelemetry.trace" not in sys.modules:
        return False
    from opentelemetry import trace

    return not isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider | trace.NoOpTracerProvider)


def log(kind: str, name: str, facts: Facts) -> None:
    """Write one line, and attach the same facts as the record's `witbox`. A guest's text is escaped."""
    if logger := _logger(kind):
        known = {key: value for key, value in facts.items() if value is not None}
        details = " ".join(f"{key}={value!r}" for key, value in known.items())
        logger.log(_LEVELS[kind], "%s %s", _title(kind, name), details, extra={"witbox": known})


def start_span(kind: str, name: str, facts: Facts, context: contextvars.Context) -> Span:
    """Start a child of the span that is current in `context`, and make it the current one there."""
    from opentelemetry import context as otel_context
    from opentelemetry import trace

    is_request = kind == "request"
    span = context.run(
        trace.get_tracer("witbox").start_span,
        name if is_request else _title(kind, name),
        kind=trace.SpanKind.CLIENT if is_request else trace.SpanKind.INTERNAL,
        attributes=_attributes(facts),
    )
    context.run(lambda: otel_context.attach(trace.set_span_in_context(span)))
    return span


def end_span(span: Span, outcome: Facts, *, failed: bool) -> None:
    from opentelemetry.trace import StatusCode

    span.set_attributes(_attributes(outcome))
    if failed:
        span.set_status(StatusCode.ERROR)
    span.end()


def add_denial(span: Span, facts: Facts) -> None:
    span.add_event("denial", _attributes(facts))


def without_query(url: str) -> str:
    return url.partition("?")[0]


def _logger(kind: str) -> Logger | None:
    import logging

    logger = logging.getLogger(f"witbox.{kind}")
    return logger if logger.isEnabledFor(_LEVELS[kind]) else None


def _title(kind: str, name: str) -> str:
    return f"{kind} {name}".rstrip()


def _attributes(facts: Facts) -> dict[str, Any]:
    return {
        _CONVENTIONAL.get(key, f"witbox.{key}"): value for key, value in facts.items() if value is not None
    }
