"""A plain web server for a folder, on loopback, that can be told to misbehave."""

from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

from support.loopback import serving


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        server = self.server
        server.requests.append((self.path, dict(self.headers)))
        file = server.folder / urlsplit(self.path).path.lstrip("/")
        body = file.read_bytes() if file.is_file() else None
        with suppress(ConnectionError):
            if not (server.fault and server.fault(self, body)):
                self.reply(404 if body is None else 200, body or b"")

    def reply(self, status, body=b"", length=None, **headers):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body) if length is None else length))
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.server.sent.append(len(body))
        self.wfile.write(body)
        return True

    def log_message(self, *arguments):
        pass


@contextmanager
def static_server(folder, tls=None):
    """Set `.fault` to a function of the handler and the file's bytes, that returns True if it has replied."""
    with serving(Handler, tls) as server:
        server.folder, server.fault, server.requests, server.sent = folder, None, [], []
        yield server
