import re
import socket
import subprocess
import sys
from ipaddress import ip_address
from pathlib import Path

import pytest

import witbox
from support.components import make_component, publish
from witbox import Sandbox, ToolError, WitboxError
from witbox._http.addresses import is_public
from witbox_registry.standard import standard_packages


def test_there_is_no_network_by_default(box, server, lookups):
    result = box.run(f"curl -s {server.url}/a?b=c")
    reason = f"std:curl may not GET {server.url}/a?b=c: it has no `http` grant."
    assert (result.exit_code, result.stdout, result.stderr) == (126, "", f"{reason}\n")
    assert result.denials == [witbox.Denial(f"{server.url}/a?b=c", reason, "std:curl")]
    assert (server.seen, lookups) == ([], [])


@pytest.mark.parametrize(
    ("grant", "arguments", "allowed"),
    [
        ("127.0.0.1", "$URL", True),
        ("127.0.0.1:1", "$URL", False),
        ("GET 127.0.0.1", "$URL", True),
        ("GET 127.0.0.1", "-d x $URL", False),
        ("GET 127.0.0.1", "-X delete $URL", False),
        ("127.0.0.1/v1/*", "$URL/v1/a?b", True),
        ("127.0.0.1/v1/*", "$URL/v2/a", False),
        ("127.0.0.1/v1/*", "$URL/v1/../admin", False),
        ("127.0.0.1/v1/*", "$URL/v1/%2e%2e/admin", False),
        ("localhost", "localhost:$PORT", True),
        ("localhost", "LOCALHOST:$PORT", True),
        ("localhost", "$URL", False),
        ("localhost", "http://localhost@127.0.0.1:$PORT", False),
        ("*", "$URL", False),
        ("*", "localhost:$PORT", False),
        ("*", "127.1:$PORT", False),
        ("*.0.0.1", "$URL", False),
        ("api.example.test", "api.example.test:$PORT", False),
        ("api.example.test,127.0.0.1", "api.example.test:$PORT", True),
        ("api.example.test,127.0.0.1:1", "api.example.test:$PORT", False),
        ("api.example.test,127.0.0.1", "other.example.test:$PORT", False),
        ("*.example.test,127.0.0.1", "other.example.test:$PORT", True),
        ("xn--bcher-kva.test,127.0.0.1", "bücher.test:$PORT", True),
    ],
)
def test_a_grant_decides(online, server, grant, arguments, allowed):
    result = online(grant.split(",")).run(f"curl {arguments}")
    wanted = (0, 0, 1) if allowed else (126, 1, 0)
    assert (result.exit_code, len(result.denials), len(server.seen)) == wanted, result.stderr


def test_a_refused_address_is_named(online):
    result = online(["api.example.test"]).run("curl -s api.example.test:$PORT")
    assert "leads to the private address 127.0.0.1" in result.stderr


def test_a_name_is_looked_up_once_and_still_sent_as_the_host(online, server, lookups):
    online(["api.example.test", server.host]).run("curl api.example.test:$PORT")
    assert lookups == ["api.example.test"]
    assert server.seen[0].headers["host"] == f"api.example.test:{server.port}"


def test_each_address_of_a_name_is_tried_if_it_is_granted(online, server, monkeypatch):
    addresses = [(socket.AF_INET, 0, 0, "", (host, server.port)) for host in ("127.0.0.2", "127.0.0.1")]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: addresses)
    with socket.socket() as first:
        first.bind(("127.0.0.2", server.port))
        assert online(["localhost"]).run("curl localhost:$PORT").stdout == "hello\n"
        first.listen()
        assert online(["a.test", "127.0.0.1"]).run("curl a.test:$PORT").stdout == "hello\n"


def test_only_a_package_that_uses_http_imports_it():
    users = {
        str(name)
        for name, package in standard_packages().items()
        if any(interface.startswith("wasi:http/") for interface in package.world.imports)
    }
    assert users == {"std:curl", "std:python"}


def test_addresses_are_classified():
    private = """
        0.0.0.0 10.1.2.3 100.64.0.1 127.8.8.8 168.63.129.16 169.254.169.254 172.16.0.1 192.0.0.192 192.168.1.1
        198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1
        2001::1 2002:a00:1::1 fc00::1 fd00:ec2::254 fe80::1 fec0::1 ff0e::1
    """
    public = "8.8.8.8 172.32.0.1 100.128.0.1 2600::1 ::ffff:8.8.8.8 64:ff9b::808:808"
    assert [text for text in f"{private} {public}".split() if is_public(ip_address(text))] == public.split()


