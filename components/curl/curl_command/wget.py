"""The `wget` command, for single files."""

import os
import re
import time
from contextlib import closing
from dataclasses import replace
from itertools import count
from urllib.parse import unquote, urlsplit

from unixkit.errors import CommandError, UsageError, describe
from unixkit.main import command
from unixkit.options import Arguments
from unixkit.streams import Output, decode, encode, read_file, write_all

from curl_command import failures
from curl_command.failures import Failed
from curl_command.request import Request, checked_url
from witbox_guest import http
from witbox_guest._http import Reply, Timeouts, basic_authorization, origin

_GENERIC, _FILE, _NETWORK, _TLS, _UNAUTHORIZED, _SERVER = 1, 3, 4, 5, 6, 8
_STATUS_BY_CODE = {"TlsProtocolError": _TLS, "TlsCertificateError": _TLS}
_INTERRUPTIONS = ("HttpResponseIncomplete", "ConnectionTerminated", "HttpProtocolError")
_NEGATIONS = {"v": "--no-verbose", "c": "--no-clobber"}
_USER_AGENT = "Wget/1.21 (witbox)"
_FILE_NAME = re.compile(r'(?i)\bfilename=(?:"([^"]*)"|([^;\s]+))')


@command(usage=2)
def wget(args: Arguments) -> int:
    """Usage: wget [OPTION]... URL...
    Download files. The grants of std:curl say which hosts may be reached.

    Files:
      -O, --output-document=FILE   write everything to FILE, or with -, to standard output
      -P, --directory-prefix=DIR   save in DIR
      -i, --input-file=FILE        take URLs from FILE, one a line
      -c, --continue               fetch only the rest of a file that exists
      --no-clobber                 skip a file that exists; also -nc
      --content-disposition        use the name that the server suggests
      --content-on-error           save the body of an error too
      --spider                     only check that the URLs exist

    The request:
      --header=HEADER              add a header
      -U, --user-agent=TEXT        the User-Agent header
      --referer=URL                the Referer header
      --no-cache                   ask for a fresh copy
      --user, --http-user=USER     answer a request for Basic authentication
      --password, --http-password=PASSWORD
      --auth-no-challenge          send those without being asked
      --post-data=TEXT             post this
      --post-file=FILE             post this file
      --method=METHOD              use this method
      --body-data=TEXT             and send this
      --body-file=FILE             or this file

    Redirects, time and failure:
      --max-redirect=NUM           follow at most NUM, and not 20
      -T, --timeout=SECONDS        the limit for connecting, and for silence
      --connect-timeout=SECONDS    the first of those
      --read-timeout=SECONDS       the second
      -t, --tries=NUM              try NUM times after a time-out or a broken connection, and not 20
      --retry-connrefused          also after a refused connection
      --waitretry=SECONDS          wait at most this long between tries, and not 10

    Messages:
      -q, --quiet                  print none
      --no-verbose                 print a line for each file; also -nv
      -v, --verbose                print the statuses too, as by default
      -S, --server-response        print the headers
      -n LETTER                    for -nc and -nv
      -h, --help                   print this
      -V, --version                print the version

    Accepted, and with nothing to change:
      --no-check-certificate       the sandbox checks certificates regardless
      --progress=STYLE             there is no meter
      --show-progress

    The exit status is wget's own, or 126 if the sandbox denies a request.
    """
    if unknown := set("".join(args.all("-n"))) - set(_NEGATIONS):
        raise UsageError(f"illegal option -- '-n{min(unknown)}'")
    urls = list(args.operands)
    for name in args.all("-i"):
        urls += filter(None, map(str.strip, decode(read_file(name)).removeprefix("\ufeff").splitlines()))
    if not urls:
        raise UsageError("missing URL", _GENERIC)
    document = args.get("-O", "-")
    if document != "-" and "--spider" not in args:
        if _says_no(args, "c") and os.path.exists(document):
            raise CommandError(f"File '{document}' already there; not retrieving.")
        Output.create(document, append="-c" in args).close()
    statuses = [_Download(args).run(url) for url in urls]
    # The lowest status is the most telling, but for 1, which tells nothing.
    return min(filter(None, statuses), key=lambda status: (status == _GENERIC, status), default=0)


