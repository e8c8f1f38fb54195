"""Following a run, a command, a call or a request to its end, for the audit log, `logging` and traces."""

from __future__ import annotations

import contextvars
import time
from collections.abc import Callable
from typing import NamedTuple

from witbox import _telemetry as telemetry
from witbox._telemetry import Facts


class Observers(NamedTuple):
    """Who wants to know how things end. Each run finds that out once."""

    audit: bool
    logging: bool
    tracing: bool


class Activity:
    """One thing that has begun. It is made only if there are observers."""

    def __init__(
        self,
        kind: str,
        name: str,
        facts: Facts,
        context: contextvars.Context,
        *,
        traced: bool,
        report: Callable[[Activity, Facts], None],
    ) -> None:
        """`context` is that of whatever started it. `report` gets the outcome, with its `seconds`."""
        self.kind, self.name, self.facts, self._report = kind, name, facts, report
        self.context = context.copy()
        """For the embedder's code, whose own spans then become children of this one."""
        self.span = telemetry.start_span(kind, name, facts, self.context) if traced else None
        self._began, self._has_ended = time.monotonic(), False

    def end(self, *, failed: bool, **outcome: str | int | None) -> None:
        """Only the first outcome counts."""
        if self._has_ended:
            return
        self._has_ended, seconds = True, round(time.monotonic() - self._began, 6)
        if self.span:
            telemetry.end_span(self.span, outcome, failed=failed)
        self._report(self, {**outcome, "seconds": seconds})
