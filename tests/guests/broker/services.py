"""Uses the host's interfaces directly, and provides a key-value store of its own."""

from componentize_py_types import Err
from wit_world.imports import logging as wasi_logging
from wit_world.imports import wasi_config_store as config
from wit_world.imports import wasi_http_outgoing_handler as handler
from wit_world.imports import wasi_http_types as http
from wit_world.imports import wasi_keyvalue_atomics_0_2_0_draft as atomics
from wit_world.imports import wasi_keyvalue_atomics_0_2_0_draft2 as atomics2
from wit_world.imports import wasi_keyvalue_batch_0_2_0_draft as batch
from wit_world.imports import wasi_keyvalue_batch_0_2_0_draft2 as batch2
from wit_world.imports import wasi_keyvalue_store_0_2_0_draft as store
from wit_world.imports import wasi_keyvalue_store_0_2_0_draft2 as store2

from witbox_guest import setting, tool

NAMES = {
    "atomics": atomics,
    "batch": batch,
    "store": store,
    "atomics2": atomics2,
    "batch2": batch2,
    "store2": store2,
    "config": config,
    "logging": wasi_logging,
    "setting": setting,
    "http": http,
}


@tool
def evaluate(expression: str) -> str:
    """The `repr` of an expression's value, or of its error. `b` and `b2` are one bucket, in each draft."""
    try:
        buckets = {"b": store.open("main"), "b2": store2.open("main")}
        return repr(eval(expression, NAMES | buckets | {"attempt": attempt, "exchange": exchange}))
    except Err as error:
        return repr(error.value)


def attempt(function, *arguments):
    try:
        return function(*arguments)
    except Err as error:
        return error


def exchange(authority, path, trailers=None, headers=(), secure=False):
    """POST a short body with these trailers, and give the reply's body and trailers."""
    request = http.OutgoingRequest(http.Fields.from_list(list(headers)))
    request.set_method(http.Method_Post())
    request.set_scheme(http.Scheme_Https() if secure else http.Scheme_Http())
    request.set_authority(authority)
    request.set_path_with_query(path)
    body = request.body()
    future = handler.handle(request, None)
    with body.write() as stream:
        stream.blocking_write_and_flush(b"sent")
    http.OutgoingBody.finish(body, trailers and http.Fields.from_list(trailers))
    response = _awaited(future)
    incoming, content = response.consume(), b""
    with incoming.stream() as stream:
        while not isinstance(chunk := attempt(stream.blocking_read, 1000), Err):
            content += chunk
    if hasattr(chunk.value, "value"):  # The stream failed, and did not just end.
        raise Err(http.http_error_code(chunk.value.value))
    fields = _awaited(http.IncomingBody.finish(incoming))
    return content, fields and fields.entries(), attempt(response.headers().delete, "x-any")


def _awaited(future):
    with future.subscribe() as ready:
        ready.block()
    if isinstance(outcome := future.get().value, Err):
        raise outcome
    return outcome.value


class Store:
    def open(self, identifier):
        return Bucket(identifier)


class Bucket:
    """It shouts what it is given, so that a test can tell it from the host's."""

    def __init__(self, name):
        self.values = {}

    def get(self, key):
        return self.values.get(key)

    def set(self, key, value):
        self.values[key] = value.upper()

    def delete(self, key):
        del self.values[key]

    def exists(self, key):
        return key in self.values

    def list_keys(self, cursor):
        return store.KeyResponse(list(self.values), None)
