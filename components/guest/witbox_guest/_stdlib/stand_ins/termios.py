"""Terminal control, with Linux's constants. No descriptor in a sandbox is a terminal."""

import errno
import os
from typing import Any, NoReturn

TCSANOW, TCSADRAIN, TCSAFLUSH = range(3)
TCIFLUSH, TCOFLUSH, TCIOFLUSH = range(3)
TCOOFF, TCOON, TCIOFF, TCION = range(4)
VINTR, VQUIT, VERASE, VKILL, VEOF, VTIME, VMIN, VSWTC, VSTART, VSTOP, VSUSP, VEOL = range(12)
VREPRINT, VDISCARD, VWERASE, VLNEXT, VEOL2 = range(12, 17)
NCCS = 32
IGNBRK, BRKINT, IGNPAR, PARMRK, INPCK, ISTRIP, INLCR, IGNCR, ICRNL = (1 << bit for bit in range(9))
IXON, IXANY, IXOFF = 0x400, 0x800, 0x1000
OPOST, ONLCR = 1, 4
CSIZE, CS8, PARENB = 0x30, 0x30, 0x100
ISIG, ICANON, ECHO, ECHOE, ECHOK, ECHONL, NOFLSH, IEXTEN = 1, 2, 8, 0x10, 0x20, 0x40, 0x80, 0x8000
TIOCSCTTY, TIOCGPGRP, TIOCGWINSZ, TIOCSWINSZ, FIONREAD = 0x540E, 0x540F, 0x5413, 0x5414, 0x541B


class error(Exception):
    pass


def _refuse(fd: Any, /, *_: object) -> NoReturn:
    os.fstat(fd if isinstance(fd, int) else fd.fileno())
    raise error(errno.ENOTTY, "Inappropriate ioctl for device")


tcdrain = tcflow = tcflush = tcgetattr = tcgetwinsize = tcsendbreak = tcsetattr = tcsetwinsize = _refuse
