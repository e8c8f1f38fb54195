"""Fetching one URL, through its redirects and retries."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace

from unixkit.errors import UsageError
from unixkit.main import warn
from unixkit.options import Arguments, parse_size
from unixkit.streams import encode

from curl_command import failures
from curl_command.cookies import Jar
from curl_command.failures import Failed, complain
from curl_command.output import Destination, Outputs, Sink, decoded
from curl_command.request import Request, Template
from curl_command.write_out import write_out
from witbox_guest import http
from witbox_guest._http import Reply, Timeouts

_TRANSIENT = (408, 429, 500, 502, 503, 504)
_LONGEST_PAUSE = 600


class Transfer:
    def __init__(self, args: Arguments, template: Template, jar: Jar, outputs: Outputs) -> None:
        self._args, self._template, self._jar, self._outputs = args, template, jar, outputs
        self._request: Request | None = None
        self._reply: Reply | None = None
        self._path: str | None = None
        self._redirects = self._received = 0
        self._started = self._answered = time.monotonic()

    def run(self, url: str, destination: Destination | None) -> int:
        args = self._args
        retries = args.integer("--retry", 0, "number of retries")
        for tried in range(retries + 1):
            failure = self._attempt(url, destination)
            status = complain(args, failure) if failure else 0
            if tried == retries or not self._may_pass(status):
                break
            pause = self._pause(tried)
            if "-s" not in args:
                warn(f"Will retry in {pause:g} seconds. {retries - tried} retries left.")
            time.sleep(pause)
        if template := args.get("-w"):
            write_out(template, self._facts(url, failure), self._reply.headers if self._reply else [])
        return status

    def _attempt(self, url: str, destination: Destination | None) -> Failed | None:
        self._started, self._redirects, self._received = time.monotonic(), 0, 0
        try:
            self._request = self._template.first(url)
            with self._outputs.sink(self._request.url, destination) as sink:
                self._path = sink.path
                with self._final_reply(self._request, sink) as reply:
                    self._save(reply, sink)
        except http.Error as error:
            return Failed.of(error, self._request.url if self._request else url)
        except Failed as failure:
            return failure
        return None

    def _final_reply(self, request: Request, sink: Sink) -> Reply:
        args = self._args
        most = args.integer("--max-redirs", 50, "number of redirects", minimum=-1)
        while True:
            reply = self._send(request)
            self._outputs.show_head(reply, sink)
            url = reply.redirect(request.url) if "-L" in args or "--location-trusted" in args else None
            if url is None:
                return reply
            reply.close()
            if self._redirects == most:
                raise Failed(failures.TOO_MANY_REDIRECTS, f"Maximum ({most}) redirects followed")
            self._redirects += 1
            request = self._request = self._template.following(request, reply, url)

    def _send(self, request: Request) -> Reply:
        if cookies := self._jar.header(request.url):
            given = [value for name, value in request.headers if name.lower() == "cookie"]
            others = [header for header in request.headers if header[0].lower() != "cookie"]
            request = replace(request, headers=[*others, ("Cookie", "; ".join([cookies, *given]))])
        self._outputs.show_request(request)
        total = self._seconds("-m")
        timeouts = Timeouts(
            connect=self._seconds("--connect-timeout"),
            total=total and total - (time.monotonic() - self._started),
        )
        headers = [(name, encode(value)) for name, value in request.headers]
        self._reply = None
        self._reply = Reply(request.method, request.url, headers, request.body, timeouts)
        self._answered = time.monotonic()
        self._jar.take(request.url, self._reply.headers)
        return self._reply

    def _save(self, reply: Reply, sink: Sink) -> None:
        args = self._args
        fails = args.last_of("-f", "--fail-with-body") if reply.status >= 400 else None
        if fails != "-f":
            coding = reply.header("content-encoding") if "--compressed" in args else None
            for block in decoded(self._chunks(reply), (coding or "").lower()):
                sink.write(block)
            sink.write(b"")
        if fails:
            raise Failed(failures.BAD_STATUS, f"The requested URL returned error: {reply.status}")

    def _chunks(self, reply: Reply) -> Iterator[bytes]:
        most = parse_size(self._args.get("--max-filesize", "0"), "size") or math.inf
        announced = _number(reply.header("content-length"))
        while chunk := reply.chunk():
            if max(announced, self._received + len(chunk)) > most:
                raise Failed(failures.TOO_LARGE, "Maximum file size exceeded")
            self._received += len(chunk)
            yield chunk

    def _may_pass(self, status: int) -> bool:
        """Whether another attempt might go better."""
        args = self._args
        return (
            status == failures.TIMED_OUT
            or (
                status in (0, failures.BAD_STATUS)
                and self._reply is not None
                and self._reply.status in _TRANSIENT
            )
            or (status == failures.CANNOT_CONNECT and "--retry-connrefused" in args)
            or (status not in (0, failures.DENIED) and "--retry-all-errors" in args)
        )

    def _pause(self, tried: int) -> float:
        asked = _number(self._reply.header("retry-after")) if self._reply else 0
        return min(max(asked, self._seconds("--retry-delay") or 1 << min(tried, 10)), _LONGEST_PAUSE)

    def _seconds(self, option: str) -> float | None:
        text = self._args.get(option, "0")
        if not (text.isascii() and text.replace(".", "", 1).isdecimal()):
            raise UsageError(f"option {option} takes a number of seconds, not '{text}'")
        return float(text) or None

    def _facts(self, url: str, failure: Failed | None) -> dict[str, object]:
        request, reply, seconds = self._request, self._reply, time.monotonic() - self._started
        return {
            "content_type": reply and reply.header("content-type"),
            "errormsg": failure and str(failure),
            "exitcode": failure.status if failure else 0,
            "filename_effective": self._path,
            "http_code": reply.status if reply else 0,
            "http_version": "1.1" if reply else "0",
            "method": request and request.method,
            "num_headers": len(reply.headers) if reply else 0,
            "num_redirects": self._redirects,
            "redirect_url": reply.redirect(request.url) if request and reply else None,
            "response_code": reply.status if reply else 0,
            "scheme": request and request.url.partition(":")[0].upper(),
            "size_download": self._received,
            "size_upload": len(request.body or b"") if request and reply else 0,
            "speed_download": int(self._received / seconds) if seconds else 0,
            "time_starttransfer": self._answered - self._started if reply else 0.0,
            "time_total": seconds,
            "url": url,
            "url_effective": request.url if request else url,
        }


def _number(header: str | None) -> int:
    return int(header) if header and header.isdecimal() and len(header) < 20 else 0
