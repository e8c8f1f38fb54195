"""Keeping the gateway's traffic, which has real secrets in it, out of other libraries' logs and traces."""

import contextvars
import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_IN_GATEWAY = contextvars.ContextVar("in_gateway", default=False)

# At its debug level, httpcore logs a reply's headers before we have taken any echoed secret out of them.
logging.getLogger("httpcore.http11").addFilter(lambda record: not _IN_GATEWAY.get())


@contextmanager
def discreetly() -> Iterator[None]:
    """OpenTelemetry's instrumentation of httpx would record the URL, and add headers that nobody granted."""
    with ExitStack() as stack:
        stack.callback(_IN_GATEWAY.reset, _IN_GATEWAY.set(True))
        if instrumentation := sys.modules.get("opentelemetry.instrumentation.utils"):
            stack.enter_context(instrumentation.suppress_instrumentation())
        yield
