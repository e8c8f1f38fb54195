"""Refuses sockets, with the reason. Otherwise the snapshot could keep libc's handle to a network."""

import errno
from types import ModuleType
from typing import NoReturn

from witbox_guest._stdlib.hooks import supply

_HOST_NAME = "witbox"
_ADVICE = "this sandbox has no sockets: use urllib.request, requests or httpx"


def _refuse(*_: object, **__: object) -> NoReturn:
    raise PermissionError(errno.EACCES, _ADVICE)


def adapt_socket(socket: ModuleType) -> None:
    def refuse_name(*_: object, **__: object) -> NoReturn:
        raise socket.gaierror(socket.EAI_FAIL, _ADVICE)

    def gethostbyname(name: str, /) -> str:
        return "127.0.0.1" if name in (_HOST_NAME, "localhost", "127.0.0.1") else refuse_name()

    socket.socket.__init__ = _refuse
    lookups = dict.fromkeys(["getaddrinfo", "gethostbyaddr", "gethostbyname_ex", "getnameinfo"], refuse_name)
    supply(socket, gethostname=lambda: _HOST_NAME, gethostbyname=gethostbyname, **lookups)
