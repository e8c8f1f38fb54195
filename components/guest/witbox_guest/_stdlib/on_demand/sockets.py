"""Refuses sockets, with the reason. Otherwise the snapshot could keep libc's handle to a network."""

import errno
from types import ModuleType
from typing import NoReturn

from witbox_guest._stdlib.hooks import supply
from witbox_guest._stdlib.system import HOST_NAME

_AF_UNIX = 3
_ADVICE = "this sandbox has no sockets: use urllib.request, requests or httpx"


def _refuse(*_: object, **__: object) -> NoReturn:
    raise PermissionError(errno.EACCES, _ADVICE)


def adapt_socket(socket: ModuleType) -> None:
    def refuse_name(*_: object, **__: object) -> NoReturn:
        raise socket.gaierror(socket.EAI_FAIL, _ADVICE)

    def gethostbyname(name: str, /) -> str:
        return "127.0.0.1" if name in (HOST_NAME, "localhost", "127.0.0.1") else refuse_name()

    vars(socket).update(AF_UNIX=_AF_UNIX)
    socket.socket.__init__ = _refuse
    lookups = dict.fromkeys(["getaddrinfo", "gethostbyaddr", "gethostbyname_ex", "getnameinfo"], refuse_name)
    supply(socket, gethostname=lambda: HOST_NAME, gethostbyname=gethostbyname, **lookups)
