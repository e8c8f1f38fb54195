"""Signal names and numbers, as on Linux, and the signals that reach this instance from other processes."""

from witbox_guest import process

_STANDARD = (
    "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT "
    "CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS"
)
_REAL_TIME = [
    "RTMIN",
    *(f"RTMIN+{n}" for n in range(1, 16)),
    *(f"RTMAX-{n}" for n in range(14, 0, -1)),
    "RTMAX",
]

NAMES = {
    0: "EXIT",
    **{number: "SIG" + name for number, name in enumerate(_STANDARD.split(), 1)},
    **{number: "SIG" + name for number, name in enumerate(_REAL_TIME, 34)},
}
NUMBERS = {name: number for number, name in NAMES.items()}
SHELL_EVENTS = ("DEBUG", "ERR", "RETURN")
HARMLESS = ("SIGCHLD", "SIGCONT", "SIGURG", "SIGWINCH")
ENDING = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM")
"""These also reach all that their target started."""
STOPPING = ("SIGSTOP", "SIGTSTP", "SIGTTIN", "SIGTTOU")


def signal_named(text: str) -> str | None:
    """The full name for a number, or for a name in any case and with or without `SIG`."""
    if text.strip().isdecimal():
        return NAMES.get(int(text[:9]))
    return next((name for name in (text.upper(), "SIG" + text.upper()) if name in NUMBERS), None)


class Receiver:
    """A guest can't be interrupted, so it asks the host for its signals from time to time."""

    def __init__(self) -> None:
        self.catching: list[int] = []
        self.arrived: list[str] = []
        self.commands_since_fetch = 0

    def catch(self, names: set[str]) -> None:
        numbers = sorted(NUMBERS[name] for name in names)
        if numbers != self.catching:
            self.catching = numbers
            self.fetch()

    def fetch(self) -> None:
        self.arrived += [NAMES[number] for number in process.catch(self.catching)]
        self.commands_since_fetch = 0


RECEIVER = Receiver()
