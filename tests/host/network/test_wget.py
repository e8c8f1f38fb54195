"""Each script runs here and under the real wget, and both must print, send and save the same."""

import os
import subprocess

import pytest

SCRIPTS = r"""
wget -qO- $URL 127.0.0.1:$PORT/a; wget -q -O out $URL $URL; cat out
wget $URL; wget -nv $URL/; wget -P d/e "$URL/a%20b%2Fc.txt?v=1"; wget -nc $URL; find . -type f | sort
wget -O- --header 'X-One: 1' --header 'accept: text/csv' -U agent --referer http://from.test/ --no-cache $URL
wget -O- --post-data a=1 $URL/echo; echo hi > f; wget -O- --post-file f --header Content-Type:a/b $URL/echo
wget -O- --method put --body-data x $URL/echo; wget -O- --method DELETE $URL
for code in 302 307; do wget -O- --post-data a=1 "$URL/redirect?to=/b&code=$code"; done
wget $URL/redirect?to=b; ls; wget --max-redirect 2 $URL/loop
wget $URL/status?code=404; echo $?; ls; wget -O- --content-on-error $URL/status?code=500
wget -O- --user a --password b $URL; wget -O- --auth-no-challenge --user a --password b $URL
wget --spider $URL; echo $?; wget --spider $URL/status?code=404; echo $?; ls
printf hel > f; wget -c $URL/f; cat f; printf '%s\n' $URL/a $URL/b | wget -i -; ls
wget -t 2 --waitretry 0 -O- $URL/cut
wget 127.0.0.1:$CLOSED $URL/status?code=404
wget -O missing/out $URL
wget --no-such-option $URL; echo $?; wget; echo $?; wget nonsense://127.0.0.1:$PORT
"""


def requests(server):
    seen, server.seen[:] = server.seen[:], []
    for request in seen:
        request.headers["user-agent"] = request.headers["user-agent"].partition("/")[0]
        for name in ("connection", "content-length", *([] if request.body else ["content-type"])):
            request.headers.pop(name, None)
    return seen


@pytest.mark.parametrize("script", SCRIPTS.strip().splitlines())
def test_it_agrees_with_wget(online, server, closed_port, program, tmp_path, script):
    variables = {"URL": server.url, "PORT": str(server.port), "CLOSED": str(closed_port)}
    real = subprocess.run(
        [program("bash"), "-c", f"""wget() {{ '{program("wget")}' --no-config "$@"; }}\n{script}"""],
        cwd=tmp_path,
        env={**variables, "PATH": os.defpath},
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    wanted = requests(server)
    result = online(["127.0.0.1"], env=variables).run(script)
    assert (result.stdout, result.exit_code) == (real.stdout.decode(), real.returncode), result.stderr
    assert requests(server) == wanted


def test_it_needs_the_grant_that_curl_does(online, server):
    result = online([]).run("wget $URL; echo $?; ls")
    assert (result.stdout, len(result.denials), server.seen) == ("126\n", 1, [])


def test_credentials_answer_a_challenge_and_stay_with_their_host(online, server, other):
    box = online(["127.0.0.1"])
    assert box.run("wget --user a --password b $URL/status?code=401").exit_code == 6
    assert [request.headers.get("authorization") for request in server.seen] == [None, "Basic YTpi"]
    box.run(f"wget -O- --auth-no-challenge --user a --password b $URL/redirect?to={other.url}")
    assert ["authorization" in request.headers for request in other.seen] == [False]