def test_each_redirect_is_checked(online, server, other):
    result = online().run(f"curl -L $URL/redirect?to={other.url}/next")
    assert (result.exit_code, other.seen) == (126, [])
    assert [denial.target for denial in result.denials] == [f"{other.url}/next"]


def test_a_package_cannot_borrow_curls_grant(online, server):
    script = """python -c 'import os; print(os.system("curl $URL") >> 8)'; echo $URL | xargs curl"""
    grants = {"std:curl": {"http": [server.host]}, "std:python": {"spawn": ["std:curl", "std:sh"]}}
    result = online(grants=grants).run(script)
    assert result.stdout == "126\nhello\n"
    assert result.stderr.startswith("std:python may not GET")


def test_a_tunnel_is_refused(online, server):
    assert "method is invalid" in online().run("curl -X CONNECT $URL").stderr
    assert server.seen == []


def test_requests_and_denials_are_audited(online, server, other):
    events = []
    online(audit=events.append).run(f"curl -d x $URL/a; curl {other.url}")
    request, denial = (event for event in events if event["event"] in ("request", "denial"))
    assert (request["method"], request["url"]) == ("POST", f"{server.url}/a")
    assert request["package"].startswith("std:curl@")
    assert (denial["event"], denial["target"]) == ("denial", f"{other.url}/")


@pytest.mark.parametrize("version", ["0.2.0", "0.2.6", "0.2.12"])
def test_every_release_of_wasi_meets_the_gateway(server, version):
    """The guest is the host's own helper, which posts to any authority and traps if it can't."""
    helper = (Path(witbox.__file__).parent / "_runtime" / "http_helper.wat").read_text()
    export = """(func (export "post") (param "host" string) (param "path" string) (param "body" bool)
        (result u32) (canon lift (core func $main "post") (memory $memory) (realloc $realloc))))"""
    wat = helper.partition("(type $pairs")[0].replace("0.2.12", version) + export
    name = f"raw:v{version.replace('.', 'x')}"
    publish(make_component(name, wat=wat))
    with Sandbox([name]) as box, pytest.raises(ToolError):
        box.call(name, "post", host=server.host, path="/", body=False)
    events = []
    with Sandbox([name], grants={name: {"http": [server.host]}}, audit=events.append) as box:
        box.call(name, "post", host=server.host, path="/granted", body=False)
    assert [event["url"] for event in events if event["event"] == "request"] == [f"{server.url}/granted"]
    assert "/" not in [seen.path for seen in server.seen]


def test_https_is_verified_against_the_name(online, secure, monkeypatch):
    box = online(secure.grant)
    assert box.run(f"curl {secure.url}").stdout == "hello\n"
    assert box.run(f"curl -k https://other.example.test:{secure.port}").exit_code == 60
    monkeypatch.delenv("SSL_CERT_FILE")
    assert box.run(f"curl {secure.url}").exit_code == 60
    monkeypatch.setenv("SSL_CERT_FILE", "missing.pem")
    with pytest.raises(WitboxError, match="SSL_CERT_FILE"):
        box.run(f"curl {secure.url}")
    assert len(secure.seen) == 1


def test_only_our_own_variable_chooses_a_proxy(online, server, other, monkeypatch):
    box = online(["*.test", server.host])
    for variable in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(variable, other.url)
    assert box.run("curl far.test").exit_code == 6

    monkeypatch.setenv("WITBOX_HTTP_PROXY", other.url)
    box.run(f"curl far.test/a; curl https://far.test; curl $URL; curl api.example.test:{other.port}")
    assert [seen[:2] for seen in other.seen] == [("GET", "http://far.test/a"), ("CONNECT", "far.test:443")]
    assert len(server.seen) == 1

    monkeypatch.setenv("WITBOX_HTTP_PROXY", f"socks5://user:hidden@{other.host}")
    with pytest.raises(WitboxError, match=re.escape("WITBOX_HTTP_PROXY must be a URL such as")):
        box.run("curl far.test")


def test_httpx_is_not_imported_until_a_request_is_sent(server):
    program = f"""if True:
        import sys, witbox
        with witbox.Sandbox() as box:
            print(box.run("curl {server.url}").exit_code, "httpx" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "126 False\n"
