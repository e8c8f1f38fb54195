"""Repositories that the real git wrote, those that ours must refuse, and servers."""

import os
import subprocess
from http.server import BaseHTTPRequestHandler

import pytest

from support.gnu import ENVIRONMENT
from support.loopback import serving
from witbox import Sandbox

READING = """
    t status; t status -s; t status --porcelain
    t log --all --graph --stat -p --decorate; t blame src/n.txt; t grep -n five HEAD; t describe
    t diff side -- src; t branch -av; t show v1; t fsck --no-dangling
"""


@pytest.fixture(scope="module")
def box():
    with Sandbox(["ports:git"], env=ENVIRONMENT) as sandbox:
        yield sandbox


@pytest.mark.parametrize(
    "packing",
    [
        "git notes add -m Noted HEAD~1; git gc -q --aggressive",
        "git init -q inner; (cd inner; put a); save Inner 2> /dev/null; echo x | tee inner/a > inner/b",
        (
            "git repack -qad; put later; git repack -qd; git multi-pack-index write; "
            "git update-index --index-version 4"
        ),
    ],
)
def test_a_packed_repository_on_a_read_only_mount(real, sandboxed, tmp_path, packing):
    made = (
        f"forked; git tag -am One v1 HEAD~1; git merge -q side -m M; {packing}; echo x >> README.md; "
        "touch u\n"
    )
    real(tmp_path, made)
    wanted = real(tmp_path, READING)
    with Sandbox(["ports:git"], env=ENVIRONMENT, mounts={"/src": tmp_path / "r"}) as box:
        assert sandboxed(box, "/workspace", f"cd /src\n{READING}") == wanted
        refused = box.run("git -C /src add u")
        assert (refused.exit_code, "Read-only file system" in refused.stderr) == (128, True)
        assert box.run("git clone -q /src /tmp/copy && git -C /tmp/copy describe").stdout.startswith("v1-")


def test_in_a_copy_files_of_equal_size_and_time_are_told_apart(real, tmp_path):
    real(tmp_path, "mkdir d; echo 1 > d/a; echo 2 > d/b; touch -d 2020-01-01 d/?; save Two; git gc -q")
    with Sandbox(["ports:git"], mounts={"/src": {"path": tmp_path / "r", "copy": True}}) as box:
        assert box.run("cd /src; git status -s").stdout == ""
        assert box.run("cp -p d/a d/b; git status -s").stdout == " M d/b\n"


@pytest.mark.parametrize("start", ["git rebase main", "git merge main", "git cherry-pick main~1 main"])
def test_each_git_can_finish_what_the_other_started(real, sandboxed, tmp_path, start):
    begin = f"clashing; git checkout -q side; {start} > /dev/null 2>&1\n"
    finish = (
        f"echo fixed > src/n.txt; git add .; git {start.split()[1]} --continue > /dev/null; "
        "git log --format=%T%s"
    )
    wanted = real(tmp_path / "alone", begin + finish)
    real(tmp_path / "theirs", begin)
    with Sandbox(["ports:git"], env=ENVIRONMENT, mounts={"/m": {"path": tmp_path, "write": True}}) as box:
        assert sandboxed(box, "/m/theirs", finish) == wanted
        sandboxed(box, "/m/ours", begin)
    assert real(tmp_path / "ours", finish) == wanted


@pytest.mark.parametrize(
    ("script", "status", "words"),
    [
        ("git log --merge", 129, "unrecognized option '--merge'"),
        ("git add -p", 129, "invalid option"),
        ("git diff --color", 128, "colour is not supported"),
        ("git submodule update", 1, "not one that witbox's git has"),
        ("git clone git@example.com:a/b", 128, "not a folder or an http(s) URL"),
        ("git config core.sparseCheckout true; git status", 128, "sparse checkout"),
        ("git config extensions.objectFormat sha256; git log", 128, "sha256"),
        ("git config core.repositoryFormatVersion 2; git log", 128, "format version 2"),
        ("git update-ref refs/replace/$(git rev-parse HEAD) HEAD~1; git log", 128, "replaced objects"),
        ("echo '*.bin filter=lfs' > .gitattributes; echo x > a.bin; git add .", 128, "the filter 'lfs'"),
        ("git -c commit.gpgSign=true commit --allow-empty -m x", 128, "signing"),
        ("unset GIT_AUTHOR_EMAIL; git commit --allow-empty -m x", 128, "Author identity unknown"),
        ("touch .git/index.lock n; git add n", 128, "index.lock': File exists"),
        ("echo junk > .git/index; git status", 128, "index file corrupt"),
        ("echo '[oops' >> .git/config; git status", 128, "bad config file"),
        ("rm -rf .git/objects/??; git log", 128, "bad object"),
        ("for f in .git/objects/??/*; do rm -f $f; echo junk > $f; done; git log", 128, "damaged"),
        ("git grep -P '('", 128, "invalid regular expression"),
        ("git log --since=whenever", 128, "invalid date"),
        ("git update-index --add --cacheinfo 100644,$(git rev-parse :README.md),.GIT/x", 128, "invalid path"),
    ],
)
def test_what_it_cannot_do_is_an_error(box, sandboxed, tmp_path, script, status, words):
    output = sandboxed(box, tmp_path, f'base; {{ {script}; }} 2>&1; echo "= $?"')
    assert words in output
    assert output.endswith(f"= {status}\n")


class Backend(BaseHTTPRequestHandler):
    """Hands each request to `git http-backend`. Pushing needs the password."""

    def do_GET(self):
        path, _, query = self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if "receive-pack" in self.path and self.headers["Authorization"] != "Basic YWRhOnNlY3JldA==":
            self.send_error(401)
            return
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REMOTE_USER": "ada",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        reply = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True).stdout
        head, _, content = reply.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        self.send_response(int(headers.pop("Status", "200")[:3]))
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def host(real, tmp_path):
    real(tmp_path, "forked; git tag -am One v1 HEAD~1; git clone -q --bare . ../hub.git")
    with serving(Backend) as server:
        server.root = tmp_path
        yield server.host


def test_http_needs_a_grant(box, host):
    result = box.run(f"git clone http://{host}/hub.git /tmp/denied; ls /tmp/denied")
    assert result.denials
    assert "unable to access" in result.stderr
    assert "No such file" in result.stderr


def test_clone_fetch_and_push_over_http(real, sandboxed, host, tmp_path):
    log = "git log --format='%H %s' --branches --remotes --tags; git tag"
    with Sandbox(["ports:git"], env=ENVIRONMENT, grants={"ports:git": {"http": [host]}}) as box:

        def ours(script):
            return sandboxed(box, "/workspace", f"cd ..; {script}")

        assert ours(f"git clone -q http://{host}/hub.git; cd hub; {log}") == real(tmp_path, log)
        assert (
            ours(f"git clone -q --depth 1 http://{host}/hub.git s; git -C s log --format=%s")
            == "Spell fifteen\n"
        )
        real(tmp_path, "now=$((now + 99999)); put new; git tag -am Two v2; git push -q ../hub.git main v2")
        assert ours(f"cd hub; git pull -q; {log}") == real(tmp_path, log)
        assert ours("cd s; git fetch -q --unshallow; git rev-list --count origin/main") == "5\n"
        assert "Authentication failed" in ours("cd hub; put ours; git push 2>&1")
        assert "not found" in ours(f"git clone http://{host}/none.git 2>&1")
        pushed = ours(f"cd hub; git push -q http://ada:secret@{host}/hub.git main && git rev-parse HEAD")
    assert real(tmp_path, "cd ../hub.git; git fsck --strict 2>&1; git rev-parse main") == pushed
