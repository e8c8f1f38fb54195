"""A release's whole life on the command line, by its author and on another machine, wherever the index is."""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.components import make_component
from support.indexes import make_index, other_home
from support.static_server import static_server

pytestmark = pytest.mark.usefixtures("impatient")


@dataclass
class Place:
    """The arguments of `index add`."""

    for_authors: list
    for_readers: list


@pytest.fixture
def ok(cli):
    def run(*arguments):
        status, output, errors = cli(*arguments)
        assert status == 0, errors
        return output

    return run


@pytest.fixture
def own_server(project, ok, tmp_path, monkeypatch):
    folder = tmp_path / "served"
    with other_home(tmp_path / "operator"):
        root = re.search(r"sha256:\w+", ok("index", "init", folder))[0]
        monkeypatch.setenv("TOKEN", ok("index", "token", folder, "--namespace", "acme").strip())
        command = [sys.executable, "-m", "witbox_cli", "index", "serve", folder, "--port", "0"]
        server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    with server:
        try:
            url = server.stdout.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            yield Place([url, "--root", root, "--token-env", "TOKEN"], [url, "--root", root])
        finally:
            server.terminate()


@pytest.fixture
def static_files(project, tmp_path):
    repository = make_index(tmp_path / "served", namespaces=())
    with static_server(tmp_path / "served") as server:
        yield Place([repository.location], [server.url, "--root", repository.root])


@pytest.fixture
def s3(project, bucket):
    arguments = [bucket.location, "--root", make_index(bucket.location, namespaces=()).root]
    return Place(arguments, arguments)


@pytest.fixture
def oci(project, registry):
    return Place([registry.location, "--token-env", "TOKEN"], [registry.location])


@pytest.mark.parametrize("kind", ["own_server", "static_files", "s3", "oci"])
def test_from_publish_to_revoke(kind, request, ok, cli, tmp_path, monkeypatch):
    def publish(release, **shape):
        (tmp_path / "x.wasm").write_bytes(make_component(*release.split("@"), **shape))
        ok("publish", tmp_path / "x.wasm")

    def answer():
        return int(ok("call", "acme:hello", "answer", "{}"))

    place, interface = request.getfixturevalue(kind), "acme:base/sum@1.0.0"
    uses_base = {"imports": [interface], "dependencies": {"acme:base": "^1"}}
    ok("index", "add", "corp", *place.for_authors, "--namespace", "acme")
    publish("acme:base@1.0.0", exports=[interface], answer=100)
    publish("acme:hello@1.0.0", answer=1, description="Says hello", **uses_base)

    with other_home(tmp_path / "colleague"):
        ok("index", "add", "corp", *place.for_readers, "--namespace", "acme")
        assert ok("search", "says", "--index", "corp").startswith("acme:hello  1.0.0")
        assert ok("search", "--exports", "acme:base/sum", "--index", "corp").startswith("acme:base  1.0.0")
        assert "answer" in ok("info", "acme:hello")
        assert "Did you mean acme:hello" in cli("info", "acme:helo")[2]
        Path("sandbox.toml").write_text("[sandbox]\nstandard = false\n")
        ok("install", "acme:hello")
        assert answer() == 101

    publish("acme:hello@1.1.0", answer=2, **uses_base)
    publish("acme:hello@1.2.0", answer=3, **uses_base)
    ok("yank", "acme:hello@1.0.0")
    ok("yank", "acme:hello@1.2.0")
    monkeypatch.chdir(shutil.copytree(Path.cwd(), tmp_path / "clone"))
    with other_home(tmp_path / "laptop"):
        ok("install", "--locked")
        assert answer() == 101
        assert {row["status"] for row in json.loads(ok("verify", "--json"))} == {"signed", "yanked"}
        ok("update")
        assert answer() == 102

    ok("revoke", "acme:hello@1.1.0", "--reason", "it leaks")
    ok("yank", "acme:hello@1.2.0", "--undo")
    with other_home(tmp_path / "laptop"):
        ok("install", "--locked", "--offline")
        for command in (["verify"], ["install", "--locked"], ["call", "acme:hello", "answer", "{}"]):
            status, _, errors = cli(*command)
            assert (status, "it leaks" in errors) == (1, True), errors
        ok("update")
        assert answer() == 103
