"""`wasi:http`. Requests and responses are the host's own objects. Headers and bodies are wasmtime's."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from witbox._http.messages import MAX_TRAILERS, Failure, Head, Headers, Request, Timeouts, size_of
from witbox._interfaces.types import record
from witbox._kernel.process import Process
from witbox._runtime.capi import WasmError
from witbox._runtime.context import HostResource, ResourceHandle
from witbox._runtime.http_helper import (
    FIELDS,
    INCOMING_BODY,
    OUTGOING_BODY,
    OWNED_POLLABLE,
    HttpHelper,
    handle,
)
from witbox._runtime.program import WASI, Handler, Imports
from witbox_registry.wit import types as wit

TYPES = Imports(f"wasi:http/types@{WASI}")
HANDLER = Imports(f"wasi:http/outgoing-handler@{WASI}")

_REQUEST, _OPTIONS, _FUTURE, _RESPONSE = _HOSTED = (
    "outgoing-request",
    "request-options",
    "future-incoming-response",
    "incoming-response",
)
TYPES.resources = {name: handle(name).resource for name in _HOSTED}

# These bound what a guest can make the host keep in its own memory.
_MAX_SETTING = 64 << 10
_MAX_UNSENT = 256

_METHODS = ("get", "head", "post", "put", "delete", "connect", "options", "trace", "patch")
_METHOD = wit.Variant((*((name, None) for name in _METHODS), ("other", wit.STRING)))
_SCHEME = wit.Variant((("HTTP", None), ("HTTPS", None), ("other", wit.STRING)))
_DONE = wit.Result(None, None)
_SYNTAX = {
    "method": r"[\w!#$%&'*+.^`|~-]+",
    "scheme": r"[A-Za-z][A-Za-z\d+.-]*",
    "authority": r"([\w.~!$&'()*+,;=%:-]*@)?([\w.~!$&'()*+,;=%-]+|\[[\w:.%-]+\])(:\d*)?",
    "path-with-query": r"[^\0- \x7f]*",
}
"""What HTTP can spell. Which of that the gateway supports is judged when the request is sent."""

_PLAIN_CODES = """
    DNS-timeout destination-unavailable destination-IP-prohibited destination-IP-unroutable connection-refused
    connection-terminated connection-timeout connection-read-timeout TLS-protocol-error TLS-certificate-error
    HTTP-request-denied HTTP-request-method-invalid HTTP-request-URI-invalid HTTP-request-URI-too-long
    HTTP-protocol-error
"""
_DETAILED_CODES: dict[str, tuple[wit.Type, object]] = {
    "DNS-error": (
        record(**{"rcode": wit.Option(wit.STRING), "info-code": wit.Option(wit.U16)}),
        {"rcode": None, "info-code": None},
    ),
    "HTTP-request-body-size": (wit.Option(wit.U64), None),
    "HTTP-request-header-section-size": (wit.Option(wit.U32), None),
    "HTTP-request-trailer-section-size": (wit.Option(wit.U32), None),
    "HTTP-response-header-section-size": (wit.Option(wit.U32), None),
    "HTTP-response-content-coding": (wit.Option(wit.STRING), None),
}
"""Each has its payload's type, and the value that gives no details."""
_ERROR_CODE = wit.Variant(
    (
        *((code, None) for code in _PLAIN_CODES.split()),
        *((code, kind) for code, (kind, _) in _DETAILED_CODES.items()),
    )
)


class _Future(HostResource):
    """An exchange, and wasmtime's request to its link."""

    def __init__(self, process: Process, *, has_body: bool) -> None:
        from witbox._http.exchange import Exchange

        self.exchange = Exchange(process)
        link = self.exchange.link
        self.native, self.body = _helper(process).post(link.authority, link.path, has_body=has_body)
        self.taken = False

    def drop(self) -> None:
        if not self.taken:
            self.exchange.abandon()
        self.native.store.drop(self.native)


