"""A web server on loopback that keeps what it is sent, with a path for each way of answering."""

import gzip
import json
import threading
import time
import zlib
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from support.loopback import serving

PATIENCE = 60


class Seen(NamedTuple):
    method: str
    path: str
    headers: dict[str, str]
    """By their names in lower case."""
    body: bytes


class Handler(BaseHTTPRequestHandler):
    """`/NAME?a=b` is answered by the method `NAME(a="b")`, and any other path by `hello`."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.body, self.trailers = self.read_body()
        headers = {name.lower(): ", ".join(self.headers.get_all(name)) for name in self.headers}
        self.server.seen.append(Seen(self.command, self.path, headers, self.body))
        url = urlsplit(self.path)
        route = getattr(self, "answer_" + url.path.strip("/"), None)
        route(**dict(parse_qsl(url.query))) if route else self.reply(b"hello\n")

    do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = do_CONNECT = do_GET

    def read_body(self):
        if "Transfer-Encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("Content-Length", 0))), []
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        return body, list(iter(self.rfile.readline, b"\r\n"))

    def reply(self, body=b"", status=200, length=None, **headers):
        self.send_response_only(status)
        self.send_header("Content-Length", str(length or len(body)))
        for name, value in {"Content-Type": "text/plain", **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def answer_echo(self, **ignored):
        self.reply(self.body)

    def answer_trailers(self):
        """The request's body and trailers, and its X-Key as one more trailer."""
        key = [f"X-Key: {value}\r\n".encode() for value in self.headers.get_all("X-Key", [])]
        self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
        self.wfile.write(
            b"%x\r\n%s\r\n0\r\n%s\r\n" % (len(self.body), self.body, b"".join(self.trailers + key))
        )

    def answer_headers(self, coding=None):
        body = json.dumps(dict(self.headers)).encode()
        extra = {"Content_Encoding": coding} if coding else {}
        self.reply(gzip.compress(body) if coding else body, X_Echo=self.headers.get("X-Key", ""), **extra)

    def answer_first(self):
        """The headers of the first request that it ever got."""
        self.reply(json.dumps(self.server.seen[0].headers).encode())

    def answer_status(self, code):
        self.reply(b"no\n", int(code))

    def answer_redirect(self, to, code=302):
        self.reply(b"moved\n", int(code), Location=to)

    def answer_loop(self):
        self.answer_redirect("/loop")

    def answer_cookie(self, set):
        self.reply(Set_Cookie=set)

    def answer_gzip(self):
        self.reply(gzip.compress(b"packed\n", mtime=0), Content_Encoding="gzip")

    def answer_packed(self, coding, missing):
        """HTTP's framing is whole, but the compressed stream may lack its end."""
        body = (gzip if coding == "gzip" else zlib).compress(b"packed\n" * 50)
        self.reply(body[: len(body) - int(missing)], Content_Encoding=coding)

    def answer_slow_echo(self):
        """The body comes in one piece, and its end a moment later."""
        self.send_response_only(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(self.body), self.body))
        time.sleep(0.1)
        self.wfile.write(b"0\r\n\r\n")

    def answer_flaky(self):
        self.reply(b"at last\n") if len(self.server.seen) % 2 == 0 else self.reply(b"", 503)

    def answer_many(self, count, size):
        self.reply(**{f"X_{number}": "x" * int(size) for number in range(int(count))})

    def answer_cut(self):
        self.reply(b"half", length=8)
        self.close_connection = True

    def answer_nothing(self):
        self.close_connection = True

    def answer_endless(self):
        self.reply(length=1 << 50)
        while True:
            self.wfile.write(b"y\n" * 32768)

    def answer_stall(self, after=None):
        """Say nothing more until the client hangs up."""
        if after:
            self.reply(after.encode(), length=1000)
        self.server.stalling.set()
        with suppress(ConnectionError):
            self.rfile.read(1)
        self.server.hung_up.set()
        self.close_connection = True

    def log_message(self, *arguments):
        pass


@contextmanager
def web_server(tls=None):
    with serving(Handler, tls) as server:
        server.seen, server.stalling, server.hung_up = [], threading.Event(), threading.Event()
        server.port = server.server_port
        yield server