def _says_no(args: Arguments, letter: str) -> bool:
    return _NEGATIONS[letter] in args or letter in "".join(args.all("-n"))


class _Download:
    def __init__(self, args: Arguments) -> None:
        self._args = args
        self._path = args.get("-O")
        self._saved = 0  # How much of the file we have, from an earlier try or run.
        self._timeouts = Timeouts(
            connect=self._seconds("--connect-timeout") or self._seconds("-T"),
            silence=self._seconds("--read-timeout") or self._seconds("-T"),
        )

    def run(self, url: str) -> int:
        args = self._args
        try:
            request = self._request(checked_url(url if "://" in url else f"http://{url}"))
            usual = self._path or self._in_folder(_name_in(request.url))
            if _says_no(args, "c") and "-O" not in args and os.path.exists(usual):
                self._say(f"File '{usual}' already there; not retrieving.", detail=True)
                return 0
            if "-c" in args and usual != "-" and os.path.isfile(usual):
                self._path, self._saved = usual, os.path.getsize(usual)
            return self._keep_trying(request)
        except Failed as failure:
            if failure.status != failures.DENIED:  # The sandbox has explained that already.
                self._say(f"{url}: {failure}")
            is_bad_url = failure.status in (failures.BAD_URL, failures.UNSUPPORTED_PROTOCOL)
            return _GENERIC if is_bad_url else failure.status
        except BrokenPipeError:
            raise
        except OSError as error:
            self._say(describe(error))
            return _FILE

    def _keep_trying(self, request: Request) -> int:
        tries = 0 if self._args.get("-t") == "inf" else self._args.integer("-t", 20, "number of tries")
        tried = 0
        while True:
            tried += 1
            try:
                with closing(self._final_reply(request)) as reply:
                    return self._take(reply, request)
            except http.Error as error:
                failure = Failed.of(error, request.url)
                if isinstance(error, http.Denied):
                    raise failure from None
                may_pass = isinstance(error, http.Timeout) or error.code in _INTERRUPTIONS
                may_pass |= error.code == "ConnectionRefused" and "--retry-connrefused" in self._args
                if tried == tries or not may_pass:
                    raise Failed(_STATUS_BY_CODE.get(error.code, _NETWORK), str(failure)) from None
                self._say(f"{failure}. Retrying.", detail=True)
                time.sleep(min(tried, self._seconds("--waitretry", "10") or 0))

    def _request(self, url: str) -> Request:
        args = self._args
        body = None
        if source := args.last_of("--post-data", "--post-file", "--body-data", "--body-file"):
            body = (read_file if source.endswith("file") else encode)(args.get(source, ""))
            if source.startswith("--body") and "--method" not in args:
                raise UsageError("--body-data and --body-file need --method", _GENERIC)
        headers = {
            "User-Agent": args.get("-U", _USER_AGENT),
            "Accept": "*/*",
            "Accept-Encoding": "identity",
            "Referer": args.get("--referer", ""),
            "Cache-Control": "no-cache" * ("--no-cache" in args),
            "Pragma": "no-cache" * ("--no-cache" in args),
            "Content-Type": "application/x-www-form-urlencoded" * (body is not None),
        }
        for header in args.all("--header"):
            name, colon, value = header.partition(":")
            if not colon:
                raise UsageError(f"a header is 'NAME: VALUE', not '{header}'")
            headers[name.strip().title()] = value.strip()
        method = "POST" if body is not None else "HEAD" if "--spider" in args else "GET"
        given = [(name, value) for name, value in headers.items() if value]
        return Request(args.get("--method", method).upper(), url, given, body)

    def _final_reply(self, request: Request) -> Reply:
        args, parts = self._args, urlsplit(request.url)
        user = unquote(parts.username) if parts.username else args.get("--user")
        password = unquote(parts.password) if parts.password else args.get("--password", "")
        login = [("Authorization", basic_authorization(encode(user), encode(password)))] if user else []
        request = replace(request, url=parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl())
        if "--auth-no-challenge" in args:
            request, login = replace(request, headers=request.headers + login), []
        most, redirects = args.integer("--max-redirect", 20, "number of redirects"), 0
        while True:
            reply = self._send(request)
            if reply.status == 401 and login:
                request, login = replace(request, headers=request.headers + login), []
            elif url := reply.redirect(request.url):
                if (redirects := redirects + 1) > most:
                    raise Failed(_SERVER, f"{most} redirections exceeded.")
                dropped = set()
                if origin(checked_url(url)) != origin(request.url):
                    dropped, login = {"Authorization", "Cookie"}, []
                if reply.redirects_to_get(request.method):
                    dropped.add("Content-Type")
                    request = replace(request, method="GET", body=None)
                kept = [header for header in request.headers if header[0] not in dropped]
                request = replace(request, url=url, headers=kept)
            else:
                return reply
            reply.close()

    def _send(self, request: Request) -> Reply:
        headers = [*request.headers, *([("Range", f"bytes={self._saved}-")] if self._saved else [])]
        encoded = [(name, encode(value)) for name, value in headers]
        reply = Reply(request.method, request.url, encoded, request.body, self._timeouts)
        head = [line.rstrip() for line in reply.head()]
        self._say(f"{request.url}: {decode(head[0]).partition(' ')[2]}", detail=True)
        if "-S" in self._args:
            write_all(2, b"".join(b"  %s\n" % line for line in head))
        return reply

    def _take(self, reply: Reply, request: Request) -> int:
        if reply.status == 416 and self._saved:
            self._say("The file is already fully retrieved; nothing to do.", detail=True)
            return 0
        if "--spider" not in self._args and (reply.status < 400 or "--content-on-error" in self._args):
            path = self._path = self._path or self._new_path(reply, request.url)
            self._save(reply, path)
            self._say(f"'{path}' saved [{self._saved}]")
        if reply.status >= 400:
            problem = decode(reply.head()[0]).strip().partition(" ")[2].replace(" ", ": ", 1)
            raise Failed(_UNAUTHORIZED if reply.status == 401 else _SERVER, f"ERROR {problem}.")
        return 0

    def _save(self, reply: Reply, path: str) -> None:
        repeated = 0 if reply.status == 206 else self._saved  # Not every server can resume.
        with Output(os.dup(1)) if path == "-" else Output.create(path, append=True) as output:
            while chunk := reply.chunk():
                fresh, repeated = chunk[repeated:], max(repeated - len(chunk), 0)
                write_all(output.fd, fresh)
                self._saved += len(fresh)

    def _new_path(self, reply: Reply, url: str) -> str:
        """It never names a file that exists."""
        suggested = _FILE_NAME.search(reply.header("content-disposition") or "")
        name = _name_in(url)
        if suggested and "--content-disposition" in self._args:
            name = os.path.basename(suggested[1] or suggested[2] or "").lstrip(".") or name
        path = self._in_folder(name)
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        candidates = (f"{path}.{number}" if number else path for number in count())
        return next(candidate for candidate in candidates if not os.path.lexists(candidate))

    def _in_folder(self, name: str) -> str:
        return os.path.join(self._args.get("-P", ""), "./-" if name == "-" else name)

    def _seconds(self, option: str, default: str = "0") -> float | None:
        text = self._args.get(option, default)
        if not (text.isascii() and text.replace(".", "", 1).isdecimal()):
            raise UsageError(f"{option}: Invalid time period '{text}'")
        return float(text) or None

    def _say(self, message: str, *, detail: bool = False) -> None:
        if "-q" not in self._args and not (detail and _says_no(self._args, "v")):
            write_all(2, encode(message + "\n"))


def _name_in(url: str) -> str:
    """The file that a URL is saved as. Slashes and control characters stay escaped."""
    parts = urlsplit(url)
    name = unquote(parts.path.rpartition("/")[2], errors="surrogateescape")
    name = "index.html" if name in ("", ".", "..") else name
    name += f"?{unquote(parts.query, errors='surrogateescape')}" if parts.query else ""
    return re.sub(r"[\x00-\x1f\x7f/]", lambda char: f"%{ord(char[0]):02X}", name)
