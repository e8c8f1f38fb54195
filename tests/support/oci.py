"""Debian's docker-registry on loopback, behind a token service, with oras and cosign set up to use it."""

import base64
import json
import os
import re
import subprocess
import time
import uuid
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs, urlsplit

import jwt
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding

from support.static_server import static_server

LOGIN = "ada:open sesame"


class TokenService:
    """`LOGIN` may do anything. Anyone may pull, except from a repository with `private` in its name."""

    def __init__(self):
        self._key = ec.generate_private_key(ec.SECP256R1())
        name, now = x509.Name.from_rfc4514_string("CN=tokens"), datetime.now(UTC)
        self.certificate = x509.CertificateBuilder(
            name, name, self._key.public_key(), 1, now - timedelta(days=1), now + timedelta(days=1)
        ).sign(self._key, hashes.SHA256())

    def token(self, *grants):
        access = [{"type": "repository", "name": name, "actions": actions} for name, actions in grants]
        claims = {"iss": "tokens", "aud": "registry", "exp": int(time.time()) + 3600, "access": access}
        chain = [base64.b64encode(self.certificate.public_bytes(Encoding.DER)).decode()]
        return jwt.encode(claims, self._key, "ES256", {"x5c": chain})

    def __call__(self, handler, _):
        given = handler.headers.get("Authorization")
        if given not in (None, f"Basic {base64.b64encode(LOGIN.encode()).decode()}"):
            return handler.reply(401)
        scopes = " ".join(parse_qs(urlsplit(handler.path).query).get("scope", [])).split()
        grants = [
            (name, actions.split(",") if given else [] if "private" in name else ["pull"])
            for _, name, actions in (scope.split(":") for scope in scopes)
        ]
        return handler.reply(200, json.dumps({"token": self.token(*grants)}).encode())


@pytest.fixture(scope="session")
def docker_registry(program, tmp_path_factory):
    """Its host and port, its storage folder, and its token service."""
    folder, tokens = tmp_path_factory.mktemp("registry"), TokenService()
    (folder / "tokens.pem").write_bytes(tokens.certificate.public_bytes(Encoding.PEM))
    with static_server(folder) as service, (folder / "log").open("w") as log:
        service.fault = tokens
        token = {"realm": f"{service.url}/token", "service": "registry", "issuer": "tokens"}
        config = {
            "version": "0.1",
            "storage": {"filesystem": {"rootdirectory": str(folder)}},
            "http": {"addr": "127.0.0.1:0"},
            "auth": {"token": {**token, "rootcertbundle": str(folder / "tokens.pem")}},
        }
        (folder / "config.yml").write_text(json.dumps(config))
        command = [program("docker-registry"), "serve", folder / "config.yml"]
        with subprocess.Popen(command, stdout=log, stderr=log, env={}) as process:
            try:
                while not (found := re.search(r"listening on ([\d.:]+)", (folder / "log").read_text())):
                    assert process.poll() is None, (folder / "log").read_text()
                    time.sleep(0.02)
                yield found[1], folder, tokens
            finally:
                process.kill()


class Registry:
    """A prefix of the registry that no other test uses."""

    def __init__(self, host, storage, tokens, folder, program):
        self.host, self.tokens, self.prefix = host, tokens, f"team-{uuid.uuid4().hex}"
        self.address = f"{host}/{self.prefix}"
        self.location = f"oci://{self.address}"
        self._storage, self._folder, self._program = storage, folder, program
        documents = {
            "config.json": {"auths": {host: {"auth": base64.b64encode(LOGIN.encode()).decode()}}},
            "root.json": {"mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1"},
            "signing.json": {"mediaType": "application/vnd.dev.sigstore.signingconfig.v0.2+json"},
        }
        folder.mkdir()
        for name, document in documents.items():
            (folder / name).write_text(json.dumps(document))
        self.signing_config = folder / "signing.json"

    def oras(self, *arguments):
        return self._run("oras", *arguments, "--plain-http")

    def oras_copy(self, source, target):
        self._run("oras", "copy", "--from-plain-http", "--to-plain-http", source, target)

    def cosign(self, action, *arguments):
        """The empty trust root keeps it away from the public services."""
        offline = ("--trusted-root", self._folder / "root.json", "--allow-http-registry")
        return self._run("cosign", action, *offline, *arguments)

    def cosign_key_pair(self, name):
        self._run("cosign", "generate-key-pair", "--output-key-prefix", name)

    def blob_file(self, digest):
        return self._storage / f"docker/registry/v2/blobs/sha256/{digest.hex[:2]}/{digest.hex}/data"

    def _run(self, name, *arguments):
        environment = {"HOME": self._folder, "DOCKER_CONFIG": self._folder, "COSIGN_PASSWORD": ""}
        done = subprocess.run(
            [self._program(name), *arguments],
            env={**environment, "PATH": os.environ["PATH"]},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout.strip()


@pytest.fixture
def registry(docker_registry, tmp_path, program, monkeypatch, impatient):
    """The variable TOKEN holds a login for it."""
    monkeypatch.setenv("TOKEN", LOGIN)
    return Registry(*docker_registry, tmp_path / "oci-tools", program)
