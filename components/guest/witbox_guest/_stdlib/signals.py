"""Signals that a process sends to itself. libc would trap on one that has no handler."""

import _signal  # type: ignore[import-not-found]
from _signal import raise_signal as _raise_signal

from witbox_guest import _runtime
from witbox_guest._stdlib.hooks import supply

_HARMLESS = (_signal.SIGCHLD, _signal.SIGCONT, _signal.SIGURG, _signal.SIGWINCH)


def raise_signal(signalnum: int, /) -> None:
    handler = _signal.getsignal(signalnum)
    if callable(handler):
        _raise_signal(signalnum)
    elif handler != _signal.SIG_IGN and signalnum not in _HARMLESS:
        _runtime.exit_now(128 + signalnum)


supply(_signal, raise_signal=raise_signal)
