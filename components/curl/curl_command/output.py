"""Where bodies and headers go."""

import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple
from urllib.parse import urlsplit

from unixkit.options import Arguments
from unixkit.streams import BLOCK_SIZE, encode, stdout, write_all

from curl_command.failures import BAD_ENCODING, CANNOT_WRITE, Failed, file_errors_as
from curl_command.request import Request
from witbox_guest._http import Reply


class Destination(NamedTuple):
    option: str
    name: str


class Sink:
    """A file that is made only once there is something for it, or standard output."""

    def __init__(self, path: str | None, *, make_folders: bool = False) -> None:
        self.path = None if path == "-" else path
        self._make_folders = make_folders
        self._fd = None if self.path else 1

    def write(self, data: bytes) -> None:
        with file_errors_as(CANNOT_WRITE):
            if self._fd is None:
                assert self.path is not None
                if self._make_folders:
                    os.makedirs(os.path.dirname(self.path) or ".", exist_ok=True)
                self._fd = os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)
            stdout.flush()
            write_all(self._fd, data)

    def close(self) -> None:
        if self.path and self._fd is not None:
            os.close(self._fd)


class Outputs(ExitStack):
    def __init__(self, args: Arguments) -> None:
        super().__init__()
        self._args = args
        self._dump = Sink(args.get("-D")) if "-D" in args else None
        if self._dump:
            self.callback(self._dump.close)

    @contextmanager
    def sink(self, url: str, destination: Destination | None) -> Iterator[Sink]:
        path = destination.name if destination else "-"
        if destination and destination.option == "-O":
            path = urlsplit(url).path.rpartition("/")[2]
            if not path:
                raise Failed(CANNOT_WRITE, "The URL has no file name. Use -o")
        if path != "-":
            path = os.path.join(self._args.get("--output-dir", ""), path)
        sink = Sink(path, make_folders="--create-dirs" in self._args)
        try:
            yield sink
        finally:
            sink.close()

    def show_request(self, request: Request) -> None:
        if "-v" in self._args:
            parts = urlsplit(request.url)
            target = parts._replace(scheme="", netloc="", fragment="").geturl()
            lines = [f"{request.method} {target} HTTP/1.1", f"Host: {parts.netloc}"]
            lines += [f"{name}: {value}" for name, value in request.headers]
            write_all(2, b"".join(encode(f"> {line}\r\n") for line in [*lines, ""]))

    def show_head(self, reply: Reply, sink: Sink) -> None:
        lines = [*reply.head(), b"\r\n"]
        if "-v" in self._args:
            write_all(2, b"".join(b"< " + line for line in lines))
        if self._dump:
            self._dump.write(b"".join(lines))
        if "-i" in self._args or "-I" in self._args:
            sink.write(b"".join(lines))


def decoded(chunks: Iterable[bytes], coding: str) -> Iterator[bytes]:
    if coding in ("", "identity"):
        yield from chunks
        return
    if coding not in ("gzip", "x-gzip", "deflate"):
        raise Failed(BAD_ENCODING, f"Unrecognized content encoding type: {coding}")
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
    try:
        for chunk in chunks:
            while block := inflater.decompress(chunk, BLOCK_SIZE):
                yield block
                chunk = inflater.unconsumed_tail
    except zlib.error as error:
        raise Failed(BAD_ENCODING, f"Error while processing content unencoding: {error}") from None