@dataclass
class _Request(HostResource):
    headers: Headers
    settings: dict[str, Any] = field(default_factory=lambda: {"method": "get"})
    future: _Future | None = None
    """A guest may write a body before it sends the request, and must then never be left waiting."""

    @property
    def size(self) -> int:
        return size_of(self.headers) + 4 * _MAX_SETTING

    def parse(self, timeouts: Timeouts) -> Request:
        method, scheme = map(_case_name, (self.settings["method"], self.settings.get("scheme") or "HTTPS"))
        authority, path = (self.settings.get(name) or "" for name in ("authority", "path-with-query"))
        return Request.parse(method, scheme.lower(), authority, path, self.headers, timeouts)

    def drop(self) -> None:
        if self.future:
            self.future.drop()


@dataclass
class _Options:
    settings: dict[str, Any] = field(default_factory=dict)

    def timeouts(self) -> Timeouts:
        asked = (self.settings.get(f"{name.replace('_', '-')}-timeout") for name in Timeouts._fields)
        pairs = zip(asked, Timeouts(), strict=True)
        return Timeouts(*(most if wanted is None else min(wanted / 1e9, most) for wanted, most in pairs))


@dataclass
class _Response(HostResource):
    head: Head
    body: ResourceHandle | None

    @property
    def size(self) -> int:
        return size_of(self.head.headers)

    def drop(self) -> None:
        if self.body:
            self.body.store.drop(self.body)


def _case_name(case: str | dict[str, str]) -> str:
    return case if isinstance(case, str) else case["other"]


def _helper(process: Process) -> HttpHelper:
    assert process.guest is not None
    return HttpHelper(process.guest.store)


def _method(
    resource: str, name: str, *parameters: wit.Type, result: wit.Type
) -> Callable[[Handler], Handler]:
    return TYPES.define(
        f"[method]{resource}.{name}", handle(resource, owned=False), *parameters, result=result
    )


def _define_setting(resource: str, name: str, kind: wit.Type) -> None:
    """A getter, and a setter that refuses what is too long or is not valid."""

    def get(process: Process, target: _Request | _Options) -> Any:
        return target.settings.get(name)

    def is_valid(value: Any) -> bool:
        if name not in _SYNTAX or value is None:
            return True
        return bool(re.fullmatch(_SYNTAX[name], _case_name(value), re.ASCII))

    def set_(process: Process, target: _Request | _Options, value: Any) -> dict[str, None]:
        if len(str(value)) > _MAX_SETTING or not is_valid(value):
            return {"err": None}
        target.settings[name] = value
        return {"ok": None}

    _method(resource, name, result=kind)(get)
    _method(resource, f"set-{name}", kind, result=_DONE)(set_)


def _error(process: Process, failure: Failure) -> dict[str, Any]:
    """WASI's code for a denial has no room for a reason, so that goes to the guest's standard error."""
    if failure.denial:
        process.complain(f"{failure.denial}\n")
    code = failure.code
    return {"err": {code: _DETAILED_CODES[code][1]} if code in _DETAILED_CODES else code}


_define_setting(_REQUEST, "method", _METHOD)
_define_setting(_REQUEST, "scheme", wit.Option(_SCHEME))
_define_setting(_REQUEST, "authority", wit.Option(wit.STRING))
_define_setting(_REQUEST, "path-with-query", wit.Option(wit.STRING))
_define_setting(_OPTIONS, "connect-timeout", wit.Option(wit.U64))
_define_setting(_OPTIONS, "first-byte-timeout", wit.Option(wit.U64))
_define_setting(_OPTIONS, "between-bytes-timeout", wit.Option(wit.U64))


@TYPES.define(f"[constructor]{_OPTIONS}", result=handle(_OPTIONS))
def new_options(process: Process) -> _Options:
    return _Options()


@TYPES.define(f"[constructor]{_REQUEST}", FIELDS, result=handle(_REQUEST))
def new_request(process: Process, fields: ResourceHandle) -> _Request:
    assert process.guest is not None
    if sum(isinstance(held, _Request) for held in process.guest.store.proxies.values()) >= _MAX_UNSENT:
        raise WasmError(f"it holds over {_MAX_UNSENT} HTTP requests that it has not sent")
    return _Request(_helper(process).take_fields(fields))


