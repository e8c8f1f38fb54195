"""witbox's own server on loopback, in a thread of the test's process."""

import socket
import threading
import time
from contextlib import contextmanager

import uvicorn

from witbox_index.server.app import create_app
from witbox_index.server.connections import DeadlineProtocol


@contextmanager
def serving(app):
    with socket.socket(proto=socket.IPPROTO_TCP) as listener:
        listener.bind(("127.0.0.1", 0))
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, http=DeadlineProtocol, ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        while thread.is_alive() and not server.started:
            time.sleep(0.01)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def index_server(repository, **options):
    """Yields its URL."""
    return serving(create_app(repository, **options))
