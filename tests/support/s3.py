"""moto's S3 on loopback, with boto3 pointed at it, and away from real credentials and metadata services."""

import os
import threading
import uuid

import pytest


class Moto:
    """Set `.fault` to a function of the request, and of a function that answers it, to get in between."""

    def __init__(self):
        from moto.moto_server.werkzeug_app import create_backend_app

        self._app = create_backend_app("s3")
        self._lock = threading.Lock()
        self.fault = self.url = self.location = None

    def __call__(self, environ, start_response):
        from werkzeug import Request

        def answer():
            with self._lock:  # S3 checks a condition and writes in one step. moto does so in two.
                return self._app.response_class.from_app(self._app, environ, buffered=True)

        response = self.fault(Request(environ), answer) if self.fault else answer()
        return response(environ, start_response)


def s3_error(status, code):
    from werkzeug import Response

    return Response(f"<Error><Code>{code}</Code><Message>No.</Message></Error>", status)


@pytest.fixture(scope="session")
def moto_server():
    from werkzeug.serving import make_server

    moto = Moto()
    server = make_server("127.0.0.1", 0, moto, threaded=True)
    moto.url = f"http://127.0.0.1:{server.port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield moto
    server.shutdown()


@pytest.fixture
def bucket(moto_server, monkeypatch):
    """The server, whose `.location` is a new and empty bucket."""
    import httpx

    for name in [name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    settings = {
        "AWS_ENDPOINT_URL": moto_server.url,
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    name = f"bucket-{uuid.uuid4().hex}"
    moto_server.fault, moto_server.location = None, f"s3://{name}"
    httpx.put(f"{moto_server.url}/{name}").raise_for_status()
    return moto_server