@_method(_REQUEST, "headers", result=FIELDS)
def request_headers(process: Process, request: _Request) -> ResourceHandle:
    return _helper(process).make_fields(request.headers)


@_method(_REQUEST, "body", result=wit.Result(OUTGOING_BODY, None))
def request_body(process: Process, request: _Request) -> dict[str, Any]:
    if request.future:
        return {"err": None}
    request.future = _Future(process, has_body=True)
    return {"ok": request.future.body}


@TYPES.define(
    "[static]outgoing-body.finish", OUTGOING_BODY, wit.Option(FIELDS), result=wit.Result(None, _ERROR_CODE)
)
def finish_body(process: Process, body: ResourceHandle, fields: ResourceHandle | None) -> dict[str, Any]:
    from witbox._http.link import pack_trailers

    helper = _helper(process)
    trailers = helper.take_fields(fields) if fields else []
    if size_of(trailers) > MAX_TRAILERS:
        refusal = "HTTP-request-trailer-section-size"
    elif "content-length" in dict(trailers):
        refusal = "HTTP-protocol-error"
    else:
        finished = helper.finish(body, pack_trailers(trailers))
        return {"ok": None} if finished else _error(process, Failure("connection-terminated"))
    body.store.drop(body)  # An unfinished body aborts its request.
    return _error(process, Failure(refusal))


@HANDLER.define(
    "handle", handle(_REQUEST), wit.Option(handle(_OPTIONS)), result=wit.Result(handle(_FUTURE), _ERROR_CODE)
)
def send(process: Process, request: _Request, options: _Options | None) -> dict[str, Any]:
    from witbox._http.admission import admit

    process.check()
    try:
        admitted = admit(process, request.parse((options or _Options()).timeouts()))
    except Failure as failure:
        request.drop()
        return _error(process, failure)
    future = request.future or _Future(process, has_body=False)
    future.exchange.send(admitted, process.tracer.start_request())
    return {"ok": future}


@_method(_FUTURE, "subscribe", result=OWNED_POLLABLE)
def subscribe(process: Process, future: _Future) -> ResourceHandle:
    return _helper(process).subscribe(future.native)


@_method(_FUTURE, "get", result=wit.Option(wit.Result(wit.Result(handle(_RESPONSE), _ERROR_CODE), None)))
def response(process: Process, future: _Future) -> dict[str, Any] | None:
    if future.taken:
        return {"err": None}
    received = _helper(process).receive(future.native)
    process.check()
    if received is None:
        return None
    future.taken, outcome = True, future.exchange.outcome
    for name in future.exchange.unfilled:
        process.complain(
            f"witbox: warning: the URL or the body had ${name}'s placeholder. A secret is filled in only in "
            "headers, and in fields and for hosts that the sandbox's owner has named.\n"
        )
    if isinstance(outcome, Head) and "ok" in received:
        return {"ok": {"ok": _Response(outcome, received["ok"])}}
    failure = outcome if isinstance(outcome, Failure) else Failure("connection-terminated")
    return {"ok": _error(process, failure)}


@_method(_RESPONSE, "status", result=wit.U16)
def status(process: Process, response: _Response) -> int:
    return response.head.status


@_method(_RESPONSE, "headers", result=FIELDS)
def response_headers(process: Process, response: _Response) -> ResourceHandle:
    return _helper(process).make_fields(response.head.headers)


@_method(_RESPONSE, "consume", result=wit.Result(INCOMING_BODY, None))
def consume(process: Process, response: _Response) -> dict[str, Any]:
    body, response.body = response.body, None
    return {"ok": body} if body else {"err": None}


@_method("outgoing-response", "body", result=wit.Result(OUTGOING_BODY, None))
def served_body(process: Process, response: ResourceHandle) -> dict[str, None]:
    """No guest serves requests here. Nothing would read this body, or could wake a guest that filled it."""
    return {"err": None}
