"""`wasi:logging`: a package's messages, passed to the embedder through Python's `logging`."""

import logging

from witbox._interfaces.drafts import Draft
from witbox._kernel.process import Process
from witbox_registry.wit import types as wit

LOGGING = Draft()
INTERFACES = {"logging": LOGGING}

_LEVELS = {
    "trace": logging.DEBUG - 5,
    "debug": logging.DEBUG,
    "info": logging.INFO,
    "warn": logging.WARNING,
    "error": logging.ERROR,
    "critical": logging.CRITICAL,
}
_MAX_LENGTH = 8000
_MAX_RECORDS = 10_000
"""For one run, so that a guest can't fill the embedder's disk."""


@LOGGING.define("log", wit.Enum(tuple(_LEVELS)), wit.STRING, wit.STRING)
def log(process: Process, level: str, context: str, message: str) -> None:
    assert process.package is not None
    run, package = process.run, str(process.package.name)
    logger = logging.getLogger(f"witbox.guest.{package}")
    if run.tracer.is_replay or not logger.isEnabledFor(_LEVELS[level]):
        return
    number, context = next(run.log_numbers), _one_line(context)
    if number == _MAX_RECORDS:
        context, message = "", f"the run has logged {_MAX_RECORDS:,} messages, so the rest are dropped"
    if number <= _MAX_RECORDS:
        text = ": ".join(filter(None, [package, context, _one_line(message)]))
        details = {"witbox_package": package, "witbox_context": context}
        run.call_back(lambda: logger.log(_LEVELS[level], "%s", text, extra=details))


def _one_line(text: str) -> str:
    """Spell out control characters, so that a guest can neither drive a terminal nor forge a log line."""
    shown = text[:_MAX_LENGTH] + ("…" if len(text) > _MAX_LENGTH else "")
    return shown if shown.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in shown)
