"""Signal names and numbers, as on Linux."""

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
STOPPING = ("SIGSTOP", "SIGTSTP", "SIGTTIN", "SIGTTOU")


def signal_named(text: str) -> str | None:
    """The full name for a number, or for a name in any case and with or without `SIG`."""
    if text.strip().isdecimal():
        return NAMES.get(int(text[:9]))
    return next((name for name in (text.upper(), "SIG" + text.upper()) if name in NUMBERS), None)
