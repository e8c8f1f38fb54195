"""Each script runs here and under the real curl, and both must print, send and save the same."""

import os
import re
import subprocess

import pytest

FILES = {"a.txt": b"one two\r\nthree&\n", "b.bin": bytes(range(256)), "headers": b"X-A: 1\r\nX-B: 2\r\n"}

SCRIPTS = r"""
curl $URL $URL/status?code=404
curl 127.0.0.1:$PORT/a/./b/../c?q=%20#part
curl --url $URL -i; curl -I $URL; curl -D - -o out $URL; curl -D out $URL
curl -X DELETE -H 'X-One: 1' -H 'X-One: 2' -H 'Accept:' -H 'X-Empty;' -H @headers $URL
curl -A agent -e http://from.test/ -r 0-3 -b a=1 $URL
curl -u ada:a:b $URL; curl http://ada:p%40ss@127.0.0.1:$PORT; curl --oauth2-bearer abc $URL
curl -d a=1 -d @a.txt --data-raw @a --data-binary @b.bin $URL
curl -d '' $URL; curl -X POST -d x -X PUT $URL
echo in | curl -d @- -H 'content-type: text/csv' $URL/echo
curl --data-urlencode 'a=b c&é' --data-urlencode '=x=y' --data-urlencode n@a.txt $URL
curl --data-urlencode 'p/q' $URL
curl --json '{"a":' --json '1}' $URL; curl --json @a.txt -H 'Accept: text/csv' $URL
curl -G -d a=1 --data-urlencode 'b=2&3' $URL?z
curl --url-query a=b --url-query +c=%20 $URL; curl -IG -d a $URL
curl -F a=1 -F f=@a.txt -F 'g=@b.bin;type=x/y;filename=z' -F 'h=<a.txt' --form-string 'i=@j' $URL
curl -T a.txt $URL/up/; curl -T b.bin $URL/name
curl $URL/redirect?to=/b; curl -iL $URL/redirect?to=/b
for code in 301 302 303 307 308; do curl -L -d a=1 "$URL/redirect?to=/b&code=$code"; done
curl -L -X POST -d a=1 $URL/redirect?to=/b; curl -L -T a.txt $URL/redirect?to=/b; curl -IL $URL/redirect?to=/b
curl -L -u a:b -H 'X-Kept: 1' $URL/redirect?to=$OTHER; curl --location-trusted -u a:b $URL/redirect?to=$OTHER
curl -L --max-redirs 2 $URL/loop
curl -f $URL/status?code=404; echo $?; curl -f -o out $URL/status?code=500; echo $?; ls
curl --fail-with-body $URL/status?code=400
curl -O $URL/files/name.txt?v=1 -o second $URL; cat name.txt second
curl --create-dirs --output-dir d -o e/f $URL; cat d/e/f
curl -o out $URL/echo; wc -c < out
curl -o missing/out $URL
curl -F f=@missing $URL
curl --compressed -H 'Accept-Encoding: gzip' $URL/gzip; curl $URL/gzip | wc -c
curl -o out -w '%{http_code} %{content_type} %{size_download} %{method}\t%header{content-length} 100%%\n' $URL
curl -Lw '%{num_redirects} %{url_effective}\n' $URL/redirect?to=/b
curl -w '%{redirect_url}' $URL/redirect?to=/b
curl -c jar "$URL/cookie?set=a%3D1;Path=/in"; curl -b jar $URL/in/x $URL/inner; grep -v '^#' jar | grep .
curl -b none $URL/cookie?set=a%3D1 $URL "$URL/cookie?set=a%3D1;Max-Age=0" $URL
curl -f --retry 1 $URL/flaky
curl --max-filesize 3 $URL
curl $URL/cut
curl $URL/nothing
curl -w '%{http_code} %{exitcode}' 127.0.0.1:$CLOSED
curl https://127.0.0.1:$PORT
curl nonsense://127.0.0.1:$PORT
curl http://127.0.0.1:$PORT:x/
curl --no-such-option $URL; echo $?; curl; echo $?; curl -m soon $URL; echo $?; curl -I -d a $URL
curl -kgN --http1.1 --no-progress-meter --connect-timeout 30 -m 60.5 $URL
"""


def comparable(servers):
    def plain(data):
        return re.sub(rb"-{24}[0-9a-zA-Z]{16,}", b"BOUNDARY", data)

    requests = []
    for server in servers:
        while server.seen:
            method, path, headers, body = server.seen.pop(0)
            headers = {name: plain(value.encode()) for name, value in headers.items()}
            headers["user-agent"] = headers["user-agent"].partition(b"/")[0]
            for name in ("expect", "content-length", *([] if body else ["content-type"])):
                headers.pop(name, None)
            requests.append((method, path, headers, plain(body)))
    return requests


@pytest.mark.parametrize("script", SCRIPTS.strip().splitlines())
def test_it_agrees_with_curl(online, server, other, closed_port, program, tmp_path, script):
    variables = {"URL": server.url, "PORT": str(server.port), "OTHER": other.url, "CLOSED": str(closed_port)}
    box = online(["127.0.0.1"], env=variables)
    for name, content in FILES.items():
        box.write(name, content)
        (tmp_path / name).write_bytes(content)
    real = subprocess.run(
        [program("bash"), "-c", f"""curl() {{ '{program("curl")}' -q "$@"; }}\n{script}"""],
        cwd=tmp_path,
        env={**variables, "PATH": os.defpath},
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    wanted = comparable([server, other])
    result = box.run(script)
    assert (result.stdout, result.exit_code) == (real.stdout.decode(), real.returncode), result.stderr
    assert comparable([server, other]) == wanted


def test_errors_are_printed_unless_silenced(online):
    result = online().run("for flags in -f -fs -fsS; do curl $flags $URL/status?code=404; done")
    assert result.stderr == "curl: (22) The requested URL returned error: 404\n" * 2


@pytest.mark.parametrize("path", ["stall", "stall?after=some"])
def test_max_time(online, path):
    result = online().run(f"curl -m 0.2 $URL/{path}")
    assert (result.exit_code, result.stderr) == (28, "curl: (28) Operation timed out\n")


def test_an_unknown_name(online):
    assert online(["*"]).run("curl far.test").stderr == "curl: (6) Could not resolve host: far.test\n"


def test_verbose_shows_both_sides(online, server):
    lines = online().run("curl -v $URL/a?b").stderr.splitlines()
    assert lines[:2] == ["> GET /a?b HTTP/1.1", f"> Host: {server.host}"]
    assert "< HTTP/1.1 200 OK" in lines


@pytest.mark.parametrize(
    ("header", "message"),
    [("'Host: other.test'", "from the URL"), ("'bad name: x'", "does not allow"), ("plain", "NAME: VALUE")],
)
def test_a_header_that_cannot_be_sent_is_an_error(online, server, header, message):
    assert message in online().run(f"curl -H {header} $URL").stderr
    assert server.seen == []
